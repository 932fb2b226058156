source: >-
  The Dockerfiles of nvidia/cuda up to 13.1 and of runpod's images; Triton Inference Server's compatibility table and
  users' listings, for NGC; the tags of the other images, and the wheels that those name
date: 2026-12-26

# What a base image's name says that it holds. Every row whose pattern matches applies, in order, and `${1}` is the
# pattern's first group. A base that no row matches may hold anything, which the report lists as undecided.
#
# like: it is built on this other image.
# releases: rows of which those apply whose `versions` admit the first group. If none does, the base is undecided.
# env, working_dir: its configuration. python: its Python's release.
# cuda: its CUDA toolkit. accepts: the older drivers that its NVIDIA_REQUIRE_CUDA lets through.
# compat: it holds a compat driver, which the `runtime` or its own `start-script` switches on.
# system_packages: `cuda-libraries`, `libcudnnN` and `tzdata` mean something to the rules.
# packages: Python requirements, with what those bring. A local label such as `+cu124` names the build.
#   index: the flavour of PyTorch's index that they come from. code: the GPU code of the first, if it is no wheel's.
#   own_builds: they are no wheels, but compiled with its own CUDA.
# program: the GPU program that it is for.
# implies: Dockerfile instructions, for what no other field can say.
base_images:
  # ---- No GPU software
  - pattern: '^(?:docker\.io/)?(?:library/)?(?:ubuntu|debian|python|alpine|busybox|scratch|rockylinux|almalinux|amazonlinux|fedora|centos|buildpack-deps|node|golang|rust|ruby|php|nginx|httpd|caddy|redis|postgres|mysql|eclipse-temurin|openjdk|maven|gradle)(?:[:@]|$)'
  - pattern: '^(?:docker\.io/)?(?:continuumio/miniconda3|condaforge/(?:miniforge3|mambaforge)|mambaorg/micromamba)(?::(?:latest|[0-9.-]+))?(?:@|$)'
  - pattern: '^(?:ghcr\.io/astral-sh/uv|gcr\.io/distroless/[\w-]+|(?:docker\.io/)?alpine/git)(?:[:@]|$)'
  - pattern: '^ghcr\.io/prefix-dev/pixi(?::(?:[0-9.]+-?)?(?:latest|noble|jammy|focal|bookworm|bullseye|trixie)?)?(?:@|$)'
  - { pattern: '^(?:docker\.io/)?(?:library/)?(?:python|debian)(?:[:@]|$)', system_packages: [tzdata] }
  - { pattern: '^(?:docker\.io/)?(?:library/)?python:(3\.[0-9]+)', python: "${1}" }
  - { pattern: '^ghcr\.io/astral-sh/uv:.*python(3\.[0-9]+)', like: "python:${1}" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:20\.04|focal)', python: "3.8" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:22\.04|jammy)', python: "3.10" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:24\.04|noble)', python: "3.12" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?debian:(?:12|bookworm)', python: "3.11" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?debian:(?:13|trixie)', python: "3.13" }

  # ---- nvidia/cuda. Where images of one release differ, the row lets through what any of them does.
  - { pattern: '(?:^|/)nvidia/cuda(?:gl)?:[0-9].*-ubuntu([0-9.]+)', like: "ubuntu:${1}" }
  - pattern: '(?:^|/)nvidia/cuda(?:gl)?:([0-9]+\.[0-9.]+)-'
    cuda: "${1}"
    compat: runtime
    env: &gpu-env
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: compute,utility
      LD_LIBRARY_PATH: &driver-path /usr/local/nvidia/lib:/usr/local/nvidia/lib64
    releases:
      - { versions: <10, accepts: [{ branches: [], brands: [] }] }
      - { versions: ==10.0.*, accepts: [{ branches: [384, 410], brands: [tesla] }] }
      - { versions: ">=10.1,<11.1", accepts: [{ branches: [396, 410, 418, 440], brands: [tesla] }] }
      - { versions: ">=11.1,<11.5", accepts: [{ branches: [418, 440, 450], brands: [tesla] }] }
      - versions: ">=11.5,<11.7"
        accepts:
          - { branches: [418, 450], brands: [tesla] }
          - { branches: [470], brands: &all-brands [tesla, unknown, nvidia, nvidiartx, geforce, geforcertx, quadro, quadrortx, titan, titanrtx] }
      - { versions: ">=11.7,<12.1", accepts: [{ branches: [450], brands: [tesla] }, { branches: [470, 510, 515], brands: *all-brands }] }
      - { versions: ">=12.1,<12.3", accepts: [{ branches: [470, 525], brands: *all-brands }] }
      - { versions: ">=12.3,<12.5", accepts: [{ branches: [470, 525, 535], brands: *all-brands }] }
      - versions: ">=12.5,<12.7"
        accepts:
          - branches: [470, 535, 550]
            brands: &data-centre [unknown, grid, tesla, nvidia, quadro, quadrortx, nvidiartx, vapps, vpc, vcs, vws, cloudgaming]
      - { versions: ">=12.8,<=12.8.1", accepts: [{ branches: [470, 535, 550, 560, 565], brands: *data-centre }] }
      - { versions: ">=12.9,<=12.9.1", accepts: [{ branches: [535, 550, 560, 565, 570], brands: *data-centre }] }
      - { versions: ==13.0.*, accepts: [{ branches: [535, 550, 565, 570, 575], brands: *data-centre }] }
      - { versions: ==13.1.*, accepts: [{ branches: [535, 550, 570, 575, 580], brands: *data-centre }] }
      # These left the driver's folder off the library path.
      - { versions: ==12.8.1, env: &no-driver-path { LD_LIBRARY_PATH: /usr/local/cuda/lib64 } }
      - { versions: ">=12.9,<=12.9.1", env: *no-driver-path }
      - { versions: ">=13,<13.2", env: { LD_LIBRARY_PATH: "/usr/local/nvidia/lib:/usr/local/nvidia/lib64:/usr/local/cuda/lib64" } }
  - { pattern: '(?:^|/)nvidia/cuda(?:gl)?:.*-(?:runtime|devel)', system_packages: [cuda-libraries] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn([5-8])-', system_packages: ["libcudnn${1}"] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn9?-', system_packages: [libcudnn9] }
  - { pattern: '(?:^|/)nvidia/cudagl:', env: { NVIDIA_DRIVER_CAPABILITIES: "compute,utility,graphics,compat32,display" } }

  # ---- pytorch/pytorch. Up to 2.4 it holds the conda build.
  - { pattern: '(?:^|/)pytorch/pytorch:[0-9.]+-cuda([0-9]+\.[0-9])-.*devel', like: "nvidia/cuda:${1}.0-devel" }
  - pattern: '(?:^|/)pytorch/pytorch:([0-9.]+)-cuda([0-9]+)\.([0-9])'
    env: *gpu-env
    working_dir: /workspace
    packages: ["torch==${1}+cu${2}${3}", torchvision]
    index: "cu${2}${3}"
  - { pattern: '(?:^|/)pytorch/pytorch:2\.[0-9.]+-cuda', packages: [torchaudio] }
  - pattern: '(?:^|/)pytorch/pytorch:(1\.(?:[89]|1[0-3])[0-9.]*|2\.0[0-9.]*)-cuda11\.([1-7])'
    packages: ["torch==${1}+cu11${2}"]
    code: sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_37
  - pattern: '(?:^|/)pytorch/pytorch:(2\.[0-4]\.[0-9]+)-cuda11\.8'
    packages: ["torch==${1}+cu118"]
    code: sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_90 compute_37

  # ---- NGC
  - pattern: '(?:^|/)nvidia/(?:pytorch|tensorflow|tritonserver|tensorrt):([0-9]{2}\.[0-9]{2})-(?:tf[12]-|vllm-python-|pyt-python-)?py3(?:@|$)'
    compat: start-script
    own_builds: true
    working_dir: /workspace
    system_packages: [cuda-toolkit]
    env:
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: compute,utility,video
      NVIDIA_REQUIRE_CUDA: cuda>=9.0
      LD_LIBRARY_PATH: /usr/local/cuda/compat/lib:/usr/local/nvidia/lib:/usr/local/nvidia/lib64
    releases:
      - { versions: ">=20.06,<23", cuda: "11" }
      - { versions: ">=23,<25.08", cuda: "12" }
      - { versions: ">=25.08,<=26.07", cuda: "13" }
  - pattern: '(?:^|/)nvidia/pytorch:([0-9]{2}\.[0-9]{2})-py3(?:@|$)'
    releases:
      - { versions: ">=20.06,<23", packages: [torch, torchvision], env: { TORCH_CUDA_ARCH_LIST: 5.2 6.0 6.1 7.0 7.5 8.0 8.6+PTX } }
      - versions: ">=23,<25"
        packages: [torch, torchvision]
        code: sm_52 sm_60 sm_61 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_90 compute_90
        env: { TORCH_CUDA_ARCH_LIST: 5.2 6.0 6.1 7.0 7.2 7.5 8.0 8.6 8.7 9.0+PTX }
      - versions: ">=25,<=26.07"
        packages: [torch, torchvision]
        code: sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120
        env: { TORCH_CUDA_ARCH_LIST: 7.5 8.0 8.6 9.0 10.0 12.0+PTX }
      - { versions: ==23.08, packages: [torch==2.1.0a0] }
      - { versions: ">=24.02,<=24.03", packages: [torch==2.3.0a0] }
      - { versions: ">=24.05,<=24.07", packages: [torch==2.4.0a0] }
      - { versions: ==24.10, packages: [torch==2.5.0a0] }
      - { versions: ">=24.11,<=25.01", packages: [torch==2.6.0a0] }
      - { versions: ">=25.03,<=25.04", packages: [torch==2.7.0a0] }
      - { versions: ">=25.05,<=25.06", packages: [torch==2.8.0a0] }
      - { versions: ==25.10, packages: [torch==2.9.0a0] }
      - { versions: ==25.12, packages: [torch==2.10.0a0] }
  - { pattern: '(?:^|/)nvidia/tensorflow:[0-9.]+-tf[12]-py3(?:@|$)', packages: [tensorflow] }
  - { pattern: '(?:^|/)nvidia/tensorrt:[0-9.]+-py3(?:@|$)', packages: [tensorrt] }
  - pattern: '(?:^|/)nvidia/tritonserver:[0-9.]+-(?:vllm-python-|pyt-python-)?py3(?:@|$)'
    program: tritonserver
    working_dir: /opt/tritonserver

  # ---- vllm/vllm-openai and lmsysorg/sglang
  - pattern: '(?:^|/)vllm/vllm-openai:v([0-9][0-9.]*(?:post[0-9])?)(?:-x86_64)?(?:-ubuntu[0-9]+)?(?:@|$)'
    working_dir: /vllm-workspace
    packages: ["vllm==${1}"]
    releases:
      - { versions: ">=0.4,<0.9", like: "nvidia/cuda:12.1.0-base" }
      - { versions: ">=0.9,<0.11.1", like: "nvidia/cuda:12.8.0-devel", index: cu128 }
      - { versions: ">=0.11.1,<0.20", like: "nvidia/cuda:12.9.1-base", index: cu129, env: { LD_LIBRARY_PATH: *driver-path } }
      - { versions: ">=0.20", like: "nvidia/cuda:13.0.1-base" }
  - pattern: '(?:^|/)vllm/vllm-openai:v([0-9][0-9.]*(?:post[0-9])?)(?:-x86_64)?-cu(1[0-9])([0-9])'
    like: "nvidia/cuda:${2}.${3}.0-base"
    env: { LD_LIBRARY_PATH: *driver-path }
    working_dir: /vllm-workspace
    packages: ["vllm==${1}+cu${2}${3}"]
    index: "cu${2}${3}"
  - pattern: '(?:^|/)lmsysorg/sglang:v([0-9][0-9.]*(?:post[0-9])?)-cu(1[0-9])([0-9])'
    like: "nvidia/cuda:${2}.${3}.0-cudnn-devel"
    env: { LD_LIBRARY_PATH: *driver-path, DEBIAN_FRONTEND: noninteractive }
    working_dir: /sgl-workspace/sglang
    packages: ["sglang[all,srt]==${1}"]
    index: "cu${2}${3}"

  # ---- runpod
  - pattern: '(?:^|/)runpod/pytorch:([0-9.]+)-py(3\.[0-9]+)-cuda(1[0-9])\.([0-9])\.([0-9])-((?:cudnn-)?devel)'
    like: "nvidia/cuda:${3}.${4}.${5}-${6}"
    python: "${2}"
    env: { DEBIAN_FRONTEND: noninteractive }
    packages: ["torch==${1}+cu${3}${4}", torchvision, torchaudio]
    index: "cu${3}${4}"
  - pattern: '(?:^|/)runpod/(?:pytorch|base):[0-9.]+-cu(?:da)?(1[0-9])\.?([0-9])\.?([0-9])'
    like: "nvidia/cuda:${1}.${2}.${3}-cudnn-devel"
    env: { DEBIAN_FRONTEND: noninteractive }
  - pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu(1[0-9]{2})[0-9]-torch2([0-9]+)([0-9])'
    packages: ["torch==2.${2}.${3}", torchvision, torchaudio]
    index: "cu${1}"
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu[0-9]+-torch260', index: cu126 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu[0-9]+-torch271', index: cu128 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu130[0-9]-torch280', index: cu129 }

  # ---- tensorflow/tensorflow
  - pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)-gpu'
    env: *gpu-env
    system_packages: [cuda-toolkit]
    releases:
      - { versions: <2.1, packages: ["tensorflow-gpu==${1}"] }
      - { versions: ">=2.1", packages: ["tensorflow==${1}"] }
      - { versions: ">=2.12,<2.15", like: "nvidia/cuda:11.8.0-base" }
      - { versions: ">=2.15", like: "nvidia/cuda:12.3.0-base" }
  - { pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)(?:-py3|-jupyter)*(?:@|$)', packages: ["tensorflow-cpu==${1}"] }

# What a remedy may move a base image to. `name` is that of the image with the `version` of `package`, and its `cuda`.
base_tags:
  - pattern: '^(.*pytorch/pytorch):[0-9.]+-cuda[0-9.]+-cudnn[0-9]-(runtime|devel)$'
    package: torch
    versions: ">=2.4,<2.12"
    name: "${1}:{version}-cuda{cuda}-cudnn9-${2}"
  - { pattern: '^(.*vllm/vllm-openai):v[0-9][0-9.]*(?:post[0-9])?$', package: vllm, name: "${1}:v{version}" }

# The same for nvidia/cuda: the word in the tags that have cuDNN, and the systems.
cuda_tags:
  - { version: 11.8.0, cudnn: cudnn8, systems: &to-jammy [ubuntu20.04, ubuntu22.04, rockylinux8, rockylinux9, ubi8, ubi9] }
  - { version: 12.1.1, cudnn: cudnn8, systems: *to-jammy }
  - { version: 12.2.2, cudnn: cudnn8, systems: *to-jammy }
  - { version: 12.4.1, cudnn: cudnn, systems: *to-jammy }
  - { version: 12.6.3, cudnn: cudnn, systems: &to-noble [ubuntu20.04, ubuntu22.04, ubuntu24.04, rockylinux8, rockylinux9, ubi8, ubi9] }
  - { version: 12.8.1, cudnn: cudnn, systems: *to-noble }
  - { version: 12.9.1, cudnn: cudnn, systems: *to-noble }
  - { version: 13.0.1, cudnn: cudnn, systems: [ubuntu22.04, ubuntu24.04, rockylinux8, rockylinux9, ubi8, ubi9] }
