#!/usr/bin/env python3
"""Compare imagelint with AMD's and LLVM's own tools. Needs gcc, and conda-forge's llvm-tools 22 and rocm-comgr.

`entries` lists the offload bundles of real files with llvm-objdump. `matching` asks comgr, the matcher that HIP calls,
which GPUs each of many seeded bundles serves.
"""

import argparse
import ctypes
import random
import re
import struct
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from one_layer import Json, run_on

# Each processor with the features that it has.
PROCESSORS = {
    "gfx900": ["xnack"],
    **{name: ["sramecc", "xnack"] for name in ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx950")},
    **{name: [] for name in ("gfx1030", "gfx1031", "gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201")},
}


def run_alone(binary: str, file: Path, *arguments: str) -> Json:
    """Runs imagelint on an image that holds one file, and starts it."""
    return run_on(binary, {"/start": file}, {"Cmd": ["/start"]}, *arguments)


def real_bundles(objdump: str, file: Path) -> Counter[tuple[str, ...]]:
    # The tool writes each entry as a file beside its input, and names it after its bundle's number and its id.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").symlink_to(file.resolve())
        command = [objdump, "--offloading", "input"]
        listing = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    targets = defaultdict(list)
    for bundle, target in re.findall(r"input\.([0-9]+)\.\S*-amdhsa--(\S+)", listing):
        targets[bundle].append(target.replace("_", ":"))
    return Counter(tuple(sorted(own)) for own in targets.values())


def compare_entries(binary: str, objdump: str, files: list[Path]) -> int:
    differing = entries = 0
    for file in files:
        real = real_bundles(objdump, file)
        listed = [bundle for own in run_alone(binary, file, "inspect")["binaries"] for bundle in own.get("bundles", [])]
        model = Counter({tuple(bundle["targets"]): bundle["count"] for bundle in listed})
        entries += sum(len(targets) * count for targets, count in real.items())
        differing += model != real
        print(
            f"{file.name}: {real.total()} bundles",
            "" if model == real else f"DIFFER: {real} against {model}",
            flush=True,
        )
    print(f"{len(files)} files with {entries} entries; {differing} differ")
    return differing


class Query(ctypes.Structure):
    _fields_ = (("isa", ctypes.c_char_p), ("size", ctypes.c_size_t), ("offset", ctypes.c_uint64))


def served_by_comgr(comgr: ctypes.CDLL, bundle: bytes, gpu: str) -> bool:
    fatbin_kind, data = 0x10, ctypes.c_uint64()
    query = Query(f"amdgcn-amd-amdhsa--{gpu}".encode(), 0, 0)
    statuses = [
        comgr.amd_comgr_create_data(fatbin_kind, ctypes.byref(data)),
        comgr.amd_comgr_set_data(data, ctypes.c_size_t(len(bundle)), bundle),
        comgr.amd_comgr_lookup_code_object(data, ctypes.byref(query), ctypes.c_size_t(1)),
        comgr.amd_comgr_release_data(data),
    ]
    if any(statuses):
        raise SystemExit(f"comgr failed on {gpu}: {statuses}")
    return bool(query.size)


def target(generator: random.Random, processor: str, settings: list[str]) -> str:
    chosen = [(feature, generator.choice(settings)) for feature in PROCESSORS[processor]]
    return processor + "".join(f":{feature}{setting}" for feature, setting in chosen if setting)


def bundle_of(targets: list[str]) -> bytes:
    """Matching goes by the ids alone, so every entry has the same few bytes for its code."""
    ids = [b"host-x86_64-unknown-linux--", *(f"hipv4-amdgcn-amd-amdhsa--{name}".encode() for name in targets)]
    entries = b"".join(struct.pack("<QQQ", 4096, 8, len(own)) + own for own in ids)
    return (b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + entries).ljust(4096 + 8, b"\0")


def known_to_comgr(comgr: ctypes.CDLL) -> set[str]:
    count, name = ctypes.c_size_t(), ctypes.c_char_p()
    comgr.amd_comgr_get_isa_count(ctypes.byref(count))
    known = set()
    for index in range(count.value):
        comgr.amd_comgr_get_isa_name(ctypes.c_size_t(index), ctypes.byref(name))
        known.add((name.value or b"").decode().partition("--")[2])
    return known


def compare_matching(binary: str, library: str, count: int) -> int:
    comgr = ctypes.CDLL(library)
    source = r'__asm__(".section .hip_fatbin,\"a\"\n.balign 4096\n.incbin \"bundle\"\n.text"); void _start(void) {}'
    # A comgr from before a processor only compares its names as text, and so is no judge of it.
    known = [name for name in PROCESSORS if name in known_to_comgr(comgr)]
    differing = served = 0
    for seed in range(count):
        generator = random.Random(seed)
        targets = sorted({target(generator, name, ["+", "-", ""]) for name in generator.choices([*PROCESSORS], k=9)})
        gpus = [target(generator, name, ["+", "-"]) for name in known]
        bundle = bundle_of(targets)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "bundle").write_bytes(bundle)
            compiler = ["gcc", "-nostdlib", "-static", "-x", "c", "-o", "start", "-"]
            subprocess.run(compiler, cwd=folder, input=source.encode(), check=True)
            results = run_alone(binary, Path(folder, "start"), "--gpu", ",".join(gpus))["results"]
        for gpu, result in zip(gpus, results, strict=True):
            real = served_by_comgr(comgr, bundle, gpu)
            served += real
            if real != (result["headline"] == "judged and fine") or real == (result["verdict"] == "fail"):
                differing += 1
                print(f"seed {seed}: comgr says {real} for {gpu} and {targets}")
    print(f"this comgr does not know {sorted(set(PROCESSORS) - set(known))}")
    print(f"{count * len(known)} pairs of a bundle and a GPU, {served} served; {differing} differ")
    return differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the imagelint executable")
    oracles = parser.add_subparsers(dest="oracle", required=True)
    entries = oracles.add_parser("entries")
    entries.add_argument("objdump", help="the llvm-objdump executable")
    entries.add_argument("files", type=Path, nargs="+")
    matching = oracles.add_parser("matching")
    matching.add_argument("library", help="the path of libamd_comgr.so")
    matching.add_argument("--bundles", type=int, default=100)
    args = parser.parse_args()
    if args.oracle == "entries":
        differing = compare_entries(args.binary, args.objdump, args.files)
    else:
        differing = compare_matching(args.binary, args.library, args.bundles)
    raise SystemExit(1 if differing else 0)


if __name__ == "__main__":
    main()
