//! An image archive in a file. A plain one is indexed by seeking, so its layers are read in parallel.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::layout::{self, LayoutFiles, relative};
use super::tar::{Kind, Member, Walker};
use super::unpack::Compression;
use super::{Delivery, Layer, Source, SourceOptions, Store, Stream};
use crate::base::path;

const MAX_MEMBERS: usize = 1 << 20;
const MAX_LINK_HOPS: usize = 8;
pub const NOT_AN_ARCHIVE: &str =
    "it is not a complete image archive; make one with `docker save`, skopeo or crane";

/// What an archive holds under each name. Docker stores a repeated layer as a link to its first copy.
pub struct Members<T> {
    files: HashMap<String, T>,
    links: HashMap<String, String>,
}

impl<T> Members<T> {
    pub fn new() -> Self {
        Self {
            files: HashMap::new(),
            links: HashMap::new(),
        }
    }

    /// Records a link, or a file with the value that `read` gives for it.
    pub fn add(&mut self, member: &Member, read: impl FnOnce() -> Result<T>) -> Result<()> {
        ensure!(
            self.files.len() + self.links.len() < MAX_MEMBERS,
            "it holds over {MAX_MEMBERS} files"
        );
        let name = relative(&member.path);
        match &member.kind {
            Kind::File => drop(self.files.insert(name, read()?)),
            Kind::Symlink(to) => drop(
                self.links
                    .insert(name, relative(&path::join(path::parent(&member.path), to))),
            ),
            Kind::Hardlink(to) => drop(self.links.insert(name, relative(to))),
            Kind::Directory | Kind::Sparse | Kind::Other => {}
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let chain =
            std::iter::successors(Some(name), |name| self.links.get(*name).map(String::as_str));
        chain
            .take(MAX_LINK_HOPS)
            .find_map(|name| self.files.get(name))
    }
}

struct Indexed {
    file: File,
    stamp: String,
    /// Offset and size.
    members: Members<(u64, u64)>,
}

struct Slice<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Slice<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Indexed {
    fn slice(&self, name: &str) -> Option<impl Read + Send + use<'_>> {
        self.members.get(name).map(|&(offset, size)| {
            Slice {
                file: &self.file,
                offset,
            }
            .take(size)
        })
    }
}

impl LayoutFiles for Indexed {
    fn size(&self, name: &str) -> Option<u64> {
        self.members.get(name).map(|&(_, size)| size)
    }

    fn document(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.slice(name)
            .map(|slice| layout::read_document(slice, name))
            .transpose()
    }
}

impl Store for Indexed {
    fn open<'a>(&'a self, layer: &Layer) -> Result<Box<dyn Read + Send + 'a>> {
        Ok(Box::new(self.slice(&layer.name).with_context(|| {
            format!("{} is missing from the archive", layer.name)
        })?))
    }

    fn stamp(&self, layer: &Layer) -> Option<String> {
        Some(format!("{}:{}", self.stamp, layer.name))
    }
}

fn index(input: BufReader<&File>, length: u64) -> Result<Members<(u64, u64)>> {
    let mut members = Members::new();
    let mut walker = Walker::new(input);
    while let Some(member) = walker.next()? {
        let offset = walker.position();
        ensure!(
            offset.saturating_add(member.size) <= length,
            "it is truncated inside {}",
            member.path
        );
        members.add(&member, || Ok((offset, member.size)))?;
        walker.seek_past_body()?;
    }
    Ok(members)
}

pub fn open(path: &Path, tag: Option<&str>, options: &SourceOptions) -> Result<Source> {
    let file = File::open(path)
        .with_context(|| format!("cannot open {}; check the path", path.display()))?;
    let metadata = file.metadata()?;
    let description = format!("archive {}", path.display());
    ensure!(
        !metadata.is_dir(),
        "{} is a folder, not an archive; for a layout, use oci:DIR[:TAG]",
        path.display()
    );
    if !metadata.is_file() {
        return Ok(Source {
            description,
            delivery: Delivery::Streamed(Stream::of(file, tag, None, None)),
        });
    }
    let stamp = layout::stamp(&metadata);
    let mut input = BufReader::new(&file);
    if Compression::sniff(input.fill_buf()?) != Compression::None {
        let stream = Stream::of(File::open(path)?, tag, Some(stamp), Some(metadata.len()));
        return Ok(Source {
            description,
            delivery: Delivery::Streamed(stream),
        });
    }
    let members = index(input, metadata.len()).context(NOT_AN_ARCHIVE)?;
    let archive = Indexed {
        file,
        stamp,
        members,
    };
    let manifest = layout::resolve(&archive, tag, &options.platform)?;
    Ok(Source {
        description,
        delivery: Delivery::Stored(manifest, Box::new(archive)),
    })
}
