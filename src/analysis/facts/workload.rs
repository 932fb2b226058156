//! One thing that the container can run.

use std::fmt;

use super::driver::LoadedDriver;
use super::importance::{Importance, Stakes};
use crate::analysis::RocmBuild;
use crate::base::Doubt;
use crate::data::{Framework, Judged};
use crate::gpu::CodeSet;
use crate::gpu::Vendor;
use crate::image::{Origin, Package};
use crate::native::CudaBuild;
use crate::package::PackageVersion;
use crate::target::Target;

/// Which hardware a workload is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GpuSupport {
    Cuda,
    Rocm,
    CpuOnly,
    OtherVendor,
    Unknown,
}

impl GpuSupport {
    pub fn vendor(self) -> Option<Vendor> {
        match self {
            Self::Cuda => Some(Vendor::Nvidia),
            Self::Rocm => Some(Vendor::Amd),
            Self::CpuOnly | Self::OtherVendor | Self::Unknown => None,
        }
    }
}

/// How an extension is tied to the framework that it is built against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostBinding {
    /// It uses the framework's own symbols, which change with each release.
    Internal,
    /// It uses none of them.
    Stable,
    /// Its binaries were not seen.
    Unseen,
}

/// GPU code, and the file that holds it if that was seen.
#[derive(Clone)]
pub struct Kernels {
    pub code: CodeSet,
    pub file: Option<Origin>,
}

/// The entry program, or an importable package that is known or has native code.
#[derive(Clone)]
pub struct Workload<'a> {
    /// A package's name, or a program's.
    pub name: String,
    /// `None` for a program.
    pub package: Option<&'a Package<'a>>,
    pub known: Option<&'a Framework>,
    pub origin: Origin,
    /// The names of the known packages that it imports first.
    pub hosts: Vec<&'a str>,
    pub gpu: GpuSupport,
    /// How it is known not to use CUDA, if it does not.
    pub gpu_evidence: &'static str,
    /// `Ok(None)` if it has no CUDA runtime.
    pub cuda: Result<Option<CudaBuild>, Doubt>,
    /// The GPU code that stands for it; `Ok(None)` if it has none.
    pub kernels: Result<Option<Kernels>, Doubt>,
    /// The code of the CUDA libraries that it cannot do without.
    pub library_kernels: Vec<Kernels>,
    /// Each set of targets that a source file of a program was compiled for. Empty for what the data knows.
    pub source_kernels: Vec<Kernels>,
    /// Set if it is built for ROCm.
    pub rocm: Option<RocmBuild<'a>>,
    pub host_binding: HostBinding,
    /// The release of its host that its own files name.
    pub built_for: Option<String>,
    /// It finds every library that its GPU work needs, the driver aside.
    pub has_libraries: bool,
    /// The `libcuda` that it gets, if that was seen.
    pub driver: Option<LoadedDriver>,
    /// The container's start shows that it is there for its GPU work.
    pub is_started: bool,
    /// It reaches the GPU through OpenCL, EGL or Vulkan.
    pub uses_vendor_api: bool,
    pub importance: Importance,
    /// Why it may not be what the container runs.
    pub doubt: Option<Doubt>,
    /// What a finding about it takes for granted.
    pub assumption: Option<String>,
}

impl<'a> Workload<'a> {
    /// One of which nothing is known yet but what it is.
    pub fn new(
        name: &str,
        package: Option<&'a Package<'a>>,
        known: Option<&'a Framework>,
        origin: Origin,
    ) -> Self {
        Self {
            name: name.to_owned(),
            package,
            known,
            origin,
            hosts: Vec::new(),
            gpu: GpuSupport::Unknown,
            gpu_evidence: "",
            cuda: Ok(None),
            kernels: Ok(None),
            library_kernels: Vec::new(),
            source_kernels: Vec::new(),
            rocm: None,
            host_binding: HostBinding::Unseen,
            built_for: None,
            has_libraries: true,
            driver: None,
            is_started: false,
            uses_vendor_api: false,
            importance: Importance::Essential,
            doubt: None,
            assumption: None,
        }
    }

    /// Marks those as secondary that stand beside plainer GPU work.
    pub fn rank(workloads: &mut [Self]) {
        if workloads
            .iter()
            .any(|workload| workload.uses_gpu() && workload.can_be_main())
        {
            for workload in workloads
                .iter_mut()
                .filter(|workload| !workload.can_be_main())
            {
                workload.importance = Importance::Secondary;
            }
        }
    }

    /// A package that also serves CPUs is meant for the GPU only if it was given its libraries.
    fn can_be_main(&self) -> bool {
        self.is_vouched_for() && (self.has_libraries || !self.serves_cpus_too())
    }

    pub fn uses_cuda(&self) -> bool {
        self.gpu == GpuSupport::Cuda
    }

    /// Whether it uses CUDA or ROCm.
    pub fn uses_gpu(&self) -> bool {
        self.vendor().is_some()
    }

    /// Whether it is built for the hardware of another maker than the target's.
    pub fn is_foreign_to(&self, target: &Target<'_>) -> bool {
        let vendors = self.vendor().zip(target.vendor);
        self.gpu == GpuSupport::OtherVendor || vendors.is_some_and(|(own, of_node)| own != of_node)
    }

    /// The maker whose GPUs it is built for, if that is one of those that are judged.
    pub fn vendor(&self) -> Option<Vendor> {
        self.gpu.vendor()
    }

    /// Whether the data knows it, or the container starts it: so that its failure is the container's.
    pub fn is_vouched_for(&self) -> bool {
        self.known.is_some() || self.package.is_none() || self.is_started
    }

    pub fn is_framework(&self) -> bool {
        self.known.is_some_and(|known| known.framework)
    }

    pub fn serves_cpus_too(&self) -> bool {
        self.known.is_some_and(|known| known.cpu_too)
    }

    /// Whether it uses a GPU, may use one, or is of a kind that is expected to.
    pub fn is_gpu_work(&self) -> bool {
        match self.gpu {
            GpuSupport::Cuda | GpuSupport::Rocm => true,
            GpuSupport::OtherVendor => self.is_vouched_for(),
            GpuSupport::CpuOnly => self.is_framework(),
            GpuSupport::Unknown => {
                self.is_framework() || self.cuda.is_err() || self.uses_vendor_api
            }
        }
    }

    /// Whether it is GPU work that may really use one. What also serves CPUs counts only if it is given its libraries.
    pub fn may_be_meant_for_gpus(&self) -> bool {
        let is_possible = self.is_gpu_work()
            && matches!(
                self.gpu,
                GpuSupport::Cuda | GpuSupport::Rocm | GpuSupport::Unknown
            );
        is_possible && (self.has_libraries || !self.serves_cpus_too())
    }

    /// The name of its row in the data, which all builds of it share; or else its own.
    pub fn family(&self) -> &str {
        self.known.map_or(&self.name, |known| &known.name)
    }

    pub fn version(&self) -> Option<&'a PackageVersion> {
        self.package?.version.as_ref()
    }

    pub fn known_cuda(&self) -> Option<&CudaBuild> {
        self.cuda.as_ref().ok()?.as_ref()
    }

    pub fn known_kernels(&self) -> Option<&Kernels> {
        self.kernels.as_ref().ok()?.as_ref()
    }

    /// Why its CUDA release is not known for sure.
    pub fn cuda_doubt(&self) -> Option<&Doubt> {
        match &self.cuda {
            Ok(cuda) => cuda.as_ref()?.doubt.as_ref(),
            Err(doubt) => Some(doubt),
        }
    }

    /// Why its GPU code is not known for sure, where a misfit would be an error.
    pub fn fatal_code_doubt(&self) -> Option<&Doubt> {
        if !matches!(self.judged(), Judged::BuildList | Judged::Any) {
            return None;
        }
        match &self.kernels {
            Ok(_) => self.known_cuda()?.doubt.as_ref(),
            Err(doubt) => Some(doubt),
        }
    }

    /// A key by which the workloads whose failure matters most come first.
    pub fn lightness(&self) -> impl Ord + use<> {
        (!self.stakes_of_build().is_fatal(), !self.is_vouched_for())
    }

    /// The one whose failure matters most, and the first among equals.
    pub fn gravest<'w>(workloads: impl Iterator<Item = &'w Self>) -> Option<&'w Self> {
        workloads.min_by_key(|workload| workload.lightness())
    }

    /// How its GPU code is judged.
    pub fn judged(&self) -> Judged {
        match (self.known, self.package) {
            (Some(known), _) => known.kernels,
            (None, Some(_)) if !self.is_started => Judged::Extension,
            (None, _) => Judged::Any,
        }
    }

    /// What is at stake if it cannot use the GPU, whatever it was built with.
    pub fn stakes(&self) -> Stakes {
        Stakes::new(self.importance).doubting(&self.doubt)
    }

    /// The same, where the cause lies in the CUDA release or the code that it was built with.
    pub fn stakes_of_build(&self) -> Stakes {
        // Code that was read is certain even where nothing shows which CUDA compiled it.
        self.stakes()
            .doubting(self.known_cuda().and_then(|cuda| cuda.doubt.as_ref()))
    }
}

impl fmt::Display for Workload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.package {
            Some(package) => package.fmt(f),
            None => f.write_str(&self.name),
        }
    }
}
