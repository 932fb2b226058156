//! The target of a what-if.

use itertools::Itertools;

use super::TargetSpec;

pub enum Proposal {
    /// These parts of each current target change.
    Changes(TargetSpec),
    /// One target takes the place of all.
    Replacement(TargetSpec),
}

impl Proposal {
    pub fn in_place_of(&self, current: &[TargetSpec]) -> Vec<TargetSpec> {
        match self {
            Self::Replacement(spec) => vec![spec.clone()],
            Self::Changes(changes) => {
                let changed = current.iter().map(|spec| TargetSpec {
                    nodes: Default::default(),
                    ..changes.clone().or(spec)
                });
                changed.unique().collect()
            }
        }
    }
}
