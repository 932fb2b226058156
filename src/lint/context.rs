//! Build contexts: a folder on disk, or a git commit.

use std::path::{Path, PathBuf};

use crate::host::git;

use crate::base::{decode, path};
use crate::build::BuildContext;
use crate::host::read_file;

/// Folders to try in turn.
pub struct Folder(pub Vec<PathBuf>);

impl BuildContext for Folder {
    fn read(&self, path: &str) -> Option<(String, String)> {
        self.0.iter().find_map(|folder| {
            // As in a build, a link does not lead out of the context.
            let (file, root) = (folder.join(path), Path::new(".").join(folder).canonicalize().ok()?);
            file.canonicalize().ok().filter(|real| real.starts_with(root) && real.is_file())?;
            Some((file.display().to_string().trim_start_matches("./").to_owned(), read_file(&file).ok()?))
        })
    }
}

/// The files of a commit, from one of its folders and then from its root.
#[derive(Clone)]
pub struct Commit {
    pub id: String,
    pub folder: String,
}

impl BuildContext for Commit {
    fn read(&self, path: &str) -> Option<(String, String)> {
        [format!("{}/{path}", self.folder), path.to_owned()].iter().find_map(|path| {
            let path = path::clean(path)[1..].to_owned();
            let bytes = git(&["cat-file", "blob", &format!("{}:{path}", self.id)]).ok()?;
            Some((path, decode(&bytes)))
        })
    }
}
