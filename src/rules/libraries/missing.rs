//! A library that a workload links to or opens is not found.

use itertools::Itertools;

use super::declared;
use super::diagnosis::{Broken, copies, failures};
use crate::base::{list, path};
use crate::data::Need;
use crate::finding::Findings;
use crate::image::File;
use crate::runtime::{Container, Fault};
use crate::scan::Content;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    if container.image.files.is_none() {
        return declared::check(container, findings);
    }
    let data = container.data;
    let mut lacking: Vec<(Broken<'_, '_>, &str)> = Vec::new();
    for broken in failures(container) {
        let (Fault::Missing(name) | Fault::Invalid(name, _)) = &broken.failure.problem.fault else { continue };
        let is_optional = broken.failure.need > Need::Gpu && data.libraries.optional.matches(name);
        let is_reported = lacking.iter().any(|(_, earlier)| earlier == name);
        if !broken.failure.is_about_driver(data) && !is_optional && !is_reported {
            lacking.push((broken, name));
        }
    }
    for package in lacking.iter().map(|(broken, _)| &broken.workload.name).unique().collect_vec() {
        let own: Vec<_> = lacking.iter().filter(|(broken, _)| broken.workload.name == *package).collect();
        report(container, &own, findings);
    }
}

fn report<'a>(container: &Container<'a>, lacking: &[&(Broken<'_, 'a>, &str)], findings: &mut Findings) {
    let (Broken { workload, failure, severity }, first) = lacking[0];
    let consequence = match failure.need {
        _ if failure.unless.is_some() => "may not find",
        Need::Import if workload.package.is_none() => "cannot start without",
        Need::Import => "cannot be imported without",
        Need::Gpu => "cannot use the GPU without",
        _ => "has parts that cannot load without",
    };
    let finding =
        findings.about(workload, format!("{workload} {consequence} {}", list(lacking.iter().map(|(_, name)| name))));
    let stored = container.image.files.and_then(|files| files.get("/etc/ld.so.cache")?.content());
    let is_cached = matches!(stored, Some(Content::LdCache(entries)) if lacking.iter().all(|(_, name)| entries.iter().any(|it| it.soname == *name)));
    let doubt = "the image's ld.so.cache has it, but the assumed runtime rebuilds that from ld.so.conf";
    finding
        .at_most(*severity)
        .unless_sure(is_cached && container.target.runtime_assumed && !copies(container, first).is_empty(), doubt);
    for (Broken { failure, .. }, name) in lacking.iter().take(6) {
        let verb = if failure.problem.by_name { "opens" } else { "needs" };
        let state = match &failure.problem.fault {
            Fault::Invalid(_, file) => format!("{} is not a library for this CPU", file.path()),
            _ => whereabouts(container, name),
        };
        finding.because(format!("{} {verb} {name}: {state}", workload.chain(failure.problem.object)));
    }
    if failure.need == Need::Import
        || !workload.known.is_some_and(|known| known.symptoms.contains_key("library-missing"))
    {
        finding.symptom(format!("{first}: cannot open shared object file: No such file or directory"));
    }
    let folders = lacking
        .iter()
        .filter_map(|(_, name)| Some(copies(container, name).first()?.parent().path()))
        .unique()
        .collect_vec();
    let absent = lacking.iter().filter(|(_, name)| copies(container, name).is_empty());
    let packages = absent.filter_map(|(_, name)| container.data.libraries.package_with(name)).unique().collect_vec();
    let install = (!packages.is_empty()).then(|| format!("install {}", packages.join("; ")));
    let add = (!folders.is_empty()).then(|| format!("add {} to LD_LIBRARY_PATH", folders.join(":")));
    let fixes: Vec<String> = failure.unless.map(str::to_owned).into_iter().chain(install).chain(add).collect();
    if !fixes.is_empty() {
        finding.fix(fixes.join(if failure.unless.is_some() { ", or " } else { ", and " }));
    }
}

/// Whether a library is off the path, of another major, or absent.
fn whereabouts(container: &Container<'_>, name: &str) -> String {
    if let Some(copy) = copies(container, name).first() {
        let is_closed = container.loader.as_ref().is_some_and(|loader| loader.visible(&copy.path()).is_none());
        return format!(
            "{} is {}",
            copy.path(),
            if is_closed { "out of the process's reach" } else { "off the search path" }
        );
    }
    let sonames = container
        .image
        .files
        .iter()
        .flat_map(|files| files.scanned())
        .filter_map(File::elf)
        .filter_map(|elf| elf.soname.as_deref());
    let others = sonames
        .filter(|other| other.split(".so").next() == Some(path::library_stem(name)) && *other != name)
        .unique()
        .collect_vec();
    if others.is_empty() { "it is not in the image".into() } else { format!("the image has only {}", list(others)) }
}
