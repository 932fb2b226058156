//! From a subject and targets to outcomes.

use itertools::Itertools;

use super::outcome::Unread;
use super::{Linter, Outcome, Subject, Verdict, inventory, matrix};
use crate::base::printable;
use crate::build::Instruction;
use crate::finding::Finding;
use crate::image::Image;
use crate::rules::{Group, Rules};
use crate::runtime::{Container, Overrides};
use crate::target::Target;

impl Linter {
    pub fn judge(&self, subject: &Subject, targets: &[Target<'_>], overrides: &Overrides) -> Vec<Outcome> {
        let blank = |target: &Target<'_>| Outcome {
            source: Some(printable(&subject.source)),
            digest: subject.digest.clone(),
            platform: Some(printable(&subject.platform.to_string())),
            assumptions: subject.assumptions.clone(),
            unread: subject.unread.clone(),
            layers: subject.layers.clone(),
            warnings: target.doubt.iter().cloned().collect(),
            ..Outcome::new(&subject.input, target.into())
        };
        let mut outcomes: Vec<Outcome> = targets.iter().map(blank).collect();
        if !subject.unread.is_empty() {
            return outcomes;
        }
        subject.with_image(&self.config.data, |image| {
            self.on_each(image, targets, overrides, |index, container| self.fill(&mut outcomes[index], container));
            if let Some(first) = outcomes.first_mut().filter(|_| self.matrix) {
                first.matrix = Some(matrix::compute(self, image, &targets[0], &[], overrides));
            }
            if let Some(base) = &subject.base {
                let look = |index: usize, container: &Container<'_>| {
                    add_base(&mut outcomes[index], container, image, &self.config.rules)
                };
                base.with_image(&self.config.data, |base| self.on_each(base, targets, overrides, look));
            }
        });
        let idle = idle_comments(&subject.instructions, &outcomes, &self.config.rules);
        for (outcome, target) in outcomes.iter_mut().zip(targets) {
            self.settle(outcome, target, &subject.instructions);
            outcome.warnings.extend(idle.clone());
        }
        outcomes
    }

    /// Starts the image on each target in turn. Most targets load the same files, and then share the work.
    pub(super) fn on_each<'a>(
        &'a self,
        image: &'a Image<'a>,
        targets: &'a [Target<'a>],
        overrides: &Overrides,
        mut look: impl FnMut(usize, &Container<'a>),
    ) {
        let mut last: Option<Container<'a>> = None;
        for (index, target) in targets.iter().enumerate() {
            let reused = last.take().and_then(|mut container| container.retarget(target).then_some(container));
            look(
                index,
                last.insert(reused.unwrap_or_else(|| Container::new(image, target, overrides, &self.config.data))),
            );
        }
    }

    fn fill(&self, outcome: &mut Outcome, container: &Container<'_>) {
        (outcome.findings, outcome.skipped) = self.config.rules.run(container);
        outcome.needs = inventory::needs(container);
        outcome.assumptions.extend(container.assumptions());
        outcome.assumptions.iter_mut().for_each(|text| *text = printable(text));
        outcome.unread.extend(container.unread().iter().map(|(path, why)| Unread::new(path, why)));
    }

    /// Applies the rule levels, and says whether a finding is still wanted after them and the ignores.
    pub(super) fn keeps(&self, finding: &mut Finding, target: &Target<'_>) -> bool {
        let level = self.config.levels.get(&finding.rule).map_or(Some(finding.severity), |level| level.severity());
        finding.severity = level.unwrap_or(finding.severity);
        level.is_some() && self.config.ignores.iter().filter(|ignore| ignore.covers(finding, target)).count() == 0
    }

    fn settle(&self, outcome: &mut Outcome, target: &Target<'_>, instructions: &[Instruction]) {
        let before = outcome.findings.len();
        outcome.findings.retain_mut(|finding| {
            self.keeps(finding, target)
                && !instructions.iter().any(|it| it.ignores.iter().any(|(rule, _)| silences(it, rule, finding)))
                && !self.baseline.as_ref().is_some_and(|baseline| baseline.covers(&outcome.input, finding))
        });
        outcome.ignored = before - outcome.findings.len();
        outcome.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        outcome.verdict = match () {
            () if !outcome.unread.is_empty() => Verdict::Incomplete,
            () if outcome.findings.iter().any(|finding| finding.severity >= self.fail_on) => Verdict::Fail,
            () => Verdict::Pass,
        };
    }
}

/// Adds what holds of a Dockerfile's real base image whatever the rest of the build installs beside it.
fn add_base(outcome: &mut Outcome, base: &Container<'_>, built: &Image<'_>, rules: &Rules) {
    if base.cuda_users().next().is_some() {
        outcome.findings.retain(|finding| finding.rule != "cpu-only-build");
    }
    // Anything that the build installs with pip may replace the base's packages, so only a named one is taken to.
    let is_replaced =
        |finding: &Finding| built.packages.iter().any(|package| finding.package.as_ref() == Some(&package.name));
    let lasts = |finding: &Finding| {
        rules.page(&finding.rule).is_some_and(|page| page.group <= Group::GpuCode)
            && finding.rule != "cpu-only-build"
            && !is_replaced(finding)
    };
    let (findings, skipped) = rules.run(base);
    let new: Vec<_> = findings
        .into_iter()
        .filter(lasts)
        .filter(|it| outcome.findings.iter().all(|own| own.fingerprint != it.fingerprint))
        .collect();
    outcome.findings.extend(new);
    outcome.skipped.retain(|it| {
        rules.page(&it.rule).is_none_or(|page| page.group > Group::GpuCode)
            || skipped.iter().any(|also| also.rule == it.rule)
    });
    if outcome.needs.is_empty() {
        outcome.needs = inventory::needs(base).into_iter().unique().collect_vec();
    }
}

fn silences(instruction: &Instruction, rule: &str, finding: &Finding) -> bool {
    let place = finding.location.file.as_deref().zip(finding.location.line);
    rule == finding.rule && instruction.lines.iter().any(|line| Some((line.file.as_str(), line.number)) == place)
}

/// `# imagelint ignore=` comments that silence nothing on any target.
fn idle_comments(instructions: &[Instruction], outcomes: &[Outcome], rules: &Rules) -> Vec<String> {
    let comments = instructions
        .iter()
        .flat_map(|instruction| instruction.ignores.iter().map(move |(rule, line)| (instruction, rule, line)));
    let complaints = comments.filter_map(|(instruction, rule, line)| {
        let place = format!("{}:{line}", printable(&instruction.lines.first()?.file));
        let Some(page) = rules.page(rule) else { return Some(format!("{place}: there is no rule `{rule}` to ignore")) };
        let has_run = outcomes.iter().any(|it| it.has_run(page));
        let is_used = outcomes.iter().flat_map(|it| &it.findings).any(|finding| silences(instruction, rule, finding));
        (has_run && !is_used).then(|| format!("{place}: this ignore of {rule} matches nothing"))
    });
    complaints.into_iter().unique().collect_vec()
}
