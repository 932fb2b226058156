//! `imagelint explain RULE|TEXT`

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;

use super::options::{Options, Purpose};
use super::{output, progress};
use crate::base::nearest;
use crate::host::read_file;
use crate::lint::Verdict;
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
pub fn run(Arguments { words, image, options }: &Arguments) -> Result<Verdict> {
    let (linter, specs) = options.resolve(Purpose { without_baseline: true, ..Purpose::default() })?;
    let (rules, given) = (&linter.config.rules, words.join(" "));
    let page = rules.page(&given.trim().to_ascii_lowercase()).map(explain::page);
    if let Some(text) = page.or(words.is_empty().then(|| explain::index(rules))) {
        return output::print(&text).map(|()| Verdict::Pass);
    }
    // A terminal or a log viewer may have broken the message across lines.
    let message =
        if given == "-" { read_file(Path::new("-"))? } else { given }.split_whitespace().collect::<Vec<_>>().join(" ");
    let errors: Vec<_> = linter.config.data.errors.iter().filter(|error| error.pattern.is_match(&message)).collect();
    if errors.is_empty() && !message.contains(' ') {
        let guess = nearest(&message, rules.pages().map(|page| page.id.as_str())).unwrap_or_default();
        bail!("there is no rule `{message}`; did you mean `{guess}`? `imagelint explain` lists them all");
    } else if errors.is_empty() {
        bail!(
            "imagelint does not know that message; paste more of the log, or lint the image with `imagelint REF --gpu G --driver V`"
        );
    }
    let lint = || image.iter().map(|image| linter.lint(image, &specs)).collect::<Result<Vec<_>>>();
    let outcomes = progress::watch(&linter.layers.meter, options.quiet, lint)?.concat();
    output::warn(&linter.layers.finish());
    if let Some(unread) = outcomes.iter().flat_map(|outcome| &outcome.unread).next() {
        bail!("{}: {}", unread.what, unread.why);
    }
    let diagnosis = Diagnosis { errors, outcomes: &outcomes };
    output::print(&diagnosis.text(rules))?;
    Ok(if diagnosis.causes().next().is_some() { Verdict::Fail } else { Verdict::Pass })
}
