//! A large layer from the real registry, through a proxy that limits or refuses ranges.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use crate::support::image::put_index;
use crate::support::server::{Registry, Request, Server, answer};
use crate::support::*;

/// Lints an image of six parts. `serve` answers each request for a part of it, or for all.
fn pull(
    serve: impl Fn(&Request, &str) -> Vec<u8> + Send + Sync + 'static,
) -> Option<Vec<Option<String>>> {
    let registry = Registry::start()?;
    let mut weights = vec![0; 44 << 20];
    fastrand::Rng::with_seed(1).fill(&mut weights);
    let workspace = Workspace::new();
    let layout = workspace.path("image");
    let image = torch_image()
        .step("COPY weights /")
        .file("/weights", weights);
    let stored = image.put(&layout, |tar| zstd::encode_all(tar, 1).unwrap());
    put_index(&layout, "1", stored);
    registry.push_layout("app:1", &workspace);

    let blobs = std::fs::read_dir(layout.join("blobs/sha256"))
        .unwrap()
        .map(Result::unwrap);
    let large = blobs
        .max_by_key(|blob| blob.metadata().unwrap().len())?
        .file_name()
        .into_string()
        .unwrap();
    let (backend, digest) = (registry.host.clone(), large.clone());
    let front = Server::start(move |request, _| {
        if request.path.contains(&digest) {
            serve(request, &backend)
        } else {
            request.forward(&backend)
        }
    });
    workspace
        .run(&format!("{}/app:1 --driver 470", front.host))
        .expect(1, &["driver-too-old"]);
    let requests = front.requests.lock().unwrap();
    let of_layer = requests
        .iter()
        .filter(|request| request.path.contains(&large));
    Some(
        of_layer
            .map(|request| request.header("range").map(str::to_owned))
            .collect(),
    )
}

#[test]
fn parts_come_at_once_and_each_only_once() {
    static ACTIVE: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let slow = |request: &Request, backend: &str| {
        MOST.fetch_max(ACTIVE.fetch_add(1, SeqCst) + 1, SeqCst);
        thread::sleep(Duration::from_secs(1));
        ACTIVE.fetch_sub(1, SeqCst);
        request.forward(backend)
    };
    let Some(ranges) = pull(slow) else { return };
    assert_eq!(ranges.iter().flatten().count(), 6);
    assert!(MOST.load(SeqCst) > 1);
}

#[test]
fn one_stream_takes_over_where_ranges_are_ignored_or_refused() {
    if let Some(ranges) = pull(|request, backend| request.without("range").forward(backend)) {
        assert_eq!(ranges, [Some("bytes=0-8388607".into()), None]);
    }
    // The first part is served, so the stream has to drop what is there already.
    pull(|request, backend| match request.header("range") {
        Some(range) if !range.starts_with("bytes=0-") => answer(416, &[], ""),
        _ => request.forward(backend),
    });
}

#[test]
fn a_throttled_or_cut_part_is_asked_for_again_alone() {
    let asked = AtomicUsize::new(0);
    let faulty = move |request: &Request, backend: &str| match asked.fetch_add(1, SeqCst) {
        1 => answer(429, &[("Retry-After", "1")], "slow down"),
        3 => request.forward(backend)[..1 << 20].to_vec(),
        _ => request.forward(backend),
    };
    if let Some(ranges) = pull(faulty) {
        assert_eq!((ranges.len(), ranges.iter().flatten().count()), (8, 8));
    }
}

#[test]
fn a_signed_address_is_reused_until_it_expires() {
    let used = AtomicUsize::new(0);
    let storage = Server::start(move |request, _| {
        let (path, backend) = request.path.split_once("?from=").unwrap();
        let mut inner = request.clone();
        inner.path = path.into();
        if used.fetch_add(1, SeqCst) == 3 {
            answer(403, &[], "expired")
        } else {
            inner.forward(backend)
        }
    });
    let host = storage.host.clone();
    let redirect = move |request: &Request, backend: &str| {
        answer(
            307,
            &[(
                "Location",
                &format!("http://{host}{}?from={backend}", request.path),
            )],
            "",
        )
    };
    if let Some(ranges) = pull(redirect) {
        assert!(
            ranges.len() < 6 && storage.requests.lock().unwrap().len() == 7,
            "{ranges:?}"
        );
    }
}
