//! Rows about CUDA releases, GPUs and runtimes. The YAML files explain each field.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::{Cpu, Glob};
use crate::data::Pattern;
use crate::gpu::{ComputeCapability, CudaVersion, DriverVersion, PtxIsa, Release};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CudaRelease {
    pub version: CudaVersion,
    pub branch: u32,
    pub floor: DriverVersion,
    ptx: Release,
    #[serde(default)]
    pub libraries: BTreeMap<String, String>,
}

impl CudaRelease {
    pub fn ptx(&self) -> PtxIsa {
        PtxIsa(self.ptx.field(0) as u16, self.ptx.field(1) as u16)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    pub capability: ComputeCapability,
    pub name: String,
    pub first_cuda: CudaVersion,
    /// The first CUDA major that no longer compiles for it.
    pub dropped_in_cuda: Option<u32>,
    pub last_driver: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GpuClass {
    pub name: String,
    pub brands: Vec<String>,
    pub forward_compatible: Option<bool>,
    #[serde(default)]
    pub host_libraries: Glob,
    #[serde(default)]
    pub is_jetson: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GpuRow {
    pub models: Vec<String>,
    /// Other names of the first model.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub capability: ComputeCapability,
    pub class: String,
    pub first_driver: Option<u32>,
    /// The only CPU that it comes with.
    pub cpu: Option<Cpu>,
    #[serde(default)]
    pub cloud: Glob,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runtime {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub mount: Option<String>,
    pub hides: Option<String>,
    pub found_by: FoundBy,
    #[serde(default)]
    pub legacy_hook: bool,
    #[serde(default)]
    pub cdi: bool,
    pub host: Option<LinuxFamily>,
    #[serde(default)]
    pub runs_as_caller: bool,
    #[serde(default)]
    pub may_assign_user: bool,
    pub compat: CompatActivation,
    pub no_compat_from: Option<u32>,
    #[serde(default)]
    pub default_drivers: Vec<DefaultDriver>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LinuxFamily {
    Debian,
    RedHat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FoundBy {
    Ldconfig,
    LibraryPath,
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompatActivation {
    NewerBranch,
    IfListed,
    Never,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultDriver {
    pub driver: DriverVersion,
    #[serde(default)]
    pub gpus: Vec<String>,
    pub as_of: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Axes {
    pub gpus: Vec<String>,
    pub drivers: Vec<String>,
    #[serde(default)]
    pub amd_gpus: Vec<String>,
    #[serde(default)]
    pub amd_drivers: Vec<String>,
}

/// Releases of JetPack that run each other's images.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jetpack {
    pub releases: Vec<Release>,
    pub l4t: Vec<Release>,
    #[serde(default)]
    pub drivers: Vec<Release>,
    pub cuda: CudaVersion,
    pub boards: Vec<String>,
    /// Its CUDA is Tegra's own build, and not the one for arm64 servers.
    pub tegra_build: bool,
    pub mounts: Glob,
    #[serde(default)]
    pub may_mount: Glob,
}

/// Images whose names say which L4T they are for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JetsonImage {
    pub pattern: Pattern,
    /// Left out where the pattern's group holds it.
    pub l4t: Option<Release>,
}

/// The cloud machines whose CPUs are known to have AVX-512, and those known to lack it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MachineCpus {
    pub with_avx512: Glob,
    pub without_avx512: Glob,
}
