//! NVIDIA's containers of GPU code. Their headers say nearly all that a verdict needs, so most payloads are skipped.
//!
//! The format is undocumented and little-endian. A container starts at an offset divisible by 8 with a magic number,
//! a version, its header's size and, at 8, the size of its entries. An entry has its kind at 0, its header's size at
//! 4, its payload's size at 8, a PTX version at 24, an architecture at 28 and flags at 40. If the payload is compressed,
//! its exact size is at 16, and its size once unpacked at 56.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::input::ElfStream;
use super::strings::Strings;
use crate::gpu::{Code, CodeKind, CodeSet, GpuCode, PtxIsa, Suffix};

/// Magic `0xBA55ED50`, version 1, header size 16.
static START: LazyLock<Finder<'_>> =
    LazyLock::new(|| Finder::new(b"\x50\xed\x55\xba\x01\x00\x10\x00"));
const CONTAINER_HEADER: u64 = 16;
const ENTRY_HEADER: usize = 48;
const KIND_PTX: u64 = 1;
const KIND_CUBIN: u64 = 2;
/// What `-dlto` leaves in an object, for nvlink to make a cubin of.
const KIND_LTO: u64 = 8;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_EXACT: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;
const MAX_TARGETS: usize = 256;
/// A cubin with no code takes under 2 KiB with CUDA 13.0.
const MAX_EMPTY_CUBIN: u64 = 4 << 10;

pub struct Fatbin {
    pub offset: u64,
    codes: CodeSet,
    /// The cubins that nvlink makes of it, if it is an object's.
    linked_as: CodeSet,
    /// It is the one without any kernel that nvcc adds whenever it links. That has no PTX, and often other targets.
    pub is_stub: bool,
}

struct Entry {
    /// With its header.
    size: u64,
    kind: u64,
    /// Any kind but PTX stands as a cubin here.
    code: Code,
}

/// The little-endian number of `N` bytes at an offset.
pub fn number<const N: usize>(bytes: &[u8], offset: usize) -> Option<u64> {
    let mut padded = [0; 8];
    padded[..N].copy_from_slice(bytes.get(offset..offset + N)?);
    Some(u64::from_le_bytes(padded))
}

/// `None` if it does not fit in `room` bytes.
fn entry(bytes: &[u8], room: u64) -> Option<Entry> {
    let header_size = number::<4>(bytes, 4).filter(|size| *size >= ENTRY_HEADER as u64)?;
    let size = header_size
        .checked_add(number::<8>(bytes, 8)?)
        .filter(|size| *size <= room)?;
    let kind = number::<2>(bytes, 0)?;
    let isa = PtxIsa(
        number::<2>(bytes, 26)? as u16,
        number::<2>(bytes, 24)? as u16,
    );
    let code = Code {
        kind: if kind == KIND_PTX {
            CodeKind::Ptx(isa)
        } else {
            CodeKind::Cubin
        },
        arch: number::<4>(bytes, 28)? as u32,
        suffix: match number::<8>(bytes, 40)? {
            flags if flags & FLAG_EXACT != 0 => Suffix::Exact,
            flags if flags & FLAG_FAMILY != 0 => Suffix::Family,
            _ => Suffix::None,
        },
    };
    Some(Entry { size, kind, code })
}

/// The payload of a whole entry, if that is as small as a cubin with no code.
fn small_payload(entry: &[u8]) -> Option<Vec<u8>> {
    let payload = entry.get(number::<4>(entry, 4)? as usize..)?;
    let flags = number::<8>(entry, 40)?;
    if flags & (FLAG_LZ4 | FLAG_ZSTD) == 0 {
        return Some(payload.to_vec());
    }
    let packed = payload.get(..number::<4>(entry, 16)? as usize)?;
    let size = number::<8>(entry, 56).filter(|size| *size <= MAX_EMPTY_CUBIN)? as usize;
    if flags & FLAG_LZ4 != 0 {
        lz4_flex::block::decompress(packed, size).ok()
    } else {
        zstd::bulk::decompress(packed, size).ok()
    }
}

/// Each function of a cubin has a section that is named `.text.` and then the function.
fn is_empty_cubin(entry: &[u8]) -> bool {
    small_payload(entry).is_some_and(|cubin| {
        cubin.starts_with(b"\x7fELF") && memchr::memmem::find(&cubin, b".text.").is_none()
    })
}

/// Where the first container starts among the first `length` of `bytes`, which lie at `offset` in the file.
pub fn find(bytes: &[u8], length: usize, offset: u64, file_size: u64) -> Option<usize> {
    START
        .find_iter(bytes)
        .take_while(|at| *at < length)
        .find(|at| {
            let start = offset + *at as u64;
            let size = number::<8>(bytes, at + 8)
                .filter(|size| size.saturating_add(start + CONTAINER_HEADER) <= file_size);
            start.is_multiple_of(8)
                && size.is_some_and(|size| {
                    entry(&bytes[at + CONTAINER_HEADER as usize..], size).is_some()
                })
        })
}

/// Reads the container that `find` found.
pub fn read(input: &mut ElfStream<'_, impl BufRead>, strings: &mut Strings) -> io::Result<Fatbin> {
    let offset = input.offset();
    let (mut codes, mut linked_as, mut starts_empty) = (Vec::new(), Vec::new(), false);
    let mut room = number::<8>(input.peek(CONTAINER_HEADER as usize)?, 8).unwrap_or(0);
    input.skip(CONTAINER_HEADER)?;
    while let Some(Entry { size, kind, code }) = entry(input.peek(ENTRY_HEADER)?, room) {
        if codes.is_empty() && strings.wants_payload() {
            let start = input.offset();
            strings.search_payload(
                start,
                input.peek(size.min(super::input::CHUNK as u64) as usize)?,
            );
        }
        if codes.is_empty() && kind == KIND_CUBIN && size <= MAX_EMPTY_CUBIN {
            starts_empty = is_empty_cubin(input.peek(size as usize)?);
        }
        if matches!(kind, KIND_PTX | KIND_CUBIN) {
            add_target(&mut codes, code);
        }
        if matches!(kind, KIND_CUBIN | KIND_LTO) {
            add_target(&mut linked_as, code);
        }
        input.skip(size)?;
        room -= size;
    }
    Ok(Fatbin {
        offset,
        is_stub: starts_empty && codes == linked_as,
        codes: CodeSet::new(codes),
        linked_as: CodeSet::new(linked_as),
    })
}

fn add_target(codes: &mut Vec<Code>, code: Code) {
    if codes.len() < MAX_TARGETS && !codes.contains(&code) {
        codes.push(code);
    }
}

/// Gives the containers that nvlink made the PTX of the objects that it linked.
///
/// With `-rdc` or `-dlto`, the registered container holds only cubins. The driver links the objects' PTX if none fits.
fn add_relocatable_ptx<'a>(
    registered: &mut Vec<CodeSet>,
    relocatable: impl Iterator<Item = &'a Fatbin>,
) {
    let mut by_cubins: BTreeMap<&CodeSet, &CodeSet> = relocatable
        .map(|object| (&object.linked_as, &object.codes))
        .collect();
    for linked in registered.iter_mut() {
        if let Some(of_object) = by_cubins.remove(linked) {
            *linked = CodeSet::new([&linked.0[..], &of_object.0].concat());
        }
    }
    // Of objects that hold only PTX, nvlink makes a container with no entry, which is never found.
    registered.extend(by_cubins.remove(&CodeSet::default()).cloned());
}

pub fn count<'a>(
    registered: impl Iterator<Item = &'a Fatbin>,
    relocatable: impl Iterator<Item = &'a Fatbin>,
) -> GpuCode {
    let mut sets: Vec<CodeSet> = registered
        .filter(|container| !container.is_stub)
        .map(|container| container.codes.clone())
        .collect();
    add_relocatable_ptx(&mut sets, relocatable);
    let mut counts = BTreeMap::new();
    for set in sets.into_iter().filter(|set| !set.0.is_empty()) {
        *counts.entry(set.0).or_insert(0) += 1;
    }
    GpuCode(counts.into_iter().collect())
}
