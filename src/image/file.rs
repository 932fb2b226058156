//! One file, folder or link of the merged tree.

use std::hash::{Hash, Hasher};

use super::tree::{Key, Node, NodeId, ROOT};
use super::{FileTree, Identity, Origin};
use crate::scan::python::Summary;
use crate::scan::{Content, Elf, EntryKind};

pub const READ: u32 = 4;
const WRITE: u32 = 2;
pub const EXECUTE: u32 = 1;

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub(super) tree: &'a FileTree<'a>,
    pub(super) id: NodeId,
}

/// Two names of one file, as hard links are, compare equal.
impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
            || self
                .node()
                .entry
                .zip(other.node().entry)
                .is_some_and(|(a, b)| std::ptr::eq(a, b))
    }
}

impl Eq for File<'_> {}

impl Hash for File<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.node().entry {
            Some(entry) => std::ptr::hash(entry, state),
            None => self.id.hash(state),
        }
    }
}

pub(super) fn permits(node: &Node<'_>, user: &Identity, access: u32) -> bool {
    let Some(entry) = node.entry else { return true };
    if user.uid == 0 {
        // Even root cannot run a file that nobody may run.
        return access != EXECUTE || node.is_dir() || entry.mode & 0o111 != 0;
    }
    let shift = if entry.uid == user.uid {
        6
    } else {
        3 * u32::from(user.groups.contains(&entry.gid))
    };
    entry.mode >> shift & access != 0
}

impl<'a> File<'a> {
    fn node(self) -> &'a Node<'a> {
        &self.tree.nodes[self.id]
    }

    pub fn name(self) -> &'a str {
        self.node().name
    }

    pub fn parent(self) -> Self {
        Self {
            id: self.node().parent,
            ..self
        }
    }

    /// Its real path, with no link in it.
    pub fn path(self) -> String {
        let line = std::iter::successors(Some(self), |file| Some(file.parent()))
            .take_while(|file| file.id != ROOT);
        let mut names: Vec<&str> = line.map(Self::name).collect();
        names.reverse();
        format!("/{}", names.join("/"))
    }

    pub fn layer(self) -> usize {
        self.node().layer
    }

    pub fn origin(self) -> Origin {
        Origin {
            path: Some(self.path()),
            layer: Some(self.layer()),
            ..Origin::default()
        }
    }

    pub fn is_dir(self) -> bool {
        self.node().is_dir()
    }

    pub fn link(self) -> Option<&'a str> {
        self.node().link()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node()
            .children
            .values()
            .map(move |id| Self { id: *id, ..self })
    }

    /// The entries of a folder whose names start so.
    pub fn children_starting<'s>(self, start: &'s str) -> impl Iterator<Item = Self>
    where
        'a: 's,
    {
        let node: &'s Node<'s> = self.node();
        let later = node.children.range(Key::new(start)..);
        later
            .take_while(move |(key, _)| key.name.starts_with(start))
            .map(move |(_, id)| Self { id: *id, ..self })
    }

    /// What `path` leads to from this folder.
    pub fn get(self, path: &str) -> Option<Self> {
        self.tree
            .walk(self.id, path, true, &Identity::default(), &mut 0)
            .ok()
            .map(|id| Self { id, ..self })
    }

    /// What a link leads to; anything else is itself.
    pub fn follow(self) -> Option<Self> {
        self.link().map_or(Some(self), |to| self.parent().get(to))
    }

    pub fn size(self) -> u64 {
        match self.node().entry.map(|entry| &entry.kind) {
            Some(EntryKind::File { size, .. }) => *size,
            _ => 0,
        }
    }

    pub fn mode(self) -> u32 {
        self.node().entry.map_or(0o755, |entry| entry.mode & 0o7777)
    }

    pub fn can_read(self, user: &Identity) -> bool {
        permits(self.node(), user, READ)
    }

    pub fn can_write(self, user: &Identity) -> bool {
        permits(self.node(), user, WRITE)
    }

    pub fn can_execute(self, user: &Identity) -> bool {
        permits(self.node(), user, EXECUTE)
    }

    pub fn content(self) -> Option<&'a Content> {
        match &self.node().entry?.kind {
            EntryKind::File { content, .. } => content.as_deref(),
            _ => None,
        }
    }

    pub fn elf(self) -> Option<&'a Elf> {
        match self.content()? {
            Content::Elf(elf) => Some(elf),
            _ => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self.content()? {
            Content::Text { text, .. } => Some(text),
            _ => None,
        }
    }

    /// What importing it does, if it is a Python module that could be read.
    pub fn summary(self) -> Option<Summary> {
        match &self.node().entry?.kind {
            EntryKind::File { module, .. } => crate::base::stored::decode(module),
            _ => None,
        }
    }

    /// Why the scan could not understand it.
    pub fn unread(self) -> Option<&'a str> {
        match self.content()? {
            Content::Unread(why) => Some(why),
            _ => None,
        }
    }
}
