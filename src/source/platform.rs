//! The operating system and CPU that an image is for.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: Option<String>,
}

impl Platform {
    pub fn new(os: &str, architecture: &str, variant: Option<&str>) -> Self {
        let architecture = match architecture.to_ascii_lowercase().as_str() {
            "x86_64" | "x86-64" => "amd64".to_owned(),
            "aarch64" => "arm64".to_owned(),
            other => other.to_owned(),
        };
        let is_default = |variant: &&str| {
            matches!(
                (architecture.as_str(), *variant),
                (_, "") | ("arm64", "v8") | ("amd64", "v1")
            )
        };
        let variant = variant
            .filter(|variant| !is_default(variant))
            .map(str::to_owned);
        Self {
            os: os.to_ascii_lowercase(),
            architecture,
            variant,
        }
    }

    /// Whether an image for `offered` is what someone who asks for this platform means.
    pub fn accepts(&self, offered: &Self) -> bool {
        self.os == offered.os
            && self.architecture == offered.architecture
            && (self.variant.is_none() || self.variant == offered.variant)
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split('/').collect::<Vec<_>>()[..] {
            ["linux"] => Ok(Self::new("linux", "amd64", None)),
            [architecture] if !architecture.is_empty() => {
                Ok(Self::new("linux", architecture, None))
            }
            [os, architecture] => Ok(Self::new(os, architecture, None)),
            [os, architecture, variant] => Ok(Self::new(os, architecture, Some(variant))),
            _ => bail!("`{text}` is not a platform such as linux/arm64"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        self.variant
            .iter()
            .try_for_each(|variant| write!(f, "/{variant}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PlatformChoice {
    pub platform: Platform,
    /// The user named it, so no other will do. A default gives way to whatever exists.
    pub required: bool,
}
