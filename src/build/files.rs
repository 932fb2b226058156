//! The files that a `RUN` sees, as far as the Dockerfile and its context tell.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::included::{BuildContext, Copied};
use super::{SourceLine, UNKNOWN};
use crate::base::path;
use crate::shell::{Access, Account, FileKind, Files};

/// A file that the build copies in.
#[derive(Clone)]
struct Supplied {
    /// Its name in the context; `None` for a heredoc.
    name: Option<String>,
    text: String,
}

/// The files of a build. All are unknown, except those that it copies in.
#[derive(Default)]
pub struct BuildFiles<'a> {
    context: Option<&'a dyn BuildContext>,
    copies: &'a [Copied],
    read: RefCell<BTreeMap<String, Option<Supplied>>>,
    /// The lines of the files whose text a command has used.
    used: RefCell<Vec<SourceLine>>,
}

impl<'a> BuildFiles<'a> {
    pub fn new(context: &'a dyn BuildContext, copies: &'a [Copied]) -> Self {
        Self {
            context: Some(context),
            copies,
            ..Self::default()
        }
    }

    pub fn into_used_lines(self) -> Vec<SourceLine> {
        self.used.into_inner()
    }

    fn supplied(&self, file: &str) -> Option<Supplied> {
        self.read
            .borrow_mut()
            .entry(file.into())
            .or_insert_with(|| self.read_copy(file))
            .clone()
    }

    fn read_copy(&self, file: &str) -> Option<Supplied> {
        let context = self.context?;
        let (name, text) = self
            .copies
            .iter()
            .rev()
            .find_map(|copy| copy.read(file, context))?;
        // `COPY run.sh /app` more likely fills a folder than it makes a file.
        let is_renamed = name
            .as_ref()
            .is_some_and(|name| path::name(name) != path::name(file));
        (!is_renamed || path::name(file).contains('.')).then_some(Supplied { name, text })
    }
}

impl Files for BuildFiles<'_> {
    fn kind(&self, path: &str) -> FileKind {
        self.supplied(path)
            .map_or(FileKind::Unknown, |file| FileKind::File {
                is_empty: file.text.is_empty(),
            })
    }

    fn names(&self, _: &str) -> Option<Vec<String>> {
        None
    }

    fn text(&self, path: &str) -> Option<String> {
        let Supplied { name, text } = self.supplied(path)?;
        let mut used = self.used.borrow_mut();
        if let Some(name) = name.filter(|name| used.iter().all(|line| line.file != *name)) {
            used.extend(SourceLine::all(&name, &text));
        }
        Some(text)
    }

    fn permits(&self, _: &str, _: &Account, _: Access) -> bool {
        true
    }

    fn secret_marker(&self) -> Option<&'static str> {
        Some(UNKNOWN)
    }
}
