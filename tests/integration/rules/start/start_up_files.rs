//! What a shell reads before its script, and activate scripts.

use super::*;

#[test]
fn a_shell_reads_the_files_of_its_mode_and_no_others() {
    let cases = [
        (
            "/etc/profile for a login",
            ("/etc/profile", "bash -lc", "bash -c"),
        ),
        (
            "profile.d for a login",
            ("/etc/profile.d/cuda.sh", "sh -lc", "sh -c"),
        ),
        (
            "the user's profile",
            (
                "/root/.bash_profile",
                "bash --login -c",
                "bash --noprofile -lc",
            ),
        ),
        (
            "bash.bashrc when interactive",
            ("/etc/bash.bashrc", "bash -ic", "bash -c"),
        ),
        (
            ".bashrc when interactive",
            ("/root/.bashrc", "bash -i -c", "bash -lc"),
        ),
        ("BASH_ENV for bash", ("/etc/for-bash", "bash -c", "sh -c")),
        (
            "ENV for an interactive sh",
            ("/etc/for-sh", "sh -ic", "sh -c"),
        ),
    ];
    each_case(cases, |(file, reads, skips)| {
        let image = needs_library_path()
            .file(file, EXPORT)
            .env("BASH_ENV", "/etc/for-bash")
            .env("ENV", "/etc/for-sh");
        assert_finds_library(&image.clone().command(&format!("{reads} '{PYTHON_MAIN}'")));
        assert_decided(
            &image.command(&format!("{skips} '{PYTHON_MAIN}'")),
            FITS,
            "error library-missing",
        );
    });
}

#[test]
fn a_bashrc_that_returns_early_sets_nothing_for_a_script() {
    let bashrc = format!("case $- in *i*) ;; *) return;; esac\neval \"$(dircolors -b)\"\n{EXPORT}");
    let image = needs_library_path().file("/root/.bashrc", bashrc);
    assert_finds_library(&image.clone().command("bash"));
    assert_decided(
        &image.bash("source ~/.bashrc\nexec \"$@\""),
        FITS,
        "error library-missing",
    );
}

#[test]
fn an_activate_script_is_read_with_what_was_added_to_it() {
    let activate = r#"deactivate() { unset VIRTUAL_ENV; [ "${1-}" = keep ] || unset -f deactivate; hash -r 2>/dev/null; }
deactivate keep
VIRTUAL_ENV="$(dirname -- "$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")")"
if [ "$OSTYPE" = cygwin ]; then VIRTUAL_ENV=$(cygpath -u "$VIRTUAL_ENV"); fi
export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH"
"#;
    let image = torch_off_path("/v/lib/python3.11/site-packages").venv("/v");
    let image = image.command(&format!(
        "bash -c 'source /v/bin/activate && {PYTHON_MAIN}'"
    ));
    assert_decided(
        &image.clone().file("/v/bin/activate", activate),
        FITS,
        "error library-missing",
    );
    assert_finds_library(&image.file("/v/bin/activate", format!("{activate}{EXPORT}")));
}

#[test]
fn a_conda_environment_brings_its_own_variables() {
    let cases = [
        ("activate.d", ("/env/etc/conda/activate.d/cuda.sh", EXPORT)),
        (
            "env config vars",
            (
                "/env/conda-meta/state",
                r#"{"env_vars": {"LD_LIBRARY_PATH": "/opt/cuda/lib"}}"#,
            ),
        ),
    ];
    let image = torch_off_path("/env/lib/python3.11/site-packages")
        .python("/env", "3.11")
        .file("/env/conda-meta/history", "")
        .file(
            "/env/etc/conda/activate.d/compiler.sh",
            "eval \"$(describe-compiler)\"\n",
        )
        .bash("conda activate /env\nexec \"$@\"");
    each_case(cases, |(file, text)| {
        assert_finds_library(&image.clone().file(file, text))
    });
}
