//! `imagelint scan PREFIX`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{Options, Purpose};
use super::output::{self, Output};
use super::{progress, targets};
use crate::base::Glob;
use crate::host::read_file;
use crate::lint::Verdict;
use crate::lint::fleet::{self, Selection, Shard};
use crate::report::Format;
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

    /// Compare with the target that has this GPU instead
    #[arg(long, value_name = "G", help_heading = "What if")]
    to_gpu: Option<String>,
    /// Compare with the target that has this driver instead
    #[arg(long, value_name = "V", help_heading = "What if")]
    to_driver: Option<String>,
    /// Compare with the target that has this runtime instead
    #[arg(long, value_name = "R", help_heading = "What if")]
    to_runtime: Option<String>,
    /// Compare with a target that the config names
    #[arg(long, value_name = "NAME", help_heading = "What if")]
    to_target: Option<String>,
    /// Put each image's matrix in the JSON report, for a later HTML one
    #[arg(long, help_heading = "Output")]
    matrix: bool,

    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let Arguments { options, output, to_gpu, to_driver, to_runtime, .. } = arguments;
    // Even with no cache, a layer that images share is fetched once.
    let scratch =
        options.no_cache.then(tempfile::tempdir).transpose().context("cannot make a temporary folder; check TMPDIR")?;
    let (matrix, folder) =
        (arguments.matrix || output.wants(Format::Html), scratch.as_ref().map(|folder| folder.path().to_owned()));
    let (linter, mut specs) = options.resolve(Purpose { matrix, without_baseline: false, scratch: folder })?;

    let changed = TargetSpec {
        gpu: to_gpu.clone(),
        driver: to_driver.clone(),
        runtime: to_runtime.clone(),
        ..TargetSpec::default()
    };
    let is_what_if = changed != TargetSpec::default() || arguments.to_target.is_some();
    if is_what_if {
        ensure!(
            specs.len() == 1 && specs[0] != TargetSpec::default(),
            "a what-if needs one current target; give --gpu and --driver, or --target"
        );
        let named = arguments.to_target.as_ref().map(|name| targets::named(&linter.config, name)).transpose()?;
        specs.push(TargetSpec {
            name: named.as_ref().and_then(|it| it.name.clone()),
            ..changed.or(named.as_ref().unwrap_or(&specs[0]))
        });
    }
    let listed = arguments.from_file.as_deref().map(read_file).transpose()?.map(|text| {
        let names = text.lines().filter_map(|line| line.split('#').next()).flat_map(str::split_whitespace);
        names
            .map(|name| name.trim_matches(['"', '\'', ',']))
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    });
    let file_name = arguments.from_file.as_ref().map(|file| file.display().to_string()).filter(|name| name != "-");
    let selection = Selection {
        name: arguments.prefix.clone().or(file_name).unwrap_or("standard input".into()),
        listed,
        repositories: Glob(arguments.repo.clone()),
        tags: Glob(arguments.tag.clone()),
        newest: arguments.newest.map(NonZeroUsize::get),
        shard: arguments.shard,
    };
    let targets = linter.targets(&specs)?;
    let report = progress::watch(&linter.layers.meter, options.quiet, || {
        fleet::scan(&linter, &selection, &targets, is_what_if)
    })?;
    output::warn(&linter.finish(&report, &targets));
    output.report(&report, &linter.config.rules)
}
