//! `imagelint fix`: the edits, and the care with which files are written.

mod grammar;
mod harmless;
mod oracle;
mod world;

use crate::support::*;

const FOR_BOTH: &str = "--gpu V100,B200 --driver 580";
const FOR_GKE: &str = "--gpu L4 --driver 535 --runtime gke";

/// Fixes a folder with these files, which must then pass `--strict` and need no second fix.
#[track_caller]
fn assert_fixes(files: &[(&str, &str, &str)], flags: &str) {
    let workspace = Workspace::new();
    for (name, before, _) in files {
        workspace.write(name, before);
    }
    let input = files[0].0;
    workspace
        .run(&format!("fix {input} {flags}"))
        .expect(0, &["changed"]);
    workspace
        .run(&format!("{input} {flags} --strict"))
        .expect(0, &[]);
    workspace
        .run(&format!("fix {input} {flags}"))
        .expect(0, &["no file needs a change"]);
    for (name, _, after) in files {
        assert_eq!(workspace.read(name), *after);
    }
}

#[test]
fn dockerfiles_are_edited_in_place() {
    let cases = [
        (
            "companions move together, for both GPUs",
            (
                "FROM python:3.11\nRUN pip install torch==2.5.1 torchvision==0.20.1 torchaudio==2.5.1\n",
                "FROM python:3.11\nRUN pip install torch==2.8.0 torchvision==0.23.0 torchaudio==2.8.0\n",
                FOR_BOTH,
            ),
        ),
        (
            "the holder of the pin moves, and so does a pin in its way",
            (
                "FROM nvidia/cuda:12.8.1-devel-ubuntu24.04\nRUN pip install vllm==0.6.6.post1 transformers==4.47.1\n",
                "FROM nvidia/cuda:12.8.1-devel-ubuntu24.04\nRUN pip install vllm==0.12.0 'transformers>=4.56.0,<5'\n",
                "--gpu B200 --driver 580",
            ),
        ),
        (
            "a variable goes before the command and its comment",
            (
                "FROM python:3.12-slim\nRUN pip install torch==2.11.0\n\n# serve\nCMD [\"python\"]",
                "FROM python:3.12-slim\nRUN pip install --extra-index-url https://download.pytorch.org/whl/cu129 torch==2.11.0+cu129\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64\n\n# serve\nCMD [\"python\"]",
                FOR_GKE,
            ),
        ),
        (
            "a path keeps its entries, in the stage that is built",
            (
                "FROM python:3.12 AS app\nENV LD_LIBRARY_PATH=/opt/lib\nRUN pip install torch==2.5.1\n\nFROM app AS test\n",
                "FROM python:3.12 AS app\nENV LD_LIBRARY_PATH=/opt/lib\nRUN pip install torch==2.5.1\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:$LD_LIBRARY_PATH\n\nFROM app AS test\n",
                "--gpu L4 --driver 535 --runtime gke --stage app",
            ),
        ),
        (
            "a driver among other packages",
            (
                "FROM nvidia/cuda:12.4.1-base-ubuntu22.04\nRUN apt-get install -y git nvidia-driver-535 curl && pip install torch==2.5.1\n",
                "FROM nvidia/cuda:12.4.1-base-ubuntu22.04\nRUN apt-get install -y git curl && pip install torch==2.5.1\n",
                "--gpu L4 --driver 550",
            ),
        ),
        (
            "drivers on lines of their own",
            (
                "FROM python:3.12\nRUN pip install torch==2.5.1\nRUN apt-get install -y \\\n  nvidia-utils-535 \\\n  git \\\n  nvidia-driver-535=535.1-0\nUSER 1000\n",
                "FROM python:3.12\nRUN pip install torch==2.5.1\nRUN apt-get install -y \\\n  git\nUSER 1000\n",
                "--gpu L4 --driver 550",
            ),
        ),
        (
            "a version in an argument",
            (
                "FROM python:3.11\nARG TORCH=2.5.1\nRUN pip install \"torch==${TORCH}\" torchaudio==$TORCH\n",
                "FROM python:3.11\nARG TORCH=2.8.0\nRUN pip install \"torch==${TORCH}\" torchaudio==$TORCH\n",
                FOR_BOTH,
            ),
        ),
        (
            "a range, with the name before it too",
            (
                "FROM python:3.11\nRUN echo torch && uv pip install --system 'Torch >=2.4, <2.6'\n",
                "FROM python:3.11\nRUN echo torch && uv pip install --system 'Torch==2.8.0'\n",
                FOR_BOTH,
            ),
        ),
        (
            "a mirror of the framework's index",
            (
                "FROM python:3.11\nRUN pip install torch==2.5.1+cu121 torchvision --index-url https://mirror.example/whl/cu121\n",
                "FROM python:3.11\nRUN pip install torch==2.8.0+cu128 torchvision==0.23.0 --index-url https://mirror.example/whl/cu128\n",
                FOR_BOTH,
            ),
        ),
        (
            "a base image that holds the framework",
            (
                "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime\n",
                "FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime\n",
                FOR_BOTH,
            ),
        ),
        (
            "every stage on a CUDA base moves",
            (
                "FROM nvidia/cuda:12.8.1-devel-ubuntu22.04 AS b\nFROM nvidia/cuda:12.8.1-base-ubuntu22.04\nCOPY --from=b /a /a\nRUN pip install torch==2.5.1\n",
                "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04 AS b\nFROM nvidia/cuda:12.4.1-base-ubuntu22.04\nCOPY --from=b /a /a\nRUN pip install torch==2.5.1\n",
                "--gpu rtx4090 --driver 550 --runtime docker",
            ),
        ),
        (
            "a GPU build uncovers the driver's path",
            (
                "FROM python:3.11\nRUN pip install jax==0.6.2\n",
                "FROM python:3.11\nRUN pip install 'jax[cuda12]==0.6.2'\nENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64\n",
                FOR_GKE,
            ),
        ),
    ];
    each_case(cases, |(before, after, flags)| {
        assert_fixes(&[("Dockerfile", before, after)], flags)
    });
}

#[test]
fn lists_of_packages_are_edited_in_place() {
    let dockerfile = "FROM python:3.11\nCOPY . .\nRUN pip install -r requirements.txt\n";
    let cases = [
        (
            "requirements",
            vec![
                ("Dockerfile", dockerfile, dockerfile),
                (
                    "requirements.txt",
                    "# torch==1.0\nwheel\nTorch == 2.5.1  # fast\ntorchvision>=0.20,<0.21 ; sys_platform == 'linux'\n",
                    "# torch==1.0\nwheel\nTorch==2.8.0  # fast\ntorchvision==0.23.0 ; sys_platform == 'linux'\n",
                ),
            ],
        ),
        (
            "requirements by themselves",
            vec![("requirements.txt", "torch==2.5.1", "torch==2.8.0")],
        ),
        (
            "a project",
            vec![(
                "pyproject.toml",
                "[project]\nname = \"a\"\ndependencies = [\"torch==2.5.1\", 'torchvision (>=0.20,<0.21)'] # all\n",
                "[project]\nname = \"a\"\ndependencies = [\"torch==2.8.0\", 'torchvision==0.23.0'] # all\n",
            )],
        ),
        (
            "Poetry's tables",
            vec![(
                "pyproject.toml",
                "[tool.poetry.dependencies]\ntorch = \"~2.5\"\ntorchvision = { version = \"0.20.1\", optional = false }\n",
                "[tool.poetry.dependencies]\ntorch = \"2.8.0\"\ntorchvision = { version = \"0.23.0\", optional = false }\n",
            )],
        ),
    ];
    each_case(cases, |files| assert_fixes(&files, FOR_BOTH));
}

#[test]
fn a_file_stays_as_it_was_saved() {
    let utf16 = |text: &str| {
        [0xfeff]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let path = "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64";
    let crlf = "FROM python:3.12\r\nRUN pip install torch==2.11.0\r\n";
    let crlf_fixed = format!(
        "FROM python:3.12\r\nRUN pip install --extra-index-url https://download.pytorch.org/whl/cu129 torch==2.11.0+cu129\r\n{path}\r\n"
    );
    let cases = [
        (
            "a mark and CRLF",
            (
                format!("\u{feff}{crlf}").into_bytes(),
                format!("\u{feff}{crlf_fixed}").into_bytes(),
            ),
        ),
        ("UTF-16", (utf16(crlf), utf16(&crlf_fixed))),
        (
            "a comment in Latin-1, and mixed ends",
            (
                [b"# caf\xe9\n", crlf.as_bytes()].concat(),
                [b"# caf\xe9\n", crlf_fixed.as_bytes()].concat(),
            ),
        ),
    ];
    each_case(cases, |(before, after)| {
        let workspace = Workspace::new();
        workspace
            .write("real", before)
            .shell("chmod 640 real && ln -s real Dockerfile")
            .expect(0, &[]);
        workspace
            .run(&format!("fix Dockerfile {FOR_GKE}"))
            .expect(0, &[]);
        assert_eq!(std::fs::read(workspace.path("real")).unwrap(), after);
        workspace
            .shell("test -L Dockerfile && stat -c %a real && ls -A | wc -l")
            .expect(0, &["640\n2"]);
    });
}

#[test]
fn the_diff_is_a_patch_and_nothing_is_written() {
    let workspace = Workspace::new();
    let before = "FROM python:3.12\r\nRUN pip install torch==2.11.0";
    workspace
        .write("app/Dockerfile", before)
        .run(&format!("fix . --diff {FOR_GKE} > patch"))
        .expect(0, &["would change"]);
    assert_eq!(workspace.read("app/Dockerfile"), before);
    workspace
        .shell(&format!(
            "git apply patch && imagelint . --strict {FOR_GKE}"
        ))
        .expect(0, &[]);
}

#[test]
fn all_files_are_written_or_none() {
    let workspace = Workspace::new();
    let dockerfile = "FROM python:3.12\nCOPY . .\nRUN pip install -r requirements.txt\n";
    workspace.write("Dockerfile", dockerfile).write(
        "requirements.txt",
        format!("torch==2.11.0\n#{}\n", "-".repeat(9000)),
    );
    // As on a full disk, the larger file cannot be written.
    let script = format!("trap '' XFSZ; ulimit -f 8; imagelint fix Dockerfile {FOR_GKE}");
    workspace
        .shell(&script)
        .expect(2, &["requirements.txt", "no file was changed"]);
    assert_eq!(workspace.read("Dockerfile"), dockerfile);
    workspace.shell("ls -A | wc -l").expect(0, &["2"]);
}

#[test]
fn the_next_run_clears_up_after_one_that_was_killed() {
    let workspace = Workspace::new();
    workspace.write(
        "Dockerfile",
        format!(
            "FROM python:3.12\nRUN pip install torch==2.5.1\n#{}\n",
            "-".repeat(9000)
        ),
    );
    // The signal for a file that grows too large ends the process in the middle of a write.
    workspace
        .shell(&format!(
            "(ulimit -c 0; ulimit -f 8; imagelint fix . {FOR_GKE}); ls -A"
        ))
        .expect(0, &[".imagelint-journal"]);
    let run = workspace
        .shell(&format!("imagelint fix . {FOR_GKE} >&2 && ls -A"))
        .expect(0, &["changed Dockerfile"]);
    assert_eq!(run.stdout, "Dockerfile\n");
}

#[test]
fn a_lock_file_is_never_edited() {
    let uv_lock = "version = 1\nrequires-python = \">=3.11\"\n\n[[package]]\nname = \"a\"\nversion = \"1\"\nsource = { virtual = \".\" }\n\
        dependencies = [{ name = \"torch\" }]\n\n[[package]]\nname = \"torch\"\nversion = \"2.5.1\"\nsource = { registry = \"https://index.example/simple\" }\n";
    let project = "[project]\nname = \"a\"\nversion = \"1\"\ndependencies = [\"torch==2.5.1\"]\n";
    let workspace = Workspace::new();
    workspace
        .write(
            "Dockerfile",
            "FROM python:3.11\nCOPY . .\nRUN uv sync --frozen\n",
        )
        .write("uv.lock", uv_lock)
        .write("pyproject.toml", project);
    for change in ["changed pyproject.toml", "no file needs a change"] {
        workspace
            .run(&format!("fix . {FOR_BOTH}"))
            .expect(1, &[change, "run: uv lock --upgrade-package torch==2.8.0"]);
        assert_eq!(workspace.read("uv.lock"), uv_lock);
        assert_eq!(
            workspace.read("pyproject.toml"),
            project.replace("2.5.1", "2.8.0")
        );
    }
}

#[test]
fn what_cannot_be_fixed_is_left_and_listed() {
    let compiled = "# This file was autogenerated by uv\ntorch==2.5.1\n";
    let cases = [
        (
            "no release for both",
            (
                "RUN pip install torch==2.5.1",
                "--gpu P100,B200 --driver 580",
                "build 2 images",
            ),
        ),
        (
            "a compiled list",
            (
                "COPY . .\nRUN pip install -r requirements.txt",
                FOR_BOTH,
                "compile it again",
            ),
        ),
        (
            "an extension that cannot follow",
            (
                "RUN pip install torch==2.5.1 torchtext==0.18.0",
                FOR_BOTH,
                "torchtext 0.18.0 holds torch",
            ),
        ),
        (
            "an argument from outside",
            (
                "ARG T=2.5.1\nRUN pip install torch==$T",
                "--gpu B200 --driver 580 --build-arg T=2.5.1",
                "comes from outside the build's files",
            ),
        ),
        (
            "a path that is not plain",
            (
                "RUN pip install torch==2.5.1\nENV LD_LIBRARY_PATH=\"/s/stubs:/a;b`c`\"\nRUN ln -s /s/stubs/libcuda.so /s/stubs/libcuda.so.1",
                "--gpu T4 --driver 550",
                "driver-stub-loaded",
            ),
        ),
    ];
    each_case(cases, |(steps, flags, reason)| {
        let workspace = Workspace::new();
        let dockerfile = format!("FROM python:3.11\n{steps}\n");
        workspace
            .write("Dockerfile", &dockerfile)
            .write("requirements.txt", compiled);
        workspace
            .run(&format!("fix Dockerfile {flags}"))
            .expect(1, &["left", reason]);
        assert_eq!(workspace.read("Dockerfile"), dockerfile);
        assert_eq!(workspace.read("requirements.txt"), compiled);
    });
}

#[test]
fn a_shared_list_is_not_changed_at_another_builds_cost() {
    let workspace = Workspace::new();
    let dockerfile = "FROM python:3.11\nCOPY . .\nRUN pip install -r requirements.txt\n";
    workspace
        .write("new.Dockerfile", dockerfile)
        .write("old.Dockerfile", dockerfile)
        .write("requirements.txt", "torch==2.5.1\n");
    workspace.write(".imagelint.yaml", "targets:\n  new: {gpu: B200, driver: '580'}\n  old: {gpu: P100, driver: '580'}\n\
        dockerfiles:\n  - {path: new.Dockerfile, targets: [new]}\n  - {path: old.Dockerfile, targets: [old]}\n");
    workspace
        .run("fix .")
        .expect(1, &["would harm another build"]);
    assert_eq!(workspace.read("requirements.txt"), "torch==2.5.1\n");
}

#[test]
fn only_files_can_be_fixed() {
    let workspace = Workspace::with(&torch_image());
    workspace.run("fix image").expect(2, &["not a Dockerfile"]);
    workspace
        .run("fix absent")
        .expect(2, &["there is no file or folder `absent`"]);
}
