//! What the interpreter says of a trial, and whether a real run fits that.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::{fmt, fs};

use itertools::Itertools;

use super::grammar::VARIABLES;
use super::{Recording, Trial};
use crate::base::path;
use crate::shell::text::Piece;
use crate::shell::{
    Access, Account, FileKind, Files, Flow, Interpreter, Shape, Shell, Status, System, Text,
    is_standard_tool,
};

struct RealFiles;

impl Files for RealFiles {
    fn kind(&self, path: &str) -> FileKind {
        match fs::symlink_metadata(path) {
            Err(_) => FileKind::Missing,
            Ok(found) if found.is_dir() => FileKind::Folder,
            Ok(found) if found.is_symlink() => {
                FileKind::Link(fs::read_link(path).unwrap().display().to_string())
            }
            Ok(found) => FileKind::File {
                is_empty: found.len() == 0,
            },
        }
    }

    fn names(&self, folder: &str) -> Option<Vec<String>> {
        Some(
            fs::read_dir(folder)
                .ok()?
                .map(|entry| entry.unwrap().file_name().display().to_string())
                .collect(),
        )
    }

    fn text(&self, path: &str) -> Option<String> {
        fs::read_to_string(path).ok()
    }

    fn permits(&self, path: &str, _: &Account, access: Access) -> bool {
        access != Access::Execute
            || fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o100 != 0)
    }
}

/// A start of the final program, as the interpreter sees it.
#[derive(Clone, PartialEq)]
struct Expected {
    words: Vec<Text>,
    folder: Text,
    variables: BTreeMap<String, Text>,
}

impl Expected {
    fn is_known(&self) -> bool {
        self.words
            .iter()
            .chain([&self.folder])
            .chain(self.variables.values())
            .all(|text| text.known().is_some())
    }

    fn allows(&self, real: &Recording) -> bool {
        let fits = |name: &&str| match (self.variables.get(*name), real.variables.get(*name)) {
            (Some(expected), Some(value)) => text_allows(expected, value),
            (Some(expected), None) => matches!(expected.pieces(), [Piece::Unknown(_)]),
            (None, value) => value.is_none(),
        };
        self.words[0].is(&real.program)
            && words_allow(&self.words[1..], &real.arguments)
            && text_allows(&self.folder, &real.folder)
            && VARIABLES.iter().all(fits)
    }
}

fn text_allows(expected: &Text, real: &str) -> bool {
    let pattern = |piece: &Piece| match piece {
        Piece::Known(known) => regex::escape(known),
        Piece::Unknown(unknown) if unknown.shape == Shape::Word => ".+".into(),
        Piece::Unknown(_) => ".*".into(),
    };
    match expected.known() {
        Some(known) => known == real,
        None => regex::Regex::new(&format!(
            "(?s)^{}$",
            expected.pieces().iter().map(pattern).join("")
        ))
        .unwrap()
        .is_match(real),
    }
}

fn words_allow(expected: &[Text], real: &[String]) -> bool {
    match expected {
        [] => real.is_empty(),
        [first, rest @ ..] if first.splitting().is_some() => {
            (0..=real.len()).any(|taken| words_allow(rest, &real[taken..]))
        }
        [first, rest @ ..] => {
            real.first().is_some_and(|word| text_allows(first, word))
                && words_allow(rest, &real[1..])
        }
    }
}

#[derive(Default)]
struct RecordingSystem(RefCell<Vec<Expected>>);

impl RecordingSystem {
    fn endings(&self, shell: Shell) -> Vec<Ending> {
        let starts = |event: &usize| Ending::Starts(self.0.borrow()[*event].clone());
        match shell.events.last {
            _ if shell.opaque.is_some() || matches!(shell.flow, Flow::Lost(_)) => {
                vec![Ending::NotFollowed]
            }
            Some(event) => vec![starts(&event)],
            None => shell
                .events
                .seen
                .keys()
                .map(starts)
                .chain([Ending::Exits(shell.status)])
                .collect(),
        }
    }
}

impl System for RecordingSystem {
    fn run(
        &self,
        interpreter: &mut Interpreter<'_>,
        words: &[Text],
        mut process: Shell,
    ) -> Vec<Shell> {
        match words[0].require().map(path::name) {
            Err(cause) => vec![process.with_flow(Flow::Lost(cause))],
            Ok("record" | "other") => {
                let mut variables = process.variables.environment();
                variables.retain(|name, _| VARIABLES.contains(&name.as_str()));
                let folder = interpreter
                    .real_path(&process.folder, &process)
                    .map_or_else(Text::unknown, Text::from);
                let event = self.0.borrow().len();
                process.events.add(event);
                process.events.last = Some(event);
                self.0.borrow_mut().push(Expected {
                    words: words.to_vec(),
                    folder,
                    variables,
                });
                vec![process]
            }
            Ok("mystery") => vec![process.unknown_result(interpreter.cause("runs `mystery`"))],
            Ok(name @ ("bash" | "dash")) => {
                interpreter.run_shell(name, process.dialect, &words[1..], process)
            }
            Ok(name) if is_standard_tool(name) => interpreter.run_tool(words, process),
            Ok(_) => vec![process.complain(127)],
        }
    }

    fn watched_variables(&self) -> &[&str] {
        &["L"]
    }
}

#[derive(PartialEq)]
enum Ending {
    Starts(Expected),
    Exits(Status),
    NotFollowed,
}

/// The ways in which a script may end.
pub struct Prediction(Vec<Ending>);

impl Prediction {
    pub fn of(trial: &Trial<'_>) -> Self {
        let mut process = Shell::new(trial.root);
        for (name, value) in &trial.environment {
            process.variables.export(name, value.as_str());
        }
        let mut arguments = vec![Text::from(trial.script())];
        arguments.extend(trial.arguments.iter().map(|argument| Text::from(*argument)));
        let system = RecordingSystem::default();
        let mut endings = Vec::new();
        for shell in Interpreter::new(&RealFiles, &system).run_shell(
            trial.shell(),
            trial.dialect,
            &arguments,
            process,
        ) {
            for ending in system.endings(shell) {
                if !endings.contains(&ending) {
                    endings.push(ending);
                }
            }
        }
        Self(endings)
    }

    pub fn allows(&self, status: Option<i32>, recording: Option<&Recording>) -> bool {
        self.0.iter().any(|ending| match (ending, recording) {
            (Ending::NotFollowed, _) => true,
            (Ending::Starts(expected), Some(real)) => expected.allows(real),
            (Ending::Exits(Status::Known(code)), None) => status == Some(i32::from(*code)),
            (Ending::Exits(Status::Failure), None) => status != Some(0),
            (Ending::Exits(_), None) => true,
            _ => false,
        })
    }

    /// How much it says.
    pub fn grade(&self) -> &'static str {
        let is_known =
            |ending: &Ending| !matches!(ending, Ending::Starts(expected) if !expected.is_known());
        match &self.0[..] {
            all if all.contains(&Ending::NotFollowed) => "not followed",
            [Ending::Exits(_)] => "known to stop",
            [only] if is_known(only) => "known",
            all if all.iter().all(is_known) => "known alternatives",
            _ => "partly unknown",
        }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ending in &self.0 {
            match ending {
                Ending::NotFollowed => writeln!(f, "model: not followed")?,
                Ending::Exits(status) => writeln!(f, "model: exits, {status:?}")?,
                Ending::Starts(Expected {
                    words,
                    folder,
                    variables,
                }) => {
                    let words = words
                        .iter()
                        .map(|word| format!("{:?}", word.to_string()))
                        .join(" ");
                    let variables = variables
                        .iter()
                        .map(|(name, value)| format!("{name}={:?}", value.to_string()))
                        .join(" ");
                    writeln!(f, "model: {variables} {words} in {folder}")?;
                }
            }
        }
        Ok(())
    }
}
