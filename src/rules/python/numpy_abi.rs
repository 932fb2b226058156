//! An extension that was built for NumPy 1 runs under NumPy 2.

use crate::base::list;
use crate::cuda::Release;
use crate::finding::Findings;
use crate::runtime::{Container, Workload};
use crate::scan::NumpyAbi;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let is_two = |version: &str| Release::leading(version).is_some_and(|release| release.field(0) >= 2);
    let Some(numpy) = container.distribution("numpy").filter(|numpy| numpy.version.as_deref().is_some_and(is_two))
    else {
        return;
    };
    let old_file = |workload: &Workload<'_>| {
        // A package with any file built against NumPy 2 knows about it; an old name elsewhere is then dead text.
        let abis = || workload.binaries(container.data).map(|(index, _, elf)| (index, elf.numpy));
        abis()
            .max_by_key(|(_, abi)| *abi)
            .filter(|(_, abi)| *abi == NumpyAbi::One)
            .map(|(index, _)| workload.short_path(index))
    };
    // pybind11 leaves NumPy's name in modules that never meet an array.
    let uses_numpy = |workload: &&Workload<'_>| {
        workload
            .package
            .is_some_and(|package| package.requirements().iter().any(|it| it.name == numpy.name && !it.is_extra))
    };
    let old: Vec<_> =
        container.workloads.iter().filter(uses_numpy).filter_map(|it| Some((it, old_file(it)?))).collect();
    if let Some((first, _)) = old.first() {
        let verb = if old.len() == 1 { "was" } else { "were" };
        findings
            .about(
                first,
                format!(
                    "{} {verb} built for NumPy 1, but {numpy} is installed",
                    list(old.iter().map(|(workload, _)| workload))
                ),
            )
            .and(old.iter().take(4).map(|(_, file)| format!("{file} knows only numpy.core, which NumPy 2 renamed")));
    }
}
