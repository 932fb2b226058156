//! An input, read: everything that judging it needs, whatever the target.

use anyhow::{Result, bail};

use super::layers::Facts;
use super::outcome::{LayerSummary, Unread};
use crate::data::Data;
use crate::image::{Basis, Description, FileTree, Image};
use crate::runtime::Mount;

pub struct Subject {
    pub input: String,
    /// The place that was read.
    pub source: String,
    pub digest: Option<String>,
    pub description: Description,
    pub layers: Vec<LayerSummary>,
    pub assumptions: Vec<String>,
    /// If any layer is here, the image's files are unknown and it is not judged.
    pub unread: Vec<Unread>,
    pub(super) material: Material,
}

/// What there is to go on besides the description.
pub(super) enum Material {
    Layers(Vec<Facts>),
    History,
    /// With its base image, if that was read.
    Dockerfile(Option<Box<Subject>>),
}

impl Subject {
    /// Stacks the layers for as long as `look` runs.
    pub fn with_image<T>(&self, data: &Data, look: impl FnOnce(&Image<'_>) -> T) -> T {
        self.with_mounted_image(data, &[], look)
    }

    /// The same, less what some volumes hide.
    pub fn with_mounted_image<T>(
        &self,
        data: &Data,
        mounts: &[Mount],
        look: impl FnOnce(&Image<'_>) -> T,
    ) -> T {
        let pulled = match &self.material {
            Material::Dockerfile(base) => base.as_deref(),
            _ => None,
        };
        let read = pulled.unwrap_or(self);
        let files = match &read.material {
            Material::Layers(facts) => {
                let mut files = FileTree::stack(facts.iter().map(|facts| &**facts));
                for mount in mounts {
                    files.cover(&mount.path);
                }
                Some(files)
            }
            _ => None,
        };
        let basis = match (&read.material, &files) {
            (_, Some(files)) => Basis::Layers(files),
            (Material::Dockerfile(_), _) => Basis::Dockerfile(None),
            _ => Basis::History,
        };
        let image = Image::new(basis, &read.description, data);
        match pulled {
            Some(_) => look(&Image::new(
                Basis::Dockerfile(Some(&image)),
                &self.description,
                data,
            )),
            None => look(&image),
        }
    }

    /// Fails unless every layer was read.
    pub fn whole(self) -> Result<Self> {
        match self.unread.first() {
            Some(Unread { what, why }) => bail!("cannot read {what}: {why}"),
            None => Ok(self),
        }
    }
}
