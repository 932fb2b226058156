//! Workflow commands, which GitHub Actions turns into annotations.

use super::{details, source_path};
use crate::base::printable;
use crate::finding::Severity;
use crate::lint::Report;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}

pub fn render(report: &Report) -> String {
    let findings = report.findings().map(|(outcome, finding)| {
        let location = &finding.location;
        let level = if finding.severity == Severity::Note { "notice".into() } else { finding.severity.to_string() };
        let place = location.line.zip(location.excerpt.as_ref()).map(|(line, excerpt)| {
            let file = property(&source_path(outcome, location.file.as_ref()));
            format!("file={file},line={line},endLine={line},col={},endColumn={},", excerpt.column, excerpt.end_column)
        });
        let message = format!("{}\n{}", printable(&finding.message), details(outcome, finding).join("\n"));
        format!("::{level} {}title={}::{}\n", place.unwrap_or_default(), property(&finding.rule), data(&message))
    });
    let unread = report.results.iter().flat_map(|outcome| &outcome.unread);
    findings
        .chain(
            unread.map(|it| {
                format!("::error title=incomplete::{}\n", data(&printable(&format!("{}: {}", it.what, it.why))))
            }),
        )
        .collect()
}
