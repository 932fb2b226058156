//! From an input to its results. What the process has, what was asked for and the project's policy are kept apart.

mod absence;
mod builds;
mod comments;
mod context;
mod input;
mod judge;
mod layers;
mod matrix;
mod matrix_table;
mod outcome;
mod reader;
mod rebuild;
mod remedies;
mod request;
mod resolver;
mod subject;
mod text_kind;
mod wheel;

use anyhow::Result;
use itertools::Itertools;

pub use builds::start_options;
pub use context::likely_folders;
pub use input::{DockerfileInput, Input, ListInput, LocalBase};
pub use layers::LayerReader;
pub use matrix::SLOW;
pub use matrix_table::{Cell, Matrix, MatrixRow, NodeState};
pub use outcome::{Headline, LayerSummary, Outcome, TargetName, Unread, Verdict, WorkloadSummary};
pub use reader::Reader;
pub use rebuild::WheelReader;
pub use remedies::RecipeBuilder;
pub use request::{Depth, LintRequest};
pub use resolver::Uv;
pub use subject::Subject;
pub use wheel::read as read_wheel;

use self::judge::Judge;
use crate::analysis::Analyses;
use crate::analysis::Purpose;
use crate::base::PlatformChoice;
use crate::base::Safe;
use crate::build::BuildSetting;
use crate::config::Policy;
use crate::data::Data;
use crate::gpu::Vendor;
use crate::host::isolate;
use crate::image::Image;
use crate::rules::Rules;
use crate::start::Overrides;
use crate::target::{Target, TargetSpec};

pub struct Engine {
    pub data: Data,
    pub rules: Rules,
    pub reader: Reader,
    pub request: LintRequest,
    pub policy: Policy,
}

impl Engine {
    pub fn targets(&self, specs: &[TargetSpec]) -> Result<Vec<Target<'_>>> {
        specs
            .iter()
            .map(|spec| Target::new(spec, &self.data))
            .collect()
    }

    pub fn read(&self, name: &str, input: &Input, platform: &PlatformChoice) -> Result<Subject> {
        isolate(|| {
            self.reader
                .read(name, input, platform, &self.request, &self.data)
        })
    }

    fn judge_with<'e>(&'e self, overrides: &'e Overrides) -> Judge<'e> {
        Judge {
            data: &self.data,
            rules: &self.rules,
            policy: &self.policy,
            overrides,
            wants_matrix: self.request.wants_matrix,
        }
    }

    /// One outcome for each target. A bug makes them incomplete, and ends nothing else.
    pub fn judge(
        &self,
        subject: &Subject,
        targets: &[Target<'_>],
        overrides: &Overrides,
    ) -> Vec<Outcome> {
        let judge = self.judge_with(overrides);
        let judged = isolate(|| Ok(remedies::judge_and_search(self, judge, subject, targets)));
        judged.unwrap_or_else(|error| Outcome::all_unread(&subject.input, targets, &error))
    }

    /// The same with no search for remedies, for a caller that has many targets and wants only their verdicts.
    pub fn assess(
        &self,
        subject: &Subject,
        targets: &[Target<'_>],
        overrides: &Overrides,
    ) -> Vec<Outcome> {
        self.judge_with(overrides)
            .outcomes(subject, targets, |_, _| {})
    }

    /// Reads the input once for each platform that the targets ask for. One that cannot be read is incomplete.
    pub fn lint(
        &self,
        name: &str,
        input: &Input,
        targets: &[Target<'_>],
        overrides: &Overrides,
    ) -> Vec<Outcome> {
        let platform_of =
            |place: usize| targets[if input.is_repeatable() { place } else { 0 }].platform_choice();
        let mut placed = Vec::new();
        for platform in (0..targets.len()).map(platform_of).unique() {
            let places = (0..targets.len())
                .filter(|place| platform_of(*place) == platform)
                .collect_vec();
            let sharing = places
                .iter()
                .map(|place| targets[*place].clone())
                .collect_vec();
            let outcomes = match self.read(name, input, &platform) {
                Ok(subject) => self.judge(&subject, &sharing, overrides),
                Err(error) => Outcome::all_unread(name, &sharing, &error),
            };
            placed.extend(places.into_iter().zip(outcomes));
        }
        placed.sort_by_key(|(place, _)| *place);
        placed.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub fn analyse<'a>(&'a self, image: &'a Image<'a>, target: &'a Target<'a>) -> Analyses<'a> {
        Analyses::new(image, target, &self.request.overrides, &self.data)
    }

    /// What a Dockerfile's own text and files show that it is meant for.
    pub fn purpose_of(
        &self,
        dockerfile: &DockerfileInput,
        target: &Target<'_>,
    ) -> Result<(Purpose, Option<Vendor>)> {
        let platform = target.platform_choice().platform;
        let build = dockerfile.build(
            &self.request,
            BuildSetting::new(&self.request.build, &platform, &self.data),
        )?;
        let subject = builds::subject(&dockerfile.file, "Dockerfile", build, None);
        let any_gpu = Target::new(
            &TargetSpec {
                runtime: Some("cdi".into()),
                ..TargetSpec::default()
            },
            &self.data,
        )?;
        Ok(subject.with_image(&self.data, |image| {
            let analyses = self.analyse(image, &any_gpu);
            let all = analyses.selected().analyses;
            let purpose = all
                .iter()
                .map(|analysis| analysis.purpose())
                .max()
                .unwrap_or(Purpose::Unknown);
            (
                purpose,
                all.iter()
                    .filter_map(|analysis| analysis.meant_vendor())
                    .max(),
            )
        }))
    }

    /// With the runtime of the first target. The rows are `gpus`, or else the usual GPUs that go with the image's CPU.
    pub fn matrix(
        &self,
        image: &Image<'_>,
        targets: &[Target<'_>],
        gpus: &[String],
    ) -> Option<Matrix> {
        let judge = self.judge_with(&self.request.overrides);
        let mut blanks = matrix::Blanks::new(targets, gpus, image.platform.cpu, &self.data);
        let cells = std::mem::take(&mut blanks.targets);
        judge.on_each(image, &cells, |cell, selected| {
            blanks.fill(cell, &judge, selected)
        });
        blanks.matrices.into_iter().next().map(|(_, matrix)| matrix)
    }

    /// Ends a run, and says what the user should know about its ignores and its cache.
    pub fn finish(&self, outcomes: &[Outcome], targets: &[Target<'_>]) -> Vec<String> {
        let has_run = |rule: Option<&str>| {
            let page = rule.and_then(|rule| self.rules.page(rule));
            outcomes.iter().any(|outcome| {
                outcome.unread.is_empty() && page.is_none_or(|page| outcome.has_run(page))
            })
        };
        let mut warnings = self
            .policy
            .ignores
            .iter()
            .filter_map(|ignore| ignore.complaint(has_run, targets))
            .collect_vec();
        warnings.extend(
            outcomes
                .iter()
                .flat_map(|outcome| &outcome.warnings)
                .unique()
                .map(Safe::to_string),
        );
        warnings.extend(self.reader.layers.finish());
        warnings
    }
}
