//! Summarises modules on a thread of its own, so that parsing never holds up the stream.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::{STACK, Whose, summary_of};
use crate::scan::MAX_FACTS;

/// Modules are sent in batches of about this many bytes, and this many batches may wait.
const BATCH: usize = 1 << 20;
const WAITING: usize = 16;

struct Job {
    entry: usize,
    whose: Whose,
    text: Vec<u8>,
}

/// A module's summary as it is stored, and the place of its entry in the layer.
pub struct Summarised {
    pub entry: usize,
    pub summary: Bytes,
}

pub struct Worker<'scope> {
    jobs: SyncSender<Vec<Job>>,
    batch: Vec<Job>,
    batch_size: usize,
    thread: ScopedJoinHandle<'scope, Result<Vec<Summarised>>>,
}

impl<'scope> Worker<'scope> {
    pub fn start(scope: &'scope Scope<'scope, '_>) -> Result<Self> {
        let (jobs, waiting) = sync_channel(WAITING);
        let thread = Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, move || work(&waiting))
            .context("cannot start a thread")?;
        Ok(Self {
            jobs,
            batch: Vec::new(),
            batch_size: 0,
            thread,
        })
    }

    pub fn add(&mut self, entry: usize, whose: Whose, text: Vec<u8>) {
        self.batch_size += size_of::<Job>() + text.len();
        self.batch.push(Job { entry, whose, text });
        if self.batch_size >= BATCH {
            self.send();
        }
    }

    fn send(&mut self) {
        self.batch_size = 0;
        // A thread that has ended is noticed when it is joined.
        let _ = self.jobs.send(std::mem::take(&mut self.batch));
    }

    pub fn finish(mut self) -> Result<Vec<Summarised>> {
        self.send();
        drop(self.jobs);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn work(waiting: &Receiver<Vec<Job>>) -> Result<Vec<Summarised>> {
    let mut done = Vec::new();
    let mut kept = 0;
    for Job { entry, whose, text } in waiting.iter().flatten() {
        let Some(summary) = summary_of(&String::from_utf8_lossy(&text), whose) else {
            continue;
        };
        let stored = postcard::to_stdvec(&summary)?.into_boxed_slice();
        kept += stored.len();
        ensure!(
            kept <= MAX_FACTS,
            "the summaries of its Python modules are over the limit of {} MiB",
            MAX_FACTS >> 20
        );
        done.push(Summarised {
            entry,
            summary: stored.into(),
        });
    }
    Ok(done)
}
