//! Cases that rest on what a real GPU or a real tool did.

use serde_json::json;

use crate::support::image::SITE;
use crate::support::*;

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
            .outcome();
        let allowed: &[&str] = match status {
            "0" => &["workload server", "workload server, warning ptx-jit-only"],
            "209" => &["workload server, error no-kernel-for-gpu"],
            "222" => &["workload server, error ptx-too-new"],
            _ => panic!("{line}"),
        };
        // These programs link to no CUDA runtime, and some containers do not show their release either.
        // That leaves the driver's age open, which a launch says nothing about.
        let of_code = found.trim_end_matches(", undecided server");
        assert!(allowed.contains(&of_code), "{line}: {found}");
    }
}

#[test]
fn a_large_librarys_tables_are_found_wherever_patchelf_moves_them() {
    if !has("patchelf") {
        return;
    }
    assert_moved_tables_are_read("const char filler[45 << 20] = {1}; char data[1 << 20] = {1};");
    // The names alone are longer than the part of a file that is always kept, and the versions stay behind them.
    let long_names = (0..600).map(|number| format!("int {}{number};\n", "a".repeat(60_000)));
    assert_moved_tables_are_read(&long_names.collect::<String>());
}

fn assert_moved_tables_are_read(code: &str) {
    let library = torch_library().kernels(OLD_CODE).code(code);
    let workspace = Workspace::new();
    workspace
        .write("lib.so", library.bytes())
        .shell("patchelf --add-needed libmoved.so.1 lib.so")
        .expect(0, &[]);
    let image = torch_image().file(
        &format!("{SITE}/torch/lib/libtorch_cuda.so"),
        std::fs::read(workspace.path("lib.so")).unwrap(),
    );
    assert_outcome(
        &image,
        "A100",
        "workload torch 2.5.1, error library-missing",
        &["libmoved.so.1"],
    );
}
