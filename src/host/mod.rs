//! This machine: its files, its git, its memory and its threads.

mod edited;
mod files;
mod git;
mod memory;
mod panics;
mod threads;
mod tree;

pub use edited::EditedTree;
pub use files::{MAX_FILE, TEMPORARY, read_dump, read_dump_bytes, read_file, write_whole};
pub use git::{git, git_in};
pub use memory::{favour_low_peak, give_back_free_memory, tune_allocator};
pub use panics::{isolate, log_panics};
pub use threads::{Turns, give_way, in_background, lock, parallel, result_of};
pub use tree::{Disk, Entry, Tree, folder_of, joined};
