//! `imagelint diff OLD NEW`

use anyhow::{Result, bail};
use clap::Args;

use super::options::{Options, Purpose};
use super::output::{self, Output};
use super::progress;
use crate::lint::{Verdict, diff};
use crate::report::{self, Format};

#[derive(Args)]
#[command(
    after_help = "Exit status 1 means a new finding at or above --fail-on. With no target, a lost GPU or driver counts too."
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

pub fn run(Arguments { old, new, options, output }: &Arguments) -> Result<Verdict> {
    let (linter, specs) = options.resolve(Purpose::default())?;
    let targets = linter.targets(&specs)?;
    let diff = progress::watch(&linter.layers.meter, options.quiet, || diff::diff(&linter, old, new, &targets))?;
    output::warn(&linter.layers.finish());
    output.emit(|format| match format {
        Format::Text => Ok(report::diff::text(&diff)),
        Format::Json => report::json(&diff),
        Format::Markdown => Ok(report::diff::markdown(&diff)),
        _ => bail!("diff writes text, json or markdown"),
    })?;
    Ok(diff.verdict)
}
