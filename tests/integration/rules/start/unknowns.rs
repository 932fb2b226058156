//! What only running the container would tell.

use super::*;

/// The findings, and the reasons for what is undecided.
fn judge(image: &TestImage, target: &str) -> (String, String) {
    let run = Workspace::with(image).lint(&format!("image {}", flags(target)));
    (
        run.summary(),
        run.json()["results"][0]["undecided"].to_string(),
    )
}

#[test]
fn an_unknown_casts_no_doubt_on_other_variables() {
    let cases = [
        ("another variable", "export WORKERS=$(nproc)"),
        (
            "a test that changes nothing that matters",
            "if nvidia-smi >/dev/null; then export DEVICE=cuda; fi",
        ),
        (
            "a check that stops the script",
            "nvidia-smi >/dev/null || exit 1",
        ),
        ("a secret", "export HF_TOKEN=abc"),
        ("an env file with a secret", "set -a; . /app/.env; set +a"),
    ];
    let image = needs_library_path().file("/app/.env", "DATABASE=postgres://db/app\n");
    each_case(cases, |line| {
        assert_decided(
            &image.clone().bash(&format!("{line}\nexec \"$@\"")),
            FITS,
            "error library-missing",
        )
    });
}

#[test]
fn a_finding_that_rests_on_an_unknown_is_a_warning_that_says_why() {
    let cases = [
        (
            "an unknown value",
            (
                "export LD_LIBRARY_PATH=$(find-libraries)",
                "/start.sh line 2 runs `find-libraries`",
            ),
        ),
        (
            "unknown code",
            ("eval \"$(print-settings)\"", "print-settings"),
        ),
        (
            "a file from a volume",
            (". /config/env.sh", "/config/env.sh"),
        ),
    ];
    each_case(cases, |(line, reason)| {
        let image = needs_library_path().bash(&format!("{line}\nexec \"$@\""));
        assert_findings(&image, FITS, "warning library-missing", &[reason]);
    });
}

#[test]
fn what_holds_on_every_path_is_certain() {
    let both = "if nvidia-smi -L | grep -q H100; then export LD_LIBRARY_PATH=/a; else export LD_LIBRARY_PATH=/b; fi";
    let image = |line: &str| needs_library_path().bash(&format!("{line}\nexec \"$@\""));
    assert_eq!(judge(&image(both), FITS).0, "error library-missing");
    assert_eq!(
        judge(&image(&both.replace("/a;", "/opt/cuda/lib;")), FITS).0,
        "warning library-missing"
    );
}

#[test]
fn an_entry_that_is_not_followed_is_said_and_what_is_there_is_judged() {
    let venv_on_path = with_venv("/v").env("PATH", "/v/bin:/usr/bin:/bin");
    let cases = [
        (
            "an unknown launcher",
            (
                with_broken_server()
                    .program("novel")
                    .command("novel -x /app/server"),
                "library-missing",
            ),
        ),
        (
            "an unknown command",
            (
                venv_on_path.clone().bash("exec $(pick-program)"),
                "driver-too-old",
            ),
        ),
        (
            "a script that runs itself",
            (
                venv_on_path.clone().bash("exec /start.sh"),
                "driver-too-old",
            ),
        ),
        (
            "too many jobs",
            (
                venv_on_path
                    .clone()
                    .bash("for i in {1..999}; do python3 /app/main.py $i & done"),
                "driver-too-old",
            ),
        ),
        (
            "too much work",
            (venv_on_path.clone().bash("f() { f; }; f"), "driver-too-old"),
        ),
        (
            "supervisord with no configuration",
            (
                venv_on_path
                    .program("supervisord")
                    .command("supervisord -n"),
                "driver-too-old",
            ),
        ),
    ];
    each_case(cases, |(image, rule)| {
        let (findings, undecided) = judge(&image, TOO_OLD);
        assert!(findings.contains(rule), "{findings}");
        assert!(undecided.contains("not followed"), "{undecided}");
    });
}
