//! What a build is found to install: through its files, its indexes and its base image.

use crate::support::*;

const CU126: &str = "https://mirror.example/whl/cu126";
/// torch 2.5.1 has no code for it, and 2.8.0 has.
const BLACKWELL: &str = "B200, 580, cdi";
const NO_CODE: &str = "error no-kernel-for-gpu";
const MAY_LACK_CODE: &str = "warning no-kernel-for-gpu";

fn project_with(requirement: &str) -> String {
    format!("[project]\nname = \"heron\"\nversion = \"1\"\ndependencies = [\"{requirement}\"]\n")
}

pub fn uv_lock(version: &str) -> String {
    format!(
        "version = 1\nrequires-python = \">=3.11\"\n\n[[package]]\nname = \"heron\"\nversion = \"1\"\n\
         source = {{ virtual = \".\" }}\ndependencies = [{{ name = \"torch\" }}]\n\n[[package]]\nname = \"torch\"\n\
         version = \"{version}\"\nsource = {{ registry = \"https://index.example/simple\" }}\n"
    )
}

/// Files that each ask for torch 2.5.1.
fn context() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("pins.txt", "torch==2.5.1\n")
        .write("locked/pyproject.toml", project_with("torch"))
        .write("locked/uv.lock", uv_lock("2.5.1"))
        .write("stale/pyproject.toml", project_with("torch==2.8.0"))
        .write("stale/uv.lock", uv_lock("2.5.1"))
        .write("plain/pyproject.toml", project_with("torch==2.5.1"))
        .write(
            "old/setup.py",
            "NEEDS = [\n  'torch==2.5.1',  # why\n]\nsetup(name='a', install_requires=NEEDS)\n",
        )
        .write("deps.sh", "#!/bin/sh\nset -e\npip install \"torch==$1\"\n")
        .write("ignored/pins.txt", "torch==2.5.1\n")
        .write(".dockerignore", "ignored\n");
    workspace
}

fn summary(workspace: &Workspace, steps: &str, target: &str) -> String {
    let text = format!("FROM python:3.12 AS first\nWORKDIR /app\nCOPY . .\n{steps}\n");
    workspace
        .write("Dockerfile", text)
        .lint(&format!("Dockerfile {}", flags(target)))
        .summary()
}

#[test]
fn each_way_to_install_is_followed() {
    let next_stage = "FROM python:3.12\nCOPY --from=first";
    let cases = [
        ("a wrapper", ("RUN timeout 900 gosu app python -mpip --log /l install torch==2.5.1".into(), NO_CODE)),
        ("a called script", ("RUN ./deps.sh 2.5.1".into(), NO_CODE)),
        ("a file test", ("RUN if [ -f gone.txt ]; then pip install torch==2.8.0; else pip install -r pins.txt; fi".into(), NO_CODE)),
        ("a list through xargs", ("RUN cat pins.txt | xargs -n 1 pip install".into(), NO_CODE)),
        ("a list that sed edits", ("RUN sed -i s/2.5.1/2.8.0/ pins.txt\nRUN pip install -r pins.txt".into(), "")),
        ("a list that a program edits", ("RUN python fix.py pins.txt && pip install -r pins.txt".into(), "")),
        ("an ignored list", ("RUN pip install -r ignored/pins.txt".into(), "")),
        ("a constraint", ("RUN pip install -c pins.txt timm".into(), NO_CODE)),
        ("a project", ("RUN pip install -e plain/".into(), NO_CODE)),
        ("setup.py", ("RUN pip install ./old".into(), NO_CODE)),
        ("a lock", ("RUN cd locked && uv sync".into(), NO_CODE)),
        ("a stale lock", ("RUN cd stale && uv sync".into(), "")),
        ("a stale lock, frozen", ("RUN cd stale && uv sync --frozen".into(), NO_CODE)),
        ("a lock at the start", ("WORKDIR locked\nCMD [\"uv\", \"run\", \"main.py\"]".into(), NO_CODE)),
        ("an export", (format!("RUN cd locked && uv export > /r.txt\n{next_stage} /r.txt /\nRUN pip install -r /r.txt"), NO_CODE)),
        ("built wheels", (format!("RUN pip wheel -w /out -r pins.txt\n{next_stage} /out /w\nRUN pip install /w/*"), NO_CODE)),
        ("a prefix", (format!("RUN pip install --prefix /install -r pins.txt\n{next_stage} /install /usr/local"), NO_CODE)),
        ("a venv that stays behind", (format!("RUN cd locked && uv sync\n{next_stage} /app/deps.sh /"), "")),
        ("conda's CUDA", ("RUN conda install -y -c pytorch pytorch=2.4.1 pytorch-cuda=12.1".into(), NO_CODE)),
        ("conda-forge's CUDA", ("RUN mamba install -y pytorch-gpu=2.1.2 cudatoolkit=10.2".into(), "error cuda-too-old-for-gpu, warning conda-cuda-override-missing")),
    ];
    let workspace = context();
    each_case(cases, |(steps, expected): (String, &str)| {
        assert_eq!(summary(&workspace, &steps, BLACKWELL), expected);
    });
}

#[test]
fn an_install_changes_only_what_it_can_change() {
    let cases = [
        (
            "an unrelated package",
            ("pip install 'torch>=2' tqdm==4.66.1 flash-attn", NO_CODE),
        ),
        ("an upgrade of another", ("pip install -U timm", NO_CODE)),
        (
            "an unread list",
            ("pip install -r /elsewhere/more.txt", MAY_LACK_CODE),
        ),
        (
            "a pin after an unread list",
            (
                "pip install -r /elsewhere/more.txt && pip install torch==2.5.1",
                NO_CODE,
            ),
        ),
        (
            "a package that pins another torch",
            ("pip install vllm==0.24.0", ""),
        ),
        (
            "the same through an extra",
            ("pip install 'trl[vllm]==1.20.0'", ""),
        ),
        ("an unpinned companion", ("pip install torchvision", "")),
        (
            "a companion that suits it",
            ("pip install torchvision==0.20.1", NO_CODE),
        ),
    ];
    let workspace = context();
    each_case(cases, |(later, expected)| {
        assert_eq!(
            summary(
                &workspace,
                &format!("RUN pip install torch==2.5.1\nRUN {later}"),
                BLACKWELL
            ),
            expected
        );
    });
}

#[test]
fn a_range_is_judged_on_all_that_it_admits() {
    let cases = [
        (
            "all lack the code",
            ("'torch>=2.2,<2.7'", BLACKWELL, NO_CODE),
        ),
        (
            "all need a newer driver",
            (
                "'torch>=2.11'",
                "L4, 535",
                "error driver-too-old, note gpu-package-unpinned",
            ),
        ),
        (
            "only the newest fails",
            ("'torch>=2.8,<2.12'", "L4, 535", "warning driver-too-old"),
        ),
        ("only older ones fail", ("'torch>=2.2,<2.9'", BLACKWELL, "")),
        (
            "it has no end",
            ("'torch>=2.8'", "L4, 535", "note gpu-package-unpinned"),
        ),
        (
            "the index has ended",
            (
                "torch -i https://mirror.example/whl/cu121",
                BLACKWELL,
                NO_CODE,
            ),
        ),
        (
            "a companion holds it",
            ("torch torchvision==0.20.1", BLACKWELL, NO_CODE),
        ),
    ];
    each_case(cases, |(operands, target, expected)| {
        assert_dockerfile(
            &format!("FROM python:3.12\nRUN pip install {operands}\n"),
            target,
            expected,
        );
    });
    Workspace::new()
        .write(
            "Dockerfile",
            "FROM python:3.12\nRUN pip install 'torch>=2.8,<2.11'\n",
        )
        .run("Dockerfile --strict --gpu B200 --driver 580 --runtime cdi")
        .expect(0, &["judged and fine"]);
}

#[test]
fn every_setting_of_an_index_counts_for_its_own_installer() {
    let default = "error driver-too-old";
    let pip = "pip install torch==2.11.0";
    let cases = [
        (
            "pip config",
            (
                format!("RUN pip config set global.index-url {CU126}\nRUN {pip}"),
                "",
            ),
        ),
        (
            "pip.conf",
            (
                format!("COPY <<E /etc/pip.conf\n[global]\nindex-url = {CU126}\nE\nRUN {pip}"),
                "",
            ),
        ),
        (
            "uv's variable",
            (format!("ENV UV_DEFAULT_INDEX={CU126}\nRUN uv {pip}"), ""),
        ),
        (
            "uv.toml",
            (
                format!("RUN echo 'index-url = \"{CU126}\"' > uv.toml && uv {pip}"),
                "",
            ),
        ),
        (
            "pip's variable, under uv",
            (format!("ENV PIP_INDEX_URL={CU126}\nRUN uv {pip}"), default),
        ),
        (
            "a torch backend",
            (format!("RUN uv {pip} --torch-backend cu126"), ""),
        ),
        (
            "the automatic backend",
            (
                format!("RUN uv {pip} --torch-backend=auto"),
                "error cpu-only-build",
            ),
        ),
        (
            "a mirror",
            (
                format!("RUN {pip} -i https://mirror.example/simple"),
                default,
            ),
        ),
        (
            "an extra index that has it",
            (format!("RUN {pip} --extra-index-url {CU126}"), ""),
        ),
        (
            "an extra index that lacks it",
            (
                format!("RUN {pip} --extra-index-url https://mirror.example/whl/cu121"),
                default,
            ),
        ),
        (
            "another project's index",
            (
                format!("RUN {pip} --extra-index-url https://x.example/llama-cpp-python/whl/cu126"),
                default,
            ),
        ),
    ];
    each_case(cases, |(steps, expected)| {
        assert_dockerfile(
            &format!("FROM python:3.12\n{steps}\n"),
            "L4, 535, cdi",
            expected,
        );
    });
}

#[test]
fn a_base_image_is_known_by_its_name() {
    let cuda_13 = "nvidia/cuda:13.0.2-runtime-ubuntu24.04";
    let on_path =
        "nvidia/cuda:12.4.1-runtime-ubuntu22.04\nENV LD_LIBRARY_PATH=/usr/local/cuda/compat";
    let cases = [
        (
            "no driver path",
            (
                "nvidia/cuda:12.9.0-base-ubuntu22.04",
                "L4, 570, gke",
                "error driver-not-on-path",
            ),
        ),
        (
            "a driver that is too old",
            (cuda_13, "L4, 535, gke", "error driver-too-old"),
        ),
        ("its compat driver serves", (cuda_13, "L4, 535, docker", "")),
        ("a dropped GPU", (cuda_13, "V100, 580, cdi", NO_CODE)),
        (
            "a branch that it does not list",
            (
                "nvidia/cuda:12.6.3-base-ubuntu22.04",
                "L4, 545, docker",
                "error compat-driver-unusable, error driver-requirement-unmet",
            ),
        ),
        (
            "compat on a newer host",
            (on_path, "L4, 580, cdi", "error compat-driver-unusable"),
        ),
        (
            "NGC on Volta",
            (
                "nvcr.io/nvidia/pytorch:25.04-py3",
                "V100, 550, cdi",
                NO_CODE,
            ),
        ),
        (
            "NGC starts its own compat driver",
            (
                "nvcr.io/nvidia/pytorch:25.10-py3",
                "L4, 535, gke",
                "warning driver-too-old",
            ),
        ),
        (
            "vLLM for CUDA 13",
            (
                "vllm/vllm-openai:v0.21.0",
                "L4, 535, gke",
                "error driver-too-old",
            ),
        ),
        (
            "vLLM's tag for CUDA 12",
            ("vllm/vllm-openai:v0.21.0-cu129", "L4, 535, gke", ""),
        ),
        (
            "SGLang",
            ("lmsysorg/sglang:v0.5.1-cu126", BLACKWELL, NO_CODE),
        ),
        (
            "runpod",
            (
                "runpod/pytorch:1.0.2-cu1281-torch260-ubuntu2404",
                BLACKWELL,
                NO_CODE,
            ),
        ),
        (
            "a companion of the base",
            (
                "pytorch/pytorch:2.1.2-cuda11.8-cudnn8-runtime\nRUN pip install torchvision==0.16.2",
                "T4, 470, gke",
                "",
            ),
        ),
    ];
    each_case(cases, |(from, target, expected)| {
        assert_dockerfile(&format!("FROM {from}\n"), target, expected)
    });
}

#[test]
fn a_team_adds_its_own_bases_and_wheels() {
    let cases = [
        (
            "a base",
            "base_images: [{pattern: '^corp/ml:(.*)', like: 'python:3.12', packages: ['torch==${1}']}]",
        ),
        (
            "a base as instructions",
            "base_images: [{pattern: '^corp/ml:(.*)', implies: ['RUN pip install torch==$1']}]",
        ),
        (
            "wheels under a framework",
            "base_images: [{pattern: ^corp/ml, implies: [RUN pip install ours==1.0]}]\n\
             frameworks: [{name: ours, distributions: [ours], kernels: any, wheels: [{cuda: '12.4', code: sm_90}]}]",
        ),
    ];
    each_case(cases, |data| {
        let workspace = Workspace::new();
        workspace
            .write("data.yaml", data)
            .write(".imagelint.yaml", "data: [data.yaml]");
        let run = workspace
            .write("Dockerfile", "FROM corp/ml:2.5.1\n")
            .lint("Dockerfile --gpu B200");
        assert_eq!(run.summary(), NO_CODE);
    });
}

#[test]
fn a_finding_points_at_the_line_that_decided_it() {
    let cases = [
        ("a lock", ("RUN cd locked && uv sync", "locked/uv.lock:12")),
        (
            "an export of it",
            (
                "RUN cd locked && uv export -o /r.txt\nRUN pip install -r /r.txt",
                "locked/uv.lock:12",
            ),
        ),
        (
            "a project",
            ("RUN pip install ./plain", "plain/pyproject.toml:4"),
        ),
        (
            "a constraint",
            ("RUN pip install -c pins.txt torch", "pins.txt:1"),
        ),
        ("a script", ("RUN sh deps.sh 2.5.1", "deps.sh:3")),
    ];
    let workspace = context();
    each_case(cases, |(steps, place)| {
        summary(&workspace, steps, "");
        workspace.run("Dockerfile --gpu B200").expect(1, &[place]);
    });
}

#[test]
fn a_damaged_lock_is_undecided_at_its_line() {
    let whole = uv_lock("2.5.1");
    let cases = [
        (
            "a merge conflict",
            (
                whole.replace("name = \"torch\"\nv", "<<<<<<< HEAD\nv"),
                "uv.lock:11 is damaged",
            ),
        ),
        (
            "cut short",
            (
                whole[..whole.rfind("[[package]]").unwrap()].into(),
                "uv.lock:8 is damaged",
            ),
        ),
        ("empty", (String::new(), "uv.lock:1 is damaged")),
        (
            "of a later format",
            (
                whole.replacen("version = 1", "version = 2", 1),
                "version 2 of its format",
            ),
        ),
    ];
    let workspace = context();
    each_case(cases, |(text, said): (String, &str)| {
        summary(
            workspace.write("locked/uv.lock", text),
            "RUN cd locked && uv sync --frozen",
            "",
        );
        workspace
            .run("Dockerfile --strict --gpu B200")
            .expect(2, &["not fully judged", said]);
    });
}

#[test]
fn a_list_of_packages_is_an_input_of_its_own() {
    let workspace = context();
    workspace.write(
        "environment.yml",
        "channels: [pytorch]\ndependencies:\n  - pytorch=2.4.1\n  - pytorch-cuda=12.1\n",
    );
    let cases = [
        ("requirements", ("pins.txt", "pins.txt:1")),
        ("a lock", ("locked/uv.lock", "locked/uv.lock:12")),
        (
            "a project",
            ("plain/pyproject.toml", "plain/pyproject.toml:4"),
        ),
        (
            "a conda environment",
            ("environment.yml", "environment.yml:3"),
        ),
    ];
    each_case(cases, |(file, place)| {
        workspace
            .run(&format!("{file} --gpu B200"))
            .expect(1, &[place, "no-kernel-for-gpu"]);
        workspace
            .run(&format!(
                "{file} --strict --gpu L4 --driver 535 --runtime gke"
            ))
            .expect(0, &[]);
    });
}

/// Writes a wheel with Python's own zip module.
fn write_wheel(workspace: &Workspace, place: &str, name: &str, version: &str, more: &str) {
    let info = format!("{name}-{version}.dist-info");
    workspace
        .write(&format!("{name}/{info}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"))
        .write(&format!("{name}/{info}/WHEEL"), "Wheel-Version: 1.0\nTag: py3-none-any\n")
        .shell(&format!("mkdir -p {place} && cd {name} && python3 -m zipfile -c ../{place}/{name}-{version}-py3-none-any.whl *"))
        .expect(0, &[]);
}

#[test]
fn a_wheel_is_judged_by_its_binaries() {
    if !has("python3") {
        return;
    }
    let workspace = Workspace::new();
    workspace.write(
        "vllm/vllm/_C.so",
        std::fs::read(project().join("testdata/kernels/libkernels.so")).unwrap(),
    );
    write_wheel(&workspace, ".", "vllm", "99.0", "");
    let file = "vllm-99.0-py3-none-any.whl";
    let row = workspace
        .run(&format!("generate catalogue-row {file}"))
        .json();
    assert_eq!(row["built_for"], "cuda");
    assert_eq!(
        workspace.lint(&format!("{file} --gpu K80")).summary(),
        NO_CODE
    );
    workspace
        .write("cut.whl", b"PK\x03\x04\0\0")
        .run("cut.whl")
        .expect(2, &["not a wheel"]);
}

#[test]
fn resolving_asks_uv_what_a_requirement_brings() {
    if !has("uv") || !has("python3") {
        return;
    }
    let workspace = Workspace::new();
    write_wheel(
        &workspace,
        "simple/heron",
        "heron",
        "1.0",
        "Requires-Dist: torch\n",
    );
    write_wheel(&workspace, "simple/torch", "torch", "2.5.1", "");
    workspace.write(
        "simple/heron/index.html",
        "<a href='heron-1.0-py3-none-any.whl'>heron-1.0-py3-none-any.whl</a>",
    );
    workspace.write(
        "simple/torch/index.html",
        "<a href='torch-2.5.1-py3-none-any.whl'>torch-2.5.1-py3-none-any.whl</a>",
    );
    let install = |name: &str| {
        format!(
            "FROM python:3.12\nRUN pip install -i file://{} {name}\n",
            workspace.path("simple").display()
        )
    };
    workspace.write("Dockerfile", install("heron"));
    assert_eq!(workspace.lint("Dockerfile --gpu B200").summary(), "");
    workspace
        .run("Dockerfile --gpu B200 --resolve")
        .expect(1, &["torch 2.5.1", "Dockerfile:2"]);
    workspace
        .write("Dockerfile", install("absent"))
        .run("Dockerfile --resolve")
        .expect(0, &["undecided", "uv says"]);
}
