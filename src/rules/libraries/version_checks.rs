//! The library versions that frameworks test for themselves at start.

use super::diagnosis::{Outdated, copies};
use crate::base::path;
use crate::cuda::Release;
use crate::data::Check;
use crate::image::File;
use crate::rules::stakes;
use crate::runtime::{Container, Workload};

pub fn failed<'c, 'a>(container: &'c Container<'a>) -> impl Iterator<Item = Outdated<'c, 'a>> {
    let checks = container
        .cuda_users()
        .flat_map(|user| user.known.iter().flat_map(|known| &known.checks).map(move |check| (user, check)));
    checks.filter_map(|(user, check)| failure(container, user, check))
}

fn failure<'c, 'a>(container: &Container<'a>, workload: &'c Workload<'a>, check: &Check) -> Option<Outdated<'c, 'a>> {
    let is_off = check.unless.as_ref().is_some_and(|name| container.start.launch.variable(name).is_some());
    let pinned = || {
        let (names, requirements) = (check.pinned_by.as_ref()?, workload.package?.requirements());
        let pin = requirements.iter().filter(|it| names.matches(&it.name)).find_map(|it| it.exact())?;
        Some(Release(vec![pin.field(0), pin.field(1)]))
    };
    let wanted =
        check.at_least.clone().or_else(pinned).filter(|_| !is_off && check.versions.contains(workload.version()))?;
    let (library, object) = workload.own().find(|(_, object)| path::library_stem(object.name()) == check.library)?;
    let is_accepted = |release: &Release| {
        *release >= wanted && !check.refuses.as_ref().is_some_and(|bad| bad.agrees(release, bad.0.len()))
    };
    let loaded = release_of(container, object.file?, &check.library)
        .filter(|loaded| loaded.agrees(&wanted, 1) && !is_accepted(loaded))?;
    let exception = check.refuses.as_ref().map(|bad| format!(" except {bad}")).unwrap_or_default();
    let suffices =
        |copy: &File<'a>| release_of(container, *copy, &check.library).is_some_and(|release| is_accepted(&release));
    Some(Outdated {
        workload,
        severity: stakes::of_gpu(container, workload),
        user: object.requester?,
        library: Some(library),
        lacks: format!("release {wanted} or newer{exception}, and gets {loaded}"),
        symptom: format!("version incompatibility: compiled against {wanted} but found runtime version {loaded}"),
        better: copies(container, object.name()).into_iter().find(suffices),
    })
}

/// By its full file name, or by the version of the package that is named after it.
fn release_of<'a>(container: &Container<'a>, file: File<'a>, library: &str) -> Option<Release> {
    let named =
        file.name().split_once(".so.").and_then(|(_, version)| Release::leading(version)).filter(|it| it.0.len() > 1);
    let owner = || container.image.owner(file).filter(|owner| owner.name.contains(library.trim_start_matches("lib")));
    named.or_else(|| Release::leading(owner()?.version.as_deref()?))
}
