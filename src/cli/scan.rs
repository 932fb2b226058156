//! `imagelint scan PREFIX`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::baseline::BaselineArguments;
use super::options::{Options, Purpose, Setup};
use super::output::{self, Output};
use super::progress;
use super::what_if::WhatIfArguments;
use crate::base::Glob;
use crate::data::Data;
use crate::engine::Verdict;
use crate::fleet::{self, Comparison, Selection, Shard};
use crate::host::read_file;
use crate::report::{Format, Report};
use crate::target::TargetSpec;

#[derive(Args)]
pub struct Arguments {
    /// A registry, or a path in one, such as gcr.io/project
    #[arg(required_unless_present = "from_file", conflicts_with = "from_file")]
    prefix: Option<String>,
    /// Take the images from a file, one to a line; - is standard input
    #[arg(long, value_name = "FILE")]
    from_file: Option<PathBuf>,
    /// Only repositories that match, with * for any text; may be repeated
    #[arg(long, value_name = "PATTERN")]
    repo: Vec<String>,
    /// Only tags that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    tag: Vec<String>,
    /// Only the N most recently built images of each repository
    #[arg(long, value_name = "N")]
    newest: Option<NonZeroUsize>,
    /// Scan part I of N, counted from 0; with N alone, I is $JOB_COMPLETION_INDEX
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Put each image's matrix in the JSON report, for a later HTML one
    #[arg(long, help_heading = "Output")]
    matrix: bool,

    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    baseline: BaselineArguments,
    #[command(flatten)]
    what_if: WhatIfArguments,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let Arguments {
        options, output, ..
    } = arguments;
    // Even with no cache, a layer that images share is fetched once.
    let scratch = options
        .no_cache
        .then(tempfile::tempdir)
        .transpose()
        .context("cannot make a temporary folder; check TMPDIR")?;
    let purpose = Purpose {
        wants_matrix: arguments.matrix || output.wants(Format::Html),
        ignores_baseline: arguments.baseline.is_asked(),
        is_scan: true,
        scratch: scratch.as_ref().map(|folder| folder.path().to_owned()),
    };
    let Setup {
        engine,
        mut specs,
        named_specs,
        ..
    } = options.resolve(purpose)?;
    let proposed = arguments.proposed(&specs, &named_specs, &engine.data)?;
    let comparison = if proposed.is_some() {
        Comparison::WhatIf
    } else {
        Comparison::None
    };
    specs.extend(proposed);
    let selection = arguments.selection()?;
    let targets = engine.targets(&specs)?;
    let report = Report::of_scan(progress::watch(&engine, options, || {
        fleet::scan(&engine, &selection, &targets, comparison)
    })?);
    output::warn(&engine.finish(&report.results, &targets));
    arguments
        .baseline
        .finish(&report, output.report(&report, &engine.rules)?)
}

impl Arguments {
    /// The target of a what-if, if one is asked for.
    fn proposed(
        &self,
        current: &[TargetSpec],
        configured: &[TargetSpec],
        data: &Data,
    ) -> Result<Option<TargetSpec>> {
        let Some(proposal) = self.what_if.proposal(configured)? else {
            return Ok(None);
        };
        ensure!(
            current.len() == 1 && current[0] != TargetSpec::default(),
            "a what-if needs one current target; give --gpu and --driver, or --target"
        );
        Ok(proposal.in_place_of(current, data).pop())
    }

    fn selection(&self) -> Result<Selection> {
        let file_name = self
            .from_file
            .as_ref()
            .map(|file| file.display().to_string())
            .filter(|name| name != "-");
        Ok(Selection {
            name: self
                .prefix
                .clone()
                .or(file_name)
                .unwrap_or("standard input".into()),
            listed: self
                .from_file
                .as_deref()
                .map(images_listed_in)
                .transpose()?,
            repositories: Glob(self.repo.clone()),
            tags: Glob(self.tag.clone()),
            newest: self.newest.map(NonZeroUsize::get),
            shard: self.shard,
        })
    }
}

fn images_listed_in(file: &Path) -> Result<Vec<String>> {
    let text = read_file(file)?;
    let words = text
        .lines()
        .filter_map(|line| line.split('#').next())
        .flat_map(str::split_whitespace);
    let names = words.map(|word| word.trim_matches(['"', '\'', ',']));
    Ok(names
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect())
}
