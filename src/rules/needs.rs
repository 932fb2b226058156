//! What a rule cannot do without.

use std::fmt;

use serde::Deserialize;

use crate::analysis::{Absence, Analysis};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// The image's files.
    Layers,
    /// The image's files, or those of a Dockerfile's base.
    LayersOrBase,
    /// To know whether the image holds a compat driver.
    CompatKnown,
    /// The image's files, or a build that is seen to put an old wheel beside NumPy 2.
    LayersOrOldWheel,
    /// The image's configuration.
    Image,
    /// The image's configuration, or that of a Dockerfile's base.
    ImageOrBase,
    Dockerfile,
    Gpu,
    Driver,
    /// Any part of a target.
    Target,
}

impl Needs {
    /// Why a rule with this need is skipped, if it is.
    pub(super) fn lacked_by(self, analysis: &Analysis<'_>) -> Option<&'static str> {
        let target = analysis.target;
        match self {
            Self::LayersOrBase | Self::ImageOrBase | Self::CompatKnown
                if analysis.pulled_base.is_some() =>
            {
                None
            }
            Self::CompatKnown
                if analysis.evidence.is_dockerfile()
                    && analysis.driver.unseen_compat.is_none()
                    && matches!(analysis.unseen_settings, Absence::Certain) =>
            {
                None
            }
            Self::LayersOrOldWheel if !analysis.packages.numpy_one_wheels.is_empty() => None,
            Self::Layers | Self::LayersOrBase | Self::LayersOrOldWheel | Self::CompatKnown => {
                analysis.evidence.lacks_layers()
            }
            Self::Image | Self::ImageOrBase => analysis.evidence.lacks_config(),
            Self::Dockerfile => None,
            Self::Gpu => target.gpu.is_none().then_some("it needs --gpu"),
            Self::Driver => target
                .driver_name()
                .is_none()
                .then_some("it needs --driver"),
            Self::Target => (!target.is_given()).then_some("it needs a target"),
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Layers => "an image's layers",
            Self::LayersOrBase => "an image's layers (or `--pull-base`)",
            Self::CompatKnown => "an image's layers (or a known base image)",
            Self::LayersOrOldWheel => "an image's layers (or a wheel that the tables know)",
            Self::Image => "an image",
            Self::ImageOrBase => "an image (or `--pull-base`)",
            Self::Dockerfile => "a Dockerfile",
            Self::Gpu => "`--gpu`",
            Self::Driver => "`--driver`",
            Self::Target => "a target",
        })
    }
}
