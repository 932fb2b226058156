//! Makes the allocator give memory back.

/// Left alone, glibc keeps a heap for each thread, and each stays as large as it ever was. Every layer is read on new
/// threads, so a scan of many would end up holding over twice what it uses.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe call sets these")]
pub fn tune_allocator() {
    let settings = [
        (libc::M_ARENA_MAX, 2),
        // A block of this size goes back to the system as soon as it is freed.
        (libc::M_MMAP_THRESHOLD, 256 << 10),
        // A heap grows and shrinks in steps that are worth a system call.
        (libc::M_TOP_PAD, 1 << 20),
        (libc::M_TRIM_THRESHOLD, 8 << 20),
        // Small blocks are merged as they are freed, which is quicker than merging millions later.
        (libc::M_MXFAST, 0),
    ];
    for (setting, value) in settings {
        // SAFETY: it takes two numbers, and touches only the allocator's settings, under the allocator's lock.
        unsafe { libc::mallopt(setting, value) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn tune_allocator() {}
