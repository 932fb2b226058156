//! Where an image's bytes come from: a registry, a layout, an archive, a pipe or a local engine.

mod archive;
mod config;
mod digest;
mod engine;
mod layout;
mod locator;
mod manifest;
mod meter;
mod pipe;
mod platform;
mod registry;
mod stream;
pub mod tar;
mod unpack;

use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

pub use config::{ImageConfig, RunConfig, Volume};
pub use digest::Digest;
pub use locator::Locator;
pub use manifest::{Layer, Manifest, NotAnImage};
pub use meter::Meter;
pub use platform::{Platform, PlatformChoice};
pub use registry::{Artifacts, Catalog, Transports};
pub use stream::Stream;
pub use unpack::{Compression, Digests, Unpack};

#[derive(Clone)]
pub struct SourceOptions {
    pub platform: PlatformChoice,
    pub plain_http: bool,
    pub ca_files: Vec<PathBuf>,
    /// A limit on silence, never on a whole transfer.
    pub stall_timeout: Duration,
    pub transports: Transports,
}

/// Layers that can be read in any order, and at the same time.
pub trait Store: Sync {
    fn open<'a>(&'a self, layer: &Layer) -> Result<Box<dyn Read + Send + 'a>>;

    /// For a local file, text that changes whenever the layer's bytes may have changed.
    fn stamp(&self, layer: &Layer) -> Option<String>;
}

#[expect(clippy::large_enum_variant, reason = "there is one for each input")]
pub enum Delivery {
    Stored(Manifest, Box<dyn Store>),
    /// One pass only, with the manifest last.
    Streamed(Stream),
}

pub struct Source {
    /// Says which place was read, such as "registry gcr.io".
    pub description: String,
    pub delivery: Delivery,
}

pub fn open(locator: &Locator, options: &SourceOptions) -> Result<Source> {
    match locator {
        Locator::Registry(reference) => registry::open(reference, options),
        Locator::Layout { dir, tag } => layout::open(dir, tag.as_deref(), options),
        Locator::Archive { file, tag } => archive::open(file, tag.as_deref(), options),
        Locator::Stdin => stream::stdin(),
        Locator::Engine { program, name } => engine::open(program, name),
        Locator::Unqualified { name, reference } => {
            let local = engine::PROGRAMS
                .iter()
                .find_map(|program| engine::open(program, name).ok());
            local.map_or_else(
                || registry::open_unqualified(name, reference.as_ref(), options),
                Ok,
            )
        }
    }
}
