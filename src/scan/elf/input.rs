//! A file's bytes in order, with room to look ahead.

use std::io::{self, BufRead};

use crate::source::tar;

/// Small enough to stay in the processor's cache while several searches run over it.
pub const CHUNK: usize = 128 << 10;
/// Longer than any header or string that is searched for.
const LOOKAHEAD: usize = 256;

pub struct ElfStream<'a, R> {
    reader: R,
    size: u64,
    offset: u64,
    buffer: &'a mut Vec<u8>,
    start: usize,
}

impl<'a, R: BufRead> ElfStream<'a, R> {
    pub fn new(reader: R, size: u64, buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        Self {
            reader,
            size,
            offset: 0,
            buffer,
            start: 0,
        }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn left(&self) -> u64 {
        self.size - self.offset
    }

    /// At least `count` bytes, unless the file ends first.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        let count = self.left().min(count as u64) as usize;
        if self.buffer.len() - self.start < count {
            self.buffer.drain(..std::mem::take(&mut self.start));
            while self.buffer.len() < count {
                let bytes = self.reader.fill_buf()?;
                let step = bytes.len().min(count - self.buffer.len());
                if step == 0 {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                self.buffer.extend_from_slice(&bytes[..step]);
                self.reader.consume(step);
            }
        }
        Ok(&self.buffer[self.start..])
    }

    /// The next bytes, and how many of them to search. The rest let a match run past that end.
    pub fn chunk(&mut self) -> io::Result<(&[u8], usize)> {
        let left = self.left();
        let buffered = self.buffer.len() - self.start;
        let bytes = self.peek(if buffered < 4 * LOOKAHEAD { CHUNK } else { 0 })?;
        Ok((
            bytes,
            if bytes.len() as u64 == left {
                bytes.len()
            } else {
                bytes.len() - LOOKAHEAD
            },
        ))
    }

    pub fn skip(&mut self, count: u64) -> io::Result<()> {
        let count = count.min(self.left());
        let buffered = count.min((self.buffer.len() - self.start) as u64);
        self.start += buffered as usize;
        self.offset += count;
        tar::skip(&mut self.reader, count - buffered).map(drop)
    }
}
