//! A folder of a tree as a build context.

use crate::base::path;
use crate::build::{BuildContext, IgnoreFile};
use crate::host::{Entry, Tree, folder_of, git_in, joined};
use crate::install::GitClone;

pub struct ContextFolder<'t> {
    tree: &'t dyn Tree,
    folder: String,
    ignored: IgnoreFile,
}

impl<'t> ContextFolder<'t> {
    /// One that leaves nothing out.
    pub fn whole(tree: &'t dyn Tree, folder: &str) -> Self {
        Self {
            tree,
            folder: folder.into(),
            ignored: IgnoreFile::default(),
        }
    }

    /// A Dockerfile's own ignore file takes the place of the folder's.
    pub fn for_dockerfile(tree: &'t dyn Tree, folder: &str, dockerfile: &str) -> Self {
        let files = [
            format!("{dockerfile}.dockerignore"),
            joined(folder, ".dockerignore"),
        ];
        let file = files
            .iter()
            .find(|file| tree.entry(file) == Some(Entry::File));
        let text = file
            .and_then(|file| tree.text(file).ok())
            .unwrap_or_default();
        Self {
            ignored: IgnoreFile::parse(&text),
            ..Self::whole(tree, folder)
        }
    }

    fn in_tree(&self, path: &str) -> String {
        joined(&self.folder, &path[1..])
    }
}

/// The folders that a Dockerfile may be meant to copy from: its own, those above it, and the working one.
pub fn likely_folders(dockerfile: &str) -> Vec<String> {
    let mut folders = vec![folder_of(dockerfile)];
    while let Some(last) = folders.last().filter(|last| !last.is_empty()) {
        let is_outside = last.starts_with('/') || last.starts_with("..");
        folders.push(if is_outside {
            String::new()
        } else {
            folder_of(last)
        });
    }
    folders
}

/// A git repository on this machine.
pub struct Checkout {
    pub top_folder: String,
    /// That of its `origin`.
    pub address: String,
}

impl Checkout {
    pub fn around(file: &str) -> Option<Self> {
        let folder = folder_of(file);
        let ask = |question: &[&str]| Some(git_in(&folder, question).ok()?.trim().to_owned());
        Some(Self {
            address: GitClone::repository_at(&ask(&["config", "remote.origin.url"])?)?,
            top_folder: joined(&folder, &ask(&["rev-parse", "--show-cdup"])?),
        })
    }
}

impl BuildContext for ContextFolder<'_> {
    fn entry(&self, path: &str) -> Option<Entry> {
        let entry = self.tree.entry(&self.in_tree(path))?;
        (!self.ignored.leaves_out(path, entry)).then_some(entry)
    }

    fn names(&self, folder: &str) -> Vec<String> {
        self.tree.names(&self.in_tree(folder))
    }

    fn read(&self, path: &str) -> Option<(String, String)> {
        let file = self.in_tree(path);
        // As in a build, a link does not lead out of the context.
        path::below(&self.tree.real(&file)?, &self.tree.real(&self.folder)?)?;
        let text = self.tree.text(&file).ok()?;
        Some((file, text))
    }

    fn has_crlf(&self, path: &str) -> bool {
        let bytes = self.tree.bytes(&self.in_tree(path)).unwrap_or_default();
        let first_line = bytes.split(|byte| *byte == b'\n').next();
        first_line.is_some_and(|line| line.ends_with(b"\r"))
    }
}
