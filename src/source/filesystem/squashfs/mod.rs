//! The files of a squashfs, one by one or all as a tar stream.

mod blocks;
mod inode;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tar::{Builder, EntryType, Header};

pub use self::blocks::number;
use self::blocks::{Blocks, DAMAGED, Place};
use self::inode::{Extents, Inode, Kind};
use crate::base::path;

pub const MAGIC: &[u8] = b"hsqs";

pub struct Squashfs(Blocks);

/// The block of small files that was read last, by its index. Files that share one follow each other.
type LastFragment = Option<(u64, Vec<u8>)>;

impl Squashfs {
    pub fn open(path: &Path, offset: u64) -> Result<Self> {
        Ok(Self(Blocks::open(File::open(path)?, offset)?))
    }

    /// Links are not followed.
    fn find(&self, wanted: &str) -> Result<Option<Kind>> {
        let mut inode = Inode::read(&self.0, self.0.root)?;
        for part in path::names(wanted) {
            let Kind::Folder(listing) = inode.kind else {
                return Ok(None);
            };
            let Some((_, place)) = listing
                .entries(&self.0)?
                .into_iter()
                .find(|(name, _)| name == part)
            else {
                return Ok(None);
            };
            inode = Inode::read(&self.0, place)?;
        }
        Ok(Some(inode.kind))
    }

    /// The paths of the regular files right inside a folder, in the order of their names.
    pub fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        if let Some(Kind::Folder(listing)) = self.find(folder).context(DAMAGED)? {
            for (name, place) in listing.entries(&self.0).context(DAMAGED)? {
                if let Kind::File(_) = Inode::read(&self.0, place).context(DAMAGED)?.kind {
                    paths.push(format!("{folder}/{}", name.display()));
                }
            }
        }
        Ok(paths)
    }

    /// Up to `limit` bytes of a regular file. Links are not followed.
    pub fn start_of(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(Kind::File(extents)) = self.find(path).context(DAMAGED)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        Content::new(&self.0, &extents, &mut None)
            .take(limit)
            .read_to_end(&mut bytes)
            .context(DAMAGED)?;
        Ok(Some(bytes))
    }

    pub fn write_tar(&self, output: impl Write) -> Result<()> {
        let mut tar = Builder::new(output);
        let mut last = None;
        let mut folders: HashSet<Place> = HashSet::new();
        let mut pending = vec![(PathBuf::new(), self.0.root)];
        while let Some((path, place)) = pending.pop() {
            let damaged = || format!("{DAMAGED} at /{}", path.display());
            let inode = Inode::read(&self.0, place).with_context(damaged)?;
            if let Kind::Folder(listing) = &inode.kind {
                // A folder that is reached twice could hold itself.
                ensure!(folders.insert(place), damaged());
                for (name, inner) in listing
                    .entries(&self.0)
                    .with_context(damaged)?
                    .into_iter()
                    .rev()
                {
                    pending.push((path.join(name), inner));
                }
            }
            if place != self.0.root {
                self.append(&mut tar, &inode, &path, &mut last)
                    .with_context(damaged)?;
            }
        }
        Ok(tar.into_inner()?.flush()?)
    }

    fn append(
        &self,
        tar: &mut Builder<impl Write>,
        inode: &Inode,
        path: &Path,
        last: &mut LastFragment,
    ) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_mode(inode.mode);
        header.set_uid(inode.uid);
        header.set_gid(inode.gid);
        header.set_size(0);
        match &inode.kind {
            Kind::File(extents) => {
                header.set_size(extents.size);
                tar.append_data(&mut header, path, Content::new(&self.0, extents, last))
            }
            Kind::Link(target) => {
                header.set_entry_type(EntryType::Symlink);
                tar.append_link(&mut header, path, target)
            }
            Kind::Folder(_) => {
                header.set_entry_type(EntryType::Directory);
                tar.append_data(&mut header, path, io::empty())
            }
            Kind::Other => {
                header.set_entry_type(EntryType::Fifo);
                tar.append_data(&mut header, path, io::empty())
            }
        }
    }
}

/// A file's bytes, a block at a time.
struct Content<'c> {
    blocks: &'c Blocks,
    extents: &'c Extents,
    last: &'c mut LastFragment,
    /// The next block's index, and where it is stored.
    index: usize,
    position: u64,
    left: u64,
    current: Cursor<Vec<u8>>,
}

impl<'c> Content<'c> {
    fn new(blocks: &'c Blocks, extents: &'c Extents, last: &'c mut LastFragment) -> Self {
        Self {
            blocks,
            extents,
            last,
            index: 0,
            position: extents.first_block,
            left: extents.size,
            current: Cursor::default(),
        }
    }

    /// It fails on a short block, since a short file would shift all that follows it in the tar stream.
    fn next_block(&mut self) -> Result<Vec<u8>> {
        let wanted = self.left.min(self.blocks.block_size as u64) as usize;
        self.left -= wanted as u64;
        if let Some(size) = self.extents.block_sizes.get(self.index) {
            let (mut bytes, stored) = self.blocks.data(self.position, *size)?;
            ensure!(bytes.len() >= wanted, "a block is too short");
            bytes.truncate(wanted);
            self.index += 1;
            self.position = self.position.saturating_add(stored);
            return Ok(bytes);
        }
        let (index, offset) = self.extents.tail.context("a block is missing")?;
        let fragment = match self.last.take() {
            Some((kept, bytes)) if kept == index => bytes,
            _ => self.blocks.fragment(index)?,
        };
        let (_, fragment) = self.last.insert((index, fragment));
        Ok(fragment
            .get(offset..offset + wanted)
            .context("a fragment is too short")?
            .to_vec())
    }
}

impl Read for Content<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 && self.left > 0 {
            self.current = Cursor::new(self.next_block().map_err(io::Error::other)?);
        }
        self.current.read(buffer)
    }
}
