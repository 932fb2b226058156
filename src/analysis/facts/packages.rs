//! Facts about how Python packages go together. Workloads are given by their places in the analysis.

use super::importance::Stakes;
use crate::base::Doubt;
use crate::data::Tool;
use crate::gpu::{CudaVersion, Release};
use crate::image::{Origin, Package};
use crate::install::FailedInstall;
use crate::package::Requirement;

#[derive(Default)]
pub struct PackageFacts<'a> {
    pub failed_installs: Vec<FailedInstall>,
    pub mismatches: Vec<Mismatch<'a>>,
    pub abi_mismatches: Vec<AbiMismatch>,
    pub clashes: Vec<Clash<'a>>,
    pub shadowed: Vec<Shadowed<'a>>,
    pub unimportable: Vec<Unimportable<'a>>,
    /// Set only under NumPy 2.
    pub numpy_one: Vec<NumpyOneExtension>,
    /// The same, as far as a build's text shows it.
    pub numpy_one_wheels: Vec<NumpyOneWheel>,
    pub mislabelled: Vec<Mislabelled>,
    pub tools: Vec<ToolUse<'a>>,
    pub idle_gpu: Option<IdleGpu>,
    /// The extensions that were compiled without GPU support, though their host uses the GPU.
    pub cpu_extensions: Vec<usize>,
}

/// GPU packages that must be built together, and are not. A workload has at most one.
pub struct Mismatch<'a> {
    pub workload: usize,
    pub kind: MismatchKind<'a>,
    /// That of the install which came last, and so broke the set.
    pub origin: Origin,
    pub stakes: Stakes,
}

pub enum MismatchKind<'a> {
    /// It was built for another release of its host.
    HostRelease {
        host: usize,
        built_for: Release,
        evidence: &'static str,
    },
    /// It was built with another CUDA than its host.
    HostCuda {
        host: usize,
        own: CudaVersion,
        hosts: CudaVersion,
    },
    /// Builds of which only one may be installed.
    SeveralBuilds(Vec<&'a Package<'a>>),
    /// Parts that must all be of one release.
    SplitRelease(Vec<&'a Package<'a>>),
    BrokenPin {
        requirement: Requirement,
        installed: &'a Package<'a>,
    },
}

/// An extension that imports symbols which its host does not export.
pub struct AbiMismatch {
    pub workload: usize,
    pub host: usize,
    pub stakes: Stakes,
    pub file: String,
    /// At least one.
    pub symbols: Vec<String>,
}

/// A CPU build and a GPU build that write the same files.
pub struct Clash<'a> {
    pub gpu: &'a Package<'a>,
    pub cpu: &'a Package<'a>,
    /// The CPU build's files are the ones that remain.
    pub is_gpu_lost: bool,
    pub evidence: String,
}

/// A second copy of a framework that comes first on the import path.
pub struct Shadowed<'a> {
    pub workload: usize,
    /// `None` for a copy with no metadata.
    pub winner: Option<&'a Package<'a>>,
    pub winning_folder: String,
    pub hidden: &'a Package<'a>,
    pub hidden_folder: String,
    pub origin: Origin,
}

pub enum Unimportable<'a> {
    /// Its extension module, of this name, is for another version of Python.
    OtherPython { workload: usize, module: String },
    /// It is in a folder that is not on the import path.
    OffPath {
        package: &'a Package<'a>,
        site: String,
        doubt: Option<Doubt>,
    },
}

pub struct NumpyOneExtension {
    pub workload: usize,
    pub file: String,
}

pub struct NumpyOneWheel {
    pub workload: usize,
    /// Why the build gets NumPy 2.
    pub cause: String,
}

/// A label that names another CUDA than the binaries were built with.
pub struct Mislabelled {
    pub workload: usize,
    pub labelled: CudaVersion,
    pub label: String,
}

/// A tool with which a workload compiles code at run time.
pub struct ToolUse<'a> {
    pub workload: usize,
    /// The imports that lead to the call that compiles, where one was seen.
    pub chain: Option<String>,
    pub tool: &'a Tool,
    pub need: ToolNeed,
    pub state: ToolState,
}

/// When a workload needs a tool, least pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolNeed {
    /// Only if the user's code asks.
    OnRequest,
    AtFirstUse,
    /// It is certain to be imported, and cannot be without the tool.
    AtImport,
}

pub enum ToolState {
    /// With the reason why it may be found after all.
    Absent(Option<Doubt>),
    /// With its CUDA release, if it shows one.
    Present(Option<CudaVersion>),
}

/// Work that is meant for a GPU, and cannot use the target's.
pub struct IdleGpu {
    /// At least one.
    pub workloads: Vec<usize>,
    pub stakes: Stakes,
}
