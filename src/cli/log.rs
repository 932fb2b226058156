//! `-v` and `-vv`: why a result is what it is, on standard error.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::output;

/// Gets one whole event for each write, and passes it on as any other message, with no secret or control character.
struct SafeLog;

impl Write for SafeLog {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        output::complain(
            "log",
            String::from_utf8_lossy(event)
                .trim()
                .replace('\n', " ")
                .as_str(),
        );
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false)
        .with_writer(|| SafeLog);
    // The libraries' own events may hold logins.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    // It fails only if a program that embeds this one has its own log.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(own_events)
        .try_init();
}
