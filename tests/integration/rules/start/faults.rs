//! Containers that stop before their program runs, and which program counts.

use serde_json::json;
use tar::EntryType;

use super::*;

#[test]
fn each_way_that_an_entry_program_cannot_start_is_named() {
    let starting = |line: &str| TestImage::debian().command(line);
    let script = |text: &str| TestImage::debian().script(text);
    let in_root = starting("/root/tool")
        .binary("/root", &Binary::program("tool"))
        .folder("/root", 0o700);
    let dash = |line: &str| {
        starting(&format!("sh -c '{line}'"))
            .binary("/bin", &Binary::program("dash"))
            .link("/bin/sh", "dash")
    };
    let login = starting("bash -lc serve")
        .file("/v/bin/serve", "#!/usr/bin/python3\n")
        .env("PATH", "/v/bin:/usr/bin:/bin");
    let cases = [
        (
            "a name that is nearly right",
            (starting("python"), "start `python3` instead"),
        ),
        (
            "a missing file",
            (starting("/usr/bin/gone"), "does not exist"),
        ),
        (
            "a dangling link",
            (
                starting("/bin/tool").link("/bin/tool", "/opt/tool"),
                "is a link to /opt/tool",
            ),
        ),
        (
            "Windows line ends",
            (script("#!/bin/sh\r\nexec \"$@\"\r\n"), "CRLF"),
        ),
        (
            "a missing interpreter",
            (script("#!/bin/zsh\n"), "the interpreter /bin/zsh"),
        ),
        (
            "the same through env",
            (script("#!/usr/bin/env ruby\n"), "`ruby` is not on PATH"),
        ),
        (
            "no first line",
            (script("exec \"$@\"\n"), "exec format error"),
        ),
        (
            "a wrong mode",
            (
                starting("/run.sh").entry("/run.sh", EntryType::Regular, 0o644, b"#!/bin/sh\n"),
                "chmod a+rx /run.sh",
            ),
        ),
        (
            "a missing loader",
            (TestImage::debian().remove("/lib64"), "ld-linux-x86-64.so.2"),
        ),
        (
            "a closed folder",
            (in_root.clone().set("User", json!("app")), "mode 700"),
        ),
        (
            "an unlisted user",
            (
                TestImage::debian().set("User", json!("nobody")),
                "unable to find user",
            ),
        ),
        (
            "a missing last command",
            (
                script("#!/bin/sh\nset -e\necho starting\nserver\n"),
                "`server` is not on PATH",
            ),
        ),
        (
            "a missing system script",
            (
                starting("bash /usr/local/bin/run.sh"),
                "/usr/local/bin/run.sh does not exist",
            ),
        ),
        (
            "source in dash",
            (
                dash("source /v/bin/activate && python3").venv("/v"),
                "write `.` for `source`",
            ),
        ),
        (
            "an array in dash",
            (dash("a=(1 2); python3"), "bash's syntax"),
        ),
        (
            "a profile that resets PATH",
            (
                login.file("/etc/profile", "export PATH=/usr/bin:/bin\n"),
                "`serve` is not on PATH",
            ),
        ),
    ];
    each_case(cases, |(image, text)| {
        assert_findings(&image, "", "error entrypoint-broken", &[text])
    });
    assert_quiet(&in_root, "");
}

#[test]
fn a_fault_that_a_volume_or_the_run_may_mend_is_a_warning() {
    let cases = [
        (
            "a script for bash",
            (base().command("bash /app/strat.sh"), "/app/strat.sh"),
        ),
        (
            "a script for Python",
            (base().command("python3 -u /app/mian.py"), "/app/mian.py"),
        ),
        (
            "a script to source",
            (
                base().bash("set -e\nsource /venv/bin/activate\nexec \"$@\""),
                "/venv/bin/activate",
            ),
        ),
        (
            "a program on one path",
            (
                base().bash("nvidia-smi && exec absent\nexec \"$@\""),
                "`absent`",
            ),
        ),
        (
            "an unset library path",
            (
                base().bash("set -u\nexport LD_LIBRARY_PATH=/a:$LD_LIBRARY_PATH\nexec \"$@\""),
                "is not set",
            ),
        ),
    ];
    each_case(cases, |(image, text)| {
        assert_findings(&image, "", "warning entrypoint-broken", &[text])
    });
}

#[test]
fn code_that_arrives_in_a_volume_is_fine() {
    assert_quiet(
        &TestImage::debian().set("Cmd", json!(["/workspace/train.sh"])),
        "",
    );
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
fn a_script_that_goes_on_is_not_blamed() {
    let cases = [
        (
            "a function",
            "log() { echo $1; }\nlog starting\nexec \"$@\"",
        ),
        (
            "a failure that is provided for",
            "pushd /usr\nmissing || true\nexec -- \"$@\"",
        ),
        (
            "an unknown search path",
            "export PATH=$(find-folder):$PATH\nexec server",
        ),
        (
            "a program that it installs",
            "python3 -m pip install server\nexec server",
        ),
        (
            "a folder from a volume",
            "set -e\ncd /workspace\nexec \"$@\"",
        ),
    ];
    each_case(cases, |body| {
        assert_quiet(&TestImage::debian().bash(body), "")
    });
    assert_quiet(&TestImage::debian().set("Entrypoint", json!([""])), "");
}

#[test]
fn a_server_on_the_path_counts_beside_a_cpu_framework() {
    let image = TestImage::debian()
        .pip(&onnxruntime(false))
        .binary("/bin", &Binary::program("tritonserver").kernels(OLD_CODE));
    assert_quiet(&image.set("Cmd", json!(["sh"])), "A100");
}

#[test]
fn an_image_with_no_python_is_judged_by_its_program() {
    let server = Binary::program("llama-server").runpath("$ORIGIN");
    let backend = Binary::library("libggml-cuda.so")
        .kernels("13.5-sm_86")
        .needs("libcuda.so.1");
    let image = TestImage::debian()
        .remove("/usr/bin")
        .binary("/app", &server)
        .binary("/app", &backend)
        .binary("/bin", &Binary::program("tini"));
    let image = image.set("Cmd", json!(["tini", "--", "/app/llama-server"]));
    assert_findings(
        &image,
        "T4, 580",
        "error no-kernel-for-gpu",
        &["libggml-cuda.so"],
    );
    assert_quiet(&image, "L4, 580");
}

#[test]
fn a_script_that_cannot_be_followed_gets_the_benefit_of_the_doubt() {
    let image =
        torch_image().script("#!/bin/sh\nexport LD_LIBRARY_PATH=$(find-driver)\nexec \"$@\"\n");
    assert_findings(
        &image,
        "A100, 550, gke",
        "warning driver-not-on-path",
        &["only running it"],
    );
}
