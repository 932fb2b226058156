//! Lints what the user names, whatever kind of input it is.

use anyhow::{Result, ensure};

use super::output;
use crate::engine::{Engine, Input, Outcome};
use crate::host::Disk;
use crate::host::isolate;
use crate::kubernetes;
use crate::repository::Linter;
use crate::target::{Proposal, TargetSpec};
use std::sync::Arc;

/// One outcome for each input and target, or for each container and target. An input that cannot be read is incomplete.
pub fn lint(engine: &Engine, names: &[String], specs: &[TargetSpec]) -> Result<Vec<Outcome>> {
    compare(engine, names, specs, None)
}

/// The same, and with a proposal also an outcome on each target that it makes.
pub fn compare(
    engine: &Engine,
    names: &[String],
    specs: &[TargetSpec],
    proposal: Option<&Proposal>,
) -> Result<Vec<Outcome>> {
    let proposed = proposal
        .map(|proposal| proposal.in_place_of(specs))
        .unwrap_or_default();
    let targets = engine.targets(&[specs, &proposed].concat())?;
    let marked = |mut outcomes: Vec<Outcome>| {
        for outcome in outcomes.iter_mut().skip(specs.len()) {
            outcome.is_proposed = true;
        }
        outcomes
    };
    let linter = Linter {
        engine,
        tree: Arc::new(Disk),
        targets: &targets[..specs.len()],
        proposed: &targets[specs.len()..],
    };
    let lint_one = |name: &str| match Input::recognise(name)? {
        Input::Objects(text) => kubernetes::lint(engine, name, &text, specs, proposal),
        input => {
            ensure!(
                proposal.is_none() || specs != [TargetSpec::default()],
                "a what-if needs a current target; give --gpu and --driver, or --target"
            );
            let linted = linter.input(name, input)?;
            output::warn(&linted.warnings);
            Ok(linted.outcomes)
        }
    };
    let mut outcomes = Vec::new();
    for name in names {
        let linted = isolate(|| lint_one(name));
        outcomes.extend(
            linted.unwrap_or_else(|error| marked(Outcome::all_unread(name, &targets, &error))),
        );
    }
    Ok(outcomes)
}
