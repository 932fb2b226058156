//! A canary is planted in each place where a secret can stand, and then sought in all that a run puts out.

use std::fs;

use itertools::Itertools;

use crate::support::*;

const CANARY: &str = "Zq9xW7vKp3Lm8Rt2";
const FORMATS: [&str; 9] = [
    "text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html", "csv",
];
const TARGET: &str = "--gpu B200 --driver 580 --runtime docker";
const INSTALL: &str = "pip install torch==2.5.1";

/// In each list, `%` stands for the canary.
const COMMANDS: &[&str] = &[
    "export HF_TOKEN=%",
    "export DB_PASSWORD=\"${DB_PASSWORD:-%}\"",
    ": ${API_KEY:=%}",
    "export API_KEY=%$(date)",
    "export MYSQL_PWD=%",
    "export HF_TOKEN=\"$(echo %)\"",
    "[ \"$API_TOKEN\" != \"%\" ]",
    "wandb login %",
    "huggingface-cli login --token %",
    "docker login -u me -p % registry.example",
    "aws configure set aws_secret_access_key %",
    "curl -H \"X-Api-Key: %\" h",
    "curl -H 'Authorization: Bearer %' h",
    "curl -fsSu me:% h",
    "wget 'https://h.example/a?sig=%'",
    "git clone https://%@h.example/a",
    "python3 /app/main.py --api_key %",
    "echo root:% | chpasswd",
    "echo \"machine h login me password %\" >~/.netrc",
    "echo '{\"password\": \"%\"}' >c",
    "sshpass -p % scp a b",
    "mysql -p%",
    "poetry config http-basic.own me %",
    "npm config set //h/:_authToken %",
];
const OPTIONS: &[&str] = &[
    "-i https://me:%@h.example/simple",
    "-i https://h.example/%/whl/cu121",
    "--extra-index-url https://pypi.fury.io/%/org/",
    "--extra-index-url https://dl.cloudsmith.io/%/org/repo/python/simple/",
    "-f https://h.example/links?token=%",
    "--proxy me:%@proxy:3128",
    "git+https://oauth2:%@h.example/a.git",
];
const DECLARATIONS: &[&str] = &[
    "ENV API_TOKEN %",
    "ENV A=b DB_PASSWORD=%",
    "ARG PASSPHRASE='a %'",
    "LABEL api.key=%",
    "ENV https_proxy=me:%@proxy:3128",
];

fn planted(text: &str) -> String {
    text.replace('%', CANARY)
}

fn cached(workspace: &Workspace) -> String {
    let mut text = String::new();
    for entry in workspace
        .path(".cache/imagelint/facts")
        .read_dir()
        .into_iter()
        .flatten()
    {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        text += &String::from_utf8_lossy(&bytes);
    }
    text
}

/// Lints into every format, with the fullest log. `sign` shows that the run got as far as the secret.
#[track_caller]
fn assert_hidden(workspace: &Workspace, input: &str, sign: &str) {
    let outputs = FORMATS
        .map(|format| format!("-o {format}=out.{format}"))
        .join(" ");
    let run = workspace.run(&format!("{input} {TARGET} -vv {outputs}"));
    let mut texts = vec![run.stdout, run.stderr, cached(workspace)];
    texts.extend(
        FORMATS
            .iter()
            .filter_map(|format| fs::read_to_string(workspace.path(&format!("out.{format}"))).ok()),
    );
    let all = texts.join("\n");
    assert!(
        all.contains(sign),
        "`{sign}` is not in:\n{}",
        texts[..2].concat()
    );
    assert_no_canary(&all);
}

#[track_caller]
fn assert_no_canary(text: &str) {
    let around =
        |(at, _)| &text[text.floor_char_boundary(usize::saturating_sub(at, 80))..at + CANARY.len()];
    assert_eq!(
        text.match_indices(CANARY).map(around).collect_vec(),
        [""; 0]
    );
}

/// A build for each place, in a folder of its own.
fn repository() -> Workspace {
    let mut builds = Vec::new();
    for command in COMMANDS {
        builds.push((format!("RUN {command} && {INSTALL}\n"), String::new()));
        builds.push((format!("RUN {INSTALL} && \\\n  {command}\n"), String::new()));
        builds.push((
            "COPY x .\nRUN sh x\n".into(),
            format!("{command} && {INSTALL}\n"),
        ));
    }
    for option in OPTIONS {
        builds.push((format!("RUN {INSTALL} {option}\n"), String::new()));
        builds.push((
            "COPY x x.txt\nRUN pip install -r x.txt\n".into(),
            format!("torch==2.5.1\n{option}\n"),
        ));
    }
    for declaration in DECLARATIONS {
        builds.push((
            format!("{declaration}\nRUN {INSTALL}\n{declaration}\n"),
            String::new(),
        ));
    }
    let workspace = Workspace::new();
    for (number, (steps, file)) in builds.iter().enumerate() {
        workspace.write(
            &format!("r/{number}/Dockerfile"),
            planted(&format!("FROM python:3.11\n{steps}")),
        );
        workspace.write(&format!("r/{number}/x"), planted(file));
    }
    workspace
}

#[test]
fn no_secret_of_a_repository_is_reported() {
    assert_hidden(&repository(), "r", "no-kernel-for-gpu");
}

#[test]
fn a_patch_shows_no_secret_and_still_applies() {
    let workspace = repository();
    let run = workspace.run(&format!("fix r --diff -vv {TARGET}"));
    assert_no_canary(&(run.stdout.clone() + &run.stderr));
    workspace.write("patch", &run.stdout);
    workspace
        .shell(&format!(
            "cp -r r fixed; imagelint fix fixed {TARGET}; git apply patch && diff -r r fixed"
        ))
        .expect(0, &[]);
    assert_eq!(
        workspace.read("r/0/Dockerfile"),
        planted("FROM python:3.11\nRUN export HF_TOKEN=% && pip install torch==2.8.0\n")
    );
}

#[test]
fn a_patch_steers_no_terminal_and_no_workflow() {
    let workspace = Workspace::new();
    let text = "FROM python:3.11\nRUN pip install torch==2.5.1 # \x1b]0;title\x07\n";
    workspace.write("a/Dockerfile", text).write(
        "b\n::error::x/Dockerfile",
        "FROM python:3.11\nRUN pip install torch==2.5.1\n",
    );
    let patch = workspace
        .shell(&format!("CLICOLOR_FORCE=1 imagelint fix . --diff {TARGET}"))
        .stdout;
    assert!(
        !patch.contains('\x1b') && !patch.contains("\n::"),
        "{patch}"
    );
    workspace
        .write("patch", patch)
        .shell(&format!("git apply patch && imagelint . {TARGET}"))
        .expect(0, &[]);
    assert_eq!(
        workspace.read("a/Dockerfile"),
        text.replace("2.5.1", "2.8.0")
    );
}

#[test]
fn no_secret_of_an_image_is_reported_or_stored() {
    let script = planted(&format!(
        "#!/bin/sh\necho marker\n{}\nexec \"$@\"\n",
        COMMANDS.join("\n")
    ));
    let mut image = torch_image()
        .env("HF_TOKEN", CANARY)
        .set("Labels", serde_json::json!({"api.key": CANARY}));
    let files = [
        ("/app/.env", "DATABASE=%\n"),
        ("/root/.bashrc", "# my password is %\nwandb login %\n"),
        (
            "/etc/supervisor/supervisord.conf",
            "[inet_http_server]\npassword = %\n[program:a]\nenvironment=A=\"b\",API_KEY=\"%\"\n",
        ),
        (
            "/etc/apt/sources.list",
            "deb https://me:%@h.example/apt stable main\n",
        ),
        (
            "/app/main.py",
            "import os\nos.environ['HF_TOKEN'] = '%'\nAPI_KEY = '%'\nimport torch\n",
        ),
    ];
    for (path, text) in files {
        image = image.file(path, planted(text));
    }
    for step in COMMANDS
        .iter()
        .map(|command| format!("RUN {command}"))
        .chain(
            OPTIONS
                .iter()
                .map(|option| format!("RUN {INSTALL} {option}")),
        )
    {
        image = image.step(&planted(&step)).file("/tmp/a", "");
    }
    let workspace = Workspace::with(&image.script(&script));
    assert_hidden(&workspace, "image", "echo marker");
    assert_hidden(&workspace, "image --quick", "torch");
    assert_no_canary(&workspace.run("inspect image --format json").stdout);
}

#[test]
fn a_damaged_file_is_named_by_line_and_key_alone() {
    let service = "services:\n  a:\n    environment:\n      DB_PASSWORD: %\n";
    let pod = "apiVersion: v1\nkind: Secret\nstringData:\n  a: %\n";
    let cases = [
        (
            "compose.yaml",
            format!("{service}     build: .\n"),
            "line 5, at `build`",
        ),
        (
            "compose.yaml",
            format!("{service}---\nservices: [%\n"),
            "compose.yaml",
        ),
        ("compose.yaml", "services: %\n".into(), "compose.yaml"),
        (
            "compose.yaml",
            "services:\n  a:\n    extends: {file: private, service: a}\n".into(),
            "private",
        ),
        (
            "docker-bake.hcl",
            "variable \"A\" {\n  default = \"%\" oops\n}\n".into(),
            "line 2, at `default`",
        ),
        (
            "docker-bake.json",
            "{\"variable\": {\"A\": \"%\" oops}}".into(),
            "line 1",
        ),
        (
            ".imagelint.yaml",
            "dockerfiles:\n - {path: Dockerfile, args: {A: %}, oops: 1}\n".into(),
            "unknown field `oops`",
        ),
        (".imagelint.yaml", "fail_on: %\n".into(), "at `fail_on`"),
        (".imagelint.yaml", "strict: !% a\n".into(), "line 1"),
        ("pod.yaml", format!("{pod} b: [\n"), "pod.yaml"),
        (
            "pyproject.toml",
            "[project]\nname = \"%\" oops\n".into(),
            "pyproject.toml:2",
        ),
        (
            "environment.yml",
            "name: a\ndependencies: %\n".into(),
            "environment.yml:2",
        ),
        (
            "requirements.txt",
            format!(
                "torch @ https://aws:%{}@h/torch-2.5.1+cu121-cp311-cp311-linux_x86_64.whl\n",
                "A".repeat(1200)
            ),
            "no-kernel-for-gpu",
        ),
    ];
    for (name, text, sign) in cases {
        let workspace = Workspace::new();
        workspace
            .write("Dockerfile", "FROM python:3.11\n")
            .write("private", planted("[default]\nname = %\n"))
            .write(name, planted(&text));
        let is_found = name.contains("compose") || name.contains("bake") || name.starts_with('.');
        assert_hidden(&workspace, if is_found { "." } else { name }, sign);
    }
}

#[test]
fn the_first_run_deletes_the_entries_of_the_leaky_cache() {
    let workspace = Workspace::with(&torch_image());
    let entry = format!(".cache/imagelint/facts/{}", "a".repeat(64));
    workspace
        .write(&entry, planted("imagelint cache 1\n%"))
        .write(
            ".cache/imagelint/facts/CACHEDIR.TAG",
            "Signature: 8a477f597d28d172789f06886806bc55\n",
        );
    assert_hidden(&workspace, "image", "torch");
    assert!(!workspace.path(&entry).exists());
}
