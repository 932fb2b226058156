//! What a user's name for an image means.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use oci_spec::distribution::Reference;

use crate::base::regex;

#[derive(Clone, Debug, PartialEq)]
pub enum Locator {
    Registry(Reference),
    /// A name with no registry host: the local engine's, else Docker Hub's. An image ID has no reference.
    Unqualified {
        name: String,
        reference: Option<Reference>,
    },
    Layout {
        dir: PathBuf,
        tag: Option<String>,
    },
    Archive {
        file: PathBuf,
        tag: Option<String>,
    },
    Engine {
        program: &'static str,
        name: String,
    },
    Stdin,
}

impl Locator {
    pub fn parse(input: &str) -> Result<Self> {
        if input == "-" {
            return Ok(Self::Stdin);
        }
        if Path::new(input).exists() {
            return Ok(Self::at(input.into(), None));
        }
        match input.split_once(':') {
            Some(("oci", rest)) => {
                let (dir, tag) = path_and_tag(rest);
                return Ok(Self::Layout { dir, tag });
            }
            Some(("oci-archive" | "docker-archive", rest)) => {
                let (file, tag) = path_and_tag(rest);
                return Ok(Self::Archive { file, tag });
            }
            Some(("dir" | "sif", path)) if Path::new(path).exists() || path.contains('/') => {
                return Ok(Self::at(path.into(), None));
            }
            Some(("docker-daemon", name)) => {
                return Ok(Self::Engine {
                    program: "docker",
                    name: name.into(),
                });
            }
            Some(("podman", name)) => {
                return Ok(Self::Engine {
                    program: "podman",
                    name: name.into(),
                });
            }
            Some(("docker", rest)) if rest.starts_with("//") => {
                return reference(&rest[2..]).map(Self::Registry);
            }
            Some(("http" | "https", rest)) if rest.starts_with("//") => {
                bail!(
                    "an image reference has no scheme; write HOST/NAME:TAG, with --plain-http if the registry has no TLS"
                )
            }
            _ => {}
        }
        let (path, tag) = path_and_tag(input);
        if (path.is_file() && looks_like_file(&path.to_string_lossy()))
            || path.join("oci-layout").is_file()
        {
            return Ok(Self::at(path, tag));
        }
        if looks_like_file(input) {
            bail!("there is no such file; check the path");
        }
        Self::reference(input)
    }

    /// A name that can only be an image's, as in a `FROM` line or a pod: it never leads to a file.
    pub fn reference(input: &str) -> Result<Self> {
        let has_host = input.split_once('/').is_some_and(|(first, _)| {
            first == "localhost"
                || first.contains(['.', ':'])
                || first.contains(|c: char| c.is_ascii_uppercase())
        });
        if has_host {
            return reference(input).map(Self::Registry);
        }
        let is_id = regex!("^(sha256:)?[0-9a-f]{64}$").is_match(input);
        Ok(Self::Unqualified {
            name: input.into(),
            reference: if is_id { None } else { Some(reference(input)?) },
        })
    }

    fn at(path: PathBuf, tag: Option<String>) -> Self {
        if path.is_dir() {
            Self::Layout { dir: path, tag }
        } else {
            Self::Archive { file: path, tag }
        }
    }
}

fn reference(text: &str) -> Result<Reference> {
    const ADVICE: &str = "it is neither an existing file nor a valid image reference such as gcr.io/project/image:tag";
    // `Reference` cannot parse an IPv6 host, but it can hold one.
    if let Some((host, name)) = text
        .split_once('/')
        .filter(|(host, _)| host.starts_with('['))
    {
        let named: Reference = format!("localhost/{name}").parse().context(ADVICE)?;
        let host = host.to_owned();
        let repository = named.repository().to_owned();
        return Ok(match named.digest() {
            Some(digest) => Reference::with_digest(host, repository, digest.into()),
            None => Reference::with_tag(host, repository, named.tag().unwrap_or("latest").into()),
        });
    }
    text.parse().context(ADVICE)
}

/// Splits `PATH[:TAG]` or `PATH@DIGEST`. Either part may hold colons, so the longest path that exists wins.
fn path_and_tag(text: &str) -> (PathBuf, Option<String>) {
    let splits = || {
        text.match_indices([':', '@'])
            .map(|(at, _)| (&text[..at], Some(text[at + 1..].to_owned())))
    };
    let existing = splits()
        .chain([(text, None)])
        .rfind(|(path, _)| Path::new(path).exists());
    let (path, tag) = existing.or_else(|| splits().next()).unwrap_or((text, None));
    (path.into(), tag)
}

fn looks_like_file(input: &str) -> bool {
    regex!(
        r"^([./~]|$)|^[^:]*\.(tar|tgz|gz|zst|xz|bz2|oci|sif|sqsh|squashfs|json|ya?ml|txt)$|^[^:]*(?i:(docker|container)file)(\.[^/:]*)?$"
    )
    .is_match(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_looks_like_a_file_is_never_a_reference() {
        for input in [
            "missing.tar",
            "out/image.tar.gz",
            "./image",
            "/no/such:tag",
            "Dockerfile.gpu",
            "docker/train.dockerfile",
            "",
        ] {
            assert!(
                Locator::parse(input)
                    .unwrap_err()
                    .to_string()
                    .contains("no such file"),
                "{input}"
            );
        }
    }

    #[test]
    fn only_a_name_with_a_host_goes_straight_to_a_registry() {
        for input in [
            "gcr.io/p/i:1",
            "localhost/i",
            "host:5000/i",
            "[::1]:5000/i:1",
            "docker://ubuntu",
        ] {
            assert!(
                matches!(Locator::parse(input).unwrap(), Locator::Registry(_)),
                "{input}"
            );
        }
        for input in [
            "app",
            "team/app:1.0",
            "host:5000",
            "docker:24",
            "src:latest",
            &"a".repeat(64),
        ] {
            assert!(
                matches!(Locator::parse(input).unwrap(), Locator::Unqualified { .. }),
                "{input}"
            );
        }
    }
}
