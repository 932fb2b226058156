//! Rows about what logs say. `rules/data/errors.yaml` explains each field.

use serde::Deserialize;

use crate::base::Pattern;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownError {
    pub pattern: Pattern,
    pub means: String,
    #[serde(default)]
    pub rank: Rank,
    #[serde(default)]
    pub rules: Vec<String>,
    #[serde(default)]
    pub host: Vec<String>,
    pub unseen: Option<String>,
}

/// How much a message says of the cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    #[default]
    Cause,
    /// Any program may print it, so a more exact message in the same words comes before it.
    General,
    /// It counts only in a log that has nothing else.
    Hint,
}

/// Patterns whose first group tells something of the node or the failure.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clues {
    pub gpu: Vec<Pattern>,
    pub driver: Vec<Pattern>,
    pub cuda_level: Vec<Pattern>,
    pub fabric: Vec<Pattern>,
    pub harmless: Vec<Pattern>,
}

impl Clues {
    pub(super) fn extend(&mut self, other: Self) {
        self.gpu.extend(other.gpu);
        self.driver.extend(other.driver);
        self.cuda_level.extend(other.cuda_level);
        self.fabric.extend(other.fabric);
        self.harmless.extend(other.harmless);
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        [
            &self.gpu,
            &self.driver,
            &self.cuda_level,
            &self.fabric,
            &self.harmless,
        ]
        .into_iter()
        .flatten()
    }
}
