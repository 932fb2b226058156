//! What each package manager's commands do: a module for each.

mod arguments;
mod clone;
mod conda;
mod pip;
mod pip_settings;
mod pixi;
mod poetry;
pub mod programs;
mod system;
mod uv;
mod uv_project;
mod uv_settings;
mod venv;
mod wheels;

pub use arguments::Arguments;
pub use clone::GitClone;
pub use pip_settings::pip_arguments;

use super::UNKNOWN;
use super::action::{Action, Destination, Gap, GapKind, Install};
use super::view::View;
use crate::base::{path, regex};
use crate::package::Pythons;
use crate::scan::Manager;

/// The Python that runs a tool.
#[derive(Clone)]
struct ToolPython {
    place: Destination,
    pythons: Option<Pythons>,
}

impl ToolPython {
    /// That of a program such as `pip3.11` or `/opt/venv/bin/python`.
    fn of(program: &str, view: &View<'_, '_>) -> Self {
        let place = match program.rsplit_once("bin/") {
            Some((prefix, _)) => {
                Destination::At(view.absolute(if prefix.is_empty() { "." } else { prefix }))
            }
            None => Destination::OnPath,
        };
        Self {
            place,
            pythons: Pythons::named_in(&path::name(program).replace("pip", "python")),
        }
    }
}

/// A command such as `uv run`, which runs another in a project's environment.
pub struct RunCommand {
    /// How many words come before the other command.
    pub own_words: usize,
    pub actions: Vec<Action>,
    /// The environment that it activates.
    pub prefix: Option<String>,
    /// What it lays over that environment, only for as long as the command runs.
    pub overlay: Option<Install>,
}

pub fn runner(words: &[String], view: &mut View<'_, '_>) -> Option<RunCommand> {
    match path::name(words.first()?) {
        "uv" => uv_project::runner(words, view),
        "poetry" => poetry::runner(words, view),
        "pixi" => pixi::runner(words, view),
        _ => None,
    }
}

/// What a command does to the image's packages. `None` if it is no installer's.
pub fn actions(words: &[String], view: &mut View<'_, '_>) -> Option<Vec<Action>> {
    let (program, arguments) = words.split_first()?;
    let python = ToolPython::of(program, view);
    let name =
        path::name(program).trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    if name == "python" || name.contains(UNKNOWN) {
        return of_python(arguments, &python, view).or_else(|| behind_wrapper(arguments, view));
    }
    // `$PYTHON -m pip`, where the base image sets the variable.
    if program == "-m" {
        return of_python(words, &python, view);
    }
    of_tool(name, arguments, &python, view).or_else(|| behind_wrapper(arguments, view))
}

fn of_tool(
    name: &str,
    arguments: &[String],
    python: &ToolPython,
    view: &mut View<'_, '_>,
) -> Option<Vec<Action>> {
    Some(match name {
        "apt" | "apt-get" | "aptitude" | "apt-fast" => system::actions(Manager::Dpkg, arguments),
        "dnf" | "yum" | "microdnf" | "tdnf" => system::actions(Manager::Rpm, arguments),
        "conda" | "mamba" | "micromamba" => conda::actions(arguments, view),
        "pip" => pip::actions(arguments, python, view),
        "mim" => return pip::of_mim(arguments, python, view),
        "pip-compile" => pip::compile(arguments, view),
        "pip-sync" => pip::sync(arguments, python, view),
        "uv" => uv::actions(arguments, view),
        "poetry" => poetry::actions(arguments, view),
        "pixi" => pixi::actions(arguments, view),
        "venv" | "virtualenv" => venv::actions(arguments, python, view),

        "pdm" | "pipenv" | "conda-lock" | "rye" | "hatch" => return unread_tool(name, arguments),

        _ => return None,
    })
}

/// Whether a program is one of those whose commands are read.
pub fn is_installer(program: &str) -> bool {
    regex!("^(python[0-9.]*|pip[0-9.]*|uv|poetry|pixi|conda|(micro)?mamba|apt(-get)?|dnf|yum)$")
        .is_match(program)
}

/// `python -m TOOL` and `python setup.py`.
fn of_python(
    arguments: &[String],
    python: &ToolPython,
    view: &mut View<'_, '_>,
) -> Option<Vec<Action>> {
    let is_start =
        |word: &String| !word.starts_with('-') || regex!("^-[A-Za-z]*?[mc]").is_match(word);
    let start = arguments.iter().position(is_start)?;
    let rest = &arguments[start + 1..];
    if let Some(found) = regex!("^-[A-Zbdqsu]*m(.*)").captures(&arguments[start]) {
        return match &found[1] {
            "" if rest.first()? == "build" => Some(wheels::of_build(&rest[1..], view)),
            "" => of_tool(rest.first()?, &rest[1..], python, view),
            module => of_tool(module, rest, python, view),
        };
    }
    let script = &arguments[start];
    (path::name(script) == "setup.py").then(|| pip::of_setup(script, rest, python, view))
}

/// `retry 3 pip install ...`: a program that is not known, and that is given an installer's command.
fn behind_wrapper(arguments: &[String], view: &mut View<'_, '_>) -> Option<Vec<Action>> {
    let is_command = |pair: &[String]| {
        regex!("^(pip[0-9.]*|apt-get|apt|conda|mamba)$").is_match(path::name(&pair[0]))
            && pair[1] == "install"
    };
    let mut start = arguments.windows(2).position(is_command)?;
    if start > 0 && path::name(&arguments[start - 1]) == "uv" {
        start -= 1;
    }
    actions(&arguments[start..], view)
}

/// An installer whose lock files are not read.
fn unread_tool(name: &str, arguments: &[String]) -> Option<Vec<Action>> {
    let command = arguments
        .iter()
        .find(|word| matches!(word.as_str(), "install" | "sync"))?;
    let subject = format!("{name} {command}");
    let mut install = Install::new(Manager::Pip);
    let why = format!("what `{subject}` installs is not known");
    install.gaps.push(Gap::new(GapKind::Hides, &subject, why));
    Some(vec![install.into()])
}
