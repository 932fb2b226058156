#!/usr/bin/env python3
"""Compare the import failures that imagelint predicts with those of CPython, in corpus images. Needs root and pip.

First each top-level package of an image is imported as it stands. Then the image is mutated, one change at a time:
a distribution is removed, or swapped for a much older or newer release, or one of its libraries is deleted.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from build import Builder, Image, Layout, mounted

SITE = "usr/local/lib/python3.11/dist-packages"
# These say that an import fails. Other errors, such as a mismatch, may be about what happens after it.
IMPORT_RULES = {"import-fails", "library-too-old", "extension-abi-mismatch", "executable-stack"}
# Releases of these are gigabytes each.
NOT_SWAPPED = re.compile("torch|nvidia-|triton|vllm|xformers|xgboost|ray$|cupy|opencv")


@dataclass
class Distribution:
    name: str
    version: str
    files: list[str]
    requires: set[str]

    def modules(self) -> list[str]:
        names = {file.removesuffix("/__init__.py").removesuffix(".py") for file in self.files if file.endswith(".py")}
        return sorted(name for name in names if name.isidentifier() and name not in ("tests", "test", "setup"))

    def libraries(self) -> list[str]:
        return [file for file in self.files if re.search(r"\.so(\.[0-9]+)*$", file)]


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(root: Path) -> dict[str, Distribution]:
    found = {}
    for one in metadata.distributions(path=[str(root / SITE)]):
        required = {normal(re.split(r"[^\w.-]", line)[0]) for line in one.requires or [] if "extra" not in line}
        name = normal(one.name)
        found[name] = Distribution(name, one.version, [str(file) for file in one.files or []], required)
    return dict(sorted(found.items()))


def real_failure(root: Path, module: str) -> str | None:
    """The last line that CPython prints if the import fails."""
    command = ["unshare", "--net", "chroot", str(root), "env", "-i", "PATH=/usr/bin", "HOME=/tmp", "python3", "-B"]
    done = subprocess.run([*command, "-c", f"import {module}"], check=False, capture_output=True, text=True)
    return (done.stderr.strip().splitlines() or ["no message"])[-1][:200] if done.returncode else None


def pip(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments]
    return subprocess.run(command, check=False, capture_output=True, text=True).stdout


def remove(root: Path, files: list[str]) -> None:
    """Deletes files as pip does, with the folders that this leaves empty."""
    for file in files:
        path = root / SITE / file
        path.unlink(missing_ok=True)
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
    for folder in sorted({parent for file in files for parent in Path(file).parents[:-1]}, reverse=True):
        path = root / SITE / folder
        if ".." not in folder.parts and path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def swap(root: Path, victim: Distribution, rng: random.Random) -> str | None:
    """Puts a distant release in its place, and gives that release."""
    listed = re.search("Available versions: (.*)", pip("index", "versions", "--only-binary=:all:", victim.name))
    versions = listed[1].split(", ") if listed else []
    if victim.version not in versions:
        return None
    own = versions.index(victim.version)
    distant = [version for at, version in enumerate(versions) if abs(at - own) >= max(3, len(versions) // 4)]
    if not distant:
        return None
    version = rng.choice(distant)
    with tempfile.TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--only-binary=:all:", "--dest", folder, f"{victim.name}=={version}")
        for wheel in Path(folder).glob("*.whl"):
            remove(root, victim.files)
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(root / SITE)
            return version
    return None


def mutate(root: Path, kind: str, victim: Distribution, rng: random.Random) -> str | None:
    """Changes the image, and says how; None if this victim does not allow it."""
    if kind == "removed":
        remove(root, victim.files)
        return f"without {victim.name}"
    if kind == "swapped":
        version = None if NOT_SWAPPED.match(victim.name) else swap(root, victim, rng)
        return version and f"with {victim.name} {version}"
    if not victim.libraries():
        return None
    library = rng.choice(victim.libraries())
    (root / SITE / library).unlink()
    return f"without {library}"


class Trial:
    """A layout of its own that borrows an image's layers, and the tally of what was compared."""

    def __init__(self, binary: str, corpus: Layout, folder: Path) -> None:
        self.binary, self.layout = binary, corpus.copy_to(folder)
        self.builder = Builder(self.layout)
        self.counts: Counter[tuple[str, str]] = Counter()

    def borrow(self, name: str) -> Image:
        image = Image(layers=self.builder.image(name).layers)
        self.layout.discard_trees(keep=image.layers)
        return image

    def errors(self, module: str) -> list[dict[str, str]]:
        entry = f"python3 -c 'import {module}'"
        command = [self.binary, f"oci:{self.layout.root}:trial", "--entrypoint", entry, "--format", "json"]
        report = json.loads(subprocess.run(command, check=False, capture_output=True, text=True).stdout)
        return [finding for finding in report["results"][0]["findings"] if finding["severity"] == "error"]

    def compare(self, kind: str, label: str, module: str, failure: str | None, fails_beside: bool) -> None:
        """`fails_beside`: a framework, which is judged whatever the entry imports, really fails to import."""
        if failure and "libcuda.so.1" in failure:
            return
        errors = self.errors(module)
        claims = [one for one in errors if one["rule"] in IMPORT_RULES or "cannot be imported" in one["message"]]
        if failure:
            outcome = "predicted" if errors else "missed"
        else:
            outcome = "false" if claims and not fails_beside else "imports"
        self.counts[kind, outcome] += 1
        if outcome in ("missed", "false"):
            print(f"{outcome}: import {module} {label}: {failure or claims[0]['message']}", flush=True)

    def as_it_stands(self, name: str, image: Image) -> list[str]:
        """Compares each top-level package, and gives those that import."""
        self.layout.tag("trial", image)
        with mounted(self.layout, image, self.layout.work / "unchanged") as root:
            modules = sorted({module for one in installed(root).values() for module in one.modules()})
            failures = {module: real_failure(root, module) for module in modules}
        for module, failure in failures.items():
            self.compare("unchanged", f"in {name}", module, failure, fails_beside=False)
        return [module for module, failure in failures.items() if not failure]

    def mutated(self, name: str, image: Image, sound: list[str], kind: str, rng: random.Random) -> bool:
        """Compares the import of one package that depends on a changed one. False if nothing was changed."""
        self.layout.discard_trees(keep=image.layers)
        with mounted(self.layout, image, self.layout.work / "mutation") as root:
            everything = installed(root)
            victim = rng.choice(list(everything.values()))
            users = [one for one in everything.values() if victim.name in one.requires]
            users += [victim] * (kind == "library deleted")
            entries = [module for user in users for module in user.modules() if module in sound]
            change = mutate(root, kind, victim, rng) if entries else None
            if not change:
                return False
            module = rng.choice(entries)
            failure = real_failure(root, module)
            judged_anyway = [] if failure else [one for one in ("torch", "onnxruntime", "cupy") if one in sound]
            fails_beside = any(
                real_failure(root, one) for one in judged_anyway if self.touches(one, victim, everything)
            )
        self.layout.pack("mutation", "zstd")
        self.layout.tag("trial", Image(layers=[*image.layers, "mutation"]))
        self.compare(kind, f"in {name} {change}", module, failure, fails_beside)
        return True

    @staticmethod
    def touches(module: str, victim: Distribution, everything: dict[str, Distribution]) -> bool:
        """Whether the distribution of a module is the victim, or depends on it."""
        pending = [one.name for one in everything.values() if module in one.modules()]
        seen: set[str] = set()
        while pending:
            if (name := pending.pop()) not in seen and name in everything:
                seen.add(name)
                pending += everything[name].requires
        return victim.name in seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the imagelint executable")
    parser.add_argument("layout", type=Path)
    parser.add_argument("images", nargs="+", help="images that use Debian's Python")
    parser.add_argument("--mutations", type=int, default=70, help="for each image")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_intermixed_args()

    corpus = Layout(args.layout.resolve())
    with tempfile.TemporaryDirectory(dir=corpus.root) as folder:
        trial = Trial(args.binary, corpus, Path(folder))
        for name in args.images:
            image = trial.borrow(name)
            sound = trial.as_it_stands(name, image)
            rng = random.Random(f"{args.seed} {name}")
            for number in range(args.mutations):
                kind = ("removed", "swapped", "library deleted")[number % 3]
                any(trial.mutated(name, image, sound, kind, rng) for _ in range(50))
    outcomes = ("imports", "predicted", "missed", "false")
    print("| Change | Imports | Failure predicted | Failure missed | False failure |\n|---|---|---|---|---|")
    for kind in dict.fromkeys(kind for kind, _ in trial.counts):
        print(f"| {kind} | {' | '.join(str(trial.counts[kind, outcome]) for outcome in outcomes)} |")
    raise SystemExit(1 if any(outcome == "false" for _, outcome in trial.counts) else 0)


if __name__ == "__main__":
    main()
