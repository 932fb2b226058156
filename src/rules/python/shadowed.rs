//! A second copy of a framework comes first on the import path.

use crate::analysis::{Analysis, Shadowed};
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for Shadowed {
        workload,
        winner,
        winning_folder,
        hidden,
        hidden_folder,
        origin,
    } in &analysis.packages.shadowed
    {
        let workload = &analysis.workloads[*workload];
        let copy = match winner {
            Some(winner) => winner.to_string(),
            None => format!(
                "a copy of {}",
                workload.known.map_or(&workload.name, |known| &known.module)
            ),
        };
        findings
            .about(
                workload,
                format!("{copy} in {winning_folder} is imported in place of {hidden}"),
            )
            .at(origin.clone())
            .because(format!(
                "that folder comes before {hidden_folder} on the import path"
            ));
    }
}
