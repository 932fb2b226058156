//! What it means when a program is not there to be run.

use super::StartFault;
use super::image_files::HOST_PROGRAMS;
use super::system::ImageSystem;
use super::user::User;
use crate::base::{path, shorten};
use crate::data::LauncherStyle;
use crate::shell::{Access, Cause, DEFAULT_PATH, Interpreter, Job, Shell, Text, is_standard_tool};

/// Launchers that are there wherever a shell is.
const STANDARD_LAUNCHERS: [&str; 6] = ["env", "nice", "nohup", "stdbuf", "timeout", "ldconfig"];

impl<'a> ImageSystem<'_, 'a> {
    /// `doubt` says why the search for it may have missed it.
    pub(super) fn not_found(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        doubt: Option<Cause>,
        process: Shell,
    ) -> Vec<Shell> {
        let name = words[0].known_start();
        let plain = path::name(name);
        if HOST_PROGRAMS.contains(&plain) {
            return vec![process.unknown_result(interpreter.cause(format!("runs `{plain}`")))];
        }
        let is_standard = is_standard_tool(plain) || STANDARD_LAUNCHERS.contains(&plain);
        let is_settings = self
            .data
            .launchers
            .named(plain)
            .is_some_and(|row| row.style == LauncherStyle::Settings);
        if process.program.is_some()
            && (is_standard || is_settings)
            && let Some(shells) = self.run_modelled(interpreter, None, words, &process)
        {
            return shells;
        }
        let folders = if name.contains('/') {
            "."
        } else {
            process.variables.known("PATH").unwrap_or(DEFAULT_PATH)
        };
        let mut places = folders.split(':').filter_map(|folder| {
            interpreter
                .absolute(&path::join(folder, name).into(), &process)
                .ok()
        });
        let brought =
            places.find_map(|place| self.may_have_brought(&path::clean(&place), &process));
        let installed =
            brought.map(|install| Cause::new(format!("{install}, which may bring {name}")));
        if let Some(cause) = doubt.or(process.opaque.clone()).or(installed) {
            return self.out_of_sight(interpreter, name, cause, process);
        }
        if let Some(fault) = self.unusable_file(interpreter, name, &process) {
            return self.fail(fault, process);
        }
        if !name.contains('/') {
            let other = format!("{name}3");
            let alternative = interpreter
                .search_path(&other, Access::Execute, &process)
                .found
                .and(Some(other));
            return self.fail(StartFault::not_on_path(name, alternative), process);
        }
        let file = path::clean(
            &interpreter
                .absolute(&words[0], &process)
                .unwrap_or_default(),
        );
        if self.files.is_likely_mounted(&file) {
            let why = format!("{file} is not in the image, so it must come from a volume");
            return self.out_of_sight(interpreter, name, Cause::new(why), process);
        }
        self.fail(StartFault::no_such_program(name), process)
    }

    /// A program that may be there after all. In `$(...)` it is asked only for its output.
    fn out_of_sight(
        &self,
        interpreter: &Interpreter<'_>,
        name: &str,
        why: Cause,
        process: Shell,
    ) -> Vec<Shell> {
        if process.job == Job::Substituted {
            let cause = interpreter.cause(format!("runs `{}`", shorten(name, 60)));
            return vec![process.unknown_result(cause)];
        }
        self.not_followed(why, process)
    }

    /// What is wrong with the first file that `name` might have meant.
    fn unusable_file(
        &self,
        interpreter: &Interpreter<'_>,
        name: &str,
        process: &Shell,
    ) -> Option<StartFault<'a>> {
        let folders = if name.contains('/') {
            ""
        } else {
            process.variables.known("PATH").unwrap_or(DEFAULT_PATH)
        };
        let user = User::from(&*process.account);
        for folder in folders.split(':') {
            let candidate = if folder.is_empty() {
                name.into()
            } else {
                path::join(folder, name)
            };
            let path = interpreter.absolute(&candidate.into(), process).ok()?;
            if let Some(fault) = StartFault::not_runnable(name, &path, &user, self.files.tree) {
                return Some(fault);
            }
        }
        None
    }
}
