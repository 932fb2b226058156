#!/usr/bin/env python3
"""Compile seeded CUDA programs, run each on this machine's first GPU, and compare that with imagelint's verdict.

Needs nvcc 13, and a machine with NVIDIA's driver.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from one_layer import run_on

ARCHITECTURES = ["75", "80", "86", "89", "90", "90a", "100", "100f", "120"]
# Where the kernels lie: in the program, in a library, or in two objects with targets of their own. nvlink links those
# that are relocatable.
SHAPES = ["program", "library", "two objects", "relocatable program", "relocatable library"]
# None of these values depends on how many GPUs the machine has.
VARIABLES = {
    "CUDA_VISIBLE_DEVICES": [
        "0",
        "0,-1",
        "0,0",
        " 0",
        "0 ",
        "0,",
        "00",
        "",
        "-1",
        "-1,0",
        "all",
        "none",
        '"0"',
        "cuda:0",
    ],
    "CUDA_DISABLE_PTX_JIT": ["1", "0"],
    "CUDA_FORCE_PTX_JIT": ["1", "0"],
    "CUDA_DISABLE_JIT": ["1", "0"],
    "CUDA_FORCE_JIT": ["1", "0"],
    "CUDA_MODULE_LOADING": ["EAGER", "LAZY"],
    "CUDA_CACHE_DISABLE": ["1"],
}
# The link-time stub, on the library path under each of these names.
STUBS = ["libcuda.so", "libcuda.so.1"]

KERNEL = """
__global__ void kernel_NAME(int *out) { *out = 42; }

extern "C" int NAME() {
    int *memory, answer = 0;
    if (cudaError_t status = cudaMalloc(&memory, 4)) return status;
    kernel_NAME<<<1, 1>>>(memory);
    if (cudaError_t status = cudaGetLastError()) return status;
    if (cudaError_t status = cudaMemcpy(&answer, memory, 4, cudaMemcpyDeviceToHost)) return status;
    return answer == 42 ? 0 : -1;
}
"""
MAIN = """
#include <stdio.h>
int first(void), second(void);
int main(void) { int status = first(); printf("%d", status ? status : second()); }
"""


@dataclass
class Case:
    shape: str
    # Of each of the two kernels. `sm_80` is a cubin, and `compute_80` is PTX.
    targets: tuple[list[str], list[str]]
    cudart: str
    compression: str
    # nvcc is told the targets as it links too. Only what is relocatable needs that.
    links_with_targets: bool
    variables: dict[str, str]
    stub: str | None


def draw_targets(generator: random.Random) -> list[str]:
    chosen = generator.sample(ARCHITECTURES, generator.randint(1, 4))
    return [f"{generator.choice(['sm', 'sm', 'compute'])}_{architecture}" for architecture in chosen]


def draw(seed: int) -> Case:
    generator = random.Random(seed)
    shape, targets = generator.choice(SHAPES), draw_targets(generator)
    names = generator.sample(list(VARIABLES), generator.choice([0, 0, 1, 1, 2]))
    return Case(
        shape=shape,
        targets=(targets, draw_targets(generator) if shape == "two objects" else targets),
        cudart=generator.choice(["static", "shared"]),
        compression=generator.choice(["default", "size", "speed", "none"]),
        links_with_targets=shape.startswith("relocatable") or generator.random() < 0.5,
        variables={name: generator.choice(VARIABLES[name]) for name in names},
        stub=generator.choice(STUBS) if generator.random() < 0.1 else None,
    )


def gencode(targets: list[str]) -> list[str]:
    return [f"-gencode=arch=compute_{target.split('_')[1]},code={target}" for target in targets]


def compile_program(case: Case, toolkit: Path, folder: Path) -> None:
    def nvcc(*arguments: str) -> None:
        subprocess.run([toolkit / "bin/nvcc", *arguments], cwd=folder, check=True, capture_output=True)

    is_relocatable = case.shape.startswith("relocatable")
    options = [f"--compress-mode={case.compression}", "-Xcompiler=-fPIC", f"-rdc={str(is_relocatable).lower()}"]
    for name, targets in zip(("first", "second"), case.targets, strict=True):
        (folder / f"{name}.cu").write_text(KERNEL.replace("NAME", name))
        nvcc("-c", f"{name}.cu", *options, *gencode(targets))
    (folder / "main.c").write_text(MAIN)
    link = [f"-cudart={case.cudart}", f"-Xlinker=-rpath={folder}:{toolkit}/lib64"]
    if case.links_with_targets:
        link += gencode(case.targets[0])
    if case.shape.endswith("library"):
        nvcc("-shared", "first.o", "second.o", "-o", "libkernels.so", *link)
        nvcc("main.c", "-L.", "-lkernels", "-o", "program", *link)
    else:
        nvcc("main.c", "first.o", "second.o", "-o", "program", *link)


def compare(binary: str, toolkit: Path, target: list[str], seed: int) -> str:
    """What happened on the GPU, and what imagelint said. It prints each case that is not decided rightly."""
    case = draw(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            compile_program(case, toolkit, folder)
        except subprocess.CalledProcessError:
            return "nvcc refuses it"
        program = folder / "program"
        listing = subprocess.check_output(["ldd", program], text=True)
        files = {path: Path(path) for path in [str(program), *re.findall(r"(/\S+) \(0x", listing)]}
        if case.stub:
            files[str(folder / case.stub)] = Path(shutil.copy(toolkit / "lib64/stubs/libcuda.so", folder / case.stub))
        # This machine may need its own library path to find the driver, which a runtime would mount.
        library_path = {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
        status = subprocess.check_output([program], env=case.variables | library_path, text=True)
        variables = [f"{key}={value}" for key, value in case.variables.items()]
        start = {"Cmd": [str(program)], "Env": [*variables, f"LD_LIBRARY_PATH={folder}"]}
        (result,) = run_on(binary, files, start, *target)["results"]
    said = "an error" if result["verdict"] == "fail" else result["headline"]
    if said != ("judged and fine" if status == "0" else "an error"):
        rules = [f"{finding['severity']} {finding['rule']}" for finding in result["findings"]]
        print(f"{seed}: status {status}, but {said} {rules}: {case}", flush=True)
    return f"it {'runs' if status == '0' else 'fails'}; imagelint says: {said}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a build of imagelint")
    parser.add_argument("--toolkit", type=Path, default=Path("/usr/local/cuda"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500)
    args = parser.parse_args()
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
    gpu, driver = subprocess.check_output(query, text=True).strip().split(", ")
    target = ["--gpu", gpu, "--driver", driver, "--runtime", "docker"]
    seeds = range(args.first, args.first + args.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = Counter(pool.map(partial(compare, args.binary, args.toolkit, target), seeds))
    print(f"{gpu}, driver {driver}")
    for outcome, count in sorted(counts.items()):
        print(f"{count:5} {outcome}")


if __name__ == "__main__":
    main()
