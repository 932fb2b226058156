//! What the loader and the GPU need from an ELF file, read in one pass and in bounded memory.

mod dynamic;
mod fatbin;
mod input;
mod machine;
mod offload;
mod strings;
mod symbols;
mod windows;

use std::io::BufRead;
use std::ops::Range;

use anyhow::{Context, Result};
use goblin::container::Ctx;
use goblin::elf::header::{EM_CUDA, ET_DYN, ET_EXEC};
use goblin::elf::program_header::{PF_X, PT_GNU_STACK, PT_INTERP, PT_NOTE};
use goblin::elf::{Header, ProgramHeader, SectionHeader};
use serde::{Deserialize, Serialize};

use self::input::ElfStream;
pub use self::machine::{Avx512Need, PageFault};
pub use self::offload::KpackReference;
use self::offload::Offload;
use self::strings::{CodeSection, Strings};
pub use self::strings::{Marker, NumpyAbi};
pub use self::symbols::{Import, Symbols};
use self::windows::Windows;
use super::Content;
use crate::base::Cpu;
use crate::gpu::{Bundles, CudaVersion, GpuCode};
use goblin::elf::header::EM_AMDGPU;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ElfKind {
    #[default]
    Library,
    /// A library that Python can import.
    PythonModule,
    Program,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Elf {
    pub cpu: Cpu,
    pub kind: ElfKind,
    pub interpreter: Option<String>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub no_default_dirs: bool,
    pub bind_now: bool,
    pub executable_stack: bool,
    pub symbols: Symbols,
    /// From `.nv_fatbin`, with the PTX in `__nv_relfatbin`. Containers elsewhere are loaded by hand, for particular GPUs.
    pub gpu_code: GpuCode,
    /// nvcc compiled or linked a part of it, which may have no kernels.
    pub is_made_by_nvcc: bool,
    /// From `.hip_fatbin`.
    pub amd_code: Bundles,
    pub kpack: Option<Box<KpackReference>>,
    /// Only ever set for arm64.
    pub page_fault: Option<PageFault>,
    pub avx512_need: Option<Avx512Need>,
    /// The release that NVIDIA's compiler signed it with.
    compiler: Option<(u32, u32)>,
    /// The release that its first cubin names: 118 for 11.8.
    cubin_release: Option<u8>,
    /// Names of NVIDIA libraries among its strings: what it may open at run time.
    pub mentions: Vec<String>,
    pub numpy: NumpyAbi,
    pub markers: Vec<Marker>,
    /// The host driver branches that a compat driver says it accepts.
    pub accepted_branches: Option<Vec<u32>>,
    /// It stands for a library that a remedy would install, and its symbols are not known.
    #[serde(skip)]
    pub is_stand_in: bool,
}

impl Elf {
    pub fn stand_in(soname: &str, cpu: Cpu) -> Self {
        Self {
            cpu,
            soname: Some(soname.into()),
            is_stand_in: true,
            ..Self::default()
        }
    }

    /// Whether it holds code for AMD's GPUs, or says where that is.
    pub fn has_amd_code(&self) -> bool {
        !self.amd_code.is_empty() || self.kpack.is_some()
    }

    pub fn cubin_release(&self) -> Option<CudaVersion> {
        self.cubin_release
            .map(u32::from)
            .map(|digits| CudaVersion::new(digits / 10, digits % 10))
    }
    pub fn compiler(&self) -> Option<CudaVersion> {
        self.compiler
            .map(|(major, minor)| CudaVersion::new(major, minor))
    }
}

/// Memory that serves one file after another.
#[derive(Default)]
pub struct Buffers {
    input: Vec<u8>,
    windows: Vec<u8>,
}

/// `None` for an ELF file that no loader takes, such as an object file or a GPU's code.
pub fn scan(body: impl BufRead, size: u64, buffers: &mut Buffers) -> Result<Option<Content>> {
    let mut input = ElfStream::new(body, size, &mut buffers.input);
    let start = input.peek(input::CHUNK)?;
    let Some((header, ctx)) = parse_header(start) else {
        return Ok(Some(Content::Unread("its ELF header is damaged".into())));
    };
    if !matches!(header.e_type, ET_DYN | ET_EXEC) || matches!(header.e_machine, EM_CUDA | EM_AMDGPU)
    {
        return Ok(None);
    }
    let segments = ProgramHeader::parse(start, header.e_phoff as usize, header.e_phnum.into(), ctx)
        .unwrap_or_default();
    let mut windows = Windows::new(&header, &segments, size, &mut buffers.windows);
    let mut strings = Strings::new(&segments);
    let mut containers = Vec::new();
    let mut offload = Offload::default();
    while input.left() > 0 {
        let offset = input.offset();
        let (bytes, length) = input.chunk()?;
        let container = fatbin::find(bytes, length, offset, size);
        let of_amd = offload.find(bytes, container.unwrap_or(length), offset);
        let plain = of_amd.or(container).unwrap_or(length);
        windows.offer(offset, &bytes[..plain]);
        strings.search(offset, bytes, plain);
        input.skip(plain as u64)?;
        if of_amd.is_some() {
            offload.read(&mut input)?;
        } else if container.is_some() {
            containers.push(fatbin::read(&mut input, &mut strings)?);
        }
    }
    Ok(Some(
        match assemble(&header, ctx, &windows, strings, &containers, offload) {
            Ok(elf) => Content::Elf(Box::new(elf)),
            Err(error) => Content::Unread(format!("{error:#}")),
        },
    ))
}

fn parse_header(bytes: &[u8]) -> Option<(Header, Ctx)> {
    let header = goblin::elf::Elf::parse_header(bytes).ok()?;
    Some((
        header,
        Ctx::new(header.container().ok()?, header.endianness().ok()?),
    ))
}

fn assemble(
    header: &Header,
    ctx: Ctx,
    windows: &Windows<'_>,
    strings: Strings,
    containers: &[fatbin::Fatbin],
    offload: Offload,
) -> Result<Elf> {
    let segments = windows
        .from(header.e_phoff)
        .and_then(|bytes| ProgramHeader::parse(bytes, 0, header.e_phnum.into(), ctx).ok());
    let segments = segments.context("its program headers are damaged or out of reach")?;
    let section_table = if header.e_shnum > 0 {
        windows.from(header.e_shoff)
    } else {
        None
    };
    let sections = section_table
        .and_then(|bytes| SectionHeader::parse_from(bytes, 0, header.e_shnum.into(), ctx).ok())
        .unwrap_or_default();
    let contents = |kind| {
        segments
            .iter()
            .filter(move |s| s.p_type == kind)
            .filter_map(|s| windows.get(s.p_offset, s.p_filesz))
    };

    let names = sections.get(usize::from(header.e_shstrndx));
    let sections_of = |kind: CodeSection| -> Vec<Range<u64>> {
        let is_fatbin = |section: &&SectionHeader| {
            names.is_some_and(|names| {
                strings.is_fatbin_name(kind, names.sh_offset.wrapping_add(section.sh_name as u64))
            })
        };
        sections
            .iter()
            .filter(is_fatbin)
            .map(|section| section.sh_offset..section.sh_offset.saturating_add(section.sh_size))
            .collect()
    };
    // With its section headers stripped, a file cannot tell registered containers from others.
    let is_within = |ranges: &[Range<u64>], offset: u64| {
        names.is_none() || ranges.iter().any(|range| range.contains(&offset))
    };
    let [of_nvidia, relocatable, of_amd] = [
        CodeSection::Nvidia,
        CodeSection::Relocatable,
        CodeSection::Amd,
    ]
    .map(sections_of);
    let is_registered = |offset: u64| is_within(&of_nvidia, offset);
    let is_relocatable = |offset: u64| relocatable.iter().any(|range| range.contains(&offset));
    let gpu_code = fatbin::count(
        containers
            .iter()
            .filter(|container| is_registered(container.offset)),
        containers
            .iter()
            .filter(|container| is_relocatable(container.offset)),
    );

    let has_stub = containers
        .iter()
        .any(|container| container.is_stub && is_registered(container.offset));

    let cpu = Cpu::of_elf(header.e_machine, ctx.is_big());
    let stack = segments
        .iter()
        .find(|segment| segment.p_type == PT_GNU_STACK);
    let mut elf = Elf {
        cpu,
        kind: if header.e_type == ET_EXEC {
            ElfKind::Program
        } else {
            ElfKind::Library
        },
        interpreter: contents(PT_INTERP).next().map(|name| {
            String::from_utf8_lossy(name)
                .trim_end_matches('\0')
                .to_owned()
        }),
        // On x86 a file that says nothing about its stack gets an executable one.
        executable_stack: stack.map_or(cpu == Cpu::Amd64, |stack| stack.p_flags & PF_X != 0),
        compiler: strings.compiler(|offset| gpu_code.is_empty() || is_registered(offset)),
        is_made_by_nvcc: has_stub || !gpu_code.is_empty(),
        gpu_code,
        amd_code: offload.bundles(|offset| is_within(&of_amd, offset)),
        kpack: offload.reference.map(Box::new),
        numpy: strings.numpy(),
        markers: strings.markers(),
        cubin_release: strings.cubin_release(),
        accepted_branches: contents(PT_NOTE).find_map(accepted_branches),
        ..Elf::default()
    };
    match cpu {
        Cpu::Arm64 => elf.page_fault = machine::page_fault(&segments),
        Cpu::Amd64 => {
            elf.avx512_need = machine::Parts {
                segments: &segments,
                sections: &sections,
                windows,
                ctx,
            }
            .avx512_need()
        }
        _ => {}
    }
    dynamic::read(&mut elf, &segments, &sections, windows, ctx)?;
    elf.mentions = strings.into_mentions();
    elf.mentions
        .retain(|name| !elf.needed.contains(name) && elf.soname.as_ref() != Some(name));
    Ok(elf)
}

/// Reads `.note.cuda.fwd_compatibility`: NVIDIA's name, then JSON.
fn accepted_branches(notes: &[u8]) -> Option<Vec<u32>> {
    let note = &notes[memchr::memmem::find(notes, b"NVIDIA Corporation\0")?..];
    let json = serde_json::Deserializer::from_slice(&note[memchr::memchr(b'{', note)?..])
        .into_iter()
        .next()?;
    let mut json: serde_json::Map<String, serde_json::Value> = json.ok()?;
    serde_json::from_value(json.remove("driver")?).ok()
}
