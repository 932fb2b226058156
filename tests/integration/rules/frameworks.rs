//! What particular frameworks and servers do, as their data says.

use serde_json::json;

use crate::support::image::SYSTEM;
use crate::support::*;

#[test]
fn torch_preloads_its_own_nvjitlink_from_2_6() {
    let old = Binary::library("libnvJitLink.so.12").exports("__nvJitLinkComplete_12_1");
    let right = old.clone().exports("__nvJitLinkComplete_12_4");
    let library = torch_library()
        .kernels(OLD_CODE)
        .links(&right)
        .imports("__nvJitLinkComplete_12_4");
    let library = library.runpath("$ORIGIN/../../nvidia/nvjitlink/lib");
    let with_torch = |version: &str| {
        TestImage::debian()
            .pip(&torch_around(version, Some("12.4"), &library))
            .pip(
                &Wheel::new("nvidia-nvjitlink-cu12", "12.4").binary("nvidia/nvjitlink/lib", &right),
            )
            .binary("/cuda", &old)
            .env("LD_LIBRARY_PATH", "/cuda")
    };
    assert_findings(&with_torch("2.5.1"), "", "error library-shadowed", &[]);
    assert_quiet(&with_torch("2.6.0"), "");
}

#[test]
fn extensions_for_the_stable_interface_are_examined() {
    let cases = [
        ("torchvision", ("torchvision", "0.29.0", "_C_stable.so")),
        ("vLLM", ("vllm", "0.24.0", "_C_stable_libtorch.abi3.so")),
    ];
    each_case(cases, |(name, version, file)| {
        let wheel =
            Wheel::new(name, version).binary(name, &Binary::module(file).needs("libabsent.so.1"));
        let image = torch_image().pip(&wheel);
        let summary = Workspace::with(&image).lint("image --gpu A100").summary();
        assert!(summary.contains("error library-missing"), "{summary}");
    });
}

#[test]
fn torchvision_pairs_with_one_torch_until_it_takes_any_later_one() {
    let cases = [
        ("its own", ("2.13.0", "0.28.0", "")),
        (
            "an earlier torchvision",
            ("2.13.0", "0.27.0", "error package-mismatch"),
        ),
        (
            "a later torch",
            ("2.15.0", "0.29.0", "error package-mismatch"),
        ),
        (
            "a later torch, once that is allowed",
            ("2.15.0", "0.29.2", ""),
        ),
        (
            "an earlier torch, which never is",
            ("2.13.0", "0.29.2", "error package-mismatch"),
        ),
    ];
    each_case(cases, |(torch, vision, expected)| {
        let text = format!(
            "FROM python:3.12\nRUN pip install --no-deps torch=={torch} torchvision=={vision}\n"
        );
        assert_dockerfile(&text, "", expected);
    });
}

#[test]
fn wheels_are_known_by_their_cuda() {
    let cu128 = "torch==2.7.1 --index-url https://download.pytorch.org/whl/cu128";
    let cu130 = "torch==2.9.0 --index-url https://download.pytorch.org/whl/cu130";
    let cases = [
        (
            "onnxruntime for CUDA 13",
            (
                "onnxruntime-gpu==1.27.0",
                "L4, 550, gke",
                "error driver-too-old",
            ),
        ),
        (
            "cu128 starts at Turing",
            (cu128, "V100, 570, cdi", "error no-kernel-for-gpu"),
        ),
        ("cu128 on Turing", (cu128, "T4, 570, cdi", "")),
        (
            "no CUDA 13 build has Volta",
            (cu130, "V100, 580, cdi", "error no-kernel-for-gpu"),
        ),
        (
            "nor can it compile for Volta",
            (
                "cupy-cuda13x==13.6.0",
                "V100, 580, cdi",
                "error no-kernel-for-gpu",
            ),
        ),
        (
            "this onnxruntime needs no cuDNN",
            ("onnxruntime-gpu==1.32.0", "L4, 580, cdi", ""),
        ),
        (
            "an earlier one links it",
            (
                "onnxruntime-gpu==1.27.0",
                "L4, 580, cdi",
                "error library-missing",
            ),
        ),
    ];
    each_case(cases, |(requirement, target, expected)| {
        let variant = if expected.contains("driver-too-old") {
            "cudnn-runtime"
        } else {
            "runtime"
        };
        let text = format!(
            "FROM nvidia/cuda:13.0.2-{variant}-ubuntu24.04\nRUN pip install {requirement}\n"
        );
        assert_dockerfile(&text, target, expected);
    });
}

#[test]
fn jax_for_cuda_13_needs_a_later_cudnn() {
    let plugin = Binary::library("xla_cuda_plugin.so")
        .text("libcuda.so.1")
        .kernels("13.5-sm_80")
        .needs("libcudart.so.13");
    let mut image = TestImage::debian()
        .pip(&Wheel::new("jax", "0.7.2").binary("jax_plugins/xla_cuda13", &plugin))
        .binary("/bin", &Binary::program("ptxas"))
        .file("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "");
    for name in [
        "cudart.so.13",
        "cublas.so.13",
        "cufft.so.12",
        "cusolver.so.12",
        "cusparse.so.12",
    ] {
        image = image.binary(SYSTEM, &Binary::library(&format!("lib{name}")));
    }
    let with_cudnn = |version: &str| {
        let wheel = Wheel::new("nvidia-cudnn-cu13", version)
            .binary("nvidia/cudnn/lib", &Binary::library("libcudnn.so.9"));
        image.clone().pip(&wheel)
    };
    assert_findings(
        &with_cudnn("9.11.0.98"),
        "",
        "error library-too-old",
        &["9.12"],
    );
    assert_quiet(&with_cudnn("9.12.0.46"), "");
}

#[test]
fn vllm_puts_compat_on_the_path_when_asked() {
    let compat = Binary::library("libcuda.so.1").note(r#"{"format": 1, "driver": [535, 575]}"#);
    let image = torch_image()
        .pip(&Wheel::new("vllm", "0.16.0").binary("vllm", &extension("_C.abi3.so")))
        .file(
            "/usr/local/cuda-12.9/compat/libcuda.so.575.57.08",
            compat.bytes(),
        )
        .link(
            "/usr/local/cuda-12.9/compat/libcuda.so.1",
            "libcuda.so.575.57.08",
        );
    let fails_with = |value: &str| {
        let image = image.clone().env("VLLM_ENABLE_CUDA_COMPATIBILITY", value);
        let run = Workspace::with(&image).lint(&format!("image {}", flags("A100, 580, cdi")));
        run.summary().contains("error compat-driver-unusable")
    };
    assert!(fails_with("1"));
    assert!(!fails_with("0"));
}

#[test]
fn ollama_takes_whichever_back_end_suits_the_node() {
    let mut image = TestImage::debian().binary("/usr/bin", &Binary::program("ollama"));
    for (major, code) in [
        ("12", "12.2-sm_70+sm_80+compute_80"),
        ("13", "13.5-sm_80+sm_100+sm_120"),
    ] {
        let runtime = Binary::library(&format!("libcudart.so.{major}"));
        let folder = format!("/usr/lib/ollama/cuda_v{major}");
        let back_end = Binary::library("libggml-cuda.so")
            .kernels(code)
            .links(&runtime);
        image = image.binary(&folder, &runtime).binary(&folder, &back_end);
    }
    let image = image.set("Cmd", json!(["ollama", "serve"]));
    assert_judged(&image, "V100, 535, docker");
    assert_judged(&image, "B200, 580, docker");
    assert_findings(
        &image,
        "V100, 470, docker",
        "error driver-too-old",
        &["ollama", "525"],
    );
    assert_findings(&image, "P100, 535, docker", "error no-kernel-for-gpu", &[]);
}

#[test]
fn a_jetsons_host_may_mount_nvidias_other_libraries() {
    let program = |library: &str| {
        let compiler = "aarch64-linux-gnu-gcc";
        Binary::program("serve")
            .compiled_by(compiler)
            .links(&Binary::library(library).compiled_by(compiler))
    };
    if !has("aarch64-linux-gnu-gcc") {
        return;
    }
    let needing = |library: &str| {
        let loader = Binary::library("ld-linux-aarch64.so.1").compiled_by("aarch64-linux-gnu-gcc");
        let mut image = TestImage::empty()
            .binary("/lib", &loader)
            .binary("/bin", &program(library))
            .set("Cmd", json!(["serve"]));
        image.config["architecture"] = json!("arm64");
        image
    };
    let severity = |library: &str, gpu: &str| {
        let findings = Workspace::with(&needing(library))
            .lint(&format!("image --gpu {gpu}"))
            .findings();
        let missing = findings
            .into_iter()
            .find(|finding| finding["rule"] == "library-missing")
            .unwrap();
        missing["severity"].clone()
    };
    assert_eq!(severity("libnvdla_compiler.so", "Orin"), "warning");
    assert_eq!(severity("libnvdla_compiler.so", "GH200"), "error");
    assert_eq!(severity("libopus.so.0", "Orin"), "error");
}

#[test]
fn a_tensorflow_that_names_no_cudnn_has_it_in_its_requirements() {
    let wheel = tensorflow("2.22.1", "12.2")
        .file(
            "tensorflow/python/platform/build_info.py",
            "build_info = {}\n",
        )
        .requires("nvidia-cudnn-cu12<10,>=9.3; extra == 'and-cuda'");
    let others = [
        "cudart.so.12",
        "cublas.so.12",
        "cublasLt.so.12",
        "cufft.so.11",
        "cusolver.so.11",
        "cusparse.so.12",
    ];
    let image = others
        .iter()
        .fold(TestImage::debian().pip(&wheel), |image, name| {
            image.binary(
                crate::support::image::SYSTEM,
                &Binary::library(&format!("lib{name}")),
            )
        });
    assert_findings(
        &image,
        "V100, 550",
        "error library-missing",
        &["libcudnn.so.9"],
    );
}
