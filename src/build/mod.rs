//! Build instructions, from a Dockerfile or an image's history, and what their commands install.

mod align;
mod dockerfile;
mod history;
mod included;
mod install;
mod recognise;
pub mod shell;
mod stage;
mod syntax;

use std::collections::BTreeMap;

pub use align::align;
pub use dockerfile::{Build, BuildOptions, Dockerfile};
pub use history::read_history;
pub use included::BuildContext;
pub use install::{Install, Request};
pub use recognise::why_no_dockerfile;

use self::shell::Scope;
use crate::base::path;
use crate::scan::Manager;

const MAX_INSTRUCTION: usize = 128 << 10;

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
}

#[derive(Clone, Debug)]
pub struct SourceLine {
    pub file: String,
    pub number: usize,
    pub text: String,
}

impl SourceLine {
    fn all(file: &str, text: &str) -> Vec<Self> {
        text.lines().zip(1..).map(|(text, number)| Self { file: file.into(), number, text: text.into() }).collect()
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
        self == Self::All || (self == Self::PythonPackages && matches!(manager, Manager::Pip | Manager::Conda))
    }
}

/// One command of a `RUN`, expanded.
#[derive(Debug)]
pub struct Invocation {
    pub words: Vec<String>,
    /// The variables that the command sees.
    pub variables: Variables,
    pub is_conditional: bool,
}

impl Invocation {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| path::name(word))
    }
}

impl Instruction {
    pub fn invocations(&self) -> Vec<Invocation> {
        let mut found = Vec::new();
        if self.keyword == "RUN" && self.text.len() <= MAX_INSTRUCTION {
            invocations(&self.text, Scope::new(self.variables.clone()), 0, &mut found);
        }
        found
    }

    /// What one of its commands installs, with the files that it names read in.
    pub fn installs_of(&self, invocation: &Invocation) -> Vec<Install> {
        let Some(mut install) = Install::of(invocation) else { return Vec::new() };
        let included = install.files.iter().filter_map(|file| self.included.get(file)).flatten();
        let (same, others): (Vec<_>, Vec<_>) = included.partition(|more| more.manager == install.manager);
        same.into_iter().for_each(|more| install.absorb(more));
        [install]
            .into_iter()
            .chain(
                others.into_iter().map(|other| Install { is_conditional: invocation.is_conditional, ..other.clone() }),
            )
            .collect()
    }

    /// Takes another's place in the source.
    pub fn stand_for(&mut self, written: &Self) {
        (self.lines, self.ignores) = (written.lines.clone(), written.ignores.clone());
    }

    /// Whether it gives `variable` a value.
    pub fn sets(&self, variable: &str) -> bool {
        self.keyword == "ENV" && self.text.split_whitespace().any(|word| word.split('=').next() == Some(variable))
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

fn invocations(script: &str, mut scope: Scope, depth: usize, found: &mut Vec<Invocation>) {
    for command in shell::parse(script) {
        let runs = command.runs(&scope);
        let Some((mut words, mut variables)) = (runs != Some(false)).then(|| scope.run(&command)).flatten() else {
            if runs.is_none() {
                scope.doubt(&command);
            }
            continue;
        };
        unwrap(&mut words, &mut variables);
        match shell::inline_script(&words) {
            Some(inner) if depth < 4 => invocations(inner, Scope::new(variables), depth + 1, found),
            _ if words.is_empty() => {}
            _ => found.push(Invocation { words, variables, is_conditional: runs.is_none() }),
        }
    }
}

/// Strips the programs that only run another: `sudo -E env A=b pip ...`, `conda run -n x pip ...`.
fn unwrap(words: &mut Vec<String>, variables: &mut Variables) {
    loop {
        let wrapper = match words.iter().take(2).map(|word| path::name(word)).collect::<Vec<_>>()[..] {
            ["sudo" | "env" | "time" | "nice" | "exec" | "command" | "eatmydata", ..] => 1,
            ["conda" | "mamba" | "micromamba" | "uv" | "poetry", "run"] => 2,
            _ => return,
        };
        // `command -v x` only looks for a program.
        if words.get(1).is_some_and(|word| word == "-v") {
            return words.clear();
        }
        let mut rest = wrapper;
        while let Some(word) = words.get(rest) {
            if word.starts_with('-') {
                rest += 1 + usize::from(matches!(word.as_str(), "-n" | "--name" | "-p" | "--prefix" | "-u"));
            } else if let Some((name, value)) = word.split_once('=') {
                variables.insert(name.into(), value.into());
                rest += 1;
            } else {
                break;
            }
        }
        words.drain(..rest.min(words.len()));
    }
}
