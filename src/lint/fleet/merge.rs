//! One report from those of a scan's shards.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Scan, Shard};
use crate::base::decode;
use crate::lint::outcome::{SCHEMA_VERSION, TargetName};
use crate::lint::{Outcome, Report};

fn read(path: &Path) -> Result<Report> {
    let text = decode(&fs::read(path)?);
    let report: Report =
        serde_json::from_str(&text).context("it is not a JSON report of this imagelint or an earlier one")?;
    ensure!(report.schema_version <= SCHEMA_VERSION, "a newer imagelint wrote it; upgrade this one");
    Ok(report)
}

/// `paths` are JSON reports, or folders of them. A missing shard is named in the report, and makes it incomplete.
pub fn merge(paths: &[PathBuf]) -> Result<Report> {
    let mut files = Vec::new();
    for path in paths {
        let inside = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.extend(inside.filter(|file| file.extension().is_some_and(|end| end == "json")));
        files.extend((!path.is_dir()).then(|| path.clone()));
    }
    files.sort();
    let mut reports = files
        .iter()
        .map(|file| read(file).with_context(|| format!("cannot read {}", file.display())))
        .collect::<Result<Vec<_>>>()?;
    ensure!(!reports.is_empty(), "there is no report to merge; have each shard write one with --output json=FILE");
    let Some((scan, count)) =
        reports.iter().find_map(|report| Some((report.scan.clone()?, report.scan.as_ref()?.shard?.count)))
    else {
        return Ok(if reports.len() == 1 {
            reports.remove(0)
        } else {
            Report::new(reports.into_iter().flat_map(|it| it.results).collect())
        });
    };
    let mut shards = BTreeMap::new();
    for (file, report) in files.iter().zip(reports) {
        let own = report
            .scan
            .as_ref()
            .filter(|own| own.id == scan.id)
            .and_then(|own| own.shard)
            .filter(|shard| shard.count == count);
        let Some(shard) = own else { bail!("{} is not a shard of the same scan as the others", file.display()) };
        ensure!(
            shards.insert(shard.index, report.results).is_none(),
            "shard {shard} is given twice, once as {}",
            file.display()
        );
    }
    let mut results = Vec::new();
    for index in 0..count {
        let missing = || {
            Outcome::unread(
                &format!("shard {}", Shard { index, count }),
                TargetName::default(),
                &anyhow!("its report is missing; run it again"),
            )
        };
        results.extend(shards.remove(&index).unwrap_or_else(|| vec![missing()]));
    }
    Ok(Report::of_fleet(results, Scan { shard: None, ..scan }))
}
