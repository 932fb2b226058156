//! A file's bytes in order, with room to look ahead.

use std::io::{self, BufRead};

use crate::source::tar;

/// Small enough to stay in the processor's cache while several searches run over it.
pub const CHUNK: usize = 128 << 10;
/// Longer than any header or string that is searched for.
const LOOKAHEAD: usize = 256;
const SHORTEST_CHUNK: usize = 4 * LOOKAHEAD;

/// It lends the reader's own bytes, and copies only those that lie across the end of the reader's buffer.
pub struct ElfStream<'a, R> {
    reader: R,
    size: u64,
    offset: u64,
    /// The next bytes, if they had to be copied.
    copied: &'a mut Vec<u8>,
    /// How many of the last of those are still the reader's next too.
    shared: usize,
}

impl<'a, R: BufRead> ElfStream<'a, R> {
    pub fn new(reader: R, size: u64, copied: &'a mut Vec<u8>) -> Self {
        copied.clear();
        Self {
            reader,
            size,
            offset: 0,
            copied,
            shared: 0,
        }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn left(&self) -> u64 {
        self.size - self.offset
    }

    /// The next `count` bytes, or fewer if the file ends first.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        let count = self.left().min(count as u64) as usize;
        if self.copied.is_empty() && self.reader.fill_buf()?.len() >= count {
            return Ok(&self.reader.fill_buf()?[..count]);
        }
        while self.copied.len() < count {
            self.reader.consume(self.shared);
            let bytes = self.reader.fill_buf()?;
            self.shared = bytes.len().min(count - self.copied.len());
            if self.shared == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.copied.extend_from_slice(&bytes[..self.shared]);
        }
        Ok(&self.copied[..count])
    }

    /// The next bytes, and how many of them to search. The rest let a match run past that end.
    pub fn chunk(&mut self) -> io::Result<(&[u8], usize)> {
        let left = self.left();
        let at_hand = match self.copied.len() {
            0 => self.reader.fill_buf()?.len(),
            copied => copied,
        };
        let bytes = self.peek(at_hand.clamp(SHORTEST_CHUNK, CHUNK))?;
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
        self.offset += count;
        let only_copied = (self.copied.len() - self.shared) as u64;
        if count < only_copied {
            self.copied.drain(..count as usize);
            return Ok(());
        }
        self.copied.clear();
        self.shared = 0;
        tar::skip(&mut self.reader, count - only_copied).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_the_same_wherever_the_readers_buffer_ends() {
        let mut random = fastrand::Rng::with_seed(1);
        let file: Vec<u8> = (0..40_000).map(|_| random.u8(..)).collect();
        for capacity in [1, 100, 1024, 3000, 50_000] {
            let reader = io::BufReader::with_capacity(capacity, &file[..]);
            let mut copied = Vec::new();
            let mut input = ElfStream::new(reader, file.len() as u64, &mut copied);
            while input.left() > 0 {
                let rest = &file[input.offset() as usize..];
                let count = random.usize(..2000);
                assert_eq!(input.peek(count).unwrap(), &rest[..count.min(rest.len())]);
                let (bytes, length) = input.chunk().unwrap();
                assert!(rest.starts_with(bytes) && length > 0);
                assert!(length == rest.len() || bytes.len() == length + LOOKAHEAD);
                input.skip(random.u64(..1500)).unwrap();
            }
        }
    }
}
