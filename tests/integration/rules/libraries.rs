use serde_json::json;

use crate::support::image::{SITE, SYSTEM};
use crate::support::*;

fn nvidia(name: &str, version: &str, library: &Binary) -> Wheel {
    Wheel::new(name, version).binary("nvidia/all/lib", library)
}

#[test]
fn a_missing_library_is_absent_of_another_major_or_off_the_path() {
    let image = || torch_image_with(|torch| torch.needs("libcudnn.so.9"));
    assert_findings(
        &image(),
        "",
        "error library-missing",
        &["libcudnn.so.9", "not in the image", "nvidia-cudnn-cu12"],
    );
    assert_findings(
        &image().binary(SYSTEM, &Binary::library("libcudnn.so.8")),
        "",
        "error library-missing",
        &["has only libcudnn.so.8"],
    );
    let elsewhere = image().binary("/opt/cudnn", &Binary::library("libcudnn.so.9"));
    assert_findings(
        &elsewhere,
        "",
        "error library-missing",
        &["off the search path", "ENV LD_LIBRARY_PATH=/opt/cudnn"],
    );
    assert_quiet(
        &elsewhere
            .clone()
            .env("LD_PRELOAD", "/opt/cudnn/libcudnn.so.9"),
        "",
    );
    assert_quiet(
        &elsewhere
            .file("/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n")
            .file("/etc/ld.so.conf.d/a.conf", "/opt/cudnn\n"),
        "",
    );
}

#[test]
fn what_torch_preloads_or_has_loaded_is_not_missing() {
    let cudnn = Wheel::new("nvidia-cudnn-cu12", "9.1")
        .binary("nvidia/cudnn/lib", &Binary::library("libcudnn.so.9"));
    let user = Wheel::new("ops", "1").binary(
        "ops",
        &extension("_ops.so")
            .needs("libcudart.so.12")
            .needs("libcuda.so.1"),
    );
    assert_quiet(
        &torch_image_with(|torch| torch.needs("libcudnn.so.9"))
            .pip(&cudnn)
            .pip(&user),
        "A100, 550",
    );
}

#[test]
fn an_unknown_package_gets_a_warning_and_optional_back_ends_none() {
    let with = |library: &str| {
        TestImage::debian()
            .pip(&Wheel::new("tool", "1").binary("tool", &Binary::module("_t.so").needs(library)))
    };
    assert_findings(
        &with("libsndfile.so.1"),
        "",
        "warning library-missing",
        &["libsndfile1"],
    );
    for optional in [
        "libnvinfer.so.10",
        "libucp.so.0",
        "libQt5Core.so.5",
        "libavcodec.so.58",
    ] {
        assert_quiet(&with(optional), "");
    }
    let plug_in = Wheel::new("tool", "1").binary(
        "tool/plugins",
        &Binary::library("libqxcb.so").needs("libxcb.so.1"),
    );
    assert_quiet(&TestImage::debian().pip(&plug_in), "");
}

#[test]
fn tensorflow_opens_the_exact_names_of_its_cuda() {
    let names = [
        "cudart.so.12",
        "cublas.so.12",
        "cublasLt.so.12",
        "cufft.so.11",
        "cusparse.so.12",
        "cudnn.so.8",
    ];
    let image = names.iter().fold(TestImage::debian(), |image, name| {
        image.binary(SYSTEM, &Binary::library(&format!("lib{name}")))
    });
    let image = image
        .binary("/bin", &Binary::program("ptxas"))
        .file("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "")
        .pip(&tensorflow("2.15.0", "12.2"));
    assert_findings(
        &image,
        "A100, 550",
        "error library-missing",
        &["libcusolver.so.11", "Cannot dlopen some GPU libraries"],
    );
    assert_quiet(&image, "");
    assert_findings(
        &image.clone().pip(&torch("2.5.1", "12.2", OLD_CODE)),
        "A100, 550",
        "warning library-missing",
        &[],
    );
    assert_quiet(
        &image.binary(SYSTEM, &Binary::library("libcusolver.so.11")),
        "A100, 550",
    );
}

#[test]
fn pips_libraries_serve_onnxruntime_only_after_a_preload() {
    let image = TestImage::debian().pip(&onnxruntime(true));
    assert_findings(
        &image,
        "A100",
        "error library-missing",
        &["libcudart.so.12"],
    );
    let runtime = nvidia(
        "nvidia-cuda-runtime-cu12",
        "12.2",
        &Binary::library("libcudart.so.12"),
    );
    assert_findings(
        &image.clone().pip(&runtime),
        "A100",
        "warning library-missing",
        &["preload_dlls"],
    );
    assert_quiet(&image.pip(&torch("2.5.1", "12.2", OLD_CODE)), "A100");
}

#[test]
fn only_the_variant_of_bitsandbytes_for_torchs_cuda_counts() {
    let variant = |cuda: &str, runtime: &str| {
        Binary::library(&format!("libbitsandbytes_cuda{cuda}.so")).needs(runtime)
    };
    let wheel = Wheel::new("bitsandbytes", "0.45.0")
        .binary("bitsandbytes", &variant("122", "libcudart.so.12"));
    let image =
        torch_image().pip(&wheel.binary("bitsandbytes", &variant("118", "libcudart.so.11.0")));
    assert_quiet(&image, "A100, 550");
    assert_findings(
        &image,
        "A100, 550, , -e BNB_CUDA_VERSION=118",
        "error library-missing",
        &["libcudart.so.11.0"],
    );
}

#[test]
fn bitsandbytes_needs_some_build_for_torchs_cuda_major() {
    let with = |cuda: &str| {
        torch_image().pip(&Wheel::new("bitsandbytes", "0.50.0").binary(
            "bitsandbytes",
            &Binary::library(&format!("libbitsandbytes_cuda{cuda}.so")),
        ))
    };
    assert_quiet(&with("121"), "A100, 550");
    assert_findings(
        &with("118"),
        "A100, 550",
        "error library-missing",
        &["libbitsandbytes_cuda122.so"],
    );
}

#[test]
fn jax_refuses_one_release_of_cudnn() {
    let plugin = Binary::library("xla_cuda_plugin.so")
        .text("libcuda.so.1")
        .kernels(OLD_CODE);
    let jax = TestImage::debian()
        .pip(&Wheel::new("jax", "0.6.2").binary("jax_plugins/xla_cuda12", &plugin));
    let names = [
        "cudart.so.12",
        "cublas.so.12",
        "cufft.so.11",
        "cusolver.so.11",
        "cusparse.so.12",
    ];
    let image = names.iter().fold(jax, |image, name| {
        image.binary(SYSTEM, &Binary::library(&format!("lib{name}")))
    });
    let image = image
        .binary("/bin", &Binary::program("ptxas"))
        .file("/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", "");
    let with = |version: &str| {
        image.clone().pip(&nvidia(
            "nvidia-cudnn-cu12",
            version,
            &Binary::library("libcudnn.so.9"),
        ))
    };
    assert_findings(
        &with("9.10.0.56"),
        "",
        "error library-too-old",
        &["except 9.10.0"],
    );
    assert_quiet(&with("9.10.2.21"), "");
}

#[test]
fn an_older_copy_on_the_library_path_shadows_the_wheels() {
    let old = Binary::library("libnvJitLink.so.12").exports("__nvJitLinkComplete_12_1");
    let right = old.clone().exports("__nvJitLinkComplete_12_4");
    let user = torch_image_with(|torch| torch.links(&right).imports("__nvJitLinkComplete_12_4"));
    let with = |system: &Binary| {
        user.clone()
            .pip(&nvidia("nvidia-nvjitlink-cu12", "12.4", &right))
            .binary("/cuda", system)
    };
    assert_findings(
        &with(&old).env("LD_LIBRARY_PATH", "/cuda"),
        "",
        "error library-shadowed",
        &[
            "__nvJitLinkComplete_12_4",
            "nvidia/all/lib:$LD_LIBRARY_PATH",
        ],
    );
    assert_quiet(&with(&old), "");
    assert_quiet(
        &with(&right.clone().exports("newer")).env("LD_LIBRARY_PATH", "/cuda"),
        "",
    );
    assert_findings(
        &user.pip(&nvidia("nvidia-nvjitlink-cu12", "12.1", &old)),
        "",
        "error library-too-old",
        &["upgrade nvidia-nvjitlink-cu12 12.1"],
    );
}

#[test]
fn torch_checks_cudnn_only_when_that_is_first_used() {
    let cudnn = Binary::library("libcudnn.so.9");
    let library = torch_library().kernels(OLD_CODE).needs("libcudnn.so.9");
    let torch = torch_around("2.5.1", Some("12.2"), &library)
        .requires("nvidia-cudnn-cu12==9.5.1.17; platform_system == 'Linux'");
    let image = TestImage::debian()
        .pip(&torch)
        .file("/cuda/libcudnn.so.9.1.0", cudnn.bytes())
        .link("/cuda/libcudnn.so.9", "libcudnn.so.9.1.0");
    let image = image.env("LD_LIBRARY_PATH", "/cuda");
    assert_findings(&image, "", "warning library-too-old", &["9.5", "9.1.0"]);
    assert_findings(
        &image.pip(&nvidia("nvidia-cudnn-cu12", "9.5.1.17", &cudnn)),
        "",
        "warning library-shadowed",
        &[],
    );
}

#[test]
fn a_needed_version_must_be_in_the_copy_that_wins() {
    let old = Binary::library("libstdc++.so.6").exports_as("a", "GLIBCXX_3.4.28");
    let new = old.clone().exports_as("b", "GLIBCXX_3.4.30");
    let image =
        torch_image_with(|torch| torch.links(&new).imports("b")).apt(&[("libstdc++6", &old)]);
    assert_findings(
        &image,
        "",
        "error library-too-old",
        &["GLIBCXX_3.4.30", "newer base image"],
    );
    assert_quiet(&image.binary(&format!("{SITE}/torch/lib"), &new), "");
}

#[test]
fn glibc_2_41_refuses_an_executable_stack_in_a_library_that_is_opened() {
    let image = torch_image_with(|torch| torch.flag("-Wl,-z,execstack"));
    assert_quiet(&image, "");
    let new_glibc = image.binary(
        SYSTEM,
        &Binary::library("libc.so.6").exports_as("new", "GLIBC_2.41"),
    );
    assert_findings(
        &new_glibc,
        "",
        "error executable-stack",
        &["libtorch_cuda.so", "patchelf"],
    );
    let program = Binary::program("server").flag("-Wl,-z,execstack");
    assert_quiet(
        &new_glibc
            .remove(SITE)
            .binary("/bin", &program)
            .set("Cmd", json!(["server"])),
        "",
    );
}

#[test]
fn a_large_unused_copy_of_a_cuda_library_is_a_note() {
    let mut spare = Binary::library("libcudart.so.12").bytes();
    assert_quiet(
        &torch_image().file("/usr/local/cuda/lib64/libcudart.so.12", &spare),
        "",
    );
    spare.resize(101_000_000, 0);
    assert_findings(
        &torch_image().file("/usr/local/cuda/lib64/libcudart.so.12", spare),
        "",
        "note duplicate-cuda-libraries",
        &["101 MB"],
    );
}

#[test]
fn a_large_librarys_tables_are_found_wherever_patchelf_moves_them() {
    if !has("patchelf") {
        return;
    }
    let library = torch_library()
        .kernels(OLD_CODE)
        .code("const char filler[45 << 20] = {1}; char data[1 << 20] = {1};");
    let workspace = Workspace::new();
    workspace
        .write("lib.so", library.bytes())
        .shell("patchelf --add-needed libmoved.so.1 lib.so")
        .expect(0, &[]);
    let image = torch_image().file(
        &format!("{SITE}/torch/lib/libtorch_cuda.so"),
        std::fs::read(workspace.path("lib.so")).unwrap(),
    );
    assert_findings(&image, "A100", "error library-missing", &["libmoved.so.1"]);
}

#[test]
fn a_damaged_library_matters_only_if_it_would_be_loaded() {
    let cut = &Binary::library("libcudart.so.12").bytes()[..200];
    assert_quiet(&torch_image().file("/opt/libunused.so", cut), "");
    let image = torch_image().file(&format!("{SITE}/torch/lib/libcudart.so.12"), cut);
    Workspace::with(&image)
        .lint("image")
        .expect(2, &["\"incomplete\"", "libcudart.so.12", "damaged"]);
}
