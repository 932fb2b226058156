//! Build instructions, from a Dockerfile or an image's history, and what their commands install.

mod align;
mod dockerfile;
mod files;
mod history;
mod included;
mod install;
mod recognise;
mod run;
mod stage;
mod syntax;
mod words;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use align::align;
pub use dockerfile::{Build, BuildOptions, Dockerfile};
pub use history::read_history;
pub use included::BuildContext;
pub use install::{Install, Request};
pub use recognise::why_no_dockerfile;
pub use run::Invocation;

use self::files::BuildFiles;
use crate::scan::Manager;

const MAX_INSTRUCTION: usize = 128 << 10;

/// Stands in an instruction's words for text that only running the build would tell.
pub const UNKNOWN: &str = "\u{fffd}";

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// In capitals; empty for a history entry that no Dockerfile wrote.
    pub keyword: String,
    pub text: String,
    /// The `ENV` and `ARG` values in force.
    pub variables: Variables,
    /// The layer that it made, counted from 0.
    pub layer: Option<usize>,
    /// Where it is written, if that is known: its own lines, then those of the files that it installs from.
    pub lines: Vec<SourceLine>,
    /// What each of those files asks for, by the name that the command gives it.
    pub included: BTreeMap<String, Vec<Install>>,
    /// The rules that comments turn off for it, each with its comment's line number.
    pub ignores: Vec<(String, usize)>,
    pub reach: Reach,
    /// It stands for what a base image's name implies.
    pub is_implied: bool,
    invocations: OnceLock<Arc<[Invocation]>>,
}

#[derive(Clone, Debug)]
pub struct SourceLine {
    pub file: String,
    pub number: usize,
    pub text: String,
}

impl SourceLine {
    fn all(file: &str, text: &str) -> Vec<Self> {
        text.lines()
            .zip(1..)
            .map(|(text, number)| Self {
                file: file.into(),
                number,
                text: text.into(),
            })
            .collect()
    }
}

/// How much of what an instruction does gets into the final stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    /// Its stage's Python environment is copied over.
    PythonPackages,
    #[default]
    All,
}

impl Reach {
    pub fn includes(self, manager: Manager) -> bool {
        self == Self::All
            || (self == Self::PythonPackages && matches!(manager, Manager::Pip | Manager::Conda))
    }
}

impl Instruction {
    pub fn invocations(&self) -> Vec<Invocation> {
        self.interpreted("/", &BuildFiles::default()).to_vec()
    }

    /// Interprets a `RUN`, unless that has been done.
    fn interpreted(&self, folder: &str, files: &BuildFiles<'_>) -> &[Invocation] {
        if self.keyword != "RUN" || self.text.len() > MAX_INSTRUCTION {
            return &[];
        }
        self.invocations
            .get_or_init(|| run::invocations(&self.text, &self.variables, folder, files).into())
    }

    /// What one of its commands installs, with the files that it names read in.
    pub fn installs_of(&self, invocation: &Invocation) -> Vec<Install> {
        let Some(mut install) = Install::of(invocation) else {
            return Vec::new();
        };
        let included = install
            .files
            .iter()
            .filter_map(|file| self.included.get(file))
            .flatten();
        let (same, others): (Vec<_>, Vec<_>) =
            included.partition(|more| more.manager == install.manager);
        same.into_iter().for_each(|more| install.absorb(more));
        [install]
            .into_iter()
            .chain(others.into_iter().map(|other| Install {
                is_conditional: invocation.is_conditional,
                ..other.clone()
            }))
            .collect()
    }

    /// Takes another's place in the source.
    pub fn stand_for(&mut self, written: &Self) {
        (self.lines, self.ignores) = (written.lines.clone(), written.ignores.clone());
    }

    /// Whether it gives `variable` a value.
    pub fn sets(&self, variable: &str) -> bool {
        self.keyword == "ENV"
            && self
                .text
                .split_whitespace()
                .any(|word| word.split('=').next() == Some(variable))
    }
}

impl std::fmt::Display for Instruction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lines.first().filter(|_| self.is_implied) {
            Some(from) => f.write_str(from.text.trim()),
            None => f.write_str(format!("{} {}", self.keyword, self.text).trim()),
        }
    }
}
