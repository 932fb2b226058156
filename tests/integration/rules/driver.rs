use crate::support::image::SYSTEM;
use crate::support::*;

const STUBS: &str = "/usr/local/cuda/lib64/stubs";

#[test]
fn a_wheel_needs_the_driver_of_its_own_cuda_not_of_the_base_image() {
    let image = TestImage::debian()
        .binary(SYSTEM, &Binary::library("libcudart.so.10.0"))
        .pip(&torch("1.3.0", "10.1", "10.1-sm_35+sm_70+compute_70"));
    assert_findings(
        &image,
        "K80, 410.79",
        "error driver-too-old",
        &[
            "418.39",
            "loads libcudart.so.10.1",
            "1.2.0",
            "pip install torch",
        ],
    );
    assert_quiet(&image, "K80, 418.87.00");
    assert_quiet(&image, "K80, 418");
}

#[test]
fn a_newer_minor_an_unused_toolkit_and_a_usable_compat_driver_are_fine() {
    assert_quiet(
        &torch_image().binary(SYSTEM, &Binary::library("libcudart.so.13")),
        "A100, 525.60.13, docker",
    );
    let image = TestImage::debian().pip(&torch("2.11.0", "13.0", "13.5-sm_80"));
    assert_findings(
        &image,
        "A100, 535, docker",
        "error driver-too-old",
        &["580"],
    );
    let with_compat = image.with_compat("580.95.05", "535, 580");
    assert_quiet(&with_compat, "A100, 535, docker");
    assert_findings(
        &with_compat.env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64"),
        "A100, 535, gke",
        "error driver-too-old",
        &[],
    );
}

#[test]
fn an_assumed_driver_gives_only_a_warning() {
    let image = TestImage::debian()
        .pip(&torch("2.11.0", "13.0", "13.5-sm_80"))
        .env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64");
    assert_findings(
        &image,
        "A100, , gke",
        "warning driver-too-old",
        &["the driver is only assumed"],
    );
}

#[test]
fn a_requirement_refuses_the_container_only_where_it_is_enforced() {
    let image = torch_image().env(
        "NVIDIA_REQUIRE_CUDA",
        "cuda>=12.4 brand=tesla,driver>=535,driver<536",
    );
    assert_findings(
        &image,
        "V100, 530.30.02, docker",
        "error driver-requirement-unmet",
        &["cuda>=12.4"],
    );
    assert_findings(
        &image,
        "V100, 530.30.02",
        "warning driver-requirement-unmet",
        &["runtime is only assumed"],
    );
    let cases = [
        ("listed brand and branch", "V100, 535, docker"),
        ("CDI", "V100, 530.30.02, cdi"),
        (
            "turned off",
            "V100, 530, docker, --env NVIDIA_DISABLE_REQUIRE=1",
        ),
        ("NVIDIA brand reported as Tesla", "A100, 535, docker"),
    ];
    each_case(cases, |target| {
        assert_quiet(&image, target);
    });
    assert_findings(
        &torch_image().env("CUDA_VERSION", "12.4.1"),
        "V100, 535, docker",
        "error driver-requirement-unmet",
        &["CUDA_VERSION"],
    );
    assert_quiet(
        &torch_image().env("NVIDIA_REQUIRE_DRIVER", "driver>535.100,driver<535.200"),
        "V100, 535, docker",
    );
}

#[test]
fn a_driver_package_is_an_error_until_a_later_layer_deletes_its_files() {
    let image = TestImage::debian().apt(&[("libcuda1", &driver_library())]);
    assert_findings(
        &image,
        "",
        "error driver-in-image",
        &["libcuda1", "apt-get install"],
    );
    assert_quiet(&image.remove(&format!("{SYSTEM}/libcuda.so.1")), "");
    assert_findings(
        &TestImage::debian().binary(SYSTEM, &driver_library()),
        "",
        "error driver-in-image",
        &["libcuda.so.1"],
    );
}

#[test]
fn stubs_compat_and_look_alike_packages_are_no_driver() {
    let image = torch_image()
        .with_compat("535.104.05", "470")
        .binary(STUBS, &Binary::library("libcuda.so.1"))
        .env("LIBRARY_PATH", STUBS);
    assert_quiet(
        &image
            .apt(&[("cuda-toolkit-12-2", &Binary::library("libx.so"))])
            .pip(&Wheel::new("nvidia-ml-py", "12.0")),
        "A100, 550, docker",
    );
}

#[test]
fn gke_needs_the_drivers_folder_on_the_library_path() {
    assert_findings(
        &torch_image(),
        "A100, 535, gke",
        "error driver-not-on-path",
        &["ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64"],
    );
    let listed = torch_image().file("/etc/ld.so.conf", "/usr/local/nvidia/lib64\n");
    assert_findings(&listed, "A100, 535, gke", "error driver-not-on-path", &[]);
    assert_quiet(
        &listed.script("#!/bin/sh\nldconfig\nexec \"$@\"\n"),
        "A100, 535, gke",
    );
    assert_quiet(
        &torch_image()
            .script("#!/bin/sh\nexport LD_LIBRARY_PATH=/usr/local/nvidia/lib64\nexec \"$@\"\n"),
        "A100, 535, gke",
    );
    assert_quiet(&TestImage::debian(), "A100, 535, gke");
    for runtime in [
        "docker",
        "cdi",
        "cloud-run",
        "apptainer",
        "eks",
        "gke, --env LD_LIBRARY_PATH=/usr/local/nvidia/lib64",
    ] {
        assert_quiet(&torch_image(), &format!("A100, 535, {runtime}"));
    }
}

#[test]
fn a_stub_on_the_library_path_wins() {
    let image = torch_image()
        .binary(STUBS, &Binary::library("libcuda.so.1"))
        .env("LD_LIBRARY_PATH", STUBS);
    assert_findings(
        &image,
        "A100, 550, docker",
        "error driver-stub-loaded",
        &["stubs/libcuda.so.1", "ENV LD_LIBRARY_PATH"],
    );
    assert_quiet(
        &torch_image()
            .binary(STUBS, &Binary::library("libcuda.so"))
            .env("LD_LIBRARY_PATH", STUBS),
        "A100, 550, docker",
    );
}

#[test]
fn a_forced_compat_driver_needs_a_listed_branch_and_a_data_centre_gpu() {
    let inactive = torch_image().with_compat("575.57.08", "535, 550, 575");
    let forced = inactive
        .clone()
        .env("LD_LIBRARY_PATH", "/usr/local/cuda/compat");
    assert_findings(
        &forced,
        "A100, 580, cdi",
        "error compat-driver-unusable",
        &["803", "535, 550 and 575"],
    );
    assert_findings(
        &forced,
        "RTX 4090, 550, docker",
        "error compat-driver-unusable",
        &["804"],
    );
    assert_quiet(&forced, "A100, 535, docker");
    assert_quiet(&inactive, "A100, 580, docker");
}

#[test]
fn a_compat_driver_with_no_list_goes_by_the_images_requirement() {
    let image = torch_image().file(
        "/usr/local/cuda/compat/libcuda.so.535.104.05",
        Binary::library("libcuda.so.1").bytes(),
    );
    let image = image.env(
        "NVIDIA_REQUIRE_CUDA",
        "cuda>=12.2 brand=tesla,driver>=470,driver<471",
    );
    assert_quiet(&image, "V100, 470, cdi");
    assert_findings(
        &image,
        "V100, 530, cdi",
        "error compat-driver-unusable",
        &["803"],
    );
}

#[test]
fn capabilities_must_select_what_is_needed() {
    let image = torch_image().env("NVIDIA_DRIVER_CAPABILITIES", "utility");
    assert_findings(
        &image,
        "A100, 550, docker",
        "error driver-capability-missing",
        &["utility,compute"],
    );
    assert_quiet(&image, "A100, 550, cdi");
    // `docker --gpus` overwrites it.
    assert_quiet(
        &torch_image().env("NVIDIA_VISIBLE_DEVICES", "void"),
        "A100, 550, docker",
    );
    assert_findings(
        &torch_image().env("NVIDIA_DRIVER_CAPABILITIES", "compute,gpu"),
        ", , docker",
        "error driver-capability-missing",
        &["`gpu`"],
    );
    let decoder = Wheel::new("decoder", "1")
        .binary("decoder", &Binary::module("_d.so").needs("libnvcuvid.so.1"));
    assert_quiet(&torch_image().pip(&decoder), "A100, 550, docker");
    assert_findings(
        &torch_image()
            .pip(&decoder)
            .env("NVIDIA_DRIVER_CAPABILITIES", "compute"),
        ", , docker",
        "warning driver-capability-missing",
        &["video"],
    );
}

#[test]
fn the_container_toolkit_belongs_only_in_an_image_that_runs_containers() {
    let library = Binary::library("libx.so");
    assert_findings(
        &TestImage::debian().apt(&[("nvidia-container-toolkit", &library)]),
        "",
        "note container-toolkit-in-image",
        &[],
    );
    assert_quiet(
        &TestImage::debian().apt(&[
            ("nvidia-container-toolkit", &library),
            ("docker-ce", &library),
        ]),
        "",
    );
}
