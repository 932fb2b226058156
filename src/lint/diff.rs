//! What an update gained and lost. These types are the JSON format of `diff`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::inventory::Inventory;
use super::outcome::SCHEMA_VERSION;
use super::{Input, Linter, Outcome, Verdict};
use crate::cuda::{CodeSet, DriverVersion, Fit};
use crate::finding::Finding;
use crate::runtime::Container;
use crate::target::Target;

#[derive(Serialize)]
pub struct Diff {
    pub schema_version: u32,
    pub old: String,
    pub new: String,
    pub verdict: Verdict,
    /// Nodes that the old image ran on and the new one does not, and the reverse.
    pub lost: Vec<String>,
    pub gained: Vec<String>,
    pub packages: Vec<PackageChange>,
    pub new_findings: Vec<Changed>,
    pub fixed_findings: Vec<Changed>,
}

#[derive(Serialize)]
pub struct PackageChange {
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Serialize)]
pub struct Changed {
    pub target: String,
    #[serde(flatten)]
    pub finding: Finding,
}

struct Side {
    inventory: Inventory,
    outcomes: Vec<Outcome>,
}

fn read(linter: &Linter, name: &str, targets: &[Target<'_>]) -> Result<Side> {
    let subject = linter.read(name, &Input::recognise(name)?, &targets[0].platform_choice())?.whole()?;
    let inventory = subject.with_image(&linter.config.data, |image| {
        Inventory::of(&subject, &Container::new(image, &targets[0], &linter.overrides, &linter.config.data))
    });
    let outcomes = linter.judge(&subject, targets, &linter.overrides);
    if let Some(unread) = outcomes.iter().flat_map(|outcome| &outcome.unread).next() {
        bail!("cannot read {}: {}", unread.what, unread.why);
    }
    Ok(Side { inventory, outcomes })
}

/// It fails on a new finding. With no target to say which nodes matter, it fails on any lost node too.
pub fn diff(linter: &Linter, old: &str, new: &str, targets: &[Target<'_>]) -> Result<Diff> {
    let (old, new) = (
        read(linter, old, targets).with_context(|| old.to_owned())?,
        read(linter, new, targets).with_context(|| new.to_owned())?,
    );
    let (mut lost, mut gained) =
        (dropped_code(&old.inventory, &new.inventory, "lost"), dropped_code(&new.inventory, &old.inventory, "gained"));
    let floor = |side: &Side| side.inventory.lowest_driver.as_ref().and_then(|text| text.parse::<DriverVersion>().ok());
    match (floor(&old), floor(&new)) {
        (Some(before), Some(after)) if after > before => {
            lost.push(format!("the lowest driver rose from {before} to {after}"))
        }
        (Some(before), Some(after)) if after < before => {
            gained.push(format!("the lowest driver fell from {before} to {after}"))
        }
        _ => {}
    }
    let (before, after) = (packages(&old.inventory), packages(&new.inventory));
    let names: BTreeSet<&String> =
        before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name)).collect();
    let new_findings = only_in(&new.outcomes, &old.outcomes);
    let fails = new_findings.iter().any(|it| it.finding.severity >= linter.fail_on)
        || (!lost.is_empty() && !targets.iter().any(Target::is_given));
    Ok(Diff {
        schema_version: SCHEMA_VERSION,
        verdict: if fails { Verdict::Fail } else { Verdict::Pass },
        lost,
        gained,
        packages: names
            .into_iter()
            .map(|name| PackageChange {
                name: name.clone(),
                old: before.get(name).cloned(),
                new: after.get(name).cloned(),
            })
            .collect(),
        new_findings,
        fixed_findings: only_in(&old.outcomes, &new.outcomes),
        old: old.inventory.input,
        new: new.inventory.input,
    })
}

/// The GPUs that a package of `from` has a cubin for, and that its twin in `to` has none for.
fn dropped_code(from: &Inventory, to: &Inventory, verb: &str) -> Vec<String> {
    let twins =
        from.frameworks.iter().filter_map(|own| Some((own, to.frameworks.iter().find(|twin| twin.name == own.name)?)));
    let changes = twins.filter_map(|(own, twin)| {
        if own.uses_cuda && !twin.uses_cuda {
            return Some(format!("{} {verb} GPU support", own.name));
        }
        let code: CodeSet = twin.sass.join(" ").parse().ok().filter(|_| !twin.sass.is_empty())?;
        let dropped: Vec<&str> = own
            .sass
            .iter()
            .map(String::as_str)
            .filter(|it| it.parse().is_ok_and(|gpu| code.fit(gpu, None) != Fit::Native))
            .collect();
        (!dropped.is_empty()).then(|| format!("{} {verb} {}", own.name, dropped.join(", ")))
    });
    changes.collect()
}

fn packages(inventory: &Inventory) -> BTreeMap<String, String> {
    let version = |version: &Option<String>| version.clone().unwrap_or("unknown".into());
    let frameworks = inventory.frameworks.iter().map(|it| {
        (
            it.name.clone(),
            version(&it.version) + &it.cuda.as_ref().map(|cuda| format!(" (CUDA {cuda})")).unwrap_or_default(),
        )
    });
    inventory.cuda_packages.iter().map(|it| (it.name.clone(), version(&it.version))).chain(frameworks).collect()
}

fn only_in(these: &[Outcome], others: &[Outcome]) -> Vec<Changed> {
    let changed = these.iter().zip(others).flat_map(|(outcome, other)| {
        let is_new = |finding: &&Finding| {
            other.findings.iter().all(|it| it.fingerprint != finding.fingerprint || it.severity < finding.severity)
        };
        outcome
            .findings
            .iter()
            .filter(is_new)
            .map(|finding| Changed { target: outcome.target.to_string(), finding: finding.clone() })
    });
    changed.collect()
}
