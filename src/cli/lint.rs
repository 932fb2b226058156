//! `imagelint INPUT...`

use anyhow::Result;
use clap::Args;

use super::baseline::BaselineArguments;
use super::options::{Options, Purpose, Setup};
use super::output::{self, Output};
use super::what_if::WhatIfArguments;
use super::{inputs, progress};
use crate::engine::Verdict;
use crate::report::{Format, Report};

#[derive(Args)]
pub struct Arguments {
    /// A registry reference, oci:DIR[:TAG], oci-archive:FILE, docker-archive:FILE, docker-daemon:REF, podman:REF,
    /// "-" for standard input, or the path of an archive, a layout, a Dockerfile, a folder of them, a compose or bake
    /// file, a lock or requirements file, a wheel, or Kubernetes objects
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    baseline: BaselineArguments,
    #[command(flatten)]
    what_if: WhatIfArguments,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Arguments {
        inputs: names,
        options,
        baseline,
        what_if,
        output,
    }: &Arguments,
) -> Result<Verdict> {
    let purpose = Purpose {
        wants_matrix: output.wants(Format::Html),
        ignores_baseline: baseline.is_asked(),
        ..Purpose::default()
    };
    let Setup {
        engine,
        specs,
        named_specs,
        ..
    } = options.resolve(purpose)?;
    let proposal = what_if.proposal(&named_specs)?;
    let report = Report::new(progress::watch(&engine, options, || {
        inputs::compare(&engine, names, &specs, proposal.as_ref())
    })?);
    output::warn(&engine.finish(&report.results, &engine.targets(&specs)?));
    let verdict = output.report(&report, &engine.rules)?;
    // The process is about to end, which frees the layers' facts faster than dropping them one by one.
    std::mem::forget(engine);
    baseline.finish(&report, verdict)
}
