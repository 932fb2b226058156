//! How an image says that its container starts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::decode::or_default;

pub type Variables = BTreeMap<String, String>;

/// The user of a `USER[:GROUP]`.
pub fn without_group(user: &str) -> &str {
    user.split_once(':').map_or(user, |(user, _group)| user)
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
    #[serde(deserialize_with = "or_default")]
    pub healthcheck: Healthcheck,
    /// Words that come before any command, even one that replaces the entrypoint.
    #[serde(skip)]
    pub launcher: Vec<String>,
}

/// What `HEALTHCHECK` sets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Healthcheck {
    /// `CMD` and a command, `CMD-SHELL` and a line, or `NONE`.
    #[serde(deserialize_with = "or_default")]
    pub test: Vec<String>,
}

/// A folder that is mounted into the container.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Volume {
    /// It is known to hold nothing when the container starts. An image never says so.
    #[serde(skip)]
    pub is_empty: bool,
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
