//! Text for a terminal, in the manner of a compiler.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use itertools::Itertools;

use super::{place, table, tally};
use crate::base::{count, list, printable, shorten};
use crate::finding::{Finding, Severity};
use crate::lint::fleet::{ChangeKind, WhatIf};
use crate::lint::{Outcome, Report, Verdict};

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(report: &Report) -> String {
    if report.scan.is_some() {
        return fleet(report);
    }
    if report.results.is_empty() {
        return "nothing to lint\n".into();
    }
    let section = |outcome: &Outcome| outcome.findings.iter().map(finding).collect::<String>() + &summary(outcome);
    report.results.iter().map(section).collect::<Vec<_>>().join("\n")
}

pub fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (location, mut group) =
        (&finding.location, Group::with_title(level.primary_title(&finding.message).id(&finding.rule)));
    if let (Some(excerpt), Some(file), Some(line)) = (&location.excerpt, &location.file, location.line) {
        let offset = |column: usize| {
            excerpt.text.char_indices().nth(column.saturating_sub(1)).map_or(excerpt.text.len(), |(at, _)| at)
        };
        let span = offset(excerpt.column)..offset(excerpt.end_column.max(excerpt.column));
        group = group.element(
            Snippet::source(&excerpt.text).path(file).line_start(line).annotation(AnnotationKind::Primary.span(span)),
        );
    } else if let Some(place) = place(finding) {
        group = group.element(Origin::path(shorten(&place, 160)));
    }
    let symptom = finding.symptom.iter().map(|symptom| format!("you would see: {symptom}"));
    let notes =
        finding.evidence.iter().cloned().chain(symptom).map(|line| Level::NOTE.no_name().message(printable(&line)));
    let help = finding.fix.iter().map(|fix| Group::with_title(Level::HELP.secondary_title(printable(fix))));
    Renderer::styled().render(&[group.elements(notes)].into_iter().chain(help).collect::<Vec<_>>()) + "\n\n"
}

pub fn verdict(verdict: Verdict) -> String {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail | Verdict::Incomplete => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{verdict}{style:#}")
}

fn summary(outcome: &Outcome) -> String {
    let mut rows: Vec<(&str, String)> = Vec::new();
    if let Some((source, digest)) = outcome.source.as_ref().zip(outcome.digest.as_ref()) {
        rows.push(("read", format!("{source}, {}, {digest:.19}", outcome.platform.as_deref().unwrap_or_default())));
    }
    rows.extend((!outcome.needs.is_empty()).then(|| ("needs", outcome.needs.join("; "))));
    rows.extend(outcome.assumptions.iter().map(|assumption| ("assumed", assumption.clone())));
    for why in outcome.skipped.iter().map(|skipped| &skipped.why).unique().collect_vec() {
        let rules: Vec<&str> = outcome.skipped.iter().filter(|it| it.why == *why).map(|it| it.rule.as_str()).collect();
        rows.push(("skipped", format!("{}: {why}", rules.join(", "))));
    }
    let lines: String =
        rows.iter().map(|(label, text)| format!("  {DIM}{label:8}{}{DIM:#}\n", printable(text))).collect();
    format!("{}: {}: {}\n{lines}", verdict(outcome.verdict), printable(&outcome.title()), tally(outcome))
}

/// Each cause once, with the images that share it, and then the totals.
fn fleet(report: &Report) -> String {
    let mut text = String::new();
    if let Some(what_if) = &report.what_if {
        text += &changes(what_if);
    } else {
        let mut causes = std::collections::BTreeMap::<_, (&Finding, Vec<String>)>::new();
        for (outcome, it) in report.findings() {
            causes
                .entry((std::cmp::Reverse(it.severity), &it.rule, &it.message))
                .or_insert((it, Vec::new()))
                .1
                .push(outcome.title());
        }
        for (first, images) in causes.into_values() {
            let mut shared = first.clone();
            shared.evidence.push(format!("{}: {}", count(images.len(), "result"), list(&images)));
            text += &finding(&shared);
        }
    }
    let verdicts = [Verdict::Pass, Verdict::Fail, Verdict::Incomplete];
    let mut rows =
        vec![["target".into()].into_iter().chain(verdicts.map(|it| it.to_string())).collect::<Vec<String>>()];
    for target in report.results.iter().map(|outcome| &outcome.target).unique().collect_vec() {
        let number = |wanted| {
            report.results.iter().filter(|it| it.target == *target && it.verdict == wanted).count().to_string()
        };
        rows.push([printable(&target.to_string())].into_iter().chain(verdicts.map(number)).collect());
    }
    let images = report.results.chunk_by(|a, b| a.input == b.input).count();
    format!("{text}{}: {}\n{}", verdict(report.verdict()), count(images, "image"), table(&rows))
}

fn changes(what_if: &WhatIf) -> String {
    let mut text = format!(
        "{BOLD}From {} to {}{BOLD:#}\n\n",
        printable(&what_if.from.to_string()),
        printable(&what_if.to.to_string())
    );
    for kind in ChangeKind::ALL {
        text += &format!("{BOLD}{kind}: {}{BOLD:#}\n", count(what_if.images(kind), "image"));
        for change in what_if.changes.iter().filter(|change| change.kind == kind) {
            let layer = change.layer.as_ref().map(|digest| {
                format!("layer {digest:.19}: {}", shorten(change.instruction.as_deref().unwrap_or_default(), 100))
            });
            let fix = change.fix.as_ref().filter(|_| kind != ChangeKind::Fixed).map(|fix| format!("help: {fix}"));
            text += &format!("  {}: {}\n", printable(&change.rule), printable(&change.message));
            let images = format!("{}: {}", count(change.images.len(), "image"), list(&change.images));
            text.extend(
                layer.into_iter().chain([images]).chain(fix).map(|line| format!("    = {}\n", printable(&line))),
            );
        }
        text += "\n";
    }
    text
}
