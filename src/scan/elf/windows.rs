//! The parts of a passing file that may hold the loader's tables.
//!
//! `.dynamic` says where the tables are, but comes long after them. Linkers put them at the start of the file, and
//! patchelf moves them to writable segments at its end, so both places are kept.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use goblin::elf::program_header::{PF_W, PT_DYNAMIC, PT_INTERP, PT_LOAD, PT_NOTE};
use goblin::elf::{Header, ProgramHeader};

use crate::host::lock;

const MIB: u64 = 1 << 20;
const HEAD: u64 = 32 * MIB;
/// The head grows while symbol names keep coming, and this far past them to take in the version tables.
const HEAD_SLACK: u64 = 4 * MIB;
const MAX_HEAD: u64 = 160 * MIB;
const TAIL: u64 = 96 * MIB;
/// A head that has grown this far holds the string table, so only the smaller tables can have moved to the tail.
const LONG_HEAD: u64 = 64 * MIB;
/// It also does where no large table is seen to have moved. cuFFT and cuBLASLt end with some 100 MiB of writable data.
const SHORT_TAIL: u64 = 24 * MIB;
const MOVED_SYMBOLS: u64 = 16 * MIB;
const MAX_SMALL_PART: u64 = 4 * MIB;
/// BOLT writes new program headers just past the old writable segment, which holds `.dynamic`, and code follows them.
const BEFORE_MOVED_HEADERS: u64 = 16 * MIB;
const MAX_KEPT: usize = 320 << 20;
/// Few files need more than this. They take turns, so that memory does not grow with the layers read at once.
const USUAL: usize = 40 << 20;
static LARGE: Mutex<()> = Mutex::new(());

pub struct Windows<'a> {
    head_end: u64,
    parts: Vec<Range<u64>>,
    writable: Vec<Range<u64>>,
    loaded_end: u64,
    /// The end of the last place from which patchelf has moved a table. The tables that it has left follow that.
    blank_end: Option<u64>,
    bytes: &'a mut Vec<u8>,
    /// Each run of kept bytes: its offset in the file, and its place in `bytes`.
    runs: Vec<(u64, Range<usize>)>,
    turn: Option<MutexGuard<'static, ()>>,
}

impl Drop for Windows<'_> {
    fn drop(&mut self) {
        self.bytes.clear();
        if self.turn.is_some() {
            *self.bytes = Vec::new();
        }
    }
}

impl<'a> Windows<'a> {
    /// `segments` is empty if the program headers were moved away from the start.
    pub fn new(
        header: &Header,
        segments: &[ProgramHeader],
        size: u64,
        bytes: &'a mut Vec<u8>,
    ) -> Self {
        let small =
            |start: u64, length: u64| start..start.saturating_add(length.min(MAX_SMALL_PART));
        let end = |segment: &ProgramHeader| segment.p_offset.saturating_add(segment.p_filesz);
        let loads = || segments.iter().filter(|segment| segment.p_type == PT_LOAD);
        let loaded_end = loads().map(end).max().unwrap_or(size);

        let named = segments
            .iter()
            .filter(|segment| matches!(segment.p_type, PT_DYNAMIC | PT_INTERP | PT_NOTE));
        let sections = small(
            header.e_shoff,
            u64::from(header.e_shnum) * u64::from(header.e_shentsize),
        );
        let mut parts: Vec<Range<u64>> = named
            .map(|segment| small(segment.p_offset, segment.p_filesz))
            .collect();
        parts.push(sections);
        // Each run of patchelf adds another copy of the names, which can push the symbols before them out of the tail.
        // TensorFlow for arm64 is like that.
        if let Some(last) = loads()
            .next_back()
            .filter(|last| last.p_flags & PF_W != 0 && last.p_filesz > TAIL)
        {
            parts.push(last.p_offset..last.p_offset.saturating_add(MOVED_SYMBOLS));
        }
        if segments.is_empty() {
            let headers = small(
                header.e_phoff,
                u64::from(header.e_phnum) * u64::from(header.e_phentsize),
            );
            parts.push(headers.start.saturating_sub(BEFORE_MOVED_HEADERS)..headers.end);
        }
        let writable = loads()
            .filter(|segment| segment.p_flags & PF_W != 0)
            .map(|segment| segment.p_offset..end(segment));
        let writable = writable
            .chain(segments.is_empty().then_some(0..size))
            .collect();
        Self {
            head_end: HEAD,
            parts,
            writable,
            loaded_end,
            // Program headers that have moved are a sign of it too.
            blank_end: segments.is_empty().then_some(0),
            bytes,
            runs: Vec::new(),
            turn: None,
        }
    }

    /// Keeps `bytes`, which lie at `offset`, if any of them is wanted.
    pub fn offer(&mut self, offset: u64, bytes: &[u8]) {
        let end = offset + bytes.len() as u64;
        if offset < self.head_end && end + HEAD_SLACK > self.head_end && looks_like_names(bytes) {
            self.head_end = (end + HEAD_SLACK).min(MAX_HEAD);
        }
        let touches = |ranges: &[Range<u64>]| {
            ranges
                .iter()
                .any(|range| range.start < end && offset < range.end)
        };
        let is_blank = is_blank(bytes);
        if is_blank && offset < MAX_HEAD {
            self.blank_end = Some(end);
        }
        let follows_blank = !is_blank
            && self
                .blank_end
                .is_some_and(|blank| offset < blank + HEAD_SLACK);
        let is_tail_long = self.blank_end.is_some() && self.head_end <= LONG_HEAD;
        let tail = if is_tail_long { TAIL } else { SHORT_TAIL };
        let tail_start = self.loaded_end.saturating_sub(tail);
        let is_wanted = offset < self.head_end
            || follows_blank
            || touches(&self.parts)
            || (end > tail_start && touches(&self.writable));
        if !is_wanted || bytes.is_empty() || self.bytes.len() > MAX_KEPT {
            return;
        }
        let place = self.bytes.len()..self.bytes.len() + bytes.len();
        if place.end > USUAL && self.turn.is_none() {
            self.turn = Some(lock(&LARGE));
            // Room that is not written to costs nothing, whereas growing step by step would hold two large copies at once.
            self.bytes.reserve(MAX_KEPT);
        }
        self.bytes.extend_from_slice(bytes);
        match self.runs.last_mut() {
            Some((start, run)) if *start + run.len() as u64 == offset => run.end = place.end,
            _ => self.runs.push((offset, place)),
        }
    }

    /// The kept bytes from `offset` to the next gap.
    pub fn from(&self, offset: u64) -> Option<&[u8]> {
        let (start, run) =
            self.runs[..self.runs.partition_point(|(start, _)| *start <= offset)].last()?;
        self.bytes[run.clone()].get(usize::try_from(offset - start).ok()?..)
    }

    pub fn get(&self, offset: u64, length: u64) -> Option<&[u8]> {
        self.from(offset)?.get(..usize::try_from(length).ok()?)
    }
}

/// patchelf fills the place of a table that it has moved with one letter.
fn is_blank(bytes: &[u8]) -> bool {
    let letter = bytes.first().filter(|letter| letter.is_ascii_uppercase());
    letter.is_some_and(|letter| bytes.iter().all(|byte| byte == letter))
}

fn looks_like_names(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(1024)];
    !sample.is_empty()
        && !is_blank(sample)
        && sample
            .iter()
            .all(|byte| *byte == 0 || byte.is_ascii_graphic())
        && memchr::memmem::find(sample, &[0, 0]).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the bytes at some offsets of a long last segment are kept, in a file that starts so.
    fn kept<const N: usize>(start: &[u8], offsets: [u64; N]) -> [bool; N] {
        let last = ProgramHeader {
            p_type: PT_LOAD,
            p_flags: PF_W,
            p_offset: 700 * MIB,
            p_filesz: 160 * MIB,
            ..ProgramHeader::default()
        };
        let mut bytes = Vec::new();
        let mut windows = Windows::new(
            &Header::new(Default::default()),
            &[last],
            860 * MIB,
            &mut bytes,
        );
        windows.offer(0, start);
        for offset in offsets {
            windows.offer(offset, b"table");
        }
        offsets.map(|offset| windows.get(offset, 5).is_some())
    }

    #[test]
    fn the_gap_between_two_containers_of_gpu_code_holds_no_names() {
        assert!(looks_like_names(b"one\0two\0") && !looks_like_names(b""));
    }

    #[test]
    fn both_ends_of_a_long_last_segment_are_kept() {
        let offsets = [701 * MIB, 740 * MIB, 800 * MIB, 859 * MIB];
        assert_eq!(kept(&[b'X'; 2000], offsets), [true, false, true, true]);
        assert_eq!(
            kept(b"no table has moved", offsets),
            [true, false, false, true]
        );
    }
}
