//! Facts kept between runs.
//!
//! Each entry is one file, written under a temporary name and renamed, so runs share the folder without a lock.
//! Nothing here can fail a run: an entry that cannot be read is a miss, and one that cannot be written is dropped.

mod entry;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::source::Digest;

const FOLDER: &str = "facts";
const TEMPORARY: &str = ".tmp";
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# imagelint can rebuild everything in this folder.\n";
/// A temporary file this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
const DISK_BLOCK: u64 = 4096;

pub struct Cache {
    dir: PathBuf,
    limit: u64,
    /// Part of every key, so that one scanner never sees another's entries.
    scanner: String,
    /// How the first write went, if there was one.
    written: OnceLock<Result<(), String>>,
}

pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

pub fn default_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("imagelint"))
}

impl Cache {
    pub fn new(dir: &Path, limit: u64, scanner: String) -> Self {
        Self { dir: dir.join(FOLDER), limit, scanner, written: OnceLock::new() }
    }

    fn name(&self, key: &str) -> String {
        Digest::sha256(format!("{}\n{key}", self.scanner).as_bytes()).hex().to_owned()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let name = self.name(key);
        let path = self.dir.join(&name);
        let value = entry::decode(&name, &fs::read(&path).ok()?)?;
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(value)
    }

    pub fn put<T: Serialize>(&self, key: &str, value: &T) {
        let outcome = self
            .write(&self.name(key), value)
            .map_err(|error| format!("cannot write to the cache in {}: {error:#}", self.dir.display()));
        let _ = self.written.set(outcome);
    }

    fn write<T: Serialize>(&self, name: &str, value: &T) -> Result<()> {
        if !self.dir.is_dir() {
            fs::create_dir_all(&self.dir)?;
            fs::write(self.dir.join("CACHEDIR.TAG"), TAG)?;
        }
        // The usual mode, not a temporary file's private one: a CI cache is often restored by another user.
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().prefix(TEMPORARY).permissions(mode).tempfile_in(&self.dir)?;
        file.write_all(&entry::encode(name, value)?)?;
        Ok(file.persist(self.dir.join(name)).map(drop)?)
    }

    /// The files that this module made, and no others.
    fn stored(&self) -> Vec<Stored> {
        let ours = |file: fs::DirEntry| {
            let (name, metadata) = (file.file_name().into_string().ok()?, file.metadata().ok()?);
            let used = metadata.modified().ok()?;
            let is_entry = name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_abandoned = name.starts_with(TEMPORARY) && used.elapsed().is_ok_and(|age| age > ABANDONED);
            (is_entry || is_abandoned).then(|| Stored {
                path: file.path(),
                bytes: metadata.len().next_multiple_of(DISK_BLOCK),
                used,
            })
        };
        fs::read_dir(&self.dir).into_iter().flatten().flatten().filter_map(ours).collect()
    }

    pub fn usage(&self) -> Usage {
        let stored = self.stored();
        Usage { entries: stored.len(), bytes: stored.iter().map(|file| file.bytes).sum() }
    }

    /// Ends a run: drops the least recently used entries that exceed the limit, and says if writing failed.
    pub fn finish(&self) -> Result<(), String> {
        let Some(outcome) = self.written.get() else { return Ok(()) };
        let (mut stored, mut total) = (self.stored(), 0);
        stored.sort_by_key(|file| std::cmp::Reverse(file.used));
        for file in stored {
            total += file.bytes;
            if total > self.limit {
                let _ = fs::remove_file(file.path);
            }
        }
        outcome.clone()
    }

    pub fn clean(&self) -> Result<()> {
        self.stored().iter().try_for_each(|file| match fs::remove_file(&file.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot remove {}", file.path.display())),
        })
    }
}
