//! An extension that was built for NumPy 1 runs under NumPy 2.

use crate::analysis::{Analysis, ImportFault, Importance, Stakes};
use crate::base::list;
use crate::finding::Findings;
use crate::image::Package;
use crate::rules::cures;

const MOST_FILES: usize = 4;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    check_wheels(analysis, findings);
    let Some(numpy) = analysis.container.numpy_two() else {
        return;
    };
    // Where an import fails for it, the others have the same cure.
    if !check_imports(analysis, numpy, findings) {
        check_the_rest(analysis, numpy, findings);
    }
}

/// Reports what a build's text shows.
fn check_wheels(analysis: &Analysis<'_>, findings: &mut Findings) {
    for old in &analysis.packages.numpy_one_wheels {
        let workload = &analysis.workloads[old.workload];
        let message = format!("{workload} was built for NumPy 1, but the build gets NumPy 2");
        let cure = workload
            .package
            .and_then(|package| cures::numpy_one(analysis, package));
        findings
            .about(workload, message)
            .stakes(&Stakes::new(Importance::Feature))
            .because(&old.cause)
            .may_change(cure);
    }
}

/// Reports the extensions that check NumPy as they start, and that start-up imports. False if there is none.
fn check_imports<'a>(
    analysis: &Analysis<'a>,
    numpy: &Package<'a>,
    findings: &mut Findings,
) -> bool {
    let mut has_failed = false;
    for failure in &analysis.imports.failures {
        let ImportFault::OldNumpy { file } = &failure.kind else {
            continue;
        };
        let package = failure.importer.package;
        let name = package.map_or(file.clone(), Package::to_string);
        let subject = package.map_or(file.as_str(), |package| &package.name);
        let finding = findings.add(
            subject,
            format!("{name} was built for NumPy 1, and cannot be imported with {numpy}"),
        );
        finding
            .at(failure.origin.clone())
            .stakes(&failure.stakes)
            .because(&failure.chain);
        finding.because(format!("{file} checks NumPy's C interface as it starts"));
        finding.may_change(cures::numpy_one(analysis, numpy));
        if let Some(package) = package {
            finding.package(&package.name);
        }
        has_failed = true;
    }
    has_failed
}

fn check_the_rest<'a>(analysis: &Analysis<'a>, numpy: &Package<'a>, findings: &mut Findings) {
    let old = &analysis.packages.numpy_one;
    let Some(first) = old.first() else {
        return;
    };
    let names = list(
        old.iter()
            .map(|extension| &analysis.workloads[extension.workload]),
    );
    let verb = if old.len() == 1 { "was" } else { "were" };
    let message = format!("{names} {verb} built for NumPy 1, but {numpy} is installed");
    let finding = findings.about(&analysis.workloads[first.workload], message);
    // These import, and fail only when they first meet an array.
    finding.stakes(&Stakes::new(Importance::Feature));
    finding.may_change(cures::numpy_one(analysis, numpy));
    for extension in old.iter().take(MOST_FILES) {
        finding.because(format!(
            "{} knows only numpy.core, which NumPy 2 renamed",
            extension.file
        ));
    }
}
