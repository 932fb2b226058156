//! What changes across a fleet when one target replaces another.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use crate::engine::{Outcome, SLOW, TargetName};
use crate::finding::{Finding, Severity};

#[derive(Clone, Debug)]
pub struct WhatIf {
    pub from: TargetName,
    pub to: TargetName,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Broken,
    Slow,
    Fixed,
}

/// One cause, in one layer, and the images that share it.
#[derive(Clone, Debug)]
pub struct Change {
    pub kind: ChangeKind,
    pub rule: String,
    pub message: String,
    pub layer: Option<String>,
    pub instruction: Option<String>,
    pub fix: Option<String>,
    pub images: Vec<String>,
}

impl WhatIf {
    /// From results that come in pairs: an image on the current target, then on the proposed one.
    pub fn of(outcomes: &[Outcome]) -> Option<Self> {
        let pairs = outcomes
            .chunk_by(|a, b| a.input == b.input)
            .filter_map(|pair| <&[Outcome; 2]>::try_from(pair).ok())
            .collect_vec();
        let [from, to] = pairs.first()?;
        let mut changes = BTreeMap::new();
        for [before, after] in pairs
            .iter()
            .filter(|pair| pair.iter().all(|outcome| outcome.unread.is_empty()))
        {
            for change in ChangeKind::ALL
                .iter()
                .flat_map(|kind| kind.changes(before, after))
            {
                let cause = (
                    change.kind,
                    change.rule.clone(),
                    change.message.clone(),
                    change.layer.clone(),
                );
                changes
                    .entry(cause)
                    .or_insert(change)
                    .images
                    .push(after.input.clone());
            }
        }
        let changes = changes
            .into_values()
            .sorted_by_key(|change| (change.kind, std::cmp::Reverse(change.images.len())));
        Some(Self {
            from: from.target.clone(),
            to: to.target.clone(),
            changes: changes.collect(),
        })
    }

    pub fn of_kind(&self, kind: ChangeKind) -> impl Iterator<Item = &Change> {
        self.changes
            .iter()
            .filter(move |change| change.kind == kind)
    }

    /// How many images have a change of this kind.
    pub fn images(&self, kind: ChangeKind) -> usize {
        self.of_kind(kind)
            .flat_map(|change| &change.images)
            .unique()
            .count()
    }
}

impl ChangeKind {
    pub const ALL: [Self; 3] = [Self::Broken, Self::Slow, Self::Fixed];

    fn counts(self, finding: &Finding) -> bool {
        match self {
            Self::Broken | Self::Fixed => finding.severity == Severity::Error,
            Self::Slow => finding.rule == SLOW && finding.severity < Severity::Error,
        }
    }

    /// The changes of this kind in one image, with no image listed yet.
    fn changes(self, before: &Outcome, after: &Outcome) -> Vec<Change> {
        let (having, lacking) = if self == Self::Fixed {
            (before, after)
        } else {
            (after, before)
        };
        let mut changes = Vec::new();
        for finding in having
            .findings
            .iter()
            .filter(|finding| self.counts(finding))
        {
            let is_twin = |other: &Finding| {
                self.counts(other) && other.rule == finding.rule && other.subject == finding.subject
            };
            if lacking.findings.iter().any(is_twin) {
                continue;
            }
            let layer = finding
                .location
                .layer
                .and_then(|number| having.layers.get(number.checked_sub(1)?));
            changes.push(Change {
                kind: self,
                rule: finding.rule.clone(),
                message: finding.message.clone(),
                layer: layer.map(|layer| layer.digest.clone()),
                instruction: finding.location.instruction.clone(),
                fix: finding.fix.clone(),
                images: Vec::new(),
            });
        }
        changes
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Broken => "Newly broken",
            Self::Slow => "Newly slow",
            Self::Fixed => "Newly fixed",
        })
    }
}
