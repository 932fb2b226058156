//! `imagelint hook`

mod push;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;

use super::output;
use crate::engine::Verdict;
use crate::host::git;

const MARK: &str = "# Made by `imagelint hook install`; `imagelint hook uninstall` removes it.";

#[derive(Subcommand)]
pub enum Command {
    /// Lint the Dockerfiles that each push changes, and the images that the config names
    Install,
    /// Remove the hook, if imagelint made it
    Uninstall,
    /// What the hook runs; it takes git's pre-push arguments and standard input
    Run(Box<push::Arguments>),
}

fn script() -> Result<String> {
    // Editors and git clients often run hooks with a shorter PATH than a shell has.
    let own = std::env::current_exe()?.display().to_string();
    Ok(format!(
        "#!/bin/sh\n{MARK}\nprogram=$(command -v imagelint) || program={}\nexec \"$program\" hook run \"$@\"\n",
        shlex::try_quote(&own)?
    ))
}

pub fn run(command: &Command) -> Result<Verdict> {
    if let Command::Run(arguments) = command {
        return push::run(arguments);
    }
    let folder =
        git(&["rev-parse", "--git-path", "hooks"]).context("run this inside a git repository")?;
    let folder = PathBuf::from(String::from_utf8(folder)?.trim_end_matches('\n'));
    let hook = folder.join("pre-push");
    let name = hook.display();
    let exists = hook.symlink_metadata().is_ok();
    let is_foreign = exists && !fs::read_to_string(&hook).is_ok_and(|text| text.contains(MARK));
    if matches!(command, Command::Install) {
        ensure!(
            !is_foreign,
            "{name} is someone else's hook, so it was left alone; add the line `imagelint hook run \"$@\" || exit` to it"
        );
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        output::write(&hook, &script()?)?;
        fs::set_permissions(&hook, PermissionsExt::from_mode(0o755))?;
        output::print(&format!("installed {name}\n"))?;
    } else if exists {
        ensure!(
            !is_foreign,
            "{name} was not made by imagelint, so it was left alone"
        );
        fs::remove_file(&hook).with_context(|| format!("cannot remove {name}"))?;
        output::print(&format!("removed {name}\n"))?;
    } else {
        output::print("no hook is installed\n")?;
    }
    Ok(Verdict::Pass)
}
