//! The pipeline for one input, and what is built on it: inspection, diff and the fleet scan.

mod context;
pub mod diff;
pub mod fleet;
mod input;
pub mod inventory;
mod judge;
mod kubernetes;
mod layers;
pub mod matrix;
mod outcome;
mod subject;

pub mod trace;

use std::path::PathBuf;

use anyhow::Result;

use itertools::Itertools;

pub use context::Commit;
pub use input::Input;
pub use layers::LayerReader;
pub use outcome::{Outcome, Report, Verdict};
pub use subject::Subject;

use crate::build::BuildOptions;
use crate::config::{Baseline, Config};
use crate::finding::Severity;
use crate::runtime::Overrides;
use crate::source;
use crate::target::{Target, TargetSpec};

/// How inputs are read and judged.
pub struct Linter {
    pub config: Config,
    pub source: source::Options,
    pub layers: LayerReader,
    pub overrides: Overrides,
    pub build: BuildOptions,
    /// The folder that a Dockerfile copies from.
    pub context: Option<PathBuf>,
    /// The Dockerfile that images were built from.
    pub dockerfile: Option<PathBuf>,
    pub pull_base: bool,
    pub quick: bool,
    pub matrix: bool,
    pub fail_on: Severity,
    pub baseline: Option<Baseline>,
}

impl Linter {
    pub fn targets(&self, specs: &[TargetSpec]) -> Result<Vec<Target<'_>>> {
        specs.iter().map(|spec| Target::new(spec, &self.config.data)).collect()
    }

    /// One outcome for each target, or for each container and target. An input that cannot be read is incomplete.
    pub fn lint(&self, name: &str, specs: &[TargetSpec]) -> Result<Vec<Outcome>> {
        let targets = self.targets(specs)?;
        Ok(match Input::recognise(name) {
            Ok(Input::Workloads(text)) => kubernetes::lint(self, name, &text, specs),
            Ok(input) => self.lint_input(name, &input, &targets, &self.overrides),
            Err(error) => targets.iter().map(|target| Outcome::unread(name, target, &error)).collect(),
        })
    }

    /// Reads the input once for each platform that the targets ask for.
    pub fn lint_input(&self, name: &str, input: &Input, targets: &[Target<'_>], overrides: &Overrides) -> Vec<Outcome> {
        let choice = |target: &Target<'_>| {
            if input.is_repeatable() { target.platform_choice() } else { targets[0].platform_choice() }
        };
        let mut outcomes = Vec::new();
        for platform in targets.iter().map(choice).unique().collect_vec() {
            let (places, same): (Vec<usize>, Vec<Target<'_>>) =
                targets.iter().cloned().enumerate().filter(|(_, it)| choice(it) == platform).unzip();
            outcomes.extend(places.into_iter().zip(match self.read(name, input, &platform) {
                Ok(subject) => self.judge(&subject, &same, overrides),
                Err(error) => same.iter().map(|target| Outcome::unread(name, target, &error)).collect(),
            }));
        }
        outcomes.sort_by_key(|(place, _)| *place);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Ends a run, and says what the user should know about its ignores and its cache.
    pub fn finish(&self, report: &Report, targets: &[Target<'_>]) -> Vec<String> {
        let has_run = |rule: Option<&str>| {
            let page = rule.and_then(|rule| self.config.rules.page(rule));
            report.results.iter().any(|it| it.unread.is_empty() && page.is_none_or(|page| it.has_run(page)))
        };
        let complaints = self.config.ignores.iter().filter_map(|ignore| ignore.complaint(has_run, targets));
        let inline = report.results.iter().flat_map(|outcome| &outcome.warnings).cloned().unique().collect_vec();
        complaints.chain(inline).chain(self.layers.finish()).collect()
    }
}
