//! Wheels that were built for NumPy 1 and do not say so, in a build that gets NumPy 2.

use crate::analysis::facts::{Analysis, NumpyOneWheel, Workload};
use crate::container::Container;
use crate::image::Package;
use crate::install::Request;
use crate::scan::Manager;

/// NumPy 2 has no release for an older Python 3.
const OLDEST_PYTHON: u32 = 9;

pub fn old_wheels(analysis: &Analysis<'_>) -> Vec<NumpyOneWheel> {
    let container = &analysis.container;
    let mut found = Vec::new();
    for (place, workload) in analysis.workloads.iter().enumerate() {
        let Some(known) = workload.known else {
            continue;
        };
        let releases = &container.data.wheel_table(known).needs_numpy_one;
        let mut releases = releases.iter();
        if releases.any(|releases| releases.admits(workload.version()) == Some(true))
            && let Some(cause) = why_numpy_two(workload, container)
        {
            found.push(NumpyOneWheel {
                workload: place,
                cause,
            });
        }
    }
    found
}

fn why_numpy_two(workload: &Workload<'_>, container: &Container<'_>) -> Option<String> {
    let package = workload.package?;
    let installed = package.declared?;
    // conda's own builds do say which NumPy they take.
    if (package.manager != Manager::Pip && !installed.is_in_base) || installed.doubt.is_some() {
        return None;
    }
    if let Some(numpy) = container.numpy_two() {
        return Some(format!("the build installs {numpy}"));
    }
    if installed.pythons.minors().next()? < OLDEST_PYTHON {
        return None;
    }

    let name = container.data.python.array_package.as_ref()?;
    let Some(numpy) = container.distributions.get(name) else {
        // Nearly every package that works with a framework requires NumPy, and a base image that has packages has its own.
        let mut others = container.distributions.all();
        let is_brought = others.any(|other| other.name != package.name && is_asked_for(other))
            && !container.distributions.all().any(Package::is_in_base);
        return (is_brought && !may_be_held(workload, container, None))
            .then(|| "nothing in the build holds NumPy back, so it gets the newest".into());
    };
    let declared = numpy.declared.filter(|declared| !declared.is_in_base)?;
    if numpy.manager != Manager::Pip
        || numpy.version.is_some()
        || may_be_held(workload, container, Some(declared.instruction))
    {
        return None;
    }
    let asked = Request::python(&declared.word, container.cpu(), &[])?;
    if asked.name != *name {
        return Some(format!("{} now brings NumPy 2 with it", asked.name));
    }
    let may_stay = installed.is_in_base && asked.overlaps(&Request::ranged(name, "<2"));
    (asked.overlaps(&Request::ranged(name, ">=2")) && !may_stay)
        .then(|| format!("`{}` takes NumPy 2", declared.word))
}

/// Whether it is one that the build names, other than its own tools.
fn is_asked_for(package: &Package<'_>) -> bool {
    package.manager == Manager::Pip && !matches!(&*package.name, "pip" | "setuptools" | "wheel")
}

/// Whether another package is held to an old release, which may ask for NumPy 1, or was not read.
///
/// An installer heeds only the packages of the `instruction` that moves NumPy.
fn may_be_held(
    workload: &Workload<'_>,
    container: &Container<'_>,
    instruction: Option<usize>,
) -> bool {
    let is_of_family = |other: &Package<'_>| {
        let known = container.data.framework_of(&other.name);
        *other.name == *workload.name
            || known.is_some_and(|known| known.built_for.as_ref() == Some(&workload.name))
    };
    container.distributions.all().any(|other| {
        let Some(declared) = other.declared.filter(|declared| !declared.is_in_base) else {
            return false;
        };
        let asked = Request::python(&declared.word, container.cpu(), &[]);
        is_asked_for(other)
            && !is_of_family(other)
            && instruction.is_none_or(|instruction| instruction == declared.instruction)
            && asked.is_none_or(|asked| asked.name != "numpy" && !asked.is_open())
    })
}
