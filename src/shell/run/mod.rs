//! The interpreter: its bounds, its place in a script, and the running of a script's text.

mod assign;
mod command;
mod compound;
mod invoke;
mod list;
mod locate;
mod loops;
mod redirect;

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

pub use self::assign::Assigned;
pub use self::command::Function;
pub use self::invoke::is_shell;
pub use self::locate::DEFAULT_PATH;
pub use self::redirect::WriteMode;
use super::merge::settle;
use super::parse::{self, Script};
use super::{Cause, Dialect, Files, Flow, Shell, ShellError, Status, System, Text};

/// One step is about one command on one path.
const MAX_STEPS: usize = 40_000;
/// The bytes that can be handled in the time of one step.
const BYTES_PER_STEP: usize = 512;
/// Commands inside commands, through functions, scripts and expansions.
const MAX_DEPTH: usize = 40;

/// Where the command in progress is written.
#[derive(Clone, Debug, Default)]
pub struct Position {
    /// A path, or words for text that is in no file.
    script: Rc<str>,
    is_file: bool,
    line: usize,
    /// The lines before the text that is being run; `None` for text that is no part of the script, as `eval` takes.
    lines_before: Option<usize>,
}

pub struct Interpreter<'a> {
    pub(super) files: &'a dyn Files,
    pub(super) system: &'a dyn System,
    pub(super) position: Position,
    /// The status in progress decides a branch, so `set -e` lets it be.
    pub(super) is_tested: bool,
    /// The script goes on if the command in progress fails, as it does before `||`.
    provides_for_failure: bool,
    /// Another command follows the running one after a `;` or a new line.
    has_sequel: bool,
    /// The command that runs feeds a pipe, whose status is that of its last command alone.
    feeds_pipe: bool,
    /// Paths on which an expansion in progress has stopped the shell.
    pub(super) stopped: Vec<Shell>,
    /// The status of the last command substitution in the command in progress.
    pub(super) substitution_status: Option<Status>,
    /// The command in progress already has a `<(...)`.
    has_substituted_process: bool,
    /// The variable that was last read while it was not set.
    pub last_unset: Option<String>,
    /// Why variables that are not set may be set after all, where the environment is known only in part.
    pub unseen_variables: Option<Cause>,
    pub(super) loops: usize,
    pub(super) calls: Vec<String>,
    parsed: HashMap<(bool, String), Rc<Script>>,
    steps: usize,
    pub(super) depth: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(files: &'a dyn Files, system: &'a dyn System) -> Self {
        Self {
            files,
            system,
            position: Position {
                script: "the command".into(),
                ..Position::default()
            },
            is_tested: false,
            provides_for_failure: false,
            has_sequel: false,
            feeds_pipe: false,
            stopped: Vec::new(),
            substitution_status: None,
            has_substituted_process: false,
            last_unset: None,
            unseen_variables: None,
            loops: 0,
            calls: Vec::new(),
            parsed: HashMap::new(),
            steps: 0,
            depth: 0,
        }
    }

    /// Where the command in progress is: "/entry.sh line 4".
    pub fn at(&self) -> String {
        let Position {
            script,
            is_file,
            line,
            ..
        } = &self.position;
        if *is_file {
            format!("{script} line {line}")
        } else {
            script.to_string()
        }
    }

    /// "/entry.sh line 4", followed by what it does.
    pub fn cause(&self, does: impl Display) -> Cause {
        Cause::new(format!("{} {does}", self.at()))
    }

    /// Why `$?` is unknown after a failure, and by which `exit $?` is known to fail too.
    pub(super) fn failed_status(&self) -> Cause {
        self.cause("uses the status of a failed command")
    }

    /// Whether the program in progress is the first, which no other has started.
    pub fn is_at_first_program(&self) -> bool {
        self.depth == 1
    }

    pub fn provides_for_failure(&self) -> bool {
        self.provides_for_failure
    }

    /// Whether the status of the command that runs is dropped for that of a later one.
    pub fn drops_status(&self, shell: &Shell) -> bool {
        self.feeds_pipe || (self.has_sequel && !shell.stops_at_failure)
    }

    /// The file whose text is being run.
    pub fn script_path(&self) -> Option<&str> {
        self.position.is_file.then_some(&*self.position.script)
    }

    /// Counts work on so many bytes, and fails once there has been too much.
    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), Cause> {
        self.steps = self.steps.saturating_add(bytes / BYTES_PER_STEP);
        if self.steps > MAX_STEPS {
            return Err(Cause::new(format!(
                "the scripts do too much to follow, by {}",
                self.at()
            )));
        }
        Ok(())
    }

    /// Counts the system's own work. The next step fails if that was too much.
    pub fn count_steps(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    pub(super) fn has_steps_left(&self) -> bool {
        self.steps <= MAX_STEPS
    }

    /// Takes one step that may have others inside it, unless a bound is reached.
    pub fn step(
        &mut self,
        shell: Shell,
        run: impl FnOnce(&mut Self, Shell) -> Vec<Shell>,
    ) -> Vec<Shell> {
        let entries = shell.variables.count() + shell.overlay.count() + shell.events.seen.len();
        let output = shell.output.as_ref().map_or(0, Text::size);
        if let Err(cause) = self.spend(BYTES_PER_STEP + 2 * entries + output / 16) {
            return vec![shell.with_flow(Flow::Lost(cause))];
        }
        if self.depth >= MAX_DEPTH {
            return vec![shell.with_flow(Flow::Lost(self.cause("is nested too deep to follow")))];
        }
        self.depth += 1;
        let shells = run(self, shell);
        self.depth -= 1;
        shells
    }

    /// Takes each running path further, and leaves the others as they are.
    pub fn then(
        &mut self,
        shells: Vec<Shell>,
        mut run: impl FnMut(&mut Self, Shell) -> Vec<Shell>,
    ) -> Vec<Shell> {
        let mut next = Vec::new();
        for shell in shells {
            if shell.is_running() {
                next.extend(run(self, shell));
            } else {
                next.push(shell);
            }
        }
        self.settle(next)
    }

    pub(super) fn settle(&self, shells: Vec<Shell>) -> Vec<Shell> {
        if shells.len() < 2 {
            shells
        } else {
            settle(shells, self.system.watched_variables())
        }
    }

    /// Runs the text of a file in this shell.
    pub(super) fn run_file(&mut self, path: &str, text: &str, shell: Shell) -> Vec<Shell> {
        tracing::info!("following the script {path}");
        let position = Position {
            script: path.into(),
            is_file: true,
            line: 1,
            lines_before: Some(0),
        };
        // A shell takes each carriage return for a part of the line's last word, and the parser for a space.
        if text
            .split('\n')
            .next()
            .is_some_and(|first| first.ends_with('\r'))
        {
            let why = format!("{path} has Windows (CRLF) line ends, which break most commands");
            return vec![shell.with_flow(Flow::Lost(Cause::new(why)))];
        }
        self.run_at(position, text, shell)
    }

    /// Runs text in this shell, as `eval` does.
    pub fn run_text(&mut self, text: &str, shell: Shell) -> Vec<Shell> {
        self.run_at(
            Position {
                lines_before: None,
                ..self.position.clone()
            },
            text,
            shell,
        )
    }

    fn run_at(&mut self, position: Position, text: &str, shell: Shell) -> Vec<Shell> {
        let outer = std::mem::replace(&mut self.position, position);
        let shells = match self.parse(text, shell.dialect) {
            Ok(script) => self.script(&script, text, shell),
            Err(cause) => vec![shell.with_flow(Flow::Lost(cause))],
        };
        self.position = outer;
        shells
    }

    fn parse(&mut self, text: &str, dialect: Dialect) -> Result<Rc<Script>, Cause> {
        self.spend(text.len())?;
        let key = (dialect == Dialect::Dash, text.to_owned());
        if let Some(script) = self.parsed.get(&key) {
            return Ok(Rc::clone(script));
        }
        let script = Rc::new(parse::script(text, dialect));
        // A broken script is parsed again for each of its lines.
        let passes = if script.broken_at.is_some() {
            text.lines().count().min(64)
        } else {
            1
        };
        self.spend(text.len() * 8 * passes)?;
        self.parsed.insert(key, Rc::clone(&script));
        Ok(script)
    }

    fn script(&mut self, script: &Script, text: &str, mut shell: Shell) -> Vec<Shell> {
        if script.chunks.iter().all(|chunk| chunk.lists.is_empty()) {
            shell.set_status(Status::Known(0));
        }
        let mut shells = vec![shell];
        let outer = self.has_sequel;
        let mut left: usize = script.chunks.iter().map(|chunk| chunk.lists.len()).sum();
        for chunk in &script.chunks {
            self.position.lines_before = self.position.lines_before.and(Some(chunk.lines_before));
            for list in &chunk.lists {
                left -= 1;
                self.has_sequel = outer || left > 0;
                shells = self.list(list, shells);
            }
        }
        self.has_sequel = outer;
        let Some(line) = script.broken_at else {
            return shells;
        };
        if self.position.lines_before.is_some() {
            self.position.line = line;
        }
        self.then(shells, |this, shell| vec![this.syntax_error(text, shell)])
    }

    fn syntax_error(&mut self, text: &str, shell: Shell) -> Shell {
        let is_bash = self
            .parse(text, Dialect::Bash)
            .is_ok_and(|script| script.broken_at.is_none());
        if shell.dialect == Dialect::Dash && is_bash {
            return self
                .needs_bash("bash's syntax", shell)
                .with_flow(Flow::Exit);
        }
        shell.with_flow(Flow::Lost(self.cause("could not be parsed")))
    }

    /// The end of a command that dash does not have.
    pub fn needs_bash(&self, what: &str, shell: Shell) -> Shell {
        shell.complain(2).with_error(
            Status::Failure,
            ShellError::NeedsBash {
                at: self.at(),
                what: what.into(),
            },
        )
    }
}
