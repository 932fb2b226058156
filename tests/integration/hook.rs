use crate::support::*;

const GOOD: &str =
    "FROM ubuntu:22.04\nCOPY requirements.txt .\nRUN pip install -r requirements.txt\n";
const BAD_LINE: &str = "RUN DEBIAN_FRONTEND=noninteractive apt-get install -y nvidia-driver-450";

/// A clone in `work` with one commit pushed.
fn repository() -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        ".gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    );
    workspace
        .write("work/gpu/Dockerfile", GOOD)
        .write("work/gpu/requirements.txt", "torch==2.5.1\n")
        .write("work/.imagelint.yaml", "targets: {pool: {driver: 535}}");
    workspace
        .shell("git init --bare remote && cd work && git init && git remote add origin ../remote")
        .expect(0, &[]);
    push(&workspace, "git push -u origin main").expect(0, &[]);
    workspace
}

fn push(workspace: &Workspace, command: &str) -> Run {
    workspace.shell(&format!(
        "cd work && git add -A && git commit -q --allow-empty -m change && {command}"
    ))
}

#[test]
fn a_file_that_git_ignores_stops_no_push_from_a_worktree_or_of_another_branch() {
    let workspace = repository();
    let pushed = |commands: &str| workspace.shell(&format!("cd work && {commands}"));
    pushed("imagelint hook install && git worktree add -q -b model ../linked").expect(0, &[]);
    workspace
        .write("linked/.gitignore", "*.pt\n")
        .write("linked/gpu/Dockerfile", format!("{GOOD}COPY model.pt .\n"));
    pushed("cd ../linked && git add -A && git commit -qm model && git push origin model")
        .expect(0, &[]);
    pushed("git push origin model:other").expect(0, &[]);

    workspace.write("work/gpu/Dockerfile", format!("{GOOD}COPY model.pt .\n"));
    push(&workspace, "git push").expect(1, &["build-file-missing"]);
}

fn refuses_a_driver_and_lets_the_rest_through(workspace: &Workspace) {
    push(
        workspace.write("work/gpu/Dockerfile", format!("{GOOD}{BAD_LINE}\n")),
        "git push",
    )
    .expect(1, &["gpu/Dockerfile:4", BAD_LINE]);
    workspace
        .shell("cd work && git push origin HEAD:refs/heads/bad")
        .expect(1, &["driver-in-image"]);
    push(
        workspace.write("work/gpu/Dockerfile", format!("{GOOD}RUN true\n")),
        "git push",
    )
    .expect(0, &[]);
    push(
        workspace.write("work/gpu/Dockerfile", GOOD),
        "git push origin HEAD:refs/heads/new",
    )
    .expect(0, &[]);
    workspace
        .shell("cd work && git push origin :new")
        .expect(0, &["deleted"]);
}

#[test]
fn the_hook_refuses_a_push_that_adds_a_driver() {
    let workspace = repository();
    workspace
        .shell("cd work/gpu && imagelint hook install")
        .expect(0, &["pre-push"]);
    refuses_a_driver_and_lets_the_rest_through(&workspace);
}

#[test]
fn the_same_works_through_pre_commit() {
    if !has("pre-commit") {
        return;
    }
    let workspace = repository();
    workspace.write(
        "hooks/.pre-commit-hooks.yaml",
        std::fs::read(project().join(".pre-commit-hooks.yaml")).unwrap(),
    );
    workspace
        .shell("cd hooks && git init -q && git add . && git commit -qm hooks && git tag v1")
        .expect(0, &[]);
    let config = format!(
        "repos: [{{repo: '{}', rev: v1, hooks: [{{id: imagelint-system}}]}}]",
        workspace.path("hooks").display()
    );
    push(
        workspace.write("work/.pre-commit-config.yaml", config),
        "pre-commit install --hook-type pre-push && git push",
    )
    .expect(0, &[]);
    refuses_a_driver_and_lets_the_rest_through(&workspace);
    push(
        workspace.write("work/gpu/requirements.txt", "torch==2.11.0\n"),
        "git push",
    )
    .expect(1, &["gpu/requirements.txt:1"]);
}

#[test]
fn the_hook_fires_on_any_file_that_a_verdict_read() {
    let dockerfile = "FROM python:3.12\nWORKDIR /app\nCOPY . .\nRUN sh deps.sh\n";
    let cases = [
        (
            "a lock",
            ("svc/uv.lock", uv_lock("2.11.0"), "svc/uv.lock:12"),
        ),
        (
            "a script",
            (
                "svc/deps.sh",
                "pip install torch==2.11.0\n".into(),
                "svc/deps.sh:1",
            ),
        ),
        (
            "compose",
            (
                "compose.yaml",
                "services: {a: {build: {context: gpu, args: {MORE: torch==2.11.0}}}}".into(),
                "gpu/Dockerfile:5",
            ),
        ),
        (
            "the config",
            (
                ".imagelint.yaml",
                "targets: {pool: {driver: 470}}".into(),
                "svc/uv.lock:12",
            ),
        ),
    ];
    each_case(cases, |(file, text, place)| {
        let workspace = repository();
        workspace
            .write(
                "work/gpu/Dockerfile",
                format!("{GOOD}ARG MORE\nRUN pip install $MORE\n"),
            )
            .write("work/svc/Dockerfile", dockerfile)
            .write("work/svc/deps.sh", "uv sync --frozen\n")
            .write("work/svc/uv.lock", uv_lock("2.5.1"))
            .write(
                "work/cpu/Dockerfile",
                "FROM python:3.12\nRUN pip install jax==0.6.2\n",
            );
        push(&workspace, "imagelint hook install && git push").expect(0, &["pass: 3 inputs"]);
        // What is in the work tree does not count.
        let undo_and_push = "git checkout HEAD~ -- . && rm -f compose.yaml && git push";
        push(
            workspace.write(&format!("work/{file}"), text),
            undo_and_push,
        )
        .expect(1, &[place, "driver-too-old", "refused"]);
    });
}

#[test]
fn the_hook_and_git_lfs_both_get_the_refs() {
    if !has("git-lfs") {
        return;
    }
    let cases = [
        ("LFS first", "git lfs install && imagelint hook install"),
        (
            "imagelint first",
            "imagelint hook install && git lfs install --skip-repo",
        ),
    ];
    each_case(cases, |install| {
        let workspace = repository();
        workspace
            .shell(&format!("cd work && {install} && git lfs track '*.bin'"))
            .expect(0, &[]);
        push(workspace.write("work/weights.bin", "weights"), "git push").expect(0, &[]);
        workspace
            .shell("cat remote/lfs/objects/*/*/*")
            .expect(0, &["weights"]);
        push(
            workspace.write("work/gpu/requirements.txt", "torch==2.11.0\n"),
            "git push",
        )
        .expect(1, &["driver-too-old"]);
    });
    let workspace = repository();
    let there_and_back = "cd work && git lfs install && imagelint hook install && imagelint hook uninstall && git lfs install";
    workspace.shell(there_and_back).expect(0, &[]);
    assert!(
        !workspace
            .read("work/.git/hooks/pre-push")
            .contains("imagelint")
    );
}

#[test]
fn the_hook_reads_the_commits_and_only_what_they_affect() {
    let workspace = repository();
    push(
        workspace.write("work/old.Dockerfile", format!("FROM ubuntu\n{BAD_LINE}\n")),
        "git push && imagelint hook install",
    )
    .expect(0, &[]);
    push(
        workspace.write("work/README", "text"),
        &format!("echo '{BAD_LINE}' >> gpu/Dockerfile && git push && git checkout ."),
    )
    .expect(0, &[]);
    let unpushed_fix = "echo torch==2.5.1 > gpu/requirements.txt && git push";
    push(
        workspace.write("work/gpu/requirements.txt", "torch==2.11.0\n"),
        unpushed_fix,
    )
    .expect(1, &["gpu/requirements.txt:1", "driver-too-old"]);
}

#[test]
fn the_hook_lints_the_images_that_the_config_names() {
    let workspace = repository();
    torch_image().write(&workspace.path("image"));
    workspace.write(
        "work/.imagelint.yaml",
        "images: [../image]\ntargets: {pool: {driver: 470}}",
    );
    push(&workspace, "imagelint hook install && git push").expect(1, &["driver-too-old"]);
}

#[test]
fn installing_respects_hooks_path_and_other_peoples_hooks() {
    let workspace = repository();
    let hook = |command: &str| {
        workspace.shell(&format!(
            "cd work && git config core.hooksPath .githooks && imagelint hook {command}"
        ))
    };
    hook("install").expect(0, &[".githooks/pre-push"]);
    hook("install").expect(0, &[]);
    hook("uninstall").expect(0, &["removed"]);
    workspace.write("work/.githooks/pre-push", "theirs");
    hook("install").expect(2, &["left alone"]);
    hook("uninstall").expect(2, &["left alone"]);
    assert_eq!(workspace.read("work/.githooks/pre-push"), "theirs");
    workspace
        .run("hook install")
        .expect(2, &["inside a git repository"]);
}
