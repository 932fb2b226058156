//! `imagelint generate WHAT`

use anyhow::Result;
use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::{Cli, output};
use crate::config;
use crate::report::explain;
use crate::rules::Rules;

#[derive(Args)]
pub struct Arguments {
    what: What,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Bash,
    Zsh,
    Fish,
    Man,
    /// The JSON schema of .imagelint.yaml
    Schema,
    /// The rule reference, in Markdown
    Rules,
}

pub fn run(Arguments { what }: &Arguments) -> Result<()> {
    let (mut command, mut text) = (Cli::command(), Vec::new());
    match what {
        What::Bash => clap_complete::generate(Shell::Bash, &mut command, "imagelint", &mut text),
        What::Zsh => clap_complete::generate(Shell::Zsh, &mut command, "imagelint", &mut text),
        What::Fish => clap_complete::generate(Shell::Fish, &mut command, "imagelint", &mut text),
        What::Man => clap_mangen::Man::new(command).render(&mut text)?,
        What::Schema => text = config::schema().into(),
        What::Rules => text = explain::reference(&Rules::built_in()?).into(),
    }
    output::print(&String::from_utf8(text)?)
}
