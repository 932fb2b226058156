//! Work shared out among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Maps items on up to `threads` threads, starting them in order, and keeps that order.
pub fn parallel<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Relaxed)).filter(|index| *index < items.len());
    let drain = || std::iter::from_fn(take).map(|index| (index, work(&items[index]))).collect::<Vec<_>>();
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(drain)).collect();
        let mut done = drain();
        done.extend(
            others
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
