//! The git command.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// What git prints, if it succeeds.
pub fn git(arguments: &[&str]) -> Result<Vec<u8>> {
    run(Command::new("git"), arguments)
}

/// The same as text, about the repository that a folder lies in.
pub fn git_in(folder: &str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    // A hook is given these, and git would then take the folder for the top of that repository.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .args(["-C", folder]);
    Ok(String::from_utf8_lossy(&run(command, arguments)?).into_owned())
}

fn run(mut command: Command, arguments: &[&str]) -> Result<Vec<u8>> {
    let done = command
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .context("cannot run git; install it")?;
    ensure!(
        done.status.success(),
        "git {}: {}",
        arguments[0],
        String::from_utf8_lossy(&done.stderr).trim()
    );
    Ok(done.stdout)
}
