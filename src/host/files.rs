//! Reading files that people wrote, and writing files that are never seen half-written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::decode;

const MAX_FILE: u64 = 16 << 20;

/// How the name of a file starts while it is being written.
pub const TEMPORARY: &str = ".imagelint-tmp";

/// Reads and decodes a file that a person wrote; `-` is standard input.
pub fn read_file(path: &Path) -> Result<String> {
    let cannot = || format!("cannot read {}", path.display());
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(cannot)?)
    };
    let mut bytes = Vec::new();
    input
        .take(MAX_FILE + 1)
        .read_to_end(&mut bytes)
        .with_context(cannot)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE,
        "{} is over 16 MiB, too large for a text file of this kind",
        path.display()
    );
    Ok(decode(&bytes))
}

/// Writes beside `path` and renames. A link, a pipe or a device such as `/dev/stdout` is written through.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // The usual mode, not a temporary file's private one: in CI another user often reads it.
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
