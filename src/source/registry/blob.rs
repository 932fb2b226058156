//! A layer's bytes from a registry, resumed where a connection breaks.

use std::io::{self, Read};

use anyhow::{Result, anyhow};
use bytes::{Buf, Bytes};
use futures_util::StreamExt;
use oci_client::client::{BlobResponse, SizedStream};
use oci_client::errors::{OciDistributionError, OciErrorCode};

use super::connection::Connection;
use super::retry::{Setback, is_transient, persist};
use super::transport::describe;
use crate::source::Layer;

pub struct BlobReader<'a> {
    connection: &'a Connection,
    layer: Layer,
    stream: Option<SizedStream>,
    chunk: Bytes,
    /// Bytes of the blob taken from streams so far.
    received: u64,
    /// Bytes that the current stream repeats, because the registry ignored the range.
    repeated: u64,
}

impl<'a> BlobReader<'a> {
    pub fn new(connection: &'a Connection, layer: &Layer) -> Self {
        Self {
            connection,
            layer: layer.clone(),
            stream: None,
            chunk: Bytes::new(),
            received: 0,
            repeated: 0,
        }
    }

    fn request(&mut self) -> Result<SizedStream, Setback> {
        let runtime = &self.connection.transport.runtime;
        let reference = &self.connection.reference;
        let client = self.connection.blob_client().map_err(Setback::Final)?;
        // Given only a digest, the client cannot go to the addresses that a descriptor may list.
        let digest = self.layer.digest.as_str();
        let response = match self.received {
            0 => runtime
                .block_on(client.pull_blob_stream(reference, digest))
                .map(BlobResponse::Full),
            offset => {
                runtime.block_on(client.pull_blob_stream_partial(reference, digest, offset, None))
            }
        };
        let (stream, repeated) = match response.map_err(|error| self.classify(error))? {
            BlobResponse::Full(stream) => (stream, self.received),
            BlobResponse::Partial(stream) => (stream, 0),
        };
        self.repeated = repeated;
        Ok(stream)
    }

    fn classify(&self, error: OciDistributionError) -> Setback {
        let status = match &error {
            OciDistributionError::UnauthorizedError { .. } => Some(401),
            OciDistributionError::ServerError { code, .. } => Some(*code),
            OciDistributionError::RequestError(cause) => {
                cause.status().map(|status| status.as_u16())
            }
            OciDistributionError::RegistryError { envelope, .. } => {
                Some(match envelope.errors.first().map(|error| &error.code) {
                    Some(OciErrorCode::Toomanyrequests) => 429,
                    Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => 401,
                    _ => 404,
                })
            }
            _ => None,
        };
        if let Some(401 | 403) = status {
            self.connection.forget_login(None);
        }
        let retry = status.is_none_or(|code| is_transient(code) || matches!(code, 401 | 403));
        if retry {
            Setback::transient(describe(error))
        } else {
            Setback::Final(describe(error))
        }
    }

    fn next_chunk(&mut self) -> Result<Bytes, Setback> {
        let mut stream = self.stream.take().map_or_else(|| self.request(), Ok)?;
        loop {
            let mut chunk = match self
                .connection
                .transport
                .runtime
                .block_on(stream.stream.next())
            {
                Some(Ok(chunk)) => chunk,
                Some(Err(error)) => return Err(Setback::transient(describe(error))),
                None => return Err(Setback::transient(anyhow!("the blob is truncated"))),
            };
            let known = self.repeated.min(chunk.len() as u64);
            self.repeated -= known;
            chunk.advance(known as usize);
            if !chunk.is_empty() {
                self.stream = Some(stream);
                return Ok(chunk);
            }
        }
    }
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.is_empty() && self.received < self.layer.size {
            self.chunk = persist(|| self.next_chunk()).map_err(|error| {
                io::Error::other(format!(
                    "the download failed after {} of {} bytes: {error:#}",
                    self.received, self.layer.size
                ))
            })?;
            self.received += self.chunk.len() as u64;
        }
        let count = buffer.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}
