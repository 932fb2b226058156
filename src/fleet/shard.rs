//! One part of a scan.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use xxhash_rust::xxh3::xxh3_64;

const MAX_SHARDS: u32 = 10_000;

/// One of `count` parts, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// A repository's tags share most of their layers, so it goes to one shard whole.
    pub(super) fn takes(self, repository: &str) -> bool {
        xxh3_64(repository.as_bytes()) % u64::from(self.count) == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = Error;

    /// `I/N`, or `N` alone in an Indexed Job.
    fn from_str(text: &str) -> Result<Self> {
        let (index, count) = match text.split_once('/') {
            Some((index, count)) => (index.to_owned(), count),
            None => (
                std::env::var("JOB_COMPLETION_INDEX")
                    .ok()
                    .context("give I/N, or set JOB_COMPLETION_INDEX")?,
                text,
            ),
        };
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if index < count && count <= MAX_SHARDS => {
                Ok(Self { index, count })
            }
            _ => bail!("a shard is I/N, with I from 0 to N-1"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
