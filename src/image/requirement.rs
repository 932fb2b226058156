//! One `Requires-Dist` line of a Python distribution.

use std::fmt;

use pep440_rs::{Operator, Version, VersionSpecifiers};
use pep508_rs::{VerbatimUrl, VersionOrUrl};

use crate::cuda::Release;

pub struct Requirement {
    pub name: String,
    /// It holds only for an extra or on some platforms.
    pub is_conditional: bool,
    pub is_extra: bool,
    versions: VersionSpecifiers,
}

impl Requirement {
    pub fn parse(line: &str) -> Option<Self> {
        let (wanted, marker) = line.split_once(';').unwrap_or((line, ""));
        let parsed: pep508_rs::Requirement<VerbatimUrl> = wanted.parse().ok()?;
        let versions = match parsed.version_or_url {
            Some(VersionOrUrl::VersionSpecifier(versions)) => versions,
            _ => VersionSpecifiers::empty(),
        };
        Some(Self {
            name: parsed.name.to_string(),
            is_conditional: !marker.is_empty(),
            is_extra: marker.contains("extra"),
            versions,
        })
    }

    /// The release that it pins.
    pub fn exact(&self) -> Option<Release> {
        let pin = self
            .versions
            .iter()
            .find(|it| matches!(it.operator(), Operator::Equal | Operator::EqualStar | Operator::ExactEqual))?;
        Release::leading(&pin.version().to_string()).filter(|release| release.0.len() > 1)
    }

    pub fn has_range(&self) -> bool {
        !self.versions.is_empty()
    }

    /// A version that is unknown or cannot be read is given the benefit of the doubt.
    pub fn admits(&self, version: Option<&str>) -> bool {
        version
            .and_then(|version| version.parse::<Version>().ok())
            .is_none_or(|version| self.versions.contains(&version))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.versions)
    }
}
