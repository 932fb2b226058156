//! A workload has no code that the GPU can run.

use super::fit::{Misfit, Outcome, misfits};
use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for misfit in misfits(container) {
        let Misfit { user, gpu, outcome, .. } = &misfit;
        let finding = match outcome {
            Outcome::NoKernel => {
                misfit.report(findings, format!("{user} has no GPU code that the {gpu} can run")).because(
                    "a cubin (sm_) runs only within its own major, and PTX (compute_) only on its own or a later GPU",
                )
            }
            Outcome::NoCubin => misfit
                .report(findings, format!("{user} is built with a CUDA that cannot compile for the {gpu}"))
                .unless_sure(true, "it fails, or starts slowly if it holds PTX; the built image would tell"),
            _ => continue,
        };
        finding.fix(misfit.rebuild());
    }
}
