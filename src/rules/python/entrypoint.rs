//! The container stops before its program runs.

use crate::analysis::Analysis;
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let Some(fault) = &analysis.start_fault else {
        return;
    };
    let origin = match fault.file {
        Some(file) => file.origin(),
        None => analysis
            .container
            .image
            .origin_of_keyword(&["ENTRYPOINT", "CMD"]),
    };
    findings
        .add("entry program", &fault.message)
        .at(origin)
        .symptom(&fault.symptom)
        .fix(&fault.fix)
        .rests_on(fault.doubt.as_ref());
}
