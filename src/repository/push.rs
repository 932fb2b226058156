//! What a push changes.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::watched::Changed;
use crate::host::git;

/// One ref of a push, by its commits here and there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Update {
    pub local: String,
    remote: String,
}

/// Reads the lines `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID` that git gives a pre-push hook, leaving out deletions.
pub fn updates(lines: &str) -> Vec<Update> {
    let mut updates = Vec::new();
    for line in lines.lines() {
        // The first field may hold spaces.
        if let [remote, _, local, _] = line.rsplitn(4, ' ').collect_vec()[..]
            && local.bytes().any(|digit| digit != b'0')
        {
            updates.push(Update {
                local: local.into(),
                remote: remote.into(),
            });
        }
    }
    updates.into_iter().unique().collect()
}

impl Update {
    pub fn changed(&self) -> Result<Changed> {
        // A tag may name something that is no commit.
        if git(&["cat-file", "-e", &format!("{}^{{commit}}", self.local)]).is_err() {
            return Ok(Changed::default());
        }
        Ok(Changed {
            all: self.paths("--diff-filter=ACDMRTUXB")?,
            added_or_removed: self.paths("--diff-filter=ADT")?,
        })
    }

    fn paths(&self, filter: &str) -> Result<BTreeSet<String>> {
        let Self { local, remote } = self;
        let options = ["--name-only", "--no-renames", "-z", filter];
        // For a new branch, or a remote commit that was never fetched, what counts is all that no remote has yet.
        let listed =
            git(&[&["diff"], &options[..], &[remote, local, "--"]].concat()).or_else(|_| {
                git(&[
                    &["log", "--format=", "-c"],
                    &options[..],
                    &[local, "--not", "--remotes", "--"],
                ]
                .concat())
            })?;
        let listed = String::from_utf8_lossy(&listed);
        let paths = listed.split('\0').map(|path| path.trim_start_matches('\n'));
        Ok(paths
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect())
    }
}
