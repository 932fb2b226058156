//! A workload has no code that the GPU can run.

use super::fit::{Misfit, Outcome, misfits};
use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for misfit in misfits(container).iter().filter(|misfit| misfit.outcome == Outcome::NoKernel) {
        let Misfit { user, gpu, .. } = misfit;
        misfit
            .report(findings, format!("{user} has no GPU code that the {gpu} can run"))
            .because("a cubin (sm_) runs only within its own major, and PTX (compute_) only on its own or a later GPU")
            .fix(misfit.rebuild());
    }
}
