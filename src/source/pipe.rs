//! Runs a reader on a thread of its own, so that each stage of reading a layer overlaps the next.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Scope, ScopedJoinHandle};

const CHUNK: usize = 512 << 10;
const UPSTREAM: io::ErrorKind = io::ErrorKind::BrokenPipe;

/// Whether an error came out of a pipe, rather than from whatever was reading the pipe.
pub fn is_upstream(error: &io::Error) -> bool {
    error.kind() == UPSTREAM
}

/// The reading end. Buffers go back to the thread when used up, so a pipe never holds more than it was given.
pub struct Pipe {
    filled: Receiver<io::Result<(Vec<u8>, usize)>>,
    emptied: Sender<Vec<u8>>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Every read after a failure fails too, so that no later reader takes it for the end.
    failure: Option<String>,
    taken: Arc<AtomicU64>,
}

impl Pipe {
    /// A count of the bytes that have been read from it, which can be watched after the pipe is given away.
    pub fn taken(&self) -> Arc<AtomicU64> {
        self.taken.clone()
    }
}

/// Reads `input` up to `ahead` bytes ahead. The thread gives `input` back at its end, or once the pipe is dropped.
pub fn spawn<'scope, R: Read + Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    mut input: R,
    ahead: usize,
) -> (Pipe, ScopedJoinHandle<'scope, R>) {
    let ((fill, filled), (emptied, empty)) = (channel(), channel::<Vec<u8>>());
    let thread = scope.spawn(move || {
        let mut unmade = ahead.div_ceil(CHUNK);
        let mut make = || {
            unmade
                .checked_sub(1)
                .map(|left| unmade = left)
                .map(|()| vec![0; CHUNK])
        };
        while let Some(mut buffer) = empty
            .try_recv()
            .ok()
            .or_else(&mut make)
            .or_else(|| empty.recv().ok())
        {
            let read = read_fully(&mut input, &mut buffer);
            let is_last = !matches!(read, Ok(CHUNK));
            if fill.send(read.map(|length| (buffer, length))).is_err() || is_last {
                break;
            }
        }
        input
    });
    (
        Pipe {
            filled,
            emptied,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            failure: None,
            taken: Arc::default(),
        },
        thread,
    )
}

fn read_fully(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match input.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}

impl BufRead for Pipe {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.end {
            if !self.buffer.is_empty() {
                let _ = self.emptied.send(std::mem::take(&mut self.buffer));
            }
            (self.start, self.end) = (0, 0);
            match self.filled.recv() {
                Ok(Ok(chunk)) => (self.buffer, self.end) = chunk,
                Ok(Err(error)) => self.failure = Some(error.to_string()),
                Err(_) => {}
            }
        }
        match &self.failure {
            Some(failure) => Err(io::Error::new(UPSTREAM, failure.clone())),
            None => Ok(&self.buffer[self.start..self.end]),
        }
    }

    fn consume(&mut self, count: usize) {
        self.start += count;
        self.taken.fetch_add(count as u64, Relaxed);
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
