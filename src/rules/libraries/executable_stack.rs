//! A library that is opened at run time asks for an executable stack, which glibc no longer grants.

use crate::analysis::{Analysis, ExecutableStack};
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for ExecutableStack {
        workload,
        stakes,
        name,
        path,
        chain,
    } in &analysis.libraries.executable_stacks
    {
        let user = &analysis.workloads[*workload];
        findings
            .about(
                user,
                format!("{user} cannot load {name}, which asks for an executable stack"),
            )
            .stakes(stakes)
            .because(format!("{chain} is opened at run time"))
            .because("the image has glibc 2.41 or later, where that is refused")
            .fix(format!(
                "upgrade {}, or run `patchelf --clear-execstack {path}`",
                user.name
            ));
    }
}
