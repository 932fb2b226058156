//! The system that the shell of a build runs on. It notes each command, and follows those that are scripts.

use std::cell::RefCell;

use super::files::BuildFiles;
use super::wrappers;
use crate::base::shorten;
use crate::base::{path, regex};
use crate::build::start;
use crate::install;
use crate::install::StageFiles;
use crate::install::programs;
use crate::install::{Action, Activation, Invocation, UNKNOWN, View, activate, rendered};
use crate::shell::{
    Access, Dialect, Flow, Intercepted, Interpreter, Job, OverlayEntry, Shell, Status, System,
    Text, is_shell, is_standard_tool,
};

use super::run::{MAX_INVOCATIONS, RunScript};

const MAX_WRAPPERS: usize = 16;
/// A command that a path repeats more often is noted no further, so that a loop comes round to a state that it had.
const MAX_REPEATS: usize = 2;

fn plain_words(words: &[Text]) -> Vec<String> {
    words
        .iter()
        .map(rendered)
        .filter(|word| !word.is_empty())
        .collect()
}

pub struct BuildSystem<'s> {
    pub files: &'s BuildFiles<'s>,
    pub script: &'s RunScript<'s>,
    /// In the order in which they first run.
    pub found: RefCell<Vec<Invocation>>,
}

impl BuildSystem<'_> {
    fn note(
        &self,
        interpreter: &Interpreter<'_>,
        words: &[Text],
        actions: Vec<Action>,
        process: &mut Shell,
    ) {
        if process.job == Job::Substituted {
            return;
        }
        let mut variables = self.script.variables.clone();
        for name in start::WATCHED
            .iter()
            .filter(|name| process.variables.exported(name).is_none())
        {
            variables.remove_mut(*name);
        }
        for (name, value) in process.variables.environment() {
            let value = rendered(&value);
            if variables.get(&name) != Some(&value) {
                variables.insert_mut(name, value);
            }
        }
        let is_in_lenient_script = interpreter.script_path().is_some() && !process.stops_at_failure;
        let invocation = Invocation {
            words: plain_words(words),
            variables,
            folder: rendered(&process.folder),
            is_conditional: false,
            may_fail: interpreter.provides_for_failure() || is_in_lenient_script,
            is_unchecked: interpreter.drops_status(process),
            actions,
        };
        let is_ending = self.script.is_start && !is_standard_tool(invocation.program());
        let mut all = self.found.borrow_mut();
        let is_same = |number: &usize| {
            let other = &all[*number];
            let has_same_variables = || {
                start::WATCHED
                    .iter()
                    .all(|name| other.variables.get(*name) == invocation.variables.get(*name))
            };
            other.is_same_command(&invocation) && (!is_ending || has_same_variables())
        };
        let same: Vec<usize> = (0..all.len()).filter(is_same).collect();
        // Another path may have run this very command already.
        match same
            .iter()
            .find(|number| !process.events.seen.contains_key(number))
        {
            Some(&number) => {
                for (name, value) in process.variables.environment() {
                    if !all[number].variables.contains_key(&name) {
                        all[number].variables.insert_mut(name, rendered(&value));
                    }
                }
                process.events.add(number);
                process.events.last = is_ending.then_some(number).or(process.events.last);
            }
            None if same.len() < MAX_REPEATS
                && all.len() < MAX_INVOCATIONS
                && !invocation.words.is_empty() =>
            {
                process.events.add(all.len());
                process.events.last = is_ending.then_some(all.len()).or(process.events.last);
                all.push(invocation);
            }
            None => {}
        }
    }

    /// Strips the programs that only run another. One such as `uv run` installs first.
    fn unwrap(
        &self,
        interpreter: &Interpreter<'_>,
        words: &[Text],
        process: &mut Shell,
    ) -> Vec<Text> {
        let mut words = words.to_vec();
        for _ in 0..MAX_WRAPPERS {
            if let Some(inner) =
                wrappers::inner(&words, self.script.launchers, interpreter, process)
            {
                words = inner;
                continue;
            }
            let all: Vec<String> = words.iter().map(rendered).collect();
            let mut view = View::new(self.files, interpreter, process);
            let Some(mut runner) = install::runner(&all, &mut view) else {
                break;
            };
            let command = words.split_off(runner.own_words.min(words.len()));
            // What lasts only for one command matters only if that command is the container's.
            runner.actions.extend(
                runner
                    .overlay
                    .filter(|_| self.script.is_start)
                    .map(Action::from),
            );
            self.note(interpreter, &words, runner.actions, process);
            if let Some(prefix) = &runner.prefix {
                Activation::Venv.enter(prefix, process);
            }
            words = command;
        }
        words
    }

    /// Runs a program that is neither a shell script nor one of the tools that the interpreter knows.
    fn run_program(
        &self,
        interpreter: &Interpreter<'_>,
        words: &[Text],
        mut process: Shell,
    ) -> Shell {
        let plain = plain_words(words);
        let mut view = View::new(self.files, interpreter, &mut process);
        let mut actions = install::actions(&plain, &mut view).unwrap_or_else(|| {
            forget_empty_places(&mut view);
            programs::actions(&plain, &mut view)
        });
        actions.extend(install::compilations(&plain, &actions, &view));
        let output = view.output;
        self.files.note_program();
        let folder = rendered(&process.folder);
        if let Some(change) = self.files.sources.cloned(&plain, &folder) {
            self.files.add(change);
        }
        self.note(interpreter, words, actions, &mut process);
        let cause = interpreter.cause(format!("runs `{}`", path::name(words[0].known_end())));
        match output {
            Some(output) => {
                process.print(&interpreter.literal(&output));
                process.with_status(Status::LikelySuccess(cause))
            }
            None => process.unknown_result(cause),
        }
    }

    /// `is_explained` says that a script which is not in sight has been told of already.
    fn run_shell(
        &self,
        interpreter: &mut Interpreter<'_>,
        arguments: &[Text],
        is_explained: bool,
        process: Shell,
    ) -> Vec<Shell> {
        let arguments: Vec<Text> = arguments
            .iter()
            .map(|word| interpreter.literal(&rendered(word)))
            .collect();
        let mut shells = interpreter.run_shell("/bin/sh", Dialect::Other, &arguments, process);
        for shell in &mut shells {
            if matches!(shell.flow, Flow::Lost(_)) && !is_explained {
                let script = arguments
                    .iter()
                    .map(rendered)
                    .find(|word| !word.starts_with('-'));
                let name = shorten(&script.unwrap_or("sh".into()), 80);
                self.note(
                    interpreter,
                    &["sh".into()],
                    vec![programs::unknown(&name)],
                    shell,
                );
            }
            // A script that is not in sight is a program like any other, and a build has no terminal to wait on.
            if matches!(shell.flow, Flow::Lost(_) | Flow::Endless) {
                shell.flow = Flow::Exit;
                shell.set_status(Status::LikelySuccess(interpreter.cause("runs a script")));
            }
        }
        shells
    }
}

/// An unknown program may fill any place that is empty.
fn forget_empty_places(view: &mut View<'_, '_>) {
    let overlay = view.process.overlay.clone();
    for (place, entry) in overlay.iter() {
        let is_empty = || {
            overlay
                .iter()
                .all(|(other, _)| path::parent(other) != place)
        };
        if *entry == OverlayEntry::Removed || (*entry == OverlayEntry::Folder && is_empty()) {
            view.forget(place);
        }
    }
}

/// Installers of conda are saved under any name, but take the same options.
fn is_conda_installer(words: &[Text]) -> bool {
    words
        .iter()
        .any(|word| regex!("^-[a-z]*b[a-z]*$").is_match(word.known_start()))
}

/// What one of the tools that the interpreter knows does to the packages.
fn tool_actions(words: &[String], view: &mut View<'_, '_>) -> Vec<Action> {
    programs::forget_unnamed(words, view);
    let is_recursive = words
        .iter()
        .any(|word| regex!("^-[a-z]*[rR]").is_match(word));
    if path::name(&words[0]) != "rm" || !is_recursive {
        return Vec::new();
    }
    let folders = words[1..].iter().filter(|word| !word.starts_with('-'));
    folders
        .map(|folder| Action::Delete(view.absolute(folder)))
        .collect()
}

/// The script in a file that a shell is given, or that is run by name, if its text is not known.
fn unread_script(interpreter: &Interpreter<'_>, words: &[Text], process: &Shell) -> Option<Action> {
    let mut operands = words
        .iter()
        .filter(|word| !word.known_start().starts_with('-'));
    let first = operands.next()?;
    let is_read_by_shell = is_shell(first.known_end()) || first.is("source") || first.is(".");
    let script = if is_read_by_shell {
        operands.next()?
    } else {
        first
    };
    let name = rendered(script);
    let is_script =
        name.ends_with(".sh") && !name.contains("/profile.d/") && !is_conda_installer(words);
    (is_script && !is_known_file(interpreter, script, process)).then_some(Action::RunScript(name))
}

impl System for BuildSystem<'_> {
    fn machine(&self) -> Option<&str> {
        let sources = self.files.sources;
        self.files.has_context().then(|| sources.cpu.machine())
    }

    fn watched_variables(&self) -> &[&str] {
        if self.script.is_start {
            &start::WATCHED
        } else {
            &[]
        }
    }

    fn run(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        let words = &self.unwrap(interpreter, words, &mut process)[..];
        let Some((program, arguments)) = words.split_first() else {
            return vec![process];
        };
        let name = path::name(program.known().unwrap_or_default());
        let is_inline = is_shell(name)
            && arguments
                .iter()
                .any(|word| regex!("^-[a-z]*c$").is_match(word.known_start()));
        let script = shell_script(interpreter, program, &process);
        let unread = if is_inline {
            None
        } else {
            unread_script(interpreter, words, &process)
        };
        let is_followed = is_shell(name) || script.is_some() || is_standard_tool(name);
        if unread.is_some() {
            self.files.note_program();
        }
        if !is_inline && (is_followed || unread.is_some()) {
            let mut actions = Vec::from_iter(unread.clone());
            if is_standard_tool(name) {
                actions.extend(tool_actions(
                    &plain_words(words),
                    &mut View::new(self.files, interpreter, &mut process),
                ));
            }
            self.note(interpreter, words, actions, &mut process);
        }
        // A script that is downloaded into a shell is told of by its address.
        let is_download = regex!(r"\b(curl|wget)\b").is_match(self.script.text)
            && (is_inline || arguments.iter().all(|word| !word.known_end().contains('.')));
        let is_explained = unread.is_some() || is_download || is_conda_installer(words);
        let mut shells = if is_shell(name) {
            self.run_shell(interpreter, arguments, is_explained, process)
        } else if let Some(script) = script {
            self.run_shell(
                interpreter,
                &[&[script], arguments].concat(),
                false,
                process,
            )
        } else if is_standard_tool(name) {
            interpreter.run_tool(words, process)
        } else if unread.is_some() {
            vec![process.unknown_result(interpreter.cause("runs a script"))]
        } else {
            vec![self.run_program(interpreter, words, process)]
        };
        let is_test = matches!(
            name,
            "[" | "test" | "grep" | "egrep" | "which" | "ls" | "id" | "getent"
        );
        for shell in &mut shells {
            if let (Status::Unknown(cause), false) = (&shell.status, is_test) {
                shell.status = Status::LikelySuccess(cause.clone());
            }
        }
        shells
    }

    fn intercept(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        mut shell: Shell,
    ) -> Intercepted {
        if activate(words, &mut shell) {
            return Intercepted::Yes(vec![shell.with_code(0)]);
        }
        match words[0].known() {
            Some("echo" | "printf") => self.note(interpreter, words, Vec::new(), &mut shell),
            Some("eval")
                if !self.script.is_start && words.iter().any(|word| word.known().is_none()) =>
            {
                // What is run is the output of a program, so it is as harmless as that program is.
                let printer =
                    regex!(r#"\beval +"?(?:\$\(|`) *([\w./-]+)"#).captures(self.script.text);
                let name = printer
                    .as_ref()
                    .map_or("eval", |found| path::name(&found[1]));
                if !install::is_installer(name) && !is_standard_tool(name) {
                    self.note(
                        interpreter,
                        &["eval".into()],
                        vec![programs::unknown(name)],
                        &mut shell,
                    );
                }
            }
            Some("source" | ".")
                if words.len() > 1 && !is_known_file(interpreter, &words[1], &shell) =>
            {
                let name = rendered(&words[1]);
                let is_start_up_file = regex!(r"bashrc$|profile($|\.d/)").is_match(&name);
                if self.script.is_start && is_start_up_file {
                    // The base image's own lines set nothing that matters, so those that the build has added are all there is.
                    let text =
                        interpreter.read_file(&interpreter.sourced_path(&words[1], &shell), &shell);
                    let added = text
                        .as_ref()
                        .map(rendered)
                        .unwrap_or_default()
                        .replace(UNKNOWN, "");
                    return Intercepted::Yes(interpreter.run_text(&added, shell));
                }
                let unread = if self.script.is_start {
                    Some(Action::RunScript(name))
                } else {
                    unread_script(interpreter, words, &shell)
                };
                if let Some(unread) = unread {
                    self.note(interpreter, words, vec![unread], &mut shell);
                }
                let cause = interpreter.cause("reads a script");
                return Intercepted::Yes(vec![shell.with_status(Status::LikelySuccess(cause))]);
            }
            _ => {}
        }
        Intercepted::No(Box::new(shell))
    }
}

fn is_known_file(interpreter: &Interpreter<'_>, name: &Text, shell: &Shell) -> bool {
    let text = interpreter.read_file(&interpreter.sourced_path(name, shell), shell);
    text.is_some_and(|text| text.is("") || !text.known_start().is_empty())
}

/// The path of a program that is a shell script whose text is known.
fn shell_script(interpreter: &Interpreter<'_>, program: &Text, process: &Shell) -> Option<Text> {
    let file = Text::from(
        interpreter
            .search_path(program.known()?, Access::Read, process)
            .found?,
    );
    let text = interpreter.read_file(&file, process)?;
    let first_line = text.known_start().lines().next()?;
    let is_script = match first_line.strip_prefix("#!") {
        Some(command) => command.split_whitespace().any(is_shell),
        // A shell runs a text file with no such line by itself.
        None => {
            file.known_end().ends_with(".sh")
                || !path::name(file.known_end()).contains('.') && !first_line.contains('\0')
        }
    };
    is_script.then_some(file)
}

#[cfg(test)]
mod tests {
    use crate::build::run::interpret;
    use crate::data::Data;
    use crate::install::SharedVariables;
    use itertools::Itertools;

    use super::*;
    use crate::build::files::{FileChange, FileLog, Sources, StageFile};

    /// The commands, with `?` after each that may not run.
    fn commands(text: &str) -> String {
        let node = StageFile::Written("#!/bin/sh\ninner \"$1\"\n".into());
        let changes = FileLog::new().push_front(FileChange::Put {
            path: "/s.sh".into(),
            node,
        });
        let variables = &SharedVariables::default();
        let script = RunScript {
            is_start: false,
            launchers: &Data::built_in().unwrap().launchers,
            text,
            variables,
            folder: "/",
            home: "/root",
            activated: None,
        };
        let found = interpret(&script, &BuildFiles::new(&Sources::default(), changes)).invocations;
        found
            .iter()
            .map(|one| one.words.join(" ") + if one.is_conditional { "?" } else { "" })
            .join(", ")
    }

    #[test]
    fn a_command_is_conditional_only_if_a_working_build_may_skip_it() {
        let cases = [
            ("a sequence", "a && rm x && b; c", "a, rm x, b, c"),
            ("a fallback", "a && b || c; d", "a, b, c?, d"),
            (
                "a known test",
                r#"V=1; if [ "$V" = 1 ]; then a; else b; fi"#,
                "a",
            ),
            (
                "a variable that the base may set",
                r#"if [ -n "$V" ]; then a; fi; b $V"#,
                "a?, b",
            ),
            ("a check that stops the build", "[ -f x ] || exit 1; a", "a"),
            ("a loop", "for p in x y; do a $p; done", "a x, a y"),
            ("a retry", "for i in 1 2 3; do a && break; done", "a, a?"),
            (
                "wrappers",
                "sudo -u x timeout -k 1 9 env A=b a; echo x | xargs -n 1 b",
                "a, echo x, b x",
            ),
            ("a function", r#"f() { a "$@"; }; f x"#, "a x"),
            (
                "quoted text and a heredoc",
                "a 'b && c' # d\ncat <<EOF\nrm x\nEOF",
                "a b && c, cat",
            ),
            (
                "a script that is copied in",
                "/s.sh x && sudo bash s.sh y",
                "/s.sh x, inner x, bash s.sh y, inner y",
            ),
            // The last command has no words: it stands for whatever was not followed.
            (
                "text that does not parse",
                "pip install x && fi",
                "pip install x?, fi?, ?",
            ),
        ];
        let wrong = cases
            .iter()
            .filter(|(_, script, expected)| commands(script) != *expected);
        let wrong: Vec<String> = wrong
            .map(|(name, script, _)| format!("{name}: {}", commands(script)))
            .collect();
        assert_eq!(wrong, [""; 0]);
    }
}
