//! Build instructions, from a Dockerfile or an image's history, and what their commands install.

mod history;
mod install;
pub mod shell;

use std::collections::BTreeMap;

pub use history::read_history;
pub use install::{Install, Request, normalize_name};

use self::shell::Scope;
use crate::text::path;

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
}

/// One command of a `RUN`, expanded.
#[derive(Debug)]
pub struct Invocation {
    pub words: Vec<String>,
    /// The variables that the command sees.
    pub variables: Variables,
}

impl Invocation {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| path::name(word))
    }
}

impl Instruction {
    pub fn invocations(&self) -> Vec<Invocation> {
        let mut found = Vec::new();
        if self.keyword == "RUN" {
            invocations(&self.text, Scope::new(self.variables.clone()), 0, &mut found);
        }
        found
    }

    pub fn installs(&self) -> Vec<Install> {
        self.invocations().iter().filter_map(Install::of).collect()
    }

    /// Whether it gives `variable` a value.
    pub fn sets(&self, variable: &str) -> bool {
        self.keyword == "ENV" && self.text.split_whitespace().any(|word| word.split('=').next() == Some(variable))
    }
}

impl std::fmt::Display for Instruction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(format!("{} {}", self.keyword, self.text).trim())
    }
}

fn invocations(script: &str, mut scope: Scope, depth: usize, found: &mut Vec<Invocation>) {
    for command in shell::parse(script) {
        let Some((mut words, mut variables)) = scope.run(&command) else { continue };
        unwrap(&mut words, &mut variables);
        match shell::inline_script(&words) {
            Some(inner) if depth < 4 => invocations(inner, Scope::new(variables), depth + 1, found),
            _ if words.is_empty() => {}
            _ => found.push(Invocation { words, variables }),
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
