//! An extension imports symbols that the installed framework does not export.

use crate::base::{count, shorten};
use crate::finding::{Findings, Severity};
use crate::rules::libraries::diagnosis::{Broken, exporter, failures};
use crate::runtime::{Container, Fault};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let mut reported: Vec<&String> = Vec::new();
    for Broken { workload, failure, severity } in failures(container) {
        let Fault::Undefined(imports) = &failure.problem.fault else { continue };
        let lost: Vec<_> =
            imports.iter().filter_map(|import| Some((import.name, exporter(container, workload, import)?))).collect();
        let Some((symbol, host)) = lost.first().filter(|_| !reported.contains(&&workload.name)) else { continue };
        reported.push(&workload.name);
        let readable =
            cpp_demangle::Symbol::new(symbol).ok().and_then(|it| it.demangle().ok()).unwrap_or((*symbol).to_owned());
        // The framework's own symbols leave no doubt, even for a package that the data does not know.
        let is_sure =
            workload.known.is_none() && workload.own().filter(|(_, object)| object.requester == Some(0)).count() == 1;
        findings
            .about(workload, format!("{workload} was compiled against another {} than the installed {host}", host.name))
            .at_most(if is_sure { Severity::Error } else { severity })
            .because(format!("{} needs {} that it lacks", workload.short_path(failure.problem.object), count(lost.len(), "symbol")))
            .because(format!("one is {}", shorten(&readable, 160)))
            .symptom(format!("undefined symbol: {}", shorten(symbol, 160)))
            .fix(format!("install the {} that was built for {host}, or build it from source with --no-build-isolation --no-cache-dir", workload.name));
    }
}
