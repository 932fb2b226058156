//! Walks a tar stream. The `tar` crate decodes the headers; the walk is ours so that extension records are bounded and
//! split by length, and so that a body is skipped without being copied.

use std::io::{self, BufRead, Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use tar::{EntryType, Header};

const BLOCK: u64 = 512;
const MAX_EXTENSION: u64 = 1 << 20;
const MAX_PATH: usize = 16 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink(String),
    Hardlink(String),
    /// A file whose body leaves out its holes.
    Sparse,
    /// A device or a pipe.
    Other,
}

#[derive(Debug)]
pub struct Member {
    pub path: String,
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
}

/// What GNU and pax records say about the next header.
#[derive(Default)]
struct Extensions {
    path: Option<String>,
    sparse_path: Option<String>,
    link: Option<String>,
    size: Option<u64>,
    uid: Option<u64>,
    gid: Option<u64>,
    sparse: bool,
}

impl Extensions {
    fn read_pax(&mut self, mut records: &[u8]) -> Option<()> {
        while records.first().is_some_and(|byte| *byte != 0) {
            let space = memchr::memchr(b' ', records)?;
            let length: usize = str::from_utf8(&records[..space]).ok()?.parse().ok()?;
            let record = records.get(space + 1..length.checked_sub(1)?)?;
            let equals = memchr::memchr(b'=', record)?;
            let key = &record[..equals];
            let value = name(&record[equals + 1..]);
            self.sparse |= key.starts_with(b"GNU.sparse.");
            match key {
                b"path" => self.path = Some(value),
                b"GNU.sparse.name" => self.sparse_path = Some(value),
                b"linkpath" => self.link = Some(value),
                b"size" => self.size = Some(value.parse().ok()?),
                b"uid" => self.uid = value.parse().ok(),
                b"gid" => self.gid = value.parse().ok(),
                _ => {}
            }
            records = records.get(length..)?;
        }
        Some(())
    }
}

/// Names are bytes. Those that are not UTF-8 are escaped, so that different names stay different.
fn name(bytes: &[u8]) -> String {
    let bytes = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Yields members in turn. Reading from the walker reads the current member's body.
pub struct Walker<R> {
    input: R,
    position: u64,
    body_left: u64,
}

impl<R: BufRead> Walker<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            position: 0,
            body_left: 0,
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn next(&mut self) -> Result<Option<Member>> {
        let mut extensions = Extensions::default();
        loop {
            let Some(header) = self.header()? else {
                return Ok(None);
            };
            let kind = header.entry_type();
            let size = header.entry_size().context("a tar header has a bad size")?;
            match kind {
                EntryType::GNULongName => extensions.path = Some(name(&self.extension(size)?)),
                EntryType::GNULongLink => extensions.link = Some(name(&self.extension(size)?)),
                EntryType::XHeader => extensions
                    .read_pax(&self.extension(size)?)
                    .context("a pax record is damaged")?,
                EntryType::XGlobalHeader => self.body_left = size,
                _ => {
                    return self
                        .member(&header, extensions.size.unwrap_or(size), extensions)
                        .map(Some);
                }
            }
        }
    }

    fn member(&mut self, header: &Header, size: u64, extensions: Extensions) -> Result<Member> {
        let path = extensions
            .sparse_path
            .or(extensions.path)
            .unwrap_or_else(|| name(&header.path_bytes()));
        let link = extensions
            .link
            .unwrap_or_else(|| name(&header.link_name_bytes().unwrap_or_default()));
        ensure!(
            path.len().max(link.len()) <= MAX_PATH,
            "a path is longer than {MAX_PATH} bytes"
        );
        let (kind, size) = match header.entry_type() {
            EntryType::Directory => (Kind::Directory, 0),
            EntryType::Symlink => (Kind::Symlink(link), 0),
            EntryType::Link => (Kind::Hardlink(link), 0),
            EntryType::Char | EntryType::Block | EntryType::Fifo => (Kind::Other, 0),
            EntryType::GNUSparse => {
                let mut more = header.as_gnu().is_some_and(|gnu| gnu.is_extended());
                while more {
                    more = self.block()?.context("the tar stream is truncated")?[504] == 1;
                }
                (Kind::Sparse, size)
            }
            _ if extensions.sparse => (Kind::Sparse, size),
            _ if path.ends_with('/') => (Kind::Directory, size),
            _ => (Kind::File, size),
        };
        self.body_left = size;
        let id = |pax: Option<u64>, plain: io::Result<u64>| pax.or(plain.ok()).unwrap_or(0) as u32;
        let uid = id(extensions.uid, header.uid());
        let gid = id(extensions.gid, header.gid());
        Ok(Member {
            path,
            kind,
            size,
            mode: header.mode().unwrap_or(0),
            uid,
            gid,
        })
    }

    fn extension(&mut self, size: u64) -> Result<Vec<u8>> {
        ensure!(
            size <= MAX_EXTENSION,
            "a tar extension record is over 1 MiB"
        );
        self.body_left = size;
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn header(&mut self) -> Result<Option<Header>> {
        skip(self, u64::MAX)?;
        // Some builders leave out the padding after the last file, and runtimes accept that.
        self.position += skip(
            &mut self.input,
            self.position.next_multiple_of(BLOCK) - self.position,
        )?;
        let start = self.position;
        let Some(block) = self.block()?.filter(|block| *block != [0; 512]) else {
            return Ok(None);
        };
        let header = Header::from_byte_slice(&block).clone();
        let sum = |bytes: &[u8]| bytes.iter().map(|byte| u32::from(*byte)).sum::<u32>();
        if header.cksum().ok() != Some(sum(&block) - sum(&block[148..156]) + 8 * u32::from(b' ')) {
            ensure!(start == 0, "the tar header at byte {start} is corrupt");
            bail!("it does not start with a tar header");
        }
        Ok(Some(header))
    }

    fn block(&mut self) -> Result<Option<[u8; 512]>> {
        let mut block = [0; 512];
        let length = io::copy(&mut self.input.by_ref().take(BLOCK), &mut &mut block[..])?;
        if length < BLOCK && block != [0; 512] {
            ensure!(self.position == 0, "the tar stream is truncated");
            bail!("it does not start with a tar header");
        }
        self.position += length;
        Ok((length == BLOCK).then_some(block))
    }
}

impl<R: BufRead + Seek> Walker<R> {
    pub fn seek_past_body(&mut self) -> Result<()> {
        self.input.seek_relative(self.body_left.try_into()?)?;
        self.position += std::mem::take(&mut self.body_left);
        Ok(())
    }
}

impl<R: BufRead> BufRead for Walker<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.body_left == 0 {
            return Ok(&[]);
        }
        match self.input.fill_buf()? {
            [] => Err(io::Error::new(
                io::ErrorKind::UnexpectedEof,
                "the tar stream is truncated",
            )),
            bytes => Ok(&bytes[..self.body_left.min(bytes.len() as u64) as usize]),
        }
    }

    fn consume(&mut self, count: usize) {
        self.input.consume(count);
        self.position += count as u64;
        self.body_left -= count as u64;
    }
}

impl<R: BufRead> Read for Walker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Passes over up to `count` bytes without copying them, and says how many there were.
pub fn skip(input: &mut (impl BufRead + ?Sized), count: u64) -> io::Result<u64> {
    let mut skipped = 0;
    while skipped < count {
        let step = (input.fill_buf()?.len() as u64).min(count - skipped);
        if step == 0 {
            break;
        }
        input.consume(step as usize);
        skipped += step;
    }
    Ok(skipped)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(bytes: &[u8]) -> Result<Vec<(String, u64)>> {
        let mut walker = Walker::new(bytes);
        let mut found = Vec::new();
        while let Some(member) = walker.next()? {
            found.push((member.path, member.size));
        }
        Ok(found)
    }

    fn archive(pax: &[(&str, &[u8])], stated_size: u64) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        builder.append_pax_extensions(pax.iter().copied()).unwrap();
        let mut header = Header::new_ustar();
        header.set_size(stated_size);
        builder
            .append_data(&mut header, "a", &b"hello"[..])
            .unwrap();
        builder.into_inner().unwrap()
    }

    #[test]
    fn a_newline_in_a_pax_value_does_not_hide_later_records() {
        let bytes = archive(
            &[
                ("SCHILY.xattr.user.x", b"a\nb"),
                ("size", b"5"),
                ("path", b"long/\xffname"),
            ],
            0,
        );
        assert_eq!(members(&bytes).unwrap(), [("long/\\xffname".into(), 5)]);
    }

    #[test]
    fn missing_padding_is_accepted_but_missing_data_is_not() {
        let bytes = archive(&[], 5);
        assert_eq!(members(&bytes[..517]).unwrap(), [("a".into(), 5)]);
        assert!(
            members(&bytes[..516])
                .unwrap_err()
                .to_string()
                .contains("truncated")
        );
    }
}
