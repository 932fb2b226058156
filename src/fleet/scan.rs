//! Lints each selected image.

use anyhow::Result;
use itertools::Itertools;

use super::selection::Selection;
use super::shard::Shard;
use crate::base::Digest;
use crate::engine::{Engine, Input, Outcome};
use crate::host::parallel;
use crate::source::{Locator, NotAnImage};
use crate::target::Target;

/// Which scan a report is, or is a part of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    pub of: String,
    /// The same for every shard of one scan: a hash of its selection and its targets.
    pub id: String,
    pub shard: Option<Shard>,
    /// It compares the first target with the second.
    pub is_what_if: bool,
}

pub struct ScanResults {
    pub scan: Scan,
    /// In the order of the images' names, and for each image in the order of the targets.
    pub outcomes: Vec<Outcome>,
}

/// How the targets of a scan relate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    None,
    /// The second is proposed in place of the first.
    WhatIf,
}

impl ScanResults {
    pub fn new(scan: Scan, mut outcomes: Vec<Outcome>) -> Self {
        outcomes.sort_by(|a, b| a.input.cmp(&b.input));
        if scan.is_what_if {
            // Each image's last result is on the proposed target.
            for results in outcomes.chunk_by_mut(|a, b| a.input == b.input) {
                if let Some(last) = results.last_mut() {
                    last.is_proposed = true;
                }
            }
        }
        Self { scan, outcomes }
    }
}

/// One bad image never ends the scan: it is reported as unread.
pub fn scan(
    engine: &Engine,
    selection: &Selection,
    targets: &[Target<'_>],
    comparison: Comparison,
) -> Result<ScanResults> {
    let layers = &engine.reader.layers;
    let listed = selection.resolve(&engine.reader, &targets[0].platform_choice())?;
    layers.meter.expect_images(listed.images.len());
    let mut outcomes = parallel(&listed.images, layers.jobs, |name| {
        let outcomes = lint(engine, name, targets);
        layers.meter.finish_image();
        outcomes
    })
    .concat();
    for (repository, error) in &listed.failures {
        outcomes.extend(Outcome::all_unread(repository, targets, error));
    }
    let identity = format!(
        "{} {:?}",
        selection.identity(),
        targets.iter().map(Target::key).collect_vec()
    );
    let scan = Scan {
        of: selection.name.clone(),
        id: Digest::sha256(identity.as_bytes()).hex()[..16].into(),
        shard: selection.shard,
        is_what_if: comparison == Comparison::WhatIf,
    };
    Ok(ScanResults::new(scan, outcomes))
}

fn lint(engine: &Engine, name: &str, targets: &[Target<'_>]) -> Vec<Outcome> {
    let input = match Locator::parse(name) {
        Ok(locator) => Input::Image(locator),
        Err(error) => return Outcome::all_unread(name, targets, &error),
    };
    let subject = match engine.read(name, &input, &targets[0].platform_choice()) {
        Ok(subject) => subject,
        Err(error) if error.is::<NotAnImage>() => return Vec::new(),
        Err(error) => return Outcome::all_unread(name, targets, &error),
    };
    let overrides = &engine.request.overrides;
    if targets.iter().map(Target::platform_choice).all_equal() {
        engine.judge(&subject, targets, overrides)
    } else {
        engine.lint(name, &input, targets, overrides)
    }
}
