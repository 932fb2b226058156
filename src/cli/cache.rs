//! `imagelint cache`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::output;
use crate::base::bytes;
use crate::cache::{self, Cache};
use crate::source::Artifacts;

#[derive(Args)]
pub struct CacheLocation {
    /// Where layer facts are kept [default: ~/.cache/imagelint]
    #[arg(
        long,
        value_name = "DIR",
        env = "IMAGELINT_CACHE_DIR",
        help_heading = "Cache"
    )]
    cache_dir: Option<PathBuf>,
    /// The size above which the least recently used entries are dropped
    #[arg(
        long,
        value_name = "MB",
        env = "IMAGELINT_CACHE_SIZE",
        default_value_t = 1000,
        help_heading = "Cache"
    )]
    cache_size: u32,
}

impl CacheLocation {
    pub fn folder(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(cache::default_dir)
    }

    fn limit(&self) -> u64 {
        u64::from(self.cache_size) * 1_000_000
    }

    pub fn open(&self, folder: &Path, scanner: String, shared: Option<Artifacts>) -> Cache {
        Cache::new(folder, self.limit(), scanner, shared)
    }
}

#[derive(Args)]
pub struct Arguments {
    #[arg(default_value = "show")]
    action: Action,
    #[command(flatten)]
    location: CacheLocation,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    Show,
    /// Remove every entry
    Clean,
}

pub fn run(Arguments { action, location }: &Arguments) -> Result<()> {
    let folder = location
        .folder()
        .context("there is no home folder; give --cache-dir")?;
    let cache = location.open(&folder, String::new(), None);
    let usage = cache.usage();
    if *action == Action::Clean {
        cache.clean()?;
        return output::print(&format!(
            "removed {} from {}\n",
            bytes(usage.bytes),
            folder.display()
        ));
    }
    output::print(&format!(
        "folder   {}\nentries  {}\nsize     {} of {}\n",
        folder.display(),
        usage.entries,
        bytes(usage.bytes),
        bytes(location.limit())
    ))
}
