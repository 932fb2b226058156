//! One `Requires-Dist` line of a Python distribution.

use std::fmt;

use pep440_rs::{Operator, Version, VersionSpecifiers};
use pep508_rs::{VerbatimUrl, VersionOrUrl};

use super::name::PackageName;
use super::version::PackageVersion;
use crate::cuda::Release;

pub struct Requirement {
    pub name: PackageName,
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
            name: PackageName::python(parsed.name.as_ref()),
            is_conditional: !marker.is_empty(),
            is_extra: marker.contains("extra"),
            versions,
        })
    }

    /// The name that a line starts with, for a caller that needs no more and has many lines.
    pub fn name_in(line: &str) -> PackageName {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        PackageName::python(line.split(|c| !is_in_name(c)).next().unwrap_or_default())
    }

    /// The release that it pins.
    pub fn exact(&self) -> Option<Release> {
        let pins = [Operator::Equal, Operator::EqualStar, Operator::ExactEqual];
        let pin = self
            .versions
            .iter()
            .find(|specifier| pins.contains(specifier.operator()))?;
        Release::leading(&pin.version().to_string()).filter(|release| release.0.len() > 1)
    }

    pub fn range(&self) -> &VersionSpecifiers {
        &self.versions
    }

    /// Its range as one word, such as `>=2,<3`.
    pub fn range_word(&self) -> String {
        self.versions.to_string().replace(' ', "")
    }

    pub fn has_range(&self) -> bool {
        !self.versions.is_empty()
    }

    /// Whether a version is known to lie outside its range.
    pub fn excludes(&self, version: Option<&PackageVersion>) -> bool {
        let parsed = version.and_then(|version| version.as_str().parse::<Version>().ok());
        parsed.is_some_and(|version| !self.versions.contains(&version))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.versions)
    }
}
