//! Rule pages.

use itertools::Itertools;

use super::text::BOLD;
use super::wording::table;
use crate::base::list;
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
