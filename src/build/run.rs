//! The commands that a `RUN` runs, by the shell interpreter.

use itertools::Itertools;
use std::cell::RefCell;

use super::files::BuildFiles;
use crate::base::{regex, without_group};
use crate::build::system::BuildSystem;
use crate::data::Launchers;
use crate::install;
use crate::install::programs;
use crate::install::{Activation, Invocation, SharedVariables, UNKNOWN, View};
use crate::shell::{Cause, Dialect, Flow, Interpreter, Overlay, Shell, merge_all};

/// Past this many variables, a script gets only those that it names or that an installer reads.
const MAX_VARIABLES: usize = 200;
pub const MAX_INVOCATIONS: usize = 2048;

/// The text of a `RUN`, and the process that it starts in.
pub struct RunScript<'s> {
    pub text: &'s str,
    pub variables: &'s SharedVariables,
    pub folder: &'s str,
    pub home: &'s str,
    /// The prefix of the environment that its shell starts in.
    pub activated: Option<&'s str>,
    pub launchers: &'s Launchers,
    /// It is the container's command, and no step of the build.
    pub is_start: bool,
}

pub struct Interpreted {
    /// In the order in which they first run.
    pub invocations: Vec<Invocation>,
    pub written: Overlay,
    /// For a container's command, the places of the invocations that it may end with.
    pub endings: Vec<usize>,
}

/// The home that `useradd` gives a `USER[:GROUP]` by default.
pub fn usual_home(user: &str) -> String {
    match without_group(user) {
        "" | "root" | "0" => "/root".to_owned(),
        name => format!("/home/{name}"),
    }
}

/// The words of a text that could be the names of variables.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|name| !name.is_empty())
}

pub fn interpret(script: &RunScript<'_>, files: &BuildFiles<'_>) -> Interpreted {
    let system = BuildSystem {
        files,
        script,
        found: RefCell::default(),
    };
    let mut interpreter = Interpreter::new(files, &system);
    interpreter.unseen_variables = Some(Cause::new("the base image may set more variables"));
    let process = first_process(script, &interpreter);
    let arguments = ["-c".into(), script.text.into()];
    let mut paths = interpreter.run_shell("/bin/sh", Dialect::Other, &arguments, process.clone());
    // A build that fails makes no image.
    let seems_to_fail = paths.iter().all(|shell| shell.status.is_failure());
    if !seems_to_fail {
        paths.retain(|shell| !shell.status.is_failure());
    }

    let mut invocations = system.found.take();
    for (number, invocation) in invocations.iter_mut().enumerate() {
        invocation.is_conditional = paths
            .iter()
            .any(|shell| shell.events.seen.get(&number) != Some(&None));
    }
    // The model may be wrong about a file, and the commands that it has skipped would then run.
    if (seems_to_fail && !script.is_start)
        || paths
            .iter()
            .any(|shell| matches!(shell.flow, Flow::Lost(_)))
    {
        for words in split_plainly(script.text) {
            if invocations
                .iter()
                .any(|invocation| invocation.words == words)
            {
                continue;
            }
            let mut process = process.clone();
            let mut view = View::new(files, &interpreter, &mut process);
            invocations.push(Invocation {
                actions: install::actions(&words, &mut view).unwrap_or_default(),
                words,
                variables: script.variables.clone(),
                folder: script.folder.into(),
                is_conditional: true,
                may_fail: true,
                is_unchecked: true,
            });
        }
        invocations.push(Invocation {
            actions: vec![programs::unknown("a script that could not be followed")],
            words: Vec::new(),
            variables: script.variables.clone(),
            folder: script.folder.into(),
            is_conditional: true,
            may_fail: true,
            is_unchecked: true,
        });
    }
    let endings = paths
        .iter()
        .filter_map(|shell| shell.events.last)
        .unique()
        .collect();
    let written = merge_all(paths)
        .map(|shell| shell.overlay)
        .unwrap_or_default();
    Interpreted {
        invocations,
        written,
        endings,
    }
}

fn first_process(script: &RunScript<'_>, interpreter: &Interpreter<'_>) -> Shell {
    let variables = script.variables;
    let mut names: Vec<&str> = Vec::new();
    if variables.size() <= MAX_VARIABLES {
        names.extend(variables.keys().map(String::as_str));
    } else {
        names.extend(names_in(script.text).chain(["HOME", "PATH", "VIRTUAL_ENV"]));
        for prefix in [
            "CMAKE_", "CONDA_", "CUDA", "LD_", "PIP_", "POETRY_", "TORCH_", "UV_",
        ] {
            let later = variables
                .range(prefix.to_owned()..)
                .map(|(name, _)| name.as_str());
            names.extend(
                later
                    .take_while(|name| name.starts_with(prefix))
                    .take(MAX_VARIABLES),
            );
        }
    }
    let mut process = Shell::new(script.folder);
    process.variables.export("HOME", script.home);
    for name in names {
        if let Some(value) = variables.get(name) {
            process.variables.export(name, interpreter.literal(value));
        }
    }
    match script.activated {
        Some(prefix) if prefix.contains("/envs/") => Activation::Conda.enter(prefix, &mut process),
        Some(prefix) => Activation::Venv.enter(prefix, &mut process),
        None => {}
    }
    process
}

/// A guess at the commands of a script that could not be followed to its end.
fn split_plainly(script: &str) -> Vec<Vec<String>> {
    let code = regex!(r"(?m)^\s*#.*$|\\\n").replace_all(script, " ");
    let plain = |word: &str| {
        regex!(r"\$.*")
            .replace(word.trim_matches(['"', '\'']), UNKNOWN)
            .into_owned()
    };
    let mut commands = Vec::new();
    for command in code.split(['\n', ';', '&', '|']).take(MAX_INVOCATIONS) {
        let words = command
            .split_whitespace()
            .skip_while(|word| word.contains('='));
        let words: Vec<String> = words.map(plain).collect();
        if !words.is_empty() {
            commands.push(words);
        }
    }
    commands
}
