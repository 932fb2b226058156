//! The copy of a library that loads is too old: either a better one is shadowed, or there is none.

use super::diagnosis::{Outdated, failures};
use super::version_checks;
use crate::base::path;
use crate::finding::{Draft, Findings};
use crate::image::Origin;
use crate::runtime::{Container, Object, Via};

/// One for each library.
fn outdated<'c, 'a>(container: &'c Container<'a>) -> Vec<Outdated<'c, 'a>> {
    let mut found: Vec<Outdated<'c, 'a>> = Vec::new();
    let file = |it: &Outdated<'c, 'a>| it.workload.process.objects[it.library.unwrap_or(it.user)].file;
    for next in failures(container)
        .iter()
        .filter_map(|broken| broken.outdated(container))
        .chain(version_checks::failed(container))
    {
        if !found.iter().any(|earlier| file(earlier) == file(&next)) {
            found.push(next);
        }
    }
    found
}

fn report<'f>(it: &Outdated<'_, '_>, subject: &str, message: String, findings: &'f mut Findings) -> &'f mut Draft {
    let finding = findings.add(subject, message).of(it.workload).at_most(it.severity).symptom(&it.symptom);
    finding.because(format!("{} needs {}", it.workload.chain(it.user), it.lacks))
}

fn found_at(library: &Object<'_>) -> String {
    format!("{} is found through {}", path::clean(&library.path), library.via)
}

pub fn check_shadowed(container: &Container<'_>, findings: &mut Findings) {
    for it in outdated(container) {
        let (Some(library), Some(better)) = (it.library.map(|index| &it.workload.process.objects[index]), it.better)
        else {
            continue;
        };
        let (name, folder) = (library.name(), path::clean(path::parent(&library.path)));
        let finding = report(
            &it,
            name,
            format!("{} gets an old {name}, which shadows the one that it needs", it.workload),
            findings,
        );
        finding.because(found_at(library)).because(format!("{} would do, but it loses the search", better.path()));
        if library.via == Via::LibraryPath {
            finding.at(Origin {
                path: Some(library.real_path()),
                ..container.image.origin_of_variable("LD_LIBRARY_PATH")
            });
            finding.fix(format!("take {folder} off LD_LIBRARY_PATH, or put {} before it", better.parent().path()));
        } else {
            finding.at(library.file.map(|file| file.origin()).unwrap_or_default());
            finding.fix(format!("remove the old copy, or set LD_PRELOAD={}", better.path()));
        }
    }
}

pub fn check_too_old(container: &Container<'_>, findings: &mut Findings) {
    for it in outdated(container).iter().filter(|it| it.better.is_none()) {
        let Outdated { workload, lacks, .. } = it;
        let Some(library) = it.library.map(|index| &workload.process.objects[index]) else {
            let message = format!("{workload} needs {lacks}, which no library in the image has");
            report(it, &workload.name, message, findings)
                .fix(format!("install a build of {} that suits this image's Python and libraries", workload.name));
            continue;
        };
        let (name, owner) = (library.name(), library.file.and_then(|file| container.image.owner(file)));
        let finding = report(it, name, format!("{workload} needs a newer {name} than the image has"), findings);
        finding.because(found_at(library)).at(library.file.map(|file| file.origin()).unwrap_or_default());
        match owner {
            Some(owner) if owner.is_system() => finding
                .fix(format!("move to a newer base image than the one with {owner}, or to an older {}", workload.name)),
            Some(owner) => finding.fix(format!("upgrade {owner}")),
            None => finding,
        };
    }
}
