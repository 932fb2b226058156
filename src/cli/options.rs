//! The flags that every linting command takes, resolved once into an engine.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::cache::CacheLocation;
use super::targets::TargetArguments;
use crate::base::{Platform, PlatformChoice};
use crate::build::BuildOptions;
use crate::config::{self, Baseline, Config};
use crate::data::Data;
use crate::engine::WheelReader;
use crate::engine::{Depth, Engine, LayerReader, LintRequest, Reader, Uv};
use crate::finding::Severity;
use crate::host::{Disk, Tree};
use crate::scan::Scanner;
use crate::source::{Artifacts, SourceOptions, Transports};
use crate::start::Overrides;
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
    /// The build context [default: the Dockerfile's folder, or one above it that has what it copies]
    #[arg(long, value_name = "DIR", help_heading = "Dockerfiles")]
    context: Option<PathBuf>,
    /// Read the real base image, instead of going by its name
    #[arg(long, help_heading = "Dockerfiles")]
    pull_base: bool,
    /// Judge the real wheels that a build would install today; this needs uv, and contacts the build's indexes
    #[arg(long, help_heading = "Dockerfiles")]
    resolve: bool,
    /// Point an image's findings at the lines of the Dockerfile that built it
    #[arg(long, value_name = "FILE", help_heading = "Dockerfiles")]
    dockerfile: Option<PathBuf>,

    /// The lowest severity that gives exit status 1 [default: error]
    #[arg(
        long,
        value_name = "SEVERITY",
        ignore_case = true,
        help_heading = "Policy"
    )]
    fail_on: Option<Severity>,
    /// Exit with status 2 unless a GPU workload is found and nothing is undecided
    #[arg(long, help_heading = "Policy")]
    strict: bool,
    /// The config file [default: the nearest .imagelint.yaml]
    #[arg(
        long,
        value_name = "FILE",
        env = "IMAGELINT_CONFIG",
        help_heading = "Policy"
    )]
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
    /// How many layers to read at once; in a scan, half of them may be over 500 MB
    #[arg(long, short, value_name = "N", default_value_t = 2, value_parser = RangedU64ValueParser::<usize>::new().range(1..=64), help_heading = "Reading")]
    jobs: usize,
    /// Reach registries without TLS; those on loopback need no flag
    #[arg(long, help_heading = "Reading")]
    plain_http: bool,
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    ca_cert: Vec<PathBuf>,
    /// Retry a download after this long with no data, or with next to none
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
    #[arg(
        long,
        value_name = "HOST/REPOSITORY",
        env = "IMAGELINT_CACHE_REGISTRY",
        help_heading = "Cache"
    )]
    cache_registry: Option<String>,
}

/// `NAME` alone takes its value from the environment, as in Docker.
fn assignment(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) => Ok((name.into(), value.into())),
        None => Ok((
            text.into(),
            std::env::var(text).ok().context("write NAME=VALUE")?,
        )),
    }
}

/// What a command wants of its engine beyond the flags.
#[derive(Default)]
pub struct Purpose {
    pub wants_matrix: bool,
    pub ignores_baseline: bool,
    /// It reads any number of images, in a job whose memory is limited.
    pub is_scan: bool,
    /// A folder that stands in for the cache under `--no-cache`.
    pub scratch: Option<PathBuf>,
}

/// The flags and the config, resolved.
pub struct Setup {
    pub engine: Engine,
    /// The targets that the flags select.
    pub specs: Vec<TargetSpec>,
    /// Every target that the config names.
    pub named_specs: Vec<TargetSpec>,
    /// The images that the pre-push hook lints.
    pub hook_images: Vec<String>,
}

impl Options {
    pub fn resolve(&self, purpose: Purpose) -> Result<Setup> {
        self.resolve_in(&Disk, purpose)
    }

    /// With the config as it is in a tree.
    pub fn resolve_in(&self, tree: &dyn Tree, purpose: Purpose) -> Result<Setup> {
        let shown = |path: &PathBuf| path.display().to_string();
        let file = if self.no_config {
            None
        } else {
            self.config
                .as_ref()
                .map(shown)
                .or_else(|| config::discover(tree))
        };
        let Config {
            data,
            rules,
            targets,
            mut policy,
            baseline,
            images,
            mut dockerfiles,
            mut files,
            resolves,
        } = Config::load(file.as_deref(), tree)?;
        let specs = self.target.resolve(&targets, &data)?;
        policy.fail_on = self.fail_on.unwrap_or(policy.fail_on);
        policy.is_strict |= self.strict;
        policy.is_verbose = tracing::enabled!(tracing::Level::INFO);
        if let Some(file) = self.baseline.as_ref().map(shown).or(baseline)
            && !purpose.ignores_baseline
        {
            policy.baseline = Some(Baseline::read(&file, tree)?);
            files.push(file);
        }
        // Targets from the flags replace the config's, for each Dockerfile that has any.
        if specs
            .iter()
            .any(|spec| targets.iter().all(|named| named.name != spec.name))
        {
            for setting in &mut dockerfiles {
                setting.targets.take_if(|names| !names.is_empty());
            }
        }
        let request = LintRequest {
            dockerfiles,
            config_files: files,
            ..self.request(&purpose)?
        };
        let engine = Engine {
            reader: self.reader(&data, purpose, self.resolve || resolves)?,
            data,
            rules,
            request,
            policy,
        };
        engine.targets(&specs)?;
        Ok(Setup {
            engine,
            specs,
            named_specs: targets,
            hook_images: images,
        })
    }

    fn reader(&self, data: &Data, purpose: Purpose, resolves: bool) -> Result<Reader> {
        let source = SourceOptions {
            platform: PlatformChoice {
                platform: Platform::new("linux", "amd64", None),
                required: false,
            },
            plain_http: self.plain_http,
            ca_files: self.ca_cert.clone(),
            stall_timeout: Duration::from_secs(self.stall_timeout),
            transports: Transports::default(),
        };
        let scanner = Scanner::new(data.kept_files());
        let shared = match &self.cache_registry {
            Some(name) if !self.no_cache => {
                Some(Artifacts::new(name, &source).context("--cache-registry")?)
            }
            _ => None,
        };
        let folder = if self.no_cache {
            purpose.scratch
        } else {
            self.cache.folder()
        };
        let cache = folder.map(|folder| self.cache.open(&folder, scanner.identity(), shared));
        let large_jobs = if purpose.is_scan {
            self.jobs.div_ceil(2)
        } else {
            self.jobs
        };
        Ok(Reader {
            source,
            layers: LayerReader::new(scanner, cache, self.jobs, large_jobs),
            resolver: resolves.then(Uv::default),
            wheels: WheelReader::new(if self.quiet {
                |_| {}
            } else {
                super::progress::announce
            }),
        })
    }

    fn request(&self, purpose: &Purpose) -> Result<LintRequest> {
        let overrides = Overrides {
            env: self.env.iter().cloned().collect(),
            user: self.user.clone(),
            entrypoint: self.entrypoint.as_deref().map(command_words).transpose()?,
            ..Overrides::default()
        };
        Ok(LintRequest {
            overrides,
            build: BuildOptions {
                arguments: self.build_arg.iter().cloned().collect(),
                stage: self.stage.clone(),
                ..BuildOptions::default()
            },
            context: self.context.clone(),
            dockerfile: self.dockerfile.clone(),
            dockerfiles: Vec::new(),
            config_files: Vec::new(),
            pulls_base: self.pull_base,
            depth: if self.quick {
                Depth::History
            } else {
                Depth::Layers
            },
            wants_matrix: purpose.wants_matrix,
        })
    }
}

/// A command as a JSON list, or as a shell would split it.
fn command_words(text: &str) -> Result<Vec<String>> {
    serde_json::from_str(text)
        .ok()
        .or(shlex::split(text))
        .context("--entrypoint has an open quote")
}
