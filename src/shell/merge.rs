//! Keeps the number of paths small.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::state::{Decision, Events, Flow, Shell, Status};
use super::text::{Cause, Text, merge_words};

/// Past this many paths, those that agree on what matters most are merged.
const FEW: usize = 12;
/// Past this many, all that go on in the same way are.
const MANY: usize = 24;

/// The same paths, with those that are equal merged, and more if there are too many.
pub fn settle(shells: Vec<Shell>, watched: &[&str]) -> Vec<Shell> {
    let mut shells = merge_where(shells, |a, b| are_equal(a, b) || fail_alike(a, b));
    if shells.len() > FEW {
        shells = merge_where(shells, |a, b| agree_on_essentials(a, b, watched));
    }
    if shells.len() > MANY {
        shells = merge_where(shells, |a, b| {
            go_on_alike(a, b) && a.events.last == b.events.last
        });
    }
    if shells.len() > MANY {
        shells = merge_where(shells, go_on_alike);
    }
    if shells.len() > MANY {
        let too_many = Flow::Lost(Cause::new("the scripts have too many paths to follow"));
        let rest = shells
            .split_off(MANY)
            .into_iter()
            .map(|shell| shell.with_flow(too_many.clone()));
        shells.extend(merge_all(rest));
    }
    shells
}

fn merge_where(shells: Vec<Shell>, belong_together: impl Fn(&Shell, &Shell) -> bool) -> Vec<Shell> {
    let mut kept: Vec<Shell> = Vec::with_capacity(shells.len());
    for shell in shells {
        match kept.iter_mut().find(|other| belong_together(other, &shell)) {
            Some(other) => *other = merge(other, &shell),
            None => kept.push(shell),
        }
    }
    kept
}

/// Whether all that follows would be the same for both.
pub fn are_equal(a: &Shell, b: &Shell) -> bool {
    a.status == b.status
        && a.error == b.error
        && a.events.last == b.events.last
        && go_on_alike(a, b)
        && a.variables == b.variables
        && a.arguments == b.arguments
        && a.folder == b.folder
        && a.opaque == b.opaque
        && a.input == b.input
        && a.output == b.output
        && a.overlay == b.overlay
}

/// Under `set -e` every unknown command adds a path that has failed. One stands for them all.
fn fail_alike(a: &Shell, b: &Shell) -> bool {
    let has_failed = |shell: &Shell| shell.flow == Flow::Exit && shell.status.is_failure();
    has_failed(a) && has_failed(b) && a.error == b.error
}

pub fn agree_on_essentials(a: &Shell, b: &Shell, watched: &[&str]) -> bool {
    go_on_alike(a, b)
        && a.events.last == b.events.last
        && a.arguments.first() == b.arguments.first()
        && a.folder == b.folder
        && a.opaque.is_some() == b.opaque.is_some()
        && a.overlay.same_links(&b.overlay)
        && watched
            .iter()
            .all(|name| a.variables.get(name) == b.variables.get(name))
}

/// Whether they agree on all that cannot be made unknown.
pub fn go_on_alike(a: &Shell, b: &Shell) -> bool {
    a.flow == b.flow
        && a.status.is_failure() == b.status.is_failure()
        && a.switches == b.switches
        && a.dialect == b.dialect
        && a.account == b.account
        && a.folder_stack == b.folder_stack
        && a.variables.depth() == b.variables.depth()
        && a.functions == b.functions
}

/// The unknown test at which two paths parted.
pub fn deciding_test(a: &Shell, b: &Shell) -> Cause {
    let is_disputed = |ours: &&Decision| {
        b.decisions
            .iter()
            .any(|theirs| theirs.test == ours.test && theirs != *ours)
    };
    let only_ours = a
        .decisions
        .iter()
        .filter(|decision| !b.decisions.contains(decision));
    let only_theirs = b
        .decisions
        .iter()
        .filter(|decision| !a.decisions.contains(decision));
    match only_ours
        .clone()
        .find(is_disputed)
        .or(only_ours.chain(only_theirs).next())
        .or(a.decisions.last())
    {
        Some(decision) => decision.test.clone(),
        None => Cause::new("a script has a test whose result is not known"),
    }
}

pub fn merge_all(shells: impl IntoIterator<Item = Shell>) -> Option<Shell> {
    shells
        .into_iter()
        .reduce(|merged, shell| merge(&merged, &shell))
}

/// One path that covers both.
pub fn merge(a: &Shell, b: &Shell) -> Shell {
    let cause = deciding_test(a, b);
    let mut merged = a.clone();
    merged.variables = a.variables.merge(&b.variables, &cause);
    if a.arguments != b.arguments {
        merged.arguments = Rc::new(merge_words(&a.arguments, &b.arguments, &cause));
    }
    merged.folder = a.folder.merge(&b.folder, &cause);
    merged.opaque = a.opaque.clone().or(b.opaque.clone());
    merged.input = merge_stream(&a.input, &b.input, &cause);
    merged.output = merge_stream(&a.output, &b.output, &cause);
    merged.overlay = a.overlay.merge(&b.overlay, &cause);
    merged.events = merge_events(&a.events, &b.events, &cause);
    merged.decisions = Rc::new(
        a.decisions
            .iter()
            .filter(|decision| b.decisions.contains(decision))
            .cloned()
            .collect(),
    );
    if a.error != b.error {
        merged.error = None;
    }
    merged.status = match (&a.status, &b.status) {
        (ours, theirs) if ours == theirs => ours.clone(),
        (ours, theirs) if ours.is_failure() && theirs.is_failure() => Status::Failure,
        (Status::Unknown(earlier), _) | (_, Status::Unknown(earlier)) => {
            Status::Unknown(earlier.clone())
        }
        _ => Status::Unknown(cause),
    };
    merged
}

fn merge_stream(ours: &Option<Text>, theirs: &Option<Text>, cause: &Cause) -> Option<Text> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => Some(ours.merge(theirs, cause)),
        (None, None) => None,
        _ => Some(Text::unknown(cause.clone())),
    }
}

fn merge_events(ours: &Events, theirs: &Events, cause: &Cause) -> Events {
    if ours == theirs {
        return ours.clone();
    }
    let mut seen = BTreeMap::new();
    for event in ours.seen.keys().chain(theirs.seen.keys()) {
        let only_if = match (ours.seen.get(event), theirs.seen.get(event)) {
            (Some(a), Some(b)) => a.clone().or(b.clone()),
            (Some(only), None) | (None, Some(only)) => only.clone().or(Some(cause.clone())),
            (None, None) => None,
        };
        seen.insert(*event, only_if);
    }
    let last = if ours.last == theirs.last {
        ours.last
    } else {
        None
    };
    Events {
        seen: Rc::new(seen),
        last,
    }
}
