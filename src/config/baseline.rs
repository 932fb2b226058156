//! The findings that a project already had, so that only new ones fail.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::regex;
use crate::finding::{Finding, Severity};
use crate::host::read_file;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    baseline_version: u32,
    /// It was made from several inputs, so each finding counts only for its own.
    by_input: bool,
    findings: BTreeSet<Known>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    input: String,
    rule: String,
    subject: String,
    severity: Severity,
    fingerprint: String,
}

/// An input without its tag or digest, which change with every build.
fn stable(input: &str) -> String {
    regex!(r"^\./|(:[\w.-]+)?(@sha[0-9]+:[0-9a-f]+)?$")
        .replace_all(input, "")
        .into_owned()
}

impl Baseline {
    pub fn of(results: &[(&str, &[Finding])]) -> Self {
        let known = |input: &str, finding: &Finding| Known {
            input: stable(input),
            rule: finding.rule.clone(),
            subject: finding.subject.clone(),
            severity: finding.severity,
            fingerprint: finding.fingerprint.clone(),
        };
        let findings = results
            .iter()
            .flat_map(|(input, findings)| findings.iter().map(|finding| known(input, finding)))
            .collect();
        Self {
            baseline_version: VERSION,
            by_input: results
                .iter()
                .any(|(input, _)| stable(input) != stable(results[0].0)),
            findings,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_file(path).context("make the baseline with --write-baseline")?;
        let document: serde_json::Value = serde_json::from_str(&text)
            .with_context(|| format!("{} is not a baseline", path.display()))?;
        let version = document["baseline_version"].as_u64();
        ensure!(
            version <= Some(VERSION.into()),
            "{} was written by a newer imagelint; upgrade this one",
            path.display()
        );
        serde_json::from_value(document)
            .with_context(|| format!("{} is not a baseline", path.display()))
    }

    /// A finding that has become graver is new.
    pub fn covers(&self, input: &str, finding: &Finding) -> bool {
        let is_same = |known: &Known| {
            known.fingerprint == finding.fingerprint && known.severity >= finding.severity
        };
        self.findings
            .iter()
            .any(|known| is_same(known) && (!self.by_input || known.input == stable(input)))
    }
}
