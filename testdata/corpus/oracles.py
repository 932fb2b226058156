#!/usr/bin/env python3
"""Compare imagelint with the real loader, and with cuobjdump, on every binary of one corpus image. Needs root."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from build import Image, Layout, mounted

Json = dict[str, Any]

# Opens one module as Python does, and prints what that added to the process.
OPEN = """
import ctypes, json, os, sys
mapped = lambda: {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
if sys.argv[2] == "torch":
    import torch
before = mapped()
try:
    ctypes.CDLL(sys.argv[1], os.RTLD_NOW)
    print(json.dumps({"before": sorted(before), "added": sorted(mapped() - before)}))
except OSError as error:
    print(json.dumps({"error": str(error)}))
"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=False, capture_output=True, text=True).stdout


def modelled(binary: str, reference: str, module: str, after_torch: bool) -> set[str] | None:
    """What the model loads for one module, or None if it fails. GKE leaves the driver off the path, as it is here."""
    framework = {"name": "oracle", "distributions": "pip", "steps": [{"load": [module]}]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.yaml").write_text(
            json.dumps({"frameworks": [framework | {"imports": ["torch"] * after_torch}]})
        )
        Path(folder, "config.yaml").write_text("data: [data.yaml]")
        flags = ["--config", f"{folder}/config.yaml", "--runtime", "gke", "--format", "json"]
        loads = json.loads(output(binary, "inspect", reference, "--why", "*", *flags))["loads"]
        findings = json.loads(output(binary, reference, *flags))["results"][0]["findings"]
    own = [load for load in loads if load["by"].startswith("pip ")]
    # The CUDA runtime opens the driver later, not while the module loads.
    linked = [load for load in own if load["winner"] or load["name"] != "libcuda.so.1" or load["is_linked"]]
    has_fault = any(it["package"] == "pip" and it["rule"] != "driver-not-on-path" for it in findings)
    return None if has_fault or not all(load["winner"] for load in linked) else {load["winner"] for load in linked}


def compare_loader(binary: str, reference: str, root: Path) -> int:
    files = (path for path in root.glob("usr/**/*.so") if path.is_file() and not path.is_symlink())
    modules = sorted(path for path in files if " PyInit_" in output("nm", "-D", "--defined-only", path))
    differing = failing = 0
    for path in modules:
        module = f"/{path.relative_to(root)}"
        after_torch = bool(re.search(r"NEEDED.*lib(torch|c10)", output("readelf", "-d", path)))
        real = json.loads(output("chroot", root, "/usr/bin/python3", "-c", OPEN, module, "torch" * after_torch))
        model = modelled(binary, reference, module, after_torch)
        failing += "error" in real
        if model is None or "error" in real:
            agrees = model is None and "error" in real
        else:
            agrees = model - set(real["before"]) == set(real["added"])
        if not agrees:
            differing += 1
            print(f"{module}: the loader gives {real.get('error') or real['added']}, the model {model}", flush=True)
    print(f"loader: {len(modules)} extension modules, {failing} of which fail to load; {differing} differ")
    return differing


def compare_code(binary: str, reference: str, root: Path) -> int:
    listed = {it["path"]: it for it in json.loads(output(binary, "inspect", reference, "--format", "json"))["binaries"]}
    files = (path for path in root.glob("[ou]*/**/*.so*") if path.is_file() and not path.is_symlink())
    with_code = [path for path in files if " .nv_fatbin" in output("readelf", "-SW", path)]
    differing = 0
    for path in with_code:
        entry = listed.get(f"/{path.relative_to(root)}", {"sass": [], "ptx": []})
        model = {name.replace("compute", "ptx") for name in entry["sass"] + entry["ptx"]}
        found = re.findall(r"sm_(\w+)\.(cubin|ptx)", output("cuobjdump", "-lelf", "-lptx", path))
        real = {f"{'sm' if kind == 'cubin' else 'ptx'}_{target}" for target, kind in found}
        if model != real:
            differing += 1
            print(f"{path.name}: only cuobjdump lists {sorted(real - model)}, only imagelint {sorted(model - real)}")
    print(f"GPU code: {len(with_code)} binaries; {differing} differ")
    return differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the imagelint executable")
    parser.add_argument("layout", type=Path)
    parser.add_argument("image", nargs="?", default="vllm")
    parser.add_argument("--code-only", action="store_true", help="for an image that does not use Debian's Python")
    args = parser.parse_args()

    layout, reference = Layout(args.layout.resolve()), f"oci:{args.layout}:{args.image}"
    keys = {recipe["descriptor"]["digest"]: key for key, recipe in layout.recipes.items()}
    layers = json.loads(output(args.binary, reference, "--format", "json"))["results"][0]["layers"]
    layout.discard_trees(keep=[])
    with mounted(layout, Image(layers=[keys[layer["digest"]] for layer in layers]), layout.work / "oracle") as root:
        differing = 0 if args.code_only else compare_loader(args.binary, reference, root)
        differing += compare_code(args.binary, reference, root)
    layout.discard_trees(keep=[])
    raise SystemExit(1 if differing else 0)


if __name__ == "__main__":
    main()
