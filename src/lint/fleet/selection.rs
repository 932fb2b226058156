//! Which images a scan covers, and which shard gets each.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use chrono::DateTime;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::{Glob, regex};
use crate::host::parallel;
use crate::lint::Linter;
use crate::source::{Catalog, Content, Locator, NotAnImage, PlatformChoice};

/// One of `count` parts of a scan, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = Error;

    /// `I/N`, or `N` alone in an Indexed Job.
    fn from_str(text: &str) -> Result<Self> {
        let from_job = || std::env::var("JOB_COMPLETION_INDEX").ok().context("give I/N, or set JOB_COMPLETION_INDEX");
        let (index, count) = text
            .split_once('/')
            .map_or_else(|| from_job().map(|index| (index, text)), |(index, count)| Ok((index.into(), count)))?;
        let shard = index.parse().ok().zip(count.parse().ok()).map(|(index, count)| Self { index, count });
        shard.filter(|it| it.index < it.count && it.count <= 10_000).context("a shard is I/N, with I from 0 to N-1")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Repositories whose tags could not be listed, each with the reason.
type Unlisted = Vec<(String, Error)>;

pub struct Selection {
    /// The prefix, or the file that lists the images.
    pub name: String,
    pub listed: Option<Vec<String>>,
    pub repositories: Glob,
    pub tags: Glob,
    pub newest: Option<usize>,
    pub shard: Option<Shard>,
}

/// A reference's repository, with its host, and its tag.
fn split(reference: &str) -> (&str, &str) {
    let tail = regex!(r"(?::([\w.-]+))?(?:@.*)?$").captures(reference);
    tail.and_then(|tail| Some((&reference[..tail.get(0)?.start()], tail.get(1).map_or("latest", |tag| tag.as_str()))))
        .unwrap_or((reference, "latest"))
}

impl Selection {
    pub(super) fn identity(&self) -> String {
        let source = self.listed.as_ref().map_or(self.name.clone(), |listed| listed.join(" "));
        format!("{source} {:?} {:?} {:?}", self.repositories.0, self.tags.0, self.newest)
    }

    /// A pattern may leave out any leading part of the name.
    fn takes(&self, repository: &str) -> bool {
        let mut tails =
            [repository].into_iter().chain(repository.match_indices('/').map(|(at, _)| &repository[at + 1..]));
        self.repositories.0.is_empty() || tails.any(|tail| self.repositories.matches(tail))
    }

    /// A repository's tags share most of their layers, so it goes to one shard whole.
    fn is_own(&self, repository: &str) -> bool {
        self.shard.is_none_or(|shard| xxh3_64(repository.as_bytes()) % u64::from(shard.count) == u64::from(shard.index))
    }

    /// The references to lint.
    pub(super) fn resolve(&self, linter: &Linter, platform: &PlatformChoice) -> Result<(Vec<String>, Unlisted)> {
        let (mut names, mut unlisted) = (self.listed.clone().unwrap_or_default(), Vec::new());
        if self.listed.is_none() {
            ensure!(
                !self.name.contains("://"),
                "a prefix has no scheme; write HOST/PATH, with --plain-http if the registry has no TLS"
            );
            let prefix = self.name.trim_end_matches(['/', '*']);
            let (host, below) = prefix.split_once('/').unwrap_or((prefix, ""));
            ensure!(
                host.contains(['.', ':']) || host == "localhost",
                "`{prefix}` does not start with a registry's host, as gcr.io/project does"
            );
            let catalog = Catalog::new(host, &linter.source);
            let mut repositories = catalog.repositories(below)?;
            repositories.retain(|name| self.takes(&format!("{host}/{name}")));
            ensure!(
                !repositories.is_empty(),
                "no repository under {prefix} was found; check the prefix, --repo and your login"
            );
            repositories.retain(|name| self.is_own(&format!("{host}/{name}")));
            for (repository, tags) in
                repositories.iter().zip(parallel(&repositories, linter.layers.jobs, |name| catalog.tags(name)))
            {
                match tags {
                    Ok(tags) => names.extend(tags.iter().map(|tag| format!("{host}/{repository}:{tag}"))),
                    Err(error) => unlisted.push((format!("{host}/{repository}"), error)),
                }
            }
        }
        names.retain(|name| {
            let (repository, tag) = split(name);
            self.takes(repository) && self.is_own(repository) && (self.tags.0.is_empty() || self.tags.matches(tag))
        });
        ensure!(
            self.shard.is_some() || !names.is_empty() || !unlisted.is_empty(),
            "no image matches; check --repo and --tag"
        );
        names.sort_by(|a, b| (split(a), a).cmp(&(split(b), b)));
        names.dedup();
        if let Some(count) = self.newest {
            names = names
                .chunk_by(|a, b| split(a).0 == split(b).0)
                .flat_map(|tags| newest(tags, count, linter, platform))
                .collect();
        }
        Ok((names, unlisted))
    }
}

/// By the time in each image's configuration. One that cannot be read is kept, so that it gets reported.
fn newest(names: &[String], count: usize, linter: &Linter, platform: &PlatformChoice) -> Vec<String> {
    if names.len() <= count {
        return names.to_vec();
    }
    let created = |name: &String| match linter.open(&Locator::parse(name)?, platform)?.content {
        Content::Stored(manifest, _) => {
            Ok(manifest.config.created.and_then(|time| DateTime::parse_from_rfc3339(&time).ok()))
        }
        Content::Streamed(_) => anyhow::Ok(None),
    };
    let (mut dated, mut unread) = (Vec::new(), Vec::new());
    for (name, time) in names.iter().zip(parallel(names, linter.layers.jobs, created)) {
        match time {
            Ok(time) => dated.push((time, name.clone())),
            Err(error) => unread.extend((!error.is::<NotAnImage>()).then(|| name.clone())),
        }
    }
    dated.sort();
    dated.into_iter().rev().take(count).map(|(_, name)| name).chain(unread).collect()
}
