//! A tree with the text of some files replaced.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::tree::{Entry, Tree};

#[derive(Clone)]
pub struct EditedTree {
    original: Arc<dyn Tree>,
    /// By their real paths, since a file may have several names.
    files: BTreeMap<String, EditedFile>,
}

#[derive(Clone)]
pub struct EditedFile {
    /// The name that it was edited by.
    pub name: String,
    pub text: String,
}

impl EditedTree {
    pub fn new(original: Arc<dyn Tree>) -> Self {
        Self {
            original,
            files: BTreeMap::new(),
        }
    }

    pub fn replace(&mut self, name: &str, text: String) -> Result<()> {
        let real = self
            .real(name)
            .with_context(|| format!("{name} is not a file"))?;
        self.files.insert(
            real,
            EditedFile {
                name: name.into(),
                text,
            },
        );
        Ok(())
    }

    pub fn files(&self) -> impl Iterator<Item = &EditedFile> {
        self.files.values()
    }
}

impl Tree for EditedTree {
    fn entry(&self, path: &str) -> Option<Entry> {
        self.original.entry(path)
    }

    fn real(&self, path: &str) -> Option<String> {
        self.original.real(path)
    }

    fn names(&self, folder: &str) -> Vec<String> {
        self.original.names(folder)
    }

    fn text(&self, path: &str) -> Result<String> {
        match self.real(path).and_then(|real| self.files.get(&real)) {
            Some(file) => Ok(file.text.clone()),
            None => self.original.text(path),
        }
    }
}
