//! What one framework or GPU package does. `rules/data/frameworks.yaml` explains each field.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::wheel_table::{SystemLibrary, WheelRow};
use crate::base::{Glob, Pattern};
use crate::gpu::Release;
use crate::package::{PackageVersion, VersionRange};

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
    pub cpu_switches: Vec<String>,
    pub imports: Vec<String>,
    pub built_for: Option<String>,
    pub built_for_release: BTreeMap<String, Release>,
    pub takes_later_hosts: Option<VersionRange>,
    pub exports: Option<Exports>,
    pub labels: BTreeMap<String, Vec<Label>>,
    pub steps: Vec<Step>,
    pub rescue: Vec<Rescue>,
    pub library_path: Option<PathAddition>,
    pub picks_a_build: bool,
    pub opens_nccl: bool,
    pub driver_libraries: Vec<String>,
    pub kernels: Judged,
    pub predates_gpus: Vec<PredatedGpus>,
    pub checks: Vec<VersionCheck>,
    pub same_cuda: Vec<SameCuda>,
    pub same_release: Glob,
    pub same_release_unless: Option<String>,
    pub one_build: bool,
    pub compiles_with: Vec<String>,
    pub compiles_on_request: bool,
    #[serde(default)]
    pub compiles_for: Glob,
    pub tests_tools_at_import: Option<VersionRange>,
    pub other_vendors: Glob,
    pub rocm_builds: Glob,
    /// A user's file may hold these three here. They are moved to its `WheelTable` as it is read.
    pub(super) wheels: Vec<WheelRow>,
    pub(super) system_cuda: bool,
    pub(super) system_libraries: Vec<SystemLibrary>,
    pub gpu_install: Option<String>,
    pub symptoms: BTreeMap<String, String>,
}

impl Framework {
    /// Whether a distribution provides it, or is one of its parts.
    pub fn includes(&self, distribution: &str) -> bool {
        self.distributions.matches(distribution) || self.parts.matches(distribution)
    }

    /// The top-level folders that hold its binaries, its own package first.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        let patterns = self.steps.iter().flat_map(|step| &step.load);
        let loaded = patterns
            .filter_map(|pattern| pattern.split_once('/'))
            .map(|(folder, _)| folder);
        let all = [self.module.as_str()].into_iter().chain(loaded);
        all.filter(|folder| !folder.is_empty() && !folder.contains(['*', '$']))
            .unique()
    }

    /// The name that it is imported by, if it is a Python package.
    pub fn top_module(&self) -> Option<&str> {
        self.distributions.0.first()?;
        self.folders().next()
    }

    /// Whether a release of it that was built for one release of its host works with the one that is installed.
    pub fn suits_host(
        &self,
        version: &PackageVersion,
        built_for: &Release,
        installed: &Release,
    ) -> bool {
        let takes_later = self
            .takes_later_hosts
            .as_ref()
            .is_some_and(|range| range.admits(Some(version)) == Some(true));
        built_for.agrees(installed, 2) || (takes_later && installed > built_for)
    }

    /// The release of its host that a release of it is built for.
    pub fn paired_release(&self, version: &PackageVersion) -> Option<Release> {
        let release = version.release()?;
        self.built_for_release
            .get(&format!("{}.{}", release.field(0), release.field(1)))
            .cloned()
    }
}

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
    pub pick: Vec<String>,
    pub preload: Vec<String>,
    pub open: Vec<String>,
    pub by: Glob,
    pub global: bool,
    pub need: Need,
    pub versions: VersionRange,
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
pub struct PathAddition {
    pub variable: String,
    pub pattern: Pattern,
    pub folders: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rescue {
    pub folders: Vec<String>,
    #[serde(default)]
    pub versions: VersionRange,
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
pub struct VersionCheck {
    pub library: String,
    pub at_least: Option<Release>,
    pub refuses: Option<Release>,
    pub pinned_by: Option<Glob>,
    pub unless: Option<String>,
    pub from_cuda: Option<u32>,
    #[serde(default)]
    pub need: Need,
    #[serde(default)]
    pub versions: VersionRange,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SameCuda {
    #[serde(default)]
    pub minor: bool,
    #[serde(default)]
    pub versions: VersionRange,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub what: String,
    pub install: String,
    #[serde(default)]
    pub apt: Vec<String>,
    #[serde(default)]
    pub dnf: Vec<String>,
    /// The wheel that holds it, for each CUDA major.
    #[serde(default)]
    pub wheels: BTreeMap<u32, String>,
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

/// Releases that cannot compile for the GPUs from one major of the compute capability on.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PredatedGpus {
    pub versions: VersionRange,
    pub from_major: u32,
    pub unconfirmed: bool,
}
