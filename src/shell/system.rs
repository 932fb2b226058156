//! What the interpreter asks of its caller.

use super::{Interpreter, Shell, Text};

/// Everything that a script starts, other than functions and builtins.
pub trait System {
    /// Runs a program in `process`, and gives each way that it may end.
    ///
    /// [`Interpreter::run_shell`] and [`Interpreter::run_tool`] are there for the programs that the interpreter knows.
    fn run(&self, interpreter: &mut Interpreter<'_>, words: &[Text], process: Shell) -> Vec<Shell>;

    /// Sees every command first, and may stand in for one that changes the shell itself.
    fn intercept(
        &self,
        _interpreter: &mut Interpreter<'_>,
        _words: &[Text],
        shell: Shell,
    ) -> Intercepted {
        Intercepted::No(Box::new(shell))
    }

    /// May stand in for a file that the shell is about to source.
    fn intercept_source(
        &self,
        _interpreter: &mut Interpreter<'_>,
        _file: &Text,
        shell: Shell,
    ) -> Intercepted {
        Intercepted::No(Box::new(shell))
    }

    /// The variables that matter most. Paths that differ in one are the last to be merged.
    fn watched_variables(&self) -> &[&str] {
        &[]
    }

    /// What `uname -m` prints.
    fn machine(&self) -> Option<&str> {
        None
    }

    /// The home folder of a user, for `~name`.
    fn home_of(&self, _user: &str) -> Option<String> {
        None
    }
}

pub enum Intercepted {
    Yes(Vec<Shell>),
    No(Box<Shell>),
}

/// Why a command fails, where the fault lies with the script or the files. `at` is a script and a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShellError {
    MissingScript {
        path: String,
    },
    MissingFolder {
        at: String,
        path: String,
    },
    UnsetVariable {
        at: String,
        name: String,
    },
    /// Dash is given something that only bash has.
    NeedsBash {
        at: String,
        what: String,
    },
    /// A fault that the [`System`] found, by its own number.
    System(usize),
}
