//! Rule pages, and the causes of an error message.

use itertools::Itertools;

use super::text::{self, BOLD};
use super::wording::{self, table};
use crate::base::list;
use crate::data::KnownError;
use crate::engine::Outcome;
use crate::finding::Finding;
use crate::rules::{RulePage, Rules};

/// The labelled parts that a page has.
fn fields(page: &RulePage) -> Vec<(&str, String)> {
    let needs = (!page.needs.is_empty()).then(|| list(&page.needs));
    let all = [
        ("You would see", &page.symptom),
        ("Fix", &page.fix),
        ("Stays quiet on", &page.quiet_on),
        ("Needs", &needs),
    ];
    all.into_iter()
        .filter_map(|(label, text)| Some((label, text.clone()?)))
        .collect()
}

pub fn page(page: &RulePage) -> String {
    let mut text = format!(
        "{BOLD}{}{BOLD:#} ({}): {}\n\n",
        page.id, page.severity, page.summary
    );
    if let Some(why) = &page.why {
        text += &format!("{why}\n\n");
    }
    for (label, field) in fields(page) {
        text += &format!("{BOLD}{label}:{BOLD:#} {field}\n");
    }
    text
}

pub fn index(rules: &Rules) -> String {
    table(
        &rules
            .pages()
            .map(|page| {
                vec![
                    page.id.clone(),
                    page.severity.to_string(),
                    page.summary.clone(),
                ]
            })
            .collect_vec(),
    )
}

const REFERENCE_START: &str = "\
# Rules

<!-- Made from rules/*.yaml by `imagelint generate rules`. -->

A rule that needs neither an image nor its layers also works on a Dockerfile and with `--quick`, as far as
instructions can tell. `imagelint explain RULE` shows the same pages.

| Rule | Level | Fires when |
|---|---|---|
";

/// The rule reference in the docs.
pub fn reference(rules: &Rules) -> String {
    let escape = |text: &str| {
        text.replace('*', "\\*")
            .replace('<', "\\<")
            .replace('~', "\\~")
    };
    let mut text = String::from(REFERENCE_START);
    for page in rules.pages() {
        text += &format!(
            "| [`{0}`](#{0}) | {1} | {2} |\n",
            page.id,
            page.severity,
            escape(&page.summary)
        );
    }
    for (group, pages) in &rules.pages().chunk_by(|page| page.group) {
        text += &format!("\n## {group}\n");
        for page in pages {
            let why = page.why.as_deref().unwrap_or_default();
            text += &format!(
                "\n### {}\n\n{}. {}\n\n",
                page.id,
                escape(&page.summary),
                escape(why)
            );
            for (label, field) in fields(page) {
                text += &format!("- **{label}:** {}\n", escape(&field));
            }
        }
    }
    text
}

/// What a pasted message can mean, and what the image says about it.
pub struct Diagnosis<'a> {
    pub errors: Vec<&'a KnownError>,
    /// The image on each target, if one was given.
    pub outcomes: &'a [Outcome],
}

impl Diagnosis<'_> {
    fn is_cause(&self, rule: &str) -> bool {
        self.errors
            .iter()
            .any(|error| error.rules.iter().any(|id| id == rule))
    }

    /// The findings that explain the message.
    pub fn causes(&self) -> Vec<(&Outcome, &Finding)> {
        let mut causes = Vec::new();
        for outcome in self.outcomes {
            let explaining = outcome
                .findings
                .iter()
                .filter(|finding| self.is_cause(&finding.rule));
            causes.extend(explaining.map(|finding| (outcome, finding)));
        }
        causes
    }

    pub fn text(&self, rules: &Rules) -> String {
        let mut text: String = self
            .errors
            .iter()
            .map(|error| format!("{}\n", error.means))
            .collect();
        let causes = self.causes();
        if !causes.is_empty() {
            text += "\n";
            for (outcome, finding) in causes {
                text += &format!(
                    "{BOLD}This applies to {}:{BOLD:#}\n{}",
                    outcome.title(),
                    text::finding(finding)
                );
            }
            return format!("{}\n", text.trim_end());
        }
        text += &match self.outcomes.first() {
            Some(first) => self.nothing_explains(&first.input),
            None => self.possible_causes(rules),
        };
        text + &self.host_checks()
    }

    fn nothing_explains(&self, input: &str) -> String {
        let doubts = self
            .outcomes
            .iter()
            .flat_map(|outcome| &outcome.undecided)
            .unique()
            .collect_vec();
        let what = if doubts.is_empty() {
            "Nothing"
        } else {
            "Nothing that was judged"
        };
        let mut text = format!("\n{BOLD}{what} in {input} explains it.{BOLD:#}\n");
        let skipped = self
            .outcomes
            .iter()
            .flat_map(|outcome| &outcome.skipped)
            .filter(|skipped| self.is_cause(&skipped.rule));
        text.extend(
            skipped
                .map(|skipped| format!("  {} was not checked: {}\n", skipped.rule, skipped.why))
                .unique(),
        );
        text.extend(
            doubts
                .iter()
                .map(|doubt| format!("  undecided: {}\n", wording::doubt(doubt))),
        );
        let others = list(
            self.outcomes
                .iter()
                .flat_map(|outcome| &outcome.findings)
                .map(|finding| &finding.rule)
                .unique(),
        );
        if !others.is_empty() {
            text += &format!("  it has other findings: {others}\n");
        }
        text
    }

    fn possible_causes(&self, rules: &Rules) -> String {
        let pages = rules.pages().filter(|page| self.is_cause(&page.id));
        let rows = pages
            .map(|page| vec![page.id.clone(), page.summary.clone()])
            .collect_vec();
        if rows.is_empty() {
            return String::new();
        }
        format!(
            "\n{BOLD}Causes in an image{BOLD:#} (add --image REF and a target to see which applies)\n{}",
            table(&rows)
        )
    }

    fn host_checks(&self) -> String {
        let checks: String = self
            .errors
            .iter()
            .flat_map(|error| &error.host)
            .unique()
            .map(|check| format!("  - {check}\n"))
            .collect();
        if checks.is_empty() {
            checks
        } else {
            format!("\n{BOLD}On the host, check that{BOLD:#}\n{checks}")
        }
    }
}
