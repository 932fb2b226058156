//! One layer's tar stream to its facts. Facts depend on no target and no other layer, so they can be cached.

mod elf;
mod facts;
mod kept_text;
mod keyring;
mod kpack;
mod ld_cache;
mod packages;
pub mod python;
mod text_files;
#[cfg(test)]
mod version_test;

use std::io::{BufRead, Cursor, Read};

use anyhow::{Context, Result, ensure};

pub use elf::{Avx512Need, Elf, ElfKind, Import, KpackReference, Marker, NumpyAbi, PageFault};
pub use facts::{
    CachedLibrary, Content, Entry, EntryKind, LayerFacts, Listed, Manager, PackageRecord,
};
pub use kpack::Kpack;

use self::python::{Summarised, Whose, Worker};
use crate::base::{Glob, path, stored};
use crate::source::tar::{Kind, Member, Walker};

/// Raise this with every change to what a scan records: it is part of the cache key.
pub const VERSION: u32 = 15;
/// The facts of one layer. That is room for about four million files.
const MAX_FACTS: usize = 768 << 20;

/// What one file yields.
struct Scanned {
    content: Option<Content>,
    /// The text of a Python module.
    python: Option<Vec<u8>>,
}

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
        std::thread::scope(|scope| {
            let mut worker = Worker::new(scope);
            let mut entries = self.entries(tar, &mut worker)?;
            for Summarised { entry, summary } in worker.finish()? {
                if let EntryKind::File { module, .. } = &mut entries[entry].kind {
                    *module = summary;
                }
            }
            Ok(LayerFacts { entries })
        })
    }

    /// Python modules go to the worker, and their entries wait for its summaries.
    fn entries(&self, tar: impl BufRead, worker: &mut Worker<'_, '_>) -> Result<Vec<Entry>> {
        let mut walker = Walker::new(tar);
        let mut entries = Vec::new();
        let mut buffers = elf::Buffers::default();
        let mut kept = 0;
        while let Some(member) = walker.next()? {
            let path = path::clean(&member.path);
            let kind = match &member.kind {
                Kind::File => {
                    let Scanned { content, python } = self
                        .file(&path, &member, &mut walker, &mut buffers)
                        .with_context(|| format!("at {path}"))?;
                    if let Some(text) = python {
                        worker.add(entries.len(), Whose::of(&path), &text)?;
                    }
                    EntryKind::file(member.size, content)
                }
                Kind::Directory => EntryKind::Directory,
                Kind::Symlink(to) => EntryKind::Symlink(to.as_str().into()),
                Kind::Hardlink(to) => EntryKind::Hardlink(path::clean(to).into()),
                Kind::Sparse => {
                    let unread = Content::Unread("it is stored as a sparse file".into());
                    EntryKind::file(member.size, Some(unread))
                }
                Kind::Other => EntryKind::file(0, None),
            };
            let entry = Entry {
                path: path.into(),
                kind,
                mode: member.mode,
                uid: member.uid,
                gid: member.gid,
            };
            kept += size_of::<Entry>() + stored::size(&entry)?;
            ensure!(
                kept <= MAX_FACTS,
                "its names and metadata are over the limit of {} MiB",
                MAX_FACTS >> 20
            );
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Fails only if the stream does. A file that cannot be understood is recorded as unread.
    fn file(
        &self,
        path: &str,
        member: &Member,
        body: &mut impl BufRead,
        buffers: &mut elf::Buffers,
    ) -> Result<Scanned> {
        let mut magic = [0; 4];
        let magic = &mut magic[..member.size.min(4) as usize];
        body.read_exact(magic)?;
        let mut body = Cursor::new(&*magic).chain(body);
        if magic == b"\x7fELF" {
            return Ok(Scanned {
                content: elf::scan(body, member.size, buffers)?,
                python: None,
            });
        }
        let is_module = python::is_module(path, member.size);
        let may_be_script = magic.starts_with(b"#!") && member.size <= python::MAX_MODULE;
        if !is_module && !may_be_script {
            return Ok(Scanned {
                content: self.content(path, member, magic, body)?,
                python: None,
            });
        }
        let mut text = vec![0; member.size as usize];
        body.read_exact(&mut text)?;
        Ok(Scanned {
            content: self.content(path, member, magic, &text[..])?,
            python: (is_module || python::is_script(&text)).then_some(text),
        })
    }

    fn content(
        &self,
        path: &str,
        member: &Member,
        magic: &[u8],
        body: impl BufRead,
    ) -> Result<Option<Content>> {
        if path == "/etc/ld.so.cache" {
            return ld_cache::scan(body).map(Some);
        }
        if kpack::is_kpack(path) {
            return kpack::scan(body, member.size).map(Some);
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
