//! A rule's description, which feeds `explain`, the reference and SARIF.

use std::fmt;

use serde::Deserialize;

use super::condition::Condition;
use crate::data::FormatVersion;
use crate::finding::Severity;
use crate::image::Basis;
use crate::runtime::Container;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    #[serde(default, rename = "version")]
    _version: FormatVersion,
    pub id: String,
    pub summary: String,
    pub severity: Severity,
    #[serde(default)]
    pub group: Group,
    #[serde(default)]
    pub needs: Vec<Needs>,
    pub why: Option<String>,
    /// The error text that users would meet.
    pub symptom: Option<String>,
    pub fix: Option<String>,
    pub quiet_on: Option<String>,
    pub(super) when: Option<Condition>,
}

impl Page {
    pub fn is_for_dockerfiles(&self) -> bool {
        self.needs.contains(&Needs::Dockerfile)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Hash)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    Driver,
    GpuCode,
    Libraries,
    Python,
    Build,
    #[default]
    Custom,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Driver => "Driver",
            Self::GpuCode => "GPU code",
            Self::Libraries => "Libraries",
            Self::Python => "Python and start-up",
            Self::Build => "Build",
            Self::Custom => "Your own",
        })
    }
}

/// What a rule cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// The image's files.
    Layers,
    /// The image's configuration.
    Image,
    Dockerfile,
    Gpu,
    Driver,
    /// Any part of a target.
    Target,
}

impl Needs {
    /// The error says why the rule is skipped.
    pub(super) fn met_by(self, container: &Container<'_>) -> Result<(), &'static str> {
        let is_dockerfile = matches!(container.image.basis, Basis::Dockerfile { .. });
        match self {
            Self::Layers | Self::Image if is_dockerfile => Err("it needs the built image"),
            Self::Layers if container.image.files.is_none() => Err("it needs the layers, which --quick does not read"),
            Self::Gpu if container.target.gpu.is_none() => Err("it needs --gpu"),
            Self::Driver if container.target.driver.is_none() => Err("it needs --driver"),
            Self::Target if !container.target.is_given() => Err("it needs a target"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Layers => "an image's layers",
            Self::Image => "an image",
            Self::Dockerfile => "a Dockerfile",
            Self::Gpu => "`--gpu`",
            Self::Driver => "`--driver`",
            Self::Target => "a target",
        })
    }
}
