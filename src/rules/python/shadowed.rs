//! A second copy of a framework comes first on the import path.

use crate::base::path;
use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let Some(python) = &container.python else { return };
    let environment = path::parent(path::parent(&python.path));
    for workload in &container.workloads {
        let Some(known) = workload.known.filter(|known| known.framework) else { continue };
        let [first, second, ..] = python.holders(&known.module).collect::<Vec<_>>()[..] else { continue };
        let installed_in = |folder| {
            container.distributions.iter().find(|it| it.root == Some(folder) && known.distributions.matches(&it.name))
        };
        let (Some(hidden), winner) = (installed_in(second), installed_in(first)) else { continue };
        // An environment's own copy is meant to come before the system's.
        let is_own = Container::is_site(first)
            && [environment, "/usr"].iter().any(|prefix| path::below(&first.path(), prefix).is_some());
        if !is_own && winner.is_none_or(|winner| winner.version != hidden.version) {
            let copy = winner.map_or(format!("a copy of {}", known.module), ToString::to_string);
            findings
                .about(workload, format!("{copy} in {} is imported in place of {hidden}", first.path()))
                .at(winner.map_or(first.origin(), |winner| winner.origin.clone()))
                .because(format!("that folder comes before {} on the import path", second.path()));
        }
    }
}
