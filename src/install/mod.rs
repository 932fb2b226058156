//! What package managers do: their commands, the files that those read, and the packages that result.
//!
//! `installers` turn each command into actions, with the help of the `formats` of the files that it names, and `resolve`
//! applies those to the packages that a stage already has.

mod action;
mod activation;
mod base;
mod compilers;
mod formats;
mod installers;
mod invocation;
mod request;
mod resolve;
mod unknown;
mod view;

pub use action::{Action, Effect, Gap, GapKind, Indexes, Install, Strategy};
pub use activation::{Activation, activate, conda_prefix, conda_run};
pub use base::{Base, CompatDriver, Described, LibcRelease, RealBase, RealPackage};
pub use compilers::{Product, compilations};
pub use formats::pyproject::poetry_range;
pub use formats::{ListFormat, TextFile};
pub use installers::{Arguments, GitClone, actions, is_installer, pip_arguments, programs, runner};
pub use invocation::{Invocation, SharedVariables};
pub use request::{PinnedBy, Request, comes_with_a_build};
pub use resolve::{
    BuildStep, Compiled, Contents, CopiedFile, Dependencies, Ending, FailedInstall, Installation,
    Installed, Possibility, PythonHome, Question, Resolution, Resolver, StartOutline, Supply,
    activation_in, toolkit_of_package,
};
pub use unknown::{UNKNOWN, known_part, rendered};
pub use view::{BuildMemory, Sight, StageFiles, View};
