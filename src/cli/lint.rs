//! `imagelint INPUT...`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{Options, Purpose, Setup};
use super::output::{self, Output};
use super::{inputs, progress};
use crate::base::count;
use crate::config::Baseline;
use crate::engine::Verdict;
use crate::report::{self, Format, Report};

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

pub fn run(
    Arguments {
        inputs: names,
        options,
        write_baseline,
        output,
    }: &Arguments,
) -> Result<Verdict> {
    let purpose = Purpose {
        wants_matrix: output.wants(Format::Html),
        ignores_baseline: write_baseline.is_some(),
        scratch: None,
    };
    let Setup { engine, specs, .. } = options.resolve(purpose)?;
    let report = Report::new(progress::watch(&engine, options, || {
        inputs::lint(&engine, names, &specs)
    })?);
    output::warn(&engine.finish(&report.results, &engine.targets(&specs)?));
    let verdict = output.report(&report, &engine.rules)?;
    let Some(file) = write_baseline else {
        return Ok(verdict);
    };
    record(&report, file)?;
    Ok(Verdict::Pass)
}

fn record(report: &Report, file: &Path) -> Result<()> {
    let is_whole = report
        .results
        .iter()
        .all(|outcome| outcome.unread.is_empty());
    ensure!(
        is_whole,
        "no baseline was written, because the answer is incomplete"
    );
    let results: Vec<_> = report
        .results
        .iter()
        .map(|outcome| (outcome.input.as_str(), &outcome.findings[..]))
        .collect();
    output::write(file, &report::json::pretty(&Baseline::of(&results))?)?;
    output::complain(
        "note",
        &format!(
            "recorded {} in {}",
            count(report.findings().count(), "finding"),
            file.display()
        ),
    );
    Ok(())
}
