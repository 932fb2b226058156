//! A package's name, and what it says about the build.

use std::fmt;
use std::ops::Deref;

use crate::base::regex;

/// A name in the form that compares equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageName(String);

/// What a name says of the build: `faiss-cpu`, `onnxruntime`, `onnxruntime-gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamedFor {
    Cpu,
    Unstated,
    Gpu,
}

impl PackageName {
    /// A Python distribution's name, in which case and the kind of separator do not count.
    pub fn python(name: &str) -> Self {
        Self(name.to_ascii_lowercase().replace(['_', '.'], "-"))
    }

    /// A name that counts as it is written, as those of conda, dpkg and rpm do.
    pub fn exact(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn named_for(&self) -> NamedFor {
        if regex!("-(gpu|cuda|cu[0-9])").is_match(&self.0) {
            NamedFor::Gpu
        } else if self.0.ends_with("-cpu") {
            NamedFor::Cpu
        } else {
            NamedFor::Unstated
        }
    }

    /// The name that all builds of the package share: `faiss` for `faiss-gpu-cu12`.
    pub fn family(&self) -> &str {
        match regex!("-(gpu|cpu|cuda|cu[0-9])").find(&self.0) {
            Some(suffix) => &self.0[..suffix.start()],
            None => &self.0,
        }
    }
}

impl Deref for PackageName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for PackageName {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
