//! What the name of a base image says that it holds. `rules/data/bases.yaml` explains each field.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::{Cpu, Glob, Pattern};
use crate::gpu::CodeSet;
use crate::package::VersionRange;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BaseImage {
    /// Every row has one, but for those under `releases`.
    pub pattern: Option<Pattern>,
    pub versions: VersionRange,
    pub releases: Vec<BaseImage>,
    pub like: Option<String>,
    pub env: BTreeMap<String, String>,
    pub working_dir: Option<String>,
    pub python: Option<String>,
    pub cuda: Option<String>,
    pub accepts: Vec<AcceptedDrivers>,
    pub compat: Option<CompatSwitch>,
    pub system_packages: Vec<String>,
    pub packages: Vec<String>,
    pub own_builds: bool,
    pub musl: bool,
    pub cpus: Vec<Cpu>,
    pub index: Option<String>,
    pub code: Option<CodeSet>,
    pub program: Option<String>,
    pub implies: Vec<String>,
}

/// Older driver branches that an image's `NVIDIA_REQUIRE_CUDA` makes an exception for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedDrivers {
    pub branches: Vec<u32>,
    pub brands: Vec<String>,
}

/// What switches an image's compat driver on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompatSwitch {
    Runtime,
    StartScript,
}

/// How to name the base image that holds another release of a package.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BaseTag {
    pub pattern: Pattern,
    pub package: String,
    #[serde(default)]
    pub versions: VersionRange,
    pub name: String,
}

/// A release of nvidia/cuda, and the tags that it has.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CudaTag {
    pub version: String,
    pub cudnn: String,
    pub systems: Vec<String>,
}

/// A base image that holds no more than a bare system. `rules/data/builds.yaml` explains each field.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlainBase {
    pub pattern: Pattern,
    #[serde(default)]
    pub has_python: bool,
    pub users: Glob,
}
