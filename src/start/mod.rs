//! From the container's command to the programs that end up running, and their surroundings.
//!
//! The shell interpreter follows the scripts. This module is the system around it: it finds programs in the image,
//! sees through launchers, and notes each program that is started. `endings` turns those notes into launches.

mod binary;
mod changes;
mod conda;
mod dash;
mod endings;
mod exec;
mod fault;
mod image_files;
mod interpreter;
mod launch;
mod launcher;
mod missing;
mod overrides;
mod python_command;
mod python_query;
mod python_tools;
mod replacements;
mod services;
mod sudo;
mod supervisor;
mod system;
mod user;
mod writes;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use changes::Changes;
pub use fault::{Grounds, StartFault};
pub use interpreter::Python;
pub use launch::{Launch, Program, Role, is_python};
pub use overrides::{Mount, Overrides, Pod, PodKind, Unseen};
pub use python_command::{PythonCommand, PythonProgram};

use self::endings::Endings;
use self::image_files::ImageFiles;
use self::system::ImageSystem;
use self::user::User;
use crate::base::{Doubt, RunConfig, Variables, path, regex};
use crate::data::Data;
use crate::image::FileTree;
use crate::shell::{Cause, DEFAULT_PATH, Interpreter, Shape, Shell, Text};

/// The variables that decide what loads. Paths that differ in one are separate launches.
const LOADER_VARIABLES: [&str; 10] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "PYTHONNOUSERSITE",
    "CUDA_HOME",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
];
/// How many variables a script may demand of whoever runs it.
const MAX_DEMANDED: usize = 12;
/// For how many earlier steps the scripts are followed again, to see whether they go on without that step.
const MAX_STEPS_TRIED: usize = 8;

pub struct Start<'a> {
    /// Never empty.
    pub launches: Vec<Launch<'a>>,
    pub fault: Option<StartFault<'a>>,
}

impl<'a> Start<'a> {
    /// `unknown` has the variables whose value comes from elsewhere.
    pub fn new(
        files: Option<&'a FileTree<'a>>,
        config: &RunConfig,
        env: Variables,
        unknown: BTreeMap<String, Doubt>,
        data: &'a Data,
    ) -> Self {
        let user = files.map_or(Some(User::root()), |files| User::find(&config.user, files));
        let user_fault = user
            .is_none()
            .then(|| StartFault::no_such_user(&config.user));
        let process = first_process(config, &env, &unknown, &user.unwrap_or_else(User::root));
        let command: Vec<Text> = config
            .entrypoint
            .iter()
            .chain(&config.cmd)
            .map(|word| given_word(word, &unknown))
            .collect();
        let mut start = match files {
            Some(tree) if !command.is_empty() => {
                follow(&image_files(tree, config), data, &command, process)
            }
            _ => Self {
                launches: vec![Launch::in_process(&process)],
                fault: None,
            },
        };
        start.fault = user_fault.or(start.fault);
        for doubt in start
            .launches
            .iter_mut()
            .flat_map(|launch| launch.unknown.values_mut())
        {
            if let Some(given) = unknown
                .values()
                .find(|given| doubt.why.contains(&given.why))
            {
                *doubt = given.clone();
            }
        }
        start
    }

    /// Starts a health check. That gets the container's user and variables, but does not pass through its entry point.
    pub fn probe(
        tree: &'a FileTree<'a>,
        config: &RunConfig,
        command: &[String],
        env: &Variables,
        unknown: &BTreeMap<String, Doubt>,
        data: &'a Data,
    ) -> Self {
        let process = first_process(
            config,
            env,
            unknown,
            &User::find(&config.user, tree).unwrap_or_else(User::root),
        );
        let files = ImageFiles {
            is_strict: true,
            ..image_files(tree, config)
        };
        let command: Vec<Text> = command
            .iter()
            .map(|word| given_word(word, unknown))
            .collect();
        let fault = attempt(
            &files,
            data,
            &command,
            &process,
            system::Failing::Faults,
            |endings| endings.fatal_fault(),
        );
        let launches = follow(&files, data, &command, process).launches;
        Self {
            launches,
            fault: fault.map(StartFault::in_probe),
        }
    }
}

fn image_files<'a>(tree: &'a FileTree<'a>, config: &RunConfig) -> ImageFiles<'a> {
    ImageFiles {
        tree,
        volumes: config.filled_volumes().cloned().collect(),
        empty_volumes: config.empty_volumes().cloned().collect(),
        is_strict: false,
    }
}

/// Follows the command with something made to fail, and asks a question of how it then ends.
fn attempt<'a, T>(
    files: &ImageFiles<'a>,
    data: &'a Data,
    command: &[Text],
    process: &Shell,
    failing: system::Failing,
    ask: impl FnOnce(&Endings<'_, 'a>) -> T,
) -> T {
    let system = ImageSystem::new(files, data, failing);
    let shells = Interpreter::new(files, &system).run_program(command, process.clone());
    ask(&Endings::new(shells, &system))
}

/// Finds out which of the earlier steps the start cannot do without. `set -e`, `&&` and `|| exit` all have that effect.
fn weigh_steps<'a>(
    start: &mut Start<'a>,
    files: &ImageFiles<'a>,
    data: &'a Data,
    command: &[Text],
    process: &Shell,
) {
    let steps = start
        .launches
        .iter_mut()
        .filter(|launch| launch.role == Role::Earlier && launch.is_python());
    for launch in steps.take(MAX_STEPS_TRIED) {
        if let Some(step) = &launch.step {
            launch.is_needed = attempt(
                files,
                data,
                command,
                process,
                system::Failing::Step(step.clone()),
                |endings| endings.never_survives(step),
            );
        }
    }
    if let Some(fault) = start.fault.as_mut().filter(|fault| fault.doubt.is_some())
        && let Some(fatal) = as_fatal(fault, files, data, command, process)
    {
        *fault = fatal;
    }
}

/// Follows the command again with a fault made certain, and gives that fault if no path then goes on.
fn as_fatal<'a>(
    fault: &StartFault<'a>,
    files: &ImageFiles<'a>,
    data: &'a Data,
    command: &[Text],
    process: &Shell,
) -> Option<StartFault<'a>> {
    let failing = system::Failing::Step(Cause::new(&fault.message));
    attempt(files, data, command, process, failing, |endings| {
        endings.fatal_fault()
    })
    .filter(|fatal| fatal.message == fault.message)
}

/// Of the programs that could not be started and that the scripts seemed to survive, the one that matters.
///
/// A missing program has an unknown status, so nothing so far shows that `pipefail` or `exit $?` ends the start there.
fn weigh_faults<'a>(
    met: Vec<StartFault<'a>>,
    start: &Start<'a>,
    files: &ImageFiles<'a>,
    data: &'a Data,
    command: &[Text],
    process: &Shell,
) -> Option<StartFault<'a>> {
    for fault in met.iter().take(MAX_STEPS_TRIED) {
        if let Some(fatal) = as_fatal(fault, files, data, command, process) {
            return Some(fatal);
        }
    }
    let is_idle = |launch: &Launch<'_>| launch.program.is_none() && launch.not_followed.is_none();
    let last = met.into_iter().next_back()?;
    (start.launches.iter().all(is_idle))
        .then(|| last.doubted("the script goes on without it, but starts nothing else"))
}

fn first_process(
    config: &RunConfig,
    env: &Variables,
    unknown: &BTreeMap<String, Doubt>,
    user: &User,
) -> Shell {
    let mut process = Shell::new(&path::clean(&config.working_dir));
    process.account = Rc::new(user.account());
    process.variables.export("HOME", user.home.as_str());
    process.variables.export("PATH", DEFAULT_PATH);
    for (name, value) in env {
        process.variables.export(name, value.as_str());
    }
    for (name, doubt) in unknown {
        let mut value = Text::from(env.get(name).map_or("", String::as_str));
        value.push(&Text::shaped(Cause::new(&doubt.why), Shape::Entries));
        process.variables.export(name, value);
    }
    process
}

/// A word of the command. A pod leaves `$(NAME)` in it where it takes the value from elsewhere.
fn given_word(word: &str, unknown: &BTreeMap<String, Doubt>) -> Text {
    let mut text = Text::default();
    let mut done = 0;
    for reference in regex!(r"\$\(\w+\)").find_iter(word) {
        if let Some(doubt) = unknown.get(reference.as_str().trim_matches(['$', '(', ')'])) {
            text.push_str(&word[done..reference.start()]);
            text.push(&Text::shaped(Cause::new(&doubt.why), Shape::Word));
            done = reference.end();
        }
    }
    text.push_str(&word[done..]);
    text
}

/// Follows the command. A script that stops for want of a variable is followed again, as if it were given one.
fn follow<'a>(
    files: &ImageFiles<'a>,
    data: &'a Data,
    command: &[Text],
    mut process: Shell,
) -> Start<'a> {
    let mut first_try = None;
    let mut unset_fault = None;
    for _ in 0..=MAX_DEMANDED {
        let system = ImageSystem::new(files, data, system::Failing::Nothing);
        let mut interpreter = Interpreter::new(files, &system);
        let shells = interpreter.run_program(command, process.clone());
        let last_unset = interpreter.last_unset;
        let endings = Endings::new(shells, &system);
        let mut start = endings.start();
        if !endings.all_stop_on_purpose() {
            weigh_steps(&mut start, files, data, command, &process);
            if start.fault.is_none() {
                let met = endings.faults_met();
                start.fault = weigh_faults(met, &start, files, data, command, &process);
            }
            start.fault = start.fault.or(unset_fault);
            return start;
        }
        first_try.get_or_insert(start);
        let Some(name) = last_unset.filter(|name| process.variables.value(name).is_none()) else {
            break;
        };
        if LOADER_VARIABLES.contains(&name.as_str()) {
            unset_fault = unset_fault.or(endings.unset_variable_fault());
            process.variables.export(&name, "");
        } else {
            let cause = Cause::new(format!(
                "the entry script needs {name}, which the image does not set"
            ));
            process
                .variables
                .export(&name, Text::shaped(cause, Shape::Word));
        }
    }
    first_try.unwrap_or_else(|| Start {
        launches: vec![Launch::in_process(&process)],
        fault: None,
    })
}

/// A doubt about the start, from the interpreter's reason for it.
fn doubt(subject: &str, why: String) -> Doubt {
    Doubt::new(
        subject,
        why,
        "give the variables with --env and the final command with --entrypoint",
    )
}
