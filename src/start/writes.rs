//! Where a program that runs before the main one can write, and so whether it can bring code that the image lacks.

use super::launch::Program;
use super::python_command::{PythonCommand, PythonProgram};
use super::replacements::Replacement;
use super::system::{ImageSystem, Note};
use crate::base::path;
use crate::data::Writer;
use crate::image::File;
use crate::scan::python::{Statement, Summary, Trait, Whose, summarise};
use crate::shell::{Cause, Interpreter, Job, Shell, Text};

/// How many of the team's own modules are looked into for one script.
const MAX_MODULES: usize = 64;

/// A program's run, and the places at or below which it may have made files.
#[derive(Clone, PartialEq)]
pub struct Write {
    pub cause: Cause,
    pub places: Vec<String>,
}

impl Write {
    pub fn covers(&self, file: &str) -> bool {
        self.places
            .iter()
            .any(|place| path::below(file, place).is_some() || path::below(place, file).is_some())
    }
}

/// The value of a word such as `--out=DIR` or `-oDIR`, or else the word.
fn value_of(word: &Text) -> Text {
    word.split_once('=')
        .map_or(word.clone(), |(_, value)| value)
}

/// The places that a program of the data's list is told to write to. One that is unknown may be any.
fn destinations(writer: &Writer, arguments: &[Text]) -> Vec<Text> {
    let mut found = Vec::new();
    for (at, word) in arguments.iter().enumerate() {
        let is_option = |name: &str| writer.into.iter().any(|option| option == name);
        // The last letter of a group takes the value, as in `curl -fsSLo FILE`.
        let last_letter = word
            .known()
            .filter(|group| group.starts_with('-') && !group.starts_with("--"))
            .and_then(|group| group.chars().last());
        match word.split_once('=') {
            Some((name, value)) if is_option(name) => found.push(value),
            _ if word.known().is_some_and(is_option)
                || last_letter.is_some_and(|letter| is_option(&format!("-{letter}"))) =>
            {
                found.extend(arguments.get(at + 1).cloned())
            }
            _ => {}
        }
    }
    let last = arguments
        .iter()
        .rfind(|word| !word.known_start().starts_with('-'));
    let is_address =
        |word: &&Text| word.known_start().contains("://") || word.known_start().starts_with("git@");
    match last {
        _ if !found.is_empty() => {}
        // What is fetched keeps the last part of its address as its name.
        Some(address) if is_address(&address) && address.known().is_some() => {
            found.push(
                path::name(address.known_start().trim_end_matches('/'))
                    .trim_end_matches(".git")
                    .into(),
            );
        }
        Some(operand)
            if writer.into_last
                && arguments
                    .iter()
                    .filter(|word| !word.known_start().starts_with('-'))
                    .count()
                    > 1
                && !is_address(&operand)
                && (operand.known().is_none()
                    || operand.known_start().contains(['/', '.'])
                    || arguments.iter().any(|word| is_address(&word))) =>
        {
            found.push(operand.clone())
        }
        _ => found.push(".".into()),
    }
    found
}

impl<'a> ImageSystem<'_, 'a> {
    /// Notes what a program may have written.
    pub(super) fn note_writes(
        &self,
        interpreter: &Interpreter<'_>,
        program: &Program<'a>,
        words: &[Text],
        cause: &Cause,
        process: &mut Shell,
    ) {
        let tables = &self.data.python;
        let spelled: Vec<String> = words[1..].iter().map(Text::to_string).collect();
        let python = program.is_python().then(|| PythonCommand::parse(&spelled));
        let (name, arguments) = match python
            .as_ref()
            .map(|command| (command.program, command.arguments.len()))
        {
            Some((PythonProgram::Script(name) | PythonProgram::Module(name), count)) => {
                (path::name(name), &words[words.len() - count..])
            }
            Some((_, count)) => ("", &words[words.len() - count..]),
            None => (path::name(&program.path), &words[1..]),
        };
        let verb = arguments
            .iter()
            .find(|word| !word.known_start().starts_with('-'))
            .map(Text::known_start)
            .unwrap_or_default();
        let is_among = |commands: &[String]| {
            commands.iter().any(|command| {
                let (program, wanted) = command.split_once(' ').unwrap_or((command, verb));
                crate::base::wildcard(program, name) && wanted == verb
            })
        };
        let writer = tables
            .writers
            .iter()
            .find(|writer| writer.programs.matches(name));
        let targets = match writer {
            _ if is_among(&tables.harmless_programs) => Vec::new(),
            _ if is_among(&tables.installers)
                || (writer.is_none() && matches!(verb, "install" | "develop")) =>
            {
                self.note(Note::Installed(cause.clone()), process);
                if name == "uv" || (name.starts_with("pip") && name != "pipx") {
                    for replacement in Replacement::all(arguments, cause) {
                        self.note(Note::Asked(replacement), process);
                    }
                }
                return;
            }
            Some(writer) => destinations(writer, arguments),
            None => {
                if process.job != Job::Substituted
                    && self.may_write_anywhere(interpreter, program, python.as_ref(), process)
                {
                    self.note(Note::Changed(cause.clone()), process);
                }
                arguments
                    .iter()
                    .map(value_of)
                    .filter(|value| value.known_start().starts_with(['/', '.']))
                    .collect()
            }
        };
        let mut places = Vec::new();
        for target in targets {
            match interpreter.absolute(&target, process) {
                // A folder that another program is given may as well be read, and mostly is.
                Ok(place)
                    if writer.is_some()
                        || self.files.tree.get(&place).is_none()
                        || words.iter().any(|word| word.known_start().contains("out")) =>
                {
                    places.push(path::clean(&place))
                }
                Ok(_) => {}
                Err(_) if writer.is_some() && !target.known_start().contains('/') => {
                    places.push("/".into())
                }
                Err(_) => places.extend(
                    interpreter
                        .absolute(&path::parent(target.known_start()).into(), process)
                        .ok()
                        .filter(|_folder| writer.is_some()),
                ),
            }
        }
        if process.job != Job::Substituted || !places.is_empty() {
            self.note(
                Note::Wrote(Write {
                    cause: cause.clone(),
                    places,
                }),
                process,
            );
        }
    }

    /// Whether a program may write code to places that its arguments do not name.
    fn may_write_anywhere(
        &self,
        interpreter: &Interpreter<'_>,
        program: &Program<'a>,
        python: Option<&PythonCommand<'_>>,
        process: &Shell,
    ) -> bool {
        let Some(command) = python else {
            // The tools that systems ship keep to their own files and to those that they are given.
            let is_tool = matches!(path::name(path::parent(&program.path)), "bin" | "sbin")
                && !self
                    .data
                    .python
                    .interpreters
                    .matches(path::name(&program.path));
            return !is_tool
                || (!program.path.starts_with("/usr/")
                    && path::parent(path::parent(&program.path)) != "/");
        };
        let find = |written: &str| {
            self.files
                .tree
                .get(&interpreter.absolute(&written.into(), process).ok()?)
        };
        let Some(here) = find(".") else {
            return true;
        };
        let (summary, folder) = match command.program {
            PythonProgram::Script(script) => match find(script) {
                Some(file) => (file.summary(), file.parent()),
                None => return true,
            },
            PythonProgram::Module(module) => match own_module(here, module) {
                Some(file) => (file.summary(), here),
                None => return self.data.python.module_makers.matches(module),
            },
            PythonProgram::Text(text) => (summarise(text, Whose::Own), here),
            PythonProgram::Input => return true,
        };
        summary.is_none_or(|summary| self.may_write_code(summary, folder))
    }

    /// Whether a script may write code, or one of the team's modules in `folder` that it imports may.
    fn may_write_code(&self, script: Summary, folder: File<'a>) -> bool {
        let mut seen = Vec::new();
        let mut pending = vec![script];
        while let Some(summary) = pending.pop() {
            let mut names = Vec::new();
            imported_by(&summary.body(), &mut names);
            let functions = summary
                .definitions
                .iter()
                .filter_map(|definition| summary.function(*definition)?.body);
            for body in functions {
                imported_by(&body, &mut names);
            }
            let makes_modules = names
                .iter()
                .any(|name| self.data.python.module_makers.matches(&format!("{name}.")));
            if summary.traits.has(Trait::MayWriteCode) || makes_modules || seen.len() > MAX_MODULES
            {
                return true;
            }
            for file in names.iter().filter_map(|name| own_module(folder, name)) {
                if !seen.contains(&file) {
                    seen.push(file);
                    pending.extend(file.summary());
                }
            }
        }
        false
    }

    /// What has run on this path that may have brought a file.
    pub fn may_have_brought(&self, file: &str, process: &Shell) -> Option<Cause> {
        let write = || {
            self.writes(process)
                .into_iter()
                .rfind(|write| write.covers(file))
        };
        self.last_install(process).or_else(|| Some(write()?.cause))
    }

    pub fn writes(&self, process: &Shell) -> Vec<Write> {
        let notes = self.notes();
        let seen = process
            .events
            .seen
            .keys()
            .filter_map(|number| match &notes[*number] {
                Note::Wrote(write) => Some(write.clone()),
                _ => None,
            });
        seen.collect()
    }
}

fn own_module<'a>(folder: File<'a>, name: &str) -> Option<File<'a>> {
    let relative = name.trim_start_matches('.').replace('.', "/");
    let forms = [".py", "/__main__.py", "/__init__.py"];
    forms
        .iter()
        .find_map(|ending| folder.get(format!("{relative}{ending}").trim_start_matches('/')))
}

fn imported_by(statements: &[Statement], found: &mut Vec<String>) {
    for statement in statements {
        match statement {
            Statement::Import { module, .. } | Statement::Star { module, .. } => {
                found.push(module.to_string())
            }
            Statement::From { module, names, .. } => {
                found.push(module.to_string());
                found.extend(
                    names
                        .iter()
                        .map(|imported| format!("{module}.{}", imported.name)),
                );
            }
            _ => {
                for block in statement.blocks() {
                    imported_by(block, found);
                }
            }
        }
    }
}
