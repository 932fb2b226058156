#!/usr/bin/env python3
"""Time imagelint against igzip, zstd, trivy and syft on the corpus, and print each figure beside its bar."""

import argparse
import json
import os
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from images import Layout, Registry, registry
from slow_registry import slow_registry
from wheel_index import wheel_index

TARGET = ["--gpu", "H100", "--driver", "550", "--runtime", "docker"]
WHAT_IF = ["--gpu", "V100", "--driver", "535", "--runtime", "docker", "--to-gpu", "B200", "--to-driver", "580"]
FLEET_BASES = ["base", "torch-2.5", "torch-1.3", "jax-cpu"]

Command = list[str | Path]


@dataclass
class Run:
    seconds: float
    megabytes: float
    temp_megabytes: float = 0
    stdout: str = ""
    processor_seconds: float = 0


@dataclass
class Bench:
    binary: Path
    corpus: Layout
    generated: Layout
    registry: Registry
    work: Path
    rounds: int

    def run(self, command: Command, *, keep_output: bool = False) -> Run:
        """One run. Its temporary folder is watched, and GNU time gives its peak memory."""
        (temp := self.work / "temp").mkdir()
        peak, out, most = self.work / "peak", self.work / "out" if keep_output else Path(os.devnull), 0
        with out.open("w") as stdout, (self.work / "err").open("w") as stderr:
            timed: Command = ["time", "-q", "-f", "%M %U %S", "-o", peak, *command]
            start = time.monotonic()
            process = subprocess.Popen(timed, stdout=stdout, stderr=stderr, env=os.environ | {"TMPDIR": str(temp)})
            # This becomes readable as the process ends. Polling would add some milliseconds, which a warm run shows.
            ended = os.pidfd_open(process.pid)
            while not select.select([ended], [], [], 2)[0]:
                usage = subprocess.run(["du", "-sb", temp], capture_output=True, text=True, check=False).stdout
                most = max(most, int(usage.split()[0]) - 4096)
            os.close(ended)
            process.wait()
            seconds = time.monotonic() - start
        shutil.rmtree(temp)
        if process.returncode > 1:
            raise SystemExit(f"{command} failed:\n{(self.work / 'err').read_text()}")
        kibibytes, user, system = map(float, peak.read_text().split())
        return Run(seconds, kibibytes * 1024 / 1e6, most / 1e6, out.read_text(), user + system)

    def lint(self, *arguments: str, cold: bool, keep_output: bool = False) -> Run:
        if cold:
            shutil.rmtree(self.work / "cache", ignore_errors=True)
        command: Command = [self.binary, *arguments, "--no-config", "--cache-dir", self.work / "cache"]
        return self.run(command, keep_output=keep_output)

    def medians(self, *contenders: Callable[[], Run]) -> list[Run]:
        """The contenders take turns, after a round that warms the page cache."""
        rounds = [[contender() for contender in contenders] for _ in range(self.rounds + 1)][1:]
        return [
            Run(
                statistics.median(r.seconds for r in runs),
                max(r.megabytes for r in runs),
                max(r.temp_megabytes for r in runs),
            )
            for runs in zip(*rounds, strict=True)
        ]


def row(what: str, result: str, bar: str = "", met: bool | None = None) -> None:
    print(f"| {what} | {result} | {bar}{'' if met is not False else ': MISSED'} |", flush=True)


def ratio(what: str, ours: Run, peer: Run, name: str, bar: float) -> None:
    value = ours.seconds / peer.seconds
    times = f"{value:.{3 if value < 0.1 else 2}f} x {name}"
    row(what, f"{times} ({ours.seconds:.2f} s against {peer.seconds:.1f} s)", f"{bar} x", value <= bar)


def speed(bench: Bench) -> None:
    corpus, served = bench.corpus, bench.registry.load(bench.corpus, "torch-2.5", "speed")
    igzip, cold, pulled = bench.medians(
        lambda: bench.run(["sh", "-c", 'exec igzip -dc < "$0"', corpus.largest_layer("torch-2.5")]),
        lambda: bench.lint(corpus.reference("torch-2.5"), *TARGET, cold=True),
        lambda: bench.lint(served, *TARGET, cold=True),
    )
    ratio("cold `torch-2.5`, from a layout", cold, igzip, "igzip", 1.15)
    ratio("the same from a loopback registry", pulled, igzip, "igzip", 1.4)
    row("its peak memory", f"{cold.megabytes:.0f} MB", "300 MB", cold.megabytes <= 300)
    temp = max(cold.temp_megabytes, pulled.temp_megabytes)
    row("temp disk", f"{temp:.0f} MB", "none", temp == 0)

    update = bench.registry.load(corpus, "torch-2.5-opencv", "speed")
    bench.registry.fetches()
    bench.lint(update, *TARGET, cold=False)
    fetched = bench.registry.fetches()
    counts = [fetched[layer["digest"]] for layer in corpus.layers("torch-2.5-opencv")]
    row(
        "`torch-2.5-opencv` after `torch-2.5`",
        f"{sum(counts)} of {len(counts)} layers fetched",
        "the new one",
        sum(counts) == counts[-1] == 1,
    )
    (warm,) = bench.medians(lambda: bench.lint(corpus.reference("vllm"), *TARGET, cold=False))
    ratio("warm `vllm`", warm, igzip, "igzip", 0.012)
    for tag in ("torch-2.11", "rocm-blas"):
        zstd, cold = bench.medians(
            partial(bench.run, ["zstd", "-qt", corpus.largest_layer(tag)]),
            partial(bench.lint, corpus.reference(tag), *TARGET, cold=True),
        )
        ratio(f"cold `{tag}`, in {cold.megabytes:.0f} MB", cold, zstd, "`zstd -t`", 1.4)


def network(bench: Bench) -> None:
    layer = bench.corpus.largest_layer("torch-2.5")
    with slow_registry(layer.parent, bench.corpus.path(bench.corpus.tags["torch-2.5"])) as host:
        one = bench.run(["curl", "-fsS", "--noproxy", "*", f"http://{host}/v2/slow/blobs/sha256:{layer.name}"])
        (ours,) = bench.medians(lambda: bench.lint(f"{host}/slow:torch-2.5", *TARGET, cold=True))
    ratio("cold `torch-2.5`, at 50 MB/s for each connection", ours, one, "one connection's download", 0.4)
    result = f"{ours.megabytes:.0f} MB, {ours.temp_megabytes:.0f} MB of temp disk"
    row("its peak memory", result, "400 MB, none", ours.megabytes <= 400 and ours.temp_megabytes == 0)


def peers(bench: Bench) -> None:
    # They take a layout of one image, and get no network because they call home.
    (single := Layout(bench.work / "single")).borrow(bench.corpus, "torch-2.5")
    single.save()
    ours = bench.medians(lambda: bench.lint(single.reference("torch-2.5"), *TARGET, cold=True))[0]
    trivy: Command = ["trivy", "image", "--offline-scan", "--format", "cyclonedx", "--timeout", "30m"]
    commands: dict[str, Command] = {
        "trivy": [*trivy, "--cache-dir", bench.work / "trivy", "--input", single.root],
        "syft": ["syft", "scan", f"oci-dir:{single.root}", "-o", "json"],
    }
    for name, command in commands.items():
        peer = bench.run(["unshare", "--net", *command])
        times, costs = (
            peer.seconds / ours.seconds,
            f"{peer.megabytes:.0f} MB of memory, {peer.temp_megabytes:.0f} MB of temp disk",
        )
        bar = ("3.5 x", times >= 3.5) if name == "trivy" else ("", True)
        row(f"cold `torch-2.5`, against {name}", f"{times:.1f} x faster ({peer.seconds:.0f} s, {costs})", *bar)


def memory(bench: Bench) -> None:
    corpus = bench.corpus
    by_size = sorted(corpus.tags, key=lambda tag: sum(layer["size"] for layer in corpus.layers(tag)))
    # Of the images that share their largest layer, the largest stands for all.
    distinct = set({corpus.largest_layer(tag): tag for tag in by_size}.values())
    tags = [tag for tag in by_size if tag in distinct][-12:]
    peak, worst = max((bench.lint(corpus.reference(tag), *TARGET, cold=True).megabytes, tag) for tag in tags)
    row(f"peak memory, cold, on {len(tags)} large corpus images", f"{peak:.0f} MB (`{worst}`)", "300 MB", peak <= 300)


def packages(count: int, start: int = 0) -> Iterator[tuple[str, bytes]]:
    """`count` files, in Python packages of a hundred each."""
    for number in range(start, start + count):
        site, name = "usr/local/lib/python3.11/dist-packages", f"package{number // 100}"
        if number % 100:
            yield f"{site}/{name}/part{number % 7}/module_{number}.py", b"value = %d\n" % number
        else:
            yield f"{site}/{name}-1.0.dist-info/METADATA", f"Name: {name}\nVersion: 1.0\n".encode()


def scale(bench: Bench) -> None:
    layout = bench.generated
    listings = (
        bench.run(["tar", "-tf", bench.corpus.path(layer)], keep_output=True) for layer in bench.corpus.layers("vllm")
    )
    files = sum(listing.stdout.count("\n") for listing in listings)
    layout.borrow(bench.corpus, "base")
    layout.add("files", "base", [packages(files)])
    layout.add("more-files", "base", [packages(10 * files)])
    for tag, count in (("layers", 11), ("more-layers", 125)):
        layout.add(tag, "base", [packages(2000, 2000 * layer) for layer in range(count)])
    layout.save()
    for what, tag, growth, flags in (
        (f"{10 * files:,} files against `vllm`'s {files:,}", "files", 10, TARGET),
        ("the same with an HTML report", "files", 10, [*TARGET, "--format", "html"]),
        ("127 layers against 13", "layers", 127 / 13, TARGET),
    ):
        small, large = bench.medians(
            *(partial(bench.lint, layout.reference(name), *flags, cold=True) for name in (tag, f"more-{tag}"))
        )
        times = large.seconds / small.seconds
        row(
            what,
            f"{times:.1f} x the time, {large.megabytes:.0f} MB",
            f"{growth:.0f} x, 1 GB",
            times <= growth and large.megabytes < 1000,
        )


def verdicts(result: dict[str, Any]) -> object:
    """All but the advice, which suits every target of a run."""
    findings = [(finding["fingerprint"], finding["severity"], finding["message"]) for finding in result["findings"]]
    return result["verdict"], findings, result["undecided"], result["workloads"]


def fleet(bench: Bench) -> None:
    layout, server = bench.generated, bench.registry
    for tag in bench.corpus.tags:
        layout.borrow(bench.corpus, tag)
        server.load(layout, tag, "fleet/corpus")
    tags = list(layout.tags.keys() & bench.corpus.tags.keys())
    for number in range(1000):
        layout.add(
            tag := f"v{number}", FLEET_BASES[number // 10 % len(FLEET_BASES)], [[("app/main.py", b"%d" % number)]]
        )
        server.load(layout, tag, f"fleet/generated/{'first' if number < 100 else 'rest'}/app{number // 10}")
        tags.append(tag)
    layers = {layer["digest"] for tag in tags for layer in layout.layers(tag)}

    for count, prefix in ((100, "generated/first"), (1000, "generated")):
        cold, warm = (
            bench.lint("scan", f"{server.host}/fleet/{prefix}", *TARGET, cold=is_cold) for is_cold in (True, False)
        )
        peak, rates = (
            max(cold.megabytes, warm.megabytes),
            f"{count / cold.seconds:.0f} a second cold, {count / warm.seconds:.0f} warm",
        )
        row(f"scan of {count:,} images", f"{rates}, {peak:.0f} MB", "500 MB", peak < 500)
    plain, plan = (
        bench.lint("scan", f"{server.host}/fleet/generated", *flags, cold=False)
        for flags in (TARGET, [*WHAT_IF, "--format", "html"])
    )
    cores = plan.processor_seconds / plan.seconds
    row(
        "a warm what-if of those, with HTML",
        f"{plan.processor_seconds / plain.processor_seconds:.2f} x a warm scan's processor time"
        f" ({plan.processor_seconds:.0f} ms for each image), on {cores:.1f} cores",
        "1.5 cores",
        cores >= 1.5,
    )
    server.fetches()
    cold = bench.lint("scan", f"{server.host}/fleet", *TARGET, cold=True)
    fetched = server.fetches()
    once = sum(fetched[digest] == 1 for digest in layers)
    row(
        "scan of those and the corpus",
        f"{once:,} of {len(layers):,} layers fetched once, {cold.megabytes:.0f} MB",
        "all, 500 MB",
        once == len(layers) and cold.megabytes < 500,
    )

    report = bench.lint("scan", f"{server.host}/fleet", *WHAT_IF, "--format", "json", cold=False, keep_output=True)
    again = len(layers & server.fetches().keys())
    row("a second scan, as a what-if", f"{again} layers fetched", "none", again == 0)
    results, agreeing = json.loads(report.stdout)["results"], 0
    for result in results:
        target = ["--gpu", result["target"]["gpu"], "--driver", result["target"]["driver"], "--runtime", "docker"]
        alone = bench.lint(result["input"], *target, "--format", "json", cold=False, keep_output=True)
        agreeing += verdicts(json.loads(alone.stdout)["results"][0]) == verdicts(result)
    row("its results that equal linting alone", f"{agreeing:,} of {len(results):,}", "all", agreeing == len(results))


def builds(bench: Bench) -> None:
    def lint(name: str, text: str) -> Run:
        (bench.work / name).write_text(text)
        return bench.medians(partial(bench.lint, str(bench.work / name), *TARGET, cold=False))[0]

    for count in (200, 1000):
        stages = "".join(f"FROM s{i} AS s{i + 1}\nENV V{i}=x\nRUN pip install p{i}\n" for i in range(count))
        run = lint("Dockerfile", "FROM python:3.11 AS s0\n" + stages)
        result = f"{run.seconds:.2f} s, {run.megabytes:.0f} MB"
        row(f"{count} chained stages", result, "256 MB", run.megabytes <= 256)
    run = lint("Dockerfile", "FROM python:3.12\nRUN pip install torch torchvision vllm 'sglang[all]'\n")
    row("A Dockerfile with four open ranges", f"{run.seconds:.2f} s", "1 s", run.seconds <= 1)


def rebuild(bench: Bench) -> None:
    """`--resolve` on the wheels of `torch-2.5`, which are downloaded once and kept beside the corpus."""
    wheels, project = bench.corpus.root / "wheels", bench.work / "project"
    pins = ["torch==2.5.1", "torchvision==0.20.1", "numpy==1.26.4"]
    if not wheels.exists():
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-cache-dir", "--dest", str(wheels)]
        subprocess.run([*download, *pins, "six==1.16.0"], check=True)
        subprocess.run([*download, "six==1.17.0"], check=True)
    python = f"3.{sys.version_info.minor}"
    project.mkdir()

    with wheel_index(wheels) as index:

        def lint(six: str, *, cold: bool) -> Run:
            install = f"RUN pip install -i {index.address} {' '.join(pins)} six=={six}"
            (project / "Dockerfile").write_text(f"FROM python:{python}\n{install}\n")
            return bench.lint(str(project / "Dockerfile"), "--resolve", *TARGET, cold=cold)

        def uv(*arguments: str | Path) -> Run:
            run = bench.run(["uv", "pip", *arguments, "-q", "--python", sys.executable, "-i", index.address])
            for folder in ("site", "uv"):
                shutil.rmtree(bench.work / folder, ignore_errors=True)
            return run

        installed, cold = bench.medians(
            lambda: uv("install", *pins, "--target", bench.work / "site", "--cache-dir", bench.work / "uv"),
            lambda: lint("1.16.0", cold=True),
        )
        ratio("cold `--resolve` of `torch-2.5`", cold, installed, "`uv pip install`", 1)
        result = f"{cold.megabytes:.0f} MB, {cold.temp_megabytes:.0f} MB of temp disk"
        row("its peak memory", result, "400 MB, none", cold.megabytes <= 400 and cold.temp_megabytes < 0.5)

        index.fetched.clear()
        changed = lint("1.17.0", cold=False)
        fetched = len(index.fetched)
        (project / "requirements.in").write_text("\n".join(pins))
        beyond = changed.seconds - uv("compile", project / "requirements.in").seconds
        result = f"{fetched} wheel fetched; {beyond:.2f} s more than `uv pip compile`"
        row("the same after one small pin changes", result, "1, 2 s", fetched == 1 and beyond <= 2)


PARTS = {part.__name__: part for part in (speed, network, peers, memory, scale, fleet, builds, rebuild)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of imagelint")
    parser.add_argument("layout", type=Path, help="the built corpus")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of which the median counts")
    args = parser.parse_intermixed_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")

    corpus = Layout(args.layout.resolve())
    print("| Measure | Result | Bar |\n|---|---|---|")
    with tempfile.TemporaryDirectory(dir=corpus.root) as folder, registry(Path(folder, "registry")) as server:
        bench = Bench(
            args.binary.resolve(), corpus, Layout(Path(folder, "generated")), server, Path(folder), args.rounds
        )
        for name in args.parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
