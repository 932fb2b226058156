//! Layer stacking against a real unpacker, on generated layers.

use std::collections::BTreeSet;

use fastrand::Rng;
use tar::EntryType;

use crate::support::*;

/// A layer as a builder writes one: each folder before what is in it, and each name once.
fn fill(
    mut image: TestImage,
    folder: &str,
    files: &mut Vec<String>,
    random: &mut Rng,
) -> TestImage {
    if !folder.is_empty() && random.u8(..5) == 0 {
        image = image.file(&format!("{folder}/.wh..wh..opq"), "");
    }
    for name in ["a", "b", "c"] {
        let path = format!("{folder}/{name}");
        image = match random.u8(..10) {
            0..=3 if path.len() < 6 => fill(image.folder(&path, 0o755), &path, files, random),
            4 => image.file(&format!("{folder}/.wh.{name}"), ""),
            5 => image.link(&path, ["/a", "b", "../c"][random.usize(..3)]),
            6 if !files.is_empty() => image.entry(
                &path,
                EntryType::Link,
                0o755,
                &files[random.usize(..files.len())].as_bytes()[1..],
            ),
            7 | 8 => {
                // Its size tells which copy it is.
                let mut bytes = Binary::library("libcudart.so.12").bytes();
                bytes.resize(bytes.len() + random.usize(..9999), 0);
                files.push(path.clone());
                image.file(&path, bytes)
            }
            _ => image,
        };
    }
    image
}

#[test]
fn the_merged_tree_is_the_one_that_umoci_unpacks() {
    if !has("umoci") {
        return;
    }
    let mut compared = 0;
    for seed in 0..25 {
        let random = &mut Rng::with_seed(seed);
        let workspace = Workspace::with(&(0..4).fold(TestImage::empty(), |image, _| {
            fill(image.step("COPY"), "", &mut Vec::new(), random)
        }));
        let real = workspace
            .shell("umoci raw unpack --rootless --image image:v1 root && find root -type f -printf '/%P %s\n'")
            .expect(0, &[]);
        let binaries = workspace.lint("inspect image --gpu K80").json()["binaries"].clone();
        let modelled: BTreeSet<String> = binaries
            .as_array()
            .unwrap()
            .iter()
            .map(|item| format!("{} {}", item["path"].as_str().unwrap(), item["size"]))
            .collect();
        assert_eq!(
            modelled,
            real.stdout.lines().map(str::to_owned).collect(),
            "seed {seed}"
        );
        compared += modelled.len();
    }
    assert!(compared > 50);
}
