//! A framework was built with a CUDA from before the GPU, and has only PTX for it.

use super::misfit::{self, Unfit};
use crate::analysis::{Analysis, MisfitKind};
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for unfit in misfit::all(analysis) {
        let MisfitKind::CudaTooOld(cuda) = unfit.misfit.kind else {
            continue;
        };
        let Unfit { user, gpu, .. } = unfit;
        let finding = unfit.report(
            findings,
            format!("{user} was built with CUDA {cuda}, which predates the {gpu}"),
        );
        if let Some(build) = user.known_cuda() {
            finding.because(&build.evidence);
        }
        if let Some(first) = gpu.first_cuda {
            let architecture = gpu.architecture.as_deref().unwrap_or("it");
            finding.because(format!(
                "{architecture} needs CUDA {first}, so every kernel would be compiled from PTX at start"
            ));
        }
        finding.fix(unfit.rebuild());
    }
}
