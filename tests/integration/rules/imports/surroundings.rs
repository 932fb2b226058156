//! What imported packages need around them: other packages, a user, and vendor files.

use serde_json::json;

use crate::support::image::SYSTEM;
use crate::support::*;

fn plain(name: &str, version: &str) -> Wheel {
    Wheel::new(name, version).file(&format!("{}/__init__.py", name.replace('-', "_")), "")
}

#[test]
fn a_reached_packages_requirements_are_checked() {
    let requiring = |line: &str| {
        TestImage::debian()
            .pip(&plain("lib", "1.0").requires(line))
            .pip(&plain("old", "1.0"))
            .app("import lib")
    };
    let firing = [
        ("out of range", ("old>=2", "the image has old 1.0")),
        ("absent", ("gone", "gone, which is not installed")),
        (
            "under a marker that holds",
            (
                "gone; python_version >= '3.9' and sys_platform == 'linux'",
                "gone",
            ),
        ),
    ];
    each_case(firing, |(line, text)| {
        assert_findings(&requiring(line), "", "warning requirement-unmet", &[text])
    });
    let quiet = [
        ("in range", requiring("old>=1,<2")),
        ("an extra", requiring("gone; extra == 'all'")),
        ("another Python", requiring("gone; python_version < '3.11'")),
        (
            "another platform",
            requiring("gone; platform_system == 'Windows'"),
        ),
        (
            "NVIDIA's own build",
            requiring("mine==2.6.0").pip(&plain("mine", "2.6.0a0+df5bbc09d1.nv24.12")),
        ),
        (
            "another build",
            requiring("opencv-python").pip(&Wheel::new("opencv-python-headless", "4.0")),
        ),
        ("CUDA's libraries", requiring("nvidia-cublas-cu12==12.4")),
        ("not imported", requiring("gone").app("import old")),
    ];
    each_case(quiet, |image| assert_quiet(&image, ""));
}

#[test]
fn a_requirement_that_its_package_tests_is_an_error() {
    let transformers = Wheel::new("transformers", "4.46.3")
        .requires("tokenizers<0.21,>=0.20")
        .file(
            "transformers/__init__.py",
            "from . import dependency_versions_check",
        )
        .file(
            "transformers/dependency_versions_check.py",
            "checked = ['tokenizers']",
        );
    let with = |version: &str| {
        TestImage::debian()
            .pip(&transformers)
            .pip(&plain("tokenizers", version))
            .app("import transformers")
    };
    assert_findings(
        &with("0.22.1"),
        "",
        "error import-fails",
        &["transformers 4.46.3", "tokenizers 0.22.1"],
    );
    assert_quiet(&with("0.20.3"), "");
}

#[test]
fn a_call_that_a_release_refuses_is_an_error() {
    let with = |version: &str| {
        let protobuf = Wheel::new("protobuf", version)
            .file("google/protobuf/__init__.py", "")
            .file(
                "google/protobuf/descriptor.py",
                "class FieldDescriptor: pass",
            );
        TestImage::debian()
            .pip(&protobuf)
            .app("from google.protobuf import descriptor as _d\nfield = _d.FieldDescriptor()")
    };
    assert_findings(
        &with("4.25.0"),
        "",
        "error import-fails",
        &["Descriptors cannot be created directly"],
    );
    assert_quiet(&with("3.20.3"), "");
    assert_quiet(
        &with("4.25.0").env("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python"),
        "",
    );
}

#[test]
fn a_user_with_no_name_is_a_warning_where_one_is_needed() {
    let torch = torch("2.5.1", "12.2", OLD_CODE).file("torch/__init__.py", "def compile(): pass");
    let running = |user: &str, main: &str| {
        TestImage::debian()
            .pip(&torch)
            .app(main)
            .set("User", json!(user))
    };
    let compiling = "import torch\ndef main():\n    torch.compile()";
    assert_findings(
        &running("955", compiling),
        "",
        "warning user-unprepared",
        &["uid not found: 955"],
    );
    assert_findings(
        &running("955", "import getpass\nname = getpass.getuser()"),
        "",
        "warning user-unprepared",
        &[],
    );
    let quiet = [
        ("root", running("0", compiling)),
        ("an account", running("1000", compiling)),
        ("USER", running("955", compiling).env("USER", "app")),
        (
            "the cache's variable",
            running("955", compiling).env("TORCHINDUCTOR_CACHE_DIR", "/tmp/cache"),
        ),
        ("no such call", running("955", "import torch")),
    ];
    each_case(quiet, |image| assert_quiet(&image, ""));
}

#[test]
fn a_cache_with_nowhere_to_go_is_a_warning() {
    let caching = |decorator: &str| {
        let audio = Wheel::new("audio", "1.0").file(
            "audio/__init__.py",
            format!("from numba import jit\n@{decorator}\ndef f(): pass"),
        );
        let numba = Wheel::new("numba", "0.60.0").file("numba/__init__.py", "def jit(): pass");
        let image = TestImage::debian()
            .pip(&numba)
            .pip(&audio)
            .folder("/home", 0o755);
        image
            .folder(&format!("{}/audio", image::SITE), 0o755)
            .app("import audio")
            .set("User", json!("app"))
    };
    let image = caching("jit(cache=True)");
    assert_findings(
        &image,
        "",
        "warning user-unprepared",
        &["NUMBA_CACHE_DIR", "/home/app/.cache/numba"],
    );
    let quiet = [
        ("no cache", caching("jit(nopython=True)")),
        (
            "the variable",
            image.clone().env("NUMBA_CACHE_DIR", "/tmp/numba"),
        ),
        ("a home", image.clone().folder("/home/app", 0o777)),
        (
            "a volume",
            image.clone().set("Volumes", json!({"/home/app": {}})),
        ),
    ];
    each_case(quiet, |image| assert_quiet(&image, ""));
}

#[test]
fn opencl_needs_its_vendor_file() {
    let loader = Binary::library("libOpenCL.so.1");
    let with = |base: TestImage, binary: Binary| {
        base.binary(SYSTEM, &loader)
            .pip(&plain("trees", "1.0").binary("trees", &binary))
            .app("import trees")
    };
    let linking = || Binary::module("_trees.so").links(&loader);
    let target = "V100, 535, docker";
    let image = with(TestImage::debian(), linking());
    assert_findings(
        &image,
        target,
        "warning vendor-file-missing",
        &["OpenCL", "nvidia.icd"],
    );
    let built_in = with(
        TestImage::debian(),
        Binary::module("_trees.so").text("/etc/OpenCL/vendors"),
    );
    assert_findings(
        &built_in,
        target,
        "warning vendor-file-missing",
        &["built in"],
    );
    assert_judged(
        &image.file("/etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1"),
        target,
    );
    assert_judged(&with(torch_image(), linking()), target);
}

#[test]
fn egl_needs_the_graphics_capability_or_a_vendor_file() {
    let image = torch_image()
        .pip(&plain("mujoco", "3.2.6"))
        .env("MUJOCO_GL", "egl")
        .app("import mujoco");
    assert_findings(
        &image,
        "V100, 535, docker",
        "warning driver-capability-missing",
        &["compute,utility,graphics"],
    );
    assert_quiet(
        &image.clone().env("NVIDIA_DRIVER_CAPABILITIES", "all"),
        "V100, 535, docker",
    );
    assert_quiet(&image, "V100, 535, cdi");
    let on_gke = image.env("LD_LIBRARY_PATH", "/usr/local/nvidia/lib64");
    assert_findings(
        &on_gke,
        "V100, 535, gke",
        "warning vendor-file-missing",
        &["MUJOCO_GL=egl"],
    );
}
