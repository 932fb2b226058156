//! A workload has no code that the GPU can run.

use super::misfit::{self, Unfit};
use crate::analysis::{Analysis, MisfitKind};

use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    if analysis.target.is_amd() {
        return super::rocm::check_no_kernel(analysis, findings);
    }
    for unfit in misfit::all(analysis) {
        let Unfit { user, gpu, .. } = unfit;
        let finding = match unfit.misfit.kind {
            MisfitKind::NoKernel => {
                unfit.report(findings, format!("{user} has no GPU code that the {gpu} can run")).because(
                    "a cubin (sm_) runs only within its own major, and PTX (compute_) only on its own or a later GPU",
                )
            }
            MisfitKind::InPart => {
                unfit.report(findings, format!("some kernels of {user} have no code that the {gpu} can run"))
            }
            MisfitKind::Dropped(cuda) => unfit
                .report(findings, format!("{user} has no GPU code that the {gpu} can run"))
                .because(format!("it is built with CUDA {cuda}, which no longer compiles for {}", gpu.chip)),
            MisfitKind::OldCompiler => {
                unfit
                    .report(findings, format!("{user} cannot compile for the {gpu}"))
                    .because("it compiles its kernels as it runs, and this release is older than that GPU")
                    .symptom("Program with .target 'sm_90a' cannot be compiled to future architecture")
                    .fix(format!("install a later release of {}", user.name));
                continue;
            }
            MisfitKind::NoCubin => {
                unfit.report(findings, format!("{user} is built with a CUDA that cannot compile for the {gpu}"))
            }
            _ => continue,
        };
        finding.fix(unfit.rebuild());
    }
    note_unknown_code(analysis, findings);
}

/// Code that is not known for sure leaves the question open, unless a misfit has answered it.
fn note_unknown_code(analysis: &Analysis<'_>, findings: &mut Findings) {
    for (place, user) in analysis.workloads.iter().enumerate() {
        if user.uses_cuda()
            && let Some(doubt) = user.fatal_code_doubt()
            && analysis
                .misfits
                .iter()
                .all(|misfit| misfit.workload != place || misfit.is_only_slow())
        {
            findings.undecided_about(user, doubt);
        }
    }
}
