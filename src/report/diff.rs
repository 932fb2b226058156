//! What an update gained and lost, for people.

use super::text::{self, BOLD};
use super::{markdown, table};
use crate::base::count;
use crate::lint::diff::{Changed, Diff, PackageChange};

fn version(version: &Option<String>) -> String {
    version.clone().unwrap_or("absent".into())
}

fn totals(diff: &Diff) -> String {
    format!("{}, {} fixed", count(diff.new_findings.len(), "new finding"), diff.fixed_findings.len())
}

pub fn text(diff: &Diff) -> String {
    let section =
        |title: &str, body: String| if body.is_empty() { body } else { format!("{BOLD}{title}{BOLD:#}\n{body}\n") };
    let lines = |items: &[String]| items.iter().map(|item| format!("  {item}\n")).collect();
    let row = |it: &PackageChange| vec![it.name.clone(), version(&it.old), "->".into(), version(&it.new)];
    let new = diff.new_findings.iter().map(|Changed { target, finding }| {
        let mut finding = finding.clone();
        finding.evidence.insert(0, format!("it is new, on {target}"));
        text::finding(&finding)
    });
    let fixed: Vec<String> = diff
        .fixed_findings
        .iter()
        .map(|it| format!("{}: {} (on {})", it.finding.rule, it.finding.message, it.target))
        .collect();
    let sections = [
        section("Lost", lines(&diff.lost)),
        section("Gained", lines(&diff.gained)),
        section("GPU packages", table(&diff.packages.iter().map(row).collect::<Vec<_>>())),
        section("Fixed", lines(&fixed)),
        new.collect(),
    ];
    format!("{}{}: {} to {}: {}\n", sections.concat(), text::verdict(diff.verdict), diff.old, diff.new, totals(diff))
}

pub fn markdown(diff: &Diff) -> String {
    use markdown::{escape, headline};
    let section = |title: &str, body: String| if body.is_empty() { body } else { format!("\n### {title}\n\n{body}") };
    let lines = |items: &[String]| items.iter().map(|item| format!("- {}\n", escape(item))).collect();
    let packages: Vec<String> =
        diff.packages.iter().map(|it| format!("{}: {} to {}", it.name, version(&it.old), version(&it.new))).collect();
    let findings = |changed: &[Changed]| {
        changed.iter().map(|it| format!("{}  - on {}\n", headline(&it.finding), escape(&it.target))).collect()
    };
    let sections = [
        section("Lost", lines(&diff.lost)),
        section("Gained", lines(&diff.gained)),
        section("New findings", findings(&diff.new_findings)),
        section("Fixed findings", findings(&diff.fixed_findings)),
        section("GPU packages", lines(&packages)),
    ];
    format!(
        "## imagelint diff: {}\n\nFrom {} to {}: {}.\n{}",
        diff.verdict,
        escape(&diff.old),
        escape(&diff.new),
        totals(diff),
        sections.concat()
    )
}
