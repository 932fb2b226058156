//! What a rule reports.

mod draft;

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use draft::{Draft, Findings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A finding as reports hold it. Its fields are part of the JSON format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub package: Option<String>,
    /// What it is about, in words that stay the same from build to build.
    pub subject: String,
    pub evidence: Vec<String>,
    pub symptom: Option<String>,
    pub fix: Option<String>,
    pub fingerprint: String,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    pub path: Option<String>,
    /// Counted from 1.
    pub layer: Option<usize>,
    pub instruction: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub excerpt: Option<Excerpt>,
}

/// A line of a source file, and the characters of it that matter, counted from 1 with the end left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    pub column: usize,
    pub end_column: usize,
}

/// A rule that could not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub rule: String,
    pub why: String,
}
