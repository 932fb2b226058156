//! Text for a terminal, in the manner of a compiler.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::results::{Report, Shared};
use super::wording::{self, table};
use crate::base::{Doubt, count, list, printable, shorten};
use crate::engine::{Headline, Outcome, TargetName, Verdict};
use crate::finding::{Excerpt, Finding, Severity};
use crate::fleet::{Class, Group as CauseGroup, WhatIf};

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

pub fn render(report: &Report) -> String {
    if report.scan.is_some() || report.what_if.is_some() {
        return fleet(report);
    }
    report.results.iter().map(section).join("\n")
}

fn section(outcome: &Outcome) -> String {
    let mut text: String = outcome.findings.iter().map(finding).collect();
    text.extend(outcome.undecided.iter().map(|one| doubt(one) + "\n"));
    text + &summary(outcome)
}

/// The bytes of an excerpt that matter.
fn span(excerpt: &Excerpt) -> std::ops::Range<usize> {
    let offset = |column: usize| {
        excerpt
            .text
            .char_indices()
            .nth(column.saturating_sub(1))
            .map_or(excerpt.text.len(), |(at, _)| at)
    };
    offset(excerpt.column)..offset(excerpt.end_column.max(excerpt.column))
}

pub fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let location = &finding.location;
    let mut group = Group::with_title(level.primary_title(&finding.message).id(&finding.rule));
    if let (Some(excerpt), Some(file), Some(line)) =
        (&location.excerpt, &location.file, location.line)
    {
        let mark = AnnotationKind::Primary.span(span(excerpt));
        group = group.element(
            Snippet::source(&excerpt.text)
                .path(file)
                .line_start(line)
                .annotation(mark),
        );
    } else if let Some(place) = wording::place(finding) {
        group = group.element(Origin::path(shorten(&place, 160)));
    }
    let symptom = finding
        .symptom
        .as_ref()
        .map(|symptom| format!("you would see: {symptom}"));
    for line in finding.evidence.iter().chain(&symptom) {
        group = group.element(Level::NOTE.no_name().message(printable(line)));
    }
    let mut groups = vec![group];
    groups.extend(
        wording::fix(finding)
            .map(|fix| Group::with_title(Level::HELP.secondary_title(printable(&fix)))),
    );
    Renderer::styled().render(&groups) + "\n\n"
}

pub fn doubt(doubt: &Doubt) -> String {
    format!(
        "{DOUBTFUL}undecided{DOUBTFUL:#}: {}\n{BOLD}next{BOLD:#}: {}\n",
        printable(&doubt.why),
        printable(&doubt.next)
    )
}

/// A verdict's word, in green only if there is no more to say.
pub fn coloured(word: &str, verdict: Verdict, headline: Option<Headline>) -> String {
    let style = match (verdict, headline) {
        (Verdict::Pass, Some(Headline::NotFullyJudged | Headline::NoWorkload)) => DOUBTFUL,
        (Verdict::Pass, _) => AnsiColor::Green.on_default().bold(),
        (Verdict::Fail | Verdict::Incomplete, _) => AnsiColor::Red.on_default().bold(),
    };
    format!("{style}{word}{style:#}")
}

/// A result in one line.
pub fn verdict(outcome: &Outcome) -> String {
    let word = coloured(
        &outcome.verdict.to_string(),
        outcome.verdict,
        outcome.headline(),
    );
    format!(
        "{word}: {}: {}\n",
        printable(&outcome.title()),
        wording::summary(outcome)
    )
}

fn summary(outcome: &Outcome) -> String {
    let mut rows: Vec<(&str, String)> = Vec::new();
    if let (Some(source), Some(digest)) = (&outcome.source, &outcome.digest) {
        rows.push((
            "read",
            format!(
                "{source}, {}, {digest:.19}",
                outcome.platform.as_deref().unwrap_or_default()
            ),
        ));
    }
    rows.extend(wording::judged(outcome).map(|workloads| ("judged", workloads)));
    if !outcome.needs.is_empty() {
        rows.push(("needs", outcome.needs.join("; ")));
    }
    rows.extend(
        outcome
            .assumptions
            .iter()
            .map(|assumption| ("assumed", assumption.clone())),
    );
    for why in outcome.skipped.iter().map(|skipped| &skipped.why).unique() {
        let rules = outcome
            .skipped
            .iter()
            .filter(|skipped| skipped.why == *why)
            .map(|skipped| &skipped.rule)
            .join(", ");
        rows.push(("skipped", format!("{rules}: {why}")));
    }
    let mut text = verdict(outcome);
    for (label, row) in rows {
        text += &format!("  {DIM}{label:8}{}{DIM:#}\n", printable(&row));
    }
    text
}

/// "2 results: a and b".
fn sharers<Cause>(shared: &Shared<'_, Cause>) -> String {
    format!(
        "{}: {}",
        count(shared.results.len(), "result"),
        list(shared.results.iter().map(|outcome| outcome.title()))
    )
}

/// Each cause once, with the images that share it, and then the totals.
fn fleet(report: &Report) -> String {
    let mut text = String::new();
    if let Some(what_if) = &report.what_if {
        text += &changes(what_if);
    } else {
        for shared in report.shared_findings() {
            let mut with_sharers = shared.cause.clone();
            with_sharers.evidence.push(sharers(&shared));
            text += &finding(&with_sharers);
        }
        for shared in report.shared_doubts() {
            text += &format!(
                "{} = {}\n\n",
                doubt(shared.cause),
                printable(&sharers(&shared))
            );
        }
    }
    let verdict = report.verdict();
    let weakest = report.results.iter().filter_map(Outcome::headline).max();
    let images = count(report.by_input().len(), "image");
    format!(
        "{text}{}: {images}\n{}",
        coloured(&verdict.to_string(), verdict, weakest),
        totals(report)
    )
}

fn totals(report: &Report) -> String {
    const VERDICTS: [Verdict; 3] = [Verdict::Pass, Verdict::Fail, Verdict::Incomplete];
    let mut header = vec!["target".to_owned()];
    header.extend(VERDICTS.map(|verdict| verdict.to_string()));
    header.push("of those that do not fail".into());
    let mut rows = vec![header];
    let targets: Vec<&TargetName> = report
        .results
        .iter()
        .map(|outcome| &outcome.target)
        .unique()
        .collect();
    for target in targets {
        let outcomes = report
            .results
            .iter()
            .filter(|outcome| outcome.target == *target)
            .collect_vec();
        let mut row = vec![printable(&target.to_string())];
        row.extend(VERDICTS.map(|verdict| {
            outcomes
                .iter()
                .filter(|outcome| outcome.verdict == verdict)
                .count()
                .to_string()
        }));
        row.push(wording::headline_counts(outcomes.iter().copied()));
        rows.push(row);
    }
    table(&rows)
}

fn changes(what_if: &WhatIf) -> String {
    let title = printable(&format!("From {} to {}", what_if.from, what_if.to));
    let mut text = format!("{BOLD}{title}{BOLD:#}\n{}\n\n", wording::classes(what_if));
    let groups = what_if.groups();
    for class in Class::ALL
        .into_iter()
        .filter(|class| what_if.count(*class) > 0)
    {
        text += &format!(
            "{BOLD}{}: {}{BOLD:#}\n",
            class.title(),
            count(what_if.count(class), "image")
        );
        text.extend(
            groups
                .iter()
                .filter(|group| group.class == class)
                .map(cause),
        );
        text += "\n";
    }
    text
}

fn cause(group: &CauseGroup<'_>) -> String {
    let cause = group.cause;
    let mut lines = Vec::from_iter(wording::layer(cause));
    let names = list(group.images.iter().map(|image| &image.input));
    lines.push(format!("{}: {names}", count(group.images.len(), "image")));
    lines.extend(cause.fix.as_ref().map(|fix| format!("help: {fix}")));
    let rule = cause
        .rule
        .as_ref()
        .map(|rule| format!("{rule}: "))
        .unwrap_or_default();
    let mut text = format!("  {}\n", printable(&(rule + &cause.message)));
    text.extend(
        lines
            .iter()
            .map(|line| format!("    = {}\n", printable(line))),
    );
    text
}
