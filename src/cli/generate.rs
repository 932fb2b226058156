//! `imagelint generate WHAT`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::{Cli, output};
use crate::config;
use crate::data::Data;
use crate::engine::read_wheel;
use crate::report::explain;
use crate::rules::Rules;

#[derive(Args)]
pub struct Arguments {
    what: What,
    /// The wheel that `catalogue-row` describes
    #[arg(required_if_eq("what", "catalogue-row"))]
    wheel: Option<PathBuf>,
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
    /// What a wheel is built for, as a line of the wheel catalogue
    CatalogueRow,
}

pub fn run(Arguments { what, wheel }: &Arguments) -> Result<()> {
    let mut command = Cli::command();
    let mut text = Vec::new();
    match what {
        What::Bash => clap_complete::generate(Shell::Bash, &mut command, "imagelint", &mut text),
        What::Zsh => clap_complete::generate(Shell::Zsh, &mut command, "imagelint", &mut text),
        What::Fish => clap_complete::generate(Shell::Fish, &mut command, "imagelint", &mut text),
        What::Man => clap_mangen::Man::new(command).render(&mut text)?,
        What::Schema => text = config::schema().into(),
        What::Rules => text = explain::reference(&Rules::built_in()?).into(),
        What::CatalogueRow => {
            text = catalogue_row(wheel.as_deref().context("name a wheel")?)?.into()
        }
    }
    output::print(&String::from_utf8(text)?)
}

fn catalogue_row(file: &Path) -> Result<String> {
    let (_, wheel) =
        read_wheel(file, &Data::built_in()?).with_context(|| file.display().to_string())?;
    Ok(serde_json::to_string(&wheel)? + "\n")
}
