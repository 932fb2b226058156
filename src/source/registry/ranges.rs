//! A large blob as several ranges at once, read in order. Registries limit each connection, far below what inflating
//! can take.
//!
//! A range is asked for only when an earlier one has been read. That bounds the memory, and it means that later ranges
//! cannot keep a server's last connection from the one that is needed next.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use tracing::{debug, info};

use super::blob::{Blob, Download, WithoutRanges};

const PART: u64 = 8 << 20;
/// A smaller blob is over before more connections would pay.
const SMALLEST_SPLIT: u64 = 4 * PART;
/// The blobs that are being read share these, so that memory does not grow with their number.
const MOST_CONNECTIONS: usize = 8;
static BLOBS_OPEN: AtomicUsize = AtomicUsize::new(0);
/// After being throttled, this many parts must arrive before another connection is tried.
const CALM_PARTS: usize = 16;

pub fn open(blob: Blob) -> Box<dyn Read + Send> {
    let blob = Arc::new(blob);
    if blob.size < SMALLEST_SPLIT {
        return Box::new(rest(&blob, 0));
    }
    BLOBS_OPEN.fetch_add(1, Relaxed);
    Box::new(Ranges {
        blob,
        current: Cursor::default(),
        spare: Vec::new(),
        single: None,
        pending: VecDeque::new(),
        asked: 0,
        connections: 1,
        calm_needed: 0,
    })
}

fn rest(blob: &Arc<Blob>, start: u64) -> Download {
    Download::new(blob.clone(), start..blob.size, WithoutRanges::StartOver)
}

struct Part {
    start: u64,
    thread: JoinHandle<io::Result<Vec<u8>>>,
}

struct Ranges {
    blob: Arc<Blob>,
    current: Cursor<Vec<u8>>,
    /// The buffer of the part before the current one, for the next range to fill.
    spare: Vec<u8>,
    /// All the rest over one connection, once a range has failed.
    single: Option<Download>,
    pending: VecDeque<Part>,
    /// The end of the last range that was asked for.
    asked: u64,
    connections: usize,
    calm_needed: usize,
}

impl Ranges {
    fn ask_ahead(&mut self) -> io::Result<()> {
        while self.pending.len() < self.connections && self.asked < self.blob.size {
            let start = self.asked;
            self.asked = self.blob.size.min(start + PART);
            let mut bytes = std::mem::take(&mut self.spare);
            bytes.resize((self.asked - start) as usize, 0);
            let mut download =
                Download::new(self.blob.clone(), start..self.asked, WithoutRanges::GiveUp);
            let thread = thread::Builder::new()
                .spawn(move || download.read_exact(&mut bytes).map(|()| bytes))?;
            self.pending.push_back(Part { start, thread });
        }
        Ok(())
    }

    /// Adds a connection while the reader has to wait, drops one while all are idle, and halves them when the server objects.
    fn adapt(&mut self, had_to_wait: bool) {
        let before = self.connections;
        if self.blob.is_throttled.swap(false, Relaxed) {
            self.connections = before.div_ceil(2);
            self.calm_needed = CALM_PARTS;
        } else if self.calm_needed > 0 {
            self.calm_needed -= 1;
        } else if had_to_wait {
            self.connections = before + 1;
        } else if before > 2 && self.pending.iter().all(|part| part.thread.is_finished()) {
            self.connections = before - 1;
        }
        let share = MOST_CONNECTIONS.div_ceil(BLOBS_OPEN.load(Relaxed));
        self.connections = self.connections.min(share);
        if self.connections != before {
            debug!("fetching {} ranges at once", self.connections);
        }
    }

    /// Moves on to the next part. False at the end of the blob.
    fn advance(&mut self) -> io::Result<bool> {
        self.ask_ahead()?;
        let Some(Part { start, thread }) = self.pending.pop_front() else {
            return Ok(false);
        };
        let had_to_wait = !thread.is_finished();
        match thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        {
            Ok(bytes) => {
                self.spare = std::mem::replace(&mut self.current, Cursor::new(bytes)).into_inner();
                self.adapt(had_to_wait);
                self.ask_ahead()?;
            }
            Err(error) => {
                info!("going on with one connection: {error}");
                self.pending.clear();
                self.single = Some(rest(&self.blob, start));
            }
        }
        Ok(true)
    }
}

impl Drop for Ranges {
    fn drop(&mut self) {
        BLOBS_OPEN.fetch_sub(1, Relaxed);
    }
}

impl Read for Ranges {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(single) = &mut self.single {
                return single.read(buffer);
            }
            let count = self.current.read(buffer)?;
            if count > 0 || buffer.is_empty() || !self.advance()? {
                return Ok(count);
            }
        }
    }
}
