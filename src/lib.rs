//! Tells whether a GPU container image will work on a GPU node, without running it.
//!
//! The product is the `imagelint` command and its JSON output. This library only holds that command's code.

mod analysis;
mod base;
mod build;
mod cache;
mod cli;
mod config;
mod cuda;
mod data;

mod diff;
mod engine;
mod explain;
mod finding;
mod fix;
mod fleet;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod host;
mod image;
mod inspect;
mod kubernetes;
mod package;
mod remedy;
mod report;
mod repository;
mod rules;
mod runtime;
mod scan;
mod shell;
mod source;
mod target;

pub use cli::main;
