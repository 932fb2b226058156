//! The container stops before its program runs.

use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let Some(fault) = &container.start.fault else { return };
    let origin =
        fault.file.map_or_else(|| container.image.origin_of_keyword(&["ENTRYPOINT", "CMD"]), |file| file.origin());
    findings.add("entry program", &fault.message).at(origin).symptom(&fault.symptom).fix(&fault.fix);
}
