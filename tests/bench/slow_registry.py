"""A registry on loopback that serves one image of a layout, at a fixed rate for each connection."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BYTES_PER_SECOND = 50_000_000
CHUNK = 1 << 19


@contextmanager
def slow_registry(blobs: Path, manifest: Path) -> Iterator[str]:
    """Gives its host and port."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            file = blobs / self.path.rpartition(":")[2] if "/blobs/" in self.path else manifest
            size = file.stat().st_size
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            start, end = (int(asked[1]), int(asked[2]) + 1) if asked else (0, size)
            self.send_response(206 if asked else 200)
            self.send_header("Content-Type", "application/vnd.oci.image.manifest.v1+json")
            self.send_header("Content-Length", str(end - start))
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
            self.end_headers()
            if self.command == "GET":
                with suppress(ConnectionError):
                    self.send_paced(file, start, end)

        def do_HEAD(self) -> None:
            self.do_GET()

        def send_paced(self, file: Path, start: int, end: int) -> None:
            began = time.monotonic()
            with file.open("rb") as source:
                for offset in range(start, end, CHUNK):
                    count = min(CHUNK, end - offset)
                    time.sleep(max(0, began + (offset + count - start) / BYTES_PER_SECOND - time.monotonic()))
                    self.connection.sendfile(source, offset, count)

        def log_message(self, *_: object) -> None:
            """It keeps no log."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
