//! Which of a build's Python environments a command installs into.
//!
//! An environment is known by the last name of its path, since commands give it now in full, now relative to the
//! working folder, and conda by that name alone.

use crate::base::{path, regex};
use crate::build::{Instruction, Invocation, Variables};

/// The virtual and conda environments that a build has made so far.
#[derive(Default)]
pub struct Environments(Vec<String>);

fn last_name(prefix: &str) -> &str {
    path::name(prefix.trim_end_matches('/'))
}

/// The environment that a program such as `/opt/venv/bin/pip` belongs to.
fn holding(program: &str) -> Option<&str> {
    program
        .rsplit_once("/bin/")
        .map(|(prefix, _)| last_name(prefix))
}

/// The value of the first of these options, given as `--name X` or `--name=X`.
fn option<'w>(words: &'w [String], names: &[&str]) -> Option<&'w str> {
    for (index, word) in words.iter().enumerate() {
        match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => return Some(value),
            None if names.contains(&word.as_str()) => {
                return words.get(index + 1).map(String::as_str);
            }
            _ => {}
        }
    }
    None
}

/// The environment that a conda command names.
fn named_by_conda(invocation: &Invocation) -> Option<&str> {
    if !matches!(invocation.program(), "conda" | "mamba" | "micromamba") {
        return None;
    }
    option(&invocation.words, &["-n", "--name", "-p", "--prefix"]).map(last_name)
}

/// The folder that `python -m venv`, `uv venv` or `virtualenv` makes.
fn made_as_venv(invocation: &Invocation) -> Option<&str> {
    let words = &invocation.words;
    let is_tool = matches!(invocation.program(), "uv" | "virtualenv")
        || invocation.program().starts_with("python");
    let command = words
        .iter()
        .take(3)
        .position(|word| matches!(path::name(word), "venv" | "virtualenv"))?;
    // One that sees the default environment's packages is one with it.
    if !is_tool || words.iter().any(|word| word == "--system-site-packages") {
        return None;
    }
    let mut rest = words[command + 1..].iter();
    while let Some(word) = rest.next() {
        if matches!(word.as_str(), "-p" | "--python" | "--prompt") {
            rest.next();
        } else if !word.starts_with('-') {
            return Some(last_name(word));
        }
    }
    Some(".venv")
}

impl Environments {
    pub fn of(names: impl IntoIterator<Item = String>) -> Self {
        Self(names.into_iter().collect())
    }

    pub(super) fn note_creation(&mut self, invocation: &Invocation) {
        let creates = invocation.words.iter().take(3).any(|word| word == "create");
        let made = if creates {
            named_by_conda(invocation)
        } else {
            made_as_venv(invocation)
        };
        self.0
            .extend(made.filter(|name| *name != "base").map(str::to_owned));
    }

    fn known(&self, name: &str) -> Option<String> {
        self.0.iter().find(|known| *known == name).cloned()
    }

    /// The environment that an installing command changes; `None` for the default one.
    pub(super) fn changed_by(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
    ) -> Option<String> {
        let words = &invocation.words;
        if let Some(name) = named_by_conda(invocation) {
            return self.known(name);
        }
        if let Some(python) = option(words, &["--python", "-p"]) {
            return self.known(holding(python).unwrap_or(last_name(python)));
        }
        if invocation.program() == "uv" && words.iter().any(|word| word == "--system") {
            return None;
        }
        if let Some(name) = holding(words.first()?).filter(|_name| invocation.program() != "uv") {
            return self.known(name);
        }
        let mentioned_at = words
            .last()
            .and_then(|last| instruction.text.find(last.as_str()));
        let before = &instruction.text[..mentioned_at.unwrap_or(instruction.text.len())];
        let active = self
            .activated_in(before)
            .or_else(|| self.on_path(&invocation.variables));
        if invocation.program() == "uv" {
            let named = invocation
                .variables
                .get("VIRTUAL_ENV")
                .and_then(|prefix| self.known(last_name(prefix)));
            return active.or(named).or_else(|| self.known(".venv"));
        }
        active
    }

    /// The environment that a container's command runs in, where the command or `PATH` says.
    pub fn started_by(&self, command: &[String], variables: &Variables) -> Option<String> {
        let text = command.join(" ");
        let by_program = text
            .split_whitespace()
            .find_map(|word| self.known(holding(word)?));
        by_program
            .or_else(|| self.activated_in(&text))
            .or_else(|| self.on_path(variables))
    }

    /// The last environment that shell text activates or runs a command in.
    fn activated_in(&self, script: &str) -> Option<String> {
        let activation = regex!(
            r#"([\w.-]+)/bin/activate\b(?: +([\w./-]+))?|\b(?:activate|run\b[^;&|\n]*? (?:-n|--name|-p)) +([\w./-]+)"#
        );
        let last = activation.captures_iter(script).last()?;
        let name = last.get(3).or(last.get(2)).or(last.get(1))?;
        self.known(last_name(name.as_str()))
    }

    fn on_path(&self, variables: &Variables) -> Option<String> {
        let mut folders = variables.get("PATH")?.split(':');
        folders.find_map(|folder| {
            self.known(last_name(
                folder.trim_end_matches('/').strip_suffix("/bin")?,
            ))
        })
    }
}
