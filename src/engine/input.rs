//! What kind of thing an input is, by its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::text_kind::looks_like;
use crate::base::{decode, regex};
use crate::build::{BuildContext, why_no_dockerfile};
use crate::host::{MAX_FILE, read_dump};
use crate::source::{Compression, Locator};

/// The size of a tar header.
const SNIFFED: usize = 512;

pub enum Input {
    Image(Locator),
    /// With no context of its own, it gets the one on disk.
    Dockerfile {
        text: String,
        context: Option<Box<dyn BuildContext + Sync>>,
    },
    /// Kubernetes objects.
    Objects(String),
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

impl Input {
    pub fn recognise(name: &str) -> Result<Self> {
        let path = Path::new(name);
        if holds_text(name)? {
            return Self::of_text(name, read_dump(path)?);
        }
        if path.join("Dockerfile").is_file() && !path.join("index.json").exists() {
            bail!(
                "it is a folder; name the Dockerfile in it, or write docker-daemon:NAME for a local image"
            );
        }
        Locator::parse(name).map(Self::Image)
    }

    fn of_text(name: &str, text: String) -> Result<Self> {
        if text.len() as u64 > MAX_FILE {
            ensure!(
                holds_objects(&text),
                "it is over {} MiB, too large for a text file of this kind",
                MAX_FILE >> 20
            );
            return Ok(Self::Objects(text));
        }
        let Some(why) = why_no_dockerfile(&text) else {
            return Ok(Self::Dockerfile {
                text,
                context: None,
            });
        };
        if holds_objects(&text) {
            return Ok(Self::Objects(text));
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
