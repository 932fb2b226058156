//! An abstract interpreter for bash and dash. It runs nothing.
//!
//! A [`Shell`] is the state of a shell on one path through a script. Each construct takes one and gives back all that
//! may follow from it: a known test takes its branch, and an unknown one takes both. Equal shells are then merged, and
//! so are different ones past a bound, in which case what they disagree on becomes unknown.
//!
//! The caller supplies the [`Files`] that scripts see, and a [`System`] that says what other programs do.

mod builtins;
mod condition;
mod expand;
mod filesystem;
mod merge;
#[cfg(all(test, target_os = "linux"))]
mod oracle;
mod parse;
mod posix_regex;
mod run;
mod state;
mod system;
#[cfg(test)]
mod tests;
mod text;
mod tools;
mod variables;
mod wildcard;

pub use builtins::quote;
pub use filesystem::{Access, FileKind, Files, LastLink, Overlay, OverlayEntry};
pub use merge::{deciding_test, merge_all};
pub use run::{DEFAULT_PATH, Interpreter, is_shell};
pub use state::{Account, Dialect, Flow, Job, Shell, Status};
pub use system::{Intercepted, ShellError, System};
pub use text::{Cause, Shape, Text};
pub use tools::is_standard_tool;
