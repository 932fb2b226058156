//! Files that are never seen half-written.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// How the name of a file starts while it is being written.
pub const TEMPORARY: &str = ".imagelint-tmp";

/// Writes beside `path` and renames. A link, a pipe or a device such as `/dev/stdout` is written through.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // The usual mode, not a temporary file's private one: in CI another user often reads it.
    let mut file =
        tempfile::Builder::new().prefix(TEMPORARY).permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
