//! The report. These types are its JSON format: fields may be added, with a default, but never changed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::fleet::{Scan, WhatIf};
use super::matrix::Matrix;
use crate::base::{printable, redact};
use crate::finding::{Finding, Skipped};
use crate::rules::Page;
use crate::target::Target;

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema_version: u32,
    pub results: Vec<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scan: Option<Scan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub what_if: Option<WhatIf>,
}

/// One input on one target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub input: String,
    /// The place that was read.
    pub source: Option<String>,
    pub digest: Option<String>,
    pub platform: Option<String>,
    pub target: TargetName,
    pub verdict: Verdict,
    /// What the image asks of any node.
    pub needs: Vec<String>,
    pub assumptions: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub unread: Vec<Unread>,
    pub findings: Vec<Finding>,
    /// How many findings ignores and the baseline left out.
    pub ignored: usize,
    /// About the run rather than the image, such as a comment that ignores nothing.
    pub warnings: Vec<String>,
    pub layers: Vec<LayerSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Matrix>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Hash)]
pub struct TargetName {
    pub name: Option<String>,
    pub gpu: Option<String>,
    pub driver: Option<String>,
    pub runtime: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Incomplete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unread {
    pub what: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LayerSummary {
    pub digest: String,
    pub size: u64,
    pub instruction: Option<String>,
}

impl Report {
    pub fn new(results: Vec<Outcome>) -> Self {
        Self { schema_version: SCHEMA_VERSION, results, scan: None, what_if: None }
    }

    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(|outcome| outcome.verdict).max().unwrap_or(Verdict::Pass)
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Outcome, &Finding)> {
        self.results.iter().flat_map(|outcome| outcome.findings.iter().map(move |finding| (outcome, finding)))
    }
}

impl Unread {
    pub fn new(what: &str, why: &str) -> Self {
        Self { what: printable(&redact(what)), why: printable(&redact(why)) }
    }
}

impl Outcome {
    pub(super) fn new(input: &str, target: TargetName) -> Self {
        Self {
            input: printable(&redact(input)),
            source: None,
            digest: None,
            platform: None,
            target,
            verdict: Verdict::Incomplete,
            needs: Vec::new(),
            assumptions: Vec::new(),
            skipped: Vec::new(),
            unread: Vec::new(),
            findings: Vec::new(),
            ignored: 0,
            warnings: Vec::new(),
            layers: Vec::new(),
            matrix: None,
        }
    }

    pub fn unread(input: &str, target: impl Into<TargetName>, error: &anyhow::Error) -> Self {
        Self { unread: vec![Unread::new(input, &format!("{error:#}"))], ..Self::new(input, target.into()) }
    }

    /// Whether a rule had its say. Those for Dockerfiles are left out of an image's result without being listed.
    pub(super) fn has_run(&self, page: &Page) -> bool {
        self.skipped.iter().all(|skipped| skipped.rule != page.id)
            && (self.digest.is_none() || !page.is_for_dockerfiles())
    }

    /// The input, and its target if there is one.
    pub fn title(&self) -> String {
        if self.target.is_given() { format!("{} on {}", self.input, self.target) } else { self.input.clone() }
    }
}

impl From<&Target<'_>> for TargetName {
    fn from(target: &Target<'_>) -> Self {
        Self {
            name: target.name.as_deref().map(printable),
            gpu: target.gpu.as_ref().map(|gpu| gpu.name.clone()),
            driver: target.driver.as_ref().map(ToString::to_string),
            runtime: target.is_given().then(|| target.runtime.name.clone()),
        }
    }
}

impl TargetName {
    pub fn is_given(&self) -> bool {
        self.runtime.is_some()
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let driver = self.driver.as_ref().map(|driver| format!("driver {driver}"));
        let parts = [&self.gpu, &driver, &self.runtime]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        match &self.name {
            _ if parts.is_empty() => f.write_str("no target"),
            Some(name) => write!(f, "{name} ({parts})"),
            None => f.write_str(&parts),
        }
    }
}

impl Verdict {
    pub fn exit_status(self) -> u8 {
        self as u8
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Incomplete => "incomplete",
        })
    }
}
