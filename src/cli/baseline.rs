//! `--write-baseline`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::output;
use crate::base::count;
use crate::config::Baseline;
use crate::engine::Verdict;
use crate::report::{self, Report};

#[derive(Args)]
pub struct BaselineArguments {
    /// Record today's findings in this file, for --baseline
    #[arg(long, value_name = "FILE", help_heading = "Policy")]
    write_baseline: Option<PathBuf>,
}

impl BaselineArguments {
    pub fn is_asked(&self) -> bool {
        self.write_baseline.is_some()
    }

    /// Writes the baseline if one is asked for, after which the run passes.
    pub fn finish(&self, report: &Report, verdict: Verdict) -> Result<Verdict> {
        let Some(file) = &self.write_baseline else {
            return Ok(verdict);
        };
        record(report, file)?;
        Ok(Verdict::Pass)
    }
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
