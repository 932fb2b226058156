//! An image, built in a few readable lines.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};

use super::Binary;

pub const SITE: &str = "/usr/local/lib/python3.11/dist-packages";
pub const SYSTEM: &str = "/usr/lib/x86_64-linux-gnu";

#[derive(Clone)]
pub struct TestImage {
    /// Each layer's tar stream, less its ending.
    pub layers: Vec<Vec<u8>>,
    pub config: Value,
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Stores a blob in a layout, and gives its descriptor.
pub fn put_blob(layout: &Path, kind: &str, bytes: &[u8]) -> Value {
    fs::create_dir_all(layout.join("blobs/sha256")).unwrap();
    fs::write(
        layout.join("blobs").join(digest(bytes).replace(':', "/")),
        bytes,
    )
    .unwrap();
    json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest(bytes), "size": bytes.len()})
}

pub fn put_index(layout: &Path, tag: &str, mut entry: Value) {
    entry["annotations"] = json!({"org.opencontainers.image.ref.name": tag});
    fs::write(
        layout.join("oci-layout"),
        r#"{"imageLayoutVersion": "1.0.0"}"#,
    )
    .unwrap();
    fs::write(
        layout.join("index.json"),
        json!({"schemaVersion": 2, "manifests": [entry]}).to_string(),
    )
    .unwrap();
}

impl TestImage {
    pub fn empty() -> Self {
        let config = json!({"os": "linux", "architecture": "amd64", "config": {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"]}, "history": []});
        Self {
            layers: Vec::new(),
            config,
        }
        .step("ADD rootfs /")
    }

    /// The bones of Debian 12 with its Python.
    pub fn debian() -> Self {
        Self::empty()
            .file("/etc/debian_version", "12\n")
            .file(
                "/etc/passwd",
                "root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/home/app:/bin/sh\n",
            )
            .binary("/lib64", &Binary::library("ld-linux-x86-64.so.2"))
            .binary(
                SYSTEM,
                &Binary::library("libc.so.6").exports_as("old", "GLIBC_2.36"),
            )
            .binary("/bin", &Binary::program("sh"))
            .binary("/bin", &Binary::program("bash"))
            .binary("/usr/bin", &Binary::program("env"))
            .python("/usr", "3.11")
            .set("Cmd", json!(["python3"]))
    }

    pub fn python(self, prefix: &str, version: &str) -> Self {
        let program = Binary::program(&format!("python{version}"))
            .exports("PyList_New")
            .needs("libc.so.6");
        let image = self
            .binary(&format!("{prefix}/bin"), &program)
            .link(&format!("{prefix}/bin/python3"), &program.name);
        image.file(&format!("{prefix}/lib/python{version}/os.py"), "")
    }

    pub fn venv(self, prefix: &str) -> Self {
        let image = self.file(
            &format!("{prefix}/pyvenv.cfg"),
            "home = /usr/bin\ninclude-system-site-packages = false\n",
        );
        image
            .link(&format!("{prefix}/bin/python3"), "/usr/bin/python3")
            .file(&format!("{prefix}/bin/activate"), "")
    }

    /// Starts a layer.
    pub fn step(mut self, instruction: &str) -> Self {
        self.layers.push(Vec::new());
        self.config["history"]
            .as_array_mut()
            .unwrap()
            .push(json!({"created_by": instruction}));
        self
    }

    pub fn set(mut self, key: &str, value: Value) -> Self {
        self.config["config"][key] = value;
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.config["config"]["Env"]
            .as_array_mut()
            .unwrap()
            .push(format!("{name}={value}").into());
        self.config["history"]
            .as_array_mut()
            .unwrap()
            .push(json!({"created_by": format!("ENV {name}={value}"), "empty_layer": true}));
        self
    }

    pub fn entry(mut self, path: &str, kind: EntryType, mode: u32, content: &[u8]) -> Self {
        let mut builder = tar::Builder::new(Vec::new());
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(if kind.is_file() {
            content.len() as u64
        } else {
            0
        });
        let path = path.trim_start_matches('/');
        match kind {
            EntryType::Symlink | EntryType::Link => builder
                .append_link(&mut header, path, str::from_utf8(content).unwrap())
                .unwrap(),
            _ => builder.append_data(&mut header, path, content).unwrap(),
        }
        self.layers.last_mut().unwrap().extend(builder.get_ref());
        self
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.entry(path, EntryType::Regular, 0o755, content.as_ref())
    }

    pub fn folder(self, path: &str, mode: u32) -> Self {
        self.entry(path, EntryType::Directory, mode, b"")
    }

    pub fn link(self, path: &str, to: &str) -> Self {
        self.entry(path, EntryType::Symlink, 0o777, to.as_bytes())
    }

    pub fn binary(self, folder: &str, binary: &Binary) -> Self {
        self.file(&format!("{folder}/{}", binary.name), binary.bytes())
    }

    pub fn remove(self, path: &str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap();
        self.step(&format!("RUN rm -r {path}"))
            .file(&format!("{folder}/.wh.{name}"), "")
    }

    pub fn script(self, text: &str) -> Self {
        self.file("/start.sh", text)
            .set("Entrypoint", json!(["/start.sh"]))
    }

    pub fn tars(&self) -> Vec<Vec<u8>> {
        self.layers
            .iter()
            .map(|layer| [&layer[..], &[0; 1024]].concat())
            .collect()
    }

    pub fn config_bytes(&self) -> Vec<u8> {
        let mut config = self.config.clone();
        config["rootfs"] = json!({"type": "layers", "diff_ids": self.tars().iter().map(|tar| digest(tar)).collect::<Vec<_>>()});
        config.to_string().into()
    }

    /// Stores its blobs, and gives its manifest's descriptor.
    pub fn put(&self, layout: &Path, compress: impl Fn(&[u8]) -> Vec<u8>) -> Value {
        let layers: Vec<Value> = self
            .tars()
            .iter()
            .map(|tar| put_blob(layout, "layer.v1.tar+gzip", &compress(tar)))
            .collect();
        let kind = "application/vnd.oci.image.manifest.v1+json";
        let config = put_blob(layout, "config.v1+json", &self.config_bytes());
        put_blob(
            layout,
            "manifest.v1+json",
            json!({"schemaVersion": 2, "mediaType": kind, "config": config, "layers": layers})
                .to_string()
                .as_bytes(),
        )
    }

    /// Writes a layout with the tag `v1`.
    pub fn write(&self, layout: &Path) {
        put_index(layout, "v1", self.put(layout, gzip));
    }
}
