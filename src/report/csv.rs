//! A row for each finding, and one for a result that has none.

use anyhow::Result;

use crate::base::printable;
use crate::lint::Report;

const HEADER: [&str; 15] = [
    "input",
    "digest",
    "target",
    "gpu",
    "driver",
    "runtime",
    "verdict",
    "severity",
    "rule",
    "package",
    "message",
    "fix",
    "layer",
    "path",
    "fingerprint",
];

/// A spreadsheet runs a cell that starts like a formula.
fn cell(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub fn render(report: &Report) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(HEADER)?;
    for outcome in &report.results {
        let (target, or_blank) = (&outcome.target, |text: &Option<String>| text.clone().unwrap_or_default());
        let start = [
            outcome.input.clone(),
            or_blank(&outcome.digest),
            or_blank(&target.name),
            or_blank(&target.gpu),
            or_blank(&target.driver),
            or_blank(&target.runtime),
        ];
        let unread = outcome
            .unread
            .iter()
            .map(|it| vec![String::new(), String::new(), String::new(), format!("{}: {}", it.what, it.why)]);
        let findings = outcome.findings.iter().map(|it| {
            let (layer, path) =
                (or_blank(&it.location.layer.map(|layer| layer.to_string())), or_blank(&it.location.path));
            vec![
                it.severity.to_string(),
                it.rule.clone(),
                or_blank(&it.package),
                it.message.clone(),
                or_blank(&it.fix),
                layer,
                path,
                it.fingerprint.clone(),
            ]
        });
        let rows: Vec<Vec<String>> = unread.chain(findings).collect();
        for rest in rows.iter().chain(rows.is_empty().then_some(&Vec::new())) {
            let mut row = [&start[..], &[outcome.verdict.to_string()], rest].concat();
            row.resize(HEADER.len(), String::new());
            writer.write_record(row.iter().map(|text| cell(text)))?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
