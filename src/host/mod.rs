//! This machine: its files, its git and its threads.

mod files;
mod git;
mod panics;
mod threads;

pub use files::{TEMPORARY, read_file, write_whole};
pub use git::git;
pub use panics::{isolate, log_panics};
pub use threads::{lock, parallel};
