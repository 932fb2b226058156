//! The ways in which a container that is not built yet may start.

use itertools::Itertools;

use super::{environment_of, python_packages};
use crate::base::{Doubt, path};
use crate::container::Container;
use crate::install::{Contents, Ending, GapKind, UNKNOWN};
use crate::start::is_python;

/// One launch, in one Python environment.
pub struct Way<'a> {
    pub container: Container<'a>,
    /// `None` for the default one.
    pub environment: Option<String>,
    /// The start names that environment, so that no other is used.
    pub is_named: bool,
}

/// There is at least one.
pub fn ways<'a>(container: &Container<'a>, contents: &Contents) -> Vec<Way<'a>> {
    let config = &container.config;
    let command = [&config.entrypoint[..], &config.cmd].concat();
    let outline = &contents.start;
    let mut endings = outline.endings.clone();
    let mut doubt = outline.doubt.clone();
    // A pod may give an image another command than the one that was followed with its history.
    if outline.command != command {
        endings.clear();
        let script = command.iter().find(|word| word.contains(".sh"));
        doubt = script.map(|script| {
            Doubt::new(
                script,
                format!("{script} was not followed"),
                "lint the image without --quick",
            )
        });
    }
    if endings.is_empty() {
        endings.push(Ending {
            program: command.first().cloned().unwrap_or_default(),
            folder: config.working_dir.clone(),
            ..Ending::default()
        });
    }

    let mut ways: Vec<Way<'a>> = Vec::new();
    for ending in &endings {
        let started = with_variables(container, ending, doubt.as_ref());
        let named = contents.started_in(&ending.program, &started.launch.env, &ending.folder);
        let mut possible = possible_environments(container, contents);
        let is_named = named.is_some() && possible.contains(&named);
        if possible.is_empty() || is_named {
            possible = vec![named];
        }
        for environment in possible {
            let is_same = |way: &Way<'a>| {
                way.environment == environment && way.container.launch.env == started.launch.env
            };
            if !ways.iter().any(is_same) {
                ways.push(Way {
                    container: started.clone(),
                    environment,
                    is_named,
                });
            }
        }
    }
    if ways.len() > 1 {
        let only_if = if ways.iter().map(|way| &way.environment).all_equal() {
            Doubt::new(
                "entry script",
                "the entry script sets the container's variables in more than one way",
                "give the variables that it tests with --env",
            )
        } else {
            Doubt::new(
                "environment",
                "the build makes several Python environments, and does not say which one the container uses",
                "name its Python with --entrypoint, or put it first on PATH",
            )
        };
        for way in &mut ways {
            way.container.launch.only_if = Some(only_if.clone());
        }
    }
    ways
}

/// The doubt that the command is a Python outside the environment that holds the packages.
///
/// An activation in a `RUN` ends with that step, and neither Python nor `sh -c` reads `.bashrc`.
pub fn outside_of(
    environment: &str,
    container: &Container<'_>,
    contents: &Contents,
) -> Option<Doubt> {
    let launch = &container.launch;
    let command = [&container.config.entrypoint[..], &container.config.cmd].concat();
    let program = match &command[..] {
        [shell, option, line, ..] if shell == "/bin/sh" && option == "-c" => {
            line.split_whitespace().next()?
        }
        words => words.first()?,
    };
    let is_outside = is_python(path::name(program))
        && contents
            .on_path(program, &launch.env, &launch.cwd)
            .is_none()
        && launch.variable("PYTHONPATH").is_none()
        && !possible_environments(container, contents).contains(&None);
    is_outside.then(|| {
        Doubt::new(
            "environment",
            format!("the container starts {program}, and nothing is seen to make that the Python of {environment}"),
            "put that environment's bin first on PATH with ENV, or lint the built image",
        )
    })
}

/// The container with the variables that its start has set.
fn with_variables<'a>(
    container: &Container<'a>,
    ending: &Ending,
    not_followed: Option<&Doubt>,
) -> Container<'a> {
    let mut started = container.clone();
    let launch = &mut started.launch;
    for (name, value) in &ending.changed {
        let Some(value) = value else {
            launch.env.remove(name);
            continue;
        };
        if value.contains(UNKNOWN) {
            let why = format!("what the entry script sets {name} to is known only as it runs");
            launch
                .unknown
                .insert(name.clone(), Doubt::new(name, why, "lint the built image"));
        }
        let known = value
            .split(':')
            .filter(|entry| !entry.contains(UNKNOWN))
            .join(":");
        launch.env.insert(name.clone(), known);
    }
    if let Some(doubt) = not_followed {
        for name in crate::build::WATCHED {
            launch.unknown.insert(name.into(), doubt.clone());
        }
    }
    started
}

/// The environments that hold a known package, or may.
fn possible_environments(container: &Container<'_>, contents: &Contents) -> Vec<Option<String>> {
    let known = python_packages(container)
        .filter(|package| container.data.framework_of(&package.name).is_some());
    let unread = contents
        .gaps
        .iter()
        .filter(|gap| gap.kind == GapKind::Hides && gap.environment.is_some());
    let possible = known
        .map(|package| environment_of(package).cloned())
        .chain(unread.map(|gap| gap.environment.clone()));
    possible.unique().collect()
}
