//! A snapshot for each rule of all that it says on a fault, and of the outcome for the nearest correct input.

use serde_json::json;

use crate::support::image::{SITE, SYSTEM};
use crate::support::*;

const STUBS: &str = "/usr/local/cuda/lib64/stubs";

/// A workspace that holds an input, and the arguments that lint it.
struct Example {
    workspace: Workspace,
    arguments: String,
}

fn image(image: TestImage, target: &str) -> Example {
    Example {
        workspace: Workspace::with(&image),
        arguments: format!("image {}", flags(target)),
    }
}

fn dockerfile(steps: &str) -> Example {
    let workspace = Workspace::new();
    workspace.write("Dockerfile", format!("FROM ubuntu:22.04\n{steps}\n"));
    Example {
        workspace,
        arguments: "Dockerfile".into(),
    }
}

impl Example {
    /// The rules that fire, and their findings, with the whole outcome and the fields that only JSON has.
    fn report(&self) -> (Vec<String>, String) {
        let run = self
            .workspace
            .lint(&format!("{} -o text=report.txt", self.arguments));
        let text = self.workspace.read("report.txt");
        // Only the findings: the rest of the report has its own snapshot, and holds a digest that depends on the C compiler.
        let mut report = String::new();
        for paragraph in text.split("\n\n") {
            if ["error[", "warning[", "note["]
                .iter()
                .any(|start| paragraph.starts_with(start))
            {
                report += &format!("{paragraph}\n\n");
            }
        }
        report += &format!("outcome: {}", run.outcome());
        // A registry's port differs from run to run.
        if let Some((before, after)) = report.split_once("127.0.0.1:") {
            report = format!(
                "{before}registry{}",
                after.trim_start_matches(char::is_numeric)
            );
        }
        let mut rules = Vec::new();
        for finding in run.findings() {
            let identity = json!([
                finding["subject"],
                finding["package"],
                finding["location"]["path"]
            ]);
            report += &format!("\n{} {identity}", finding["fingerprint"].as_str().unwrap());
            rules.push(finding["rule"].as_str().unwrap().to_owned());
        }
        (rules, report)
    }
}

#[track_caller]
fn assert_rule(rule: &str, fault: Example, correct: Example) {
    let (fired, firing) = fault.report();
    assert!(fired.iter().any(|id| id == rule), "{firing}");
    for symptom in firing
        .lines()
        .filter_map(|line| line.split_once("= you would see: "))
        .take(1)
    {
        let first = fired[0].as_str();
        fault
            .workspace
            .write("log", symptom.1)
            .run("explain - < log")
            .expect(0, &[first]);
    }
    let (fired, quiet) = correct.report();
    assert!(fired.iter().all(|id| id != rule), "{quiet}");
    insta::assert_snapshot!(
        rule,
        format!("{firing}\n\n---- quiet ----\n\n{quiet}"),
        rule
    );
}

#[test]
fn every_rule_has_a_snapshot() {
    for line in Workspace::new().run("explain").stdout.lines() {
        let rule = line.split_whitespace().next().unwrap();
        let file = format!(
            "tests/integration/rules/snapshots/integration__rules__diagnostics__{rule}.snap"
        );
        assert!(project().join(file).exists(), "{rule}");
    }
}

#[test]
fn build_file_missing() {
    let with_ignore_file = |text: &str| {
        let example = dockerfile("COPY serve.py .");
        example
            .workspace
            .write("serve.py", "")
            .write(".dockerignore", text);
        example
    };
    assert_rule(
        "build-file-missing",
        with_ignore_file("*.py"),
        with_ignore_file("*.pyc"),
    );
}

#[test]
fn base_image_missing() {
    assert_rule(
        "base-image-missing",
        dockerfile("FROM nvidia/cuda:10.2-devel-ubuntu18.04"),
        dockerfile("FROM nvidia/cuda:11.8.0-devel-ubuntu22.04"),
    );
}

#[test]
fn install_fails() {
    assert_rule(
        "install-fails",
        dockerfile("RUN pip install torch==2.5.1+cu121"),
        dockerfile("RUN pip install torch==2.5.1"),
    );
}

#[test]
fn driver_too_old() {
    assert_rule(
        "driver-too-old",
        image(torch_image(), "V100, 470"),
        image(torch_image(), "V100, 525.60.13"),
    );
}

#[test]
fn driver_requirement_unmet() {
    let requiring = torch_image().env("NVIDIA_REQUIRE_CUDA", "cuda>=12.4");
    let fault = image(requiring.clone(), "V100, 535, docker");
    assert_rule(
        "driver-requirement-unmet",
        fault,
        image(requiring, "V100, 550, docker"),
    );
}

#[test]
fn driver_in_image() {
    let fault = image(
        TestImage::debian().apt(&[("libcuda1", &driver_library())]),
        "",
    );
    assert_rule(
        "driver-in-image",
        fault,
        image(torch_image().with_compat("535.104.05", "470"), ""),
    );
}

#[test]
fn driver_not_on_path() {
    let correct = image(
        torch_image().env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64"),
        "A100, 535, gke",
    );
    assert_rule(
        "driver-not-on-path",
        image(torch_image(), "A100, 535, gke"),
        correct,
    );
}

#[test]
fn driver_stub_loaded() {
    let with_stub = torch_image().binary(STUBS, &Binary::library("libcuda.so.1"));
    let fault = image(
        with_stub.clone().env("LD_LIBRARY_PATH", STUBS),
        "A100, 550, docker",
    );
    assert_rule(
        "driver-stub-loaded",
        fault,
        image(with_stub, "A100, 550, docker"),
    );
}

#[test]
fn compat_driver_unusable() {
    let forced = torch_image()
        .with_compat("575.57.08", "535, 575")
        .env("LD_LIBRARY_PATH", "/usr/local/cuda/compat");
    assert_rule(
        "compat-driver-unusable",
        image(forced.clone(), "A100, 580, cdi"),
        image(forced, "A100, 535, cdi"),
    );
}

#[test]
fn driver_capability_missing() {
    let with = |words| {
        image(
            torch_image().env("NVIDIA_DRIVER_CAPABILITIES", words),
            "A100, 550, docker",
        )
    };
    assert_rule(
        "driver-capability-missing",
        with("utility"),
        with("compute"),
    );
}

#[test]
fn container_toolkit_in_image() {
    let library = Binary::library("libx.so");
    let toolkit = ("nvidia-container-toolkit", &library);
    let correct = image(
        TestImage::debian().apt(&[toolkit, ("docker-ce", &library)]),
        "",
    );
    assert_rule(
        "container-toolkit-in-image",
        image(TestImage::debian().apt(&[toolkit]), ""),
        correct,
    );
}

#[test]
fn no_kernel_for_gpu() {
    assert_rule(
        "no-kernel-for-gpu",
        image(torch_image(), "P100, 550"),
        image(torch_image(), "L4, 550"),
    );
}

#[test]
fn cuda_too_old_for_gpu() {
    let cu80 = TestImage::debian().pip(&torch("0.4.0", "8.0", "8.0-sm_35+sm_60+compute_60"));
    assert_rule(
        "cuda-too-old-for-gpu",
        image(cu80.clone(), "TITAN V, 390.48"),
        image(cu80, "P100, 390.48"),
    );
}

#[test]
fn ptx_jit_only() {
    assert_rule(
        "ptx-jit-only",
        image(torch_image(), "H100, 535"),
        image(torch_image(), "A100, 535"),
    );
}

#[test]
fn ptx_too_new() {
    assert_rule(
        "ptx-too-new",
        image(torch_image(), "H100, 525"),
        image(torch_image(), "A100, 525"),
    );
}

#[test]
fn cuda_build_mismatch() {
    let labelled = |version| {
        image(
            TestImage::debian().pip(&torch(version, "12.2", OLD_CODE)),
            "",
        )
    };
    assert_rule(
        "cuda-build-mismatch",
        labelled("2.5.1+cu118"),
        labelled("2.5.1+cu122"),
    );
}

#[test]
fn cpu_only_build() {
    assert_rule(
        "cpu-only-build",
        image(TestImage::debian().pip(&cpu_torch()), "A100"),
        image(torch_image(), "A100"),
    );
}

#[test]
fn wrong_cpu_architecture() {
    assert_rule(
        "wrong-cpu-architecture",
        image(TestImage::debian(), "GH200"),
        image(TestImage::debian(), "H100"),
    );
}

#[test]
fn library_missing() {
    let needing = torch_image_with(|library| library.needs("libcudnn.so.9"));
    let with = |name| image(needing.clone().binary(SYSTEM, &Binary::library(name)), "");
    assert_rule(
        "library-missing",
        with("libcudnn.so.8"),
        with("libcudnn.so.9"),
    );
}

/// A torch that needs a symbol of nvJitLink 12.4, an old library without it, and the right one.
fn needing_nvjitlink() -> (TestImage, Binary, Binary) {
    let old = Binary::library("libnvJitLink.so.12").exports("__nvJitLinkComplete_12_1");
    let right = old.clone().exports("__nvJitLinkComplete_12_4");
    (
        torch_image_with(|library| library.links(&right).imports("__nvJitLinkComplete_12_4")),
        old,
        right,
    )
}

#[test]
fn library_shadowed() {
    let (torch, old, right) = needing_nvjitlink();
    let both = torch
        .binary(&format!("{SITE}/nvidia/all/lib"), &right)
        .binary("/cuda", &old);
    assert_rule(
        "library-shadowed",
        image(both.clone().env("LD_LIBRARY_PATH", "/cuda"), ""),
        image(both, ""),
    );
}

#[test]
fn library_too_old() {
    let (torch, old, right) = needing_nvjitlink();
    let with = |version, library| {
        image(
            torch.clone().pip(
                &Wheel::new("nvidia-nvjitlink-cu12", version).binary("nvidia/all/lib", library),
            ),
            "",
        )
    };
    assert_rule("library-too-old", with("12.1", &old), with("12.4", &right));
}

#[test]
fn executable_stack() {
    let asking = torch_image_with(|library| library.flag("-Wl,-z,execstack"));
    let strict = asking.clone().binary(
        SYSTEM,
        &Binary::library("libc.so.6").exports_as("new", "GLIBC_2.41"),
    );
    assert_rule("executable-stack", image(strict, ""), image(asking, ""));
}

#[test]
fn duplicate_cuda_libraries() {
    let with_copy = |size| {
        let mut spare = Binary::library("libcudart.so.12").bytes();
        spare.resize(size, 0);
        image(
            torch_image().file("/usr/local/cuda/lib64/libcudart.so.12", spare),
            "",
        )
    };
    assert_rule(
        "duplicate-cuda-libraries",
        with_copy(101_000_000),
        with_copy(1_000_000),
    );
}

fn with_vision(pin: &str, module: Binary) -> Example {
    image(
        torch_image().pip(
            &Wheel::new("torchvision", "0.20.1")
                .requires(pin)
                .binary("torchvision", &module),
        ),
        "",
    )
}

#[test]
fn extension_abi_mismatch() {
    let fault = with_vision("torch==2.5.1", extension("_C.so").imports("_ZN3c104GoneEv"));
    assert_rule(
        "extension-abi-mismatch",
        fault,
        with_vision("torch==2.5.1", extension("_C.so")),
    );
}

#[test]
fn package_mismatch() {
    let pinning = |pin| with_vision(pin, extension("_C.so"));
    assert_rule(
        "package-mismatch",
        pinning("torch==2.4.1"),
        pinning("torch==2.5.1"),
    );
}

#[test]
fn package_overwritten() {
    let for_gpu = TestImage::debian()
        .binary(SYSTEM, &Binary::library("libcudart.so.12"))
        .pip(&onnxruntime(true));
    assert_rule(
        "package-overwritten",
        image(for_gpu.clone().pip(&onnxruntime(false)), "A100"),
        image(for_gpu, "A100"),
    );
}

#[test]
fn package_shadowed() {
    let twice = torch_image().pip_into(
        "/root/.local/lib/python3.11/site-packages",
        &torch("2.4.0", "12.2", OLD_CODE),
    );
    assert_rule(
        "package-shadowed",
        image(twice.clone(), ""),
        image(twice.env("PYTHONNOUSERSITE", "1"), ""),
    );
}

#[test]
fn package_not_importable() {
    let site = "/opt/venv/lib/python3.11/site-packages";
    let in_venv = TestImage::debian()
        .venv("/opt/venv")
        .pip_into(site, &torch("2.5.1", "12.2", OLD_CODE));
    assert_rule(
        "package-not-importable",
        image(in_venv.clone(), ""),
        image(in_venv.env("PATH", "/opt/venv/bin"), ""),
    );
}

#[test]
fn numpy_abi_mismatch() {
    let module = Binary::module("_f.so").text("numpy.core._multiarray_umath");
    let old = TestImage::debian().pip(
        &Wheel::new("fast", "1")
            .requires("numpy>=1.21")
            .binary("fast", &module),
    );
    let with = |numpy| image(old.clone().pip(&Wheel::new("numpy", numpy)), "");
    assert_rule("numpy-abi-mismatch", with("2.1.0"), with("1.26.4"));
}

#[test]
fn jit_toolchain_incomplete() {
    let bare = torch_image().pip(&Wheel::new("sglang", "0.4.6"));
    let whole = bare
        .clone()
        .binary("/usr/bin", &Binary::program("gcc"))
        .file("/usr/include/python3.11/Python.h", "");
    assert_rule(
        "jit-toolchain-incomplete",
        image(bare, "A100"),
        image(whole, "A100"),
    );
}

#[test]
fn entrypoint_broken() {
    let starting = |script| image(TestImage::debian().script(script), "");
    assert_rule(
        "entrypoint-broken",
        starting("#!/bin/sh\r\nexec \"$@\"\r\n"),
        starting("#!/bin/sh\nexec \"$@\"\n"),
    );
}

#[test]
fn apt_prompts() {
    assert_rule(
        "apt-prompts",
        dockerfile("RUN apt-get install git"),
        dockerfile("RUN apt-get install -y git"),
    );
}

#[test]
fn nvidia_repo_key_retired() {
    let fetching = |key| {
        dockerfile(&format!(
            "RUN apt-key adv --fetch-keys $REPOSITORY/{key}.pub"
        ))
    };
    assert_rule(
        "nvidia-repo-key-retired",
        fetching("7fa2af80"),
        fetching("3bf863cc"),
    );
}

#[test]
fn gpu_needed_at_build() {
    assert_rule(
        "gpu-needed-at-build",
        dockerfile("RUN nvidia-smi"),
        dockerfile("RUN nvidia-smi || true"),
    );
}

#[test]
fn conda_cuda_override_missing() {
    let correct = dockerfile("RUN CONDA_OVERRIDE_CUDA=12.6 mamba install -y pytorch=2.5");
    assert_rule(
        "conda-cuda-override-missing",
        dockerfile("RUN mamba install -y pytorch=2.5"),
        correct,
    );
}

#[test]
fn gpu_package_unpinned() {
    assert_rule(
        "gpu-package-unpinned",
        dockerfile("RUN pip install torch"),
        dockerfile("RUN pip install torch==2.5.1"),
    );
}

/// An image whose entry imports `lib`, which requires `hub` and has the given code.
fn importing(code: &str, hub: &Wheel) -> TestImage {
    let lib = Wheel::new("lib", "2.2.2")
        .requires("hub>=0.4")
        .file("lib/__init__.py", code);
    TestImage::debian()
        .pip(&lib)
        .pip(hub)
        .step("COPY . /app")
        .file("/app/main.py", "import lib")
        .set("Cmd", json!(["python3", "/app/main.py"]))
}

fn hub(version: &str, code: &str) -> Wheel {
    Wheel::new("hub", version).file("hub/__init__.py", code)
}

#[test]
fn import_fails() {
    let with = |hub: Wheel| image(importing("from hub import download", &hub), "");
    assert_rule(
        "import-fails",
        with(hub("0.26.2", "")),
        with(hub("0.25.0", "def download(): pass")),
    );
}

#[test]
fn requirement_unmet() {
    let with = |version: &str| image(importing("", &hub(version, "")), "");
    assert_rule("requirement-unmet", with("0.3"), with("0.4"));
}

#[test]
fn user_unprepared() {
    let asking = importing("import getpass\nuser = getpass.getuser()", &hub("0.4", ""));
    let running_as = |user: &str| image(asking.clone().set("User", json!(user)), "");
    assert_rule("user-unprepared", running_as("955"), running_as("app"));
}

#[test]
fn vendor_file_missing() {
    let fault = importing("import pyopencl", &hub("0.4", ""))
        .pip(&Wheel::new("pyopencl", "2025.1").file("pyopencl/__init__.py", ""));
    let correct = fault
        .clone()
        .file("/etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1");
    assert_rule(
        "vendor-file-missing",
        image(fault, "V100, 535, docker"),
        image(correct, "V100, 535, docker"),
    );
}

#[test]
fn fabric_unusable() {
    let target = "V100, 535, docker, --fabric infiniband";
    let correct = nccl_image()
        .binary(SYSTEM, &Binary::library("libibverbs.so.1"))
        .binary(SYSTEM, &Binary::library("libmlx5-rdmav34.so"));
    assert_rule(
        "fabric-unusable",
        image(nccl_image(), target),
        image(correct, target),
    );
}

#[test]
fn shared_memory_small() {
    let Some(registry) = server::Registry::start() else {
        return;
    };
    let name = registry.push("app:1", &nccl_image());
    let pod = |gpus: u32| {
        let workspace = Workspace::new();
        workspace.write("pod.yaml", format!(
            "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n    - image: {name}\n      resources:\n        limits: {{nvidia.com/gpu: {gpus}}}\n"
        ));
        Example {
            workspace,
            arguments: "pod.yaml".into(),
        }
    };
    assert_rule("shared-memory-small", pod(2), pod(1));
}

fn serving(program: Binary) -> TestImage {
    TestImage::debian()
        .binary("/bin", &program)
        .set("Cmd", json!(["server"]))
}

fn for_arm64() -> TestImage {
    let mut image = TestImage::empty();
    image.config["architecture"] = "arm64".into();
    image
}

#[test]
fn gpu_hidden() {
    let seeing = |gpus: &str| {
        image(
            torch_image().env("CUDA_VISIBLE_DEVICES", gpus),
            "V100, 535, docker",
        )
    };
    assert_rule("gpu-hidden", seeing("-1"), seeing("0"));
}

#[test]
fn gpu_access_denied() {
    let program = Binary::program("server").bundle("gfx942");
    let running_as =
        |user: &str| image(serving(program.clone()).set("User", json!(user)), "MI300X");
    assert_rule("gpu-access-denied", running_as("app"), running_as("root"));
}

#[test]
fn cpu_instructions_missing() {
    let answering = |answer: u32| {
        let program = Binary::program("server").code(&format!(
            "int ggml_cpu_has_avx512(void) {{ return {answer}; }}"
        ));
        image(serving(program), "g5.xlarge")
    };
    assert_rule("cpu-instructions-missing", answering(1), answering(0));
}

#[test]
fn jetpack_mismatch() {
    let made_for = |l4t: &str| {
        image(
            for_arm64().env("L4T_VERSION", l4t),
            "Orin, jetpack:6.2, docker",
        )
    };
    assert_rule("jetpack-mismatch", made_for("35.4.1"), made_for("36.4.0"));
}

#[test]
fn page_size_mismatch() {
    let compiler = "aarch64-linux-gnu-gcc";
    if !has(compiler) {
        return;
    }
    let linked_for = |pages: u32| {
        let program = Binary::program("server")
            .compiled_by(compiler)
            .flag(&format!("-Wl,-z,max-page-size={pages},--no-dynamic-linker"));
        let with_program = for_arm64()
            .binary("/bin", &program)
            .set("Cmd", json!(["server"]));
        image(with_program, "GH200, 570, cdi, --page-size 64k")
    };
    assert_rule("page-size-mismatch", linked_for(4096), linked_for(65536));
}

#[test]
fn import_fails_later() {
    let with = |main: &str| {
        let app = TestImage::debian()
            .step("COPY . /app")
            .file("/app/main.py", main);
        image(app.set("Cmd", json!(["python3", "/app/main.py"])), "")
    };
    let guarded = "def job():\n    try:\n        import rapidocr\n    except ImportError:\n        return None\n";
    assert_rule(
        "import-fails-later",
        with("def job():\n    import rapidocr\n"),
        with(guarded),
    );
}
