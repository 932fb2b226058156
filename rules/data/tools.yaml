source: Triton's build.py, XLA's search for the CUDA folder, and FlashInfer's JIT
date: 2026-12-25

# What run-time compilers need. A tool is present if `variable` names it, one of `programs` is on PATH, or one of
# `files` exists: relative to the import path, or after `$NAME`, `{base}` (Python's prefix) or `/`.
# must_know_gpu: its CUDA release must be no older than the GPU. optional: only that is checked, not its presence.
# apt, dnf: the system packages that bring it. wheels: the wheel that does, by CUDA major. install: the same in words.
tools:
  - { name: c-compiler, what: a C compiler (gcc or clang), install: gcc, apt: [gcc, libc6-dev], dnf: [gcc],
      variable: CC, programs: [gcc, clang] }
  - { name: python-headers, what: Python.h, install: Python's headers, apt: [python3-dev], dnf: [python3-devel],
      files: ["{base}/include/python{version}*/Python.h"] }
  - name: triton-ptxas
    what: Triton's ptxas
    install: a release for this GPU of the package that brings Triton
    variable: TRITON_PTXAS_PATH
    files: [triton/backends/nvidia/bin/ptxas*, triton/third_party/cuda/bin/ptxas]
    must_know_gpu: true
    optional: true
  - name: ptxas
    what: ptxas
    install: the cuda-nvcc of CUDA {cuda}
    wheels: { 11: nvidia-cuda-nvcc-cu11, 12: nvidia-cuda-nvcc-cu12, 13: nvidia-cuda-nvcc }
    programs: [ptxas]
    files: [nvidia/*/bin/ptxas, jaxlib/cuda/bin/ptxas, /usr/local/cuda*/bin/ptxas, $CUDA_HOME/bin/ptxas, $CUDA_ROOT/bin/ptxas]
    must_know_gpu: true
  - name: libdevice
    what: libdevice.10.bc
    install: the cuda-nvcc of CUDA {cuda}
    wheels: { 11: nvidia-cuda-nvcc-cu11, 12: nvidia-cuda-nvcc-cu12, 13: nvidia-cuda-nvcc }
    files: [nvidia/*/nvvm/libdevice/libdevice.10.bc, jax*/cuda/nvvm/libdevice/libdevice.10.bc,
      /usr/local/cuda*/nvvm/libdevice/libdevice.10.bc, "{base}/nvvm/libdevice/libdevice.10.bc",
      $CUDA_HOME/nvvm/libdevice/libdevice.10.bc, $CUDA_ROOT/nvvm/libdevice/libdevice.10.bc]
  - name: nvcc
    what: nvcc
    install: the cuda-nvcc of CUDA {cuda}
    programs: [nvcc]
    files: [/usr/local/cuda/bin/nvcc, $CUDA_HOME/bin/nvcc, nvidia/cu1*/bin/nvcc, flashinfer_jit_cache/__init__.py]
    must_know_gpu: true
