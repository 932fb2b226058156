//! Every image under a registry prefix.

mod merge;
mod selection;
mod what_if;

use std::sync::Mutex;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use itertools::Itertools;

pub use merge::merge;
pub use selection::{Selection, Shard};
pub use what_if::{ChangeKind, WhatIf};

use super::{Input, Linter, Outcome, Report};
use crate::host::parallel;
use crate::source::{Digest, Locator, NotAnImage};
use crate::target::Target;

/// Which scan a report is, or is a part of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    pub of: String,
    /// The same for every shard of one scan: a hash of its selection and its targets.
    pub id: String,
    pub shard: Option<Shard>,
    /// It compares the first target with the second.
    pub is_what_if: bool,
}

impl Report {
    fn of_fleet(mut results: Vec<Outcome>, scan: Scan) -> Self {
        results.sort_by(|a, b| a.input.cmp(&b.input));
        Self { what_if: WhatIf::of(&results).filter(|_| scan.is_what_if), scan: Some(scan), ..Self::new(results) }
    }
}

/// One bad image never ends the scan: it is reported as unread.
pub fn scan(linter: &Linter, selection: &Selection, targets: &[Target<'_>], is_what_if: bool) -> Result<Report> {
    let (names, unlisted) = selection.resolve(linter, &targets[0].platform_choice())?;
    linter.layers.meter.expect_images(names.len());
    // Holding the last image keeps the layers that the next one shares with it in memory.
    let last = Mutex::new(None);
    let lint = |name: &String| {
        let unread = |error: anyhow::Error| {
            targets.iter().map(|target| Outcome::unread(name, target, &error)).collect::<Vec<_>>()
        };
        let platforms = targets.iter().map(Target::platform_choice).unique().collect_vec();
        let outcomes = match Locator::parse(name)
            .map(Input::Image)
            .and_then(|input| Ok((linter.read(name, &input, &platforms[0])?, input)))
        {
            Err(error) if error.is::<NotAnImage>() => Vec::new(),
            Err(error) => unread(error),
            Ok((subject, input)) => {
                let outcomes = match platforms.len() {
                    1 => linter.judge(&subject, targets, &linter.overrides),
                    _ => linter.lint_input(name, &input, targets, &linter.overrides),
                };
                drop(last.lock().map(|mut last| last.replace(subject)));
                outcomes
            }
        };
        linter.layers.meter.finish_image();
        outcomes
    };
    let mut results: Vec<Outcome> = parallel(&names, linter.layers.jobs, lint).into_iter().flatten().collect();
    results.extend(
        unlisted
            .iter()
            .flat_map(|(name, error)| targets.iter().map(move |target| Outcome::unread(name, target, error))),
    );

    let identity = format!("{} {:?}", selection.identity(), targets.iter().map(Target::key).collect::<Vec<_>>());
    let id = Digest::sha256(identity.as_bytes()).hex()[..16].into();
    Ok(Report::of_fleet(results, Scan { of: selection.name.clone(), id, shard: selection.shard, is_what_if }))
}
