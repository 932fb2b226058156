//! The bytes of one cache entry: a format tag, a checksum, then postcard.
//!
//! On disk an entry is not compressed. That would halve its size, and unpacking it would be a sixth of a warm run.

use anyhow::Result;
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::base::stored;

const TAG: &[u8] = b"imagelint cache 3\n";
const HEADER: usize = TAG.len() + size_of::<u64>();
/// Entries with this tag were written by a redactor that missed many secrets.
const LEAKY_TAG: &[u8] = b"imagelint cache 1\n";
/// More than the facts of any layer that a scan accepts.
const MAX_DECODED: usize = 2 << 30;

/// It covers the name too, so that an entry under the wrong name is a miss.
fn checksum(name: &str, payload: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(payload, xxh3_64(name.as_bytes())).to_le_bytes()
}

/// Whether a stored entry may hold secrets.
pub fn is_leaky(path: &std::path::Path) -> bool {
    use std::io::Read;
    let mut tag = [0; LEAKY_TAG.len()];
    std::fs::File::open(path)
        .and_then(|mut file| file.read_exact(&mut tag))
        .is_ok()
        && tag == LEAKY_TAG
}

pub fn encode<T: Serialize>(name: &str, value: &T) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(HEADER + stored::size(value)?);
    bytes.resize(HEADER, 0);
    let mut bytes = postcard::to_extend(value, bytes)?;
    let (header, payload) = bytes.split_at_mut(HEADER);
    header.copy_from_slice(&[TAG, &checksum(name, payload)].concat());
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(name: &str, bytes: &Bytes) -> Option<T> {
    bytes
        .strip_prefix(TAG)?
        .split_first_chunk()
        .filter(|(sum, payload)| **sum == checksum(name, payload))?;
    stored::decode(&bytes.slice(HEADER..))
}

/// An entry as it travels to a shared cache.
pub fn packed(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(bytes, 1)?)
}

pub fn unpacked(packed: &[u8]) -> Option<Bytes> {
    Some(zstd::bulk::decompress(packed, MAX_DECODED).ok()?.into())
}
