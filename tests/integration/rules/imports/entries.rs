//! Where the imports start.

use serde_json::json;

use crate::support::image::SITE;
use crate::support::*;

/// An image with runners, in which each of the team's modules fails to import.
fn with_runners() -> TestImage {
    let mut image = TestImage::debian();
    for runner in [
        "uvicorn",
        "gunicorn",
        "torchrun",
        "accelerate",
        "deepspeed",
        "celery",
    ] {
        let script = format!("#!/usr/bin/python3\nfrom {runner} import main\nmain()\n");
        image = image
            .pip(
                &Wheel::new(runner, "1.0")
                    .file(&format!("{runner}/__init__.py"), "def main(): pass"),
            )
            .file(&format!("/usr/local/bin/{runner}"), script);
    }
    let long_path = "#!/bin/sh\n'''exec' /usr/bin/python3 \"$0\" \"$@\"\n' '''\nimport gone\n";
    image
        .step("COPY . /app")
        .file("/app/train.py", "import gone")
        .file("/app/api/__init__.py", "")
        .file("/app/api/web.py", "import gone")
        .file("/app/api/fine.py", "app = 1")
        .file(
            "/app/api/__main__.py",
            "if __name__ == '__main__':\n    import gone",
        )
        .file("/srv/other.py", "import gone")
        .file("/usr/local/bin/tool", "#!/usr/bin/env python3\nimport gone")
        .file("/usr/local/bin/long", long_path)
        .set("WorkingDir", json!("/app"))
}

#[test]
fn each_kind_of_entry_is_followed() {
    let cases = [
        ("a script", "python3 -u train.py"),
        (
            "a script after an option's value",
            "python3 -W ignore /srv/other.py",
        ),
        ("a module", "python3 -m api.web"),
        ("a package", "python3 -um api"),
        ("text", "python3 -c 'import os; import gone'"),
        ("a console script", "tool"),
        ("a console script with a long path", "long"),
        ("a shell", "sh -c 'cd /srv && exec python3 other.py'"),
        ("uvicorn", "uvicorn --host 0.0.0.0 api.web:app"),
        (
            "uvicorn's folder",
            "python3 -m uvicorn --app-dir=/srv other:app",
        ),
        (
            "gunicorn",
            "gunicorn -b unix:socket -k uvicorn.workers.UvicornWorker 'api.web:create()'",
        ),
        (
            "torchrun",
            "torchrun --nproc_per_node 8 train.py --config other.py",
        ),
        ("torchrun's module", "torchrun --standalone -m api.web"),
        (
            "accelerate",
            "accelerate launch --num_processes=2 /srv/other.py",
        ),
        ("deepspeed", "deepspeed --num_gpus 2 train.py"),
        ("celery", "celery -A api.web.app worker"),
    ];
    each_case(cases, |command| {
        let image = with_runners().file(&format!("{SITE}/uvicorn/__main__.py"), "");
        assert_findings(
            &image.runs(command),
            "",
            "error import-fails",
            &["No module named 'gone'"],
        );
    });
    assert_quiet(&with_runners().runs("uvicorn api.fine:app"), "");
    let misnamed = with_runners().runs("uvicorn api.fine:application");
    assert_findings(
        &misnamed,
        "",
        "error import-fails",
        &["no attribute 'application'"],
    );
}

#[test]
fn code_that_may_arrive_later_is_no_error() {
    let importing = || TestImage::debian().app("import plugin");
    let cases = [
        (
            "a volume on the path",
            importing()
                .env("PYTHONPATH", "/plugins")
                .set("Volumes", json!({"/plugins": {}})),
        ),
        (
            "a volume over the code",
            importing().set("Volumes", json!({"/app": {}})),
        ),
        (
            "an empty working folder",
            TestImage::debian()
                .folder("/code", 0o755)
                .set("WorkingDir", json!("/code"))
                .runs("python3 -m service"),
        ),
        (
            "an install at start",
            importing()
                .binary("/usr/bin", &Binary::program("pip"))
                .script("#!/bin/sh\npip install plugin\nexec \"$@\"\n"),
        ),
        (
            "an install by the code",
            TestImage::debian().app("import os\nos.system('pip install plugin')\nimport plugin"),
        ),
        (
            "a folder that the code adds",
            TestImage::debian().app("import sys\nsys.path.append('/mnt/code')\nimport plugin"),
        ),
        (
            "an archive on the path",
            importing()
                .file("/deps.zip", "PK")
                .env("PYTHONPATH", "/deps.zip"),
        ),
    ];
    each_case(cases, |image| assert_quiet(&image, ""));
    let absent = |command: &str| TestImage::debian().runs(command);
    assert_findings(
        &absent("python3 -m service"),
        "",
        "warning import-fails",
        &["a volume may bring service"],
    );
    assert_findings(
        &absent("python3 -m vllm.serve"),
        "",
        "error import-fails",
        &["'vllm'"],
    );
    let unknown_path = importing().script("#!/bin/sh\nexport PYTHONPATH=$(mystery)\nexec \"$@\"\n");
    assert_findings(&unknown_path, "", "warning import-fails", &["PYTHONPATH"]);
}

#[test]
fn an_editable_install_is_followed() {
    let finder = "import sys\nMAPPING: dict[str, str] = {'mine': '/src/lib/mine'}\ndef install():\n    sys.meta_path.append(1)\n";
    let wheel = Wheel::new("mine", "1.0")
        .file("__editable___mine_finder.py", finder)
        .file(
            "__editable__.mine-1.0.pth",
            "import __editable___mine_finder; __editable___mine_finder.install()",
        );
    let image = TestImage::debian()
        .pip(&wheel)
        .file("/src/lib/mine/__init__.py", "import gone");
    let texts = ["/app/main.py:1 -> /src/lib/mine/__init__.py:1"];
    assert_findings(&image.app("import mine"), "", "error import-fails", &texts);
}

#[test]
fn a_framework_is_imported_whatever_the_entry_does() {
    let torch = torch("2.5.1", "12.2", OLD_CODE)
        .requires("sympy>=1")
        .file("torch/__init__.py", "import sympy");
    let image = TestImage::debian().pip(&torch);
    let texts = [
        "import torch -> torch/__init__.py:1",
        "torch 2.5.1 requires sympy>=1",
    ];
    assert_findings(&image, "", "error import-fails", &texts);
    assert_findings(&image.app("print(1)"), "", "error import-fails", &texts);
}

#[test]
fn inspect_says_why_a_module_is_imported_and_which_copy_wins() {
    let image = TestImage::debian()
        .pip(&Wheel::new("outer", "1.0").file("outer/__init__.py", "\nimport inner, gone"))
        .pip(&Wheel::new("inner", "2.0").file("inner.py", ""))
        .file("/app/inner.py", "")
        .app("import outer");
    let workspace = Workspace::with(&image);
    let texts = [
        "imported by /app/main.py:1 -> outer/__init__.py:2",
        "comes too late",
        "it is /app/inner.py",
    ];
    workspace.run("inspect image --why inner").expect(0, &texts);
    workspace
        .run("inspect image --why gone")
        .expect(0, &["not there", "no file is found"]);
    let json = workspace.lint("inspect image --why outer").json();
    assert_eq!(json["modules"][0]["package"], "outer 1.0");
}
