//! A framework has no pin, so its CUDA can change from one build to the next.

use crate::build::normalize_name;
use crate::finding::Findings;
use crate::runtime::{Container, Flavour};
use crate::scan::Manager;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for workload in
        container.workloads.iter().filter(|it| it.uses_cuda && it.known.is_some_and(|known| known.framework))
    {
        let Some(package) = workload.package.filter(|package| package.manager == Manager::Pip) else { continue };
        let is_named = package.origin.word.as_ref().is_some_and(|word| normalize_name(word).starts_with(&package.name));
        if is_named
            && package.version.is_none()
            && package.url.is_none()
            && Flavour::of(package).is_none()
            && workload.cuda.is_none()
        {
            findings.about(
                workload,
                format!("{workload} is not pinned, and the CUDA of its default wheel changes between releases"),
            );
        }
    }
}
