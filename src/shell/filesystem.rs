//! The files that a script sees: the caller's, under what the script itself has written.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::state::Account;
use super::text::{Cause, Text};
use crate::base::path;

/// As in Linux.
const MAX_LINK_HOPS: usize = 40;
const MAX_PATH: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileKind {
    Missing,
    Folder,
    File { is_empty: bool },
    Link(String),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}

/// A file system. Each path is absolute and clean, and only its last part can be a link.
pub trait Files {
    fn kind(&self, path: &str) -> FileKind;

    /// The names in a folder; `None` if they are unknown.
    fn names(&self, folder: &str) -> Option<Vec<String>>;

    /// All of a file's text; `None` if it is unknown.
    fn text(&self, path: &str) -> Option<String>;

    fn permits(&self, path: &str, account: &Account, access: Access) -> bool;

    /// Whether a missing file that a script relies on may be there after all, as one from a volume is.
    fn may_appear(&self, _path: &str) -> bool {
        false
    }

    /// The word that stands for a secret that was removed from the files' text.
    fn secret_marker(&self) -> Option<&'static str> {
        None
    }
}

/// What a script has made of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OverlayEntry {
    File {
        text: Text,
        is_executable: bool,
    },
    /// A new folder, which holds only what is written in it.
    Folder,
    Link(String),
    Removed,
    Unknown(Cause),
}

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: String,
    pub kind: FileKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// A path's writes, by real path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overlay(Rc<BTreeMap<String, OverlayEntry>>);

impl Overlay {
    pub fn get(&self, path: &str) -> Option<&OverlayEntry> {
        self.0.get(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OverlayEntry)> {
        self.0
            .iter()
            .map(|(path, written)| (path.as_str(), written))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Replaces what is at `path`, and all that is below it.
    pub fn write(&mut self, path: &str, written: OverlayEntry) {
        let all = Rc::make_mut(&mut self.0);
        all.retain(|other, _| path::below(other, path).is_none());
        all.insert(path.into(), written);
    }

    fn links(&self) -> impl Iterator<Item = (&str, &OverlayEntry)> {
        self.iter()
            .filter(|(_, written)| matches!(written, OverlayEntry::Link(_)))
    }

    pub fn same_links(&self, other: &Self) -> bool {
        self.links().eq(other.links())
    }

    /// Writes that cover both.
    pub fn merge(&self, other: &Self, cause: &Cause) -> Self {
        if self == other {
            return self.clone();
        }
        let mut merged = BTreeMap::new();
        for path in self.0.keys().chain(other.0.keys()) {
            let written = match (self.get(path), other.get(path)) {
                (Some(ours), Some(theirs)) if ours == theirs => ours.clone(),
                (Some(OverlayEntry::Unknown(earlier)), _)
                | (_, Some(OverlayEntry::Unknown(earlier))) => {
                    OverlayEntry::Unknown(earlier.clone())
                }
                _ => OverlayEntry::Unknown(cause.clone()),
            };
            merged.insert(path.clone(), written);
        }
        Self(Rc::new(merged))
    }

    /// What was written to the nearest folder above `path`.
    fn above(&self, path: &str) -> Option<&OverlayEntry> {
        if self.0.is_empty() {
            return None;
        }
        path.rmatch_indices('/')
            .find_map(|(slash, _)| self.get(&path[..slash]))
    }
}

/// The caller's files and one path's writes, seen together.
#[derive(Clone, Copy)]
pub struct Disk<'a> {
    pub files: &'a dyn Files,
    pub overlay: &'a Overlay,
}

impl Disk<'_> {
    /// What is at a real path.
    pub fn kind(self, path: &str) -> FileKind {
        match self.overlay.get(path) {
            Some(OverlayEntry::File { text, .. }) => FileKind::File {
                is_empty: text.is(""),
            },
            Some(OverlayEntry::Folder) => FileKind::Folder,
            Some(OverlayEntry::Link(to)) => FileKind::Link(to.clone()),
            Some(OverlayEntry::Removed) => FileKind::Missing,
            Some(OverlayEntry::Unknown(_)) => FileKind::Unknown,
            None => match self.overlay.above(path) {
                Some(OverlayEntry::Unknown(_)) => FileKind::Unknown,
                Some(_) => FileKind::Missing,
                None => self.files.kind(path),
            },
        }
    }

    /// Follows an absolute path. Past a part that is missing or unknown, the rest is taken as written.
    pub fn resolve(self, path: &str, last_link: LastLink) -> Resolved {
        let mut current = Resolved {
            path: "/".into(),
            kind: FileKind::Folder,
        };
        if path.len() > MAX_PATH {
            return Resolved {
                kind: FileKind::Missing,
                ..current
            };
        }
        let mut pending: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let mut hops = 0;
        let mut is_dead_end = false;
        while let Some(name) = pending.pop() {
            is_dead_end |= matches!(current.kind, FileKind::File { .. });
            let next = match name.as_str() {
                "" | "." => continue,
                ".." => {
                    is_dead_end |= current.kind == FileKind::Missing;
                    path::parent(&current.path).to_owned()
                }
                name => path::join(&current.path, name),
            };
            match self.kind(&next) {
                FileKind::Link(to) if last_link == LastLink::Follow || !pending.is_empty() => {
                    hops += 1;
                    if hops > MAX_LINK_HOPS || pending.len() + to.len() > MAX_PATH {
                        return Resolved {
                            path: next,
                            kind: FileKind::Missing,
                        };
                    }
                    if to.starts_with('/') {
                        current = Resolved {
                            path: "/".into(),
                            kind: FileKind::Folder,
                        };
                    }
                    pending.extend(to.rsplit('/').map(str::to_owned));
                }
                kind => current = Resolved { path: next, kind },
            }
        }
        if is_dead_end {
            current.kind = FileKind::Missing;
        }
        current
    }

    /// The names in the folder with this real path, in order.
    pub fn names(self, folder: &str) -> Option<Vec<String>> {
        let mut names = match self.overlay.get(folder) {
            Some(OverlayEntry::Folder) => BTreeSet::new(),
            Some(_) => return None,
            None => self.files.names(folder)?.into_iter().collect(),
        };
        for (written_path, written) in self.overlay.iter() {
            if path::parent(written_path) != folder {
                continue;
            }
            let name = path::name(written_path);
            match written {
                OverlayEntry::Removed => names.remove(name),
                _ => names.insert(name.into()),
            };
        }
        Some(names.into_iter().collect())
    }

    /// The text of the file with this real path.
    pub fn text(self, path: &str) -> Option<Text> {
        match self.overlay.get(path) {
            Some(OverlayEntry::File { text, .. }) => Some(text.clone()),
            Some(OverlayEntry::Unknown(cause)) => Some(Text::unknown(cause.clone())),
            Some(_) => None,
            None if self.overlay.above(path).is_some() => None,
            None => self.files.text(path).map(Text::from),
        }
    }

    /// Whether the account has this access to the existing file with this real path.
    pub fn permits(self, path: &str, account: &Account, access: Access) -> bool {
        match self.overlay.get(path) {
            Some(OverlayEntry::File { is_executable, .. }) => {
                access != Access::Execute || *is_executable
            }
            Some(_) => true,
            None => self.files.permits(path, account, access),
        }
    }
}
