//! Programs that only run another, as `rules/data/launchers.yaml` describes them.

use std::rc::Rc;

use super::sudo::Sudoers;
use super::system::{ImageSystem, Spawned};
use super::user::User;
use crate::base::{path, without_group};
use crate::data::{Launcher, LauncherOption, LauncherStyle};
use crate::launcher::{LauncherLine, read_line};
use crate::shell::{Account, Cause, DEFAULT_PATH, Interpreter, Shell, Text, quote};

/// The ID that `useradd` gives first, for a user whom the script has only just made.
const NEW_USER_ID: u32 = 1000;

impl ImageSystem<'_, '_> {
    pub(super) fn launch(
        &self,
        interpreter: &mut Interpreter<'_>,
        launcher: &Launcher,
        words: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        let is_program = |word: &Text| self.is_program(interpreter, word, &process);
        let line = read_line(launcher, &words[1..], is_program);
        if path::name(words[0].known_end()) == "with-contenv" {
            for (name, value) in self.container_variables.borrow().iter() {
                process.variables.export(name, value.clone());
            }
        }
        self.set_up(interpreter, launcher, &line, &mut process);
        let shell = if self.files.tree.get("/bin/bash").is_some() {
            "/bin/bash"
        } else {
            "/bin/sh"
        };
        let command = line.full_command(launcher.style, shell);
        let Some(first) = command.first() else {
            return vec![process.unknown_result(interpreter.cause(format!("runs `{}`", words[0])))];
        };
        if let Some(cause) = first.cause() {
            return self.launch_unknown(interpreter, cause.clone(), &command, process);
        }
        let Some(pattern) = &launcher.sources else {
            return interpreter.run_program(&command, process);
        };
        let scripts = self.files.tree.glob(pattern);
        let sourcing: String = scripts
            .iter()
            .map(|script| format!(". {}\n", quote(script)))
            .collect();
        let shells = interpreter.run_text(&sourcing, process);
        interpreter.then(shells, |interpreter, process| {
            interpreter.run_program(&command, process)
        })
    }

    /// A launcher has an unknown word where its command should start. That may be more options.
    fn launch_unknown(
        &self,
        interpreter: &mut Interpreter<'_>,
        cause: Cause,
        command: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        let mut started = Spawned::not_followed(cause.clone(), &process);
        for guessed in self.guess_launched(interpreter, command, &process) {
            started.may_launch.push(Spawned {
                not_followed: Some(cause.clone()),
                ..guessed
            });
        }
        self.note_start(started, &mut process);
        vec![process.unknown_result(cause)]
    }

    /// Gives the process the user, the variables and the folder that the command gets.
    fn set_up(
        &self,
        interpreter: &Interpreter<'_>,
        launcher: &Launcher,
        line: &LauncherLine,
        process: &mut Shell,
    ) {
        let is_login = line.has(LauncherOption::Login);
        if launcher.style == LauncherStyle::Sudo {
            let named: Vec<String> = line
                .values(LauncherOption::Keep)
                .flat_map(|names| names.split(','))
                .map(|name| name.to_string())
                .collect();
            Sudoers::read(self.files.tree).reset(line.keeps_environment(), &named, process);
        } else if is_login || line.has(LauncherOption::Clear) {
            process.variables = Default::default();
            process.opaque = None;
            if is_login {
                process.variables.export("PATH", DEFAULT_PATH);
            }
        }
        if let Some(user) = line.user(launcher) {
            self.become_user(&user, process);
            if line.sets_home(launcher) {
                process
                    .variables
                    .export("HOME", process.account.home.as_str());
            }
        }
        line.set_variables(process);
        if let Some(folder) = line.value(LauncherOption::Folder) {
            let folder = interpreter.absolute(folder, process);
            process.folder =
                folder.map_or_else(Text::unknown, |folder| path::clean(&folder).into());
        } else if is_login {
            process.folder = process.account.home.as_str().into();
        }
    }

    /// A user whom the image lacks, or whose name is unknown, is taken to have been made by the script.
    pub(super) fn become_user(&self, user: &Text, process: &mut Shell) {
        let spec = user.known().unwrap_or("user").trim_start_matches('#');
        let name = without_group(spec);
        let listed =
            User::find(spec, self.files.tree).or_else(|| User::find(name, self.files.tree));
        process.account = Rc::new(match listed {
            Some(listed) => listed.account(),
            None => Account {
                name: Some(name.into()),
                uid: NEW_USER_ID,
                gid: NEW_USER_ID,
                groups: vec![NEW_USER_ID],
                home: format!("/home/{name}"),
            },
        });
    }
}
