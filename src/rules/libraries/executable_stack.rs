//! A library that is opened at run time asks for an executable stack, which glibc no longer grants.

use super::diagnosis::{Broken, failures};
use crate::finding::Findings;
use crate::runtime::{Container, Fault};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    if container.start.launch.variable("GLIBC_TUNABLES").is_some_and(|value| value.contains("glibc.rtld.execstack=2")) {
        return;
    }
    let mut reported = Vec::new();
    for Broken { workload, failure, severity } in failures(container) {
        let object = &workload.process.objects[failure.problem.object];
        if matches!(failure.problem.fault, Fault::ExecutableStack) && !reported.contains(&&workload.name) {
            reported.push(&workload.name);
            findings
                .about(
                    workload,
                    format!("{workload} cannot load {}, which asks for an executable stack", object.name()),
                )
                .at_most(severity)
                .because(format!("{} is opened at run time", workload.chain(failure.problem.object)))
                .because("the image has glibc 2.41 or later, where that is refused")
                .fix(format!(
                    "upgrade {}, or run `patchelf --clear-execstack {}`",
                    workload.name,
                    crate::base::path::clean(&object.path)
                ));
        }
    }
}
