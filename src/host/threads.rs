//! Work shared out among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::ScopedJoinHandle;

/// Locks a mutex even if a thread panicked with it, since that costs only the input that the thread had.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the process's other threads go before this one, and before those that it starts. It cannot be undone.
pub fn give_way() {
    // Elsewhere the call would apply to the whole process.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

/// A thread's result. Its panic goes on in this one.
pub fn result_of<R>(thread: ScopedJoinHandle<'_, R>) -> R {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does some work on a thread that gives way, and waits for it.
pub fn in_background<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        result_of(scope.spawn(|| {
            give_way();
            work()
        }))
    })
}

/// Maps items on up to `threads` threads, starting them in order, and keeps that order.
pub fn parallel<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let mut done = std::thread::scope(|scope| {
        let mut others = Vec::new();
        for _ in 1..threads.min(items.len()) {
            others.push(scope.spawn(|| drain(items, &next, &work)));
        }
        let mut done = drain(items, &next, &work);
        for thread in others {
            done.extend(result_of(thread));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Works on the next item that no thread has taken until there is none, and gives each result with its index.
fn drain<T, R>(items: &[T], next: &AtomicUsize, work: impl Fn(&T) -> R) -> Vec<(usize, R)> {
    let mut done = Vec::new();
    loop {
        let index = next.fetch_add(1, Relaxed);
        let Some(item) = items.get(index) else {
            return done;
        };
        done.push((index, work(item)));
    }
}

/// Lets only so many threads do something at once.
pub struct Turns {
    free: Mutex<usize>,
    freed: Condvar,
}

/// One of them, until it is dropped.
pub struct Turn<'t>(&'t Turns);

impl Turns {
    pub fn new(count: usize) -> Self {
        Self {
            free: Mutex::new(count),
            freed: Condvar::new(),
        }
    }

    pub fn wait(&self) -> Turn<'_> {
        let free = self.freed.wait_while(lock(&self.free), |free| *free == 0);
        *free.unwrap_or_else(PoisonError::into_inner) -= 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_more_threads_have_a_turn_than_there_are_turns() {
        let (turns, inside) = (Turns::new(2), AtomicUsize::new(0));
        let seen = parallel(&[(); 200], 8, |()| {
            let _turn = turns.wait();
            let with_this = inside.fetch_add(1, Relaxed) + 1;
            std::thread::yield_now();
            inside.fetch_sub(1, Relaxed);
            with_this
        });
        assert!(seen.iter().all(|count| *count <= 2));
    }
}
