//! `imagelint diff OLD NEW`

use anyhow::{Result, bail};
use clap::Args;

use super::options::{Options, Purpose, Setup};
use super::output::{self, Output};
use super::progress;
use crate::diff;
use crate::engine::Verdict;
use crate::report::{self, Format};

#[derive(Args)]
#[command(
    after_help = "Exit status 1 means a new finding at or above --fail-on, or that all GPU support was lost. \
 With no target, a lost GPU or driver counts too."
)]
pub struct Arguments {
    /// The image or Dockerfile in use
    old: String,
    /// The one that is to replace it
    new: String,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Arguments {
        old,
        new,
        options,
        output,
    }: &Arguments,
) -> Result<Verdict> {
    let Setup { engine, specs, .. } = options.resolve(Purpose::default())?;
    let targets = engine.targets(&specs)?;
    let diff = progress::watch(&engine, options, || diff::diff(&engine, old, new, &targets))?;
    output::warn(&engine.reader.layers.finish());
    output.emit(|format| match format {
        Format::Text => Ok(report::diff::text(&diff)),
        Format::Json => report::json::diff(&diff),
        Format::Markdown => Ok(report::diff::markdown(&diff)),
        _ => bail!("diff writes text, json or markdown"),
    })?;
    Ok(diff.verdict)
}
