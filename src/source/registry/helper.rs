//! Programs that hand out logins, and the memory of what they said.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use super::credentials::Credential;
use crate::base::shorten;
use crate::host::lock;

pub const TIMEOUT: Duration = Duration::from_secs(60);
/// gcloud fails when it is called too fast, and hands out no token with less than this left.
const REMEMBERED_FOR: Duration = Duration::from_secs(120);

type Answer = Result<Option<Credential>, String>;

/// What each source last said of one host.
#[derive(Default)]
pub struct Answers(Mutex<BTreeMap<String, (Instant, Answer)>>);

impl Answers {
    /// Others wait while one asks.
    pub fn of(
        &self,
        source: &str,
        ask: impl FnOnce() -> Result<Option<Credential>>,
    ) -> Result<Option<Credential>> {
        let mut known = lock(&self.0);
        known.retain(|_, (at, _)| at.elapsed() < REMEMBERED_FOR);
        let (_, answer) = known
            .entry(source.into())
            .or_insert_with(|| (Instant::now(), ask().map_err(|error| format!("{error:#}"))));
        answer.clone().map_err(|error| anyhow!(error))
    }
}

/// Whether the program succeeded, and its standard output.
pub fn run(command: &mut Command, input: &str) -> Result<(bool, String)> {
    let program = command.get_program().display().to_string();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot run {program}"))?;
    let (mut stdin, stdout) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .context("the helper's pipes are closed")?;
    let _ = stdin.write_all(input.as_bytes());
    drop(stdin);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::read_to_string(stdout).unwrap_or_default()));
    let Ok(said) = receiver.recv_timeout(TIMEOUT) else {
        let _ = child.kill().and_then(|()| child.wait());
        bail!("{program} gave no answer in {} s", TIMEOUT.as_secs());
    };
    Ok((child.wait()?.success(), said))
}

/// Asks one of Docker's credential helpers.
pub fn ask(name: &str, server: &str) -> Result<Option<Credential>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Login {
        username: String,
        secret: String,
    }

    let program = format!("docker-credential-{name}");
    let (succeeded, said) = run(Command::new(&program).arg("get"), server)?;
    if !succeeded {
        if said.contains("credentials not found") {
            return Ok(None);
        }
        bail!("{program} failed: {}", shorten(&said, 200));
    }
    let Login { username, secret } = serde_json::from_str(&said)
        .ok()
        .with_context(|| format!("{program} did not answer in JSON"))?;
    Ok(match username.as_str() {
        _ if secret.is_empty() => None,
        "<token>" => Some(Credential::IdentityToken(secret)),
        _ => Some(Credential::Password(username, secret)),
    })
}
