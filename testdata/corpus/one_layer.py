"""Runs imagelint on an image that is made of a few files of this machine."""

import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def run_on(binary: str, files: dict[str, Path], start: Json, *arguments: str) -> Json:
    """The JSON report. `files` gives the file for each path in the image, and `start` its `Cmd` and `Env`."""
    with tempfile.TemporaryDirectory() as folder:
        layer = Path(folder, "layer.tar")
        with tarfile.open(layer, "w", dereference=True) as archive:
            for path, file in files.items():
                archive.add(file, path)
        with layer.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        rootfs = {"type": "layers", "diff_ids": [f"sha256:{digest}"]}
        config = {"os": "linux", "architecture": "amd64", "config": start, "rootfs": rootfs}
        manifest = [{"Config": "config.json", "Layers": ["layer.tar"]}]
        with tarfile.open(image := Path(folder, "image.tar"), "w") as archive:
            for name, value in (("config.json", config), ("manifest.json", manifest)):
                member, text = tarfile.TarInfo(name), json.dumps(value).encode()
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
            archive.add(layer, "layer.tar")
        layer.unlink()
        command = [binary, *arguments, str(image), "--format", "json", "--no-cache"]
        report: Json = json.loads(subprocess.run(command, check=False, capture_output=True).stdout)
    return report
