//! Programs that only run another, as `rules/data/launchers.yaml` describes them.

use std::rc::Rc;

use super::binary::MAX_ARGUMENTS;
use super::sudo::Sudoers;
use super::system::{ImageSystem, Spawned};
use super::user::User;
use crate::base::{path, regex};
use crate::data::{Launcher, LauncherOption, LauncherStyle};
use crate::shell::{
    Account, Cause, DEFAULT_PATH, Interpreter, Shell, Text, is_standard_tool, quote,
};

/// The ID that `useradd` gives first, for a user whom the script has only just made.
const NEW_USER_ID: u32 = 1000;
const MAX_UNLISTED: usize = 8;

/// A launcher's command line, understood.
#[derive(Default)]
struct LauncherLine {
    /// Each option with its value, which is empty if it takes none.
    options: Vec<(LauncherOption, Text)>,
    assignments: Vec<(String, Text)>,
    operands: Vec<Text>,
    command: Vec<Text>,
    /// The last word before the command is an option that the data does not list, so it may take a value.
    ends_with_unlisted: bool,
}

impl LauncherLine {
    fn read(launcher: &Launcher, arguments: &[Text]) -> Self {
        let mut line = Self::default();
        let mut rest = arguments;
        let mut takes_options = true;
        while let [word, after @ ..] = rest {
            let assignment = word
                .split_once('=')
                .filter(|(name, _)| regex!(r"^\w+$").is_match(name));
            let needs_operand = line.operands.len() < launcher.operands
                && line.value(LauncherOption::User).is_none();
            if takes_options && word.is("--") {
                takes_options = false;
                line.ends_with_unlisted = false;
            } else if takes_options && word.known_start().starts_with('-') {
                rest = line.add_options(launcher, word, after);
                continue;
            } else if let Some((name, value)) = assignment {
                line.assignments.push((name.into(), value));
            } else if needs_operand {
                line.operands.push(word.clone());
                line.ends_with_unlisted = false;
            } else {
                break;
            }
            rest = after;
        }
        line.command = rest.to_vec();
        line
    }

    /// Adds `--user=x`, `-u x` or `-Eux`, and gives the words after those that it takes.
    fn add_options<'w>(
        &mut self,
        launcher: &Launcher,
        word: &Text,
        after: &'w [Text],
    ) -> &'w [Text] {
        let start = word.known_start();
        self.ends_with_unlisted = false;
        if let Some(meaning) = word.known().and_then(|whole| launcher.option(whole)) {
            return self.add(meaning, after);
        }
        if start.starts_with("--") || launcher.whole_options {
            match word.split_once('=') {
                Some((name, value)) => self
                    .options
                    .extend(launcher.option(name).map(|meaning| (meaning, value))),
                None => self.ends_with_unlisted = true,
            }
            return after;
        }
        for (at, letter) in start.char_indices().skip(1) {
            let attached = word.skip(at + letter.len_utf8());
            match launcher.option(&format!("-{letter}")) {
                Some(meaning) if attached.is("") => return self.add(meaning, after),
                Some(meaning) if meaning.values() == 0 => {
                    self.options.push((meaning, Text::default()))
                }
                Some(meaning) => {
                    self.options.push((meaning, attached));
                    return after;
                }
                None => self.ends_with_unlisted = attached.is(""),
            }
        }
        after
    }

    fn add<'w>(&mut self, meaning: LauncherOption, after: &'w [Text]) -> &'w [Text] {
        let (values, rest) = after.split_at(meaning.values().min(after.len()));
        self.options.push((
            meaning,
            values.first().cloned().unwrap_or_default().unsplit(),
        ));
        rest
    }

    fn values(&self, meaning: LauncherOption) -> impl Iterator<Item = &Text> {
        self.options
            .iter()
            .filter(move |(own, _)| *own == meaning)
            .map(|(_, value)| value)
    }

    fn value(&self, meaning: LauncherOption) -> Option<&Text> {
        self.values(meaning).last()
    }

    fn has(&self, meaning: LauncherOption) -> bool {
        self.value(meaning).is_some()
    }

    /// The command, inside the shell that the launcher starts for it, if it starts one.
    fn full_command(&self, style: LauncherStyle, shell: &str) -> Vec<Text> {
        let mut words = vec![Text::from(shell)];
        if self.has(LauncherOption::Login) {
            words.push("-l".into());
        }
        if let Some(script) = self.value(LauncherOption::Script) {
            words.extend(["-c".into(), script.clone()]);
        } else if style == LauncherStyle::Su && !self.has(LauncherOption::User) {
            // The words after the user are the shell's own arguments.
        } else if !self.has(LauncherOption::Login) && !self.has(LauncherOption::Shell) {
            let split = self
                .values(LauncherOption::Split)
                .flat_map(|words| words.split(' '));
            words = split.filter(|word| !word.is("")).collect();
        } else if !self.command.is_empty() {
            words.extend(["-c".into(), r#"exec "$@""#.into(), shell.into()]);
        }
        words.extend_from_slice(&self.command);
        words
    }
}

impl ImageSystem<'_, '_> {
    pub(super) fn launch(
        &self,
        interpreter: &mut Interpreter<'_>,
        launcher: &Launcher,
        words: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        let line = self.read_line(interpreter, launcher, &words[1..], &process);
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

    /// An option that the data lacks may take a value, which is then told from the command by being no program.
    fn read_line(
        &self,
        interpreter: &Interpreter<'_>,
        launcher: &Launcher,
        arguments: &[Text],
        process: &Shell,
    ) -> LauncherLine {
        let is_program = |word: &Text| self.is_program(interpreter, word, process);
        let mut line = LauncherLine::read(launcher, arguments);
        for _ in 0..MAX_UNLISTED {
            let Some((first, rest)) = line.command.split_first() else {
                break;
            };
            let is_command = first.known().is_some_and(is_standard_tool) || is_program(first);
            if !line.ends_with_unlisted
                || is_command
                || !rest.iter().take(MAX_ARGUMENTS).any(is_program)
            {
                break;
            }
            let mut more = LauncherLine::read(launcher, &[&line.operands[..], rest].concat());
            line.options.append(&mut more.options);
            line.assignments.append(&mut more.assignments);
            line = LauncherLine {
                options: line.options,
                assignments: line.assignments,
                ..more
            };
        }
        line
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
        let keeps = line.values(LauncherOption::Keep).any(|names| names.is(""));
        if launcher.style == LauncherStyle::Sudo {
            let named: Vec<String> = line
                .values(LauncherOption::Keep)
                .flat_map(|names| names.split(','))
                .map(|name| name.to_string())
                .collect();
            Sudoers::read(self.files.tree).reset(keeps, &named, process);
        } else if is_login || line.has(LauncherOption::Clear) {
            process.variables = Default::default();
            process.opaque = None;
            if is_login {
                process.variables.export("PATH", DEFAULT_PATH);
            }
        }
        let operand = if launcher.sets_user {
            line.operands.last()
        } else {
            None
        };
        let default_user = launcher.default_user.as_deref().map(Text::from);
        if let Some(user) = line
            .value(LauncherOption::User)
            .or(operand)
            .or(default_user.as_ref())
        {
            self.become_user(user, process);
            // Of those that change the user, only `setpriv` leaves HOME alone unless it is told otherwise.
            if (launcher.sets_user || launcher.default_user.is_some()) && !keeps {
                process
                    .variables
                    .export("HOME", process.account.home.as_str());
            }
        }
        for name in line.values(LauncherOption::Unset) {
            process.variables.unset(name.known_start());
        }
        for (name, value) in line
            .values(LauncherOption::Export)
            .filter_map(|word| word.split_once('='))
        {
            process.variables.export(name, value);
        }
        for (name, value) in &line.assignments {
            process.variables.export(name, value.clone());
        }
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
        let name = spec.split(':').next().unwrap_or(spec);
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
