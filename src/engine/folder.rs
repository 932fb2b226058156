//! A build context on disk.

use std::path::{Path, PathBuf};

use crate::build::BuildContext;
use crate::host::read_file;

/// Folders to try in turn.
pub struct ContextFolders(Vec<PathBuf>);

impl ContextFolders {
    /// Where a Dockerfile on disk copies from: the folder that is named, else its own and then the working one.
    pub fn of(dockerfile: &Path, named: Option<&Path>) -> Self {
        match named {
            Some(folder) => Self(vec![folder.to_owned()]),
            None => Self(vec![
                dockerfile.parent().unwrap_or(Path::new("")).to_owned(),
                PathBuf::new(),
            ]),
        }
    }
}

impl BuildContext for ContextFolders {
    fn read(&self, path: &str) -> Option<(String, String)> {
        self.0.iter().find_map(|folder| read_in(folder, path))
    }
}

fn read_in(folder: &Path, path: &str) -> Option<(String, String)> {
    let root = Path::new(".").join(folder).canonicalize().ok()?;
    let file = folder.join(path);
    // As in a build, a link does not lead out of the context.
    let real = file.canonicalize().ok()?;
    if !real.starts_with(root) || !real.is_file() {
        return None;
    }
    Some((
        file.display()
            .to_string()
            .trim_start_matches("./")
            .to_owned(),
        read_file(&file).ok()?,
    ))
}
