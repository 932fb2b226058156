//! A git commit as a build context.

use crate::base::{decode, path};
use crate::build::BuildContext;
use crate::host::git;

/// The files of a commit, from one of its folders and then from its root.
pub struct Commit {
    pub id: String,
    pub folder: String,
}

impl BuildContext for Commit {
    fn read(&self, path: &str) -> Option<(String, String)> {
        for candidate in [format!("{}/{path}", self.folder), path.to_owned()] {
            let name = path::clean(&candidate)[1..].to_owned();
            if let Ok(bytes) = git(&["cat-file", "blob", &format!("{}:{name}", self.id)]) {
                return Some((name, decode(&bytes)));
            }
        }
        None
    }
}
