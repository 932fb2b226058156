//! Remedies as data: the changes that could cure a finding, their words, and the edits that make them.
//!
//! Nothing here judges. The engine tries each candidate, and keeps the first that holds on every target.

mod bases;
mod change;
mod edits;
mod releases;
mod supply;
mod variables;
mod words;

pub use bases::other_cuda_bases;
pub use change::{Candidate, Change, Footprint, Placing, Remedy, Suggestion, join};
pub use edits::{Edit, Editor, apply};
pub use releases::{Moves, numpy_one, pin, with_gpu_extra};
pub use supply::{for_libraries, for_requirement, for_system, for_tool, removal};
pub use variables::{library_path_with, library_path_without, variable};
pub use words::{lock_command, words};
