source: The Dockerfiles of the nvidia/cuda, pytorch/pytorch, tensorflow/tensorflow and Docker Official images
date: 2026-12-25

# What a base image's name implies, as instructions. Every pattern that matches applies, in order, and `$1` is its first
# group. A base that none matches may hold anything, which the report lists as undecided.
base_images:
  - pattern: '(?:^|/)nvidia/cuda:([0-9]+\.[0-9.]+)-'
    implies: ["ENV CUDA_VERSION=$1", &driver-path "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64",
      &devices "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility"]
  # These two releases left the driver's folder off the library path.
  - { pattern: '(?:^|/)nvidia/cuda:12\.[89]\.1-', implies: [ENV LD_LIBRARY_PATH=/usr/local/cuda/lib64] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-(runtime|devel)', implies: [RUN apt-get install cuda-libraries] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn([5-8])-', implies: ["RUN apt-get install libcudnn$1"] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn9?-', implies: [RUN apt-get install libcudnn9] }
  - pattern: '(?:^|/)pytorch/pytorch:([0-9.]+)-cuda([0-9]+)\.([0-9])'
    implies: ["RUN pip install torch==${1}+cu${2}${3}", *driver-path, *devices]
  - pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)-gpu'
    implies: [RUN apt-get install cuda-toolkit, "RUN pip install tensorflow==$1", *driver-path, *devices]
  - { pattern: '^(?:docker\.io/)?(?:library/)?(?:python|debian)(?:[:@]|$)', implies: [RUN apt-get install tzdata] }
  - { pattern: '^(?:docker\.io/)?(?:library/)?(?:ubuntu|rockylinux|almalinux|amazonlinux|scratch)(?:[:@]|$)', implies: [] }

# A framework, and well-known packages that install it as a dependency.
brings:
  torch: [sentence-transformers, accelerate, timm, peft, trl, ultralytics, lightning, pytorch-lightning, openai-whisper,
    whisperx, bitsandbytes, deepspeed, kornia, open-clip-torch, pyannote-audio, easyocr, fastai, sglang, optimum]
  ctranslate2: [faster-whisper, whisperx]
  onnxruntime: [faster-whisper, whisperx, chromadb, fastembed]

# Sources that pip or setup.py compile against the GPU that they find.
source_extensions: ['(?i)\b(detectron2|apex|pytorch3d|tiny-cuda-nn|MinkowskiEngine|GroundingDINO|diff-gaussian-rasterization|simple-knn|nvdiffrast|kaolin)\b']

# Scripts that builds download and run, and that install a tool but no GPU package. Any other leaves a doubt.
tool_installers:
  - '(?i)astral\.sh/(uv|ruff)|rustup|python-poetry|install-poetry|get-pip|pyenv|pixi\.sh|pdm-project|micro\.?mamba|mini(conda|forge)|mambaforge|anaconda'
  - '(?i)nodesource|nvm-sh|bun\.sh|sdk\.cloud\.google|git-lfs|code-server|ohmyzsh|tailscale|cmake-[0-9$]'

system_packages:
  # These, or what they depend on, ask questions while they install.
  - kind: prompts
    pattern: '^(tzdata|keyboard-configuration|console-setup|xserver-xorg|xorg|ubuntu-desktop|nvidia-driver-[0-9]+|cuda|cuda-[0-9]+-[0-9]|cuda-drivers)$'
