//! From a stored blob to its tar stream: one thread reads and hashes, one decompresses, and the caller scans.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Context, Result};

use super::Meter;
#[cfg(not(feature = "isal"))]
use flate2::bufread::MultiGzDecoder;

#[cfg(feature = "isal")]
use super::isal::MultiGzDecoder;
use super::pipe::{self, Pipe};
use super::tar::skip;
use crate::base::{Digest, Hasher};
use crate::host::{favour_low_peak, result_of};

/// Beyond its first 4 GiB a layer may expand as far as gzip can, which only zeros do.
const FREE_EXPANSION: u64 = 4 << 30;
const MAX_EXPANSION: u64 = 1100;
const READ_AHEAD: usize = 4 << 20;
/// Lets the decompressor keep going while the scan sorts a symbol table. More saves no time, and half costs 2%.
const UNPACK_AHEAD: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    /// By content, as Docker does it: media types are often wrong.
    pub fn sniff(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, 0x08, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            _ => Self::None,
        }
    }

    /// `is_hashed` says that the stored bytes have a digest, which makes the format's own checksum needless.
    fn decoder(self, input: Pipe, is_hashed: bool) -> io::Result<Decoder> {
        let taken = input.taken();
        let (format, inner): (_, Box<dyn Read + Send>) = match self {
            Self::None => ("tar", Box::new(input)),
            Self::Gzip => ("gzip", Box::new(MultiGzDecoder::new(input))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(29)?; // what Docker allows
                decoder
                    .set_parameter(zstd::zstd_safe::DParameter::ForceIgnoreChecksum(is_hashed))?;
                ("zstd", Box::new(decoder))
            }
            Self::Bzip2 => (
                "bzip2",
                Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            ),
            Self::Xz => (
                "xz",
                Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input)),
            ),
        };
        Ok(Decoder {
            format,
            inner,
            taken,
            given: 0,
        })
    }
}

/// Bounds a decompressor's output, and puts its terse errors into words.
struct Decoder {
    format: &'static str,
    inner: Box<dyn Read + Send>,
    taken: Arc<AtomicU64>,
    given: u64,
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given > FREE_EXPANSION + self.taken.load(Relaxed) * MAX_EXPANSION {
            return Err(io::Error::other(format!(
                "it expands over {MAX_EXPANSION} times, which is the limit"
            )));
        }
        self.inner
            .read(buffer)
            .inspect(|count| self.given += *count as u64)
            .map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other(format!("the {} stream is truncated", self.format))
                }
                _ if pipe::is_upstream(&error) => error,
                _ => io::Error::other(format!("the {} stream is corrupt ({error})", self.format)),
            })
    }
}

struct Hashing<'a, R> {
    inner: R,
    hasher: Option<Hasher>,
    meter: Option<&'a Meter>,
}

impl<R: Read> Read for Hashing<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&buffer[..count]);
        }
        if let Some(meter) = self.meter {
            meter.advance(count as u64);
        }
        Ok(count)
    }
}

/// The digests that a blob turned out to have: of its stored bytes, then of its tar stream if that was asked for.
#[derive(Clone, Debug, Default)]
pub struct Digests(Vec<Digest>);

impl Digests {
    pub fn verify(&self, expected: &Digest) -> Result<()> {
        match self
            .0
            .iter()
            .find(|actual| *actual == expected)
            .or(self.0.last())
        {
            Some(actual) => expected.expect(actual),
            None => anyhow::bail!("its digest was not computed"),
        }
    }
}

/// How to read one blob.
pub struct Unpack<'a> {
    stored: Option<Hasher>,
    unpacked: Option<Hasher>,
    meter: Option<&'a Meter>,
}

impl<'a> Unpack<'a> {
    /// Hashes the stored bytes, and also the tar stream if `digest` may be a diff ID.
    pub fn verified(digest: Option<&Digest>, is_diff_id: bool, meter: Option<&'a Meter>) -> Self {
        Self {
            stored: Some(Hasher::like(digest)),
            unpacked: is_diff_id.then(|| Hasher::like(digest)),
            meter,
        }
    }

    pub fn unverified(meter: &'a Meter) -> Self {
        Self {
            stored: None,
            unpacked: None,
            meter: Some(meter),
        }
    }

    pub fn digest_of(bytes: impl Read + Send) -> Result<Digest> {
        let Digests(mut digests) = Unpack::verified(None, false, None).hash(bytes)?;
        digests.pop().context("its digest was not computed")
    }

    /// Hashes the blob, decompressing it only if a diff ID calls for that.
    pub fn hash(self, blob: impl Read + Send) -> Result<Digests> {
        if self.unpacked.is_some() {
            return Ok(self.run(blob, |_| Ok(()))?.1);
        }
        let mut input = io::BufReader::with_capacity(
            1 << 20,
            Hashing {
                inner: blob,
                hasher: self.stored,
                meter: self.meter,
            },
        );
        skip(&mut input, u64::MAX)?;
        Ok(Digests(
            input
                .into_inner()
                .hasher
                .map(Hasher::finish)
                .into_iter()
                .collect(),
        ))
    }

    /// Gives the tar stream to `scan`, then reads to the end so that the digests cover every byte.
    pub fn run<T>(
        self,
        blob: impl Read + Send,
        scan: impl FnOnce(&mut (dyn BufRead + Send)) -> Result<T>,
    ) -> Result<(T, Digests)> {
        favour_low_peak();
        let is_hashed = self.stored.is_some();
        thread::scope(|scope| {
            let (mut input, reader) = pipe::spawn(
                scope,
                Hashing {
                    inner: blob,
                    hasher: self.stored,
                    meter: self.meter,
                },
                READ_AHEAD,
            );
            let (mut tar, decompressor) = match Compression::sniff(input.fill_buf()?) {
                Compression::None => (input, None),
                compression => {
                    let decoder = Hashing {
                        inner: compression.decoder(input, is_hashed)?,
                        hasher: self.unpacked,
                        meter: None,
                    };
                    let (tar, thread) = pipe::spawn(scope, decoder, UNPACK_AHEAD);
                    (tar, Some(thread))
                }
            };
            let scanned =
                scan(&mut tar).and_then(|value| Ok(skip(&mut tar, u64::MAX).map(|_| value)?));
            drop(tar);
            // The decompressor owns the reader's pipe, so it must go first.
            let unpacked = decompressor.and_then(finish);
            Ok((
                scanned?,
                Digests(finish(reader).into_iter().chain(unpacked).collect()),
            ))
        })
    }
}

fn finish<R>(thread: ScopedJoinHandle<'_, Hashing<'_, R>>) -> Option<Digest> {
    result_of(thread).hasher.map(Hasher::finish)
}
