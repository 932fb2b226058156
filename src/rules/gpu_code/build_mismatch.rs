//! A package's label names one CUDA, and its binaries were built with another.

use crate::analysis::{Analysis, Mislabelled};
use crate::base::shorten;
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for Mislabelled {
        workload,
        labelled,
        label,
    } in &analysis.packages.mislabelled
    {
        let user = &analysis.workloads[*workload];
        let Some(built) = user.known_cuda() else {
            continue;
        };
        let message = format!(
            "{user} was asked for or labelled as CUDA {labelled}, but it was built with CUDA {}",
            built.version
        );
        findings
            .about(user, message)
            .because(format!(
                "the label is {}",
                shorten(&analysis.secrets().hide(label), 120)
            ))
            .because(&built.evidence);
    }
}
