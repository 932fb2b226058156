//! OpenCL, EGL or Vulkan has no vendor file that leads to NVIDIA's driver.

use crate::analysis::Analysis;
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for used in analysis
        .imports
        .vendor_uses
        .iter()
        .filter(|used| !used.has_file)
    {
        let api = used.api;
        let message = format!(
            "{} uses {}, and no vendor file leads that to NVIDIA's driver",
            used.user, api.name
        );
        findings
            .add(&api.name, message)
            .package(&used.user)
            .at(used.origin.clone())
            .because(&used.evidence)
            .because(format!(
                "nothing matches {}, and the runtime {} is not known to mount it",
                api.files.first().map_or("it", String::as_str),
                analysis.target.runtime.name
            ))
            .symptom(&api.symptom)
            .fix(&api.fix);
    }
}
