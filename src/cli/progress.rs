//! Progress on standard error: a bar on a terminal, and a plain line now and then in a log.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::base::bytes;
use crate::source::Meter;

const REDRAW: Duration = Duration::from_millis(200);
const LOG_INTERVAL: Duration = Duration::from_secs(5);

fn describe(meter: &Meter, elapsed: Duration) -> String {
    let (done, total) = meter.reading();
    let rate = done as f64 / elapsed.as_secs_f64();
    let left = total.and_then(|total| Duration::try_from_secs_f64((total - done) as f64 / rate).ok());
    let images = meter.images().map(|(done, total)| format!("{done} of {total} images, ")).unwrap_or_default();
    let of = total.map(|total| format!(" of {}", bytes(total))).unwrap_or_default();
    let left =
        left.filter(|_| images.is_empty()).map(|left| format!(", {} left", HumanDuration(left))).unwrap_or_default();
    format!("{images}read {}{of} at {}/s{left}", bytes(done), bytes(rate as u64))
}

/// Runs `work`, showing how far it has got.
pub fn watch<T>(meter: &Meter, quiet: bool, work: impl FnOnce() -> T) -> T {
    if quiet {
        return work();
    }
    let (running, ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (start, style) = (Instant::now(), ProgressStyle::with_template("{bar:24} {wide_msg}"));
            let bar =
                style.ok().filter(|_| stderr().is_terminal()).map(|style| ProgressBar::no_length().with_style(style));
            while ended.recv_timeout(if bar.is_some() { REDRAW } else { LOG_INTERVAL })
                == Err(RecvTimeoutError::Timeout)
            {
                let ((done, total), line) = (
                    meter.images().map_or(meter.reading(), |(done, total)| (done, Some(total))),
                    describe(meter, start.elapsed()),
                );
                match &bar {
                    Some(bar) => {
                        total.into_iter().for_each(|total| bar.set_length(total));
                        bar.set_position(done);
                        bar.set_message(line);
                    }
                    None => drop(writeln!(stderr(), "imagelint: {line}")),
                }
            }
            bar.iter().for_each(ProgressBar::finish_and_clear);
        });
        let _running = running;
        work()
    })
}
