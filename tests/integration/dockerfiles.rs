use crate::support::image::SITE;
use crate::support::server::Registry;
use crate::support::*;

#[test]
fn instructions_are_judged_as_far_as_text_allows() {
    let slim = |rest: &str| format!("FROM python:3.11-slim\n{rest}\n");
    let stub = "RUN ln -s /cuda/stubs/libcuda.so /cuda/stubs/libcuda.so.1";
    let cases = [
("cu80 wheel on Volta", (
            slim("ARG F=cu80\nRUN pip3 install http://example.com/whl/${F}/torch-0.4.0-cp36-cp36m-linux_x86_64.whl"),
            "TITAN V",
            "error cuda-too-old-for-gpu",
        )),
("build argument picks cu91", (
            slim("ARG F=cu80\nRUN pip3 install http://example.com/$F/torch-0.4.0-cp36-none-any.whl"),
            "TITAN V, , , --build-arg F=cu91",
            "",
        )),
("CUDA 13 wheel on 535", (slim("RUN pip install torch==2.11.0"), "L4, 535", "error driver-too-old")),
("cu126 index on 535", (slim("RUN pip install torch==2.11.0 -i https://example.com/whl/cu126"), "V100, 535", "")),
("no code for Blackwell", (slim("RUN pip install torch==2.5.1"), "RTX 5090", "error no-kernel-for-gpu")),
("GKE without the path", (slim("RUN pip install torch==2.5.1"), "L4, 535, gke", "error driver-not-on-path")),
("torchvision for another torch", (slim("RUN uv pip install torch==2.5.1 torchvision==0.21.0"), "", "error package-mismatch")),
("CPU index", (slim("RUN pip install torch==2.5.1 --index-url https://example.com/whl/cpu"), "L4", "error cpu-only-build")),
("jax without CUDA", (slim("RUN pip install jax==0.6.2"), "L4", "error cpu-only-build")),
("jax with its extra", (slim("RUN pip install 'jax[cuda12]==0.6.2' jaxlib==0.6.2"), "L4", "")),
("TensorFlow without CUDA", (slim("RUN pip install tensorflow==2.15.0"), "L4", "error library-missing")),
("TensorFlow with its extra", (slim("RUN pip install 'tensorflow[and-cuda]==2.15.0'"), "L4", "")),
("OpenCV without libGL", (slim("RUN pip install opencv-python==4.10.0.84"), "", "warning library-missing")),
("driver installer", (slim("RUN sh NVIDIA-Linux-x86_64-550.90.run -s --no-kernel-module"), "", "error driver-in-image")),
("toolkit installer", (slim("RUN sh cuda_12.4.0_550.54.14_linux.run --silent --toolkit"), "", "")),
("driver removed again", (slim("RUN dnf install -y cuda-drivers && dnf remove -y cuda-drivers"), "", "")),
("stub left on the path", (slim(&format!("{stub}\nENV LD_LIBRARY_PATH /cuda/stubs")), "", "error driver-stub-loaded")),
("stub for one command", (slim(&format!("{stub} && LD_LIBRARY_PATH=/cuda/stubs make")), "", "")),
("capabilities without compute", (
            slim("ENV NVIDIA_DRIVER_CAPABILITIES=video\nRUN pip install torch==2.5.1"),
            ", , docker",
            "error driver-capability-missing",
        )),
("TensorFlow on the wrong toolkit", (
            "FROM nvidia/cuda:11.1.1-runtime-ubuntu20.04\nRUN pip install tensorflow==2.4.1".into(),
            "T4",
            "error library-missing",
        )),
("CPU onnxruntime over the GPU one", (
            "FROM nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04\nRUN pip install onnxruntime-gpu==1.23.2\nRUN pip install onnxruntime".into(),
            "L4",
            "error package-overwritten",
        )),
("base with the GKE path", ("FROM nvidia/cuda:12.4.1-base\nRUN pip install torch==2.5.1".into(), "L4, 550, gke", "")),
("base without the GKE path", (
            "FROM nvidia/cuda:12.8.1-base\nRUN pip install torch==2.5.1".into(),
            "L4, 550, gke",
            "error driver-not-on-path",
        )),
("torch from the base", ("FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime".into(), "T4, 470, gke", "error driver-too-old")),
("unknown base", ("FROM example.com/unknown\nRUN pip install torch==2.5.1 tensorflow==2.15.0".into(), "L4, 550, gke", "")),
("foreign platform", ("FROM --platform=linux/arm64 ubuntu\nFROBNICATE ((( '".into(), "L4", "error wrong-cpu-architecture"))];
    each_case(cases, |(text, target, expected)| {
        assert_dockerfile(&text, target, expected);
    });
}

#[test]
fn a_later_install_replaces_what_it_names_or_pins() {
    let torch_base = "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime";
    let cuda_base = "FROM nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04";
    let cases = [
        (
            "upgrade",
            (
                torch_base,
                "pip install -U torch -i https://example.com/cu128",
                "B200, 580",
                "",
            ),
        ),
        (
            "range above the base",
            (
                torch_base,
                "pip install 'torch>=2.7' -i https://example.com/cu128",
                "B200, 580",
                "",
            ),
        ),
        (
            "unpinned request keeps it",
            (
                torch_base,
                "pip install torch 'torchvision==0.20.1'",
                "B200, 580",
                "error no-kernel-for-gpu",
            ),
        ),
        (
            "vllm replaces torch",
            (torch_base, "pip install vllm==0.24.0", "B200, 580", ""),
        ),
        (
            "torchvision replaces torch",
            (torch_base, "pip install torchvision==0.22.0", "L4", ""),
        ),
        (
            "no dependencies",
            (
                torch_base,
                "pip install --no-deps torchvision==0.22.0",
                "L4",
                "error package-mismatch",
            ),
        ),
        (
            "lock file",
            (
                torch_base,
                "uv sync",
                "B200, 580",
                "warning no-kernel-for-gpu",
            ),
        ),
        (
            "same release is kept",
            (
                cuda_base,
                "pip install torch==2.11.0 -i https://example.com/cu126; pip install torch==2.11.0",
                "L4, 550",
                "",
            ),
        ),
        (
            "both replaced",
            (
                cuda_base,
                "pip install torch==2.1.0 torchvision==0.16.0; pip install torch==2.4.0 torchvision",
                "L4",
                "",
            ),
        ),
        (
            "extra is kept",
            (
                cuda_base,
                "pip install 'jax[cuda12]==0.6.2'; pip install jax==0.6.2",
                "L4",
                "",
            ),
        ),
        (
            "CPU helper beside vllm",
            (cuda_base, "pip install vllm==0.8.5 onnxruntime", "L4", ""),
        ),
        (
            "CPU torch beside CTranslate2",
            (
                cuda_base,
                "pip install torch==2.4.0+cpu faster-whisper",
                "L4",
                "",
            ),
        ),
        (
            "dependency overwrites",
            (
                cuda_base,
                "pip install onnxruntime-gpu==1.20.1\nRUN pip install faster-whisper",
                "L4",
                "error package-overwritten",
            ),
        ),
        (
            "index for another CUDA",
            (
                cuda_base,
                "pip install onnxruntime-gpu==1.17.1 -i https://example.com/onnxruntime-cuda-12/",
                "L4",
                "",
            ),
        ),
        (
            "CUDA before the GPU",
            (
                cuda_base,
                "pip install torch==1.13.1+cu117",
                "H100",
                "error no-kernel-for-gpu",
            ),
        ),
        (
            "base without cuDNN",
            (
                "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04",
                "pip install onnxruntime-gpu==1.20.1",
                "L4",
                "error library-missing",
            ),
        ),
        (
            "CuPy on its toolkit",
            (
                "FROM nvidia/cuda:11.8.0-runtime-ubuntu22.04",
                "pip install cupy-cuda11x",
                "L4",
                "",
            ),
        ),
        (
            "the base's compat driver serves",
            (
                "FROM nvidia/cuda:13.0.1-runtime-ubuntu24.04",
                "pip install torch==2.11.0",
                "A100, 535",
                "",
            ),
        ),
        (
            "same release as the base",
            (
                "FROM tensorflow/tensorflow:2.15.0-gpu",
                "pip install tensorflow==2.15.0",
                "L4",
                "",
            ),
        ),
        (
            "torch brings the libraries",
            (
                "FROM python:3.11",
                "apt-get install -y tzdata; pip install sentence-transformers onnxruntime-gpu==1.21.0",
                "L4",
                "",
            ),
        ),
    ];
    each_case(cases, |(base, steps, target, expected)| {
        assert_dockerfile(&format!("{base}\nRUN {steps}\n"), target, expected);
    });
}

#[test]
fn a_branch_counts_only_if_it_is_known_to_run() {
    let cpu = "pip install torch==2.5.1+cpu";
    let cases = [
        (
            "else branch",
            (
                format!("if [ \"$GPU\" = yes ]; then pip install torch==2.5.1; else {cpu}; fi"),
                "error cpu-only-build",
            ),
        ),
        (
            "false test",
            (format!("if [[ $GPU != no ]]; then {cpu}; fi"), ""),
        ),
        (
            "false and-list",
            (format!("[ \"$TARGETARCH\" = arm64 ] && {cpu} || true"), ""),
        ),
        (
            "case",
            (
                format!("case $TARGETARCH in arm64) true;; amd*|x) {cpu};; esac"),
                "error cpu-only-build",
            ),
        ),
        (
            "unknown file",
            (
                format!("if [ -f /gpu ]; then pip install torch==2.5.1; else {cpu}; fi"),
                "",
            ),
        ),
        (
            "variable of the base",
            (
                format!("if [ -z \"$FROM_BASE\" ]; then {cpu}; apt-get install -y libcuda1; fi"),
                "",
            ),
        ),
        (
            "value from an unknown branch",
            (
                "if test -f /gpu; then F=cu124; else F=cpu; fi; pip install torch==2.5.1+$F".into(),
                "",
            ),
        ),
    ];
    each_case(cases, |(script, expected)| {
        assert_dockerfile(
            &format!("FROM ubuntu\nARG TARGETARCH GPU=no\nRUN {script}\n"),
            "L4",
            expected,
        );
    });
}

#[test]
fn only_what_reaches_the_final_stage_counts() {
    let text = "ARG BASE=ubuntu\nFROM $BASE AS tools\nRUN apt-get install nvidia-utils-550\nRUN python -m venv /opt/venv && /opt/venv/bin/pip install torch==2.11.0\n\
        FROM tools AS child\nFROM ubuntu AS unrelated\nFROM ubuntu\nCOPY --from=tools /opt/venv /opt/venv\n";
    assert_dockerfile(text, "L4, 535", "error driver-too-old, warning apt-prompts");
    assert_dockerfile(text, "L4, 535, , --stage unrelated", "");
    assert_dockerfile(
        text,
        ", , , --stage CHILD",
        "error driver-in-image, warning apt-prompts",
    );
    Workspace::new()
        .write("Dockerfile", text)
        .run("Dockerfile --stage x")
        .expect(2, &["no stage named `x`", "tools"]);
}

#[test]
fn files_of_the_context_are_read_and_pointed_at() {
    let workspace = Workspace::new();
    workspace
        .write(
            "app/req/base.txt",
            "# pins\nnumpy\nTorch == 2.11.0 \\\n  --hash=sha256:00 # why\n",
        )
        .write("app/req/all.txt", "-r base.txt\n");
    workspace.write(
        "app/env.yml",
        "channels: [conda-forge]\ndependencies:\n  - python=3.11\n  - pip:\n      - torch==2.11.0\n",
    );
    let cases = [
        (
            "nested list",
            (
                "WORKDIR /src\nCOPY . .\nRUN cd req && pip install -r all.txt",
                "app/req/base.txt",
                3,
            ),
        ),
        (
            "copied file",
            (
                "COPY req/base.txt /tmp/\nRUN pip install --requirement=/tmp/base.txt",
                "app/req/base.txt",
                3,
            ),
        ),
        (
            "bind mount",
            (
                "RUN --mount=type=bind,source=req/base.txt,target=r.txt uv pip sync r.txt",
                "app/req/base.txt",
                3,
            ),
        ),
        (
            "conda environment",
            (
                "COPY *.yml ./\nRUN conda env create -f env.yml",
                "app/env.yml",
                5,
            ),
        ),
        (
            "heredoc",
            (
                "RUN <<EOF\necho pip install torch==1.0\npip install torch==2.11.0\nEOF",
                "app/Dockerfile",
                4,
            ),
        ),
    ];
    each_case(cases, |(steps, file, line)| {
        let findings = workspace
            .write("app/Dockerfile", format!("FROM python:3.11\n{steps}\n"))
            .lint("app/Dockerfile --driver 535")
            .findings();
        assert_eq!(
            (
                findings[0]["location"]["file"].as_str(),
                findings[0]["location"]["line"].as_u64()
            ),
            (Some(file), Some(line)),
            "{steps}"
        );
    });
    workspace
        .write(
            "app/Dockerfile",
            "FROM python:3.11\nRUN pip install -r gone.txt\n",
        )
        .run("app/Dockerfile")
        .expect(0, &["gone.txt could not be read"]);
}

#[test]
fn a_dockerfile_reads_the_same_however_it_was_saved() {
    let clean = "FROM ubuntu\nRUN apt-get install -y \\\n  git \\\n  libcuda1\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        clean.replace('\n', "\r\n").into(),
        format!("\u{feff}{clean}").into(),
        clean.replace(' ', "\t").into(),
        clean.to_lowercase().into(),
        utf16,
    ];
    for bytes in variants {
        let workspace = Workspace::new();
        for run in [
            workspace.write("any-name", &bytes).lint("any-name"),
            workspace.lint("- < any-name"),
        ] {
            assert_eq!(
                (
                    run.summary().as_str(),
                    run.findings()[0]["location"]["line"].as_u64()
                ),
                ("error driver-in-image", Some(4))
            );
        }
    }
}

#[test]
fn an_images_findings_point_at_the_dockerfile_that_built_it() {
    let image = TestImage::debian()
        .step("RUN /bin/sh -c pip install   torch==2.11.0 # buildkit")
        .unpack(SITE, &torch("2.11.0", "13.0", "13.5-sm_80"));
    let workspace = Workspace::with(&image);
    workspace.write(
        "Dockerfile",
        "FROM debian\nRUN pip install \\\n  torch==2.11.0\n",
    );
    workspace
        .run("image --dockerfile Dockerfile --driver 535")
        .expect(1, &["Dockerfile:3:3"]);
    workspace
        .write("Dockerfile", "FROM debian\nRUN make\n")
        .run("image --dockerfile Dockerfile --driver 535")
        .expect(1, &["did not build this image", "layer 2"]);
}

#[test]
fn the_real_base_image_adds_its_facts() {
    let Some(registry) = Registry::start() else {
        return;
    };
    let workspace = Workspace::new();
    let from = format!("FROM {}\n", registry.push("base:1", &torch_image()));
    workspace.write("Dockerfile", format!("{from}RUN pip install jax==0.6.2\n"));
    assert_eq!(
        workspace
            .lint("Dockerfile --gpu A100 --driver 470")
            .summary(),
        "warning cpu-only-build"
    );
    let pulled = workspace.lint("Dockerfile --gpu A100 --driver 470 --pull-base");
    assert_eq!(
        (
            pulled.summary().as_str(),
            pulled.findings()[0]["location"]["line"].as_u64()
        ),
        ("error driver-too-old", Some(1))
    );
    workspace.write(
        "Dockerfile",
        format!("{from}RUN pip install torch==2.0.1\n"),
    );
    assert_eq!(
        workspace
            .lint("Dockerfile --gpu A100 --driver 470 --pull-base")
            .summary(),
        ""
    );
}
