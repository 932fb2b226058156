//! Follows the container's command through the files that a build is known to leave.
//!
//! It is the interpreter and the table of launchers that an image's start has. But most files are not known here, so no
//! program is ever found missing: only what the scripts set and install is worked out.

use super::files::BuildFiles;
use super::run::{self, RunScript};
use crate::base::{Doubt, Variables, path, regex};
use crate::data::Data;
use crate::install::{Action, Ending, Invocation, Sight, StageFiles, StartOutline, UNKNOWN};

/// The variables by which a start decides what loads, which GPUs are seen, and which code runs on them.
pub const WATCHED: [&str; 14] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "CUDA_HOME",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "JAX_PLATFORMS",
    "JAX_PLATFORM_NAME",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_FORCE_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_DISABLE_JIT",
];

/// What a compose file or the command line changes about the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StartOptions {
    /// Replaces the image's, and drops its arguments.
    pub entrypoint: Option<Vec<String>>,
    pub arguments: Option<Vec<String>>,
    pub env: Variables,
}

impl StartOptions {
    pub fn command(&self, entrypoint: &[String], cmd: &[String]) -> Vec<String> {
        let own_arguments = if self.entrypoint.is_some() { &[] } else { cmd };
        let entrypoint = self.entrypoint.as_deref().unwrap_or(entrypoint);
        let mut command = [
            entrypoint,
            self.arguments.as_deref().unwrap_or(own_arguments),
        ]
        .concat();
        if command.first().is_some_and(String::is_empty) {
            command.remove(0);
        }
        command
    }
}

/// What a command does, and those of its steps that install something. `setting` has its variables and its folder.
pub fn follow(
    command: Vec<String>,
    setting: &RunScript<'_>,
    files: &BuildFiles<'_>,
    data: &Data,
) -> (StartOutline, Vec<Invocation>) {
    let own = command
        .iter()
        .skip_while(|word| data.entry_wrappers.matches(path::name(word)));
    let text = shlex::try_join(own.map(String::as_str)).unwrap_or_default();
    let mut outline = StartOutline {
        command,
        ..StartOutline::default()
    };
    if text.len() > super::MAX_INSTRUCTION {
        outline.doubt = Some(not_followed("the command"));
        return (outline, Vec::new());
    }
    let interpreted = run::interpret(
        &RunScript {
            text: &text,
            is_start: true,
            ..*setting
        },
        files,
    );
    let mut invocations = interpreted.invocations;
    for place in interpreted.endings {
        let last = &invocations[place];
        if hands_over(last, files, data) {
            outline.doubt = Some(not_followed(&last.words[0]));
        }
        let changed = WATCHED
            .iter()
            .filter(|name| last.variables.get(**name) != setting.variables.get(**name));
        let changed = changed
            .map(|name| (name.to_string(), last.variables.get(*name).cloned()))
            .collect();
        outline.endings.push(Ending {
            program: last.words[0].clone(),
            folder: last.folder.clone(),
            changed,
        });
    }
    for invocation in &mut invocations {
        outline.commands.push(invocation.words.join(" "));
        for action in &invocation.actions {
            match action {
                Action::RunScript(script) => outline.doubt = Some(not_followed(script)),
                Action::RunProgram { name, .. } if invocation.words.is_empty() => {
                    outline.doubt = Some(not_followed(name))
                }
                _ => {}
            }
        }
        // The container's own program is there to be run, whatever it is.
        invocation
            .actions
            .retain(|action| matches!(action, Action::Create { .. } | Action::Install(_)));
    }
    (outline, invocations)
}

/// Whether the last program that is seen is likely to start the real one, in surroundings of its own.
fn hands_over(last: &Invocation, files: &BuildFiles<'_>, data: &Data) -> bool {
    let is_shell_script =
        |word: &String| match files.open(&path::clean(&path::join(&last.folder, word))) {
            Sight::File(file) => regex!(r"\A#!.*\b(ba|da)?sh\b").is_match(&file.text),
            _ => word.ends_with(".sh"),
        };
    let is_named_like_script =
        regex!(r"/[^/.]*(entry|start|launch|boot|wrapper)[^/.]*$").is_match(&last.words[0]);
    let is_followed = is_shell_script(&last.words[0]) || crate::shell::is_shell(last.program());
    !is_followed
        && (is_named_like_script
            || data.supervisors.matches(last.program())
            || last.words[1..].iter().any(is_shell_script))
}

fn not_followed(script: &str) -> Doubt {
    let script = script.replace(UNKNOWN, "...");
    let why = format!("{script} could not be followed, and may change how the container starts");
    Doubt::new(script, why, "lint the built image")
}
