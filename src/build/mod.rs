//! Build instructions, from a Dockerfile or an image's history, and what they install.
//!
//! A `RUN` goes through the shell interpreter. `installers` turn each command into actions, with the help of the
//! `formats` of the files that it names, and `resolve` applies those to the packages that the stage already has.

mod align;
mod bare;
mod base;
mod context;
mod copy;
mod dockerfile;
mod files;
mod formats;
mod glob;
mod history;
mod install;
mod installers;
#[cfg(test)]
mod oracle;
mod plan;
mod recognise;
mod request;
mod resolve;
mod run;
mod stage;
mod syntax;
mod view;
mod words;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use align::align;
pub use bare::PackageList;
pub use base::{Base, CompatDriver, RealBase, RealPackage};
pub use context::{BuildContext, IgnoreFile};
pub use dockerfile::{Build, BuildOptions, BuildSetting, Dockerfile};
pub use formats::ListFormat;
pub use history::{contents_of_history, read_history};
pub use install::{Effect, Gap, GapKind, Install};
pub use recognise::why_no_dockerfile;
pub use request::Request;
pub use resolve::{Candidate, Contents, Installed, Question, Resolver, Supply};
pub use run::Invocation;

use self::files::{BuildFiles, Changes, Sources};

const MAX_INSTRUCTION: usize = 128 << 10;

/// Stands in an instruction's words for text that only running the build would tell.
pub const UNKNOWN: &str = "\u{fffd}";

pub type Variables = BTreeMap<String, String>;

/// Variables that share their memory with those they were made from, since each instruction keeps its own.
pub type SharedVariables = rpds::RedBlackTreeMapSync<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// In capitals; empty for a history entry that no Dockerfile wrote.
    pub keyword: String,
    pub text: String,
    /// The `ENV` and `ARG` values in force.
    variables: SharedVariables,
    /// The working folder.
    folder: String,
    /// Those that it gives a value.
    pub assigned: Variables,
    /// The layer that it made, counted from 0.
    pub layer: Option<usize>,
    /// Where it is written, if that is known: its own lines, then those of the files that it installs from.
    pub lines: Vec<SourceLine>,
    /// The rules that comments turn off for it, each with its comment's line number.
    pub ignores: Vec<(String, usize)>,
    /// It belongs to a stage that the image only takes some files from.
    pub is_in_helper_stage: bool,
    invocations: OnceLock<Arc<[Invocation]>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    pub file: String,
    pub number: usize,
    pub text: String,
}

impl SourceLine {
    pub fn all(file: &str, text: &str) -> Vec<Self> {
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

impl Instruction {
    /// The commands of a `RUN`. Those of a history are interpreted when they are first asked for.
    pub fn invocations(&self) -> &[Invocation] {
        if self.keyword != "RUN" || self.text.len() > MAX_INSTRUCTION {
            return &[];
        }
        self.invocations.get_or_init(|| {
            let sources = Sources::default();
            let files = BuildFiles::new(&sources, Changes::default());
            run::interpret(&self.script(), &files).invocations.into()
        })
    }

    /// What it asks of package managers. A list that is an input of its own is no `RUN`, but has some too.
    pub fn installs(&self) -> impl Iterator<Item = &Install> {
        let known = self.invocations.get().map(|invocations| &invocations[..]);
        known
            .unwrap_or_else(|| self.invocations())
            .iter()
            .flat_map(Invocation::installs)
    }

    fn script(&self) -> run::Script<'_> {
        run::Script {
            text: &self.text,
            variables: &self.variables,
            folder: if self.folder.is_empty() {
                "/"
            } else {
                &self.folder
            },
            home: "/root",
            activated: None,
        }
    }

    /// Whether it is written as a JSON list, which no shell reads.
    pub fn is_exec_form(&self) -> bool {
        self.lines.first().is_some_and(|line| {
            crate::base::regex!(r#"^\s*\w+\s+(--\S+\s+)*\[\s*["\\]"#).is_match(&line.text)
        })
    }

    /// Takes another's place in the source.
    pub fn stand_for(&mut self, written: &Self) {
        self.lines = written.lines.clone();
        self.ignores = written.ignores.clone();
    }

    /// Whether it gives a variable of the image its value.
    pub fn sets(&self, variable: &str) -> bool {
        self.keyword == "ENV" && self.assigned.contains_key(variable)
    }
}

impl std::fmt::Display for Instruction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(format!("{} {}", self.keyword, self.text).trim())
    }
}
