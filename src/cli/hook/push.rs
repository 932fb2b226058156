//! Lints what a push changes, as it is in the pushed commits.

use std::collections::BTreeSet;
use std::io;

use anyhow::{Context, Result};
use clap::Args;

use itertools::Itertools;

use crate::base::{path, regex};
use crate::build::{BuildContext, Dockerfile, is_dockerfile};
use crate::cli::options::{Options, Purpose};
use crate::cli::output::{self, Output};
use crate::cli::progress;
use crate::host::git;
use crate::lint::{Commit, Input, Linter, Outcome, Report, Verdict};
use crate::target::Target;

#[derive(Args)]
pub struct Arguments {
    /// The remote's name and address
    #[arg(value_name = "REMOTE")]
    _remote: Vec<String>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

pub fn run(Arguments { options, output, .. }: &Arguments) -> Result<Verdict> {
    let lines = io::read_to_string(io::stdin()).context("cannot read git's list of refs")?;
    // A line is `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID`, and the first may hold spaces. An ID of zeros is a deletion.
    let updates = lines.lines().filter_map(|line| match line.rsplitn(4, ' ').collect::<Vec<_>>()[..] {
        [remote, _, local, _] if local.bytes().any(|digit| digit != b'0') => Some((local, remote)),
        _ => None,
    });
    let updates = updates.into_iter().unique().collect_vec();
    if updates.is_empty() {
        return Ok(Verdict::Pass);
    }
    let (linter, specs) = options.resolve(Purpose::default())?;
    let targets = linter.targets(&specs)?;
    let lint_all = || {
        let pushed = updates.iter().map(|(local, remote)| lint_update(&linter, &targets, local, remote));
        pushed.chain(linter.config.images.iter().map(|image| linter.lint(image, &specs))).collect::<Result<Vec<_>>>()
    };
    let report = Report::new(progress::watch(&linter.layers.meter, options.quiet, lint_all)?.concat());
    if report.results.is_empty() {
        return Ok(Verdict::Pass);
    }
    output::warn(&linter.layers.finish());
    let verdict = output.report(&report, &linter.config.rules)?;
    if verdict != Verdict::Pass {
        output::complain("imagelint", "the push is refused; fix or ignore the findings, or push with --no-verify");
    }
    Ok(verdict)
}

fn paths(arguments: &[&str]) -> Result<BTreeSet<String>> {
    Ok(String::from_utf8_lossy(&git(arguments)?)
        .split('\0')
        .map(|path| path.trim_start_matches('\n').to_owned())
        .collect())
}

fn lint_update(linter: &Linter, targets: &[Target<'_>], local: &str, remote: &str) -> Result<Vec<Outcome>> {
    // A tag may name something that is no commit.
    if git(&["cat-file", "-e", &format!("{local}^{{commit}}")]).is_err() {
        return Ok(Vec::new());
    }
    // For a new branch, or a remote commit that was never fetched, what counts is all that no remote has yet.
    let changed = paths(&["diff", "--name-only", "--no-renames", "-z", remote, local, "--"]).or_else(|_| {
        paths(&["log", "--format=", "--name-only", "--no-renames", "-c", "-z", local, "--not", "--remotes", "--"])
    })?;
    let has_dockerfile_name = |file: &&String| {
        regex!(r"(?i)^(.*[._-])?(docker|container)file([._-].*)?$").is_match(path::name(file))
            && !regex!(r"\.(dockerignore|md|txt|j2|jinja|in|tmpl|tpl|template|py|rs|go|sh|js|ts|ya?ml|json)$")
                .is_match(file)
    };
    let mut outcomes = Vec::new();
    for name in paths(&["ls-tree", "-r", "--full-tree", "--name-only", "-z", local])?.iter().filter(has_dockerfile_name)
    {
        let context = Commit { id: local.into(), folder: path::parent(name).into() };
        let Some((_, text)) = context.read(path::name(name)).filter(|(_, text)| is_dockerfile(text)) else {
            continue;
        };
        let build = Dockerfile { name, text: &text, context: &context }.build(
            &linter.build,
            &targets[0].platform_choice().platform,
            None,
            &linter.config.data,
        );
        let mut lines = build.iter().flat_map(|build| &build.instructions).flat_map(|instruction| &instruction.lines);
        if changed.contains(name) || lines.any(|line| changed.contains(&line.file)) {
            outcomes.extend(linter.lint_input(
                name,
                &Input::Dockerfile { text, context: Some(Box::new(context)) },
                targets,
                &linter.overrides,
            ));
        }
    }
    Ok(outcomes)
}
