//! What is typed about a framework's wheels. `rules/data/wheels.yaml` explains each field.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Data, Framework};
use crate::base::Glob;
use crate::cuda::{CodeSet, CudaVersion};
use crate::package::{PackageVersion, VersionRange};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WheelTable {
    pub framework: String,
    pub rows: Vec<WheelRow>,
    pub system_cuda: bool,
    pub system_libraries: Vec<SystemLibrary>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WheelRow {
    #[serde(default)]
    pub versions: VersionRange,
    pub distributions: Option<Glob>,
    pub cuda: Option<CudaVersion>,
    pub cudnn: Option<u32>,
    #[serde(default)]
    pub without: Vec<String>,
    #[serde(default)]
    pub index_only: bool,
    pub code: Option<CodeSet>,
    pub newest: Option<String>,
    #[serde(default)]
    pub unconfirmed: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SystemLibrary {
    pub distributions: Glob,
    pub library: String,
}

impl WheelTable {
    /// The table that a framework's own row holds, if it holds one.
    pub(super) fn take_from(framework: &mut Framework) -> Option<Self> {
        let table = Self {
            framework: framework.name.clone(),
            rows: std::mem::take(&mut framework.wheels),
            system_cuda: framework.system_cuda,
            system_libraries: std::mem::take(&mut framework.system_libraries),
        };
        let is_empty =
            table.rows.is_empty() && !table.system_cuda && table.system_libraries.is_empty();
        (!is_empty).then_some(table)
    }

    /// Whether any of the framework's wheels is for CPUs alone.
    pub fn has_cpu_wheel(&self) -> bool {
        self.rows.iter().any(|row| row.cuda.is_none())
    }

    /// The rows about one of the framework's distributions.
    pub fn wheels_named(&self, name: &str) -> Vec<&WheelRow> {
        let is_about = |row: &&WheelRow| {
            row.distributions
                .as_ref()
                .is_none_or(|names| names.matches(name))
        };
        self.rows.iter().filter(is_about).collect()
    }

    /// The rows that are known to hold for a release.
    pub fn wheels_of(&self, name: &str, version: Option<&PackageVersion>) -> Vec<&WheelRow> {
        let mut rows = self.wheels_named(name);
        rows.retain(|row| row.versions.admits(version) == Some(true));
        rows
    }

    pub fn default_wheel(&self, name: &str, version: Option<&PackageVersion>) -> Option<&WheelRow> {
        self.wheels_of(name, version)
            .into_iter()
            .find(|row| !row.index_only)
    }
}

impl Data {
    /// Whether a framework is published for several CUDA releases under one name, so that the index decides.
    pub fn has_flavours(&self, framework: &Framework) -> bool {
        let rows = &self.wheel_table(framework).rows;
        framework.built_for.is_some() || rows.iter().any(|row| row.index_only)
    }

    pub fn wheel_table(&self, framework: &Framework) -> &WheelTable {
        static EMPTY: LazyLock<WheelTable> = LazyLock::new(WheelTable::default);
        self.wheels
            .iter()
            .find(|table| table.framework == framework.name)
            .unwrap_or(&EMPTY)
    }
}
