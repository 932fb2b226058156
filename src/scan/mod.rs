//! One layer's tar stream to its facts. Facts depend on no target and no other layer, so they can be cached.

mod elf;
mod facts;
mod kept_text;
mod keyring;
mod ld_cache;
mod packages;
mod text_files;
#[cfg(test)]
mod version_test;

use std::io::{BufRead, Cursor, Read};

use anyhow::{Context, Result, ensure};

pub use elf::{Elf, ElfKind, Import, Machine, NumpyAbi};
pub use facts::{
    CachedLibrary, Content, Entry, EntryKind, LayerFacts, Listed, Manager, PackageRecord,
};

use crate::base::{Glob, path};
use crate::source::tar::{Kind, Member, Walker};

/// Raise this with every change to what a scan records: it is part of the cache key.
pub const VERSION: u32 = 3;
/// The facts of one layer. That is room for about four million files.
const MAX_FACTS: usize = 768 << 20;

pub struct Scanner {
    /// Text files to keep besides the kinds that are always kept.
    keep: Glob,
}

impl Scanner {
    pub fn new(keep: Glob) -> Self {
        Self { keep }
    }

    /// Everything that decides which facts a layer yields, apart from its bytes.
    pub fn identity(&self) -> String {
        format!("{VERSION} {} {:?}", env!("CARGO_PKG_VERSION"), self.keep.0)
    }

    pub fn scan(&self, tar: impl BufRead) -> Result<LayerFacts> {
        let mut walker = Walker::new(tar);
        let mut entries = Vec::new();
        let mut buffers = elf::Buffers::default();
        let mut kept = 0;
        while let Some(member) = walker.next()? {
            let path = path::clean(&member.path);
            let kind = match &member.kind {
                Kind::File => {
                    let content = self
                        .content(&path, &member, &mut walker, &mut buffers)
                        .with_context(|| format!("at {path}"))?;
                    EntryKind::File {
                        size: member.size,
                        content: content.map(Box::new),
                    }
                }
                Kind::Directory => EntryKind::Directory,
                Kind::Symlink(to) => EntryKind::Symlink(to.as_str().into()),
                Kind::Hardlink(to) => EntryKind::Hardlink(path::clean(to).into()),
                Kind::Sparse => {
                    let unread = Content::Unread("it is stored as a sparse file".into());
                    EntryKind::File {
                        size: member.size,
                        content: Some(Box::new(unread)),
                    }
                }
                Kind::Other => EntryKind::File {
                    size: 0,
                    content: None,
                },
            };
            let entry = Entry {
                path: path.into(),
                kind,
                mode: member.mode,
                uid: member.uid,
                gid: member.gid,
            };
            kept += size_of::<Entry>()
                + postcard::serialize_with_flavor(&entry, postcard::ser_flavors::Size::default())?;
            ensure!(
                kept <= MAX_FACTS,
                "its names and metadata are over the limit of {} MiB",
                MAX_FACTS >> 20
            );
            entries.push(entry);
        }
        Ok(LayerFacts { entries })
    }

    /// Fails only if the stream does. A file that cannot be understood is recorded as unread.
    fn content(
        &self,
        path: &str,
        member: &Member,
        body: &mut impl BufRead,
        buffers: &mut elf::Buffers,
    ) -> Result<Option<Content>> {
        let mut magic = [0; 4];
        let magic = &mut magic[..member.size.min(4) as usize];
        body.read_exact(magic)?;
        let body = Cursor::new(&*magic).chain(body);
        if magic == b"\x7fELF" {
            return elf::scan(body, member.size, buffers);
        }
        if path == "/etc/ld.so.cache" {
            return ld_cache::scan(body).map(Some);
        }
        if keyring::is_keyring(path) {
            return keyring::scan(body).map(Some);
        }
        if let Some(format) = packages::MetadataFormat::of(path) {
            return format.scan(path, body, member.size).map(Some);
        }
        match text_files::TextKind::of(path, member.size, magic, &self.keep) {
            Some(kind) => text_files::scan(body, member.size, kind),
            None => Ok(None),
        }
    }
}

/// The body's first `limit` bytes.
fn read_start(body: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    body.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
