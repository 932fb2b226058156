//! Keeps a bug from costing more than the input that it was met on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};

/// Runs `work`, and turns a panic in it into an error.
pub fn isolate<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        Err(anyhow!(
            "imagelint has a bug ({message}); please report it, with the output of -v"
        ))
    })
}

/// Leaves it to whoever catches a panic to report it. Its place in the source goes to the log.
pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| tracing::info!("{panic}")));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::parallel;

    #[test]
    fn a_panic_costs_only_its_own_item() {
        let results = parallel(&[4, 0, 2], 2, |divisor| {
            isolate(|| Ok(8 / divisor)).map_err(|error| error.to_string())
        });
        assert_eq!(results[0], Ok(2));
        assert!(results[1].as_ref().unwrap_err().contains("divide by zero"));
        assert_eq!(results[2], Ok(4));
    }
}
