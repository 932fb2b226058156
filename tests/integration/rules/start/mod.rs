//! How a container starts. Each table runs ordinary ways to start against an image that shows whether they were followed.

mod faults;
mod launchers;
mod scripts;
mod start_up_files;
mod unknowns;

use serde_json::json;

use crate::support::*;

const SITE: &str = "/usr/local/lib/python3.11/dist-packages";
const FITS: &str = "A100, 550, docker";
const TOO_OLD: &str = "A100, 470, docker";
const EXPORT: &str = "export LD_LIBRARY_PATH=/opt/cuda/lib\n";
const PYTHON_MAIN: &str = "python3 /app/main.py";

fn base() -> TestImage {
    TestImage::debian()
        .file("/app/main.py", "")
        .set("Cmd", json!(["python3", "/app/main.py"]))
}

/// A torch that imports only with /opt/cuda/lib on the library path.
fn torch_off_path(site: &str) -> TestImage {
    let library = torch_library().kernels(OLD_CODE).needs("libcudart.so.12");
    let wheel = torch_around("2.5.1", None, &library).file(
        "torch/version.py",
        "cuda: Optional[str] = '12.2'\nhip = None\n",
    );
    base()
        .pip_into(site, &wheel)
        .binary("/opt/cuda/lib", &Binary::library("libcudart.so.12"))
}

fn needs_library_path() -> TestImage {
    torch_off_path(SITE)
}

/// An image whose only torch is in a venv that is not on `PATH`.
fn with_venv(prefix: &str) -> TestImage {
    let image = base()
        .venv(prefix)
        .link(&format!("{prefix}/bin/python"), "/usr/bin/python3");
    image.pip_into(
        &format!("{prefix}/lib/python3.11/site-packages"),
        &torch("2.5.1", "12.2", OLD_CODE),
    )
}

/// The same with the conda environment `ml`, below /opt/conda.
fn with_conda() -> TestImage {
    let prefix = "/opt/conda/envs/ml";
    let image = base()
        .python("/opt/conda", "3.11")
        .file("/opt/conda/conda-meta/history", "");
    let image = image
        .file("/opt/conda/bin/conda", "#!/opt/conda/bin/python3\n")
        .file("/opt/conda/bin/activate", "#!/bin/sh\n");
    let image = image.file("/opt/conda/etc/profile.d/conda.sh", "conda() { :; }\n");
    let image = image
        .python(prefix, "3.11")
        .file(&format!("{prefix}/conda-meta/history"), "");
    image.pip_into(
        &format!("{prefix}/lib/python3.11/site-packages"),
        &torch("2.5.1", "12.2", OLD_CODE),
    )
}

/// An image with /app/server, which needs a library that is nowhere.
fn with_broken_server() -> TestImage {
    base().binary(
        "/app",
        &Binary::program("server")
            .kernels(OLD_CODE)
            .needs("libcudart.so.12"),
    )
}

impl TestImage {
    fn bash(self, body: &str) -> Self {
        self.script(&format!("#!/bin/bash\n{body}\n"))
    }

    /// Sets the command, from words that a shell would split.
    fn command(self, line: &str) -> Self {
        self.set("Cmd", json!(shlex::split(line).unwrap()))
    }

    fn program(self, name: &str) -> Self {
        self.binary("/usr/bin", &Binary::program(name))
    }
}

/// Asserts every finding, and that nothing was left undecided.
#[track_caller]
fn assert_decided(image: &TestImage, target: &str, expected: &str) {
    let run = Workspace::with(image).lint(&format!("image {}", flags(target)));
    let result = &run.json()["results"][0];
    assert_eq!(run.summary(), expected, "{:#}", result["findings"]);
    assert_eq!(result["undecided"], json!([]));
}

#[track_caller]
fn assert_finds_library(image: &TestImage) {
    assert_decided(image, FITS, "");
}

#[track_caller]
fn assert_reaches_torch(image: &TestImage) {
    assert_decided(image, TOO_OLD, "error driver-too-old");
}

#[track_caller]
fn assert_reaches_server(image: &TestImage) {
    assert_decided(image, FITS, "error library-missing");
}
