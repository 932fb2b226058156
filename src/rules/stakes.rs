//! How much it matters when one workload fails.

use crate::data::Need;
use crate::finding::Severity;
use crate::runtime::{Container, Failure, Workload};

pub const ASSUMED_DRIVER: &str = "the driver is only assumed; give --driver to be sure";
pub const ASSUMED_RUNTIME: &str = "the runtime is only assumed; give --runtime to be sure";

/// For a workload that cannot use the GPU. It is an error unless the image is plainly built around something else.
pub fn of_gpu(container: &Container<'_>, workload: &Workload<'_>) -> Severity {
    let is_side_dish = |it: &Workload<'_>| !it.is_vouched_for() || it.known.is_some_and(|known| known.cpu_too);
    let has_libraries = |it: &Workload<'_>| {
        it.failures.iter().all(|failure| failure.need > Need::Gpu || failure.is_about_driver(container.data))
    };
    let is_main = |other: &Workload<'_>| {
        other.name != workload.name && (!is_side_dish(other) || (other.is_vouched_for() && has_libraries(other)))
    };
    let is_guess = container.doubt.is_some() || workload.cuda.as_ref().is_some_and(|cuda| cuda.is_guess);
    let is_minor = is_side_dish(workload)
        && !(workload.is_vouched_for() && has_libraries(workload))
        && container.cuda_users().any(is_main);
    if is_guess || is_minor { Severity::Warning } else { Severity::Error }
}

/// For a library that does not load. `None` if nothing of value is lost.
pub fn of_failure(container: &Container<'_>, workload: &Workload<'_>, failure: &Failure<'_>) -> Option<Severity> {
    let cpu_will_do = !container.target.is_given() && workload.known.is_some_and(|known| known.cpu_too);
    match failure.need {
        Need::Optional => None,
        Need::Gpu | Need::Feature if cpu_will_do => None,
        _ if failure.unless.is_some() || !workload.is_vouched_for() => Some(Severity::Warning),
        Need::Import => Some(Severity::Error),
        Need::Gpu => Some(of_gpu(container, workload)),
        Need::Feature => Some(Severity::Warning),
    }
}

/// The workload whose failure matters most, first among equals, with what is at stake.
pub fn gravest<'c, 'a: 'c>(
    container: &Container<'a>,
    workloads: impl IntoIterator<Item = &'c Workload<'a>>,
) -> Option<(&'c Workload<'a>, Severity)> {
    let weighed = workloads.into_iter().map(|workload| (workload, of_gpu(container, workload)));
    weighed.min_by_key(|(workload, severity)| (std::cmp::Reverse(*severity), !workload.is_vouched_for()))
}
