"""OCI layouts for the benchmark: the corpus, generated images, and a real registry that serves them."""

import gzip
import hashlib
import io
import json
import math
import re
import subprocess
import tarfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

OCI = "application/vnd.oci.image"
NAME = "org.opencontainers.image.ref.name"

Json = dict[str, Any]


def sha256(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        (root / "blobs/sha256").mkdir(parents=True, exist_ok=True)
        index = root / "index.json"
        entries = json.loads(index.read_text())["manifests"] if index.exists() else []
        self.tags: dict[str, Json] = {entry["annotations"][NAME]: entry for entry in entries}

    def reference(self, tag: str) -> str:
        return f"oci:{self.root}:{tag}"

    def path(self, descriptor: Json) -> Path:
        return self.root / "blobs" / str(descriptor["digest"]).replace(":", "/")

    def read(self, descriptor: Json) -> Json:
        document: Json = json.loads(self.path(descriptor).read_text())
        return document

    def layers(self, tag: str) -> list[Json]:
        return list(self.read(self.tags[tag])["layers"])

    def blobs(self, tag: str) -> list[Json]:
        return [self.tags[tag], self.read(self.tags[tag])["config"], *self.layers(tag)]

    def largest_layer(self, tag: str) -> Path:
        return self.path(max(self.layers(tag), key=lambda layer: layer["size"]))

    def put(self, kind: str, data: bytes) -> Json:
        descriptor = {"mediaType": f"{OCI}.{kind}", "digest": sha256(data), "size": len(data)}
        self.path(descriptor).write_bytes(data)
        return descriptor

    def borrow(self, other: "Layout", tag: str) -> None:
        """Take over an image by hard links, so both layouts must be on one file system."""
        for blob in other.blobs(tag):
            if not self.path(blob).exists():
                self.path(blob).hardlink_to(other.path(blob))
        self.tags[tag] = other.tags[tag]

    def add(self, tag: str, base: str, layers: Iterable[Iterable[tuple[str, bytes]]]) -> None:
        """An image that is `base` with more layers, each given as its files."""
        manifest = self.read(self.tags[base])
        config = self.read(manifest["config"])
        for files in layers:
            with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as archive:
                for name, content in files:
                    (entry := tarfile.TarInfo(name)).size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
            manifest["layers"].append(self.put("layer.v1.tar+gzip", gzip.compress(stream.getvalue(), 1, mtime=0)))
            config["rootfs"]["diff_ids"].append(sha256(stream.getvalue()))
            config["history"].append({"created_by": "COPY . /"})
        manifest["config"] = self.put("config.v1+json", json.dumps(config).encode())
        self.tags[tag] = self.put("manifest.v1+json", json.dumps(manifest).encode()) | {"annotations": {NAME: tag}}

    def save(self) -> None:
        (self.root / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
        (self.root / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": list(self.tags.values())}))


@dataclass
class Registry:
    host: str
    folder: Path

    def load(self, layout: Layout, tag: str, repository: str) -> str:
        """Put an image straight into the registry's storage, which is far quicker than a push."""
        store = self.folder / "docker/registry/v2"
        manifest = layout.tags[tag]["digest"]
        links = {f"_manifests/tags/{tag}/current": manifest, f"_manifests/revisions/sha256/{manifest[7:]}": manifest}
        for blob in layout.blobs(tag):
            digest = blob["digest"][7:]
            links[f"_layers/sha256/{digest}"] = blob["digest"]
            if not (data := store / f"blobs/sha256/{digest[:2]}/{digest}/data").exists():
                data.parent.mkdir(parents=True)
                data.hardlink_to(layout.path(blob))
        for name, digest in links.items():
            (folder := store / "repositories" / repository / name).mkdir(parents=True, exist_ok=True)
            (folder / "link").write_text(digest)
        return f"{self.host}/{repository}:{tag}"

    def fetches(self) -> Counter[str]:
        """How often each blob was fetched since the last call, by the registry's own log. Ranges add up."""
        time.sleep(0.5)
        log = self.folder / "access.log"
        sent: Counter[str] = Counter()
        for digest, size in re.findall(r'"GET /v2/\S+/blobs/sha256:(\w+) \S+ 20[06] (\d+)', log.read_text()):
            sent[digest] += int(size)
        log.write_text("")
        blobs = self.folder / "docker/registry/v2/blobs/sha256"
        sizes = {digest: (blobs / digest[:2] / digest / "data").stat().st_size for digest in sent}
        return Counter({f"sha256:{digest}": math.ceil(sent[digest] / sizes[digest]) for digest in sent})


@contextmanager
def registry(folder: Path) -> Iterator[Registry]:
    folder.mkdir()
    config = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(folder)}}}
    (folder / "config.yml").write_text(json.dumps(config | {"http": {"addr": "127.0.0.1:0"}}))
    with (folder / "access.log").open("a") as access, (folder / "log").open("a") as log:
        server = subprocess.Popen(["docker-registry", "serve", folder / "config.yml"], stdout=access, stderr=log)
        try:
            while not (found := re.search(r"listening on ([\d.:]+)", (folder / "log").read_text())):
                if server.poll() is not None:
                    raise SystemExit((folder / "log").read_text())
                time.sleep(0.1)
            yield Registry(found[1], folder)
        finally:
            server.kill()
            server.wait()
