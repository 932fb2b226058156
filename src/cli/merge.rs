//! `imagelint merge REPORT...`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::Output;
use crate::config::{self, Config};
use crate::lint::{Verdict, fleet};

#[derive(Args)]
pub struct Arguments {
    /// JSON reports, or folders of them. One alone is written again in another format
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(Arguments { reports, output }: &Arguments) -> Result<Verdict> {
    output.report(&fleet::merge(reports)?, &Config::load(config::discover().as_deref())?.rules)
}
