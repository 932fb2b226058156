//! One module of a Python process.

use std::borrow::Cow;
use std::rc::Rc;

use super::failure::ImportError;
use crate::base::path;
use crate::image::{File, Package};
use crate::scan::python::{Name, Summary, Trait, top_name};

/// A module's place in its process.
pub type ModuleId = usize;

/// `holder.name`. A walk makes some hundred thousand of these, for which `format!` is slow.
pub(super) fn joined(holder: &str, name: &str) -> String {
    [holder, ".", name].concat()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleKind {
    Source,
    Extension,
    /// Folders with no `__init__.py`.
    Namespace,
    /// It is built in, or made at run time, or its code cannot be read.
    Opaque,
    /// What stands for the command line, from which the first imports are made.
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Standard,
    Installed,
    /// The team's own code.
    Own,
}

/// How sure it is that something runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It may not run, or its failure may be survived.
    Possible,
    Certain,
}

/// A line of a module, and how sure it is to run once that top level does.
#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    pub module: ModuleId,
    /// The module whose top level is running. It is another one while that calls a function of `module`.
    pub by: ModuleId,
    pub line: u32,
    pub certainty: Certainty,
}

impl Site {
    pub(super) fn at(self, line: u32) -> Self {
        Self { line, ..self }
    }
}

#[derive(Clone)]
pub(super) enum Progress<'a> {
    Running,
    Done,
    Failed(ImportError<'a>),
}

pub struct Module<'a> {
    pub name: String,
    pub kind: ModuleKind,
    pub file: Option<File<'a>>,
    /// An extension's path as it is opened, with links as they are written.
    pub extension: Option<String>,
    pub provenance: Provenance,
    /// The outermost regular package that holds it, or else its own file.
    pub root: Option<File<'a>>,
    pub package: Option<&'a Package<'a>>,
    pub certainty: Certainty,
    /// The import that shows best why it runs.
    pub importer: Option<Site>,
    /// Its `__path__`; empty if it is no package.
    pub(super) folders: Vec<File<'a>>,
    pub(super) summary: Option<Rc<Summary>>,
    pub(super) names: super::value::Names,
    /// Those that can have taken effect so far.
    pub(super) traits: crate::scan::python::Traits,
    /// The modules that its top level is certain to import.
    pub(super) sure_imports: Vec<ModuleId>,
    /// Its top level has a `raise` under a test that could not be answered.
    pub(super) may_raise: bool,
    /// How many unsure blocks lay around its import.
    pub(super) unsure_blocks: usize,
    /// One of its stars may not have run.
    pub(super) has_unsure_star: bool,
    /// The modules from which it takes every name.
    pub(super) stars: Vec<ModuleId>,
    /// It has taken names from somewhere unknown.
    pub(super) has_unknown_names: bool,
    pub(super) progress: Progress<'a>,
}

impl<'a> Module<'a> {
    pub(super) fn new(name: &str, kind: ModuleKind, provenance: Provenance) -> Self {
        Self {
            name: name.into(),
            kind,
            file: None,
            extension: None,
            provenance,
            root: None,
            package: None,
            certainty: Certainty::Possible,
            importer: None,
            folders: Vec::new(),
            summary: None,
            names: Default::default(),
            traits: Default::default(),
            sure_imports: Vec::new(),
            may_raise: false,
            unsure_blocks: 0,
            has_unsure_star: false,
            stars: Vec::new(),
            has_unknown_names: false,
            progress: Progress::Done,
        }
    }

    pub(super) fn has(&self, wanted: Trait) -> bool {
        self.traits.has(wanted)
    }

    pub(super) fn makes_names(&self) -> bool {
        self.has(Trait::MakesNames) || self.has(Trait::MakesListedNames)
    }

    /// `__all__`, if it is known. Whatever makes a module's names may add to that too.
    pub(super) fn exports(&self) -> Option<&[Name]> {
        self.summary
            .as_ref()?
            .exports
            .as_deref()
            .filter(|_exports| !self.has(Trait::MakesNames))
    }

    /// Whether one of its short strings holds a word.
    pub fn mentions(&self, word: &str) -> bool {
        let summary = self.summary.as_ref();
        summary.is_some_and(|own| own.mentions(Name::of(word)))
    }

    pub fn is_of(&self, package: &Package<'a>) -> bool {
        self.package.is_some_and(|own| std::ptr::eq(own, package))
    }

    /// Why importing it fails.
    pub fn error(&self) -> Option<ImportError<'a>> {
        match &self.progress {
            Progress::Failed(error) => Some(error.clone()),
            Progress::Running | Progress::Done => None,
        }
    }

    pub fn top_name(&self) -> &str {
        top_name(&self.name)
    }

    /// The absolute name of what it imports as `written`; `None` if that leads out of its package.
    pub(super) fn resolve<'w>(&self, written: &'w str) -> Option<Cow<'w, str>> {
        let rest = written.trim_start_matches('.');
        let level = written.len() - rest.len();
        if level == 0 {
            return Some(written.into());
        }
        let mut base = self.name.as_str();
        for _ in usize::from(!self.folders.is_empty())..level {
            base = base.rsplit_once('.')?.0;
        }
        Some(Cow::Owned(match rest {
            "" => base.into(),
            _ => joined(base, rest),
        }))
    }

    /// Its file as a reader knows it, or else its name.
    pub fn label(&self) -> String {
        match self.file {
            Some(file) => path::in_package(&file.path()).into(),
            None => self.name.clone(),
        }
    }
}
