//! The commands that a `RUN` runs, by the shell interpreter.

use std::cell::RefCell;

use super::files::BuildFiles;
use super::{UNKNOWN, Variables};
use crate::base::{path, regex};
use crate::shell::{
    Access, Cause, Dialect, Flow, Intercepted, Interpreter, Job, Shape, Shell, Status, System,
    Text, is_shell, is_standard_tool,
};

const MAX_INVOCATIONS: usize = 2048;
/// A command that a path repeats more often is noted no further, so that a loop comes round to a state that it had.
const MAX_REPEATS: usize = 2;

/// One command of a `RUN`, expanded.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub words: Vec<String>,
    /// The variables that the command sees.
    pub variables: Variables,
    pub folder: String,
    /// Only running the build would tell whether it runs.
    pub is_conditional: bool,
    /// The build goes on if it fails.
    pub may_fail: bool,
}

impl Invocation {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| path::name(word))
    }
}

/// Text for the installers, with [`UNKNOWN`] for each unknown piece. A variable that nothing sets counts as empty.
pub fn rendered(text: &Text) -> String {
    text.render(|shape| {
        if shape == Shape::LikelyEmpty {
            ""
        } else {
            UNKNOWN
        }
    })
}

/// The commands of a script, in the order in which they first run.
pub fn invocations(
    script: &str,
    variables: &Variables,
    folder: &str,
    files: &BuildFiles<'_>,
) -> Vec<Invocation> {
    let system = BuildSystem::default();
    let mut interpreter = Interpreter::new(files, &system);
    interpreter.unseen_variables = Some(Cause::new("the base image may set more variables"));
    let mut process = Shell::new(folder);
    for (name, value) in variables {
        process.variables.export(name, interpreter.literal(value));
    }
    let mut paths = interpreter.run_shell(
        "/bin/sh",
        Dialect::Other,
        &["-c".into(), script.into()],
        process,
    );
    // A build that fails makes no image.
    if !paths.iter().all(|shell| shell.status.is_failure()) {
        paths.retain(|shell| !shell.status.is_failure());
    }

    let mut found = system.0.take();
    for (number, invocation) in found.iter_mut().enumerate() {
        invocation.is_conditional = paths
            .iter()
            .any(|shell| shell.events.seen.get(&number) != Some(&None));
    }
    if paths
        .iter()
        .any(|shell| matches!(shell.flow, Flow::Lost(_)))
    {
        let mut guessed = split_plainly(script, variables, folder);
        guessed.retain(|guess| {
            found
                .iter()
                .all(|invocation| invocation.words != guess.words)
        });
        found.extend(guessed);
    }
    found
}

/// A guess at the commands of a script that could not be followed to its end.
fn split_plainly(script: &str, variables: &Variables, folder: &str) -> Vec<Invocation> {
    let code = regex!(r"(?m)^\s*#.*$|\\\n").replace_all(script, " ");
    let mut found = Vec::new();
    for command in code.split(['\n', ';', '&', '|']).take(MAX_INVOCATIONS) {
        let words = command
            .split_whitespace()
            .skip_while(|word| word.contains('='));
        let plain = |word: &str| {
            regex!(r"\$.*")
                .replace(word.trim_matches(['"', '\'']), UNKNOWN)
                .into_owned()
        };
        let words: Vec<String> = words.map(plain).collect();
        if !words.is_empty() {
            let variables = variables.clone();
            found.push(Invocation {
                words,
                variables,
                folder: folder.into(),
                is_conditional: true,
                may_fail: true,
            });
        }
    }
    found
}

/// Notes each command, and follows those that are scripts.
#[derive(Default)]
struct BuildSystem(RefCell<Vec<Invocation>>);

impl BuildSystem {
    fn note(&self, interpreter: &Interpreter<'_>, words: &[Text], process: &mut Shell) {
        if process.job == Job::Substituted {
            return;
        }
        let is_in_lenient_script = interpreter.script_path().is_some() && !process.stops_at_failure;
        let invocation = Invocation {
            words: words
                .iter()
                .map(rendered)
                .filter(|word| !word.is_empty())
                .collect(),
            variables: process
                .variables
                .environment()
                .iter()
                .map(|(name, value)| (name.clone(), rendered(value)))
                .collect(),
            folder: rendered(&process.folder),
            is_conditional: false,
            may_fail: interpreter.provides_for_failure() || is_in_lenient_script,
        };
        let mut all = self.0.borrow_mut();
        let is_same = |number: &usize| {
            all[*number].words == invocation.words && all[*number].folder == invocation.folder
        };
        let same: Vec<usize> = (0..all.len()).filter(is_same).collect();
        // Another path may have run this very command already.
        match same
            .iter()
            .find(|number| !process.events.seen.contains_key(number))
        {
            Some(&number) => {
                for (name, value) in invocation.variables {
                    all[number].variables.entry(name).or_insert(value);
                }
                process.events.add(number);
            }
            None if same.len() < MAX_REPEATS
                && all.len() < MAX_INVOCATIONS
                && !invocation.words.is_empty() =>
            {
                process.events.add(all.len());
                all.push(invocation);
            }
            None => {}
        }
    }

    fn run_shell(
        &self,
        interpreter: &mut Interpreter<'_>,
        arguments: &[Text],
        process: Shell,
    ) -> Vec<Shell> {
        let arguments: Vec<Text> = arguments
            .iter()
            .map(|word| interpreter.literal(&rendered(word)))
            .collect();
        let mut shells = interpreter.run_shell("/bin/sh", Dialect::Other, &arguments, process);
        for shell in &mut shells {
            // A script that is not in sight is a program like any other, and a build has no terminal to wait on.
            if matches!(shell.flow, Flow::Lost(_) | Flow::Endless) {
                shell.flow = Flow::Exit;
                shell.set_status(Status::LikelySuccess(interpreter.cause("runs a script")));
            }
        }
        shells
    }
}

impl System for BuildSystem {
    fn run(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        let words = unwrap(words, &mut process);
        let Some((program, arguments)) = words.split_first() else {
            return vec![process];
        };
        let name = path::name(program.known().unwrap_or_default());
        let is_inline = is_shell(name)
            && arguments
                .iter()
                .any(|word| regex!("^-[a-z]*c$").is_match(word.known_start()));
        if !is_inline {
            self.note(interpreter, words, &mut process);
        }
        let mut shells = if is_shell(name) {
            self.run_shell(interpreter, arguments, process)
        } else if let Some(script) = shell_script(interpreter, program, &process) {
            self.run_shell(interpreter, &[&[script], arguments].concat(), process)
        } else if is_standard_tool(name) {
            interpreter.run_tool(words, process)
        } else {
            vec![process.unknown_result(interpreter.cause(format!("runs `{name}`")))]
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
        match words[0].known() {
            Some("echo" | "printf") => self.note(interpreter, words, &mut shell),
            Some("source" | ".")
                if words.len() > 1 && !is_known_file(interpreter, &words[1], &shell) =>
            {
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
    text.is_some_and(|text| !text.known_start().is_empty())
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
        None => file.known_end().ends_with(".sh"),
    };
    is_script.then_some(file)
}

/// Strips the programs that only run another: `sudo -E env A=b pip ...`, `conda run -n x pip ...`.
fn unwrap<'w>(mut words: &'w [Text], process: &mut Shell) -> &'w [Text] {
    loop {
        let names: Vec<&str> = words
            .iter()
            .take(2)
            .map(|word| path::name(word.known().unwrap_or_default()))
            .collect();
        words = match names[..] {
            ["sudo" | "env" | "time" | "nice" | "eatmydata", ..] => &words[1..],
            ["conda" | "mamba" | "micromamba" | "uv" | "poetry", "run"] => &words[2..],
            // `$SUDO apt-get ...`, where nothing sets the variable.
            [_, _] if rendered(&words[0]).is_empty() => &words[1..],
            _ => return words,
        };
        while let [word, rest @ ..] = words {
            if word.known_start().starts_with('-') {
                let takes_value = matches!(
                    word.known_start(),
                    "-n" | "--name" | "-p" | "--prefix" | "-u"
                );
                words = rest.get(usize::from(takes_value)..).unwrap_or_default();
            } else if let Some((name, value)) = word.split_once('=') {
                process.variables.export(name, value);
                words = rest;
            } else {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::build::included::{BuildContext, Copied};

    /// The commands, with `?` after each that may not run.
    fn commands(script: &str) -> String {
        let copies = [Copied::Heredoc {
            destination: "/s.sh".into(),
            text: "#!/bin/sh\ninner \"$1\"\n".into(),
        }];
        let found = invocations(
            script,
            &Variables::new(),
            "/",
            &BuildFiles::new(&EmptyContext, &copies),
        );
        found
            .iter()
            .map(|one| one.words.join(" ") + if one.is_conditional { "?" } else { "" })
            .join(", ")
    }

    struct EmptyContext;

    impl BuildContext for EmptyContext {
        fn read(&self, _: &str) -> Option<(String, String)> {
            None
        }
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
            (
                "text that does not parse",
                "pip install x && fi",
                "pip install x?, fi?",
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
