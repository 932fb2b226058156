//! glibc's `/etc/ld.so.cache`.

use std::ffi::CStr;
use std::io::Read;

use anyhow::Result;

use super::facts::CachedLibrary;
use super::{Content, read_start};

const MAX_SIZE: u64 = 16 << 20;
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";

pub fn scan(body: impl Read) -> Result<Content> {
    // The loader, too, goes on without a cache that it cannot read.
    Ok(Content::LdCache(
        parse(&read_start(body, MAX_SIZE)?).unwrap_or_default(),
    ))
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

fn parse(mut bytes: &[u8]) -> Option<Vec<CachedLibrary>> {
    // Before glibc 2.32 a table in the old format comes first.
    if bytes.starts_with(OLD_MAGIC) {
        bytes = bytes.get((16 + word(bytes, 12)? * 12).next_multiple_of(8)..)?;
    }
    if !bytes.starts_with(MAGIC) {
        return None;
    }
    let count = word(bytes, 20)?;
    let string = |offset: usize| {
        let rest = bytes.get(offset..)?;
        Some(
            CStr::from_bytes_until_nul(&rest[..rest.len().min(4096)])
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    };
    let entries = bytes.get(48..48 + count * 24)?.as_chunks::<24>().0;
    let for_any_cpu = entries.iter().filter(|entry| entry[16..] == [0; 8]);
    let library = |entry: &[u8; 24]| {
        Some(CachedLibrary {
            flags: word(entry, 0)? as u32,
            soname: string(word(entry, 4)?)?,
            path: string(word(entry, 8)?)?,
        })
    };
    for_any_cpu.map(library).collect()
}
