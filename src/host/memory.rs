//! The allocator. Parsing and following Python make millions of small values, at which mimalloc is faster than glibc.

use mimalloc::{MiMalloc, sys};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Call it before anything is allocated. The sizes are in KiB, and the delay is in milliseconds.
pub fn tune_allocator() {
    // A large block would be kept for some seconds after it is freed, in which the next large binary has been read.
    mimalloc::option_set(sys::mi_option_arena_purge_immediate_size, 1 << 10);
    mimalloc::option_set(sys::mi_option_purge_delay, 100);
    // Huge pages raised the peak of a cold run by a tenth, for little gain in time.
    mimalloc::option_set(sys::mi_option_allow_thp, 0);
    // At 2 it leaves its memory to the kernel as the process ends, in place of giving it back piece by piece.
    mimalloc::option_set(sys::mi_option_destroy_on_exit, 2);
    // It would reserve 1 GiB at once, which counts against a `ulimit` though it is never used.
    mimalloc::option_set(sys::mi_option_arena_reserve, 128 << 10);
}
