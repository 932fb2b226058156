//! What one framework or GPU package does. `rules/data/frameworks.yaml` explains each field.

use std::collections::BTreeMap;
use std::str::FromStr;

use pep440_rs::{Version, VersionSpecifiers};
use serde::Deserialize;

use crate::base::deserialize_from_str;
use crate::base::{Glob, Pattern};
use crate::cuda::{CodeSet, CudaVersion, Release};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framework {
    pub name: String,
    pub distributions: Glob,
    pub parts: Glob,
    pub programs: Glob,
    pub module: String,
    pub framework: bool,
    pub cpu_too: bool,
    pub imports: Vec<String>,
    pub built_for: Option<String>,
    pub built_for_release: BTreeMap<String, Release>,
    pub exports: Option<Exports>,
    pub labels: BTreeMap<String, Vec<Label>>,
    pub steps: Vec<Step>,
    pub rescue: Vec<Rescue>,
    pub driver_libraries: Vec<String>,
    pub kernels: Judged,
    pub checks: Vec<Check>,
    pub same_cuda: Vec<SameCuda>,
    pub same_release: Glob,
    pub one_build: bool,
    pub compiles_with: Vec<String>,
    pub compiles_on_request: bool,
    pub other_vendors: Glob,
    pub wheels: Vec<Wheel>,
    pub system_cuda: bool,
    pub system_libraries: Vec<SystemLibrary>,
    pub gpu_install: Option<String>,
    pub symptoms: BTreeMap<String, String>,
}

impl Framework {
    /// Whether it is published for several CUDA releases under one name, so that the index decides which is installed.
    pub fn has_flavours(&self) -> bool {
        self.wheels.iter().any(|wheel| wheel.index_only) || self.built_for.is_some()
    }

    pub fn wheels_of(&self, name: &str, version: Option<&str>) -> Vec<&Wheel> {
        let suits = |wheel: &&Wheel| {
            wheel.distributions.as_ref().is_none_or(|names| names.matches(name)) && wheel.versions.contains(version)
        };
        self.wheels.iter().filter(suits).collect()
    }

    pub fn default_wheel(&self, name: &str, version: Option<&str>) -> Option<&Wheel> {
        self.wheels_of(name, version).into_iter().find(|wheel| !wheel.index_only)
    }

    /// The release of its host that a release of it is built for.
    pub fn paired_release(&self, version: &str) -> Option<Release> {
        let release = Release::leading(version)?;
        self.built_for_release.get(&format!("{}.{}", release.field(0), release.field(1))).cloned()
    }
}

/// A range of a package's releases, such as `>=2.6,<2.10`. The default is all of them.
#[derive(Debug, Default)]
pub struct Versions(VersionSpecifiers);

impl Versions {
    /// Goes by the release numbers alone, so that `2.6.0a0+nv` counts as 2.6.0.
    pub fn contains(&self, version: Option<&str>) -> bool {
        let release =
            version.and_then(Release::leading).map(|release| Version::new(release.0.into_iter().map(u64::from)));
        self.0.is_empty() || release.is_some_and(|release| self.0.contains(&release))
    }
}

impl FromStr for Versions {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(Self(text.parse()?))
    }
}

deserialize_from_str!(Versions);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exports {
    pub libraries: Glob,
    pub symbols: Pattern,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub file: Option<String>,
    pub variable: Option<String>,
    pub pattern: Pattern,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub load: Vec<String>,
    pub expect: Vec<String>,
    pub preload: Vec<String>,
    pub open: Vec<String>,
    pub by: Glob,
    pub global: bool,
    pub need: Need,
    pub versions: Versions,
}

/// What is lost if a step fails, worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    #[default]
    Import,
    Gpu,
    Feature,
    Optional,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rescue {
    pub folders: Vec<String>,
    #[serde(default)]
    pub versions: Versions,
    pub only_if: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judged {
    BuildList,
    Any,
    #[default]
    Extension,
    AtRunTime,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub library: String,
    pub at_least: Option<Release>,
    pub refuses: Option<Release>,
    pub pinned_by: Option<Glob>,
    pub unless: Option<String>,
    #[serde(default)]
    pub versions: Versions,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SameCuda {
    #[serde(default)]
    pub minor: bool,
    #[serde(default)]
    pub versions: Versions,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wheel {
    #[serde(default)]
    pub versions: Versions,
    pub distributions: Option<Glob>,
    pub cuda: Option<CudaVersion>,
    pub cudnn: Option<u32>,
    #[serde(default)]
    pub index_only: bool,
    pub code: Option<CodeSet>,
    pub newest: Option<String>,
    #[serde(default)]
    pub unconfirmed: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub what: String,
    pub install: String,
    pub variable: Option<String>,
    #[serde(default)]
    pub programs: Vec<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub must_know_gpu: bool,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SystemLibrary {
    pub distributions: Glob,
    pub library: String,
}
