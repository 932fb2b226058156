//! Lints what the user names, whatever kind of input it is.

use anyhow::Result;

use crate::engine::{Engine, Input, Outcome};
use crate::host::isolate;
use crate::kubernetes;
use crate::target::{Target, TargetSpec};

/// One outcome for each input and target, or for each container and target. An input that cannot be read is incomplete.
pub fn lint(engine: &Engine, names: &[String], specs: &[TargetSpec]) -> Result<Vec<Outcome>> {
    let targets = engine.targets(specs)?;
    let mut outcomes = Vec::new();
    for name in names {
        match isolate(|| lint_one(engine, name, specs, &targets)) {
            Ok(linted) => outcomes.extend(linted),
            Err(error) => outcomes.extend(Outcome::all_unread(name, &targets, &error)),
        }
    }
    Ok(outcomes)
}

fn lint_one(
    engine: &Engine,
    name: &str,
    specs: &[TargetSpec],
    targets: &[Target<'_>],
) -> Result<Vec<Outcome>> {
    Ok(match Input::recognise(name)? {
        Input::Objects(text) => kubernetes::lint(engine, name, &text, specs),
        input => engine.lint(name, &input, targets, &engine.request.overrides),
    })
}
