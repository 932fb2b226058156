source: The packages' requirements and setup scripts; public Dockerfiles
date: 2026-12-26

# A framework, and well-known packages that install it as a dependency.
brings:
  torch: [sentence-transformers, accelerate, timm, peft, trl, ultralytics, lightning, pytorch-lightning, openai-whisper,
    whisperx, bitsandbytes, deepspeed, kornia, open-clip-torch, pyannote-audio, easyocr, fastai, sglang, optimum,
    flash-attn, coqui-tts, stable-ts, torchmetrics]
  ctranslate2: [faster-whisper, whisperx]
  onnxruntime: [faster-whisper, whisperx, chromadb, fastembed]

# A framework, and packages that may hold it to one release or a few. Where the catalogue does not say to which,
# installing one leaves the framework's release unknown.
pins:
  torch: [torchvision, torchaudio, torchtext, torchdata, xformers, vllm, sglang, whisperx, unsloth, lmdeploy, autoawq,
    tensorrt-llm, axolotl, fairseq2, chatterbox-tts, torch-tensorrt, aphrodite-engine, llamafactory, mineru, verl]

# Indexes that name a CUDA release, but belong to another project and hold no PyTorch.
other_indexes: ['(?i)llama|flashinfer|paddle|gptq|sglang|vllm|dgl\.|pyg\.|openmmlab|kaolin|natten|detectron2|onnxruntime|jax']

# Sources that pip or setup.py compile against the GPU that they find.
source_extensions: ['(?i)\b(detectron2|pytorch3d|tiny-cuda-nn|MinkowskiEngine|GroundingDINO|diff-gaussian-rasterization|simple-knn|kaolin)(?:\b|_)']

# Scripts that builds download and run, and that install a tool but no GPU package. Any other leaves a doubt.
tool_installers:
  - '(?i)astral\.sh/(uv|ruff)|rustup|python-poetry|install-poetry|get-pip|pyenv|pixi\.sh|pdm-project|micro\.?mamba|mini(conda|forge)|mambaforge|anaconda'
  - '(?i)nodesource|nvm-sh|bun\.sh|sdk\.cloud\.google|git-lfs|code-server|ohmyzsh|tailscale|cmake-[0-9$]'

system_packages:
  # These, or what they depend on, ask questions while they install.
  - kind: prompts
    pattern: '^(tzdata|keyboard-configuration|console-setup|xserver-xorg|xorg|ubuntu-desktop|nvidia-driver-[0-9]+|cuda|cuda-[0-9]+-[0-9]|cuda-drivers)$'
