//! What kind of thing an input is, by its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};

use super::absence::Absences;
use super::context::Checkout;
use super::text_kind::looks_like;
use crate::base::{Platform, decode, regex};
use crate::build::{BuildOptions, why_no_dockerfile};
use crate::host::{Disk, MAX_FILE, Tree, joined, read_dump, read_file};
use crate::install::Gap;
use crate::install::ListFormat;
use crate::source::{Compression, Locator};

/// The size of a tar header.
const SNIFFED: usize = 512;

pub enum Input {
    Image(Locator),
    Dockerfile(DockerfileInput),
    /// A lock file, a requirements file or a project.
    Packages(ListInput),
    Wheel,
    /// One that is no image, and may hold Dockerfiles.
    Folder,
    /// A compose or bake file.
    Services(String),
    /// Kubernetes objects.
    Objects(String),
}

/// A Dockerfile, and how the repository says to build it. The command line comes before that.
#[derive(Clone)]
pub struct DockerfileInput {
    pub file: String,
    pub text: String,
    pub tree: Arc<dyn Tree>,
    pub context: Option<String>,
    pub options: BuildOptions,
    /// The images that it starts from, and that the same repository builds.
    pub local_bases: Vec<LocalBase>,
    /// What is not understood of the file that says how to build it.
    pub gaps: Vec<Gap>,
    /// What git says of the repository around it. A search for remedies builds many times, and asks once.
    pub checkout: Arc<OnceLock<Option<Checkout>>>,
    pub absences: Arc<Absences>,
}

/// How a repository builds an image that another of its builds starts from.
#[derive(Clone)]
pub struct LocalBase {
    /// As the `FROM` names it.
    pub name: String,
    pub file: String,
    /// The Dockerfile's text, if it has no file of its own.
    pub inline: Option<String>,
    pub context: String,
    pub options: BuildOptions,
}

#[derive(Clone)]
pub struct ListInput {
    pub format: ListFormat,
    pub file: String,
    pub text: String,
    pub tree: Arc<dyn Tree>,
}

/// What a build was worked out from, so that it can be worked out again with some edits.
#[derive(Clone)]
pub enum Recipe {
    /// With the platform that was asked for.
    Dockerfile(Box<DockerfileInput>, Platform),
    List(ListInput),
}

impl DockerfileInput {
    pub fn on_disk(name: &str, text: String) -> Self {
        Self {
            file: joined("", name),
            text,
            tree: Arc::new(Disk),
            context: None,
            options: BuildOptions::default(),
            local_bases: Vec::new(),
            gaps: Vec::new(),
            checkout: Arc::default(),
            absences: Arc::default(),
        }
    }
}

/// A tar header always holds zero bytes, which decoded text never does.
fn starts_as_text(mut input: impl BufRead) -> Result<bool> {
    let head = input.fill_buf()?;
    let head = &head[..head.len().min(SNIFFED)];
    Ok(!head.is_empty()
        && Compression::sniff(head) == Compression::None
        && !decode(head).contains('\0'))
}

fn holds_objects(text: &str) -> bool {
    regex!(r#"\A\s*\{[\s\S]*"?(apiVersion|kind)"?\s*:|(?m:^apiVersion\s*:)"#).is_match(text)
}

fn holds_text(name: &str) -> Result<bool> {
    if name == "-" {
        return Ok(!io::stdin().is_terminal() && starts_as_text(io::stdin().lock())?);
    }
    Ok(Path::new(name).is_file()
        && starts_as_text(BufReader::new(File::open(name).context("cannot open it")?))?)
}

/// An OCI layout, an unpacked `docker save` or skopeo's `dir:`. A project may have files of the same names.
fn holds_image(folder: &Path) -> bool {
    let mentions =
        |file: &str, key: &str| read_file(&folder.join(file)).is_ok_and(|text| text.contains(key));
    folder.join("oci-layout").exists()
        || mentions("manifest.json", r#""Layers""#)
        || (folder.join("version").exists() && mentions("manifest.json", r#""schemaVersion""#))
        || mentions("index.json", r#""manifests""#)
}

impl Input {
    pub fn recognise(name: &str) -> Result<Self> {
        let path = Path::new(name);
        if holds_text(name)? {
            return Self::of_text(name, read_dump(path)?, Arc::new(Disk));
        }
        if path.is_file() && name.to_ascii_lowercase().ends_with(".whl") {
            return Ok(Self::Wheel);
        }
        if path.is_dir() && !holds_image(path) {
            return Ok(Self::Folder);
        }
        let is_empty = path.is_file() && path.metadata().is_ok_and(|file| file.len() == 0);
        ensure!(!is_empty, "it is not an image or a Dockerfile: it is empty");
        Locator::parse(name).map(Self::Image)
    }

    /// `tree` holds the files that it names.
    pub fn of_text(name: &str, text: String, tree: Arc<dyn Tree>) -> Result<Self> {
        if text.len() as u64 > MAX_FILE {
            ensure!(
                holds_objects(&text),
                "it is over {} MiB, too large for a text file of this kind",
                MAX_FILE >> 20
            );
            return Ok(Self::Objects(text));
        }
        let Some(why) = why_no_dockerfile(&text) else {
            return Ok(Self::Dockerfile(DockerfileInput {
                tree,
                ..DockerfileInput::on_disk(name, text)
            }));
        };
        if holds_objects(&text) {
            return Ok(Self::Objects(text));
        }
        if regex!(r#"(?m)^["']?services["']?\s*:|^\s*target\s+"[^"]*"\s*\{"#).is_match(&text)
            || name.contains("docker-bake")
        {
            return Ok(Self::Services(text));
        }
        if let Some(format) = ListFormat::of(name, &text) {
            return Ok(Self::Packages(ListInput {
                format,
                file: joined("", name),
                text,
                tree,
            }));
        }
        let kind = looks_like(name, &text)
            .map_or("holds text".into(), |kind| format!("looks like {kind}"));
        bail!(
            "it is not an image: it {kind}, and is neither Kubernetes objects nor a Dockerfile ({why}); check the path"
        )
    }

    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Image(Locator::Stdin))
    }
}
