//! What kind of thing an input is, by its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::context::Folder;
use crate::base::{decode, regex};
use crate::build::{BuildContext, is_dockerfile};
use crate::host::read_file;
use crate::source::{Compression, Locator};

pub enum Input {
    Image(Locator),
    /// With no context of its own, it gets the linter's.
    Dockerfile {
        text: String,
        context: Option<Box<dyn BuildContext + Sync>>,
    },
    /// Kubernetes objects.
    Workloads(String),
}

/// A tar header always holds zero bytes, which decoded text never does.
fn is_text(head: &[u8]) -> bool {
    !head.is_empty()
        && Compression::sniff(head) == Compression::None
        && !decode(&head[..head.len().min(512) & !1]).contains('\0')
}

impl Input {
    pub fn recognise(name: &str) -> Result<Self> {
        let path = Path::new(name);
        let holds_text = if name == "-" {
            !io::stdin().is_terminal() && is_text(io::stdin().lock().fill_buf()?)
        } else if path.is_file() {
            is_text(BufReader::new(File::open(path).context("cannot open it")?).fill_buf()?)
        } else {
            false
        };
        if !holds_text {
            if path.join("Dockerfile").is_file() && !path.join("index.json").exists() {
                bail!("it is a folder; name the Dockerfile in it, or write docker-daemon:NAME for a local image");
            }
            return Locator::parse(name).map(Self::Image);
        }
        let text = read_file(path)?;
        if regex!(r#"\A\s*\{[\s\S]*"(apiVersion|kind)"\s*:|(?m:^apiVersion\s*:)"#).is_match(&text)
            && !regex!(r"(?m)^FROM\s").is_match(&text)
        {
            return Ok(Self::Workloads(text));
        }
        if !is_dockerfile(&text) {
            bail!(
                "it is not an image: it holds text, but neither a Dockerfile (no FROM line) nor Kubernetes objects; check the path"
            );
        }
        Ok(Self::Dockerfile { text, context: None })
    }

    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Image(Locator::Stdin))
    }
}

/// Where a Dockerfile on disk copies from: the folder that is named, else its own and then the working one.
pub fn context_of(dockerfile: &Path, named: Option<&Path>) -> Folder {
    match named {
        Some(folder) => Folder(vec![folder.to_owned()]),
        None => Folder(vec![dockerfile.parent().unwrap_or(Path::new("")).to_owned(), "".into()]),
    }
}
