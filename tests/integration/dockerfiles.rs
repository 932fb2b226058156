use crate::support::image::SITE;
use crate::support::server::Registry;
use crate::support::*;

#[test]
fn instructions_are_judged_as_far_as_text_allows() {
    let slim = |rest: &str| format!("FROM python:3.11-slim\n{rest}\n");
    let stub = "RUN ln -s /cuda/stubs/libcuda.so /cuda/stubs/libcuda.so.1";
    for (text, target, expected) in [
        (
            slim("ARG F=cu80\nRUN pip3 install http://example.com/whl/${F}/torch-0.4.0-cp36-cp36m-linux_x86_64.whl"),
            "TITAN V",
            "error cuda-too-old-for-gpu",
        ),
        (
            slim("ARG F=cu80\nRUN pip3 install http://example.com/$F/torch-0.4.0-cp36-none-any.whl"),
            "TITAN V, , , --build-arg F=cu91",
            "",
        ),
        (slim("RUN pip install torch==2.11.0"), "L4, 535", "error driver-too-old"),
        (slim("RUN pip install torch==2.11.0 -i https://example.com/whl/cu126"), "V100, 535", ""),
        (slim("RUN pip install torch==2.5.1"), "RTX 5090", "error no-kernel-for-gpu"),
        (slim("RUN pip install torch==2.5.1"), "L4, 535, gke", "error driver-not-on-path"),
        (slim("RUN uv pip install torch==2.5.1 torchvision==0.21.0"), "", "error package-mismatch"),
        (slim("RUN pip install torch==2.5.1 --index-url https://example.com/whl/cpu"), "L4", "error cpu-only-build"),
        (slim("RUN pip install jax==0.6.2"), "L4", "error cpu-only-build"),
        (slim("RUN pip install 'jax[cuda12]==0.6.2' jaxlib==0.6.2"), "L4", ""),
        (slim("RUN pip install tensorflow==2.15.0"), "L4", "error library-missing"),
        (slim("RUN pip install 'tensorflow[and-cuda]==2.15.0'"), "L4", ""),
        (slim("RUN pip install opencv-python==4.10.0.84"), "", "warning library-missing"),
        (slim("RUN sh NVIDIA-Linux-x86_64-550.90.run -s --no-kernel-module"), "", "error driver-in-image"),
        (slim("RUN sh cuda_12.4.0_550.54.14_linux.run --silent --toolkit"), "", ""),
        (slim("RUN dnf install -y cuda-drivers && dnf remove -y cuda-drivers"), "", ""),
        (slim(&format!("{stub}\nENV LD_LIBRARY_PATH /cuda/stubs")), "", "error driver-stub-loaded"),
        (slim(&format!("{stub} && LD_LIBRARY_PATH=/cuda/stubs make")), "", ""),
        (
            slim("ENV NVIDIA_DRIVER_CAPABILITIES=video\nRUN pip install torch==2.5.1"),
            ", , docker",
            "error driver-capability-missing",
        ),
        (
            "FROM nvidia/cuda:11.1.1-runtime-ubuntu20.04\nRUN pip install tensorflow==2.4.1".into(),
            "T4",
            "error library-missing",
        ),
        (
            "FROM nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04\nRUN pip install onnxruntime-gpu==1.23.2\nRUN pip install onnxruntime".into(),
            "L4",
            "error package-overwritten",
        ),
        ("FROM nvidia/cuda:12.4.1-base\nRUN pip install torch==2.5.1".into(), "L4, 550, gke", ""),
        (
            "FROM nvidia/cuda:12.8.1-base\nRUN pip install torch==2.5.1".into(),
            "L4, 550, gke",
            "error driver-not-on-path",
        ),
        ("FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime".into(), "T4, 470, gke", "error driver-too-old"),
        ("FROM example.com/unknown\nRUN pip install torch==2.5.1 tensorflow==2.15.0".into(), "L4, 550, gke", ""),
        ("FROM --platform=linux/arm64 ubuntu\nFROBNICATE ((( '".into(), "L4", "error wrong-cpu-architecture"),
    ] {
        assert_dockerfile(&text, target, expected);
    }
}

#[test]
fn a_later_install_does_what_pip_would() {
    let torch_base = "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime";
    let cuda_base = "FROM nvidia/cuda:12.4.1-cudnn-runtime-ubuntu22.04";
    for (base, steps, target, expected) in [
        (torch_base, "pip install -U torch -i https://example.com/cu128", "B200, 580", ""),
        (torch_base, "pip install 'torch>=2.7' -i https://example.com/cu128", "B200, 580", ""),
        (torch_base, "pip install torch 'torchvision==0.20.1'", "B200, 580", "error no-kernel-for-gpu"),
        (torch_base, "pip install vllm==0.10.1", "B200, 580", ""),
        (torch_base, "pip install torchvision==0.22.0", "L4", ""),
        (torch_base, "pip install --no-deps torchvision==0.22.0", "L4", "error package-mismatch"),
        (torch_base, "uv sync", "B200, 580", "warning no-kernel-for-gpu"),
        (cuda_base, "pip install torch==2.11.0 -i https://example.com/cu126; pip install torch==2.11.0", "L4, 550", ""),
        (cuda_base, "pip install torch==2.1.0 torchvision==0.16.0; pip install torch==2.4.0 torchvision", "L4", ""),
        (cuda_base, "pip install 'jax[cuda12]==0.6.2'; pip install jax==0.6.2", "L4", ""),
        (cuda_base, "pip install vllm==0.8.5 onnxruntime", "L4", ""),
        (cuda_base, "pip install torch==2.4.0+cpu faster-whisper", "L4", ""),
        (
            cuda_base,
            "pip install onnxruntime-gpu==1.20.1\nRUN pip install faster-whisper",
            "L4",
            "error package-overwritten",
        ),
        (cuda_base, "pip install onnxruntime-gpu==1.17.1 -i https://example.com/onnxruntime-cuda-12/", "L4", ""),
        (cuda_base, "pip install torch==1.13.1+cu117", "H100", "warning no-kernel-for-gpu"),
        (
            "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04",
            "pip install onnxruntime-gpu==1.20.1",
            "L4",
            "error library-missing",
        ),
        ("FROM nvidia/cuda:11.8.0-runtime-ubuntu22.04", "pip install cupy-cuda11x", "L4", ""),
        (
            "FROM nvidia/cuda:13.0.1-runtime-ubuntu24.04",
            "pip install torch==2.11.0",
            "A100, 535",
            "warning driver-too-old",
        ),
        ("FROM tensorflow/tensorflow:2.15.0-gpu", "pip install tensorflow==2.15.0", "L4", ""),
        (
            "FROM python:3.11",
            "apt-get install -y tzdata; pip install sentence-transformers onnxruntime-gpu==1.21.0",
            "L4",
            "",
        ),
    ] {
        assert_dockerfile(&format!("{base}\nRUN {steps}\n"), target, expected);
    }
}

#[test]
fn a_branch_counts_only_if_it_is_known_to_run() {
    let cpu = "pip install torch==2.5.1+cpu";
    for (script, expected) in [
        (format!("if [ \"$GPU\" = yes ]; then pip install torch==2.5.1; else {cpu}; fi"), "error cpu-only-build"),
        (format!("if [[ $GPU != no ]]; then {cpu}; fi"), ""),
        (format!("[ \"$TARGETARCH\" = arm64 ] && {cpu} || true"), ""),
        (format!("case $TARGETARCH in arm64) true;; amd*|x) {cpu};; esac"), "error cpu-only-build"),
        (format!("if [ -f /gpu ]; then pip install torch==2.5.1; else {cpu}; fi"), ""),
        (format!("if [ -z \"$FROM_BASE\" ]; then {cpu}; apt-get install -y libcuda1; fi"), ""),
        ("if test -f /gpu; then F=cu124; else F=cpu; fi; pip install torch==2.5.1+$F".into(), ""),
    ] {
        assert_dockerfile(&format!("FROM ubuntu\nARG TARGETARCH GPU=no\nRUN {script}\n"), "L4", expected);
    }
}

#[test]
fn only_what_reaches_the_final_stage_counts() {
    let text = "ARG BASE=ubuntu\nFROM $BASE AS tools\nRUN apt-get install nvidia-utils-550\nRUN python -m venv /opt/venv && pip install torch==2.11.0\n\
        FROM tools AS child\nFROM ubuntu AS unrelated\nFROM ubuntu\nCOPY --from=tools /opt/venv /opt/venv\n";
    assert_dockerfile(text, "L4, 535", "error driver-too-old, warning apt-prompts");
    assert_dockerfile(text, "L4, 535, , --stage unrelated", "");
    assert_dockerfile(text, ", , , --stage CHILD", "error driver-in-image, warning apt-prompts");
    Workspace::new().write("Dockerfile", text).run("Dockerfile --stage x").expect(2, &["no stage named `x`", "tools"]);
}

#[test]
fn files_of_the_context_are_read_and_pointed_at() {
    let workspace = Workspace::new();
    workspace
        .write("app/req/base.txt", "# pins\nnumpy\nTorch == 2.11.0 \\\n  --hash=sha256:00 # why\n")
        .write("app/req/all.txt", "-r base.txt\n");
    workspace.write(
        "app/env.yml",
        "channels: [conda-forge]\ndependencies:\n  - python=3.11\n  - pip:\n      - torch==2.11.0\n",
    );
    for (steps, file, line) in [
        ("WORKDIR /src\nCOPY . .\nRUN cd req && pip install -r all.txt", "app/req/base.txt", 3),
        ("COPY req/base.txt /tmp/\nRUN pip install --requirement=/tmp/base.txt", "app/req/base.txt", 3),
        ("RUN --mount=type=bind,source=req/base.txt,target=r.txt uv pip sync r.txt", "app/req/base.txt", 3),
        ("COPY *.yml ./\nRUN conda env create -f env.yml", "app/env.yml", 5),
        ("RUN <<EOF\necho pip install torch==1.0\npip install torch==2.11.0\nEOF", "app/Dockerfile", 4),
    ] {
        let findings = workspace
            .write("app/Dockerfile", format!("FROM python:3.11\n{steps}\n"))
            .lint("app/Dockerfile --driver 535")
            .findings();
        assert_eq!(
            (findings[0]["location"]["file"].as_str(), findings[0]["location"]["line"].as_u64()),
            (Some(file), Some(line)),
            "{steps}"
        );
    }
    workspace
        .write("app/Dockerfile", "FROM python:3.11\nRUN pip install -r gone.txt\n")
        .run("app/Dockerfile")
        .expect(0, &["gone.txt could not be read"]);
}

#[test]
fn a_dockerfile_reads_the_same_however_it_was_saved() {
    let clean = "FROM ubuntu\nRUN apt-get install -y \\\n  git \\\n  libcuda1\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n").into(),
        format!("\u{feff}{clean}").into(),
        clean.replace(' ', "\t").into(),
        clean.to_lowercase().into(),
        utf16,
    ];
    for bytes in variants {
        let workspace = Workspace::new();
        for run in [workspace.write("any-name", &bytes).lint("any-name"), workspace.lint("- < any-name")] {
            assert_eq!(
                (run.summary().as_str(), run.findings()[0]["location"]["line"].as_u64()),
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
    workspace.write("Dockerfile", "FROM debian\nRUN pip install \\\n  torch==2.11.0\n");
    workspace.run("image --dockerfile Dockerfile --driver 535").expect(1, &["Dockerfile:3:3"]);
    workspace
        .write("Dockerfile", "FROM debian\nRUN make\n")
        .run("image --dockerfile Dockerfile --driver 535")
        .expect(1, &["did not build this image", "layer 2"]);
}

#[test]
fn the_real_base_image_adds_its_facts() {
    let Some(registry) = Registry::start() else { return };
    let workspace = Workspace::new();
    let from = format!("FROM {}\n", registry.push("base:1", &torch_image()));
    workspace.write("Dockerfile", format!("{from}RUN pip install jax==0.6.2\n"));
    assert_eq!(workspace.lint("Dockerfile --gpu A100 --driver 470").summary(), "warning cpu-only-build");
    let pulled = workspace.lint("Dockerfile --gpu A100 --driver 470 --pull-base");
    assert_eq!(
        (pulled.summary().as_str(), pulled.findings()[0]["location"]["line"].as_u64()),
        ("error driver-too-old", Some(1))
    );
    workspace.write("Dockerfile", format!("{from}RUN pip install torch==2.0.1\n"));
    assert_eq!(workspace.lint("Dockerfile --gpu A100 --driver 470 --pull-base").summary(), "");
}
