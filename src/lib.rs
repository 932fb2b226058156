//! Tells whether a GPU container image will work on a GPU node, without running it.
//!
//! The product is the `imagelint` command and its JSON output. This library only holds that command's code.

mod base;
mod build;
mod cache;
mod cli;
mod config;
mod cuda;
mod data;

mod finding;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod host;
mod image;
mod lint;
mod report;
mod rules;
mod runtime;
mod scan;
mod source;
mod target;

pub use cli::main;
