//! Counts stored bytes and images, for a progress display.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Meter {
    total: AtomicU64,
    done: AtomicU64,
    images: AtomicU64,
    images_done: AtomicU64,
}

impl Meter {
    pub fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    /// Takes back bytes that turned out not to be needed.
    pub fn forgo(&self, bytes: u64) {
        self.total.fetch_sub(bytes, Relaxed);
    }

    /// The bytes read so far, and the total if it is known.
    pub fn reading(&self) -> (u64, Option<u64>) {
        let done = self.done.load(Relaxed);
        let total = self.total.load(Relaxed);
        (done, (total >= done.max(1)).then_some(total))
    }

    pub(super) fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }

    pub fn expect_images(&self, count: usize) {
        self.images.store(count as u64, Relaxed);
    }

    pub fn finish_image(&self) {
        self.images_done.fetch_add(1, Relaxed);
    }

    /// In a fleet scan, the images done and the total.
    pub fn images(&self) -> Option<(u64, u64)> {
        Some((self.images_done.load(Relaxed), self.images.load(Relaxed)))
            .filter(|(_, total)| *total > 0)
    }
}
