//! Build instructions, from a Dockerfile or an image's history, and the commands that they run.
//!
//! A `RUN` goes through the shell interpreter, over the files that the stage is known to have. What each of its commands
//! does to the packages is worked out in `install`.

mod absent;
mod align;
mod bare;
mod context;
mod copied;
mod copy;
mod dockerfile;
mod files;
mod glob;
mod history;
#[cfg(test)]
mod oracle;
mod plan;
mod recognise;
mod run;
mod stage;
mod start;
mod syntax;
mod system;
mod words;
mod wrappers;

use std::sync::{Arc, OnceLock};

pub use absent::{AbsenceCause, AbsentFile};
pub use align::align;
pub use bare::PackageList;
pub use context::{BuildContext, IgnoreFile, OwnRepository};
pub use dockerfile::{Build, BuildOptions, BuildSetting, Dockerfile, LocalImage, images_named};
pub use files::{BuildFiles, Sources};
pub use history::{contents_of_history, read_history};
pub use recognise::why_no_dockerfile;
pub use start::{StartOptions, WATCHED};

use self::files::FileLog;
use crate::base::{SourceLine, Variables};
use crate::data::Launchers;
use crate::install::{Install, Invocation, SharedVariables};

const MAX_INSTRUCTION: usize = 128 << 10;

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
    /// The image that a `FROM` has to pull, unless that was read.
    pub pulls: Option<String>,
    /// The sources of a `COPY` or an `ADD` that its context lacks.
    pub absent_files: Vec<AbsentFile>,
    /// What its commands are seen through with.
    launchers: Launchers,
    invocations: OnceLock<Arc<[Invocation]>>,
}

impl Instruction {
    /// The commands of a `RUN`. Those of a history are interpreted when they are first asked for.
    pub fn invocations(&self) -> &[Invocation] {
        if self.keyword != "RUN" || self.text.len() > MAX_INSTRUCTION {
            return &[];
        }
        self.invocations.get_or_init(|| {
            let sources = Sources::default();
            let files = BuildFiles::new(&sources, FileLog::default());
            run::interpret(&self.script(), &files).invocations.into()
        })
    }

    /// The same, but a list that is an input of its own, which is no `RUN`, has some too.
    pub fn commands(&self) -> &[Invocation] {
        let known = self.invocations.get().map(|invocations| &invocations[..]);
        known.unwrap_or_else(|| self.invocations())
    }

    /// What it asks of package managers.
    pub fn installs(&self) -> impl Iterator<Item = &Install> {
        self.commands().iter().flat_map(Invocation::installs)
    }

    fn script(&self) -> run::RunScript<'_> {
        run::RunScript {
            text: &self.text,
            variables: &self.variables,
            folder: if self.folder.is_empty() {
                "/"
            } else {
                &self.folder
            },
            home: "/root",
            activated: None,
            launchers: &self.launchers,
            is_start: false,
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
