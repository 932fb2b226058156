//! `--resolve`: the image that a Dockerfile would build, from the wheels on a stand-in index.

use crate::support::index::{Index, TestWheel};
use crate::support::server::{Registry, Server, answer};
use crate::support::{TestImage, Workspace, has, project};

const TARGET: &str = "--gpu A100 --driver 550 --runtime cdi";

/// `web` 2.0 imports a name that `tools` dropped in 3.0, and sets no upper limit on it.
fn index() -> Index {
    let tools = |version: &str, text: &str| {
        TestWheel::new("tools", version).file("tools/__init__.py", text)
    };
    let web = TestWheel::new("web", "2.0").requires("tools>=2").file(
        "web/__init__.py",
        "from tools import quote\ndef main(): pass\n",
    );
    let web = web.clone().file(
        &format!("{}/entry_points.txt", web.dist_info()),
        "[console_scripts]\nweb = web:main\n",
    );
    let kernels = std::fs::read(project().join("testdata/kernels/libkernels.so")).unwrap();
    let loader = "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), 'libkernels.so'))\n";
    let heron = TestWheel::new("heron", "1.0")
        .file("heron/__init__.py", loader)
        .file("heron/libkernels.so", kernels);
    let wheels = [
        web,
        heron,
        tools("2.2.0", "def quote(): pass\n"),
        tools("2.3.8", "def quote(): pass\n"),
        tools("3.0.0", ""),
        tools("3.1.9", ""),
    ];
    Index::start(&wheels.map(|wheel| ("simple", wheel)))
}

fn repository(index: &str, requirements: &str, app: &str) -> Workspace {
    let workspace = Workspace::new();
    let dockerfile = format!(
        "FROM python:3.11-slim\nENV PIP_INDEX_URL={index}\nWORKDIR /app\nCOPY . .\nRUN pip install -r requirements.txt\nCMD [\"python\", \"main.py\"]\n"
    );
    workspace
        .write("Dockerfile", dockerfile)
        .write("requirements.txt", requirements)
        .write("main.py", app);
    workspace.write(".dockerignore", ".cache\n");
    workspace
}

#[test]
fn a_dependency_that_has_moved_on_is_found_and_held_back() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(
        &index.address("simple"),
        "# the server\nweb==2.0\n",
        "import web\n",
    );
    assert_eq!(
        workspace.lint(&format!("Dockerfile {TARGET}")).outcome(),
        ""
    );
    assert!(
        index.server.requests.lock().unwrap().is_empty(),
        "only --resolve may ask an index"
    );

    let said = [
        "import-fails",
        "tools 3.1.9, which web 2.0 allows",
        "requirements.txt:2",
        "tools==2.3.8",
        "reading ",
    ];
    workspace
        .run(&format!("Dockerfile {TARGET} --resolve"))
        .expect(1, &said);
    workspace
        .run(&format!("fix . {TARGET} --resolve"))
        .expect(0, &[]);
    assert_eq!(
        workspace.read("requirements.txt"),
        "# the server\nweb==2.0\ntools==2.3.8\n"
    );
    assert_eq!(
        workspace
            .lint(&format!("Dockerfile {TARGET} --resolve"))
            .outcome(),
        ""
    );
}

#[test]
fn a_push_is_refused_where_the_config_resolves() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "web==2.0\n", "import web\n");
    workspace
        .write(".imagelint.yaml", "resolve: true\n")
        .write(".gitignore", "remote\n.cache\n");
    let commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    workspace
        .shell(&format!(
            "git init -q && git init -q --bare remote && {commit} && imagelint hook install"
        ))
        .expect(0, &[]);
    workspace
        .shell("git push ./remote HEAD:refs/heads/main")
        .expect(1, &["tools 3.1.9"]);
}

#[test]
fn a_wheel_is_fetched_once_for_every_repository() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(
        &index.address("simple"),
        "web==2.0\ntools==2.2.0\n",
        "import web\n",
    );
    let lint = || assert_eq!(workspace.lint("Dockerfile --resolve").outcome(), "");
    lint();
    assert_eq!(index.downloads().len(), 2);
    workspace.write("requirements.txt", "web==2.0\ntools==2.3.8\n");
    lint();
    assert_eq!(index.downloads()[2..], ["tools-2.3.8-py3-none-any.whl"]);
}

#[test]
fn a_package_that_is_in_no_table_is_judged_by_its_binaries() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "heron\n", "import heron\n");
    let outcome = |target: &str| {
        workspace
            .lint(&format!("Dockerfile --resolve {target}"))
            .outcome()
    };
    assert_eq!(
        outcome("--gpu A100 --driver 580 --runtime cdi"),
        "workload heron 1.0"
    );
    assert_eq!(outcome(TARGET), "workload heron 1.0, error driver-too-old");
}

#[test]
fn the_start_is_followed_through_a_console_script_in_a_virtual_environment() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = Workspace::new();
    let install = format!(
        "RUN python -m venv /env && /env/bin/pip install web -i {}",
        index.address("simple")
    );
    workspace.write("Dockerfile", format!("FROM python:3.11 AS build\n{install}\nFROM python:3.11-slim\nCOPY --from=build /env /env\nCMD [\"/env/bin/web\"]\n"));
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "error import-fails"
    );
}

#[test]
fn a_module_that_is_in_no_wheel_is_missing_unless_the_build_may_bring_it() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "tools\n", "import absent\n");
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "error import-fails"
    );
    workspace.write(
        "Dockerfile",
        workspace.read("Dockerfile") + "RUN git clone https://git.example/absent\n",
    );
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "undecided /app/main.py"
    );
}

#[test]
fn requirements_that_nothing_meets_fail_the_install() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "web==2.0\ntools<2\n", "");
    workspace
        .run("Dockerfile --resolve")
        .expect(1, &["install-fails", "tools"]);
}

#[test]
fn a_login_goes_to_its_index_and_into_no_report() {
    if !has("uv") {
        return;
    }
    let index = index();
    let host = index.server.host.clone();
    let guard = Server::start(move |request, _| match request.header("authorization") {
        // That is `me:canary-4711`.
        Some("Basic bWU6Y2FuYXJ5LTQ3MTE=") => request.forward(&host),
        _ => answer(401, &[], ""),
    });
    let workspace = repository(
        &format!("http://me:canary-4711@{}/simple", guard.host),
        "web\n",
        "import web\n",
    );
    let run = workspace
        .run("Dockerfile --resolve -vv")
        .expect(1, &["tools 3.1.9"]);
    assert!(!format!("{}{}", run.stdout, run.stderr).contains("canary-4711"));
}

#[test]
fn what_cannot_be_read_ends_the_run_with_its_cause() {
    if !has("uv") {
        return;
    }
    let index = index();
    let lint = |server: &Server, cause: &str| {
        let workspace = repository(&format!("http://{}/simple", server.host), "tools\n", "");
        workspace
            .shell("UV_HTTP_RETRIES=0 imagelint Dockerfile --resolve")
            .expect(2, &[cause]);
    };
    lint(&Server::start(|_, _| answer(500, &[], "")), "500");
    lint(&Server::start(|_, _| answer(403, &[], "")), "403");
    let host = index.server.host.clone();
    // The same length, with the wheel's own name changed inside it.
    let tampering = Server::start(move |request, _| {
        let mut bytes = request.forward(&host);
        if let Some(at) = bytes.windows(4).rposition(|magic| magic == b"PK\x01\x02") {
            bytes[at + 12] ^= 1;
        }
        bytes
    });
    lint(&tampering, "do not have the hash");

    let workspace = repository(&index.address("simple"), "tools\n", "");
    workspace
        .shell("PATH=$(dirname \"$(command -v imagelint)\") imagelint Dockerfile --resolve")
        .expect(2, &["pip install uv"]);
}

#[test]
fn debians_python_has_debians_folders() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = Workspace::new();
    let install = format!(
        "RUN apt-get install -y python3-pip && pip install --break-system-packages web tools==2.2.0 -i {}",
        index.address("simple")
    );
    let script = "/usr/local/lib/python3.11/dist-packages/web/__init__.py";
    workspace.write(
        "Dockerfile",
        format!("FROM debian:bookworm\n{install}\nCMD [\"python3\", \"{script}\"]\n"),
    );
    assert_eq!(workspace.lint("Dockerfile --resolve").outcome(), "");
}

#[test]
fn a_step_that_edits_the_packages_is_a_doubt() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "web\n", "import web\n");
    let edit = "RUN cp quote.py /usr/local/lib/python3.11/site-packages/web/\n";
    workspace.write("Dockerfile", workspace.read("Dockerfile") + edit);
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "warning import-fails, undecided cp"
    );
}

#[test]
fn an_imitated_system_has_no_symbol_of_a_gpu_package() {
    if !has("uv") {
        return;
    }
    let workspace = Workspace::new();
    workspace.write("call.c", "#include <stdio.h>\nint ncclGone(void);\nint call(void) { return puts(\"\") + ncclGone(); }\n");
    workspace
        .shell("gcc -shared -Wl,-soname,libnccl.so.2 -o libnccl.so.2 -x c /dev/null && gcc -shared -fPIC -o libcall.so call.c -Wl,--no-as-needed,-rpath,'$ORIGIN' libnccl.so.2")
        .expect(0, &[]);
    let loader =
        "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), 'libcall.so'))\n";
    let mut wheel = TestWheel::new("caller", "1.0").file("caller/__init__.py", loader);
    for name in ["libcall.so", "libnccl.so.2"] {
        wheel = wheel.file(
            &format!("caller/{name}"),
            std::fs::read(workspace.path(name)).unwrap(),
        );
    }
    let index = Index::start(&[("simple", wheel)]);
    repository(&index.address("simple"), "caller\n", "import caller\n")
        .run("Dockerfile --resolve")
        .expect(1, &["ncclGone"]);
}

#[test]
fn a_copied_script_keeps_its_line_ends_unless_the_build_may_cure_them() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "web\ntools<3\n", "import web\n");
    let start = workspace.read("Dockerfile") + "CMD [\"/app/start.sh\"]\n";
    let outcome = |line_end: &str, step: &str| {
        let script = ["#!/bin/sh", "exec python main.py", ""].join(line_end);
        workspace
            .write("start.sh", script)
            .write("Dockerfile", format!("{start}{step}"))
            .lint("Dockerfile --resolve")
            .outcome()
    };
    assert_eq!(outcome("\n", ""), "");
    assert_eq!(outcome("\r\n", ""), "error entrypoint-broken");
    assert_eq!(
        outcome("\r\n", "RUN dos2unix start.sh\n"),
        "undecided the container's start"
    );
}

#[test]
fn a_library_off_the_path_is_a_doubt_where_the_build_runs_ldconfig() {
    if !has("uv") {
        return;
    }
    let built = Workspace::new();
    built
        .shell("gcc -shared -Wl,-soname,libcublas.so.12 -o libcublas.so.12 -x c /dev/null && gcc -shared -o libcall.so -x c /dev/null -x none -Wl,--no-as-needed libcublas.so.12")
        .expect(0, &[]);
    let library = |name: &str| std::fs::read(built.path(name)).unwrap();
    let loader =
        "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), 'libcall.so'))\n";
    let caller = TestWheel::new("caller", "1.0")
        .file("caller/__init__.py", loader)
        .file("caller/libcall.so", library("libcall.so"));
    let holder =
        TestWheel::new("holder", "1.0").file("holder/libcublas.so.12", library("libcublas.so.12"));
    let index = Index::start(&[("simple", caller), ("simple", holder)]);
    let workspace = repository(
        &index.address("simple"),
        "caller\nholder\n",
        "import caller\n",
    );
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "error library-missing"
    );
    let step = "RUN ls -d /usr/local/lib/*/*/holder >/etc/ld.so.conf.d/pip.conf && ldconfig\n";
    workspace.write("Dockerfile", workspace.read("Dockerfile") + step);
    assert_eq!(
        workspace.lint("Dockerfile --resolve").outcome(),
        "undecided ldconfig"
    );
}

#[test]
fn a_health_check_is_followed() {
    if !has("uv") {
        return;
    }
    let index = index();
    let workspace = repository(&index.address("simple"), "web\ntools<3\n", "import web\n");
    let start = workspace.read("Dockerfile");
    let outcome = |check: &str| {
        workspace
            .write("Dockerfile", format!("{start}HEALTHCHECK {check}\n"))
            .lint("Dockerfile --resolve")
            .outcome()
    };
    assert_eq!(outcome("--interval=5s CMD python main.py"), "");
    assert_eq!(outcome("NONE"), "");
    for check in ["CMD python gone.py", r#"cmd ["python", "gone.py"]"#] {
        assert_eq!(outcome(check), "undecided the container's start");
    }
}

#[test]
fn setuptools_is_excused_only_where_python_may_come_with_it() {
    if !has("uv") {
        return;
    }
    let setuptools = TestWheel::new("setuptools", "84.0").file("setuptools/__init__.py", "");
    let server = TestWheel::new("server", "1.0").file("server.py", "import pkg_resources\n");
    let index = Index::start(&[("simple", setuptools), ("simple", server)]);
    let outcome = |requirements: &str| {
        repository(&index.address("simple"), requirements, "import server\n")
            .lint("Dockerfile --resolve")
            .outcome()
    };
    assert_eq!(outcome("server\nsetuptools==84.0\n"), "error import-fails");
    assert_eq!(outcome("server\n"), "undecided server");
    // pip keeps the one that is there, whichever that is.
    assert_eq!(outcome("server\nsetuptools\n"), "undecided server");

    let workspace = repository(&index.address("simple"), "server\n", "import server\n");
    let dockerfile = workspace.read("Dockerfile");
    for (tag, expected) in [
        ("3.12-slim", "error import-fails"),
        ("3.13.1", "error import-fails"),
        ("3.12.2-slim", "undecided server"),
    ] {
        workspace.write("Dockerfile", dockerfile.replace("3.11-slim", tag));
        assert_eq!(workspace.lint("Dockerfile --resolve").outcome(), expected);
    }
}

#[test]
fn an_absent_script_is_a_finding_where_nothing_unseen_could_bring_it() {
    let Some(registry) = Registry::start().filter(|_| has("uv")) else {
        return;
    };
    let index = index();
    let base = registry.push("base:1", &TestImage::debian());
    let workspace = repository(&index.address("simple"), "web\ntools<3\n", "import web\n");
    let start = workspace
        .read("Dockerfile")
        .replace("python:3.11-slim", &base);
    let outcome = |rest: &str| {
        workspace
            .write("Dockerfile", format!("{start}{rest}\n"))
            .lint("Dockerfile --resolve --pull-base")
            .outcome()
    };
    assert_eq!(outcome("CMD python3 main.py"), "");
    // As in a built image, the container's own script may still come from a volume.
    assert_eq!(
        outcome("CMD python3 mian.py"),
        "warning entrypoint-broken, undecided the container's start"
    );
    let check = "CMD python3 main.py\nHEALTHCHECK CMD python3 gone.py";
    assert_eq!(outcome(check), "error entrypoint-broken");
    assert_eq!(
        outcome(&format!("ADD code.tar .\n{check}")),
        "undecided the container's start"
    );
}
