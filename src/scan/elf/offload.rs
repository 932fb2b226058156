//! AMD's GPU code in a binary: clang's offload bundles, or the note that says where they were moved to.
//!
//! A bundle starts at a multiple of 4096, and lists its entries first, so payloads are skipped. Numbers are
//! little-endian. A plain one has its magic, a count, and for each entry an offset, a size, and an id with its length.
//! A compressed one has `CCOB`, a version, a method and sizes, and then a plain one as a stream.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::fatbin::number;
use super::input::ElfStream;
use super::strings::hits;
use crate::gpu::{Bundles, TargetId};

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
const ALIGNMENT: u64 = 4096;
/// A bundle's list of entries. The longest that was seen, with 27 targets, takes a tenth of this.
const MAX_LIST: usize = 16 << 10;
/// The compressed bytes that are read to get that list. zstd gives nothing before a block ends, which is within 128 KiB.
const MAX_COMPRESSED_START: usize = 160 << 10;
/// zstd sets a window of this many bits aside, but only the part that is written to takes memory.
const MAX_WINDOW_BITS: u32 = 30;
const MAX_BUNDLES: usize = 65_536;
const MAX_SETS: usize = 256;
/// As the kpack runtime has it.
const MAX_REFERENCE: usize = 64 << 10;
const MAX_REFERENCE_TRIES: u32 = 8;

/// A MessagePack map of two entries, by either of its keys.
static REFERENCE: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| {
    [
        Finder::new(b"\x82\xb2kpack_search_paths"),
        Finder::new(b"\x82\xabkernel_name"),
    ]
});

/// What stands in a binary whose bundles were moved into kpack files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KpackReference {
    /// Its name in those files.
    pub kernel_name: String,
    /// From the binary's folder, with `@GFXARCH@` for a target.
    pub kpack_search_paths: Vec<String>,
}

/// What has been found so far in one file.
#[derive(Default)]
pub struct Offload {
    sets: Vec<Vec<TargetId>>,
    /// Each bundle's offset, and its place in `sets` if it could be read.
    bundles: Vec<(u64, Option<usize>)>,
    past_limit: u32,
    pub reference: Option<KpackReference>,
    reference_tries: u32,
    /// What starts before this offset has been dealt with.
    next: u64,
}

impl Offload {
    /// Where the next thing to read starts among the first `length` of `bytes`, which lie at `offset` in the file.
    pub fn find(&self, bytes: &[u8], length: usize, offset: u64) -> Option<usize> {
        let from = offset.max(self.next);
        let mut aligned = ((from.next_multiple_of(ALIGNMENT) - offset) as usize..length)
            .step_by(ALIGNMENT as usize);
        let bundle = aligned.find(|at| is_bundle(&bytes[*at..]));
        if self.reference.is_some() || self.reference_tries >= MAX_REFERENCE_TRIES {
            return bundle;
        }
        let starts = REFERENCE
            .iter()
            .flat_map(|finder| hits(finder, bytes, bundle.unwrap_or(length)));
        starts
            .filter(|at| offset + *at as u64 >= from)
            .min()
            .or(bundle)
    }

    /// Reads what `find` found. Only a whole bundle is taken off the stream.
    pub fn read(&mut self, input: &mut ElfStream<'_, impl BufRead>) -> io::Result<()> {
        let offset = input.offset();
        self.next = offset + 1;
        if !is_bundle(input.peek(PLAIN.len())?) {
            self.reference_tries += 1;
            let bytes = input.peek(MAX_REFERENCE)?;
            self.reference = crate::scan::kpack::decode(bytes).ok();
            return Ok(());
        }
        let left = input.left();
        let bundle = if input.peek(PLAIN.len())?.starts_with(PLAIN) {
            plain(input.peek(MAX_LIST)?)
        } else {
            compressed(input.peek(MAX_COMPRESSED_START)?)
        };
        let bundle = bundle.filter(|bundle| bundle.size <= left);
        if let Some(bundle) = &bundle {
            input.skip(bundle.size)?;
        }
        let set = bundle.and_then(|bundle| self.place_of(bundle.targets));
        if self.bundles.len() < MAX_BUNDLES {
            self.bundles.push((offset, set));
        } else {
            self.past_limit = self.past_limit.saturating_add(1);
        }
        Ok(())
    }

    fn place_of(&mut self, targets: Vec<TargetId>) -> Option<usize> {
        let known = self.sets.iter().position(|set| *set == targets);
        if known.is_some() || self.sets.len() == MAX_SETS {
            return known;
        }
        self.sets.push(targets);
        Some(self.sets.len() - 1)
    }

    /// The bundles at the offsets that HIP is told of. Any other is loaded by hand, for a particular GPU.
    pub fn bundles(&self, is_registered: impl Fn(u64) -> bool) -> Bundles {
        let mut counts = BTreeMap::new();
        let mut unread = self.past_limit;
        for (_, set) in self
            .bundles
            .iter()
            .filter(|(offset, _)| is_registered(*offset))
        {
            match set.map(|place| &self.sets[place]) {
                Some(targets) if targets.is_empty() => {}
                Some(targets) => *counts.entry(targets.clone()).or_insert(0) += 1,
                None => unread = unread.saturating_add(1),
            }
        }
        Bundles {
            sets: counts.into_iter().collect(),
            unread,
        }
    }
}

fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(PLAIN) || bytes.starts_with(COMPRESSED)
}

struct Bundle {
    /// Sorted.
    targets: Vec<TargetId>,
    size: u64,
}

fn plain(bytes: &[u8]) -> Option<Bundle> {
    let list = bytes.strip_prefix(PLAIN)?;
    let mut rest = list.get(8..)?;
    let mut bundle = Bundle {
        targets: Vec::new(),
        size: 0,
    };
    for _ in 0..number::<8>(list, 0)? {
        let end = number::<8>(rest, 0)?.checked_add(number::<8>(rest, 8)?)?;
        let id_length = usize::try_from(number::<8>(rest, 16)?).ok()?;
        let (id, after) = rest[24..].split_at_checked(id_length)?;
        bundle
            .targets
            .extend(TargetId::of_entry(str::from_utf8(id).ok()?));
        bundle.size = bundle.size.max(end);
        rest = after;
    }
    bundle.targets.sort();
    Some(bundle)
}

fn compressed(bytes: &[u8]) -> Option<Bundle> {
    let (header, size) = match number::<2>(bytes, 4)? {
        // The first version does not say where it ends, so the search goes on through its payload.
        1 => (20, 20),
        2 => (24, number::<4>(bytes, 8)?),
        3 => (32, number::<8>(bytes, 8)?),
        _ => return None,
    };
    let stream = bytes.get(header..)?;
    let decoder: Box<dyn Read> = match number::<2>(bytes, 6)? {
        0 => Box::new(flate2::bufread::ZlibDecoder::new(stream)),
        1 => {
            let mut decoder = zstd::Decoder::with_buffer(stream).ok()?.single_frame();
            decoder.window_log_max(MAX_WINDOW_BITS).ok()?;
            Box::new(decoder)
        }
        _ => return None,
    };
    // The stream is cut short on purpose, so an error says nothing. A list that is not whole does not parse.
    let mut start = Vec::with_capacity(MAX_LIST);
    let _ = decoder.take(MAX_LIST as u64).read_to_end(&mut start);
    Some(Bundle {
        size,
        ..plain(&start)?
    })
}
