//! An image's configuration blob. Builders write `null` for any field, or leave it out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Digest, Platform};
use crate::base::or_default;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ImageConfig {
    pub created: Option<String>,
    pub os: Option<String>,
    pub architecture: Option<String>,
    pub variant: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub config: RunConfig,
    #[serde(deserialize_with = "or_default")]
    pub rootfs: RootFs,
    #[serde(deserialize_with = "or_default")]
    pub history: Vec<History>,
}

/// How the container starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct RunConfig {
    #[serde(deserialize_with = "or_default")]
    pub env: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub cmd: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub user: String,
    #[serde(deserialize_with = "or_default")]
    pub working_dir: String,
    #[serde(deserialize_with = "or_default")]
    pub labels: BTreeMap<String, Option<String>>,
    #[serde(deserialize_with = "or_default")]
    pub volumes: BTreeMap<String, Option<Volume>>,
    /// Words that come before any command, even one that replaces the entrypoint.
    #[serde(skip)]
    pub launcher: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Volume {
    /// It is known to hold nothing when the container starts. An image never says so.
    #[serde(skip)]
    pub is_empty: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RootFs {
    #[serde(deserialize_with = "or_default")]
    pub diff_ids: Vec<Digest>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    #[serde(deserialize_with = "or_default")]
    pub created_by: String,
    #[serde(deserialize_with = "or_default")]
    pub empty_layer: bool,
}

impl RunConfig {
    /// The paths of the volumes that are known to start empty, or else of the others.
    fn volumes_where(&self, is_empty: bool) -> impl Iterator<Item = &String> {
        let fitting = self
            .volumes
            .iter()
            .filter(move |(_, volume)| volume.as_ref().is_some_and(|own| own.is_empty) == is_empty);
        fitting.map(|(path, _)| path)
    }

    pub fn empty_volumes(&self) -> impl Iterator<Item = &String> {
        self.volumes_where(true)
    }

    /// The volumes that may bring files.
    pub fn filled_volumes(&self) -> impl Iterator<Item = &String> {
        self.volumes_where(false)
    }
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.env
            .iter()
            .filter_map(|item| item.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }
}

impl ImageConfig {
    pub fn platform(&self) -> Platform {
        let or = |field: &Option<String>, default: &str| {
            field
                .clone()
                .filter(|text| !text.is_empty())
                .unwrap_or(default.into())
        };
        Platform::new(
            &or(&self.os, "linux"),
            &or(&self.architecture, "amd64"),
            self.variant.as_deref(),
        )
    }
}
