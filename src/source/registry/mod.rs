//! Pulling from a registry.

mod artifacts;
mod blob;
mod connection;
mod credentials;
mod listing;
mod login;
mod retry;
mod transport;

use std::io::Read;

use anyhow::{Context, Result};
use oci_spec::distribution::Reference;

pub use self::artifacts::Artifacts;
use self::blob::BlobReader;
use self::connection::Connection;
pub use self::listing::Catalog;
pub use self::transport::Transports;
use super::manifest::{Documents, Resolver};
use super::{Delivery, Digest, Layer, Source, SourceOptions, Store};

impl Documents for Connection {
    fn manifest(&self, digest: &Digest) -> Result<Option<Vec<u8>>> {
        self.document(&format!("manifests/{digest}"))
    }

    fn config(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.document(&format!("blobs/{digest}"))?
            .with_context(|| format!("the registry has no blob {digest}; push the image again"))
    }
}

impl Store for Connection {
    fn open<'a>(&'a self, layer: &Layer) -> Result<Box<dyn Read + Send + 'a>> {
        Ok(Box::new(BlobReader::new(self, layer)))
    }

    fn stamp(&self, _: &Layer) -> Option<String> {
        None
    }
}

pub fn open(reference: &Reference, options: &SourceOptions) -> Result<Source> {
    let connection = Connection::new(reference, options)?;
    let host = reference.registry();
    let repository = reference.repository();
    let name = reference.digest().or(reference.tag()).unwrap_or("latest");
    let top = connection.document(&format!("manifests/{name}"))?.with_context(|| {
        let kind = if reference.digest().is_some() { "digest" } else { "tag" };
        format!("{host} has no {kind} `{name}` in {repository} (not found); check the name and the {kind}, or push the image first")
    })?;
    if let Some(digest) = reference.digest() {
        digest
            .parse::<Digest>()?
            .verify(&top)
            .context("the manifest is corrupt")?;
    }
    let manifest = Resolver::new(&connection, &options.platform).resolve_document(&top)?;
    Ok(Source {
        description: format!("registry {host}"),
        delivery: Delivery::Stored(manifest, Box::new(connection)),
    })
}

pub fn open_unqualified(
    name: &str,
    reference: Option<&Reference>,
    options: &SourceOptions,
) -> Result<Source> {
    let not_local = || format!("no file or local engine image is named `{name}`");
    open(reference.with_context(not_local)?, options)
        .with_context(|| format!("{}, so Docker Hub was tried", not_local()))
}
