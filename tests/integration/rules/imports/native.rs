//! The native code of packages that the data does not know.

use crate::support::image::{SITE, SYSTEM};
use crate::support::*;

const MODULE: &str = "_core.cpython-311-x86_64-linux-gnu.so";
const OPENS_LIBRARY: &str = "import ctypes\ndef _load():\n    for path in _paths():\n        try:\n            \
                             return ctypes.CDLL(path)\n        except OSError:\n            continue\n    raise OSError\n_LIB = _load()\n";

fn package(init: &str) -> Wheel {
    Wheel::new("boost", "1.0").file("boost/__init__.py", init)
}

/// A package whose only binary is a plain library with GPU code, which its Python opens.
fn gpu_package() -> Wheel {
    package(OPENS_LIBRARY).binary(
        "boost/lib",
        &Binary::library("libboost.so").kernels("12.2-sm_70"),
    )
}

#[test]
fn what_start_up_is_certain_to_load_gets_errors() {
    let broken = Binary::module(MODULE).needs("libgone.so.1");
    let with = |init: &str, main: &str| {
        TestImage::debian()
            .pip(&package(init).binary("boost", &broken))
            .app(main)
    };
    let texts = ["libgone.so.1", "/app/main.py:1 -> boost/__init__.py:1"];
    assert_findings(
        &with("from . import _core", "import boost"),
        "",
        "error library-missing",
        &texts,
    );
    assert_findings(
        &with("from . import _core", "import os"),
        "",
        "warning library-missing",
        &[],
    );
    let guarded = "try:\n    from . import _core\nexcept ImportError:\n    pass";
    assert_findings(
        &with(guarded, "import boost"),
        "",
        "warning library-missing",
        &[],
    );

    let deleted =
        with("from . import _core", "import boost").remove(&format!("{SITE}/boost/{MODULE}"));
    assert_findings(&deleted, "", "error import-fails", &["boost._core"]);
    let by_name = TestImage::debian().app("import ctypes\nctypes.CDLL('libgone.so.1')");
    assert_findings(&by_name, "", "error library-missing", &["libgone.so.1"]);
}

#[test]
fn a_library_that_an_earlier_import_loads_is_found() {
    let wheel = package("from . import _core")
        .binary("boost", &Binary::module(MODULE).needs("libcudart.so.12"));
    assert_quiet(
        &torch_image().pip(&wheel).app("import torch\nimport boost"),
        "",
    );
}

#[test]
fn one_of_several_builds_must_load() {
    let init = "import torch\ndef load():\n    for major in (7, 6):\n        try:\n            \
                torch.ops.load_library(find(f'libboost{major}'))\n            return\n        except Exception:\n            pass\n    \
                raise RuntimeError\nload()\n";
    let build = |major: u32| {
        Binary::library(&format!("libboost{major}.so"))
            .needs("libtorch_cuda.so")
            .needs(&format!("libavutil.so.5{major}"))
    };
    let image = torch_image()
        .pip(
            &package(init)
                .binary("boost", &build(6))
                .binary("boost", &build(7)),
        )
        .app("import boost");
    assert_findings(&image, "", "error library-missing", &["libavutil.so.57"]);
    assert_quiet(
        &image.binary(SYSTEM, &Binary::library("libavutil.so.56")),
        "",
    );
}

#[test]
fn any_package_with_gpu_code_is_a_workload() {
    for image in [
        TestImage::debian().pip(&gpu_package()),
        TestImage::debian().pip(&gpu_package()).app("import boost"),
    ] {
        assert_judged(&image, "V100, 535, docker");
        assert_findings(
            &image,
            "V100, 470, docker",
            "error driver-too-old",
            &["boost 1.0"],
        );
        assert_findings(
            &image,
            "A100, 535, docker",
            "error no-kernel-for-gpu",
            &["sm_70"],
        );
        assert_findings(&image, "V100, 535, gke", "error driver-not-on-path", &[]);
    }
}

#[test]
fn a_cpu_package_beside_gpu_work_is_no_fault_unless_it_is_all_that_is_imported() {
    let image = TestImage::debian()
        .pip(&gpu_package())
        .pip(&onnxruntime(false));
    assert_judged(
        &image.clone().app("import boost, onnxruntime"),
        "V100, 535, docker",
    );
    assert_findings(
        &image.app("import onnxruntime"),
        "V100, 535, docker",
        "error cpu-only-build",
        &[],
    );
}

#[test]
fn a_cuda_library_that_gpu_code_opens_by_name_must_be_there() {
    let library = Binary::library("libboost.so")
        .kernels("12.2-sm_70")
        .text("libcudnn.so");
    let image = TestImage::debian()
        .binary(SYSTEM, &Binary::library("libcudnn.so.8"))
        .pip(&package(OPENS_LIBRARY).binary("boost", &library))
        .app("import boost");
    assert_findings(
        &image,
        "V100, 535, docker",
        "error library-missing",
        &["libcudnn.so"],
    );
    assert_judged(
        &image.link(&format!("{SYSTEM}/libcudnn.so"), "libcudnn.so.8"),
        "V100, 535, docker",
    );
}

#[test]
fn the_build_for_the_frameworks_cuda_is_the_one_judged() {
    let build = |digits: &str, cuda: &str| {
        Binary::library(&format!("libboost_cuda{digits}.so"))
            .kernels(OLD_CODE)
            .needs(&cudart(cuda))
    };
    let with = |builds: &[Binary]| {
        let wheel = builds.iter().fold(package(OPENS_LIBRARY), |wheel, build| {
            wheel.binary("boost", build)
        });
        torch_image().pip(&wheel).app("import torch, boost")
    };
    assert_judged(
        &with(&[
            build("118", "11.8"),
            build("121", "12.1"),
            build("130", "13.0"),
        ]),
        "A100, 535, docker",
    );
    let without = with(&[build("117", "11.7"), build("118", "11.8")]);
    assert_findings(
        &without,
        "A100, 535, docker",
        "error library-missing",
        &["libboost_cuda122.so"],
    );
}

#[test]
fn bitsandbytes_falls_back_to_another_minor_only_in_later_releases() {
    let with = |version: &str| {
        let mut wheel = Wheel::new("bitsandbytes", version).file("bitsandbytes/__init__.py", "");
        for digits in ["118", "121"] {
            wheel = wheel.binary(
                "bitsandbytes",
                &Binary::library(&format!("libbitsandbytes_cuda{digits}.so")).kernels(OLD_CODE),
            );
        }
        torch_image().pip(&wheel)
    };
    assert_findings(
        &with("0.41.1"),
        "A100, 535, docker",
        "error library-missing",
        &["libbitsandbytes_cuda122.so"],
    );
    assert_judged(&with("0.50.0"), "A100, 535, docker");
}

#[test]
fn an_extension_that_was_compiled_without_gpu_support_is_a_warning() {
    let with = |binary: Binary| {
        torch_image()
            .pip(&package("").binary("boost", &binary))
            .app("import torch, boost")
    };
    let refusing = extension(MODULE).text("Not compiled with CUDA support");
    assert_findings(
        &with(refusing),
        "A100, 535, docker",
        "warning cpu-only-build",
        &["boost 1.0"],
    );
    assert_quiet(&with(extension(MODULE)), "A100, 535, docker");
}

#[test]
fn a_compiler_that_an_import_runs_must_be_there() {
    let deepspeed = Wheel::new("deepspeed", "0.16.4").file("deepspeed/__init__.py", "");
    let image = torch_image()
        .binary("/usr/bin", &Binary::program("gcc"))
        .pip(&deepspeed)
        .app("import deepspeed");
    assert_findings(
        &image,
        "A100, 535, docker",
        "error jit-toolchain-incomplete",
        &["nvcc"],
    );
    assert_quiet(
        &image.binary("/usr/bin", &Binary::program("nvcc")),
        "A100, 535, docker",
    );

    let torch = torch("2.5.1", "12.2", OLD_CODE)
        .file("torch/utils/__init__.py", "")
        .file("torch/utils/cpp_extension.py", "def load(): pass");
    let compiling = TestImage::debian()
        .pip(&torch)
        .app("from torch.utils.cpp_extension import load\nops = load()");
    assert_findings(
        &compiling,
        "",
        "error jit-toolchain-incomplete",
        &["/app/main.py:2", "C compiler"],
    );
}

#[test]
fn an_extension_that_an_imported_package_does_without_is_no_fault() {
    let wheel = package("def pool():\n    from . import _core")
        .binary("boost", &Binary::module(MODULE).needs("libgone.so.1"));
    assert_quiet(&TestImage::debian().pip(&wheel).app("import boost"), "");
}

#[test]
fn a_library_that_only_a_message_names_is_opened() {
    let library = Binary::library("libboost.so")
        .kernels("12.2-sm_70")
        .text("Set the path for loading libcudnn.so. See");
    let image = TestImage::debian()
        .pip(&package(OPENS_LIBRARY).binary("boost/lib", &library))
        .app("import boost");
    assert_findings(&image, "V100", "error library-missing", &["libcudnn.so"]);
}

#[test]
fn opencl_counts_however_its_library_is_opened() {
    let library = Binary::library("libboost.so").text("/etc/OpenCL/vendors");
    let image = TestImage::debian()
        .pip(&package("").binary("boost/lib", &library))
        .app("import boost");
    assert_findings(&image, "V100", "warning vendor-file-missing", &["OpenCL"]);
}

#[test]
fn a_cpu_build_wins_by_the_suffix_of_its_extension() {
    let build = |name: &str, extension: &Binary| {
        Wheel::new(name, "1.0")
            .file("boost/__init__.py", "")
            .binary("boost", extension)
    };
    let image = TestImage::debian()
        .pip(&build(
            "boost-gpu",
            &Binary::module("_core.so").kernels("12.2-sm_70"),
        ))
        .pip(&build("boost-cpu", &Binary::module(MODULE)));
    assert_findings(
        &image,
        "V100",
        "error package-overwritten",
        &["in place of _core.so"],
    );
}

#[test]
fn a_packages_own_finder_may_serve_a_subpackage() {
    let wheel = package("from . import _finder")
        .file(
            "boost/_finder.py",
            "import sys\nsys.meta_path.append('boost.raw.')",
        )
        .file("boost/raw/__init__.py", "");
    assert_quiet(
        &TestImage::debian().pip(&wheel).app("import boost.raw.made"),
        "",
    );
}

#[test]
fn preloaded_libraries_may_need_each_other_in_any_order() {
    let first = Binary::library("libfirst.so");
    let second = Binary::library("libsecond.so").needs("libfirst.so");
    let module = Binary::module(MODULE)
        .needs("libfirst.so")
        .needs("libsecond.so");
    let wheel = package("from . import _core")
        .binary("boost", &module)
        .binary("boost/a", &first)
        .binary("boost/b", &second);
    assert_quiet(&TestImage::debian().pip(&wheel).app("import boost"), "");
}

#[test]
fn of_builds_for_several_releases_of_torch_only_its_own_is_judged() {
    let build = |digits: &str| {
        Binary::library(&format!("libaddon_torch{digits}.so")).needs("libtorch_cuda.so")
    };
    let broken = |digits: &str| build(digits).imports("_ZN3c104GoneEv");
    let with = |old: &Binary, own: &Binary| {
        torch_image().pip(&package("").binary("boost", old).binary("boost", own))
    };
    assert_quiet(&with(&broken("24"), &build("25")), "");
    assert_findings(
        &with(&build("24"), &broken("25")),
        "",
        "error extension-abi-mismatch",
        &["torch25"],
    );
}
