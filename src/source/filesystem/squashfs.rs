//! The files of a squashfs, one by one or all as a tar stream.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use backhand::compression::{CompressionAction, Compressor, DefaultCompressor};
use backhand::{FilesystemReader, InnerNode, Node, SquashfsFileReader};
use tar::{Builder, EntryType, Header};

pub const MAGIC: &[u8] = b"hsqs";
const DAMAGED: &str = "the squashfs is damaged or truncated";
const COMPRESSOR_AT: u64 = 20;

pub struct Squashfs {
    reader: FilesystemReader<'static>,
    file: File,
    offset: u64,
    compressor: Compressor,
}

/// The block of small files that was read last. The library would keep every one, which is a gigabyte in a large image.
#[derive(Default)]
struct LastFragment {
    start: Option<u64>,
    bytes: Vec<u8>,
}

impl Squashfs {
    pub fn open(path: &Path, offset: u64) -> Result<Self> {
        let file = File::open(path)?;
        let mut id = [0];
        file.read_exact_at(&mut id, offset + COMPRESSOR_AT)
            .context(DAMAGED)?;
        let compressor = match id {
            [1] => Compressor::Gzip,
            [4] => Compressor::Xz,
            [5] => Compressor::Lz4,
            [6] => Compressor::Zstd,
            [2 | 3] => anyhow::bail!(
                "the squashfs is compressed with LZO or LZMA, which cannot be read; make it with `-comp zstd`"
            ),
            _ => anyhow::bail!(DAMAGED),
        };
        let input = BufReader::new(file.try_clone()?);
        let reader = FilesystemReader::from_reader_with_offset(input, offset).context(DAMAGED)?;
        Ok(Self {
            reader,
            file,
            offset,
            compressor,
        })
    }

    /// The regular files right inside a folder, in the order of their names.
    pub fn files_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let is_inside = move |node: &&Node<_>| {
            matches!(node.inner, InnerNode::File(_))
                && node.fullpath.parent() == Some(Path::new(folder))
        };
        self.reader
            .files()
            .filter(is_inside)
            .filter_map(|node| node.fullpath.to_str())
    }

    /// Up to `limit` bytes of a regular file. Links are not followed.
    pub fn start_of(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let node = self
            .reader
            .files()
            .find(|node| node.fullpath == Path::new(path));
        let Some(InnerNode::File(file)) = node.map(|node| &node.inner) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        self.content(file, &mut LastFragment::default())?
            .take(limit)
            .read_to_end(&mut bytes)
            .context(DAMAGED)?;
        Ok(Some(bytes))
    }

    fn content<'a>(
        &'a self,
        file: &'a SquashfsFileReader,
        last: &mut LastFragment,
    ) -> Result<impl Read + use<'a>> {
        let size = file.file_len() as u64;
        let in_blocks =
            size.min(file.block_sizes().len() as u64 * u64::from(self.reader.block_size));
        let mut tail = Vec::new();
        if in_blocks < size {
            let start = file.block_offset() as usize;
            let fragment = self.fragment(file.frag_index(), last)?;
            tail.extend(
                fragment
                    .get(start..start + (size - in_blocks) as usize)
                    .context(DAMAGED)?,
            );
        }
        let blocks = self.reader.file(file).reader().take(in_blocks);
        Ok(Exactly(blocks).chain(Cursor::new(tail)))
    }

    fn fragment<'l>(&self, index: usize, last: &'l mut LastFragment) -> Result<&'l [u8]> {
        let fragment = self
            .reader
            .fragments
            .as_ref()
            .and_then(|all| all.get(index))
            .context(DAMAGED)?;
        if last.start != Some(fragment.start) {
            ensure!(fragment.size.size() <= self.reader.block_size, DAMAGED);
            let mut stored = vec![0; fragment.size.size() as usize];
            self.file
                .read_exact_at(&mut stored, self.offset.saturating_add(fragment.start))
                .context(DAMAGED)?;
            let compressor = if fragment.size.uncompressed() {
                Compressor::Uncompressed
            } else {
                self.compressor
            };
            last.bytes = Vec::with_capacity(self.reader.block_size as usize);
            DefaultCompressor
                .decompress(&stored, &mut last.bytes, compressor)
                .context(DAMAGED)?;
            last.start = Some(fragment.start);
        }
        Ok(&last.bytes)
    }

    pub fn write_tar(&self, output: impl Write) -> Result<()> {
        let mut tar = Builder::new(output);
        let mut last = LastFragment::default();
        for node in self.reader.files() {
            let path = node.fullpath.strip_prefix("/")?;
            if path.as_os_str().is_empty() {
                continue;
            }
            self.append(&mut tar, node, path, &mut last)
                .with_context(|| format!("{DAMAGED} at {}", node.fullpath.display()))?;
        }
        Ok(tar.into_inner()?.flush()?)
    }

    fn append(
        &self,
        tar: &mut Builder<impl Write>,
        node: &Node<SquashfsFileReader>,
        path: &Path,
        last: &mut LastFragment,
    ) -> Result<()> {
        let mut header = Header::new_gnu();
        header.set_mode(node.header.permissions.into());
        header.set_uid(node.header.uid.into());
        header.set_gid(node.header.gid.into());
        header.set_size(0);
        match &node.inner {
            InnerNode::File(file) => {
                header.set_size(file.file_len() as u64);
                tar.append_data(&mut header, path, self.content(file, last)?)?;
            }
            InnerNode::Symlink(link) => {
                header.set_entry_type(EntryType::Symlink);
                tar.append_link(&mut header, path, &link.link)?;
            }
            other => {
                let is_folder = matches!(other, InnerNode::Dir(_));
                header.set_entry_type(if is_folder {
                    EntryType::Directory
                } else {
                    EntryType::Fifo
                });
                tar.append_data(&mut header, path, io::empty())?;
            }
        }
        Ok(())
    }
}

/// Fails where its reader ends early, since a short file would shift all that follows it in the tar stream.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            count => Ok(count),
        }
    }
}
