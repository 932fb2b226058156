//! A file per output format. Every format renders the same report, and none changes the exit status.

mod csv;
pub mod diff;
pub mod explain;
mod github;
mod gitlab;
mod html;
pub mod inspect;
mod junit;
mod markdown;
mod sarif;
mod text;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use crate::base::{count, printable, regex};
use crate::finding::{Finding, Severity};
use crate::lint::{Outcome, Report};
use crate::rules::Rules;
use crate::source::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions.
    Github,
    /// GitLab Code Quality.
    Gitlab,
    Junit,
    #[value(alias = "md")]
    Markdown,
    Html,
    Csv,
}

/// Text has colour codes in it, which the caller strips where they are not wanted.
pub fn render(format: Format, report: &Report, rules: &Rules) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(report),
        Format::Json => json(report)?,
        Format::Sarif => json(&sarif::render(report, rules))?,
        Format::Github => github::render(report),
        Format::Gitlab => json(&gitlab::render(report))?,
        Format::Junit => junit::render(report),
        Format::Markdown => markdown::render(report),
        Format::Html => html::render(report),
        Format::Csv => csv::render(report)?,
    })
}

pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Where a finding came in, in one line.
fn place(finding: &Finding) -> Option<String> {
    let location = &finding.location;
    let source = location.file.as_ref().zip(location.line).map(|(file, line)| format!("{file}:{line}"));
    let step = match (location.layer, &location.instruction) {
        (Some(layer), Some(instruction)) => Some(format!("layer {layer}: {instruction}")),
        (Some(layer), None) => Some(format!("layer {layer}")),
        (None, instruction) => instruction.clone(),
    };
    source.or(step).or(location.path.clone())
}

/// What follows a finding's message in formats that take plain lines.
fn details(outcome: &Outcome, finding: &Finding) -> Vec<String> {
    let origin = place(finding).filter(|_| finding.location.file.is_none()).map(|place| format!("from {place}"));
    let lines = [format!("in {}", outcome.title())]
        .into_iter()
        .chain(origin)
        .chain(finding.location.path.iter().map(|path| format!("at {path}")));
    let ending = finding
        .symptom
        .iter()
        .map(|it| format!("you would see: {it}"))
        .chain(finding.fix.iter().map(|it| format!("fix: {it}")));
    lines.chain(finding.evidence.iter().cloned()).chain(ending).map(|line| printable(&line)).collect()
}

/// "1 error, 2 warnings".
fn tally(outcome: &Outcome) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|level| (outcome.findings.iter().filter(|it| it.severity == level).count(), level));
    let mut parts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, level)| count(*number, &level.to_string()))
        .collect();
    parts.extend((outcome.ignored > 0).then(|| format!("{} ignored", outcome.ignored)));
    parts.extend((!outcome.unread.is_empty()).then(|| "not fully read".into()));
    if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
}

/// A relative path for services that insist on one. For an image it is made up, and stays the same from tag to tag.
fn source_path(outcome: &Outcome, file: Option<&String>) -> String {
    let relative = file.map(|file| {
        let below = std::env::current_dir()
            .ok()
            .and_then(|dir| Some(std::path::Path::new(file).strip_prefix(dir).ok()?.display().to_string()));
        below.unwrap_or(file.clone()).trim_start_matches('/').to_owned()
    });
    relative.unwrap_or_else(|| {
        let name = regex!(r"^(oci|[a-z]+-(archive|daemon)|podman):|(:[\w.-]+)?(@sha[0-9]+:[0-9a-f]+)?\)?$")
            .replace_all(&outcome.input, "");
        format!("image/{}", regex!(r"[^A-Za-z0-9_-]+").replace_all(&name, "-").trim_matches('-'))
    })
}

/// Fingerprints that tell inputs apart too, since services merge findings that share one.
#[derive(Default)]
struct Fingerprints(std::collections::HashMap<String, usize>);

impl Fingerprints {
    fn next(&mut self, path: &str, fingerprint: &str) -> String {
        let key = format!("{path}\n{fingerprint}");
        let repeats = self.0.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        Digest::sha256(format!("{key}\n{repeats}").as_bytes()).hex()[..32].into()
    }
}

/// For XML and HTML, in text and in attributes.
fn escape_markup(text: &str) -> String {
    let safe = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    safe.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// Columns padded to line up.
fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell:0$}", *width.min(&200)))
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}
