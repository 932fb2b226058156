//! The repositories and tags under a prefix.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use oci_spec::distribution::Reference;
use reqwest::{StatusCode, Url, header};
use serde::Deserialize;

use super::connection::{Complaint, Connection};
use super::google::is_google;
use crate::base::{path, regex};
use crate::source::SourceOptions;

const MAX_NAMES: usize = 1_000_000;
const MAX_DEPTH: usize = 16;
const HARBOR_PAGE: usize = 100;

#[derive(Default, Deserialize)]
struct ListPage {
    repositories: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    /// Google's registries list the next path segments beside the tags.
    child: Option<Vec<String>>,
}

#[derive(Default)]
struct Names {
    names: BTreeSet<String>,
    children: Option<BTreeSet<String>>,
}

pub struct Catalog<'a> {
    host: &'a str,
    options: &'a SourceOptions,
}

impl<'a> Catalog<'a> {
    pub fn new(host: &'a str, options: &'a SourceOptions) -> Self {
        Self { host, options }
    }

    /// Every repository at or below `prefix`.
    pub fn repositories(&self, prefix: &str) -> Result<Vec<String>> {
        let own = if prefix.is_empty() {
            Ok(None)
        } else {
            self.list(prefix, &format!("{prefix}/tags/list"))
        };
        if let Ok(Some(
            listing @ Names {
                children: Some(_), ..
            },
        )) = own
        {
            let mut found = Vec::new();
            self.walk(prefix, listing, 0, &mut found)?;
            return Ok(found);
        }
        let is_repository = own.is_ok_and(|listing| listing.is_some());
        let catalog = self
            .list("", "_catalog")
            .and_then(|listing| listing.context("it has no catalog"))
            .or_else(|error| self.harbor_project(prefix).map_err(|_| error));
        let catalog = match catalog {
            Err(_) if is_repository => Names::default(),
            other => other.with_context(|| {
                format!("cannot list {}; name one repository, or list the images in a file for --from-file", self.host)
            })?,
        };
        let mut names: BTreeSet<String> = catalog
            .names
            .into_iter()
            .filter(|name| prefix.is_empty() || path::below(name, prefix).is_some())
            .collect();
        names.extend(is_repository.then(|| prefix.to_owned()));
        Ok(names.into_iter().collect())
    }

    /// Harbor keeps its catalog from a project's robot accounts, but lists the project for them.
    fn harbor_project(&self, prefix: &str) -> Result<Names> {
        #[derive(Deserialize)]
        struct Repository {
            name: String,
        }

        let project = prefix.split('/').next().unwrap_or_default();
        ensure!(!project.is_empty(), "no project is named");
        let connection = self.connect(project)?.with_password();
        let mut listing = Names::default();
        for page in 1..=MAX_NAMES / HARBOR_PAGE {
            let path = format!(
                "/api/v2.0/projects/{project}/repositories?page_size={HARBOR_PAGE}&page={page}"
            );
            let answer = connection
                .get(&connection.url("")?.join(&path)?)?
                .context("it is not Harbor")?;
            let repositories: Vec<Repository> = serde_json::from_slice(&answer.body)?;
            let is_last = repositories.len() < HARBOR_PAGE;
            let known = listing.names.len();
            listing
                .names
                .extend(repositories.into_iter().map(|repository| repository.name));
            if is_last {
                return Ok(listing);
            }
            ensure!(listing.names.len() > known, "its pages run in a loop");
        }
        bail!("it lists over {MAX_NAMES} names")
    }

    fn connect(&self, repository: &str) -> Result<Connection> {
        ensure!(
            regex!(r"^([a-z0-9][a-z0-9._-]*(/|$))*$").is_match(repository),
            "`{repository}` is not a repository's name"
        );
        let reference = Reference::with_tag(self.host.into(), repository.into(), String::new());
        Connection::new(&reference, self.options)
    }

    fn walk(
        &self,
        repository: &str,
        listing: Names,
        depth: usize,
        found: &mut Vec<String>,
    ) -> Result<()> {
        ensure!(
            depth <= MAX_DEPTH && found.len() < MAX_NAMES,
            "repositories nest more than {MAX_DEPTH} deep at {repository}"
        );
        found.extend((!listing.names.is_empty()).then(|| repository.to_owned()));
        for child in listing
            .children
            .into_iter()
            .flatten()
            .map(|child| format!("{repository}/{child}"))
        {
            match self.list(&child, &format!("{child}/tags/list")) {
                Ok(listing) => self.walk(&child, listing.unwrap_or_default(), depth + 1, found)?,
                // Names its tags will fail again, and be reported against its name.
                Err(_) => found.push(child),
            }
        }
        Ok(())
    }

    /// Its tags, less those that by their names hold signatures and attestations.
    pub fn tags(&self, repository: &str) -> Result<Vec<String>> {
        let tags = self
            .list(repository, &format!("{repository}/tags/list"))?
            .unwrap_or_default()
            .names;
        Ok(tags
            .into_iter()
            .filter(|tag| !regex!(r"^sha256-[0-9a-f]{64}(\.\w+)?$").is_match(tag))
            .collect())
    }

    /// All the pages of one list; `None` if there is no such list.
    fn list(&self, repository: &str, path: &str) -> Result<Option<Names>> {
        let connection = self.connect(repository)?;
        // Google's registries cut a list short with no link unless they are asked for more; others refuse more than 1000.
        let size = if is_google(self.host) { 10_000 } else { 1000 };
        let first = connection.url(&format!("{path}?n={size}"))?;
        let mut url = first.clone();
        let mut listing = Names::default();
        let mut visited = BTreeSet::new();
        loop {
            ensure!(
                visited.insert(url.to_string()) && visited.len() < 10_000,
                "the registry's pages of {path} run in a loop"
            );
            let answer = match connection.get(&url) {
                // Some refuse even that size, and page by their own.
                Err(error) if url == first && is_bad_request(&error) => {
                    url = connection.url(path)?;
                    connection.get(&url)
                }
                other => other,
            };
            let Some(answer) = answer? else {
                ensure!(visited.len() == 1, "a page of {path} is missing");
                return Ok(None);
            };
            let page: ListPage = serde_json::from_slice(&answer.body)
                .with_context(|| format!("the registry's answer for {path} is not a list"))?;
            let names = page.repositories.or(page.tags).unwrap_or_default();
            let known = listing.names.len();
            let is_full = names.len() == size;
            let last = if is_full { names.last().cloned() } else { None };
            listing.names.extend(names);
            if let Some(children) = page.child {
                listing.children.get_or_insert_default().extend(children);
            }
            ensure!(
                listing.names.len() <= MAX_NAMES,
                "{path} lists over {MAX_NAMES} names"
            );
            url = match (next_page(&url, &answer.headers)?, last) {
                (Some(next), _) => next,
                // A full page with no link may still have more after it.
                (None, Some(last)) if listing.names.len() > known => {
                    Url::parse_with_params(first.as_str(), [("last", last)])?
                }
                _ => return Ok(Some(listing)),
            };
        }
    }
}

fn is_bad_request(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Complaint>()
        .is_some_and(|complaint| complaint.status == StatusCode::BAD_REQUEST)
}

fn next_page(url: &Url, headers: &header::HeaderMap) -> Result<Option<Url>> {
    let mut links = headers
        .get_all(header::LINK)
        .iter()
        .filter_map(|value| value.to_str().ok());
    let Some(link) = links.find_map(|links| regex!(r#"<([^>]*)>[^,]*rel="?next"#).captures(links))
    else {
        return Ok(None);
    };
    let next = url
        .join(&link[1])
        .context("the registry's link to the next page is damaged")?;
    ensure!(
        next.origin() == url.origin(),
        "the registry's link to the next page leads to another host"
    );
    Ok(Some(next))
}
