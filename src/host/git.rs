//! The git command.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// What git prints, if it succeeds.
pub fn git(arguments: &[&str]) -> Result<Vec<u8>> {
    let done = Command::new("git")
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
