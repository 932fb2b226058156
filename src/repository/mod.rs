//! Lints what a push changes, as it is in the pushed commits.

mod commit;

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use self::commit::Commit;
use crate::base::{path, regex};
use crate::build::{BuildContext, Dockerfile, why_no_dockerfile};
use crate::engine::{Engine, Input, Outcome};
use crate::host::{git, isolate};
use crate::target::Target;

/// One ref of a push, by its commits here and there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Update {
    local: String,
    remote: String,
}

/// What comes of linting a push.
#[derive(Default)]
pub struct Pushed {
    pub outcomes: Vec<Outcome>,
    /// About changed files that have a Dockerfile's name, but are none.
    pub warnings: Vec<String>,
}

/// Reads the lines `LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID` that git gives a pre-push hook, leaving out deletions.
pub fn updates(lines: &str) -> Vec<Update> {
    let mut updates = Vec::new();
    for line in lines.lines() {
        // The first field may hold spaces.
        if let [remote, _, local, _] = line.rsplitn(4, ' ').collect_vec()[..]
            && local.bytes().any(|digit| digit != b'0')
        {
            updates.push(Update {
                local: local.into(),
                remote: remote.into(),
            });
        }
    }
    updates.into_iter().unique().collect()
}

pub fn lint(engine: &Engine, updates: &[Update], targets: &[Target<'_>]) -> Result<Pushed> {
    let mut pushed = Pushed::default();
    for update in updates {
        // A tag may name something that is no commit.
        if git(&["cat-file", "-e", &format!("{}^{{commit}}", update.local)]).is_ok() {
            lint_update(engine, update, targets, &mut pushed)?;
        }
    }
    Ok(pushed)
}

/// The paths that a git command lists.
fn paths(arguments: &[&str]) -> Result<BTreeSet<String>> {
    let listed = git(arguments)?;
    Ok(String::from_utf8_lossy(&listed)
        .split('\0')
        .map(|path| path.trim_start_matches('\n').to_owned())
        .collect())
}

fn changed_paths(Update { local, remote }: &Update) -> Result<BTreeSet<String>> {
    // For a new branch, or a remote commit that was never fetched, what counts is all that no remote has yet.
    paths(&[
        "diff",
        "--name-only",
        "--no-renames",
        "-z",
        remote,
        local,
        "--",
    ])
    .or_else(|_| {
        paths(&[
            "log",
            "--format=",
            "--name-only",
            "--no-renames",
            "-c",
            "-z",
            local,
            "--not",
            "--remotes",
            "--",
        ])
    })
}

fn has_dockerfile_name(file: &str) -> bool {
    regex!(r"(?i)^(.*[._-])?(docker|container)file([._-].*)?$").is_match(path::name(file))
        && !regex!(
            r"\.(dockerignore|md|txt|j2|jinja|in|tmpl|tpl|template|py|rs|go|sh|js|ts|ya?ml|json)$"
        )
        .is_match(file)
}

fn lint_update(
    engine: &Engine,
    update: &Update,
    targets: &[Target<'_>],
    pushed: &mut Pushed,
) -> Result<()> {
    let changed = changed_paths(update)?;
    let all = paths(&[
        "ls-tree",
        "-r",
        "--full-tree",
        "--name-only",
        "-z",
        &update.local,
    ])?;
    for name in all.iter().filter(|file| has_dockerfile_name(file)) {
        let context = Commit {
            id: update.local.clone(),
            folder: path::parent(name).into(),
        };
        let Some((_, text)) = context.read(path::name(name)) else {
            continue;
        };
        if let Some(why) = why_no_dockerfile(&text) {
            if changed.contains(name) {
                pushed.warnings.push(format!(
                    "{name} was not linted, because it is no Dockerfile: {why}"
                ));
            }
            continue;
        }
        let dockerfile = Dockerfile {
            name,
            text: &text,
            context: &context,
        };
        if changed.contains(name) || reads_any(&dockerfile, &changed, engine, &targets[0]) {
            let input = Input::Dockerfile {
                text,
                context: Some(Box::new(context)),
            };
            pushed
                .outcomes
                .extend(engine.lint(name, &input, targets, &engine.request.overrides));
        }
    }
    Ok(())
}

/// Whether a Dockerfile installs from one of these files.
fn reads_any(
    dockerfile: &Dockerfile<'_>,
    files: &BTreeSet<String>,
    engine: &Engine,
    target: &Target<'_>,
) -> bool {
    let platform = target.platform_choice().platform;
    let Ok(build) =
        isolate(|| dockerfile.build(&engine.request.build, &platform, None, &engine.data))
    else {
        return false;
    };
    build
        .instructions
        .iter()
        .flat_map(|instruction| &instruction.lines)
        .any(|line| files.contains(&line.file))
}
