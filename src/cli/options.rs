//! The flags that every linting command takes, resolved once into a linter.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::cache::CacheLocation;
use super::targets::TargetArguments;
use crate::base::{is_secret_name, redact};
use crate::build::BuildOptions;
use crate::config::{self, Baseline, Config};
use crate::finding::Severity;
use crate::lint::{LayerReader, Linter};
use crate::runtime::Overrides;
use crate::scan::Scanner;
use crate::source::{self, Artifacts, Platform, PlatformChoice, Transports};
use crate::target::TargetSpec;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    pub target: TargetArguments,

    /// Set a variable, as a pod spec would
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = assignment, help_heading = "Container")]
    env: Vec<(String, String)>,
    /// Run as this user
    #[arg(long, value_name = "USER[:GROUP]", help_heading = "Container")]
    user: Option<String>,
    /// Replace the entry point and its arguments
    #[arg(long, value_name = "COMMAND", help_heading = "Container")]
    entrypoint: Option<String>,

    /// Give a build argument its value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = "Dockerfiles")]
    build_arg: Vec<(String, String)>,
    /// Lint this stage instead of the last
    #[arg(long, value_name = "NAME", help_heading = "Dockerfiles")]
    stage: Option<String>,
    /// The build context [default: the Dockerfile's folder, then the working one]
    #[arg(long, value_name = "DIR", help_heading = "Dockerfiles")]
    context: Option<PathBuf>,
    /// Read the real base image, instead of going by its name
    #[arg(long, help_heading = "Dockerfiles")]
    pull_base: bool,
    /// Point an image's findings at the lines of the Dockerfile that built it
    #[arg(long, value_name = "FILE", help_heading = "Dockerfiles")]
    dockerfile: Option<PathBuf>,

    /// The lowest severity that gives exit status 1 [default: error]
    #[arg(long, value_name = "SEVERITY", ignore_case = true, help_heading = "Policy")]
    fail_on: Option<Severity>,
    /// The config file [default: the nearest .imagelint.yaml]
    #[arg(long, value_name = "FILE", env = "IMAGELINT_CONFIG", help_heading = "Policy")]
    config: Option<PathBuf>,
    /// Use no config file
    #[arg(long, help_heading = "Policy")]
    no_config: bool,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    baseline: Option<PathBuf>,

    /// Read no layer, and run only the rules that the configuration and history can decide
    #[arg(long, help_heading = "Reading")]
    quick: bool,
    /// How many layers to read at once
    #[arg(long, short, value_name = "N", default_value_t = 2, value_parser = RangedU64ValueParser::<usize>::new().range(1..=64), help_heading = "Reading")]
    jobs: usize,
    /// Reach registries without TLS; those on loopback need no flag
    #[arg(long, help_heading = "Reading")]
    plain_http: bool,
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    ca_cert: Vec<PathBuf>,
    /// Retry a download after this long with no data
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86400), help_heading = "Reading")]
    stall_timeout: u64,
    /// Show no progress
    #[arg(long, short, help_heading = "Reading")]
    pub quiet: bool,

    #[command(flatten)]
    cache: CacheLocation,
    /// Neither read nor write any cache
    #[arg(long, help_heading = "Cache")]
    pub no_cache: bool,
    /// Share layer facts through this OCI repository; whoever can write to it is trusted
    #[arg(long, value_name = "HOST/REPOSITORY", env = "IMAGELINT_CACHE_REGISTRY", help_heading = "Cache")]
    cache_registry: Option<String>,
}

/// `NAME` alone takes its value from the environment, as in Docker.
fn assignment(text: &str) -> Result<(String, String)> {
    let given = text
        .split_once('=')
        .map(|(name, value)| (name, value.to_owned()))
        .or_else(|| Some((text, std::env::var(text).ok()?)));
    let (name, value) = given.context("write NAME=VALUE")?;
    Ok((name.into(), if is_secret_name(name) { "REDACTED".into() } else { redact(&value) }))
}

/// What a command wants of its linter beyond the flags.
#[derive(Default)]
pub struct Purpose {
    pub matrix: bool,
    pub without_baseline: bool,
    /// A folder that stands in for the cache under `--no-cache`.
    pub scratch: Option<PathBuf>,
}

impl Options {
    pub fn config(&self) -> Result<Config> {
        Config::load(self.config.clone().or_else(config::discover).filter(|_| !self.no_config).as_deref())
    }

    pub fn resolve(&self, purpose: Purpose) -> Result<(Linter, Vec<TargetSpec>)> {
        let config = self.config()?;
        let specs = self.target.resolve(&config)?;
        let source = source::Options {
            platform: PlatformChoice { platform: Platform::new("linux", "amd64", None), required: false },
            plain_http: self.plain_http,
            ca_files: self.ca_cert.clone(),
            stall_timeout: Duration::from_secs(self.stall_timeout),
            transports: Transports::default(),
        };
        let scanner = Scanner::new(config.data.kept_files());
        let shared = self.cache_registry.as_ref().filter(|_| !self.no_cache).map(|name| Artifacts::new(name, &source));
        let shared = shared.transpose().context("--cache-registry")?;
        let folder = if self.no_cache { purpose.scratch } else { self.cache.folder() };
        let cache = folder.map(|folder| self.cache.open(&folder, scanner.identity(), shared));
        let entrypoint = self.entrypoint.as_ref().map(|text| {
            serde_json::from_str(text).ok().or(shlex::split(text)).context("--entrypoint has an open quote")
        });
        let baseline = self.baseline.as_ref().or(config.baseline.as_ref()).filter(|_| !purpose.without_baseline);
        let linter = Linter {
            source,
            layers: LayerReader::new(scanner, cache, self.jobs),
            overrides: Overrides {
                env: self.env.clone(),
                user: self.user.clone(),
                entrypoint: entrypoint.transpose()?,
                ..Overrides::default()
            },
            build: BuildOptions { arguments: self.build_arg.iter().cloned().collect(), stage: self.stage.clone() },
            context: self.context.clone(),
            dockerfile: self.dockerfile.clone(),
            pull_base: self.pull_base,
            quick: self.quick,
            matrix: purpose.matrix,
            fail_on: self.fail_on.or(config.fail_on).unwrap_or(Severity::Error),
            baseline: baseline.map(|file| Baseline::read(file)).transpose()?,
            config,
        };
        linter.targets(&specs)?;
        Ok((linter, specs))
    }
}
