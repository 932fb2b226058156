//! A framework was built with a CUDA from before the GPU, and has only PTX for it.

use super::fit::{Misfit, Outcome, misfits};
use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for misfit in misfits(container) {
        let Misfit { user, gpu, outcome: Outcome::CudaTooOld(cuda), .. } = &misfit else { continue };
        let architecture = gpu.architecture.as_deref().unwrap_or("it");
        misfit
            .report(findings, format!("{user} was built with CUDA {cuda}, which predates the {gpu}"))
            .and(user.cuda.as_ref().map(|cuda| cuda.evidence.clone()))
            .and(gpu.first_cuda.map(|first| {
                format!("{architecture} needs CUDA {first}, so every kernel would be compiled from PTX at start")
            }))
            .fix(misfit.rebuild());
    }
}
