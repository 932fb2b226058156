//! Only PTX fits the GPU, so the driver must compile it: slowly, or not at all.

use super::fit::{Misfit, Outcome, misfits};
use crate::finding::Findings;
use crate::rules::stakes;
use crate::runtime::Container;

pub fn check_jit_only(container: &Container<'_>, findings: &mut Findings) {
    for misfit in misfits(container).iter().filter(|misfit| misfit.outcome == Outcome::Jit) {
        let Misfit { user, gpu, .. } = misfit;
        misfit
            .report(
                findings,
                format!("{user} has only PTX for the {gpu}, so each new container compiles its kernels first"),
            )
            .fix(format!("{}; or keep CUDA_CACHE_PATH on a volume", misfit.rebuild()));
    }
}

pub fn check_too_new(container: &Container<'_>, findings: &mut Findings) {
    for misfit in misfits(container) {
        let Misfit { user, gpu, outcome: Outcome::PtxTooNew(isa), .. } = &misfit else { continue };
        let Some(driver) = container.effective_driver(user) else { continue };
        let level = container.data.level_of(driver.max.branch());
        let branch = container
            .data
            .writers_of(*isa)
            .next()
            .map_or("a newer driver".into(), |row| format!("driver {} or newer", row.branch));
        misfit
            .report(findings, format!("{user} has only PTX {isa} for the {gpu}, which driver {driver} cannot compile"))
            .and(level.map(|level| format!("driver {driver} knows PTX up to {}", level.ptx())))
            .unless_sure(container.target.driver_assumed, stakes::ASSUMED_DRIVER)
            .fix(format!("{}, or move the nodes to {branch}", misfit.rebuild()));
    }
}
