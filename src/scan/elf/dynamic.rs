//! The dynamic section, and the tables that it points to.

use anyhow::{Context, Result};
use goblin::container::Ctx;
use goblin::elf::dynamic::*;
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};
use goblin::elf::section_header::{SHT_DYNSYM, SHT_GNU_VERDEF, SHT_GNU_VERNEED};
use goblin::elf::sym::{Sym, Symtab};
use goblin::elf::symver::{VerdefSection, VerneedSection};
use goblin::elf::{ProgramHeader, SectionHeader};

use super::symbols::{Symbols, Version};
use super::windows::Windows;
use super::{Elf, ElfKind};

const MAX_NEEDED: usize = 4096;
const MAX_VERSIONS: usize = 0x7fff;
const MAX_NAME: usize = 64 << 10;

struct Tables<'a> {
    entries: Vec<Dyn>,
    segments: &'a [ProgramHeader],
    windows: &'a Windows<'a>,
    ctx: Ctx,
}

pub fn read(
    elf: &mut Elf,
    segments: &[ProgramHeader],
    sections: &[SectionHeader],
    windows: &Windows<'_>,
    ctx: Ctx,
) -> Result<()> {
    let Some(segment) = segments
        .iter()
        .find(|segment| segment.p_type == PT_DYNAMIC && segment.p_filesz > 0)
    else {
        return Ok(());
    };
    // goblin indexes by file offset, so it is shown the segment as if it stood at the start of the file.
    let at_start = [ProgramHeader {
        p_offset: 0,
        ..segment.clone()
    }];
    let dynamic = windows
        .get(segment.p_offset, segment.p_filesz)
        .and_then(|bytes| Dynamic::parse(bytes, &at_start, ctx).ok()?);
    let entries = dynamic
        .context("its dynamic section is damaged or out of reach")?
        .dyns;
    let tables = Tables {
        entries,
        segments,
        windows,
        ctx,
    };

    let strings = tables
        .table(DT_STRTAB)
        .and_then(|bytes| bytes.get(..tables.value(DT_STRSZ)? as usize));
    let strings = strings.context("its string table is damaged or out of reach")?;
    let text =
        |offset: u64| String::from_utf8_lossy(name_at(strings, offset as usize)).into_owned();
    elf.needed = tables
        .entries
        .iter()
        .filter(|entry| entry.d_tag == DT_NEEDED)
        .take(MAX_NEEDED)
        .map(|entry| text(entry.d_val))
        .collect();
    [elf.soname, elf.rpath, elf.runpath] =
        [DT_SONAME, DT_RPATH, DT_RUNPATH].map(|tag| tables.value(tag).map(text));
    let [flags, flags_1] = [DT_FLAGS, DT_FLAGS_1].map(|tag| tables.value(tag).unwrap_or(0));
    elf.no_default_dirs = flags_1 & DF_1_NODEFLIB != 0;
    elf.bind_now =
        flags & DF_BIND_NOW != 0 || flags_1 & DF_1_NOW != 0 || tables.value(DT_BIND_NOW).is_some();

    let versions = tables
        .versions(&text)
        .context("its symbol versions are damaged or out of reach")?;
    let (symtab, versyms) = tables
        .symbols(sections)
        .context("its symbol table is damaged or out of reach")?;
    let version = |index: usize| {
        versyms.get(index).map_or(1, |bytes| {
            if ctx.is_little_endian() {
                u16::from_le_bytes(*bytes)
            } else {
                u16::from_be_bytes(*bytes)
            }
        })
    };
    let symbols = || {
        symtab
            .iter()
            .enumerate()
            .map(|(index, symbol)| (name_at(strings, symbol.st_name), symbol, version(index)))
    };
    if flags_1 & DF_1_PIE != 0 {
        elf.kind = ElfKind::Program;
    } else if elf.kind == ElfKind::Library
        && symtab
            .iter()
            .any(|symbol| symbol.st_shndx != 0 && is_module_entry(strings, &symbol))
    {
        elf.kind = ElfKind::PythonModule;
    }
    elf.symbols = Symbols::new(symbols(), versions);
    Ok(())
}

fn is_module_entry(strings: &[u8], symbol: &Sym) -> bool {
    strings
        .get(symbol.st_name..)
        .is_some_and(|name| name.starts_with(b"PyInit_"))
}

fn name_at(strings: &[u8], offset: usize) -> &[u8] {
    let rest = strings.get(offset..).unwrap_or_default();
    let rest = &rest[..rest.len().min(MAX_NAME)];
    &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
}

impl Tables<'_> {
    fn value(&self, tag: u64) -> Option<u64> {
        self.entries
            .iter()
            .find(|entry| entry.d_tag == tag)
            .map(|entry| entry.d_val)
    }

    /// The kept bytes from the address that `tag` holds.
    fn table(&self, tag: u64) -> Option<&[u8]> {
        let address = self.value(tag)?;
        let holds = |segment: &&ProgramHeader| {
            segment.p_type == PT_LOAD && address.wrapping_sub(segment.p_vaddr) < segment.p_filesz
        };
        let segment = self.segments.iter().rfind(holds)?;
        self.windows.from(
            segment
                .p_offset
                .wrapping_add(address.wrapping_sub(segment.p_vaddr)),
        )
    }

    fn symbols(&self, sections: &[SectionHeader]) -> Option<(Symtab<'_>, &[[u8; 2]])> {
        if self.value(DT_SYMTAB).is_none() {
            return Some((Symtab::default(), &[]));
        }
        let listed = sections
            .iter()
            .find(|section| section.sh_type == SHT_DYNSYM);
        let count = listed
            .map(|section| section.sh_size as usize / Sym::size(self.ctx.container))
            .or_else(|| self.hashed_symbols())?;
        let versyms = if self.value(DT_VERSYM).is_some() {
            self.table(DT_VERSYM)?.as_chunks().0.get(..count)?
        } else {
            &[]
        };
        Some((
            Symtab::parse(self.table(DT_SYMTAB)?, 0, count, self.ctx).ok()?,
            versyms,
        ))
    }

    /// The number of symbols by the hash table, for a file whose section headers were stripped.
    fn hashed_symbols(&self) -> Option<usize> {
        let word = |table: &[u8], index: usize| {
            Some(u32::from_le_bytes(*table.as_chunks().0.get(index)?) as usize)
        };
        if let Some(table) = self.table(DT_HASH) {
            return word(table, 1);
        }
        let table = self.table(DT_GNU_HASH)?;
        let buckets = word(table, 0)?;
        let first_hashed = word(table, 1)?;
        let buckets_at = 4 + word(table, 2)? * self.ctx.size() / 4;
        let last_chain = (buckets_at..buckets_at + buckets)
            .map_while(|index| word(table, index))
            .max()?;
        let Some(skipped) = last_chain.checked_sub(first_hashed) else {
            return Some(first_hashed);
        };
        let mut chain = (buckets_at + buckets + skipped..).map_while(|index| word(table, index));
        Some(last_chain + chain.position(|hash| hash & 1 == 1)? + 1)
    }

    fn versions(&self, text: &impl Fn(u64) -> String) -> Option<Vec<Version>> {
        // goblin finds these tables through section headers, which the loader does not need. So it is given one.
        let section = |sh_type, bytes: &[u8], count| {
            Some([SectionHeader {
                sh_type,
                sh_size: bytes.len() as u64,
                sh_info: self.value(count)? as u32,
                ..SectionHeader::default()
            }])
        };
        let mut versions = Vec::new();
        if self.value(DT_VERDEF).is_some() {
            let bytes = self.table(DT_VERDEF)?;
            let table = VerdefSection::parse(
                bytes,
                &section(SHT_GNU_VERDEF, bytes, DT_VERDEFNUM)?,
                self.ctx,
            )
            .ok()??;
            for defined in table.iter().take(MAX_VERSIONS) {
                let name = text(defined.iter().next()?.vda_name as u64);
                versions.push(Version {
                    index: defined.vd_ndx,
                    name,
                    file: None,
                    weak: false,
                });
            }
        }
        if self.value(DT_VERNEED).is_some() {
            let bytes = self.table(DT_VERNEED)?;
            let table = VerneedSection::parse(
                bytes,
                &section(SHT_GNU_VERNEED, bytes, DT_VERNEEDNUM)?,
                self.ctx,
            )
            .ok()??;
            for file in table.iter().take(MAX_NEEDED) {
                for needed in file
                    .iter()
                    .take(MAX_VERSIONS.saturating_sub(versions.len()))
                {
                    let name = text(needed.vna_name as u64);
                    let file = Some(text(file.vn_file as u64));
                    versions.push(Version {
                        index: needed.vna_other,
                        name,
                        file,
                        weak: needed.vna_flags & 2 != 0,
                    });
                }
            }
        }
        Some(versions)
    }
}
