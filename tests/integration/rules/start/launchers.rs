//! Programs that only run another.

use serde_json::json;

use super::*;

#[test]
fn the_program_behind_a_launcher_is_judged() {
    let cases = [
        ("tini", "tini -g -- /app/server"),
        ("timeout", "timeout --signal TERM -k5 1h /app/server"),
        ("stdbuf", "stdbuf -o L -eL /app/server"),
        ("env", "env -u A -C /app B=1 ./server"),
        ("env -S", "env -S '/app/server --port 80'"),
        ("numactl", "numactl --interleave=all -N 0 /app/server"),
        (
            "mpirun",
            "mpirun --allow-run-as-root -np 8 --mca btl ^openib -x A=1 /app/server",
        ),
        (
            "an option that the data lacks",
            "mpirun --novel value /app/server",
        ),
        (
            "setpriv",
            "setpriv --reuid=1000 --regid 1000 --init-groups /app/server",
        ),
        ("runuser", "runuser -u app -- /app/server"),
        ("su", "su - app -c 'cd /app && exec ./server'"),
        ("sudo", "sudo -EHu app /app/server"),
        ("gosu", "gosu app:app /app/server"),
    ];
    each_case(cases, |line| {
        let launcher = line.split(' ').next().unwrap();
        assert_reaches_server(&with_broken_server().program(launcher).command(line));
    });
}

#[test]
fn sudo_resets_the_library_path_and_the_search_path() {
    let image = needs_library_path()
        .program("sudo")
        .env("LD_LIBRARY_PATH", "/opt/cuda/lib");
    assert_decided(
        &image.clone().command(&format!("sudo -E {PYTHON_MAIN}")),
        FITS,
        "error library-missing",
    );
    assert_finds_library(
        &image
            .clone()
            .command(&format!("sudo LD_LIBRARY_PATH=/opt/cuda/lib {PYTHON_MAIN}")),
    );
    let keeping = image.file(
        "/etc/sudoers",
        "Defaults env_reset\nDefaults env_keep += \"LD_LIBRARY_PATH\"\n",
    );
    assert_finds_library(&keeping.command(&format!("sudo {PYTHON_MAIN}")));

    let image = with_venv("/v")
        .program("sudo")
        .env("PATH", "/v/bin:/usr/bin")
        .command("sudo python /app/main.py");
    assert_reaches_torch(
        &image
            .clone()
            .file("/etc/sudoers", "Defaults secure_path=\"/v/bin:/usr/bin\"\n"),
    );
    let run = Workspace::with(&image).lint("image");
    assert!(
        run.summary().contains("error entrypoint-broken"),
        "{}",
        run.summary()
    );
}

#[test]
fn supervisord_starts_what_its_configuration_lists() {
    let program = "[program:api]\ncommand=python3 main.py --port %(ENV_PORT)s ; the server\ndirectory=/app\n\
                   environment=A=\"b,c\",\n  LD_LIBRARY_PATH=\"/opt/cuda/lib\"\n\
                   [program:manual]\ncommand=python3 /app/main.py\nautostart=false\n";
    let image = needs_library_path()
        .file("/usr/bin/supervisord", "#!/usr/bin/python3\n")
        .file(
            "/etc/supervisor/supervisord.conf",
            "[supervisord]\nnodaemon=true\n[include]\nfiles = conf.d/*.conf\n",
        )
        .command("supervisord");
    assert_finds_library(
        &image
            .clone()
            .file("/etc/supervisor/conf.d/api.conf", program),
    );
    let without_path = image.file(
        "/etc/supervisor/conf.d/api.conf",
        program.replace("/opt/cuda", "/opt"),
    );
    assert_decided(&without_path, FITS, "error library-missing");
}

#[test]
fn a_project_tool_finds_its_environment() {
    let cases = [
        ("poetry in the project", ("poetry", "/app/.venv")),
        (
            "poetry's default",
            (
                "poetry",
                "/root/.cache/pypoetry/virtualenvs/demo-9TtSrW0h-py3.11",
            ),
        ),
        (
            "pipenv's default",
            ("pipenv", "/root/.local/share/virtualenvs/app-4PlAip0Q"),
        ),
        ("uv", ("uv", "/app/.venv")),
        ("pixi", ("pixi", "/app/.pixi/envs/default")),
        ("micromamba", ("micromamba", "/opt/mamba")),
    ];
    each_case(cases, |(tool, prefix)| {
        let image = with_venv(prefix)
            .program(tool)
            .env("MAMBA_ROOT_PREFIX", "/opt/mamba")
            .set("WorkingDir", json!("/app"));
        assert_reaches_torch(&image.command(&format!("{tool} run python main.py")));
    });
}

#[test]
fn a_launcher_can_be_added_as_data() {
    let image = needs_library_path()
        .program("wrap")
        .file("/etc/wrap.d/cuda.sh", EXPORT);
    let workspace = Workspace::with(&image.command(&format!("wrap -q 1 app {PYTHON_MAIN}")));
    let row = "{programs: [wrap], value_options: [-q], operands: 1, sets_user: true, sources: /etc/wrap.d/*.sh}";
    workspace
        .write("more.yaml", format!("version: 1\nlaunchers: [{row}]\n"))
        .write(".imagelint.yaml", "data: [more.yaml]\n");
    let run = workspace.lint(&format!("image {} --strict", flags(FITS)));
    assert_eq!((run.status, run.summary()), (0, String::new()));
}
