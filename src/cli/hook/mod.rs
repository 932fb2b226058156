//! `imagelint hook`

mod check;
mod install;

use anyhow::Result;
use clap::Subcommand;

use crate::engine::Verdict;

#[derive(Subcommand)]
pub enum Command {
    /// Lint the Dockerfiles that each push affects, and the images that the config names
    Install,
    /// Remove the hook, if imagelint made it
    Uninstall,
    /// What the hook runs; it takes git's pre-push arguments and standard input
    Run(Box<check::Arguments>),
    /// What pre-commit runs: lint the Dockerfiles whose verdicts rest on these files
    Files(Box<check::Arguments>),
}

pub fn run(command: &Command) -> Result<Verdict> {
    match command {
        Command::Install => install::install().map(|()| Verdict::Pass),
        Command::Uninstall => install::uninstall().map(|()| Verdict::Pass),
        Command::Run(arguments) => check::push(arguments),
        Command::Files(arguments) => check::files(arguments),
    }
}
