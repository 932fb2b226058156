//! `imagelint inspect IMAGE`

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::options::{Options, Purpose};
use super::output::{self, Output};
use super::progress;
use crate::lint::inventory::Inventory;
use crate::lint::{Input, Report, Verdict, matrix, trace};
use crate::report::{self, Format, inspect};
use crate::runtime::Container;

#[derive(Args)]
pub struct Arguments {
    /// Any image that can be linted
    image: String,
    /// Show who loads this library, each place that is searched, and the copy that wins
    #[arg(long, value_name = "LIBRARY")]
    why: Option<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(Arguments { image: name, why, options, output }: &Arguments) -> Result<Verdict> {
    let (linter, specs) = options.resolve(Purpose { matrix: true, ..Purpose::default() })?;
    let targets = linter.targets(&specs)?;
    let read = || linter.read(name, &Input::recognise(name)?, &targets[0].platform_choice())?.whole();
    let subject = progress::watch(&linter.layers.meter, options.quiet, read).with_context(|| name.clone())?;
    output::warn(&linter.layers.finish());
    subject.with_image(&linter.config.data, |image| {
        let container = Container::new(image, &targets[0], &linter.overrides, &linter.config.data);
        if let Some(library) = why {
            ensure!(image.files.is_some(), "--why needs an image's layers");
            let trace = trace::trace(&container, library);
            output.emit(|format| match format {
                Format::Text => Ok(inspect::trace(&trace)),
                Format::Json => report::json(&trace),
                _ => bail!("--why writes text or json"),
            })?;
        } else {
            let matrix = Some(matrix::compute(&linter, image, &targets[0], &options.target.gpu, &linter.overrides));
            let inventory = Inventory { matrix, ..Inventory::of(&subject, &container) };
            output.emit(|format| match format {
                Format::Text => Ok(inspect::text(&inventory)),
                Format::Json => report::json(&inventory),
                Format::Html => report::render(
                    format,
                    &Report::new(linter.judge(&subject, &targets, &linter.overrides)),
                    &linter.config.rules,
                ),
                _ => bail!("inspect writes text, json or html"),
            })?;
        }
        match container.unread().first() {
            Some((path, why)) => bail!("{name}: {path} would be loaded, but {why}"),
            None => Ok(Verdict::Pass),
        }
    })
}
