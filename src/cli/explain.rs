//! `imagelint explain RULE|TEXT`

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use itertools::Itertools;

use super::options::{Options, Purpose, Setup};
use super::{inputs, output, progress};
use crate::base::nearest;
use crate::data::KnownError;
use crate::engine::{Engine, Verdict};
use crate::host::read_file;
use crate::report::explain::{self, Diagnosis};

#[derive(Args)]
pub struct Arguments {
    /// A rule's id, or an error message; - reads a log from standard input. With none, every rule is listed
    #[arg(value_name = "RULE|TEXT")]
    words: Vec<String>,
    /// Say which of the causes applies to this image
    #[arg(long, value_name = "REF", requires = "words")]
    image: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// With an image, the status is 1 if something in it explains the message.
pub fn run(
    Arguments {
        words,
        image,
        options,
    }: &Arguments,
) -> Result<Verdict> {
    let Setup { engine, specs, .. } = options.resolve(Purpose {
        ignores_baseline: true,
        ..Purpose::default()
    })?;
    let given = words.join(" ");
    if words.is_empty() {
        output::print(&explain::index(&engine.rules))?;
        return Ok(Verdict::Pass);
    }
    if let Some(page) = engine.rules.page(&given.trim().to_ascii_lowercase()) {
        output::print(&explain::page(page))?;
        return Ok(Verdict::Pass);
    }
    let log = if given == "-" {
        read_file(Path::new("-"))?
    } else {
        given
    };
    let errors = known_errors(&log, &engine)?;
    let outcomes = progress::watch(&engine, options, || {
        inputs::lint(&engine, image.as_slice(), &specs)
    })?;
    output::warn(&engine.reader.layers.finish());
    if let Some(unread) = outcomes.iter().flat_map(|outcome| &outcome.unread).next() {
        bail!("{unread}");
    }
    let diagnosis = Diagnosis {
        errors,
        outcomes: &outcomes,
    };
    output::print(&diagnosis.text(&engine.rules))?;
    if !diagnosis.causes().is_empty() {
        return Ok(Verdict::Fail);
    }
    // Under --strict, an image that was not fully judged is not cleared.
    let is_incomplete = outcomes
        .iter()
        .any(|outcome| outcome.verdict == Verdict::Incomplete);
    Ok(if is_incomplete {
        Verdict::Incomplete
    } else {
        Verdict::Pass
    })
}

/// The errors that a log holds; at least one.
fn known_errors<'e>(log: &str, engine: &'e Engine) -> Result<Vec<&'e KnownError>> {
    // A terminal or a log viewer may have broken the message across lines.
    let message = log.split_whitespace().join(" ");
    let errors = engine
        .data
        .errors
        .iter()
        .filter(|error| error.pattern.is_match(&message))
        .collect_vec();
    if !errors.is_empty() {
        return Ok(errors);
    }
    if !message.contains(' ') {
        let guess = nearest(&message, engine.rules.pages().map(|page| page.id.as_str()))
            .unwrap_or_default();
        bail!(
            "there is no rule `{message}`; did you mean `{guess}`? `imagelint explain` lists them all"
        );
    }
    bail!(
        "imagelint does not know that message; paste more of the log, or lint the image with \
        `imagelint REF --gpu G --driver V`"
    )
}
