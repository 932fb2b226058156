//! The merged file system, and how a path is looked up in it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::File;
use crate::base::{path, wildcard};
use crate::scan::{Entry, EntryKind};

pub type NodeId = usize;
pub const ROOT: NodeId = 0;
/// As in Linux.
const MAX_LINK_HOPS: u32 = 40;
/// Links that lead in a circle would make a pattern match without end.
const MAX_MATCHES: usize = 4096;

pub(super) struct Node<'a> {
    pub parent: NodeId,
    pub name: &'a str,
    pub layer: usize,
    /// `None` for a folder that no entry describes. A hard link has its target's entry.
    pub entry: Option<&'a Entry>,
    pub children: BTreeMap<Key<'a>, NodeId>,
}

/// A name in a folder. It sorts as its text does, but mostly without the time that it takes to fetch that from memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key<'a> {
    first_bytes: u64,
    pub name: &'a str,
}

impl<'a> Key<'a> {
    pub fn new(name: &'a str) -> Self {
        let mut first = [0; 8];
        for (place, byte) in first.iter_mut().zip(name.bytes()) {
            *place = byte;
        }
        Self {
            first_bytes: u64::from_be_bytes(first),
            name,
        }
    }
}

impl<'a> Node<'a> {
    pub fn child(&self, name: &str) -> Option<NodeId> {
        self.children.get(&Key::new(name)).copied()
    }

    pub fn is_dir(&self) -> bool {
        self.entry
            .is_none_or(|entry| matches!(entry.kind, EntryKind::Directory))
    }

    pub fn link(&self) -> Option<&'a str> {
        match &self.entry?.kind {
            EntryKind::Symlink(to) => Some(to),
            _ => None,
        }
    }
}

pub struct FileTree<'a> {
    /// Holds removed nodes too; only those that the root leads to exist.
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) libraries: OnceCell<FxHashMap<String, Vec<NodeId>>>,
    /// The sonames in the image, by all that comes before their `.so`.
    pub(super) sonames: OnceCell<FxHashMap<String, Vec<String>>>,
    /// Every file with recorded content, and every link, in path order.
    pub(super) notable: OnceCell<Vec<NodeId>>,
    /// The folders whose files a volume hides.
    pub(super) covered: Vec<String>,
    /// The layer whose whiteout removed a node.
    pub(super) removed: FxHashMap<NodeId, usize>,
}

/// A process's user and groups. The default is root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub uid: u32,
    pub groups: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Lookup<'a> {
    Found(File<'a>),
    Missing,
    /// The user may not enter this folder.
    Denied(File<'a>),
}

impl<'a> FileTree<'a> {
    fn file(&'a self, id: NodeId) -> File<'a> {
        File { tree: self, id }
    }

    /// The file that a path leads to, links followed.
    pub fn get(&'a self, path: &str) -> Option<File<'a>> {
        self.walk(ROOT, path, true, &Identity::default(), &mut 0)
            .ok()
            .map(|id| self.file(id))
    }

    /// The same, but a link at the end is not followed.
    pub fn entry(&'a self, path: &str) -> Option<File<'a>> {
        self.walk(ROOT, path, false, &Identity::default(), &mut 0)
            .ok()
            .map(|id| self.file(id))
    }

    pub fn look_up(&'a self, path: &str, user: &Identity) -> Lookup<'a> {
        match self.walk(ROOT, path, true, user, &mut 0) {
            Ok(id) => Lookup::Found(self.file(id)),
            Err(Some(folder)) => Lookup::Denied(self.file(folder)),
            Err(None) => Lookup::Missing,
        }
    }

    /// The last layer that removed a file of this name, or a folder above it.
    pub fn layer_that_removed(&self, name: &str) -> Option<usize> {
        let remover = |mut id: NodeId| {
            while id != ROOT && !self.removed.contains_key(&id) {
                id = self.nodes[id].parent;
            }
            self.removed.get(&id).copied()
        };
        let named = (0..self.nodes.len()).filter(|id| self.nodes[*id].name == name);
        named.filter_map(remover).max()
    }

    pub fn covered(&self) -> &[String] {
        &self.covered
    }

    pub fn text(&'a self, path: &str) -> Option<&'a str> {
        self.get(path)?.text()
    }

    /// One component at a time, never leaving the root. The error holds the folder that denied entry, if one did.
    pub(super) fn walk(
        &self,
        from: NodeId,
        path: &str,
        follow: bool,
        user: &Identity,
        hops: &mut u32,
    ) -> Result<NodeId, Option<NodeId>> {
        let mut current = if path.starts_with('/') { ROOT } else { from };
        let mut names = path::names(path).peekable();
        while let Some(name) = names.next() {
            let folder = &self.nodes[current];
            if !folder.is_dir() {
                return Err(None);
            }
            if !super::file::permits(folder, user, super::file::EXECUTE) {
                return Err(Some(current));
            }
            let next = match name {
                "." => current,
                ".." => folder.parent,
                _ => folder.child(name).ok_or(None)?,
            };
            let stops_at_link = !follow && names.peek().is_none();
            current = match self.nodes[next].link() {
                Some(_) if stops_at_link => next,
                Some(_) if *hops >= MAX_LINK_HOPS => return Err(None),
                Some(to) => {
                    *hops += 1;
                    self.walk(current, to, true, user, hops)?
                }
                None => next,
            };
        }
        Ok(current)
    }

    /// The existing paths that match, in order. A `*` stays within one component, and links stay as written.
    pub fn glob(&'a self, pattern: &str) -> Vec<String> {
        let mut paths = vec![String::new()];
        for part in path::names(pattern).take(64) {
            let extend = |dir: &String| -> Vec<String> {
                if !part.contains('*') {
                    return vec![format!("{dir}/{part}")];
                }
                let names = self
                    .get(dir)
                    .into_iter()
                    .flat_map(File::children)
                    .map(File::name);
                names
                    .filter(|name| wildcard(part, name))
                    .map(|name| format!("{dir}/{name}"))
                    .collect()
            };
            paths = paths.iter().flat_map(extend).take(MAX_MATCHES).collect();
        }
        paths.retain(|path| self.get(path).is_some());
        paths
    }

    /// Every link, and every file whose content the scan recorded, in path order.
    pub(super) fn notable(&'a self) -> impl Iterator<Item = File<'a>> {
        let ids = self.notable.get_or_init(|| {
            let mut found = Vec::new();
            let mut pending = vec![ROOT];
            while let Some(id) = pending.pop() {
                pending.extend(self.nodes[id].children.values().rev());
                if self.file(id).content().is_some() || self.nodes[id].link().is_some() {
                    found.push(id);
                }
            }
            found
        });
        ids.iter().map(|id| self.file(*id))
    }

    /// The folders that could be on an import path: those that are not inside a regular Python package.
    pub fn folders_outside_packages(&'a self) -> Vec<File<'a>> {
        let mut found = Vec::new();
        let mut pending = vec![ROOT];
        while let Some(id) = pending.pop() {
            let children = &self.nodes[id].children;
            let is_package = id != ROOT && self.nodes[id].child("__init__.py").is_some();
            if !children.is_empty() && !is_package {
                found.push(self.file(id));
                pending.extend(children.values().rev());
            }
        }
        found
    }

    /// The paths of the ELF libraries at any depth in a folder. Links stay as written.
    pub fn libraries_below(&'a self, folder: &str) -> Vec<String> {
        let mut paths = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(self.get(folder).map(|file| (folder.to_owned(), file)));
        while let Some((path, file)) = pending.pop() {
            if file.is_dir() && seen.insert(file.id) {
                pending.extend(
                    file.children().filter_map(|child| {
                        Some((path::join(&path, child.name()), child.follow()?))
                    }),
                );
            } else if file.elf().is_some() && path::is_library(path::name(&path)) {
                paths.push(path);
            }
        }
        paths.sort();
        paths
    }

    /// The files whose content the scan recorded, in path order.
    pub fn scanned(&'a self) -> impl Iterator<Item = File<'a>> {
        self.notable().filter(|file| file.content().is_some())
    }

    /// The sonames in the image that start with `stem` and `.so`, each once.
    pub fn sonames_of(&'a self, stem: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let index = self.sonames.get_or_init(|| {
            let sonames = self
                .scanned()
                .filter_map(|file| file.elf()?.soname.clone())
                .unique();
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for soname in sonames {
                index
                    .entry(soname.split(".so").next().unwrap_or_default().to_owned())
                    .or_default()
                    .push(soname);
            }
            index
        });
        index.get(stem).into_iter().flatten().map(String::as_str)
    }

    /// The ELF files and links that have this name, or this soname, anywhere in the image.
    pub fn libraries_named(&'a self, name: &str) -> impl Iterator<Item = File<'a>> + use<'a> {
        let index = self.libraries.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for file in self.notable().filter(|file| path::is_library(file.name())) {
                let soname = file
                    .elf()
                    .and_then(|elf| elf.soname.as_deref())
                    .filter(|soname| *soname != file.name());
                for name in [file.name()].into_iter().chain(soname) {
                    index.entry(name.to_owned()).or_default().push(file.id);
                }
            }
            index
        });
        index
            .get(name)
            .into_iter()
            .flatten()
            .map(|id| self.file(*id))
    }
}
