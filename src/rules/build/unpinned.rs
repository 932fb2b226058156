//! A framework has no pin, so its CUDA can change from one build to the next.

use crate::analysis::Analysis;
use crate::finding::Findings;
use crate::image::Package;
use crate::package::{PackageName, PackageSource};
use crate::scan::Manager;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for workload in analysis
        .cuda_users()
        .filter(|user| user.is_framework() && user.known_cuda().is_none())
    {
        if workload.package.is_some_and(is_asked_for_without_pin) {
            findings.about(
                workload,
                format!("{workload} is not pinned, and the CUDA of its default wheel changes between releases"),
            );
        }
    }
}

fn is_asked_for_without_pin(package: &Package<'_>) -> bool {
    // One that another package brings has that package's word.
    let is_named = package
        .origin
        .word
        .as_ref()
        .is_some_and(|word| PackageName::python(word).starts_with(package.name.as_str()));
    is_named
        && package.manager == Manager::Pip
        && package.version.is_none()
        && package.source == PackageSource::Default
}
