//! What a log means, and what an image says about it.

use itertools::Itertools;

use super::text::{self, BOLD};
use super::wording::table;
use crate::base::{list, printable};
use crate::explain::{Diagnosis, Log, Message};
use crate::rules::Rules;

pub fn render(diagnosis: &Diagnosis<'_>, rules: &Rules) -> String {
    let mut text = meaning(diagnosis.log);
    let causes = diagnosis.causes();
    for (outcome, finding) in &causes {
        text += &format!(
            "\n{BOLD}This applies to {}:{BOLD:#}\n{}\n",
            outcome.title(),
            text::finding(finding).trim_end()
        );
    }
    if !causes.is_empty() {
        return text;
    }
    text + &match diagnosis.outcomes.first() {
        Some(first) => nothing_explains(diagnosis, &first.input),
        None => possible_causes(diagnosis, rules),
    }
}

fn meaning(log: &Log<'_>) -> String {
    let mut text: String = log
        .first
        .iter()
        .map(|message| format!("{}\n", message.error.means))
        .collect();
    let node = &log.node;
    let driver = node
        .driver
        .as_ref()
        .map(|driver| format!("driver {driver}"));
    let said = [
        node.gpu.clone(),
        driver,
        node.fabric.map(|fabric| fabric.to_string()),
    ]
    .into_iter()
    .flatten()
    .join(", ");
    if !said.is_empty() {
        text += &format!("The log shows the node: {}.\n", printable(&said));
    }
    if !log.later.is_empty() {
        text += &format!(
            "\nThat is the first failure, in line {}. These may only follow from it:\n",
            log.first[0].line
        );
        text.extend(
            log.later
                .iter()
                .map(|Message { line, error, .. }| format!("  line {line}: {}\n", error.means)),
        );
    }
    text
}

fn nothing_explains(diagnosis: &Diagnosis<'_>, input: &str) -> String {
    let gaps = diagnosis.gaps();
    let what = if gaps.is_empty() {
        "Nothing"
    } else {
        "Nothing that was judged"
    };
    let mut text = format!("\n{BOLD}{what} in {input} explains it.{BOLD:#}\n");
    text.extend(gaps.iter().map(|gap| format!("  {}\n", printable(gap))));
    let findings = diagnosis
        .outcomes
        .iter()
        .flat_map(|outcome| &outcome.findings);
    let others = list(findings.map(|finding| &finding.rule).unique());
    if !others.is_empty() {
        text += &format!("  it has other findings: {others}\n");
    }
    if gaps.is_empty() {
        text += &host_checks(diagnosis.log, "On the host, check that");
    }
    text
}

fn possible_causes(diagnosis: &Diagnosis<'_>, rules: &Rules) -> String {
    let pages = rules.pages().filter(|page| diagnosis.may_cause(&page.id));
    let rows = pages
        .map(|page| vec![page.id.clone(), page.summary.clone()])
        .collect_vec();
    if rows.is_empty() {
        return host_checks(diagnosis.log, "On the host, check that");
    }
    format!(
        "\n{BOLD}Causes in an image{BOLD:#} (add --image REF and a target to see which applies)\n{}{}",
        table(&rows),
        host_checks(
            diagnosis.log,
            "If the image proves not to be at fault, check that"
        )
    )
}

fn host_checks(log: &Log<'_>, heading: &str) -> String {
    let checks = log
        .first
        .iter()
        .flat_map(|message| &message.error.host)
        .unique();
    let lines: String = checks.map(|check| format!("  - {check}\n")).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n{BOLD}{heading}{BOLD:#}\n{lines}")
    }
}
