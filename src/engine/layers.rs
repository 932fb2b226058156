//! Gets each layer's facts: from memory, from a cache, or by scanning it once.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result, anyhow};
use tracing::{debug, info};

use crate::base::{Digest, PlatformChoice, SecretWords, bytes, redact};
use crate::cache::Cache;
use crate::host::{Turns, give_back_free_memory, in_background, isolate, lock, parallel};
use crate::scan::{LayerFacts, Scanner};
use crate::source::{Digests, Layer, Manifest, ManifestMemory, Meter, Store, Stream, Unpack};

/// Scanning a layer of this size keeps two cores busy, and takes some 200 MB or more.
const LARGE_LAYER: u64 = 500_000_000;

pub type Facts = Arc<LayerFacts>;

/// A streamed blob's facts and digests, and whether it had to be scanned.
type Streamed = (Facts, Digests, bool);

pub struct LayerReader {
    scanner: Scanner,
    cache: Option<Cache>,
    pub meter: Meter,
    /// How many layers may be scanned at once, in the whole run.
    pub jobs: usize,
    scanning: Turns,
    scanning_large: Turns,
    /// Whoever holds a layer's lock is getting its facts, so that images that share it wait instead of fetching it too.
    in_use: Mutex<HashMap<Digest, Arc<Mutex<Weak<LayerFacts>>>>>,
    /// The layers of the image that was read last, which the next one often shares.
    latest: Mutex<Vec<(Digest, Facts)>>,
}

impl LayerReader {
    /// Of the `jobs` layers that are scanned at once, `large_jobs` may be large.
    pub fn new(scanner: Scanner, cache: Option<Cache>, jobs: usize, large_jobs: usize) -> Self {
        Self {
            scanner,
            cache,
            meter: Meter::default(),
            jobs,
            scanning: Turns::new(jobs),
            scanning_large: Turns::new(large_jobs),
            in_use: Mutex::default(),
            latest: Mutex::default(),
        }
    }

    pub fn finish(&self) -> Vec<String> {
        self.cache.iter().flat_map(Cache::finish).collect()
    }

    pub fn manifests(&self) -> Option<&dyn ManifestMemory> {
        Some(self.cache.as_ref()?)
    }

    pub(super) fn scanner(&self) -> &Scanner {
        &self.scanner
    }

    /// The facts that the local or the shared cache has under a key.
    pub(super) fn recall(&self, key: &str) -> Option<LayerFacts> {
        let cache = self.cache.as_ref()?;
        cache.get(key).or_else(|| cache.get_shared(key))
    }

    pub(super) fn remember(&self, key: &str, facts: &LayerFacts) {
        if let Some(cache) = &self.cache {
            cache.put_shared(key, facts);
        }
    }

    fn cached(&self, digest: &Digest) -> Option<Facts> {
        self.recall(digest.as_str()).map(Arc::new)
    }

    /// The facts of each layer, in order. The largest starts first, since it decides when the last ends.
    pub fn read_stored(&self, layers: &[Layer], store: &dyn Store) -> Vec<Result<Facts>> {
        let is_shared = |digest: &Digest| layers.iter().any(|layer| layer.digest == *digest);
        lock(&self.latest).retain(|(digest, _)| is_shared(digest));
        let mut order: Vec<usize> = (0..layers.len()).collect();
        order.sort_by_key(|index| std::cmp::Reverse(layers[*index].size));
        self.meter.expect(
            layers
                .iter()
                .map(|layer| layer.size)
                .fold(0, u64::saturating_add),
        );
        let mut read: Vec<_> = order
            .iter()
            .copied()
            .zip(parallel(&order, self.jobs, |index| {
                // One thread decompresses the largest layer, and a much smaller one has the time to wait for a core.
                let can_wait = layers[*index].size < layers[order[0]].size / 4;
                isolate(|| self.layer(&layers[*index], store, can_wait))
            }))
            .collect();
        read.sort_by_key(|(index, _)| *index);
        let whole = read.iter().filter_map(|(index, facts)| {
            Some((layers[*index].digest.clone(), facts.as_ref().ok()?.clone()))
        });
        *lock(&self.latest) = whole.collect();
        read.into_iter().map(|(_, facts)| facts).collect()
    }

    fn layer(&self, layer: &Layer, store: &dyn Store, can_wait: bool) -> Result<Facts> {
        let slot = lock(&self.in_use)
            .entry(layer.digest.clone())
            .or_default()
            .clone();
        let mut slot = lock(&slot);
        // A local file may be corrupt under a good name, so it is trusted only as it was when it was last verified.
        let stamp = store
            .stamp(layer)
            .map(|stamp| format!("verified {} {stamp}", layer.digest));
        let is_trusted = stamp.as_ref().is_none_or(|stamp| {
            self.cache
                .as_ref()
                .and_then(|cache| cache.get::<()>(stamp))
                .is_some()
        });
        let facts = match slot.upgrade().or_else(|| self.cached(&layer.digest)) {
            Some(facts) if is_trusted => {
                debug!("the facts of {} are known already", layer.digest);
                self.meter.forgo(layer.size);
                *slot = Arc::downgrade(&facts);
                return Ok(facts);
            }
            Some(facts) => self
                .verifier(layer)
                .hash(store.open(layer)?)?
                .verify(&layer.digest)
                .map(|()| facts)?,
            None if can_wait => in_background(|| self.scan(layer, store))?,
            None => self.scan(layer, store)?,
        };
        self.cache
            .iter()
            .zip(&stamp)
            .for_each(|(cache, stamp)| cache.put(stamp, &()));
        *slot = Arc::downgrade(&facts);
        Ok(facts)
    }

    fn verifier(&self, layer: &Layer) -> Unpack<'_> {
        Unpack::verified(Some(&layer.digest), layer.is_diff_id, Some(&self.meter))
    }

    fn scan(&self, layer: &Layer, store: &dyn Store) -> Result<Facts> {
        let is_large = layer.size >= LARGE_LAYER;
        // In this order, one that waits behind another large layer keeps no small one waiting.
        let _large_turn = is_large.then(|| self.scanning_large.wait());
        let _turn = self.scanning.wait();
        info!("scanning {}, of {}", layer.digest, bytes(layer.size));
        let unpack = if store.converts() {
            Unpack::unverified(&self.meter)
        } else {
            self.verifier(layer)
        };
        let (facts, digests) = unpack.run(store.open(layer)?, |tar| self.scanner.scan(tar))?;
        if !store.converts() {
            digests.verify(&layer.digest)?;
        }
        if is_large {
            // Storing the facts and judging them would come on top of the scan's buffers.
            give_back_free_memory();
        }
        self.remember(layer.digest.as_str(), &facts);
        Ok(Arc::new(facts))
    }

    /// An archive that passes only once. One that was seen before is not read again.
    pub fn read_streamed(
        &self,
        stream: Stream,
        choice: &PlatformChoice,
    ) -> Result<(Manifest, Vec<Result<Facts>>)> {
        let memo = stream
            .identity
            .as_ref()
            .map(|identity| format!("{} {identity}", choice.platform));
        let remembered = || {
            let manifest = self.manifests()?.recall(memo.as_ref()?)?;
            let facts = manifest
                .layers
                .iter()
                .map(|layer| self.cached(&layer.digest).map(Ok))
                .collect::<Option<_>>()?;
            choice
                .platform
                .accepts(&manifest.config.platform())
                .then_some((manifest, facts))
        };
        if let Some(known) = remembered() {
            return Ok(known);
        }
        let (manifest, passed) = stream.read(choice, &self.meter, |name, blob| {
            self.passing(name, blob)
                .map_err(|error| format!("{error:#}"))
        })?;
        let verified = |(layer, passed): (&Layer, Option<Result<Streamed, String>>)| {
            let (facts, digests, is_new) = passed
                .context("it is missing from the archive")?
                .map_err(|error| anyhow!(error))?;
            digests.verify(&layer.digest)?;
            if is_new {
                self.remember(layer.digest.as_str(), &facts);
            }
            Ok(facts)
        };
        let facts: Vec<Result<Facts>> = manifest.layers.iter().zip(passed).map(verified).collect();
        if let (Some(memory), Some(memo)) = (self.manifests(), memo)
            && facts.iter().all(Result::is_ok)
        {
            memory.remember(&memo, &manifest);
        }
        Ok((manifest, facts))
    }

    /// Which of its digests counts is known only once the manifest has passed too.
    fn passing(&self, name: Option<Digest>, blob: &mut (dyn Read + Send)) -> Result<Streamed> {
        let unpack = Unpack::verified(name.as_ref(), true, None);
        match name.and_then(|name| Some((self.cached(&name)?, name))) {
            Some((facts, name)) => unpack
                .hash(blob)
                .and_then(|digests| digests.verify(&name).map(|()| (facts, digests, false))),
            None => unpack
                .run(blob, |tar| self.scanner.scan(tar))
                .map(|(facts, digests)| (Arc::new(facts), digests, true)),
        }
    }
}

impl ManifestMemory for Cache {
    fn recall(&self, key: &str) -> Option<Manifest> {
        serde_json::from_str(&self.get::<String>(&format!("manifest {key}"))?).ok()
    }

    /// One that holds a secret is not stored, and so is read again each time.
    fn remember(&self, key: &str, manifest: &Manifest) {
        let Ok(stored) = serde_json::to_string(manifest) else {
            return;
        };
        let run = &manifest.config.config;
        let commands = [run.entrypoint.join(" "), run.cmd.join(" ")];
        let mut steps = manifest
            .config
            .history
            .iter()
            .map(|step| &step.created_by)
            .chain(&commands);
        if redact(&stored) == stored && steps.all(|step| SecretWords::of(step).is_empty()) {
            self.put(&format!("manifest {key}"), &stored);
        }
    }
}
