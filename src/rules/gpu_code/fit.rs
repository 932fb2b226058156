//! How each workload's code fits the target's GPU. Each has one outcome, so the rules never overlap.

use crate::base::path;
use crate::cuda::{CudaVersion, Fit, PtxIsa};
use crate::data::Judged;
use crate::finding::{Draft, Findings, Severity};
use crate::rules::stakes;
use crate::runtime::{Container, Kernels, Workload};
use crate::target::Gpu;

/// From this major on, compiling a framework's PTX for a later GPU is slow but works.
const FIRST_SOUND_JIT: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    NoKernel,
    /// Whether there is PTX is not known.
    NoCubin,
    CudaTooOld(CudaVersion),
    PtxTooNew(PtxIsa),
    Jit,
}

pub struct Misfit<'c, 'a> {
    pub user: &'c Workload<'a>,
    pub gpu: &'c Gpu,
    pub outcome: Outcome,
    kernels: Option<Kernels<'a>>,
    severity: Severity,
}

impl Misfit<'_, '_> {
    pub fn report<'f>(&self, findings: &'f mut Findings, message: String) -> &'f mut Draft {
        let finding = findings.about(self.user, message).at_most(self.severity);
        match &self.kernels {
            Some(Kernels { code, file: Some(file) }) => {
                finding.at(file.origin());
                finding.because(format!("{} holds code for {code}", path::in_package(&file.path())))
            }
            Some(Kernels { code, file: None }) => finding.because(format!("that wheel holds code for {code}")),
            None => finding,
        }
    }

    /// Advice for a GPU that the build does not know.
    pub fn rebuild(&self) -> String {
        let Self { user, gpu, .. } = self;
        let cuda = user.cuda.as_ref().map(|cuda| cuda.version);
        match gpu.first_cuda.filter(|first| cuda.is_some_and(|cuda| cuda.minor.is_some() && cuda < *first)) {
            Some(first) => format!(
                "use a {} built with CUDA {first} or newer, with {} among its targets",
                user.name, gpu.capability
            ),
            None if gpu.last_driver.is_some() => format!(
                "use a {} built for {}, which CUDA 13 no longer compiles for, or a newer GPU",
                user.name, gpu.capability
            ),
            None => format!("use a {} built with {} among its targets", user.name, gpu.capability),
        }
    }
}

/// One for each cause: an extension is left out where its framework is already at fault.
pub fn misfits<'c, 'a>(container: &'c Container<'a>) -> Vec<Misfit<'c, 'a>> {
    let Some(gpu) = &container.target.gpu else { return Vec::new() };
    let mut found: Vec<Misfit<'c, 'a>> = Vec::new();
    for user in container.cuda_users() {
        let is_host =
            |other: &Misfit<'_, '_>| other.user.known.is_some_and(|known| user.hosts.contains(&known.name.as_str()));
        let Some(misfit) = misfit(container, user, gpu) else { continue };
        if !found.iter().any(|other| {
            is_host(other)
                && other.severity >= misfit.severity
                && (other.outcome != Outcome::Jit || misfit.outcome == Outcome::Jit)
        }) {
            found.push(misfit);
        }
    }
    found
}

fn misfit<'c, 'a>(container: &'c Container<'a>, user: &'c Workload<'a>, gpu: &'c Gpu) -> Option<Misfit<'c, 'a>> {
    let (data, cuda) = (container.data, user.cuda.as_ref().map(|cuda| cuda.version));
    let fit = |kernels: &Kernels<'a>| kernels.code.fit(gpu.capability, cuda);
    let judged_libraries =
        user.own().filter(|(_, object)| data.libraries.judged.matches(path::library_stem(object.name())));
    let libraries = judged_libraries
        .filter_map(|(_, object)| Some(Kernels { code: object.elf()?.gpu_code.union(), file: object.file }));
    let own = user.kernels(data).filter(|_| user.judged() != Judged::AtRunTime);
    let unfit_library =
        libraries.filter(|kernels| !kernels.code.0.is_empty()).find(|kernels| fit(kernels) == Fit::None);
    let kernels = if own.as_ref().is_some_and(|own| fit(own) == Fit::None) { own } else { unfit_library.or(own) };

    let is_framework = user.judged() == Judged::BuildList;
    let ancient = |first: Option<CudaVersion>| {
        cuda.filter(|cuda| is_framework && cuda.major < FIRST_SOUND_JIT && first.is_some_and(|first| *cuda < first))
    };
    let outcome = match kernels.as_ref().map(fit) {
        Some(Fit::Native) => return None,
        Some(Fit::None) => Outcome::NoKernel,
        Some(Fit::Jit(isa)) => {
            let branch = container
                .effective_driver(user)
                .map(|driver| driver.max.branch())
                .filter(|branch| !data.is_past_table(*branch));
            let too_new = branch.and_then(|branch| data.level_of(branch)).is_some_and(|level| level.ptx() < isa);
            ancient(gpu.first_cuda)
                .map_or(if too_new { Outcome::PtxTooNew(isa) } else { Outcome::Jit }, Outcome::CudaTooOld)
        }
        // With no list of targets, a toolkit that predates the GPU's whole major still tells.
        None => {
            let family = data.architectures.iter().filter(|row| row.capability.major() == gpu.capability.major());
            let first = family.map(|row| row.first_cuda).min();
            let predates =
                is_framework && cuda.zip(first).is_some_and(|(cuda, first)| cuda.minor.is_some() && cuda < first);
            ancient(first).map(Outcome::CudaTooOld).or(predates.then_some(Outcome::NoCubin))?
        }
    };
    let severity = if user.judged() == Judged::Extension { Severity::Warning } else { stakes::of_gpu(container, user) };
    Some(Misfit { user, gpu, outcome, kernels, severity })
}
