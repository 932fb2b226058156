//! `imagelint merge REPORT...`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::output::Output;
use crate::base::decode;
use crate::config::{self, Config};
use crate::engine::Verdict;
use crate::fleet::{self, ShardReport};
use crate::host::Disk;
use crate::report::{Report, json};

#[derive(Args)]
pub struct Arguments {
    /// JSON reports, or folders of them. One alone is written again in another format
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Exit with status 2 unless every result has a GPU workload and nothing undecided
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Arguments {
        reports,
        strict,
        output,
    }: &Arguments,
) -> Result<Verdict> {
    let config = Config::load(config::discover(&Disk).as_deref(), &Disk)?;
    let mut report = merged(&files(reports))?;
    if *strict || config.policy.is_strict {
        for outcome in &mut report.results {
            outcome.apply_strictness();
        }
    }
    output.report(&report, &config.rules)
}

/// The paths that are files, and the JSON files in those that are folders.
fn files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        let Ok(entries) = path.read_dir() else {
            files.push(path.clone());
            continue;
        };
        files.extend(
            entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|file| file.extension().is_some_and(|end| end == "json")),
        );
    }
    files.sort();
    files
}

fn read(file: &Path) -> Result<Report> {
    json::read_report(&decode(&fs::read(file)?))
}

fn merged(files: &[PathBuf]) -> Result<Report> {
    ensure!(
        !files.is_empty(),
        "there is no report to merge; have each shard write one with --output json=FILE"
    );
    let mut reports = Vec::new();
    for file in files {
        reports.push(read(file).with_context(|| format!("cannot read {}", file.display()))?);
    }
    let mut scans = reports.iter().filter_map(|report| report.scan.as_ref());
    if let Some((scan, shard)) = scans.find_map(|scan| Some((scan.clone(), scan.shard?))) {
        let mut shards = Vec::new();
        for (file, report) in files.iter().zip(reports) {
            shards.push(ShardReport {
                file: file.display().to_string(),
                scan: report.scan,
                outcomes: report.results,
            });
        }
        return Ok(Report::of_scan(fleet::merge(scan, shard.count, shards)?));
    }
    if reports.len() == 1 {
        return Ok(reports.remove(0));
    }
    Ok(Report::new(
        reports
            .into_iter()
            .flat_map(|report| report.results)
            .collect(),
    ))
}
