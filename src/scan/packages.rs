//! The metadata of pip, conda, dpkg and rpm, cut down to what rules ask about.

use std::io::{self, Read};

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{Content, Listed, Manager, PackageRecord, read_start};
use crate::base::{path, redact};

const MAX_METADATA: u64 = 64 << 20;
const MAX_RPM_DATABASE: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum MetadataFormat {
    PythonMetadata,
    Record,
    FileList,
    Conda,
    DpkgStatus,
    RpmDatabase,
}

impl MetadataFormat {
    pub fn of(file: &str) -> Option<Self> {
        let dir = path::parent(file);
        let name = path::name(file);
        Some(match name {
            "METADATA" if dir.ends_with(".dist-info") => Self::PythonMetadata,
            "RECORD" if dir.ends_with(".dist-info") => Self::Record,
            "PKG-INFO" if dir.ends_with(".egg-info") || dir.ends_with("/EGG-INFO") => {
                Self::PythonMetadata
            }
            "installed-files.txt" if dir.ends_with(".egg-info") => Self::FileList,
            "status" if dir == "/var/lib/dpkg" => Self::DpkgStatus,
            "rpmdb.sqlite" | "Packages" | "Packages.db"
                if matches!(dir, "/var/lib/rpm" | "/usr/lib/sysimage/rpm") =>
            {
                Self::RpmDatabase
            }
            _ if name.starts_with(".wh.") => return None,
            _ if name.ends_with(".egg-info") => Self::PythonMetadata,
            _ if name.ends_with(".json") && dir.ends_with("/conda-meta") => Self::Conda,
            _ if name.ends_with(".list") && dir == "/var/lib/dpkg/info" => Self::FileList,
            _ if !name.ends_with(".md5sums") && dir == "/var/lib/dpkg/status.d" => Self::DpkgStatus,
            _ => return None,
        })
    }

    pub fn scan(self, file: &str, body: impl Read, size: u64) -> Result<Content> {
        let limit = if self == Self::RpmDatabase {
            MAX_RPM_DATABASE
        } else {
            MAX_METADATA
        };
        if size > limit {
            return Ok(Content::Unread(format!(
                "it is over the limit of {} MiB",
                limit >> 20
            )));
        }
        let text = |body| {
            read_start(body, limit).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let packages = match self {
            Self::Record => return Ok(Content::Listing(record(&text(body)?))),
            // An egg's list starts from its metadata folder, one below where the others start.
            Self::FileList => {
                return Ok(Content::Listing(listed(
                    text(body)?
                        .lines()
                        .map(|line| line.strip_prefix("../").unwrap_or(line)),
                )));
            }
            Self::PythonMetadata => python(&text(body)?).map(|package| vec![package]),
            Self::Conda => conda(&text(body)?).map(|package| vec![package]),
            Self::DpkgStatus => Ok(dpkg(&text(body)?)),
            Self::RpmDatabase => rpm(file, body)?,
        };
        Ok(packages.map_or_else(
            |error| Content::Unread(format!("{error:#}")),
            Content::Packages,
        ))
    }
}

fn matters(file: &str, packages: &FxHashSet<&str>) -> bool {
    let (dir, name) = file.rsplit_once('/').unwrap_or(("", file));
    let mut outer_folders = dir.match_indices('/').map(|(at, _)| &dir[..at]);
    path::is_library(name)
        || path::name(dir) == "bin"
        || (dir.is_empty() && name.ends_with(".py"))
        || (name == "__init__.py" && !outer_folders.any(|folder| packages.contains(folder)))
        || matches!(name, "METADATA" | "PKG-INFO")
        || name.ends_with(".egg-info")
}

/// Those of a package's files that matter, each given with its size.
fn select(files: &[(&str, Option<u64>)]) -> Vec<Listed> {
    let packages = files
        .iter()
        .filter_map(|(file, _)| file.strip_suffix("/__init__.py"))
        .collect();
    let kept = files.iter().filter(|(file, _)| matters(file, &packages));
    kept.map(|&(file, size)| Listed {
        path: file.into(),
        size,
    })
    .collect()
}

fn listed<'a>(files: impl Iterator<Item = &'a str>) -> Vec<Listed> {
    select(&files.map(|file| (file, None)).collect::<Vec<_>>())
}

fn record(text: &str) -> Vec<Listed> {
    let rows = text.lines().filter_map(|line| {
        let mut fields = line.rsplitn(3, ',');
        let size = fields.next()?.parse().ok();
        Some((fields.nth(1)?.trim_matches('"'), size))
    });
    select(&rows.collect::<Vec<_>>())
}

/// The values of one field in a block of mail-style headers.
fn fields<'a>(block: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = block
        .lines()
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.split_once(':'));
    pairs
        .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim())
}

fn package(manager: Manager, name: &str, version: &str) -> PackageRecord {
    PackageRecord {
        manager,
        name: name.into(),
        version: version.into(),
        build: None,
        requires: Vec::new(),
        files: Vec::new(),
    }
}

fn python(text: &str) -> Result<PackageRecord> {
    let (name, version) = fields(text, "Name")
        .next()
        .zip(fields(text, "Version").next())
        .context("it has no Name or Version")?;
    let requirement = |line: &str| {
        if line.contains("://") {
            redact(line)
        } else {
            line.to_owned()
        }
    };
    Ok(PackageRecord {
        requires: fields(text, "Requires-Dist").map(requirement).collect(),
        ..package(Manager::Pip, name, version)
    })
}

fn conda(text: &str) -> Result<PackageRecord> {
    #[derive(Deserialize)]
    struct Meta {
        name: String,
        version: String,
        build: Option<String>,
        depends: Option<Vec<String>>,
        files: Option<Vec<String>>,
    }
    let Meta {
        name,
        version,
        build,
        depends,
        files,
    } = serde_json::from_str(text).context("it is not a conda record")?;
    let files = listed(files.iter().flatten().map(String::as_str));
    Ok(PackageRecord {
        build,
        requires: depends.unwrap_or_default(),
        files,
        ..package(Manager::Conda, &name, &version)
    })
}

fn dpkg(text: &str) -> Vec<PackageRecord> {
    let installed = |block: &str| {
        let block = block.trim_start();
        // A package whose set-up failed, as a driver's does in a build, still has its files.
        let is_gone = fields(block, "Status")
            .any(|status| status.ends_with("not-installed") || status.ends_with("config-files"));
        if is_gone {
            return None;
        }
        let name = fields(block, "Package").next()?;
        let version = fields(block, "Version").next()?;
        Some(package(Manager::Dpkg, name, version))
    };
    text.split("\n\n").filter_map(installed).collect()
}

/// The outer error is the stream's or the disk's, and the inner one the database's.
fn rpm(file: &str, mut body: impl Read) -> Result<Result<Vec<PackageRecord>>> {
    // The reader takes only a path, and SQLite may put files beside it.
    let folder = tempfile::tempdir()
        .context("cannot make a temporary folder for the rpm database; check TMPDIR")?;
    let copy = folder.path().join(path::name(file));
    io::copy(&mut body, &mut std::fs::File::create(&copy)?)?;
    let record = |found: &rpmdb::Package| {
        let names = found.base_names.iter().zip(&found.dir_indexes);
        let files: Vec<String> = names
            .filter_map(|(name, dir)| {
                Some(format!("{}{name}", found.dir_names.get(*dir as usize)?))
            })
            .collect();
        PackageRecord {
            files: listed(files.iter().map(String::as_str)),
            ..package(Manager::Rpm, &found.name, &found.version)
        }
    };
    Ok(
        match std::panic::catch_unwind(|| rpmdb::read_packages(copy)) {
            Ok(Ok(packages)) => Ok(packages.iter().map(record).collect()),
            Ok(Err(error)) => Err(anyhow!("it is not a readable rpm database: {error}")),
            Err(_) => Err(anyhow!("it is not a readable rpm database")),
        },
    )
}
