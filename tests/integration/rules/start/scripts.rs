//! Entry scripts.

use serde_json::json;

use super::*;

#[test]
fn the_arguments_decide_which_branch_runs() {
    let cases = [
        (
            "an option means the default program",
            r#"if [ "${1#-}" != "$1" ]; then set -- absent "$@"; fi"#,
            PYTHON_MAIN,
        ),
        (
            "the same in bash's words",
            r#"[ "${1:0:1}" = - ] && set -- python3 "$@""#,
            "-u /app/main.py",
        ),
        (
            "a default command",
            "if [ $# -eq 0 ]; then set -- absent; fi",
            PYTHON_MAIN,
        ),
        (
            "named modes",
            r#"case "$1" in serve) set -- python3;; worker) set -- absent;; esac"#,
            "serve",
        ),
        (
            "a word that is shifted away",
            r#"if [ "$1" = run ]; then shift; fi"#,
            "run python3",
        ),
        (
            "options in a loop",
            r#"while [[ $1 == --* ]]; do case $1 in --token=*) shift;; *) shift 2;; esac; done"#,
            "--n 1 python3",
        ),
        (
            "getopts",
            "while getopts vp: o; do :; done; shift $((OPTIND - 1))",
            "-v -p 80 python3",
        ),
        (
            "a first word that is no program",
            r#"command -v "$1" >/dev/null || set -- python3 "$@""#,
            "/app/absent.py -h",
        ),
    ];
    let image = base().pip(&torch("2.5.1", "12.2", OLD_CODE)).entry(
        "/app/absent.py",
        tar::EntryType::Regular,
        0o644,
        b"import torch",
    );
    each_case(
        cases.map(|(name, body, command)| (name, (body, command))),
        |(body, command)| {
            assert_reaches_torch(
                &image
                    .clone()
                    .bash(&format!("{body}\nexec \"$@\""))
                    .command(command),
            );
        },
    );
}

#[test]
fn the_program_that_a_script_picks_is_judged() {
    let cases = [
        (
            "by case",
            "case $1 in serve) exec /app/server;; *) exec \"$@\";; esac",
        ),
        (
            "by if",
            "if [ \"$1\" = serve ]; then exec /app/server; fi\nexec \"$@\"",
        ),
        ("beside the script", "exec \"$(dirname \"$0\")/app/server\""),
        (
            "after entering the script's folder",
            "cd \"$(dirname \"$(readlink -f \"${BASH_SOURCE[0]}\")\")\"\nexec ./app/server",
        ),
        ("in the working folder", "cd /app\nexec $PWD/server"),
        (
            "from an array",
            "command=(/app/server --port 80)\ncommand+=(\"$@\")\nexec \"${command[@]}\"",
        ),
        (
            "by eval",
            "line=\"/app/server --threads $(nproc)\"\neval \"exec $line\"",
        ),
        (
            "in a function",
            "main() { local program=/app/server; \"$program\" \"$@\"; }\nmain \"$@\"",
        ),
        (
            "before a last message",
            "/app/server | tee /tmp/log\necho done",
        ),
        (
            "in a restart loop",
            "while true; do /app/server; sleep 5; done",
        ),
        (
            "as a background job",
            "trap 'kill $pid' TERM\n/app/server &\npid=$!\nwait $pid",
        ),
        (
            "after waiting for a service",
            "set -e\nuntil (echo > /dev/tcp/db/5432); do sleep 1; done\nexec /app/server",
        ),
        (
            "after demanding variables",
            "set -u\n: \"${MODEL:?}\"\n[ -n \"${PORT:-}\" ] || exit 1\nexec /app/server \"$MODEL\"",
        ),
        (
            "from a script that it writes",
            "cat > /tmp/run <<EOF\n#!/bin/sh\nexec /app/server\nEOF\nchmod +x /tmp/run\n/tmp/run",
        ),
    ];
    each_case(cases, |body| {
        assert_reaches_server(&with_broken_server().bash(body).command("serve"))
    });
}

#[test]
fn the_environment_that_a_script_enters_is_judged() {
    let cases = [
        (
            "activated from the script's folder",
            "cd \"$(dirname \"$0\")\"\nsource opt/venv/bin/activate\nexec \"$@\"",
        ),
        (
            "put on PATH from the working folder",
            "cd /opt\nexport PATH=\"$(pwd)/venv/bin:$PATH\"\nexec \"$@\"",
        ),
        (
            "the first that exists",
            "for v in /venv /opt/venv; do [ -d $v ] && { . $v/bin/activate; break; }; done\nexec \"$@\"",
        ),
        (
            "by a folder of scripts",
            "for f in /entry.d/*.sh; do . \"$f\"; done\nexec \"$@\"",
        ),
        ("by a script on PATH", "source enter.sh\nexec \"$@\""),
        (
            "in a background job",
            "/opt/venv/bin/python /app/main.py &\nexec sleep infinity",
        ),
        (
            "before a shell that stays",
            "/opt/venv/bin/python /app/main.py\nexec bash",
        ),
    ];
    let activate = ". /opt/venv/bin/activate\n";
    let image = with_venv("/opt/venv")
        .file("/entry.d/10.sh", activate)
        .file("/usr/local/bin/enter.sh", activate);
    each_case(cases, |body| {
        assert_reaches_torch(&image.clone().bash(body))
    });
}

#[test]
fn each_way_to_activate_conda_is_followed() {
    let cases = [
        (
            "conda.sh",
            ". /opt/conda/etc/profile.d/conda.sh\nconda activate ml",
        ),
        (
            "the hook",
            "eval \"$(/opt/conda/bin/conda shell.bash hook)\"\nconda activate ml",
        ),
        (
            "the hook as `conda init` writes it",
            "s=\"$('/opt/conda/bin/conda' 'shell.bash' 'hook' 2> /dev/null)\"\nif [ $? -eq 0 ]; then eval \"$s\"; fi\nconda activate ml",
        ),
        ("activate with a name", "source /opt/conda/bin/activate ml"),
        (
            "conda's own folder",
            "PATH=$PATH:/opt/conda/bin\n. \"$(conda info --base)/etc/profile.d/conda.sh\"\nconda activate ml",
        ),
        (
            "micromamba",
            "eval \"$(micromamba shell hook --shell=bash)\"\nmicromamba activate /opt/conda/envs/ml",
        ),
        (
            "conda run",
            ". /opt/conda/etc/profile.d/conda.sh\nconda run --no-capture-output -n ml \"$@\"; exit",
        ),
    ];
    each_case(cases, |body| {
        assert_reaches_torch(&with_conda().bash(&format!("set -e\n{body}\nexec \"$@\"")))
    });
}

#[test]
fn each_way_to_set_the_library_path_is_followed() {
    let cases = [
        (
            "the working folder",
            "cd /opt/cuda\nexport LD_LIBRARY_PATH=$PWD/lib",
        ),
        (
            "a default for a variable that is set",
            "if [ -z \"$ROOT\" ]; then ROOT=/usr; fi\nexport LD_LIBRARY_PATH=$ROOT/lib",
        ),
        (
            "an assigned default",
            ": \"${CUDA:=/opt/cuda}\"\nexport LD_LIBRARY_PATH=$CUDA/lib",
        ),
        ("set -a", "set -a\n. /app/.env\nset +a"),
        ("xargs", "export $(grep -v '^#' /app/.env | xargs)"),
        (
            "a loop that reads",
            "while IFS== read -r name value; do [[ $name =~ ^[A-Z] ]] && export \"$name=$value\"; done < /app/.env",
        ),
        (
            "a function",
            "add() { export LD_LIBRARY_PATH=\"$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"; }\nadd /opt/cuda/lib",
        ),
        (
            "a subshell's change is lost",
            "export LD_LIBRARY_PATH=/opt/cuda/lib\n(unset LD_LIBRARY_PATH; true)",
        ),
        (
            "a pattern",
            "for d in /opt/*/lib; do LD_LIBRARY_PATH=$d:$LD_LIBRARY_PATH; done\nexport LD_LIBRARY_PATH",
        ),
        (
            "find",
            "export LD_LIBRARY_PATH=$(dirname $(find /opt -name 'libcudart.so*' | head -1))",
        ),
        (
            "the machine",
            "[ \"$(uname -m)\" = x86_64 ] && export LD_LIBRARY_PATH=/opt/cuda/lib",
        ),
        ("a fragment with no extension", ". /app/settings"),
        ("ldconfig with a folder", "ldconfig /opt/cuda/lib"),
        (
            "a new file for ldconfig",
            "echo /opt/cuda/lib > /etc/ld.so.conf.d/cuda.conf\nldconfig",
        ),
        (
            "the same through sudo",
            "echo /opt/cuda/lib | sudo tee -a /etc/ld.so.conf.d/cuda.conf\nsudo ldconfig",
        ),
        (
            "a new link",
            "ln -s /opt/cuda/lib /tmp/lib\nexport LD_LIBRARY_PATH=/tmp/lib",
        ),
    ];
    let image = needs_library_path()
        .env("ROOT", "/opt/cuda")
        .program("sudo")
        .file(
            "/app/.env",
            "# settings\nPORT=80\nDATABASE=postgres://db/app\nLD_LIBRARY_PATH=/opt/cuda/lib\n",
        )
        .file("/app/settings", format!("umask 022\n{EXPORT}"))
        .file("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
        .folder("/etc/ld.so.conf.d", 0o755);
    assert_decided(&image, FITS, "error library-missing");
    each_case(cases, |body| {
        assert_finds_library(&image.clone().bash(&format!("{body}\nexec \"$@\"")))
    });
}

#[test]
fn ldconfig_can_put_the_driver_on_the_path() {
    let image = torch_image()
        .program("sudo")
        .file("/etc/ld.so.conf", "/usr/local/nvidia/lib64\n")
        .set("User", json!("app"));
    assert_quiet(
        &image.clone().bash("sudo ldconfig\nexec \"$@\""),
        "A100, 550, gke",
    );
    assert_findings(
        &image.bash("ldconfig\nexec \"$@\""),
        "A100, 550, gke",
        "error driver-not-on-path",
        &[],
    );
}

#[test]
fn an_entry_script_that_sources_a_folder_of_parts_is_read_for_what_it_does() {
    let entry = r#"#!/bin/bash
shopt -s nullglob extglob
here="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
declare -a parts=("${here}/entrypoint.d"/*@(.txt|.sh))
for part in "${parts[@]}"; do
  case "${part}" in *.txt) cat "${part}";; *.sh) source "${part}";; esac
done
if [[ $# -eq 0 ]]; then exec /bin/bash; else exec "$@"; fi
"#;
    let check = "if [[ -z $(ldconfig -p | grep libcuda.so.1) || ! -e /dev/nvidiactl ]]; then export CPU_ONLY=1; fi\n";
    let image = needs_library_path()
        .file("/opt/nvidia/nvidia_entrypoint.sh", entry)
        .file("/opt/nvidia/entrypoint.d/10-banner.txt", "CUDA")
        .file("/opt/nvidia/entrypoint.d/50-check.sh", check)
        .set("Entrypoint", json!(["/opt/nvidia/nvidia_entrypoint.sh"]));
    assert_decided(&image, FITS, "error library-missing");
    assert_finds_library(&image.file("/opt/nvidia/entrypoint.d/90-path.sh", EXPORT));
}

#[test]
fn of_several_gpu_programs_that_a_script_picks_by_the_gpu_any_fit_counts() {
    let router = |name: &str, kernels: &str| Binary::program(name).kernels(kernels);
    let image = base()
        .binary("/usr/local/bin", &router("router-70", "12.2-sm_70"))
        .binary("/usr/local/bin", &router("router-90", "12.2-sm_90"))
        .bash("cap=$(nvidia-smi --query-gpu=compute_cap --format=csv)\nif [ \"$cap\" = 7.0 ]; then exec router-70; else exec router-90; fi");
    assert_decided(&image, "V100, 535, docker", "");
    assert_decided(&image, "H100, 535, docker", "");
    let run = Workspace::with(&image).lint("image --gpu A100 --driver 535");
    assert!(
        run.summary().starts_with("error no-kernel-for-gpu"),
        "{}",
        run.stdout
    );
}
