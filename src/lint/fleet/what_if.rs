//! What changes across a fleet when one target replaces another.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::finding::{Finding, Severity};
use crate::lint::Outcome;
use crate::lint::matrix::SLOW;
use crate::lint::outcome::TargetName;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WhatIf {
    pub from: TargetName,
    pub to: TargetName,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Broken,
    Slow,
    Fixed,
}

/// One cause, in one layer, and the images that share it.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// How many images have a change of this kind.
    pub fn images(&self, kind: ChangeKind) -> usize {
        self.changes
            .iter()
            .filter(|change| change.kind == kind)
            .flat_map(|change| &change.images)
            .collect::<BTreeSet<_>>()
            .len()
    }

    /// From results that come in pairs: an image on the current target, then on the proposed one.
    pub(super) fn of(results: &[Outcome]) -> Option<Self> {
        let pairs =
            || results.chunk_by(|a, b| a.input == b.input).filter_map(|pair| <&[Outcome; 2]>::try_from(pair).ok());
        let mut changes = BTreeMap::new();
        for [before, after] in pairs().filter(|pair| pair.iter().all(|outcome| outcome.unread.is_empty())) {
            let is_error: fn(&Finding) -> bool = |finding| finding.severity == Severity::Error;
            let is_slow: fn(&Finding) -> bool = |finding| finding.rule == SLOW && finding.severity < Severity::Error;
            let kinds = [
                (ChangeKind::Broken, after, before, is_error),
                (ChangeKind::Slow, after, before, is_slow),
                (ChangeKind::Fixed, before, after, is_error),
            ];
            for (kind, has, lacks, counts) in kinds {
                let is_new = |finding: &Finding| {
                    !lacks
                        .findings
                        .iter()
                        .any(|it| counts(it) && it.rule == finding.rule && it.subject == finding.subject)
                };
                for Finding { rule, message, location, fix, .. } in
                    has.findings.iter().filter(|it| counts(it) && is_new(it)).cloned()
                {
                    let layer = location
                        .layer
                        .and_then(|number| has.layers.get(number.checked_sub(1)?))
                        .map(|layer| layer.digest.clone());
                    let key = (kind, rule.clone(), message.clone(), layer.clone());
                    let change = Change {
                        kind,
                        rule,
                        message,
                        layer,
                        instruction: location.instruction,
                        fix,
                        images: Vec::new(),
                    };
                    changes.entry(key).or_insert(change).images.push(has.input.clone());
                }
            }
        }
        let mut changes: Vec<Change> = changes.into_values().collect();
        changes.sort_by_key(|change| (change.kind, std::cmp::Reverse(change.images.len())));
        pairs().next().map(|[before, after]| Self { from: before.target.clone(), to: after.target.clone(), changes })
    }
}

impl ChangeKind {
    pub const ALL: [Self; 3] = [Self::Broken, Self::Slow, Self::Fixed];
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Broken => "Newly broken",
            Self::Slow => "Newly slow",
            Self::Fixed => "Newly fixed",
        })
    }
}
