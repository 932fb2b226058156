//! A file's dynamic symbols, small enough to cache and quick to search.

use bytes::Bytes;
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STT_FUNC, STT_NOTYPE, Sym};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// In a version index: the symbol is an old version, which only a reference to that version finds.
const HIDDEN: u16 = 0x8000;
/// In an import's flags, beside its version index.
const FUNCTION: u16 = 0x8000;
const MAX_IMPORT_BYTES: usize = 64 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Version {
    pub index: u16,
    pub name: String,
    /// The library that must define it; `None` for a version that this file defines.
    pub file: Option<String>,
    pub weak: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Symbols {
    /// Sorted by index.
    versions: Vec<Version>,
    /// Sorted 8-byte items: 48 bits of a name's hash, then its version index. A report never needs these names.
    #[serde(deserialize_with = "crate::base::stored::in_place")]
    exports: Bytes,
    /// The names of the strong undefined symbols, each ended by a newline. A weak one cannot fail.
    #[serde(deserialize_with = "crate::base::stored::in_place")]
    imports: Bytes,
    import_flags: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    pub name: &'a str,
    pub version: Option<&'a Version>,
    /// Lazy binding would look it up only at its first call.
    pub is_function: bool,
    key: u64,
}

impl<'a> Import<'a> {
    pub fn new(name: &'a str, version: Option<&'a Version>, is_function: bool) -> Self {
        Self {
            name,
            version,
            is_function,
            key: key(name.as_bytes()),
        }
    }
}

fn key(name: &[u8]) -> u64 {
    xxh3_64(name) << 16
}

/// The place of the first export that is not below a key. Hashes spread evenly, so the key says about where that is.
fn first_from(exports: &[[u8; 8]], key: u64) -> usize {
    let is_below = |export: &[u8; 8]| u64::from_le_bytes(*export) < key;
    let guess = ((u128::from(key) * exports.len() as u128) >> 64) as usize;
    let mut reach = 8;
    loop {
        let near = guess.saturating_sub(reach)..exports.len().min(guess + reach);
        if exports[..near.start].last().is_none_or(is_below)
            && !exports.get(near.end).is_some_and(is_below)
        {
            return near.start + exports[near].partition_point(is_below);
        }
        reach *= 4;
    }
}

impl Symbols {
    pub(super) fn new<'a>(
        table: impl Iterator<Item = (&'a [u8], Sym, u16)>,
        mut versions: Vec<Version>,
    ) -> Self {
        let mut exports = Vec::new();
        let mut imports = String::new();
        let mut import_flags = Vec::new();
        for (name, symbol, version) in
            table.filter(|(name, symbol, _)| !name.is_empty() && symbol.st_bind() != STB_LOCAL)
        {
            if symbol.st_shndx != 0 {
                exports.push(key(name) | u64::from(version));
            } else if symbol.st_bind() == STB_GLOBAL && imports.len() < MAX_IMPORT_BYTES {
                let Some(name) = str::from_utf8(name)
                    .ok()
                    .filter(|name| !name.contains('\n'))
                else {
                    continue;
                };
                imports.extend([name, "\n"]);
                let is_function = matches!(symbol.st_type(), STT_FUNC | STT_NOTYPE);
                import_flags.push(version & !HIDDEN | if is_function { FUNCTION } else { 0 });
            }
        }
        exports.sort_unstable();
        versions.sort_by_key(|version| version.index);
        let exports = exports
            .iter()
            .flat_map(|export| export.to_le_bytes())
            .collect::<Vec<u8>>()
            .into();
        Self {
            versions,
            exports,
            imports: imports.into(),
            import_flags,
        }
    }

    /// Indexes 0 and 1 mean no version.
    fn version(&self, index: u16) -> Option<&Version> {
        if index <= 1 {
            return None;
        }
        let found = self
            .versions
            .binary_search_by_key(&index, |version| version.index)
            .ok();
        found.map(|at| &self.versions[at])
    }

    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        let names = str::from_utf8(&self.imports).unwrap_or_default();
        let named = names.split('\n').zip(&self.import_flags);
        named.map(|(name, flags)| {
            Import::new(name, self.version(flags & !FUNCTION), flags & FUNCTION != 0)
        })
    }

    /// The versions that other libraries must define, each with that library's name.
    pub fn needed_versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.versions
            .iter()
            .filter(|version| !version.weak)
            .filter_map(|version| Some((version.file.as_deref()?, version.name.as_str())))
    }

    pub fn defined_versions(&self) -> impl Iterator<Item = &str> {
        self.versions
            .iter()
            .filter(|version| version.file.is_none())
            .map(|version| version.name.as_str())
    }

    /// glibc only warns about a library that has no versions at all.
    pub fn accepts_version(&self, name: &str) -> bool {
        self.defined_versions().next().is_none()
            || self.defined_versions().any(|defined| defined == name)
    }

    /// Whether a definition here satisfies `import`, by the rules of glibc's `check_match`.
    pub fn provides(&self, import: &Import<'_>) -> bool {
        let exports = self.exports.as_chunks::<8>().0;
        let first = first_from(exports, import.key);
        let named = exports[first..]
            .iter()
            .map(|export| u64::from_le_bytes(*export))
            .take_while(|export| export >> 16 == import.key >> 16);
        named.map(|export| export as u16).any(|index| {
            let is_hidden = index & HIDDEN != 0;
            let index = index & !HIDDEN;
            match (import.version, self.version(index)) {
                (Some(wanted), Some(defined)) => wanted.name == defined.name,
                (Some(_), None) => !is_hidden,
                (None, _) => !is_hidden || index <= 2,
            }
        })
    }
}
