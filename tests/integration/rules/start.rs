use serde_json::json;
use tar::EntryType;

use crate::support::*;

#[test]
fn each_way_that_an_entry_program_cannot_start_is_named() {
    let starting = |command: &str| TestImage::debian().set("Cmd", json!([command]));
    let in_root = starting("/root/tool").binary("/root", &Binary::program("tool")).folder("/root", 0o700);
    for (image, text) in [
        (starting("python"), "start `python3` instead"),
        (starting("/usr/bin/gone"), "does not exist"),
        (starting("/bin/tool").link("/bin/tool", "/opt/tool"), "is a link to /opt/tool"),
        (TestImage::debian().script("#!/bin/sh\r\nexec \"$@\"\r\n"), "CRLF"),
        (TestImage::debian().script("#!/bin/zsh\n"), "the interpreter /bin/zsh"),
        (TestImage::debian().script("#!/usr/bin/env ruby\n"), "`ruby` is not on PATH"),
        (TestImage::debian().script("exec \"$@\"\n"), "exec format error"),
        (starting("/run.sh").entry("/run.sh", EntryType::Regular, 0o644, b"#!/bin/sh\n"), "chmod a+rx /run.sh"),
        (TestImage::debian().remove("/lib64"), "ld-linux-x86-64.so.2"),
        (in_root.clone().set("User", json!("app")), "mode 700"),
        (TestImage::debian().set("User", json!("nobody")), "unable to find user"),
    ] {
        assert_findings(&image, "", "error entrypoint-broken", &[text]);
    }
    assert_quiet(&in_root, "");
}

#[test]
fn code_that_arrives_in_a_volume_is_fine() {
    assert_quiet(&TestImage::debian().set("Cmd", json!(["/workspace/train.sh"])), "");
    assert_quiet(
        &TestImage::debian()
            .file("/app/README", "")
            .set("Volumes", json!({"/app": {}}))
            .set("Cmd", json!(["/app/run"])),
        "",
    );
    assert_quiet(&TestImage::debian().set("Cmd", json!(["nvidia-smi"])), "");
}

#[test]
fn a_script_is_blamed_only_for_the_program_that_it_hands_over_to() {
    for script in [
        "log() { echo $1; }\nlog starting\nexec \"$@\"",
        "main() { exec \"$@\"; }\nmain",
        "pushd /usr\nmissing || true\nexec -- \"$@\"",
        "export PATH=$(dirname $0)/opt:$PATH\nexec server",
    ] {
        assert_quiet(&TestImage::debian().script(&format!("#!/bin/bash\n{script}\n")), "");
    }
    assert_findings(
        &TestImage::debian().script("#!/bin/sh\nset -e\nexec server\n"),
        "",
        "error entrypoint-broken",
        &[],
    );
    assert_quiet(&TestImage::debian().set("Entrypoint", json!([""])), "");
}

#[test]
fn a_drop_in_or_ldconfig_can_put_the_driver_on_the_path() {
    assert_quiet(&torch_image().script("#!/bin/sh\nldconfig /usr/local/nvidia/lib64\nexec \"$@\"\n"), "A100, 550, gke");
    let image = torch_image()
        .file("/opt/nvidia/nvidia_entrypoint.sh", "#!/bin/bash\n")
        .set("Entrypoint", json!(["/opt/nvidia/nvidia_entrypoint.sh"]));
    assert_findings(&image, "A100, 550, gke", "error driver-not-on-path", &[]);
    assert_quiet(
        &image.file("/opt/nvidia/entrypoint.d/9.sh", "export LD_LIBRARY_PATH=/usr/local/nvidia/lib64"),
        "A100, 550, gke",
    );
}

#[test]
fn a_server_on_the_path_counts_beside_a_cpu_framework() {
    let image =
        TestImage::debian().pip(&onnxruntime(false)).binary("/bin", &Binary::program("tritonserver").kernels(OLD_CODE));
    assert_quiet(&image.set("Cmd", json!(["sh"])), "A100");
}

#[test]
fn an_image_with_no_python_is_judged_by_its_program() {
    let server = Binary::program("llama-server").runpath("$ORIGIN");
    let backend = Binary::library("libggml-cuda.so").kernels("13.5-sm_86").needs("libcuda.so.1");
    let image = TestImage::debian()
        .remove("/usr/bin")
        .binary("/app", &server)
        .binary("/app", &backend)
        .binary("/bin", &Binary::program("tini"));
    let image = image.set("Cmd", json!(["tini", "--", "/app/llama-server"]));
    assert_findings(&image, "T4, 580", "error no-kernel-for-gpu", &["libggml-cuda.so"]);
    assert_quiet(&image, "L4, 580");
}

#[test]
fn a_script_that_cannot_be_followed_gets_the_benefit_of_the_doubt() {
    let image = torch_image().script("#!/bin/sh\nexport LD_LIBRARY_PATH=$(find-driver)\nexec \"$@\"\n");
    assert_findings(&image, "A100, 550, gke", "warning driver-not-on-path", &["only running it"]);
}
