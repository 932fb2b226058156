//! From a pasted log to its first cause, and to the finding that explains it.

mod diagnosis;
mod log;

pub use diagnosis::Diagnosis;
pub use log::{Log, Message};
