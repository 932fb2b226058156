//! `imagelint hook run`

use std::io;

use anyhow::{Context, Result};
use clap::Args;

use crate::cli::options::{Options, Purpose, Setup};
use crate::cli::output::{self, Output};
use crate::cli::{inputs, progress};
use crate::engine::Verdict;
use crate::report::Report;
use crate::repository;

#[derive(Args)]
pub struct Arguments {
    /// The remote's name and address
    #[arg(value_name = "REMOTE")]
    _remote: Vec<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Arguments {
        options, output, ..
    }: &Arguments,
) -> Result<Verdict> {
    let updates = repository::updates(
        &io::read_to_string(io::stdin()).context("cannot read git's list of refs")?,
    );
    if updates.is_empty() {
        return Ok(Verdict::Pass);
    }
    let Setup {
        engine,
        specs,
        hook_images,
        ..
    } = options.resolve(Purpose::default())?;
    let targets = engine.targets(&specs)?;
    let mut pushed = progress::watch(&engine, options, || {
        repository::lint(&engine, &updates, &targets)
    })?;
    pushed
        .outcomes
        .extend(progress::watch(&engine, options, || {
            inputs::lint(&engine, &hook_images, &specs)
        })?);
    output::warn(&pushed.warnings);
    if pushed.outcomes.is_empty() {
        return Ok(Verdict::Pass);
    }
    output::warn(&engine.reader.layers.finish());
    let verdict = output.report(&Report::new(pushed.outcomes), &engine.rules)?;
    if verdict != Verdict::Pass {
        output::complain(
            "imagelint",
            "the push is refused; fix or ignore the findings, or push with --no-verify",
        );
    }
    Ok(verdict)
}
