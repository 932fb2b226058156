//! The command behind a program that only runs another.

use super::run::usual_home;
use crate::base::path;
use crate::data::{Launcher, LauncherOption, LauncherStyle, Launchers};
use crate::install::{UNKNOWN, conda_run, is_installer, rendered};
use crate::launcher::read_line;
use crate::shell::is_standard_tool;
use crate::shell::{Interpreter, Shell, Text, is_shell};

/// The command that a wrapper runs: `pip ...` for `timeout 900 pip ...`. `None` if it is no wrapper.
pub fn inner(
    words: &[Text],
    launchers: &Launchers,
    interpreter: &Interpreter<'_>,
    process: &mut Shell,
) -> Option<Vec<Text>> {
    let (program, arguments) = words.split_first()?;
    // `$SUDO apt-get ...`, where nothing sets the variable.
    if !arguments.is_empty() && rendered(program).is_empty() {
        return Some(arguments.to_vec());
    }
    match path::name(program.known().unwrap_or_default()) {
        "conda" | "mamba" | "micromamba" if arguments.first()?.is("run") => {
            Some(conda_run(&arguments[1..], process).to_vec())
        }
        "xargs" => with_input(arguments, process),
        "find" => executed_by_find(arguments, interpreter),
        name => launched(launchers.named(name)?, arguments, interpreter, process),
    }
}

fn launched(
    launcher: &Launcher,
    arguments: &[Text],
    interpreter: &Interpreter<'_>,
    process: &mut Shell,
) -> Option<Vec<Text>> {
    if launcher.style == LauncherStyle::Settings {
        return None;
    }
    // The base image's programs cannot be listed, so only those that matter to a build are recognised.
    let is_program = |word: &Text| {
        let name = path::name(word.known_end());
        is_shell(name) || is_installer(name) || interpreter.read_file(word, process).is_some()
    };
    let line = read_line(launcher, arguments, is_program);
    // pip keeps its settings below HOME, and installs there for any user but root.
    if let Some(user) = line.user(launcher)
        && line.sets_home(launcher)
    {
        let home = usual_home(&rendered(&user));
        process.variables.export("HOME", interpreter.literal(&home));
    }
    line.set_variables(process);
    if let Some(folder) = line.value(LauncherOption::Folder) {
        let folder = interpreter.absolute(folder, process);
        process.folder = folder.map_or_else(Text::unknown, |folder| path::clean(&folder).into());
    }
    Some(line.full_command(launcher.style, "sh"))
}

/// The command of `xargs`, with the words of its input.
fn with_input(arguments: &[Text], process: &mut Shell) -> Option<Vec<Text>> {
    let mut command = arguments;
    let mut placeholder = None;
    while let [option, after @ ..] = command
        && option.known_start().starts_with('-')
    {
        let takes_value = matches!(option.known_start(), "-n" | "-L" | "-P" | "-d" | "-I");
        if let Some(attached) = option.known_start().strip_prefix("-I") {
            placeholder = if takes_value {
                after.first().cloned()
            } else {
                Some(attached.into())
            };
        }
        command = after.get(usize::from(takes_value)..).unwrap_or_default();
    }
    command.first()?;
    let mut words: Vec<Text> = command
        .iter()
        .filter(|word| Some(*word) != placeholder.as_ref())
        .cloned()
        .collect();
    match process.input.take().as_ref().and_then(Text::known) {
        Some(input) => words.extend(input.split_whitespace().map(Text::from)),
        None => words.push(UNKNOWN.into()),
    }
    Some(words)
}

/// The command of `find -exec`, if it may install something or edit a list. Of each file, only the name's end is known.
fn executed_by_find(arguments: &[Text], interpreter: &Interpreter<'_>) -> Option<Vec<Text>> {
    let start = arguments
        .iter()
        .position(|word| word.is("-exec") || word.is("-execdir"))?;
    let command = arguments[start + 1..]
        .iter()
        .take_while(|word| !word.is(";") && !word.is("+"));
    let pattern = arguments
        .windows(2)
        .find(|pair| pair[0].is("-name"))
        .map(|pair| rendered(&pair[1]));
    let file = format!(
        "{UNKNOWN}{}",
        pattern
            .unwrap_or_default()
            .rsplit('*')
            .next()
            .unwrap_or_default()
    );
    let words: Vec<Text> = command
        .map(|word| {
            if word.is("{}") {
                interpreter.literal(&file)
            } else {
                word.clone()
            }
        })
        .collect();
    let name = path::name(words.first()?.known()?);
    (name == "sed" || !is_standard_tool(name)).then_some(words)
}
