source: The Dockerfiles of the nvidia/cuda, pytorch/pytorch, tensorflow/tensorflow and Docker Official images
date: 2026-12-25

# What a base image's name implies, as instructions. The first pattern that matches counts, and `$1` is its first group.
# A base that is not listed may hold anything, so rules that would rest on its contents stay quiet.
base_images:
  # These three releases left the driver's folder off the library path.
  - pattern: '(?:^|/)nvidia/cuda:(12\.8\.1|12\.9\.[01])-'
    implies: ["ENV CUDA_VERSION=$1 LD_LIBRARY_PATH=/usr/local/cuda/lib64", &devices "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility"]
  - pattern: '(?:^|/)nvidia/cuda:([0-9]+\.[0-9.]+)-'
    implies: ["ENV CUDA_VERSION=$1", &driver-path "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64", *devices]
  - pattern: '(?:^|/)pytorch/pytorch:([0-9.]+)-cuda([0-9]+)\.([0-9])'
    implies: ["RUN pip install torch==${1}+cu${2}${3}", *driver-path, *devices]
  - pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)-gpu'
    implies: ["RUN pip install tensorflow[and-cuda]==$1", *driver-path, *devices]
  - pattern: '^(?:docker\.io/)?(?:library/)?(?:python|ubuntu|debian|rockylinux|almalinux|amazonlinux|scratch)(?:[:@]|$)'
    implies: []

# Sources that pip or setup.py compile against the GPU that they find.
source_extensions: ['(?i)\b(detectron2|apex|pytorch3d|tiny-cuda-nn|MinkowskiEngine|GroundingDINO|diff-gaussian-rasterization|simple-knn|nvdiffrast|kaolin)\b']

system_packages:
  # These, or what they depend on, ask questions while they install.
  - kind: prompts
    pattern: '^(tzdata|keyboard-configuration|console-setup|xserver-xorg|xorg|ubuntu-desktop|nvidia-driver-[0-9]+|cuda|cuda-[0-9]+-[0-9]|cuda-drivers)$'
