//! How each workload's code fits the target's GPU. Each has one outcome, so the rules never overlap.

use super::driver::LoadedDriver;
use super::importance::{Importance, Stakes};
use super::workload::{Kernels, Workload};
use crate::base::Doubt;
use crate::data::{Data, Judged};
use crate::gpu::ComputeCapability;
use crate::gpu::{CudaVersion, Fit, JitSwitches, PtxIsa};
use crate::target::{Gpu, Target};

/// From this major on, compiling a framework's PTX for a later GPU is slow but works.
const FIRST_SOUND_JIT: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MisfitKind {
    NoKernel,
    /// Some of its source files have code for the GPU, and one has none.
    InPart,
    /// Whether there is PTX is not known.
    NoCubin,
    /// This CUDA no longer compiles for the GPU.
    Dropped(CudaVersion),
    CudaTooOld(CudaVersion),
    /// It compiles at run time, and its release does not know the GPU.
    OldCompiler,
    PtxTooNew(PtxIsa),
    /// The driver has to compile PTX of this version.
    Jit(PtxIsa),
}

/// A workload with no machine code for the GPU.
pub struct Misfit {
    /// Its place in the analysis.
    pub workload: usize,
    pub kind: MisfitKind,
    pub kernels: Option<Kernels>,
    pub stakes: Stakes,
    /// The variable that keeps the driver from using code that would fit better.
    pub switch: Option<&'static str>,
}

impl Misfit {
    pub fn is_only_slow(&self) -> bool {
        matches!(self.kind, MisfitKind::Jit(_))
    }

    /// Whether an extension's misfit adds nothing to this one of its host.
    fn covers(&self, extension: &Self) -> bool {
        let is_as_grave = self.stakes.is_fatal() || !extension.stakes.is_fatal();
        is_as_grave && (!self.is_only_slow() || extension.is_only_slow())
    }

    /// One for each cause: an extension is left out where its framework is already at fault.
    pub(in crate::analysis) fn all(
        workloads: &[Workload<'_>],
        target: &Target<'_>,
        switches: JitSwitches,
        data: &Data,
    ) -> Vec<Self> {
        let Some((gpu, capability)) = target
            .gpu
            .as_ref()
            .and_then(|gpu| Some((gpu, gpu.capability()?)))
        else {
            return Vec::new();
        };
        let mut found: Vec<Self> = Vec::new();
        let mut of_known: Vec<(&str, usize)> = Vec::new();
        for (place, workload) in workloads
            .iter()
            .enumerate()
            .filter(|(_, workload)| workload.uses_cuda())
        {
            let Some(misfit) = (Fitting {
                workload,
                gpu,
                capability,
                target,
                switches,
                data,
            })
            .misfit(place) else {
                continue;
            };
            let mut of_hosts = of_known
                .iter()
                .filter(|(name, _)| workload.hosts.contains(name));
            if of_hosts.any(|(_, host)| found[*host].covers(&misfit)) {
                continue;
            }
            if let Some(known) = workload.known {
                of_known.push((&known.name, found.len()));
            }
            found.push(misfit);
        }
        found
    }
}

/// One workload on one GPU.
struct Fitting<'f> {
    workload: &'f Workload<'f>,
    gpu: &'f Gpu,
    capability: ComputeCapability,
    target: &'f Target<'f>,
    switches: JitSwitches,
    data: &'f Data,
}

impl Fitting<'_> {
    fn misfit(&self, place: usize) -> Option<Misfit> {
        if let Some(stakes) = self.old_compiler() {
            return Some(Misfit {
                workload: place,
                kind: MisfitKind::OldCompiler,
                kernels: None,
                stakes,
                switch: None,
            });
        }
        let whole = self.deciding_kernels();
        let fits_somewhere = whole.is_some_and(|whole| self.fit(whole) != Fit::None);
        let mut sources = self.workload.source_kernels.iter();
        let part = sources.find(|part| fits_somewhere && self.fit(part) == Fit::None);
        let kernels = part.or(whole);
        let kind = match kernels.map(|kernels| self.fit(kernels)) {
            Some(Fit::Native) => return None,
            Some(Fit::None) if part.is_some() => MisfitKind::InPart,
            Some(Fit::None) => MisfitKind::NoKernel,
            Some(Fit::Jit(isa)) => self.with_only_ptx(isa),
            None => self.by_toolkit_alone()?,
        };
        let mut stakes = self.workload.stakes_of_build();
        if self.workload.judged() == Judged::Extension {
            stakes.importance = stakes.importance.min(Importance::Feature);
        }
        if kind == MisfitKind::NoCubin {
            let why = format!(
                "{} fails, or starts slowly if it holds PTX, which is not known",
                self.workload
            );
            stakes
                .doubts
                .push(Doubt::new(&self.workload.name, why, "lint the built image"));
        }
        if kind == MisfitKind::InPart {
            let why = format!(
                "{} fails if it launches one of those kernels, which is not known",
                self.workload
            );
            let step = "compile every source file for that GPU, or try it there";
            stakes
                .doubts
                .push(Doubt::new(&self.workload.name, why, step));
        }
        Some(Misfit {
            workload: place,
            kind,
            kernels: kernels.cloned(),
            stakes,
            switch: kernels.and_then(|kernels| self.switch_against(kernels)),
        })
    }

    fn switch_against(&self, kernels: &Kernels) -> Option<&'static str> {
        match self.fit_without_switches(kernels) {
            Fit::Native => self.switches.forces_jit,
            Fit::Jit(_) => self.switches.disables_jit,
            Fit::None => None,
        }
    }

    fn old_compiler(&self) -> Option<Stakes> {
        let workload = self.workload;
        let mut rows = workload.known?.predates_gpus.iter();
        let row = rows.find(|row| {
            self.capability.major() >= row.from_major
                && row.versions.admits(workload.version()) == Some(true)
        })?;
        let mut stakes = workload.stakes_of_build();
        if row.unconfirmed {
            let why = format!("that {workload} fails on this GPU is likely, but unconfirmed");
            stakes
                .doubts
                .push(Doubt::new(&workload.name, why, "try it on that GPU"));
        }
        Some(stakes)
    }

    fn cuda(&self) -> Option<CudaVersion> {
        self.workload.known_cuda().map(|cuda| cuda.version)
    }

    fn fit(&self, kernels: &Kernels) -> Fit {
        let allowed = self.switches.allowed(&kernels.code);
        allowed.fit(self.capability, self.cuda())
    }

    fn fit_without_switches(&self, kernels: &Kernels) -> Fit {
        kernels.code.fit(self.capability, self.cuda())
    }

    /// Its own code, unless that fits and a library has none for the GPU.
    fn deciding_kernels(&self) -> Option<&Kernels> {
        let own = if self.workload.judged() == Judged::AtRunTime {
            None
        } else {
            self.workload.known_kernels()
        };
        if own.is_some_and(|own| self.fit(own) == Fit::None) {
            return own;
        }
        // The switches are not held against a library: under CUDA_FORCE_PTX_JIT, JAX and CuPy still ran on an H100.
        let mut of_libraries = self.workload.library_kernels.iter();
        of_libraries
            .find(|kernels| self.fit_without_switches(kernels) == Fit::None)
            .or(own)
    }

    /// A framework's CUDA, if that is from before `first` and from before its PTX could be relied on.
    fn unsound_cuda(&self, first: Option<CudaVersion>) -> Option<CudaVersion> {
        let cuda = self.cuda()?;
        (self.workload.judged() == Judged::BuildList
            && cuda.major < FIRST_SOUND_JIT
            && cuda < first?)
            .then_some(cuda)
    }

    fn with_only_ptx(&self, isa: PtxIsa) -> MisfitKind {
        if let Some(cuda) = self.unsound_cuda(self.gpu.first_cuda) {
            return MisfitKind::CudaTooOld(cuda);
        }
        let driver = LoadedDriver::effective(self.workload.driver.as_ref(), self.target);
        match driver.and_then(|driver| self.data.compiles(driver.max.branch(), isa)) {
            Some(false) => MisfitKind::PtxTooNew(isa),
            Some(true) | None => MisfitKind::Jit(isa),
        }
    }

    /// With no list of targets, a toolkit that has dropped the GPU, or predates its whole major, still tells.
    fn by_toolkit_alone(&self) -> Option<MisfitKind> {
        // Code that is compiled at run time comes from the same toolkit, so this holds for it too.
        let has_gpu_code = self.workload.known.map_or(
            self.workload.package.is_none() && self.workload.kernels.is_err(),
            |known| known.framework || known.kernels != Judged::Extension,
        );
        if has_gpu_code
            && self
                .gpu
                .dropped_in_cuda
                .is_some_and(|major| self.cuda().is_some_and(|cuda| cuda.major >= major))
        {
            return Some(MisfitKind::Dropped(self.cuda()?));
        }
        let family = self
            .data
            .architectures
            .iter()
            .filter(|row| row.capability.major() == self.capability.major());
        let first = family.map(|row| row.first_cuda).min();
        let first = first.or(self.gpu.first_cuda);
        if let Some(cuda) = self.unsound_cuda(first) {
            return Some(MisfitKind::CudaTooOld(cuda));
        }
        let cuda = self.cuda()?;
        let predates =
            self.workload.judged() == Judged::BuildList && cuda.minor.is_some() && cuda < first?;
        predates.then_some(MisfitKind::NoCubin)
    }
}
