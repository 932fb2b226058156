#!/usr/bin/env python3
"""Has the real uv, Poetry and pixi lock small projects and install them, and records what each installed.

The packages are empty wheels on a loopback index. It needs Python 3.11, and uv, poetry and pixi on PATH.
"""

import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The folder of the index, the name, the version, and further lines of its metadata.
WHEELS = [
    ("simple", "torch", "2.4.1", ""),
    ("simple", "torch", "2.5.1", "Requires-Python: >=3.10\nRequires-Dist: cublas; platform_machine == 'x86_64'"),
    ("whl/cpu", "torch", "2.5.1+cpu", ""),
    ("whl/cu121", "torch", "2.5.1+cu121", "Requires-Dist: cublas; sys_platform == 'linux'"),
    (
        "simple",
        "core",
        "1.0",
        (
            "Provides-Extra: fast\nRequires-Dist: speedup; extra == 'fast'\n"
            "Requires-Dist: console; sys_platform == 'win32'\nRequires-Dist: backport; python_version < '3.10'"
        ),
    ),
    *(("simple", name, "1.0", "") for name in ["cublas", "speedup", "console", "backport", "linter", "manual"]),
]

UV = """
[project]
name = "heron"
version = "1"
requires-python = ">=3.9"
dependencies = ["core"]
[project.optional-dependencies]
cpu = ["torch==2.5.1"]
gpu = ["torch==2.5.1", "core[fast]"]
[dependency-groups]
dev = ["linter"]
docs = ["manual"]
[tool.uv]
conflicts = [[{ extra = "cpu" }, { extra = "gpu" }]]
index = [
  { url = "INDEX/simple", default = true },
  { name = "cpu", url = "INDEX/whl/cpu", explicit = true },
  { name = "gpu", url = "INDEX/whl/cu121", explicit = true },
]
sources = { torch = [{ index = "cpu", extra = "cpu" }, { index = "gpu", extra = "gpu" }] }
"""
WORKSPACE = """
[project]
name = "heron"
version = "1"
requires-python = ">=3.9"
dependencies = ["core[fast]"]
[tool.uv]
index = [{ url = "INDEX/simple", default = true }]
workspace = { members = ["train"] }
"""
MEMBER = """
[project]
name = "train"
version = "1"
requires-python = ">=3.9"
dependencies = ["torch"]
"""
POETRY = """
[tool.poetry]
package-mode = false
source = [{ name = "main", url = "INDEX/simple" }, { name = "gpu", url = "INDEX/whl/cu121", priority = "explicit" }]
extras = { gpu = ["torch"] }
[tool.poetry.dependencies]
python = "^3.9"
core = { version = "^1", extras = ["fast"] }
torch = { version = "~2.5", source = "gpu", optional = true }
[tool.poetry.group.dev.dependencies]
linter = "*"
[tool.poetry.group.docs]
optional = true
dependencies = { manual = "*" }
"""
PIXI = """
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64"]
conda-pypi-map = {}
pypi-options = { index-url = "INDEX/simple" }
[dependencies]
python = "3.11.*"
[pypi-dependencies]
core = "*"
[feature.gpu.pypi-dependencies]
torch = { version = "==2.5.1", index = "INDEX/whl/cu121" }
[environments]
gpu = ["gpu"]
"""

FILES = {
    "uv": {"pyproject.toml": UV},
    "uv-workspace": {"pyproject.toml": WORKSPACE, "train/pyproject.toml": MEMBER},
    "poetry": {"pyproject.toml": POETRY},
    "pixi": {"pixi.toml": PIXI},
}
LOCK = {
    "uv": "uv lock && uv export --extra gpu --no-header -o pylock.toml",
    "uv-workspace": "uv lock",
    "poetry": "poetry lock",
    "pixi": "pixi lock",
}
COMMANDS = {
    "uv": [
        "uv sync --frozen",
        "uv sync --locked --no-dev --extra cpu",
        "uv sync --frozen --extra gpu --all-groups",
        "uv sync --frozen --only-group docs",
        "uv sync --frozen --extra gpu --no-install-package torch --no-default-groups",
        "uv sync --frozen --extra gpu && uv sync --frozen --no-dev",
        "uv sync --frozen --extra gpu && uv run --frozen --group docs python -V",
        "uv venv && uv pip install -r pylock.toml",
    ],
    "uv-workspace": [
        "uv sync --frozen",
        "uv sync --frozen --package train",
        "cd train && uv sync --frozen",
        "uv sync --frozen --all-packages",
        "uv export --frozen --all-packages --no-emit-workspace | grep -v '^#' >r.txt && uv venv && uv pip sync r.txt",
    ],
    "poetry": [
        "poetry install",
        "poetry install --only main --extras gpu",
        "poetry install --with docs --without dev",
        "poetry install --only docs",
    ],
    "pixi": ["pixi install --frozen", "pixi install --frozen -e gpu"],
}


def write_wheels(root: Path) -> None:
    for index, name, version, more in WHEELS:
        folder = root / index / name
        folder.mkdir(parents=True, exist_ok=True)
        info = f"{name}-{version}.dist-info"
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")


def installed(folder: Path) -> list[str]:
    found = {info.name.removesuffix(".dist-info").replace("-", "==") for info in folder.rglob("*.dist-info")}
    for record in folder.rglob("conda-meta/*.json"):
        found.add("==".join(record.name.rsplit("-", 2)[:2]))
    return sorted(line for line in found if not line.startswith("pip=="))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_wheels(work / "index")
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(work / "index"))
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        index = f"http://127.0.0.1:{server.server_port}"
        variables = {"UV_PYTHON": "3.11", "POETRY_VIRTUALENVS_IN_PROJECT": "1", "POETRY_KEYRING_ENABLED": "0"}
        run = functools.partial(subprocess.run, shell=True, check=True, env=os.environ | variables)

        cases: list[dict[str, object]] = []
        for project, files in FILES.items():
            folder = work / project
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text.lstrip().replace("INDEX", index))
            run(LOCK[project], cwd=folder)
            for file in filter(Path.is_file, folder.rglob("*")):
                if file.suffix in (".toml", ".lock"):
                    kept = HERE / project / file.relative_to(folder)
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    kept.write_text(re.sub(r"https?://[^/\s\"]+", "https://index.example", file.read_text()))
            for command in COMMANDS[project]:
                copy = shutil.copytree(folder, work / f"case-{len(cases)}")
                run(command, cwd=copy)
                cases.append({"project": project, "command": command, "installed": installed(copy)})
        (HERE / "installed.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    main()
