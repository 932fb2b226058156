//! `imagelint INPUT...`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{Options, Purpose};
use super::output::{self, Output};
use super::progress;
use crate::base::count;
use crate::config::Baseline;
use crate::lint::{Report, Verdict};
use crate::report::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// A registry reference, oci:DIR[:TAG], oci-archive:FILE, docker-archive:FILE, docker-daemon:REF, podman:REF,
    /// - for standard input, or the path of an archive, a layout, a Dockerfile or Kubernetes objects
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// Record today's findings in this file, for --baseline
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let Arguments { inputs, options, write_baseline, output } = arguments;
    let (linter, specs) = options.resolve(Purpose {
        matrix: output.wants(Format::Html),
        without_baseline: write_baseline.is_some(),
        scratch: None,
    })?;
    let lint_all = || inputs.iter().map(|input| linter.lint(input, &specs)).collect::<Result<Vec<_>>>();
    let report = Report::new(progress::watch(&linter.layers.meter, options.quiet, lint_all)?.concat());
    output::warn(&linter.finish(&report, &linter.targets(&specs)?));
    let verdict = output.report(&report, &linter.config.rules)?;
    let Some(file) = write_baseline else { return Ok(verdict) };

    ensure!(verdict != Verdict::Incomplete, "no baseline was written, because the answer is incomplete");
    let results: Vec<_> =
        report.results.iter().map(|outcome| (outcome.input.as_str(), &outcome.findings[..])).collect();
    output::write(file, &report::json(&Baseline::of(&results))?)?;
    output::complain(
        "note",
        &format!("recorded {} in {}", count(report.findings().count(), "finding"), file.display()),
    );
    Ok(Verdict::Pass)
}
