//! The conditions of rules that are written wholly in YAML.

mod keys;
mod truth;

use anyhow::{Result, ensure};
use serde::Deserialize;

use self::keys::{PackageTest, TargetTest, ValueTest};
use self::truth::{Truth, Witness};
use crate::analysis::Analysis;
use crate::base::{Doubt, Pattern};
use crate::data::Data;
use crate::finding::Findings;

const MOST_WITNESSES: usize = 8;

/// Every key that is given must hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    package: Option<PackageTest>,
    file: Option<String>,
    env: Option<ValueTest>,
    label: Option<ValueTest>,
    history: Option<Pattern>,
    target: Option<TargetTest>,
    all: Vec<Condition>,
    any: Vec<Condition>,
    not: Option<Box<Condition>>,
}

impl Condition {
    fn parts(&self) -> impl Iterator<Item = &Self> {
        self.all.iter().chain(&self.any).chain(self.not.as_deref())
    }

    pub fn validate(&self, data: &Data) -> Result<()> {
        let has_test = self.package.is_some()
            || self.file.is_some()
            || self.env.is_some()
            || self.label.is_some()
            || self.history.is_some()
            || self.target.is_some();
        ensure!(
            has_test || self.parts().next().is_some(),
            "a condition is empty"
        );
        if let Some(test) = &self.package {
            test.validate()?;
        }
        if let Some(test) = &self.target {
            test.validate(data)?;
        }
        let value_patterns = self
            .env
            .iter()
            .chain(&self.label)
            .flat_map(|test| &test.matches);
        for pattern in value_patterns.chain(&self.history) {
            pattern.check()?;
        }
        self.parts().try_for_each(|part| part.validate(data))
    }

    /// The error says why the rule is skipped.
    pub fn check(
        &self,
        rule: &str,
        summary: &str,
        analysis: &Analysis<'_>,
        findings: &mut Findings,
    ) -> Result<(), &'static str> {
        match self.evaluate(analysis) {
            Truth::False => {}
            Truth::True(witnesses) => report(summary, witnesses, findings),
            Truth::Skipped(why) => return Err(why),
            Truth::Undecided(doubt) => findings.undecided(&Doubt {
                subject: rule.into(),
                ..doubt
            }),
        }
        Ok(())
    }

    fn evaluate(&self, analysis: &Analysis<'_>) -> Truth {
        let mut parts = Vec::new();
        if let Some(test) = &self.package {
            parts.push(test.evaluate(analysis));
        }
        if let Some(pattern) = &self.file {
            parts.push(keys::file(pattern, analysis));
        }
        if let Some(test) = &self.env {
            parts.push(test.of_variable(analysis));
        }
        if let Some(test) = &self.label {
            parts.push(test.of_label(analysis));
        }
        if let Some(pattern) = &self.history {
            parts.push(keys::history(pattern, analysis));
        }
        if let Some(test) = &self.target {
            parts.push(test.evaluate(analysis));
        }
        parts.extend(self.all.iter().map(|part| part.evaluate(analysis)));
        if let Some(part) = &self.not {
            parts.push(part.evaluate(analysis).negated());
        }
        if !self.any.is_empty() {
            parts.push(Truth::any(
                self.any.iter().map(|part| part.evaluate(analysis)),
            ));
        }
        Truth::all(parts)
    }
}

fn report(summary: &str, witnesses: Vec<Witness>, findings: &mut Findings) {
    let package = witnesses
        .iter()
        .find_map(|witness| witness.package.as_deref());
    let finding = findings.add(package.unwrap_or("image"), summary);
    if let Some(package) = package {
        finding.package(package);
    }
    if let Some(first) = witnesses.first() {
        finding.at(first.origin.clone());
    }
    for witness in witnesses.into_iter().take(MOST_WITNESSES) {
        finding.because(witness.evidence);
    }
}
