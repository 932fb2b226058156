//! Rule pages, and the causes of an error message.

use itertools::Itertools;

use super::table;
use super::text::{self, BOLD};
use crate::base::list;
use crate::data::KnownError;
use crate::finding::Finding;
use crate::lint::Outcome;
use crate::rules::{Page, Rules};

fn fields(page: &Page) -> impl Iterator<Item = (&str, String)> {
    let needs = (!page.needs.is_empty()).then(|| list(&page.needs));
    let all = [
        ("You would see", page.symptom.clone()),
        ("Fix", page.fix.clone()),
        ("Stays quiet on", page.quiet_on.clone()),
        ("Needs", needs),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?)))
}

pub fn page(page: &Page) -> String {
    let why = page.why.iter().map(|why| format!("{why}\n\n")).collect::<String>();
    let rest: String = fields(page).map(|(label, text)| format!("{BOLD}{label}:{BOLD:#} {text}\n")).collect();
    format!("{BOLD}{}{BOLD:#} ({}): {}\n\n{why}{rest}", page.id, page.severity, page.summary)
}

pub fn index(rules: &Rules) -> String {
    table(
        &rules
            .pages()
            .map(|page| vec![page.id.clone(), page.severity.to_string(), page.summary.clone()])
            .collect::<Vec<_>>(),
    )
}

/// The rule reference in the docs.
pub fn reference(rules: &Rules) -> String {
    let escape = |text: &str| text.replace('*', "\\*").replace('<', "\\<").replace('~', "\\~");
    let mut text = String::from("# Rules\n\n<!-- Made from rules/*.yaml by `imagelint generate rules`. -->\n\n");
    text +=
        "A rule that needs neither an image nor its layers also works on a Dockerfile and with `--quick`, as far as\n";
    text += "instructions can tell. `imagelint explain RULE` shows the same pages.\n\n| Rule | Level | Fires when |\n|---|---|---|\n";
    text.extend(
        rules.pages().map(|it| format!("| [`{0}`](#{0}) | {1} | {2} |\n", it.id, it.severity, escape(&it.summary))),
    );
    for group in rules.pages().map(|page| page.group).unique().collect_vec() {
        text += &format!("\n## {group}\n");
        for page in rules.pages().filter(|page| page.group == group) {
            text += &format!(
                "\n### {}\n\n{}. {}\n\n",
                page.id,
                escape(&page.summary),
                escape(page.why.as_deref().unwrap_or_default())
            );
            text.extend(fields(page).map(|(label, text)| format!("- **{label}:** {}\n", escape(&text))));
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
        self.errors.iter().any(|error| error.rules.iter().any(|id| id == rule))
    }

    /// The findings that explain the message.
    pub fn causes(&self) -> impl Iterator<Item = (&Outcome, &Finding)> {
        let findings =
            self.outcomes.iter().flat_map(|outcome| outcome.findings.iter().map(move |finding| (outcome, finding)));
        findings.filter(|(_, finding)| self.is_cause(&finding.rule))
    }

    pub fn text(&self, rules: &Rules) -> String {
        let mut text: String = self.errors.iter().map(|error| format!("{}\n", error.means)).collect();
        let found: String = self
            .causes()
            .map(|(it, finding)| format!("{BOLD}This applies to {}:{BOLD:#}\n{}", it.title(), text::finding(finding)))
            .collect();
        if !found.is_empty() {
            return format!("{text}\n{}\n", found.trim_end());
        }
        let possible: Vec<_> = rules
            .pages()
            .filter(|page| self.is_cause(&page.id))
            .map(|page| vec![page.id.clone(), page.summary.clone()])
            .collect();
        if let Some(first) = self.outcomes.first() {
            text += &format!("\n{BOLD}Nothing in {} explains it.{BOLD:#}\n", first.input);
            let unchecked = self
                .outcomes
                .iter()
                .flat_map(|it| &it.skipped)
                .filter(|it| self.is_cause(&it.rule))
                .map(|it| (&it.rule, &it.why))
                .unique()
                .collect_vec();
            text.extend(unchecked.iter().map(|(rule, why)| format!("  {rule} was not checked: {why}\n")));
            let others =
                self.outcomes.iter().flat_map(|it| &it.findings).map(|finding| &finding.rule).unique().collect_vec();
            text.extend((!others.is_empty()).then(|| format!("  it has other findings: {}\n", list(others))));
        } else if !possible.is_empty() {
            text += &format!(
                "\n{BOLD}Causes in an image{BOLD:#} (add --image REF and a target to see which applies)\n{}",
                table(&possible)
            );
        }
        let checks: String = self
            .errors
            .iter()
            .flat_map(|error| &error.host)
            .unique()
            .collect_vec()
            .iter()
            .map(|check| format!("  - {check}\n"))
            .collect();
        text + &if checks.is_empty() { checks } else { format!("\n{BOLD}On the host, check that{BOLD:#}\n{checks}") }
    }
}
