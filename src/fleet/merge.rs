//! One scan's results from those of its shards.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};

use super::scan::{Scan, ScanResults};
use super::shard::Shard;
use crate::engine::{Outcome, TargetName};

/// A stored report that should be one shard of a scan.
pub struct ShardReport {
    pub file: String,
    pub scan: Option<Scan>,
    pub outcomes: Vec<Outcome>,
}

/// Joins the `count` shards of `scan`. One that is missing is named in the results, and makes them incomplete.
pub fn merge(scan: Scan, count: u32, reports: Vec<ShardReport>) -> Result<ScanResults> {
    let mut shards = BTreeMap::new();
    for ShardReport {
        file,
        scan: own,
        outcomes,
    } in reports
    {
        let shard = match own {
            Some(Scan {
                id,
                shard: Some(shard),
                ..
            }) if id == scan.id && shard.count == count => shard,
            _ => bail!("{file} is not a shard of the same scan as the others"),
        };
        ensure!(
            shards.insert(shard.index, outcomes).is_none(),
            "shard {shard} is given twice, once as {file}"
        );
    }
    let mut all = Vec::new();
    for index in 0..count {
        match shards.remove(&index) {
            Some(outcomes) => all.extend(outcomes),
            None => {
                let name = format!("shard {}", Shard { index, count });
                all.push(Outcome::unread(
                    &name,
                    TargetName::default(),
                    &anyhow!("its report is missing; run it again"),
                ));
            }
        }
    }
    ensure!(
        !all.is_empty(),
        "no image matches in any shard; check --repo and --tag"
    );
    Ok(ScanResults::new(
        Scan {
            shard: None,
            ..scan
        },
        all,
    ))
}
