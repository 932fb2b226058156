"""Copy a fatbin with new architectures in its entry headers. usage: IN OUT PTX_ISA ARCH..."""

import struct
import sys
from pathlib import Path

PTX = 1

source, target, isa, *architectures = sys.argv[1:]
major, minor = map(int, isa.split("."))
data = bytearray(Path(source).read_bytes())
entries: list[tuple[int, int]] = []
offset = 16
while offset < len(data):
    kind, _, header_size, payload_size = struct.unpack_from("<HHIQ", data, offset)
    entries.append((kind, offset))
    offset += header_size + payload_size

# The architectures name the cubins first, then the PTX.
entries.sort(key=lambda entry: entry[0] == PTX)
for (kind, offset), architecture in zip(entries, architectures, strict=True):
    struct.pack_into("<I", data, offset + 28, int(architecture))
    if kind == PTX:
        struct.pack_into("<HH", data, offset + 24, minor, major)
Path(target).write_bytes(data)
