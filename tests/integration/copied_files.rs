//! A `COPY` of a file that the context lacks. What counts rests on git, so these are no pages.

use crate::support::*;

/// Lints a checkout whose Dockerfile has a step, once a script has added to it and all is staged.
fn lint(step: &str, script: &str, flags: &str) -> Run {
    let workspace = Workspace::new();
    workspace
        .write(
            "Dockerfile",
            format!("FROM python:3.12\nCOPY src /src\n{step}\n"),
        )
        .write("src/serve.py", "")
        .shell(&format!("git init -q && {script} && git add -A"))
        .expect(0, &[]);
    workspace.run(&format!("./Dockerfile -v {flags}"))
}

#[test]
fn a_file_that_nothing_supplies_stops_the_build() {
    let cases = [
        ("COPY app.py .", "true", "git neither has nor ignores it"),
        (
            "COPY src/app.py src/serve.py /app/",
            "true",
            "has no `src/app.py`",
        ),
        (
            r#"ADD ["my app.py", "/app/"]"#,
            "true",
            "has no `my app.py`",
        ),
        ("COPY Src/Serve.py .", "true", "write it as src/serve.py"),
        ("COPY src /app 2>/dev/null || true", "true", "has no `||`"),
        (
            "COPY src/serve.py .",
            "echo src > .dockerignore",
            "leaves it out",
        ),
    ];
    for (step, script, text) in cases {
        lint(step, script, "").expect(1, &["build-file-missing", text]);
    }
}

#[test]
fn a_file_that_may_be_supplied_is_an_assumption() {
    let submodule = "git update-index --add --cacheinfo 160000,$(printf 1%.0s $(seq 40)),vendor && mkdir vendor";
    let cases = [
        ("COPY weights.pt .", "echo '*.pt' > .gitignore"),
        ("COPY models /models", "echo models/ > .gitignore"),
        ("COPY models /models", "echo 'models/*' > .gitignore"),
        (
            "COPY list.txt .",
            "echo 'all: ; poetry export -o list.txt' > Makefile",
        ),
        (
            "COPY out/server .",
            "mkdir -p .github/workflows && echo 'run: go build -o out' > .github/workflows/a.yml",
        ),
        ("COPY vendor/setup.py .", submodule),
        (
            "COPY ComfyUI /app",
            "echo 'Clone ComfyUI first.' > README.md",
        ),
        ("COPY weights /w", "echo 'weights/*.pt' > .gitignore"),
        ("COPY uv.lock .", "true"),
        (
            "COPY model.bin .",
            "mkdir dockerfiles && echo 'wget $AT/model.bin' > dockerfiles/build.sh",
        ),
        (
            "COPY src/serve.py .",
            "echo src > .dockerignore && touch .containerignore",
        ),
        (
            "COPY src/serve.py .",
            "echo src > .dockerignore && echo 'all: ; cp gpu.ignore .dockerignore' > Makefile",
        ),
        ("COPY link .", "ln -s nowhere link"),
        // The build may be given `src` as its context.
        ("COPY serve.py .", "true"),
    ];
    for (step, script) in cases {
        lint(step, script, "").expect(0, &["which its context lacks here"]);
    }
}

#[test]
fn a_named_context_is_the_only_one() {
    lint("COPY serve.py .", "true", "--context .").expect(1, &["has no `serve.py`"]);
}

#[test]
fn what_need_not_be_there_is_not_looked_for() {
    for step in [
        "COPY *.lock .",
        "ARG NAME=app.py\nCOPY $NAME .",
        "ADD https://files.example/app.py .",
        "COPY <<EOF /app.py\nEOF",
        "COPY app.py .\nFROM python:3.12",
    ] {
        let run = lint(step, "true", "").expect(0, &[]);
        assert!(!run.stdout.contains("context lacks"), "{step}");
    }
}

#[test]
fn a_dockerfile_outside_a_checkout_may_have_been_taken_from_its_project() {
    Workspace::new()
        .write("Dockerfile", "FROM python:3.12\nCOPY app.py .\n")
        .run("./Dockerfile -v")
        .expect(0, &["the build is given app.py"]);
}

#[test]
fn a_guessed_context_may_not_be_the_one_that_is_meant() {
    for steps in ["COPY upstream.py .", "COPY start.sh .\nCOPY weights.pt ."] {
        let workspace = Workspace::new();
        workspace
            .write("docker/Dockerfile", format!("FROM python:3.12\n{steps}\n"))
            .write("docker/start.sh", "")
            .write(".gitignore", "/*.pt\n")
            .shell("git init -q && git add -A")
            .expect(0, &[]);
        workspace
            .run("docker/Dockerfile -v")
            .expect(0, &["the build is given"]);
    }
}
