//! A program about to run, and its surroundings.

use std::collections::BTreeMap;

use super::Changes;
use super::overrides::Unseen;
use super::python_command::PythonCommand;
use super::user::User;
use crate::base::{Doubt, Variables, path, regex};
use crate::image::{File, FileTree, Lookup};
use crate::shell::DEFAULT_PATH;

#[derive(Clone, PartialEq)]
pub struct Program<'a> {
    /// The path that it was started by.
    pub path: String,
    pub file: File<'a>,
}

impl Program<'_> {
    pub fn is_python(&self) -> bool {
        is_python(path::name(&self.path)) || is_python(self.file.name())
    }
}

/// A program's part in the container's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The command hands over to it, or ends with it.
    Main,
    /// It runs beside the main one.
    Background,
    /// It runs, and ends, before the main one.
    Earlier,
}

#[derive(Clone)]
pub struct Launch<'a> {
    pub program: Option<Program<'a>>,
    pub arguments: Vec<String>,
    /// Only known text. Of a list with unknown parts, it has the entries that are known.
    pub env: Variables,
    /// The variables with unknown parts.
    pub unknown: BTreeMap<String, Doubt>,
    pub cwd: String,
    /// Its standard input, if a script has redirected that.
    pub input: Option<crate::shell::Text>,
    pub user: User,
    pub role: Role,
    /// The unknown test that decides whether the container starts this way.
    pub only_if: Option<Doubt>,
    /// Why the program that really runs is not known.
    pub not_followed: Option<Doubt>,
    pub changes: Changes,
    /// The last thing before it that may have brought code which the image lacks.
    pub last_install: Option<String>,
    pub replacements: Vec<super::replacements::Replacement>,
    /// What stands for its result in the scripts.
    pub(super) step: Option<crate::shell::Cause>,
    /// It runs before the main program, and its failure ends the start.
    pub is_needed: bool,
    /// The programs before it that write only to some places.
    pub(super) writes: Vec<super::writes::Write>,
    /// The last program before it that may have written any file.
    pub last_change: Option<String>,
    /// Why any variable may have another value.
    pub(super) opaque: Option<Doubt>,
    pub unseen: Option<Unseen>,
}

impl<'a> Launch<'a> {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// Why a finding that rests on these variables, and most on the first, may not hold.
    pub fn doubt_about(&self, names: &[&str]) -> Option<&Doubt> {
        let may_set = |unseen: &&Unseen| {
            unseen
                .settled
                .iter()
                .all(|name| Some(&name.as_str()) != names.first())
        };
        let of_unseen = self
            .unseen
            .as_ref()
            .filter(may_set)
            .map(|unseen| &unseen.doubt);
        self.unknown_among(names).or(of_unseen)
    }

    /// Why one of these variables is known to be changed in some way that is not known.
    pub fn unknown_among(&self, names: &[&str]) -> Option<&Doubt> {
        names
            .iter()
            .find_map(|name| self.unknown.get(*name))
            .or(self.opaque.as_ref())
    }

    /// The last program before it that may have made a file, by the places that it was told to write to.
    pub fn writer_of(&self, file: &str) -> Option<String> {
        let write = self.writes.iter().rfind(|write| write.covers(file))?;
        Some(write.cause.to_string())
    }

    /// Whether any program that is not wholly followed has run before it.
    pub fn follows_a_program(&self) -> bool {
        self.last_change.is_some() || !self.writes.is_empty()
    }

    /// Fills in a leading `$NAME`; `None` if that variable is not set.
    pub fn expand(&self, pattern: &str) -> Option<String> {
        let Some(rest) = pattern.strip_prefix('$') else {
            return Some(pattern.into());
        };
        let (name, below) = rest.split_once('/').unwrap_or((rest, ""));
        Some(path::join(self.variable(name)?, below))
    }

    /// The folders of `LD_LIBRARY_PATH`, through the links that the start has made.
    pub fn library_path(&self) -> Vec<String> {
        let list = self.variable("LD_LIBRARY_PATH");
        list.into_iter()
            .flat_map(|value| value.split([':', ';']))
            .map(|folder| self.changes.follow(folder))
            .collect()
    }

    pub fn preloads(&self, files: &FileTree<'_>) -> Vec<String> {
        let lists = self
            .variable("LD_PRELOAD")
            .into_iter()
            .chain(files.text("/etc/ld.so.preload"));
        lists
            .flat_map(|list| list.split([':', ' ', '\n']))
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// The program that the user gets by this name.
    pub fn which(&self, name: &str, files: &'a FileTree<'a>) -> Option<Program<'a>> {
        let folders = if name.contains('/') {
            "."
        } else {
            self.variable("PATH").unwrap_or(DEFAULT_PATH)
        };
        for folder in folders.split(':') {
            let path = path::join(&path::join(&self.cwd, folder), name);
            if let Lookup::Found(file) = files.look_up(&path, &self.user.identity)
                && !file.is_dir()
                && file.can_execute(&self.user.identity)
            {
                return Some(Program { path, file });
            }
        }
        None
    }

    /// Whether it only waits for someone to type or to start the real work: a shell, a prompt, or `sleep`.
    pub fn is_bare(&self) -> bool {
        let Some(program) = &self.program else {
            return self.not_followed.is_none();
        };
        let name = path::name(&program.path);
        crate::shell::is_shell(name)
            || matches!(name, "sleep" | "tail")
            || (self.is_python() && self.python_command().program == super::PythonProgram::Input)
    }

    /// Empty unless the program is Python.
    pub fn python_command(&self) -> PythonCommand<'_> {
        if self.is_python() {
            PythonCommand::parse(&self.arguments)
        } else {
            PythonCommand::default()
        }
    }

    pub fn is_python(&self) -> bool {
        self.program.as_ref().is_some_and(Program::is_python)
    }
}

pub fn is_python(name: &str) -> bool {
    regex!(r"^python([23](\.[0-9]+)?[mt]?)?$").is_match(name)
}
