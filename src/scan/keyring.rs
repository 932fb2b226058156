//! Which keys an apt keyring holds.

use std::io::Read;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Content, read_start};

const MAX_SIZE: u64 = 1 << 20;
/// An OpenPGP subpacket of 9 bytes and type 16 names a signature's issuer, and every key signs itself.
const ISSUER: &[u8] = b"\x09\x10";

pub fn is_keyring(path: &str) -> bool {
    ["/etc/apt/", "/usr/share/keyrings/"]
        .iter()
        .any(|dir| path.starts_with(dir))
        && [".gpg", ".asc", ".pgp"]
            .iter()
            .any(|end| path.ends_with(end))
}

pub fn scan(body: impl Read) -> Result<Content> {
    let mut bytes = read_start(body, MAX_SIZE)?;
    if bytes.starts_with(b"-----BEGIN") {
        bytes = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| BASE64_STANDARD.decode(line.trim_ascii()).ok())
            .flatten()
            .collect();
    }
    let ids = memchr::memmem::find_iter(&bytes, ISSUER)
        .filter_map(|at| bytes.get(at + 2..at + 10))
        .map(hex::encode);
    Ok(Content::Keyring(
        ids.collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect(),
    ))
}
