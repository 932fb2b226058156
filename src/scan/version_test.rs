//! Holds `VERSION` to the facts that it stands for, so that a cache entry is never misread.

use std::collections::HashSet;
use std::path::Path;

use super::{EntryKind, LayerFacts, Scanner, VERSION};
use crate::base::{Digest, Glob};

/// The digest of the sample's facts under each `VERSION`, from 1 on. Lines are only ever added.
const DIGESTS: &[&str] = &[
    "8b127c5a2c80c34a",
    "99d9f89e1e2d444a",
    "72b035564a006524",
    "d665690044d4771a",
    "8749e559b901a143",
    "000bd3398bcf8e3b",
    "000bd3398bcf8e3b",
    "d386f09024dd645c",
    "25e43bed335d9eaf",
    "25e43bed335d9eaf",
    "25e43bed335d9eaf",
    "c99280d7d1257eb1",
    "f8f00a19444b1804",
    "f8f00a19444b1804",
    "b0f323480cd83939",
];

const TEXT_FILES: &[(&str, &str)] = &[
    (
        "site/a-1.dist-info/METADATA",
        "Name: a\nVersion: 1\nRequires-Dist: b>=2; extra == 'c'\n",
    ),
    (
        "site/a-1.dist-info/RECORD",
        "a/__init__.py,,0\na/_c.so,sha256=x,12\na/other.py,,1\n",
    ),
    (
        "site/a-1.dist-info/direct_url.json",
        r#"{"url": "https://me:secret@example.com/a.whl"}"#,
    ),
    ("site/b.egg-info", "no headers"),
    ("site/a.pth", "/opt/a\n"),
    (
        "site/a/__init__.py",
        "import b.c as d, ctypes, sys\nfrom . import e\nfrom f import *\n_T = ['g']\nif sys.version_info < (3, 9): raise E\n\
try: ctypes.CDLL('libh.so.1')\nexcept OSError: d.i = d.j(cache=True)\ndef __getattr__(n):\n  import k\n  raise E\n",
    ),
    ("site/a/version.py", "cuda = '12.4'\n"),
    (
        "conda-meta/a.json",
        r#"{"name": "a", "version": "1", "build": "cuda", "depends": ["b"], "files": ["lib/a.so"]}"#,
    ),
    (
        "var/lib/dpkg/status",
        "Package: a\nStatus: install ok installed\nVersion: 1\n",
    ),
    (
        "var/lib/dpkg/info/a.list",
        "/usr/lib/liba.so.1\n/usr/share/doc/a\n",
    ),
    ("etc/apt/trusted.gpg", "no key"),
    ("etc/passwd", "root:x:0:0::/root:/bin/sh\n"),
    ("etc/shinit", "export A=b\n"),
    ("app/.env", "PORT=80\nDB=a-long-value-of-no-known-shape\n"),
    ("venv/bin/activate", "export PATH=/venv/bin:$PATH\n"),
    (
        "start",
        "#!/bin/sh\nexport API_TOKEN=secret\nexec /opt/sk-forecasting-service/run\n",
    ),
    ("tool", "#!/usr/bin/python3\nimport a\n"),
];

/// A layer with a file of each kind that a scan reads.
fn sample() -> Vec<u8> {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    let mut files = vec![
        (
            "lib/libkernels.so",
            std::fs::read(testdata.join("kernels/libkernels.so")).unwrap(),
        ),
        (
            "etc/ld.so.cache",
            std::fs::read(testdata.join("fuzz/ld_cache/new")).unwrap(),
        ),
    ];
    files.extend(
        TEXT_FILES
            .iter()
            .map(|(path, text)| (*path, text.as_bytes().to_vec())),
    );
    let mut builder = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o755);
        builder
            .append_data(&mut header, path, &content[..])
            .unwrap();
    }
    // The wheel brings links, folders and a Python module.
    builder
        .get_mut()
        .extend(std::fs::read(testdata.join("fuzz/layer/wheel.tar")).unwrap());
    builder.into_inner().unwrap()
}

fn facts() -> LayerFacts {
    Scanner::new(Glob(vec!["*/a/version.py".into()]))
        .scan(&sample()[..])
        .unwrap()
}

#[test]
fn the_sample_has_every_kind_of_content() {
    let mut kinds = HashSet::new();
    for entry in facts().entries {
        if let EntryKind::File {
            content: Some(content),
            ..
        } = entry.kind
        {
            kinds.insert(std::mem::discriminant(&*content));
        }
    }
    assert_eq!(kinds.len(), 7);
}

#[test]
fn changed_facts_need_a_new_version() {
    let facts = facts();
    // The stored bytes have no field names, so JSON is added to show a field that changes its meaning.
    let bytes = [
        postcard::to_stdvec(&facts).unwrap(),
        serde_json::to_vec(&facts).unwrap(),
    ]
    .concat();
    let digest = Digest::sha256(&bytes);
    assert_eq!(
        DIGESTS.get(VERSION as usize - 1),
        Some(&&digest.hex()[..16]),
        "a scan records other facts than it did: raise scan::VERSION, and add the new digest to DIGESTS"
    );
}
