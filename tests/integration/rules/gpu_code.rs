use serde_json::json;

use crate::support::image::SITE;
use crate::support::*;

fn with_code(kernels: &str) -> TestImage {
    TestImage::debian().pip(&torch("2.5.1", "12.2", kernels))
}

#[test]
fn the_rules_agree_with_what_a_real_gpu_ran() {
    let launches =
        std::fs::read_to_string(project().join("testdata/kernels/launches.csv")).unwrap();
    assert!(launches.lines().count() > 20);
    for line in launches.lines() {
        let [gpu, driver, file, status] = line.split(", ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let program = Binary::program("server").kernels(file.trim_end_matches(".fatbin"));
        let image = TestImage::debian()
            .binary("/bin", &program)
            .set("Cmd", json!(["server"]));
        let found = Workspace::with(&image)
            .lint(&format!("image --gpu '{gpu}' --driver {driver}"))
            .summary();
        let allowed: &[&str] = match status {
            "0" => &["", "warning ptx-jit-only"],
            "209" => &["error no-kernel-for-gpu"],
            "222" => &["error ptx-too-new"],
            _ => panic!("{line}"),
        };
        assert!(allowed.contains(&found.as_str()), "{line}: {found}");
    }
}

#[test]
fn a_framework_with_no_fitting_code_is_one_error_for_it_and_its_extensions() {
    let vision = Wheel::new("torchvision", "0.20.1")
        .binary("torchvision", &extension("_C.so").kernels("13.5-sm_86"));
    let image = TestImage::debian()
        .pip(&torch("2.11.0", "13.0", "13.5-sm_86"))
        .pip(&vision);
    assert_findings(
        &image,
        "RTX 5090, 580",
        "error no-kernel-for-gpu",
        &["sm_120", "libtorch_cuda.so"],
    );
    assert_quiet(&image, "L4, 580");
}

#[test]
fn an_extension_with_no_fitting_code_is_a_warning() {
    let wheel =
        Wheel::new("kernels", "1").binary("kernels", &extension("_k.so").kernels("12.2-sm_90"));
    assert_findings(
        &torch_image().pip(&wheel),
        "A100, 550",
        "warning no-kernel-for-gpu",
        &["kernels 1"],
    );
}

#[test]
fn kernels_for_one_gpu_neither_fail_a_framework_nor_save_it() {
    let library = torch_library()
        .needs("libcudart.so.12")
        .kernels("12.2-sm_70")
        .kernels("12.2-sm_70")
        .kernels("12.2-sm_90a");
    let image = TestImage::debian().pip(&torch_around("2.5.1", Some("12.2"), &library));
    assert_quiet(&image, "V100, 550");
    assert_findings(&image, "H100, 550", "error no-kernel-for-gpu", &[]);
}

#[test]
fn a_frameworks_cublas_must_fit_too() {
    let cublas = Wheel::new("nvidia-cublas-cu12", "12.2").binary(
        "nvidia/all/lib",
        &Binary::library("libcublas.so.12").kernels("13.5-sm_80"),
    );
    assert_findings(
        &torch_image_with(|torch| torch.needs("libcublas.so.12")).pip(&cublas),
        "V100, 550",
        "error no-kernel-for-gpu",
        &["libcublas.so.12"],
    );
}

#[test]
fn a_cu80_wheel_is_too_old_for_volta_but_not_for_pascal() {
    let image = TestImage::debian().pip(&torch("0.4.0", "8.0", "8.0-sm_35+sm_60+compute_60"));
    assert_findings(
        &image,
        "TITAN V, 390.48",
        "error cuda-too-old-for-gpu",
        &["8.0", "sm_70", "CUDA 9.0"],
    );
    assert_quiet(&image, "P100, 390.48");
    assert_quiet(
        &TestImage::debian().pip(&torch("1.1.0", "9.0", "10.1-sm_35+sm_70+compute_70")),
        "T4, 418",
    );
}

#[test]
fn ptx_alone_is_slow_and_fails_if_it_is_newer_than_the_driver() {
    assert_findings(
        &torch_image(),
        "H100, 535",
        "warning ptx-jit-only",
        &["compute_80"],
    );
    assert_findings(
        &torch_image(),
        "H100, 525",
        "error ptx-too-new",
        &["PTX 8.2", "535"],
    );
    assert_quiet(&torch_image(), "A100, 525");
    assert_findings(
        &with_code("12.2-compute_90a"),
        "B200, 580",
        "error no-kernel-for-gpu",
        &[],
    );
}

#[test]
fn a_label_that_a_later_install_made_false_is_a_warning() {
    let asked = || {
        TestImage::debian().step(
            "RUN pip install https://example.com/whl/cu91/torch-0.4.0-cp36-cp36m-linux_x86_64.whl",
        )
    };
    let cu80 = torch("0.4.0", "8.0", "8.0-sm_35+sm_60+compute_60");
    let replaced = asked()
        .step("RUN pip install --force-reinstall torchvision")
        .unpack(SITE, &cu80);
    assert_findings(
        &replaced,
        "P100, 390",
        "warning cuda-build-mismatch",
        &["CUDA 9.1", "CUDA 8.0"],
    );
    assert_findings(
        &replaced,
        "TITAN V, 390",
        "error cuda-too-old-for-gpu, warning cuda-build-mismatch",
        &[],
    );
    assert_findings(
        &TestImage::debian().pip(&torch("2.5.1+cu118", "12.2", OLD_CODE)),
        "",
        "warning cuda-build-mismatch",
        &["+cu118"],
    );
    assert_quiet(&asked().pip(&torch("2.5.1", "12.2", OLD_CODE)), "");
    assert_quiet(
        &TestImage::debian()
            .env("CUDA_VERSION", "11.8.0")
            .pip(&torch("2.5.1+cu122", "12.2", OLD_CODE)),
        "",
    );
}

#[test]
fn a_cpu_build_is_an_error_only_if_nothing_else_uses_the_gpu() {
    let image = TestImage::debian().pip(&cpu_torch());
    assert_findings(&image, "A100", "error cpu-only-build", &["torch 2.5.1+cpu"]);
    assert_quiet(&image, "");
    assert_quiet(&TestImage::debian(), "A100");
    let bindings = Wheel::new("tensorrt", "10.7").binary(
        "tensorrt",
        &Binary::module("tensorrt.so").needs("libnvinfer.so.10"),
    );
    assert_findings(
        &TestImage::debian().pip(&bindings),
        "A100",
        "error library-missing",
        &[],
    );
    let jax = Wheel::new("jax", "0.4.1").binary(
        "jaxlib",
        &Binary::module("xla_extension.so").kernels(OLD_CODE),
    );
    let tools = image
        .pip(&jax)
        .binary("/bin", &Binary::program("ptxas"))
        .file("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "");
    assert_quiet(&tools, "A100");
}

#[test]
fn another_vendors_build_is_an_error_on_an_nvidia_target() {
    let rocm = cpu_torch().file("torch/version.py", "cuda = None\nhip = '6.2.41133'\n");
    assert_findings(
        &TestImage::debian().pip(&rocm),
        "A100",
        "error cpu-only-build",
        &["another vendor"],
    );
}

#[test]
fn the_image_and_its_program_must_be_for_the_nodes_cpu() {
    assert_findings(
        &TestImage::debian(),
        "GH200, 550",
        "error wrong-cpu-architecture",
        &["arm64"],
    );
    let mut arm = TestImage::empty();
    arm.config["architecture"] = "arm64".into();
    assert_findings(
        &arm,
        "T4",
        "error wrong-cpu-architecture",
        &["--platform linux/amd64"],
    );
    assert_quiet(&arm, "GH200");
    assert_quiet(&arm, "12.1");
    assert_quiet(&arm, "H100, , , --platform linux/arm64");
    if has("aarch64-linux-gnu-gcc") {
        let program = Binary::program("server")
            .compiled_by("aarch64-linux-gnu-gcc")
            .flag("-static-pie")
            .flag("-Wl,--no-dynamic-linker");
        let image = TestImage::debian().binary("/bin", &program);
        assert_quiet(&image, "T4");
        assert_findings(
            &image.set("Cmd", json!(["server"])),
            "T4",
            "error wrong-cpu-architecture",
            &["/bin/server"],
        );
    }
}

#[test]
fn an_arm64_image_is_judged_by_the_same_rules() {
    if has("aarch64-linux-gnu-gcc") {
        let arm = |binary: Binary| binary.compiled_by("aarch64-linux-gnu-gcc");
        let runtime = arm(Binary::library("libcudart.so.13"));
        let mut image = TestImage::empty()
            .file("/etc/debian_version", "12")
            .binary("/lib", &arm(Binary::library("ld-linux-aarch64.so.1")))
            .binary(
                "/bin",
                &arm(Binary::program("server"))
                    .kernels("13.5-sm_90")
                    .links(&runtime),
            )
            .set("Cmd", json!(["server"]));
        image.config["architecture"] = "arm64".into();
        let wrong_copy = image
            .clone()
            .binary("/usr/lib", &Binary::library("libcudart.so.13"));
        assert_findings(
            &wrong_copy,
            "GH200, 580",
            "error library-missing",
            &["libcudart.so.13"],
        );
        assert_findings(
            &image.binary("/usr/lib/aarch64-linux-gnu", &runtime),
            "GH200, 550",
            "error driver-too-old",
            &[],
        );
    }
}
