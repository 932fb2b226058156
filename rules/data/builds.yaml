source: The packages' requirements and setup scripts; public Dockerfiles
date: 2027-01-01

# A package that matters to a verdict, and well-known packages that install it as a dependency.
brings:
  torch: [sentence-transformers, accelerate, timm, peft, trl, ultralytics, lightning, pytorch-lightning, openai-whisper,
    whisperx, bitsandbytes, deepspeed, kornia, open-clip-torch, pyannote-audio, easyocr, fastai, sglang, optimum,
    flash-attn, coqui-tts, stable-ts, torchmetrics, audio-separator, demucs, f5-tts, kokoro, tts, parler-tts, voxcpm,
    speechbrain, torchcrepe, vocos, descript-audio-codec, gliner, flagembedding, flair, bert-score, detoxify, marker-pdf,
    surya-ocr, nemo-toolkit, fairseq, monai, nnunetv2, totalsegmentator, cellpose, segmentation-models-pytorch, realesrgan,
    gfpgan, facexlib, spandrel, lpips, pyiqa, rfdetr, compel, controlnet-aux, clip-interrogator, torchsde, torchdiffeq,
    stable-baselines3, pytorch-metric-learning, pytorch-forecasting, neuralforecast, chronos-forecasting, botorch, pyro-ppl,
    e3nn, mace-torch, scvi-tools, liger-kernel, auto-gptq, gptqmodel]
  ctranslate2: [faster-whisper, whisperx]
  onnxruntime: [faster-whisper, whisperx, chromadb, fastembed]
  opencv-python-headless: [albumentations, easyocr]
  transformers: [sentence-transformers, peft, trl, flagembedding]

# What the newest release of a package requires of a framework or of NumPy. Installed with no upper bound, it moves an older one.
newest_needs:
  audio-separator: "torch>=2.3; python_version >= '3.10'"
  botorch: "torch>=2.4; python_version >= '3.11'"
  gptqmodel: "torch>=2.14.1; python_version >= '3.10'"
  kornia: "torch>=2.5.1; python_version >= '3.11'"
  lightning: "torch>=2.1; python_version >= '3.10'"
  mace-torch: "torch>=2.5; python_version >= '3.11'"
  marker-pdf: "torch>=2.7; python_version >= '3.10'"
  monai: "torch>=2.8; python_version >= '3.10'"
  nemo-toolkit: "torch>=2.6; python_version >= '3.10'"
  neuralforecast: "torch>=2.9.1; python_version >= '3.10'"
  nvidia-modelopt: "torch>=2.8; python_version >= '3.10'"
  opencv-contrib-python: &numpy-two "numpy>=2; python_version >= '3.9'"
  opencv-python: *numpy-two
  opencv-python-headless: *numpy-two
  pyannote-audio: "torch>=2.8; python_version >= '3.10'"
  pytorch-lightning: "torch>=2.1; python_version >= '3.10'"
  sentence-transformers: "torch>=2.2; python_version >= '3.10'"
  speechbrain: "torch>=2.7.1; python_version >= '3.10'"
  stable-baselines3: "torch>=2.8; python_version >= '3.10'"
  surya-ocr: "torch>=2.7; python_version >= '3.10'"
  trl: "torch>=2.6; python_version >= '3.11'"
  voxcpm: "torch>=2.5; python_version >= '3.10'"

# A companion of a framework, and packages that import it wherever they find it, though they do not require it.
imported_if_there:
  torchvision: [transformers]

# Packages that install beside any torch, and then turn off one that is too old, with the first release that needs each.
# From transformers/utils/import_utils.py in its wheels.
turns_off:
  - { package: transformers, from: "4.52", needs: "torch>=2.1" }
  - { package: transformers, from: "5", needs: "torch>=2.2" }
  - { package: transformers, from: "5.1", needs: "torch>=2.4" }
  - { package: transformers, from: "5.15", needs: "torch>=2.5" }
  - { package: transformers, from: "5.20", needs: "torch>=2.6" }

# A framework, and packages that may hold it to one release or a few. Where the catalogue does not say to which,
# installing one leaves the framework's release unknown.
pins:
  torch: [torchvision, torchaudio, torchtext, torchdata, xformers, vllm, sglang, whisperx, unsloth, lmdeploy, autoawq,
    tensorrt-llm, axolotl, fairseq2, chatterbox-tts, torch-tensorrt, aphrodite-engine, llamafactory, mineru, verl]

# Indexes that name a CUDA release, but belong to another project and hold no PyTorch.
other_indexes: ['(?i)llama|flashinfer|paddle|gptq|sglang|vllm|dgl\.|pyg\.|openmmlab|kaolin|natten|detectron2|onnxruntime|jax']

# Sources that pip or setup.py compile against the GPU that they find.
source_extensions: ['(?i)\b(detectron2|pytorch3d|tiny-cuda-nn|MinkowskiEngine|GroundingDINO|diff-gaussian-rasterization|simple-knn|kaolin)(?:\b|_)']

# Repositories that builds install from, and that hold no GPU code and require no framework. One of these counts as
# any package from the index does.
plain_repositories:
  - '(?i)github\.com/(huggingface/(transformers|diffusers|datasets)|facebookresearch/(segment-anything|fvcore))(\.git)?/?([@#].*)?$'
  - '(?i)github\.com/(cocodataset/(cocoapi|panopticapi)|NVIDIA/dllogger)(\.git)?/?([@#].*)?$'

# Scripts that builds download and run, and that install a tool but no GPU package. Any other leaves a doubt.
tool_installers:
  - '(?i)astral\.sh/(uv|ruff)|uv-installer|rustup|python-poetry|install-poetry|get-pip|pyenv|pixi\.sh|pdm-project|micro\.?mamba|mini(conda|forge)|mambaforge|anaconda'
  - '(?i)nodesource|nvm-sh|/nvm\.sh|bun\.sh|deno\.land|sdk\.cloud\.google|google-cloud-sdk/install|git-lfs|code-server|ohmyzsh|tailscale|cmake-([0-9$]|install)|rclone\.org|hf\.co/cli|bootstrap-vcpkg'

# Bases with no more than a bare system, and with `has_python` a Python in /usr/local. `users` are the accounts in them
# that a container may run as.
plain_bases:
  - pattern: '^(docker\.io/)?(library/)?python:'
    has_python: true
    users: [root, daemon, bin, sys, games, mail, proxy, www-data, backup, nobody]
  - pattern: '^(docker\.io/)?(library/)?(ubuntu|debian):|nvidia/cuda:.*-ubuntu'
    users: [root, daemon, bin, sys, games, mail, proxy, www-data, backup, nobody, ubuntu]

system_packages:
  - { kind: asks-time-zone, pattern: '^tzdata$' }
  # These, or what they depend on, ask questions while they install.
  - kind: prompts
    pattern: '^(keyboard-configuration|console-setup|xserver-xorg|xorg|ubuntu-desktop|nvidia-driver-[0-9]+|cuda|cuda-[0-9]+-[0-9]|cuda-drivers)$'

# conda's names for packages that pip knows by another.
conda_names: { pytorch: torch, pytorch-gpu: torch, pytorch-cpu: torch }

# Packages of which conda-forge has only builds for CUDA, though their names do not say so.
conda_for_cuda: [cupy]

# Packages that are published with no source distribution, so that an install fails where no wheel fits.
# jax has one, but needs jaxlib, which has none.
only_wheels: [torch, torchvision, torchaudio, tensorflow, onnxruntime-gpu, ctranslate2, cupy-cuda*, jax, jax-cuda*-plugin]

# Names that people ask pip for by mistake, and that the default index cannot serve.
# meant: what to ask for instead. Without it, the advice is to leave the name out.
# placeholder: the index has a release that refuses to install, so only a request with no version fails.
#   from_python: older Pythons pass over that release. unless_set: this variable lets it install.
wrong_names:
  - { names: [pytorch], meant: torch, placeholder: {} }
  - { names: [tensorflow-gpu], meant: "tensorflow[and-cuda]", placeholder: { from_python: 7 } }
  - { names: [sklearn], meant: scikit-learn, placeholder: { unless_set: SKLEARN_ALLOW_DEPRECATED_SKLEARN_PACKAGE_INSTALL } }
  # conda's names
  - { names: [pytorch-gpu, pytorch-cuda], meant: torch }
  - { names: [cudatoolkit, cudnn, cuda], meant: "NVIDIA's wheels, such as nvidia-cudnn-cu12" }
  # The names of modules
  - { names: [cv2, opencv], meant: opencv-python-headless }
  - { names: [pil], meant: pillow }
  - { names: [yaml], meant: pyyaml }
  # The standard library
  - names: [base64, collections, copy, csv, glob, io, itertools, json, math, operator, os, pickle, queue, random, re, shutil,
      socket, sqlite3, string, subprocess, sys, tempfile, threading, time, tkinter, urllib, warnings, zipfile]
  # The words of a second command, where `&&` is missing
  - names: [install, apt-get]

# A list that was frozen under a newer Python than the image's pins releases which that one cannot install. For the packages
# that most such lists hold, and each minor of Python 3: the first release that it is too old for. From the
# `requires-python` of each release on the default index.
first_too_new:
  contourpy: { 8: "1.2", 9: 1.3.1, 10: 1.3.3, 11: "1.4" }
  ipython: { 8: 8.13.1, 9: "8.19", 10: "9" }
  matplotlib: { 8: "3.8", 9: "3.10", 10: "3.11" }
  networkx: { 8: "3.2", 9: "3.3", 10: "3.5", 11: "3.7" }
  numpy: { 8: "1.25", 9: "2.1", 10: "2.3", 11: "2.5" }
  pandas: { 8: "2.1", 9: "3", 10: "3" }
  pillow: { 8: "11", 9: "12", 10: "13" }
  scikit-image: { 8: "0.22", 9: "0.25", 10: "0.26" }
  scikit-learn: { 8: "1.4", 9: "1.7", 10: "1.8", 11: "1.10" }
  scipy: { 8: "1.11", 9: "1.14", 10: "1.16", 11: "1.18" }
  transformers: { 6: "4.19", 7: "4.31", 8: "4.47", 9: "5", 10: "5.21" }

# What PyTorch's own indexes hold besides its wheels: their dependencies, and its other projects.
beside_frameworks: [numpy, pillow, sympy, mpmath, networkx, jinja2, markupsafe, filelock, fsspec, typing-extensions,
  setuptools, packaging, requests, tqdm, cmake, triton, pytorch-triton*, nvidia-*, cuda-*, torch*, fbgemm-gpu]

# Packages that an installer builds with CMake, so that CMAKE_ARGS decides whether they can use a GPU.
built_by_cmake: [llama-cpp-python]

# Programs and Python modules that builds run, and that install no GPU package. Any other leaves a doubt.
harmless_programs: [
  # Files, archives and downloads
  curl, wget, aria2c, axel, git, git-lfs, gh, svn, vcs, tar, unzip, zip, gzip, gunzip, bzip2, bunzip2, xz, unxz, zstd, 7z,
  rsync, patch, diff, cmp, dos2unix, file, tree, truncate, split, shasum, sha1sum, sha512sum, gpg, gpgconf, jq, yq,
  envsubst, rename, unlink, setfacl, setcap, strip, patchelf, ldconfig, ldconfig.real, readelf, objdump, nm, sponge,
  gdown, gsutil, gcloud, aws, az, rclone, s3cmd, dvc,
  # The system
  useradd, usermod, userdel, adduser, deluser, groupadd, groupmod, groupdel, addgroup, delgroup, gpasswd, passwd, chpasswd,
  chsh, visudo, fix-permissions, apk, dpkg, dpkg-*, apt-key, apt-mark, apt-cache, apt-config, add-apt-repository, apt-add-repository,
  debconf-set-selections, rpm, yum-config-manager, amazon-linux-extras, crb, zypper, update-*, alternatives, locale-gen,
  localedef, fc-cache, fc-list, mandb, unminimize, lsb_release, lscpu, free, ps, ssh, ssh-*, sshd, openssl, service,
  systemctl, crontab, nginx, a2enmod, ffmpeg, ffprobe, espeak, espeak-ng, nvidia-smi, cuobjdump, ompi_info,
  cuda_*.run, NVIDIA-Linux-*.run,
  # Compilers, and the tools of other languages
  configure, autogen.sh, bootstrap, autoreconf, autoconf, automake, libtoolize, cmake, ctest, ninja, meson, pkg-config, ccache,
  sccache, gcc, gcc-*, g++, g++-*, cc, c++, clang, clang++, nvcc, ar, protoc, swig, bazel, bazelisk, cargo, rustc, rustup, go,
  node, npm, npx, yarn, pnpm, corepack, bun, deno, nvm, java, javac, mvn, gradle, gradlew, dotnet, gem, bundle, composer, php,
  docker-php-*, hugo, code-server,
  # Python's own tools, and those that fetch data
  pyenv, pipx, uvx, ensurepip, compileall, py_compile, site, zipfile, json, pydoc, wheel, auditwheel, cython, pytest, unittest, shyaml, ruff, black,
  mypy, flake8, pre-commit, huggingface-cli, huggingface_hub, hf, modelscope, demucs, whisper, nltk, spacy, unidic, playwright, jupyter, jupyter-*,
  uvicorn, gunicorn, ipython, ipykernel, grpc_tools, wandb, ds_report, django-admin, register-python-argcomplete,
]

# Entry scripts of well-known base images, which hand over to their arguments and leave the library path as it is.
entry_wrappers: [nvidia_entrypoint.sh, _entrypoint.sh]

# Programs that start others from a configuration, which only the built image's start is followed through.
supervisors: [supervisord, init, s6-svscan, runsvdir, my_init, pm2-runtime, honcho, foreman, circusd]

# Packages that a Python or a new virtual environment may come with, though no install names them, and their modules.
seeded_modules: { pip: [pip], setuptools: [setuptools, pkg_resources, _distutils_hack, distutils], wheel: [wheel] }

# Bases whose Python comes with pip alone, and so do its virtual environments. Docker's image for 3.12 has been one since
# September 2024, as its maintainers say in docker-library/python, so a tag with a patch release or a digest may be older.
bases_with_only_pip: ['^(docker\.io/)?(library/)?python:3\.(12(-[a-z0-9.-]+)?$|1[3-9])']

# The minor of glibc 2, by the system that an image's name holds. Each is that system's own libc6 or glibc package.
glibc_by_name:
  17: ["*centos7*", "*centos:7*", "*ubi7*"]
  27: ["*ubuntu18.04*", "*ubuntu:18.04*"]
  28: ["*buster*", "*rockylinux8*", "*rockylinux:8*", "*almalinux:8*", "*ubi8*"]
  31: ["*ubuntu20.04*", "*ubuntu:20.04*", "*bullseye*"]
  34: ["*rockylinux9*", "*rockylinux:9*", "*almalinux:9*", "*ubi9*", "*amzn2023*", "*amazonlinux:2023*"]
  36: ["*bookworm*"]
  39: ["*ubuntu24.04*", "*ubuntu:24.04*"]
  41: ["*trixie*"]
