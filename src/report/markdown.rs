//! Markdown for a pull request or a job summary.

use super::{details, tally};
use crate::base::{count, list, printable};
use crate::finding::Finding;
use crate::lint::fleet::{ChangeKind, WhatIf};
use crate::lint::{Outcome, Report};

/// Text that renders as itself: no markup, no mention and no automatic link.
pub fn escape(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").chars() {
        match c {
            '@' | '#' => safe.extend(['\\', c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '!' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

pub fn headline(finding: &Finding) -> String {
    format!("- **{}** ({}): {}\n", finding.severity, escape(&finding.rule), escape(&finding.message))
}

fn section(outcome: &Outcome) -> String {
    let mut text = format!("\n### {}\n\n", escape(&outcome.title()));
    text.extend(outcome.unread.iter().map(|it| format!("- **unread** {}: {}\n", escape(&it.what), escape(&it.why))));
    for finding in &outcome.findings {
        text += &headline(finding);
        text.extend(
            finding
                .location
                .file
                .iter()
                .zip(finding.location.line)
                .map(|(file, line)| format!("  - in {}:{line}\n", escape(file))),
        );
        text.extend(details(outcome, finding).iter().skip(1).map(|line| format!("  - {}\n", escape(line))));
    }
    text
}

fn changes(what_if: &WhatIf) -> String {
    let mut text = format!("\nFrom {} to {}:\n", escape(&what_if.from.to_string()), escape(&what_if.to.to_string()));
    for kind in ChangeKind::ALL {
        text += &format!("\n### {kind}: {}\n\n", count(what_if.images(kind), "image"));
        let changes = what_if.changes.iter().filter(|change| change.kind == kind);
        text.extend(
            changes
                .map(|it| format!("- {} ({}): {}\n", escape(&it.message), escape(&it.rule), escape(&list(&it.images)))),
        );
    }
    text
}

pub fn render(report: &Report) -> String {
    let mut text = format!("## imagelint: {}\n", report.verdict());
    text.extend(report.what_if.iter().map(changes));
    text += "\n| Input | Target | Verdict | Findings |\n|---|---|---|---|\n";
    let row = |it: &Outcome| {
        format!("| {} | {} | {} | {} |\n", escape(&it.input), escape(&it.target.to_string()), it.verdict, tally(it))
    };
    text.extend(report.results.iter().map(row));
    text.extend(report.results.iter().filter(|it| !it.findings.is_empty() || !it.unread.is_empty()).map(section));
    text
}
