//! The packages that a stage has, and how each install changes them.

mod available;
mod base;
mod choice;
mod compiled;
mod conda;
mod contents;
mod environment;
mod failure;
mod hints;
mod installation;
mod links;
mod outdated;
mod question;
mod releases;
mod scripts;
mod supply;
mod transfer;
mod wheels;

pub use self::links::PythonHome;
pub use compiled::{Compiled, toolkit_of_package};
pub use contents::{
    Contents, CopiedFile, Dependencies, Ending, FailedInstall, Installed, StartOutline,
    activation_in,
};
pub use installation::Installation;
pub use question::{Question, Resolution, Resolver};
pub use releases::{Possibility, Supply};

use crate::base::Cpu;
use crate::data::Data;

/// The instruction that is being applied, and what it is applied with.
#[derive(Clone, Copy)]
pub struct BuildStep<'a> {
    pub instruction: usize,
    pub cpu: Cpu,
    pub data: &'a Data,
    pub resolver: Option<&'a dyn Resolver>,
}
