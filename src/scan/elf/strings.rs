//! Text inside a binary that tells how it was built and what it opens.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use goblin::elf::ProgramHeader;
use goblin::elf::program_header::PT_LOAD;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

const MAX_HITS: usize = 64;
const MAX_PAYLOADS: u32 = 64;
/// Markers are looked for only this far into a file. What bears one is small.
const MARKED_PART: u64 = 32 << 20;

static COMPILER: LazyLock<Finder<'_>> =
    LazyLock::new(|| Finder::new(b"Cuda compilation tools, release "));
static LIBRARY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b".so"));
static NUMPY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"numpy."));
static FATBIN_NAMES: LazyLock<[(CodeSection, Finder<'_>); 3]> = LazyLock::new(|| {
    [
        (CodeSection::Nvidia, Finder::new(b".nv_fatbin\0")),
        (CodeSection::Relocatable, Finder::new(b"__nv_relfatbin\0")),
        (CodeSection::Amd, Finder::new(b".hip_fatbin\0")),
    ]
});

static NOT_COMPILED: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"ot compiled with "));
static OPENCL_VENDORS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"/etc/OpenCL/vendors"));

/// A section that holds GPU code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeSection {
    Nvidia,
    /// NVIDIA's code as it was before nvlink linked it.
    Relocatable,
    Amd,
}

/// What a text in a binary says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Marker {
    /// It has the message with which a build for CPUs refuses a GPU's tensors.
    NotCompiledForGpus,
    /// OpenCL's loader is linked into it.
    OpenClLoader,
    /// It has the message with which NumPy 1's `import_array` gives up as the module starts.
    ImportsArrays,
}

/// Which NumPy's C interface an extension was compiled against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NumpyAbi {
    #[default]
    None,
    /// It knows only `numpy.core`.
    One,
    /// It also knows `numpy._core`, and so works with both.
    Two,
}

pub struct Strings {
    loaded: Vec<Range<u64>>,
    compilers: Vec<(u64, (u32, u32))>,
    payloads_searched: u32,
    /// Section names may lie anywhere in a large file, so the places of the few names that matter are noted instead.
    fatbin_names: BTreeSet<(CodeSection, u64)>,
    mentions: BTreeSet<String>,
    numpy: NumpyAbi,
    markers: BTreeSet<Marker>,
    cubin_release: Option<u8>,
}

/// Where matches start among the first `length` bytes.
pub fn hits<'a>(
    finder: &'a Finder<'_>,
    bytes: &'a [u8],
    length: usize,
) -> impl Iterator<Item = usize> + 'a {
    finder.find_iter(&bytes[..bytes.len().min(length + finder.needle().len() - 1)])
}

impl Strings {
    pub fn new(segments: &[ProgramHeader]) -> Self {
        let loaded = segments
            .iter()
            .filter(|s| s.p_type == PT_LOAD)
            .map(|s| s.p_offset..s.p_offset.saturating_add(s.p_filesz))
            .collect();
        Self {
            loaded,
            compilers: Vec::new(),
            payloads_searched: 0,
            fatbin_names: BTreeSet::new(),
            mentions: BTreeSet::new(),
            numpy: NumpyAbi::None,
            markers: BTreeSet::new(),
            cubin_release: None,
        }
    }

    /// Searches the first `length` of `bytes`, which lie at `offset` in the file.
    pub fn search(&mut self, offset: u64, bytes: &[u8], length: usize) {
        let end = offset + length as u64;
        if !self
            .loaded
            .iter()
            .any(|segment| segment.start <= offset && end <= segment.end)
        {
            for (section, name) in FATBIN_NAMES.iter() {
                let places = hits(name, bytes, length).take(MAX_HITS);
                self.fatbin_names
                    .extend(places.map(|at| (*section, offset + at as u64)));
            }
        }
        if !self.loaded.is_empty()
            && !self
                .loaded
                .iter()
                .any(|segment| segment.start < end && offset < segment.end)
        {
            return;
        }
        self.search_compiler(offset, bytes, length);
        if offset < MARKED_PART {
            self.search_markers(bytes, length);
        }
        // A name is found by its end, so the search runs into the lookahead to catch one that starts before it.
        for at in hits(&LIBRARY, bytes, length + 128).take(4096) {
            if self.mentions.len() < MAX_HITS {
                self.mentions
                    .extend(library_name(bytes, at).map(str::to_owned));
            }
        }
        for at in hits(&NUMPY, bytes, length) {
            let rest = &bytes[at + NUMPY.needle().len()..];
            if rest.starts_with(b"_core") {
                self.numpy = NumpyAbi::Two;
            } else if rest.starts_with(b"core.multiarray failed to import") {
                self.markers.insert(Marker::ImportsArrays);
            } else if rest.starts_with(b"core._multiarray_umath\0")
                || rest.starts_with(b"core.multiarray\0")
            {
                self.numpy = self.numpy.max(NumpyAbi::One);
            }
        }
    }

    fn search_markers(&mut self, bytes: &[u8], length: usize) {
        for at in hits(&NOT_COMPILED, bytes, length) {
            let rest = &bytes[at + NOT_COMPILED.needle().len()..];
            if rest.starts_with(b"CUDA") || rest.starts_with(b"GPU") {
                self.markers.insert(Marker::NotCompiledForGpus);
            }
        }
        if hits(&OPENCL_VENDORS, bytes, length).next().is_some() {
            self.markers.insert(Marker::OpenClLoader);
        }
    }

    pub fn cubin_release(&self) -> Option<u8> {
        self.cubin_release
    }

    pub fn markers(&self) -> Vec<Marker> {
        self.markers.iter().copied().collect()
    }

    pub fn wants_payload(&self) -> bool {
        self.payloads_searched < MAX_PAYLOADS
    }

    pub fn search_payload(&mut self, offset: u64, bytes: &[u8]) {
        self.payloads_searched += 1;
        self.cubin_release = self.cubin_release.or_else(|| cubin_release(bytes));
        self.search_compiler(offset, bytes, bytes.len());
    }

    fn search_compiler(&mut self, offset: u64, bytes: &[u8], length: usize) {
        let release = |at: usize| {
            let rest = &bytes[at + COMPILER.needle().len()..];
            let text = &rest[..rest.iter().take(6).position(|byte| *byte == b',')?];
            let (major, minor) = str::from_utf8(text).ok()?.split_once('.')?;
            Some((
                offset + at as u64,
                (major.parse().ok()?, minor.parse().ok()?),
            ))
        };
        if self.compilers.len() < 4 * MAX_HITS {
            self.compilers
                .extend(hits(&COMPILER, bytes, length).find_map(release));
        }
    }

    /// The first release named at a place that `counts`.
    pub fn compiler(&self, counts: impl Fn(u64) -> bool) -> Option<(u32, u32)> {
        self.compilers
            .iter()
            .find(|(offset, _)| counts(*offset))
            .map(|(_, release)| *release)
    }

    /// Whether the name of a section starts at an offset.
    pub fn is_fatbin_name(&self, section: CodeSection, offset: u64) -> bool {
        self.fatbin_names.contains(&(section, offset))
    }

    pub fn numpy(&self) -> NumpyAbi {
        self.numpy
    }

    pub fn into_mentions(self) -> Vec<String> {
        self.mentions.into_iter().collect()
    }
}

/// The NVIDIA library whose name has `.so` at `dot`, if that name ends a C string or a sentence.
fn library_name(bytes: &[u8], dot: usize) -> Option<&str> {
    let stem = bytes[..dot]
        .iter()
        .rev()
        .take(48)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
        .count();
    // A compiler may build a short name in code, and then only a message has it whole.
    let unversioned = str::from_utf8(&bytes[dot - stem..dot + 3]).ok()?;
    let after = &bytes[dot + 3..];
    if matches!(unversioned, "libcublas.so" | "libcudnn.so")
        && (after.starts_with(b"\0") || after.starts_with(b". "))
    {
        return Some(unversioned);
    }
    let version = after
        .iter()
        .take(16)
        .take_while(|byte| byte.is_ascii_digit() || **byte == b'.')
        .count();
    let end = dot + 3 + version;
    let name = str::from_utf8(&bytes[dot - stem..end]).ok()?;
    let is_nvidia = ["libcu", "libnv", "libnccl"]
        .iter()
        .any(|start| name.starts_with(start))
        && !name.starts_with("libcurl");
    // Any other name with no version is mostly a piece of a longer one.
    let is_whole = bytes[end - 1].is_ascii_digit();
    (is_nvidia && is_whole && bytes.get(end) == Some(&0)).then_some(name)
}

/// Up to CUDA 12.7, a cubin's `e_version` is its toolkit's release: 118 for 11.8. LZ4 leaves those bytes as they are.
fn cubin_release(entry: &[u8]) -> Option<u8> {
    const ABI_7: &[u8] = b"\x7fELF\x02\x01\x01\x33\x07";
    const TYPE_AND_MACHINE: &[u8] = b"\x02\x00\xbe\x00";
    let start = &entry[..entry.len().min(1024)];
    let header = start
        .get(memchr::memmem::find(start, ABI_7)?..)?
        .get(..32)?;
    let release =
        *header.get(memchr::memmem::find(header, TYPE_AND_MACHINE)? + TYPE_AND_MACHINE.len())?;
    (80..130).contains(&release).then_some(release)
}
