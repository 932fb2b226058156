//! The one policy for trying a request again.

use std::thread;
use std::time::Duration;

use anyhow::{Error, Result};
use backon::{BlockingRetryable, ExponentialBuilder};

const ATTEMPTS: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);

/// Why one attempt failed.
pub enum Setback {
    /// Another attempt may work. The server may have said how long to wait for it.
    Transient(Error, Option<Duration>),
    Final(Error),
}

impl Setback {
    pub fn transient(error: Error) -> Self {
        Self::Transient(error, None)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

pub fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 499..=599)
}

/// Makes attempts, with pauses that double, until one works or fails for good.
pub fn persist<T>(attempt: impl FnMut() -> Result<T, Setback>) -> Result<T> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE)
        .with_max_times(ATTEMPTS - 1);
    let result = attempt
        .retry(pauses)
        .when(|setback| matches!(setback, Setback::Transient(..)))
        .notify(wait_as_asked)
        .call();
    result.map_err(|(Setback::Transient(error, _) | Setback::Final(error))| error)
}

/// Waits for what the server asked beyond the pause that is about to follow.
fn wait_as_asked(setback: &Setback, pause: Duration) {
    if let Setback::Transient(error, asked) = setback {
        tracing::info!("trying again: {error:#}");
        thread::sleep(
            asked
                .unwrap_or_default()
                .min(LONGEST_ASKED_PAUSE)
                .saturating_sub(pause),
        );
    }
}
