//! Facts kept between runs.
//!
//! Each entry is one file, written under a temporary name and renamed, so runs share the folder without a lock.
//! Nothing here can fail a run: an entry that cannot be read is a miss, and one that cannot be written is dropped.

mod entry;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::Digest;
use crate::host::{TEMPORARY, write_whole};
use crate::source::Artifacts;

const FOLDER: &str = "facts";
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# imagelint can rebuild everything in this folder.\n# Format 2.\n";
/// A temporary file this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
const DISK_BLOCK: u64 = 4096;

pub struct Cache {
    dir: PathBuf,
    limit: u64,
    /// Part of every key, so that one scanner never sees another's entries.
    scanner: String,
    shared: Option<Artifacts>,
    has_written: AtomicBool,
    troubles: Troubles,
}

/// The first failure of each kind of access, after which it is not tried again.
#[derive(Default)]
struct Troubles {
    writing: OnceLock<String>,
    reading_shared: OnceLock<String>,
    writing_shared: OnceLock<String>,
}

fn attempt<T>(
    trouble: &OnceLock<String>,
    context: &str,
    access: impl FnOnce() -> Result<T>,
) -> Option<T> {
    let outcome = trouble.get().is_none().then(access)?;
    outcome
        .map_err(|error| trouble.set(format!("{context}: {error:#}")))
        .ok()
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
    Some(
        etcetera::choose_base_strategy()
            .ok()?
            .cache_dir()
            .join("imagelint"),
    )
}

impl Cache {
    pub fn new(dir: &Path, limit: u64, scanner: String, shared: Option<Artifacts>) -> Self {
        let cache = Self {
            dir: dir.join(FOLDER),
            limit,
            scanner,
            shared,
            has_written: AtomicBool::new(false),
            troubles: Default::default(),
        };
        cache.remove_leaky_entries();
        cache
    }

    /// The folder's tag says whether this has been done, so that only the first run looks at every entry.
    fn remove_leaky_entries(&self) {
        let tag = self.dir.join("CACHEDIR.TAG");
        if !self.dir.is_dir() || fs::read_to_string(&tag).is_ok_and(|text| text == TAG) {
            return;
        }
        let mut is_done = true;
        for file in self
            .stored()
            .iter()
            .filter(|file| entry::is_leaky(&file.path))
        {
            is_done &= fs::remove_file(&file.path).is_ok();
        }
        if is_done {
            let _ = fs::write(tag, TAG);
        }
    }

    fn name(&self, key: &str) -> String {
        Digest::sha256(format!("{}\n{key}", self.scanner).as_bytes())
            .hex()
            .to_owned()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let name = self.name(key);
        let path = self.dir.join(&name);
        let value = entry::decode(&name, &fs::read(&path).ok()?.into())?;
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(value)
    }

    pub fn put<T: Serialize>(&self, key: &str, value: &T) {
        let name = self.name(key);
        if let Ok(bytes) = entry::encode(&name, value) {
            self.store(&name, &bytes);
        }
    }

    /// Looks in the shared cache, and keeps a copy of what it finds.
    pub fn get_shared<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let name = self.name(key);
        let shared = self.shared.as_ref()?;
        let packed = attempt(
            &self.troubles.reading_shared,
            "cannot read the shared cache",
            || shared.get(&name),
        )??;
        let bytes = entry::unpacked(&packed)?;
        entry::decode(&name, &bytes).inspect(|_| self.store(&name, &bytes))
    }

    /// Stores a value both here and in the shared cache.
    pub fn put_shared<T: Serialize>(&self, key: &str, value: &T) {
        let name = self.name(key);
        let Ok(bytes) = entry::encode(&name, value) else {
            return;
        };
        self.store(&name, &bytes);
        if let Some(shared) = &self.shared {
            attempt(
                &self.troubles.writing_shared,
                "cannot write to the shared cache",
                || shared.put(&name, &entry::packed(&bytes)?),
            );
        }
    }

    fn store(&self, name: &str, bytes: &[u8]) {
        self.has_written.store(true, Relaxed);
        attempt(
            &self.troubles.writing,
            &format!("cannot write to the cache in {}", self.dir.display()),
            || {
                if !self.dir.is_dir() {
                    fs::create_dir_all(&self.dir)?;
                    fs::write(self.dir.join("CACHEDIR.TAG"), TAG)?;
                }
                Ok(write_whole(&self.dir.join(name), bytes)?)
            },
        );
    }

    /// The files that this module made, and no others.
    fn stored(&self) -> Vec<Stored> {
        let ours = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let metadata = file.metadata().ok()?;
            let used = metadata.modified().ok()?;
            let is_entry = name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_abandoned =
                name.starts_with(TEMPORARY) && used.elapsed().is_ok_and(|age| age > ABANDONED);
            (is_entry || is_abandoned).then(|| Stored {
                path: file.path(),
                bytes: metadata.len().next_multiple_of(DISK_BLOCK),
                used,
            })
        };
        fs::read_dir(&self.dir)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(ours)
            .collect()
    }

    pub fn usage(&self) -> Usage {
        let stored = self.stored();
        Usage {
            entries: stored.len(),
            bytes: stored.iter().map(|file| file.bytes).sum(),
        }
    }

    /// Ends a run: drops the least recently used entries that exceed the limit, and says what went wrong in it.
    pub fn finish(&self) -> Vec<String> {
        let mut stored = Vec::new();
        if self.has_written.load(Relaxed) {
            stored = self.stored();
        }
        let mut total = 0;
        stored.sort_by_key(|file| std::cmp::Reverse(file.used));
        for file in stored {
            total += file.bytes;
            if total > self.limit {
                let _ = fs::remove_file(file.path);
            }
        }
        let Troubles {
            writing,
            reading_shared,
            writing_shared,
        } = &self.troubles;
        [writing, reading_shared, writing_shared]
            .into_iter()
            .filter_map(OnceLock::get)
            .cloned()
            .collect()
    }

    pub fn clean(&self) -> Result<()> {
        self.stored()
            .iter()
            .try_for_each(|file| match fs::remove_file(&file.path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
                other => other.with_context(|| format!("cannot remove {}", file.path.display())),
            })
    }
}
