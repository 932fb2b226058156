//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::{Fingerprints, source_path};
use crate::finding::Severity;
use crate::lint::Report;

pub fn render(report: &Report) -> Vec<Value> {
    let (mut items, mut fingerprints) = (Vec::new(), Fingerprints::default());
    let mut add =
        |name: &str, description: String, severity: &str, path: String, line: Option<usize>, fingerprint: &str| {
            items.push(json!({
                "check_name": name,
                "description": description,
                "severity": severity,
                "fingerprint": fingerprints.next(&path, fingerprint),
                "location": {"path": path, "lines": {"begin": line.unwrap_or(1)}},
            }));
        };
    for outcome in &report.results {
        for finding in &outcome.findings {
            let severity = match finding.severity {
                Severity::Error => "critical",
                Severity::Warning => "minor",
                Severity::Note => "info",
            };
            let (description, path) = (
                format!("{} ({})", finding.message, outcome.title()),
                source_path(outcome, finding.location.file.as_ref()),
            );
            add(&finding.rule, description, severity, path, finding.location.line, &finding.fingerprint);
        }
        for unread in &outcome.unread {
            add(
                "incomplete",
                format!("{}: {}", unread.what, unread.why),
                "blocker",
                source_path(outcome, None),
                None,
                "incomplete",
            );
        }
    }
    items
}
