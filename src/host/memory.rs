//! The allocator. Parsing and following Python make millions of small values, at which mimalloc is faster than glibc.

use mimalloc::{MiMalloc, sys};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// The sizes are in KiB, and the delay is in milliseconds.
///
/// Rust allocates before `main`, so mimalloc has already reserved its first gigabyte, and asked for huge pages in it.
pub fn tune_allocator() {
    mimalloc::option_set(sys::mi_option_purge_delay, 100);
    // It would give back only whole huge pages.
    mimalloc::option_set(sys::mi_option_allow_thp, 0);
    // At 2 it leaves its memory to the kernel as the process ends, in place of giving it back piece by piece.
    mimalloc::option_set(sys::mi_option_destroy_on_exit, 2);
    // It would reserve another 1 GiB at once, which counts against a `ulimit` though little of it is used.
    mimalloc::option_set(sys::mi_option_arena_reserve, 128 << 10);
}

/// Returns to the system what was freed too lately for the allocator to have done so.
pub fn give_back_free_memory() {
    mimalloc::collect(true);
}

/// Gives up what makes a warm run faster and only adds to a cold one's peak.
pub fn favour_low_peak() {
    // A large block would be kept for a while after it is freed, in which the next large binary has been read.
    mimalloc::option_set(sys::mi_option_arena_purge_immediate_size, 1 << 10);
    // Smaller ones would wait four times `purge_delay`.
    mimalloc::option_set(sys::mi_option_arena_purge_mult, 1);
    // Huge pages make a warm run a sixth faster.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
