use serde_json::json;

use crate::support::image::SYSTEM;
use crate::support::*;

const VENV_SITE: &str = "/opt/venv/lib/python3.11/site-packages";

fn vision(pin: &str, module: &Binary) -> Wheel {
    Wheel::new("torchvision", "0.20.1")
        .requires(pin)
        .binary("torchvision", module)
}

fn good_torch() -> Wheel {
    torch("2.5.1", "12.2", OLD_CODE)
}

#[test]
fn an_extension_fails_on_a_torch_symbol_even_though_the_labels_agree() {
    let module = extension("_C.so").imports("_ZN3c104GoneEv");
    assert_findings(
        &torch_image().pip(&vision("torch==2.5.1", &module)),
        "",
        "error extension-abi-mismatch",
        &["c10::Gone()"],
    );
    let weak = extension("_C.so")
        .imports("PyList_New")
        .code("__attribute__((weak)) void _ZN3c104GoneEv(void); void *w = _ZN3c104GoneEv;");
    assert_quiet(&torch_image().pip(&vision("torch==2.5.1", &weak)), "");
}

#[test]
fn an_extension_for_another_torch_minor_is_an_error_even_if_it_loads() {
    let old = vision("torch (==2.4.1)", &extension("_C.so"));
    assert_findings(
        &torch_image().pip(&old),
        "",
        "error package-mismatch",
        &["torch 2.4.1", "torchvision"],
    );
    assert_quiet(
        &TestImage::debian()
            .pip(&torch("2.5.0a0+e000cf0ad9.nv24.10", "12.2", OLD_CODE))
            .pip(&old),
        "",
    );
    let labelled = Wheel::new("flash-attn", "2.7.0+cu12torch2.4cxx11abiFALSE")
        .requires("torch")
        .binary(".", &extension("flash_attn_2_cuda.so"));
    assert_findings(
        &torch_image().pip(&labelled),
        "",
        "error package-mismatch",
        &["torch 2.4"],
    );
}

#[test]
fn a_stable_abi_extension_or_another_broken_pin_is_no_error() {
    let stable = Binary::module("_C.so").needs("libtorch_cuda.so");
    let xformers = Wheel::new("xformers", "0.0.34")
        .requires("torch>=2.4")
        .file(
            "xformers/cpp_lib.json",
            r#"{"version": {"torch": "2.4.0"}}"#,
        );
    assert_quiet(
        &torch_image().pip(&xformers.binary("xformers", &stable)),
        "",
    );
    assert_findings(
        &torch_image().pip(&vision("torch==2.5.0", &extension("_C.so"))),
        "",
        "warning package-mismatch",
        &["torch==2.5.0"],
    );
    assert_quiet(
        &torch_image()
            .pip(&Wheel::new("pillow", "9.0"))
            .pip(&vision("pillow>=10", &extension("_C.so"))),
        "",
    );
}

#[test]
fn another_cuda_major_is_one_finding_not_also_a_missing_library() {
    let module = extension("_C.so").needs("libcudart.so.11.0");
    assert_findings(
        &torch_image().pip(&vision("torch==2.5.1", &module)),
        "",
        "error package-mismatch",
        &["CUDA 11", "--force-reinstall --no-deps torchvision==0.20.1"],
    );
}

#[test]
fn a_frameworks_parts_must_match_and_cupy_must_be_one_build() {
    let jax = TestImage::debian()
        .pip(&Wheel::new("jax", "0.7.0"))
        .pip(&Wheel::new("jaxlib", "0.7.0"));
    assert_findings(
        &jax.clone().pip(&Wheel::new("jax-cuda12-plugin", "0.6.2")),
        "",
        "error package-mismatch",
        &["0.6.2", "0.7.0"],
    );
    assert_quiet(&jax.pip(&Wheel::new("jax-cuda12-plugin", "0.7.0")), "");
    let old_jax = Wheel::new("jax", "0.4.30").requires("jaxlib<=0.4.30,>=0.4.27");
    assert_findings(
        &TestImage::debian()
            .pip(&old_jax)
            .pip(&Wheel::new("jaxlib", "0.6.2")),
        "",
        "error package-mismatch",
        &["jaxlib"],
    );
    let cupy = TestImage::debian()
        .pip(&Wheel::new("cupy-cuda11x", "13.6.0"))
        .pip(&Wheel::new("cupy-cuda12x", "13.6.0"));
    assert_findings(
        &cupy,
        "",
        "error package-mismatch",
        &["cupy-cuda11x", "cupy-cuda12x"],
    );
}

#[test]
fn the_order_of_two_builds_decides_between_an_error_and_a_warning() {
    let base = || TestImage::debian().binary(SYSTEM, &Binary::library("libcudart.so.12"));
    assert_findings(
        &base().pip(&onnxruntime(true)).pip(&onnxruntime(false)),
        "A100",
        "error package-overwritten",
        &["onnxruntime-gpu"],
    );
    assert_findings(
        &base().pip(&onnxruntime(false)).pip(&onnxruntime(true)),
        "A100",
        "warning package-overwritten",
        &[],
    );
    let namespace = |name: &str, text: &str| Wheel::new(name, "1").file("nvidia/__init__.py", text);
    assert_quiet(
        &base()
            .pip(&namespace("nvidia-a-cu12", ""))
            .pip(&namespace("nvidia-a", "# other")),
        "",
    );
}

#[test]
fn a_copy_in_the_user_site_or_on_pythonpath_shadows_the_installed_one() {
    let other = torch("2.4.0", "12.2", OLD_CODE);
    let in_home = torch_image().pip_into("/root/.local/lib/python3.11/site-packages", &other);
    assert_findings(
        &in_home,
        "",
        "warning package-shadowed",
        &["/root/.local", "2.4.0"],
    );
    assert_quiet(&in_home, ", , , --user app");
    assert_quiet(&in_home, ", , , --env PYTHONNOUSERSITE=1");
    assert_findings(
        &torch_image()
            .pip_into("/vendor", &other)
            .env("PYTHONPATH", "/vendor"),
        "",
        "warning package-shadowed",
        &["/vendor"],
    );
    assert_quiet(
        &torch_image().venv("/opt/venv").pip_into(VENV_SITE, &other),
        "",
    );
}

#[test]
fn a_framework_in_an_environment_that_nothing_activates_is_a_warning() {
    let image = TestImage::debian()
        .venv("/opt/venv")
        .pip_into(VENV_SITE, &good_torch());
    assert_findings(
        &image,
        "",
        "warning package-not-importable",
        &["/opt/venv", "No module named 'torch'"],
    );
    let activated = [
        image.clone().env("PATH", "/opt/venv/bin:/usr/bin"),
        image
            .clone()
            .script("#!/bin/bash\nsource /opt/venv/bin/activate\nexec \"$@\"\n"),
        image
            .clone()
            .file("/usr/lib/python3/dist-packages/venv.pth", VENV_SITE),
        image
            .clone()
            .binary("/bin", &Binary::program("uv"))
            .env("UV_PROJECT_ENVIRONMENT", "/opt/venv")
            .set("Entrypoint", json!(["uv", "run"])),
    ];
    for image in activated {
        assert_findings(&image, "A100, 470", "error driver-too-old", &[]);
    }
    assert_findings(
        &image,
        "A100, 470, , --entrypoint '/opt/venv/bin/python3 -m torch.version'",
        "error driver-too-old",
        &[],
    );
}

#[test]
fn conda_run_picks_one_of_several_environments() {
    let environment = |image: TestImage, name: &str, wheel: &Wheel| {
        let prefix = format!("/opt/conda/envs/{name}");
        let image = image.python(&prefix, "3.11").file(
            &format!("{prefix}/conda-meta/python.json"),
            r#"{"name": "python", "version": "3.11.0"}"#,
        );
        image.pip_into(&format!("{prefix}/lib/python3.11/site-packages"), wheel)
    };
    let image = environment(
        environment(
            TestImage::debian().binary("/bin", &Binary::program("conda")),
            "cpu",
            &cpu_torch(),
        ),
        "gpu",
        &good_torch(),
    );
    assert_quiet(
        &image,
        "A100, 550, , --entrypoint 'conda run --no-capture-output -n gpu python3'",
    );
    let run =
        Workspace::with(&image).lint("image --gpu A100 --entrypoint 'conda run -n cpu python3'");
    assert_eq!(run.summary(), "error cpu-only-build");
    assert!(
        run.json()["results"][0]["assumptions"]
            .to_string()
            .contains("/opt/conda/envs/gpu")
    );
}

#[test]
fn packages_copied_from_another_python_are_not_importable() {
    let image = TestImage::debian()
        .python("/usr/local", "3.12")
        .pip_into("/deps", &good_torch())
        .env("PYTHONPATH", "/deps");
    assert_findings(
        &image,
        "",
        "warning package-not-importable",
        &["cpython-311", "3.12"],
    );
}

#[test]
fn numpy_2_breaks_only_extensions_built_for_numpy_1() {
    let with = |numpy: &str, module: Binary| {
        TestImage::debian().pip(&Wheel::new("numpy", numpy)).pip(
            &Wheel::new("fast", "1")
                .requires("numpy>=1.21")
                .binary("fast", &module),
        )
    };
    let old = Binary::module("_f.so").text("numpy.core._multiarray_umath");
    assert_findings(
        &with("2.1.0", old.clone()),
        "",
        "warning numpy-abi-mismatch",
        &["fast/_f.so"],
    );
    assert_quiet(
        &TestImage::debian()
            .pip(&Wheel::new("numpy", "2.1.0"))
            .pip(&Wheel::new("ir", "1").binary("ir", &old)),
        "",
    );
    assert_quiet(&with("1.26.4", old.clone()), "");
    assert_quiet(
        &with("2.1.0", old.text("numpy._core._multiarray_umath")),
        "",
    );
}

#[test]
fn a_run_time_compiler_lists_all_its_gaps_in_one_finding() {
    let ptxas = Binary::program("ptxas").text("Cuda compilation tools, release 12.4, V12.4.99");
    let triton = torch_image()
        .pip(&Wheel::new("triton", "3.1.0").binary("triton/backends/nvidia/bin", &ptxas));
    assert_quiet(&triton, "");
    assert_judged(&triton, "A100");
    assert_findings(&triton, "A100,,, -v", "note jit-toolchain-incomplete", &[]);
    let compiling = triton
        .clone()
        .file("/app.py", "import torch\nmodel = torch.compile(None)\n")
        .file(
            &format!("{}/torch/__init__.py", crate::support::image::SITE),
            "def compile(model): pass\n",
        );
    assert_findings(
        &compiling,
        "A100,,, --entrypoint 'python3 /app.py'",
        "note jit-toolchain-incomplete",
        &["/app.py"],
    );
    let vllm = triton.pip(&Wheel::new("vllm", "0.6.6"));
    assert_findings(
        &vllm,
        "A100",
        "warning jit-toolchain-incomplete",
        &["gcc", "Python.h"],
    );
    let whole = vllm
        .binary("/usr/bin", &Binary::program("gcc"))
        .file("/usr/include/python3.11/Python.h", "");
    assert_quiet(&whole, "A100");
    assert_findings(
        &whole,
        "B200",
        "warning ptx-jit-only, warning jit-toolchain-incomplete",
        &["CUDA 12.4"],
    );
}
