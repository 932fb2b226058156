//! Stacks layers as overlay storage does.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::tree::{Key, Node, NodeId, ROOT};
use super::{FileTree, Identity};
use crate::base::path;
use crate::scan::{Entry, EntryKind, LayerFacts};

const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";
/// AUFS kept hard link targets here.
const AUFS_LINKS: &str = ".wh..wh.plnk";
/// eStargz's own files, which runtimes do not show.
const STARGZ: [&str; 3] = [
    "stargz.index.json",
    ".prefetch.landmark",
    ".no.prefetch.landmark",
];

impl<'a> FileTree<'a> {
    /// `is_kept` is asked about each entry, with its layer.
    pub fn stack(
        layers: impl IntoIterator<Item = &'a LayerFacts>,
        is_kept: impl Fn(usize, &Entry) -> bool,
    ) -> Self {
        let root = Node {
            parent: ROOT,
            name: "",
            layer: 0,
            entry: None,
            children: BTreeMap::new(),
        };
        let mut tree = Self {
            nodes: vec![root],
            libraries: OnceCell::new(),
            sonames: OnceCell::new(),
            notable: OnceCell::new(),
            covered: Vec::new(),
            removed: Default::default(),
        };
        for (layer, facts) in layers.into_iter().enumerate() {
            // A whiteout affects only lower layers, wherever it stands in the tar.
            let (whiteouts, entries): (Vec<_>, Vec<_>) = facts
                .entries
                .iter()
                .filter(|entry| is_kept(layer, entry))
                .partition(|entry| path::name(&entry.path).starts_with(WHITEOUT));
            tree.nodes.reserve(entries.len());
            for entry in whiteouts {
                tree.white_out(entry, layer);
            }
            // A tar lists a tree depth first, so an entry's folder is nearly always one of those above the last entry.
            let mut above: Vec<(&str, NodeId)> = Vec::new();
            for entry in entries.into_iter().filter(|entry| &*entry.path != "/") {
                let parent = path::parent(&entry.path);
                let (folder, rest) = loop {
                    let Some(&(last, id)) = above.last() else {
                        break (ROOT, parent);
                    };
                    match path::below(parent, last) {
                        Some(rest) => break (id, rest),
                        None => above.pop(),
                    };
                };
                let folder = tree.make_folders(folder, rest, layer);
                if !rest.is_empty() {
                    above.push((parent, folder));
                }
                tree.add(folder, entry, layer);
            }
            tree.nodes[ROOT]
                .children
                .retain(|key, _| key.name != AUFS_LINKS && !STARGZ.contains(&key.name));
        }
        tree
    }

    /// Hides what lies at a path, as a volume that is mounted there does.
    pub fn cover(&mut self, path: &str) {
        let Ok(id) = self.walk(ROOT, path, true, &Identity::default(), &mut 0) else {
            return;
        };
        let Node { parent, name, .. } = self.nodes[id];
        if !self.nodes[id].is_dir() {
            self.nodes[parent].children.remove(&Key::new(name));
        } else if id != ROOT && !std::mem::take(&mut self.nodes[id].children).is_empty() {
            self.covered.push(path.into());
        }
    }

    fn white_out(&mut self, marker: &'a Entry, layer: usize) {
        let mut names = path::names(path::parent(&marker.path));
        let Some(folder) = names.try_fold(ROOT, |folder, name| self.nodes[folder].child(name))
        else {
            return;
        };
        let children = &mut self.nodes[folder].children;
        let gone: Vec<NodeId> = match path::name(&marker.path) {
            OPAQUE => std::mem::take(children).into_values().collect(),
            name => Vec::from_iter(children.remove(&Key::new(&name[WHITEOUT.len()..]))),
        };
        self.removed.extend(gone.into_iter().map(|id| (id, layer)));
    }

    /// Each layer is unpacked alone, so it follows its own links, and a folder of its own hides a lower layer's link.
    fn make_folders(&mut self, from: NodeId, path: &'a str, layer: usize) -> NodeId {
        path::names(path).fold(from, |parent, name| {
            let existing = self.nodes[parent]
                .child(name)
                .map(|id| match self.nodes[id].link() {
                    Some(to) if self.nodes[id].layer == layer => self
                        .walk(parent, to, true, &Identity::default(), &mut 0)
                        .unwrap_or(id),
                    _ => id,
                });
            existing
                .filter(|id| self.nodes[*id].is_dir())
                .unwrap_or_else(|| self.insert(parent, name, None, layer))
        })
    }

    fn add(&mut self, parent: NodeId, entry: &'a Entry, layer: usize) {
        let name = path::name(&entry.path);
        match &entry.kind {
            EntryKind::Directory
                if let Some(folder) = self.nodes[parent].child(name)
                    && self.nodes[folder].is_dir() =>
            {
                self.nodes[folder].entry = Some(entry)
            }
            EntryKind::Hardlink(to) => {
                let target = self
                    .walk(ROOT, to, false, &Identity::default(), &mut 0)
                    .ok()
                    .map(|id| &self.nodes[id]);
                let shared = target
                    .filter(|target| !target.is_dir())
                    .and_then(|target| target.entry);
                self.insert(parent, name, shared.or(Some(entry)), layer);
            }
            _ => drop(self.insert(parent, name, Some(entry), layer)),
        }
    }

    fn insert(
        &mut self,
        parent: NodeId,
        name: &'a str,
        entry: Option<&'a Entry>,
        layer: usize,
    ) -> NodeId {
        let id = self.nodes.len();
        self.nodes.push(Node {
            parent,
            name,
            layer,
            entry,
            children: BTreeMap::new(),
        });
        self.nodes[parent].children.insert(Key::new(name), id);
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a/` is a folder, `a>b` a symbolic link, `a=b` a hard link, and `a:3` a file of 3 bytes.
    fn layer(entries: &str) -> LayerFacts {
        let entry = |word: &str| {
            let (name, rest) = word.split_at(word.find(['>', '=', ':']).unwrap_or(word.len()));
            let kind = match rest.split_at(rest.len().min(1)) {
                (">", to) => EntryKind::Symlink(to.into()),
                ("=", to) => EntryKind::Hardlink(path::clean(to).into()),
                _ if name.ends_with('/') => EntryKind::Directory,
                (_, size) => EntryKind::file(size.parse().unwrap_or(0), None),
            };
            Entry {
                path: path::clean(name).into(),
                kind,
                mode: 0o755,
                uid: 0,
                gid: 0,
            }
        };
        LayerFacts {
            entries: entries.split(' ').map(entry).collect(),
        }
    }

    fn sizes<const N: usize>(layers: &[&str], paths: [&str; N]) -> [Option<u64>; N] {
        let layers: Vec<_> = layers.iter().map(|entries| layer(entries)).collect();
        let tree = FileTree::stack(&layers, |_, _| true);
        paths.map(|path| tree.get(path).map(|file| file.size()))
    }

    #[test]
    fn whiteouts_affect_only_lower_layers_wherever_they_stand() {
        let layers = [
            "d/old:1 e/x:1 f/y:1",
            "d/new:2 d/.wh..wh..opq e/x:2 e/.wh.x .wh.f",
        ];
        assert_eq!(
            sizes(&layers, ["/d/old", "/d/new", "/e/x", "/f/y", "/.wh.f"]),
            [None, Some(2), Some(2), None, None]
        );
    }

    #[test]
    fn a_hard_link_keeps_the_content_it_was_made_with() {
        assert_eq!(
            sizes(&["a:1 b=a", "a:2 c=b", ".wh.b"], ["/a", "/b", "/c"]),
            [Some(2), None, Some(1)]
        );
    }

    #[test]
    fn a_folder_hides_a_lower_link_but_a_layer_follows_its_own() {
        assert_eq!(
            sizes(
                &["usr/lib/a:1 lib>usr/lib", "lib/b:2"],
                ["/lib/a", "/lib/b", "/usr/lib/b"]
            ),
            [None, Some(2), None]
        );
        assert_eq!(
            sizes(&["usr/lib/ lib>usr/lib lib/b:2"], ["/usr/lib/b"]),
            [Some(2)]
        );
        assert_eq!(sizes(&["d/x:1", "d:5"], ["/d", "/d/x"]), [Some(5), None]);
    }

    #[test]
    fn links_resolve_inside_the_root_and_loops_end() {
        let layers = ["a/b/c:1 a/x:2 up>../../a deep>/a/b p>q q>p"];
        assert_eq!(
            sizes(&layers, ["/up/b/c", "/deep/../x", "/p"]),
            [Some(1), Some(2), None]
        );
    }
}
