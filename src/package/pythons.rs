//! Sets of Python releases, and the environment markers that pick among them.

use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use pep440_rs::{Version, VersionSpecifiers};
use pep508_rs::{ExtraName, MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree};

use crate::base::regex;

const OLDEST: u32 = 6;
const NEWEST: u32 = 15;
/// Stands for a patch release that is not known. Images hold late ones.
const LATE_PATCH: u64 = 20;
const MAX_MARKER: usize = 64 << 10;
const MAX_NESTING: usize = 32;

/// Minor releases of Python 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pythons(u32);

impl Default for Pythons {
    fn default() -> Self {
        Self::ALL
    }
}

impl Pythons {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << (NEWEST + 1)) - (1 << OLDEST));

    /// A minor beyond those that are told apart counts as the nearest of them.
    pub fn of(minor: u32) -> Self {
        Self(1 << minor.clamp(OLDEST, NEWEST))
    }

    /// The release that `3.11`, `python3.11` or `/usr/bin/python3.11` names.
    pub fn named_in(text: &str) -> Option<Self> {
        let found =
            regex!(r"(?:^|python[@=-]*)3\.([0-9]{1,2})(?:\.[0-9*]+)?(?:$|-)").captures(text)?;
        Some(Self::of(found[1].parse().ok()?))
    }

    pub fn admitted_by(range: &VersionSpecifiers) -> Self {
        let admits = |minor: u32| {
            (0..=LATE_PATCH).any(|patch| range.contains(&Version::new([3, minor.into(), patch])))
        };
        Self::ALL.minors().filter(|minor| admits(*minor)).collect()
    }

    /// The oldest first.
    pub fn minors(self) -> impl DoubleEndedIterator<Item = u32> {
        (OLDEST..=NEWEST).filter(move |minor| self.has(*minor))
    }

    pub fn has(self, minor: u32) -> bool {
        self.0 & Self::of(minor).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Those that are also in `allowed`; or all of `allowed`, if none is.
    pub fn within(self, allowed: Self) -> Self {
        let both = self.and(allowed);
        if both.is_empty() { allowed } else { both }
    }
}

impl FromIterator<u32> for Pythons {
    fn from_iter<Minors: IntoIterator<Item = u32>>(minors: Minors) -> Self {
        minors.into_iter().map(Self::of).fold(Self::NONE, Self::or)
    }
}

/// The processor of a Linux image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Processor {
    #[default]
    Amd64,
    Arm64,
}

impl Processor {
    pub fn of(architecture: &str) -> Self {
        if architecture == "arm64" {
            Self::Arm64
        } else {
            Self::Amd64
        }
    }

    /// What `uname -m` prints.
    pub fn machine(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
        }
    }

    /// The Pythons for which an environment marker holds, when these extras are asked for.
    pub fn marker_holds(self, marker: &str, extras: &[String]) -> Result<Pythons> {
        static AMD64: LazyLock<Vec<MarkerEnvironment>> =
            LazyLock::new(|| Processor::Amd64.environments());
        static ARM64: LazyLock<Vec<MarkerEnvironment>> =
            LazyLock::new(|| Processor::Arm64.environments());
        if marker.trim().is_empty() {
            return Ok(Pythons::ALL);
        }
        ensure!(
            marker.len() <= MAX_MARKER && nesting(marker) <= MAX_NESTING,
            "a marker is too long"
        );
        let tree: MarkerTree = marker
            .parse()
            .map_err(|_| anyhow!("a marker cannot be read"))?;
        let extras: Vec<ExtraName> = extras
            .iter()
            .filter_map(|extra| extra.parse().ok())
            .collect();
        let environments = match self {
            Self::Amd64 => &AMD64,
            Self::Arm64 => &ARM64,
        };
        let mut holds = Pythons::NONE;
        for (minor, environment) in Pythons::ALL.minors().zip(environments.iter()) {
            if tree.evaluate(environment, &extras) {
                holds = holds.or(Pythons::of(minor));
            }
        }
        Ok(holds)
    }

    /// Whether a `Requires-Dist` line applies under any of some Pythons, with no extra.
    pub fn requires(self, line: &str, pythons: Pythons) -> bool {
        let marker = line.split_once(';').map_or("", |(_, marker)| marker);
        !marker.contains("extra")
            && self
                .marker_holds(marker, &[])
                .is_ok_and(|holds| !holds.and(pythons).is_empty())
    }

    fn environments(self) -> Vec<MarkerEnvironment> {
        let mut environments = Vec::new();
        for minor in Pythons::ALL.minors() {
            let full_version = format!("3.{minor}.{LATE_PATCH}");
            let builder = MarkerEnvironmentBuilder {
                implementation_name: "cpython",
                implementation_version: &full_version,
                os_name: "posix",
                platform_machine: self.machine(),
                platform_python_implementation: "CPython",
                platform_release: "",
                platform_system: "Linux",
                platform_version: "",
                python_full_version: &full_version,
                python_version: &format!("3.{minor}"),
                sys_platform: "linux",
            };
            environments.push(builder.try_into().expect("valid versions"));
        }
        environments
    }
}

/// How deep its parentheses go.
fn nesting(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for byte in text.bytes() {
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
