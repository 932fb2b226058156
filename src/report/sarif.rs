//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use serde_json::{Value, json};

use super::{Fingerprints, details, source_path};
use crate::base::shorten;
use crate::lint::{Report, Verdict};
use crate::rules::{Page, Rules};

const MAX_DESCRIPTION: usize = 1000;

fn rule(page: &Page) -> Value {
    let why = page.why.as_ref().unwrap_or(&page.summary);
    json!({
        "id": page.id,
        "shortDescription": {"text": shorten(&page.summary, MAX_DESCRIPTION)},
        "fullDescription": {"text": shorten(why, MAX_DESCRIPTION)},
        "help": {"text": page.fix.as_ref().map_or(why.clone(), |fix| format!("{why}\n\nFix: {fix}"))},
        "defaultConfiguration": {"level": page.severity},
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encode).collect()
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

/// One run for all inputs, since uploads of one category replace each other.
pub fn render(report: &Report, rules: &Rules) -> Value {
    let mut fingerprints = Fingerprints::default();
    let results = report.findings().map(|(outcome, finding)| {
        let location = &finding.location;
        let (path, line) = (source_path(outcome, location.file.as_ref()), location.line.unwrap_or(1));
        let (column, end_column) =
            location.excerpt.as_ref().map_or((1, 1), |excerpt| (excerpt.column, excerpt.end_column));
        json!({
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": message(&format!("{}\n{}", finding.message, details(outcome, finding).join("\n"))),
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(&path)},
                "region": {"startLine": line, "endLine": line, "startColumn": column, "endColumn": end_column},
            }}],
            "partialFingerprints": {"primaryLocationLineHash": fingerprints.next(&path, &finding.fingerprint)},
        })
    });
    let unread = report.results.iter().flat_map(|outcome| &outcome.unread);
    let notifications: Vec<Value> =
        unread.map(|it| json!({"level": "error", "message": message(&format!("{}: {}", it.what, it.why))})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "imagelint", "version": env!("CARGO_PKG_VERSION"), "rules": rules.pages().map(rule).collect::<Vec<_>>()}},
            "invocations": [{"executionSuccessful": report.verdict() != Verdict::Incomplete, "toolExecutionNotifications": notifications}],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    })
}
