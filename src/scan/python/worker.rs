//! Summarises modules on threads of their own, so that parsing never holds up the stream.

use crate::host::{give_way, lock, result_of};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;

use super::{PARSER_STACK, STACK_PER_BYTE, Whose, on_enough_stack};
use crate::scan::MAX_FACTS;

/// Modules are sent in batches of about this many bytes, and this many batches may wait. That takes in most of torch,
/// whose Python passes in a tenth of the time that it takes to parse. Packed, it needs a third of the memory.
const BATCH: usize = 1 << 20;
const WAITING: usize = 48;
/// A layer has stretches of nothing but Python, such as SymPy, which arrive faster than one thread can parse them.
const THREADS: usize = 2;
/// Enough for all but the largest modules, which get a stack of their own.
const STACK: usize = PARSER_STACK + (128 << 10) * STACK_PER_BYTE;

struct Job {
    entry: usize,
    whose: Whose,
    /// Where its text lies in its batch's.
    place: Range<usize>,
}

struct Batch {
    jobs: Vec<Job>,
    /// Their texts, as LZ4 packs them.
    packed: Box<[u8]>,
}

/// A module's summary as it is stored, and the place of its entry in the layer.
pub struct Summarised {
    pub entry: usize,
    pub summary: Bytes,
}

pub struct Worker<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    batches: SyncSender<Batch>,
    /// Those of the next batch, and their texts.
    jobs: Vec<Job>,
    texts: Vec<u8>,
    /// One for each thread that has not been started. Most layers hold little Python or none, and stacks are large.
    unstarted: Vec<Arc<Queue>>,
    threads: Vec<ScopedJoinHandle<'scope, Result<Vec<Summarised>>>>,
}

impl<'scope, 'env> Worker<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>) -> Self {
        let (batches, waiting) = sync_channel(WAITING);
        let queue = Arc::new(Queue {
            waiting: Mutex::new(waiting),
            kept: AtomicUsize::new(0),
        });
        Self {
            scope,
            batches,
            jobs: Vec::new(),
            texts: Vec::new(),
            unstarted: vec![queue; THREADS],
            threads: Vec::new(),
        }
    }

    pub fn add(&mut self, entry: usize, whose: Whose, text: &[u8]) -> Result<()> {
        let place = self.texts.len()..self.texts.len() + text.len();
        self.texts.extend_from_slice(text);
        self.jobs.push(Job {
            entry,
            whose,
            place,
        });
        if self.texts.len() + size_of_val(&self.jobs[..]) >= BATCH {
            self.send()?;
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        if let Some(queue) = self.unstarted.pop() {
            let thread = Builder::new()
                .stack_size(STACK)
                .spawn_scoped(self.scope, move || work(&queue));
            self.threads.push(thread.context("cannot start a thread")?);
        }
        let batch = Batch {
            jobs: std::mem::take(&mut self.jobs),
            packed: lz4_flex::block::compress_prepend_size(&self.texts)[..].into(),
        };
        self.texts.clear();
        // A thread that has ended is noticed when it is joined.
        let _ = self.batches.send(batch);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Summarised>> {
        if !self.jobs.is_empty() {
            self.send()?;
        }
        drop(self.batches);
        let mut done = Vec::new();
        for thread in self.threads {
            done.extend(result_of(thread)?);
        }
        Ok(done)
    }
}

/// What the threads share.
struct Queue {
    waiting: Mutex<Receiver<Batch>>,
    /// The bytes of all summaries so far.
    kept: AtomicUsize,
}

fn work(queue: &Queue) -> Result<Vec<Summarised>> {
    give_way();
    let mut done = Vec::new();
    for batch in std::iter::from_fn(|| lock(&queue.waiting).recv().ok()) {
        let texts = lz4_flex::block::decompress_size_prepended(&batch.packed)
            .map_err(|error| anyhow!("{error}"))?;
        for Job {
            entry,
            whose,
            place,
        } in batch.jobs
        {
            let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(&texts[place]);
            let Some(summary) = on_enough_stack(&text, whose) else {
                continue;
            };
            let stored = postcard::to_stdvec(&summary)?.into_boxed_slice();
            let kept = queue.kept.fetch_add(stored.len(), Relaxed) + stored.len();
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
    }
    Ok(done)
}
