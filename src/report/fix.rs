//! What `fix` did, and what it left.

use itertools::Itertools;

use super::text::{self, BOLD};
use super::wording;
use crate::base::{list, printable};
use crate::fix::Fixed;

/// `verb` says whether the files were written.
pub fn render(fixed: &Fixed, verb: &str) -> String {
    let mut text = String::new();
    for remedy in &fixed.applied {
        let files = list(remedy.edits.iter().map(|edit| &edit.file).unique());
        text += &format!(
            "{BOLD}{verb}{BOLD:#} {}\n",
            printable(&format!("{files}: {}", remedy.words()))
        );
    }
    if fixed.applied.is_empty() {
        text += "no file needs a change that can be made\n";
    }
    for (finding, why) in fixed.left() {
        let place = wording::place(finding)
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        text += &format!(
            "{BOLD}left{BOLD:#} {place}{}: {}\n  because {why}\n",
            finding.rule, finding.message
        );
        text.extend(wording::fix(finding).map(|fix| format!("  help: {fix}\n")));
    }
    for (folder, command) in fixed.lock_commands() {
        let place = if folder.is_empty() {
            String::new()
        } else {
            format!(" in {}", printable(&folder))
        };
        text += &format!("{BOLD}run{BOLD:#}{place}: {command}\n");
    }
    let outcomes = &fixed.linted.outcomes;
    text.extend(
        outcomes
            .iter()
            .flat_map(|outcome| &outcome.undecided)
            .unique()
            .map(text::doubt),
    );
    text.extend(outcomes.iter().map(text::verdict));
    text
}
