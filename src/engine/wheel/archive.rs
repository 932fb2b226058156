//! A wheel's files, scanned as a layer's are.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use zip::ZipArchive;

use crate::base::{Glob, path};
use crate::scan::{LayerFacts, Scanner};

/// The folder that the wheel is unpacked in.
pub const SITE: &str = "/site-packages";
const MAX_UNPACKED: u64 = 32 << 30;
const BUFFER: usize = 1 << 20;

/// `labelled` names the text files that say what a package is built with.
pub fn scan(file: &Path, labelled: Glob) -> Result<LayerFacts> {
    let input = BufReader::with_capacity(BUFFER, File::open(file).context("cannot open it")?);
    let archive = ZipArchive::new(input).context("it is not a wheel")?;
    let scanner = Scanner::new(labelled.clone());
    let (reader, writer) = io::pipe()?;
    std::thread::scope(|scope| {
        let packer = scope.spawn(|| repack(archive, &labelled, writer));
        let mut tar = BufReader::with_capacity(BUFFER, reader);
        let facts = scanner.scan(&mut tar);
        io::copy(&mut tar, &mut io::sink())?;
        let packed = packer.join().map_err(|_| anyhow!("unpacking it failed"))?;
        packed.context("the wheel is damaged")?;
        facts
    })
}

/// Writes the files that matter as a tar stream.
fn repack(
    mut archive: ZipArchive<BufReader<File>>,
    labelled: &Glob,
    output: impl Write,
) -> Result<()> {
    let mut tar = tar::Builder::new(BufWriter::with_capacity(BUFFER, output));
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        let member = archive.by_index(index)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        let place = format!("{SITE}{}", path::clean(installed_path(&name)));
        let matters = path::is_library(path::name(&place))
            || place.ends_with(".dist-info/METADATA")
            || labelled.matches(&place);
        if !member.is_file() || !matters {
            continue;
        }
        let size = member.size();
        unpacked = unpacked.saturating_add(size);
        ensure!(unpacked <= MAX_UNPACKED, "it unpacks to over 32 GiB");
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, &place[1..], member.take(size + 1))?;
    }
    tar.into_inner()?.flush()?;
    Ok(())
}

/// Where an installer puts a member, from the folder of packages.
fn installed_path(name: &str) -> &str {
    [".data/purelib/", ".data/platlib/"]
        .into_iter()
        .find_map(|folder| name.split_once(folder))
        .map_or(name, |(_, inside)| inside)
}
