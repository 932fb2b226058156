source: >-
  The import code and binaries of the wheels in testdata/corpus; the requirements of other releases' wheels;
  the projects' install pages and release notes
date: 2026-12-25

# What a package is certain to import or open is read off its code. A row adds what is loaded later or from C, and what
# a failure costs.
#
# Paths are relative to the import path, or to a program's folder. `*` matches within one name.
# `versions` limits a row to some releases of the package.
#
# distributions: the packages that provide it. parts: packages that it loads itself. programs: its executables.
# module: its top-level Python package.
# framework: an image is built around it, so it counts for cpu-only-build and for the import-path rules.
# cpu_too: the same wheel is widely used without a GPU.
# cpu_switches: variables that keep it off the GPU if they are `cpu`.
# imports: frameworks that are taken to be imported before it, if they are installed.
# built_for: the framework that its extensions are compiled against.
# exports: the libraries and symbols by which an extension of it is recognised.
# labels: values read from its files or the environment; the first place that matches counts.
#   `cuda`, `rocm`, `built_for`, `other_vendor` and `version` (for a package whose metadata is gone) have a meaning of their
#   own, and any label can fill a `{name}`.
# steps: what it loads, in order. Where a main file is not there, its real extension modules are loaded instead.
#   load: files opened by path. preload: the same, but a failure is ignored.
#   expect: files of which one must exist.
#   pick: builds for several CUDA releases, of which it loads the one nearest to `host_cuda` in the same major.
#   open: libraries opened by name from the loaded file that `by` matches. `{cublas}` is a soname suffix from
#     cuda.yaml, and `*` stands for the name that the binary itself holds.
#   global: with RTLD_GLOBAL.
#   need: what a failure costs: import (the default), gpu, feature or optional.
# rescue: folders in which it finds a library that the loader does not; `only_if` the user's code does something.
# library_path: when `variable` matches `pattern`, it puts the first of `folders` that exists on LD_LIBRARY_PATH.
# picks_a_build: it holds a build for each of several CUDA releases, and takes one that suits the node.
# opens_nccl: it uses NCCL if that is installed, though it neither links to it nor names it.
# driver_libraries: what it needs from the driver besides libcuda.
# kernels: how its GPU code is judged: build-list (its commonest set of targets must fit), any (some code must fit),
#   extension (the same, as a warning; the default) or at-run-time (not judged, since it compiles its own).
# predates_gpus: releases that cannot compile for the GPUs from a major of the compute capability on. An `unconfirmed`
#   row raises no error.
# checks: library versions that it tests at start: `at_least` a release, or the minor that it pins (`pinned_by`),
#   and not one that it `refuses`. `from_cuda` limits one to builds for that major or later, and `need` is as for a step.
# same_cuda: it must have its host's CUDA major, or `minor` too.
# same_release: packages that must all have one version, unless the variable `same_release_unless` is set.
# one_build: only one of its distributions may be installed.
# compiles_with: tools from tools.yaml. compiles_on_request: only if the user's code asks.
# compiles_for: the names by which it does.
# tests_tools_at_import: its releases that cannot be imported on a GPU node without the first of those tools.
# rocm_builds: packages whose presence means that it is built for ROCm. other_vendors: the same for any other maker.
# gpu_install: how to get a GPU build in place of `{name}`. symptoms: its own error text, by rule.
#
# For a Dockerfile, where no file can be read:
# built_for_release: the minor of its host that each of its minors is built for.
# takes_later_hosts: its releases that also work with any later host.
frameworks:
  - name: torch
    distributions: [torch, pytorch, pytorch-gpu]
    module: torch
    framework: true
    exports:
      libraries: [libtorch*.so, libc10*.so]
      symbols: '^_Z[A-Z]*(2at|3c10|5torch|6caffe2)|^THP'
    labels:
      cuda: [{ file: torch/version.py, pattern: '^cuda\b[^=\n]*= *.([0-9]+\.[0-9]+)' }]
      version: [{ file: torch/version.py, pattern: '^__version__\b[^=\n]*= *.([0-9][0-9A-Za-z.+]*)' }]
      rocm: [{ file: torch/version.py, pattern: '^hip\b[^=\n]*= *.([0-9][0-9.]*)' }]
      other_vendor: [{ file: torch/version.py, pattern: '^xpu\b[^=\n]*= *.([0-9][0-9.]*)' }]
    steps:
      - { load: [torch/_C.*so], global: true, versions: <1.5 }
      - { load: [torch/lib/libtorch_global_deps.so], global: true, versions: ">=1.5" }
      - { preload: [nvidia/cuda_nvrtc/lib/libnvrtc.so.*, nvidia/cu1*/lib/libnvrtc.so.*], versions: ">=2.6" }
      - { preload: [nvidia/nvjitlink/lib/libnvJitLink.so.*, nvidia/cu1*/lib/libnvJitLink.so.*], global: true, versions: ">=2.6" }
      - { load: [torch/_C.*so], versions: ">=1.5" }
    rescue: [{ folders: [nvidia/*/lib, cusparselt/lib], versions: ">=1.13" }]
    kernels: build-list
    checks: [{ library: libcudnn, pinned_by: [nvidia-cudnn-cu*], need: feature, unless: PYTORCH_SKIP_CUDNN_COMPATIBILITY_CHECK }]
    gpu_install: install torch from PyTorch's index for your CUDA (cu126, cu128, cu130), not from the cpu one
    symptoms:
      driver-too-old: The NVIDIA driver on your system is too old
      driver-not-on-path: Found no NVIDIA driver on your system
      cuda-too-old-for-gpu: "UserWarning: Found GPU0 which requires CUDA_VERSION >= ... for optimal performance and fast startup time"
      cpu-only-build: "AssertionError: Torch not compiled with CUDA enabled"

  - name: torchvision
    distributions: [torchvision]
    imports: [torch]
    built_for: torch
    built_for_release: { "0.5": "1.4", "0.6": "1.5", "0.7": "1.6", "0.8": "1.7", "0.9": "1.8", "0.10": "1.9",
      "0.11": "1.10", "0.12": "1.11", "0.13": "1.12", "0.14": "1.13", "0.15": "2.0", "0.16": "2.1", "0.17": "2.2",
      "0.18": "2.3", "0.19": "2.4", "0.20": "2.5", "0.21": "2.6", "0.22": "2.7", "0.23": "2.8", "0.24": "2.9",
      "0.25": "2.10", "0.26": "2.11", "0.27": "2.12", "0.28": "2.13", "0.29": "2.14" }
    takes_later_hosts: ">=0.29.2"
    steps: [{ load: [torchvision/_C.*so] }]
    same_cuda: [{}]
    symptoms: { package-mismatch: "RuntimeError: operator torchvision::nms does not exist" }

  - name: torchaudio
    distributions: [torchaudio]
    imports: [torch]
    built_for: torch
    built_for_release: { "0.7": "1.7", "0.8": "1.8", "0.9": "1.9", "0.10": "1.10", "0.11": "1.11", "0.12": "1.12",
      "0.13": "1.13", "2.0": "2.0", "2.1": "2.1", "2.2": "2.2", "2.3": "2.3", "2.4": "2.4", "2.5": "2.5", "2.6": "2.6",
      "2.7": "2.7", "2.8": "2.8", "2.9": "2.9", "2.10": "2.10" }
    # Its FFmpeg and SoX bindings are tried one after another, and none is needed.
    steps: [{ load: [torchaudio/lib/libtorchaudio.*so, torchaudio/lib/_torchaudio.*so, torchaudio/_torchaudio.so] }]
    same_cuda: [{ minor: true, versions: ">=0.12,<2.9" }, {}]

  - name: tensorflow
    distributions: [tensorflow, tensorflow-gpu, tensorflow-cpu, tensorflow-rocm, tf-nightly, tf-nightly-gpu]
    module: tensorflow
    opens_nccl: true
    framework: true
    cpu_too: true
    exports: { libraries: [libtensorflow_framework.so*], symbols: '^_Z[A-Z]*(10tensorflow|3tsl)' }
    labels:
      cuda: [{ file: tensorflow*/python/platform/build_info.py, pattern: 'cuda_version(?:_number)?\W+([0-9]+\.[0-9]+)' }]
      cudnn: [{ file: tensorflow*/python/platform/build_info.py, pattern: 'cudnn_version(?:_number)?\W+([0-9]+)' }]
      rocm: [{ file: tensorflow*/python/platform/build_info.py, pattern: 'is_rocm_build\W+(True)' }]
    steps:
      - { load: [tensorflow/python/_pywrap_tensorflow_internal.so, tensorflow_core/python/_pywrap_tensorflow_internal.so] }
      - by: [libtensorflow_framework.so*]
        open: ["libcudart.so.{cudart}", "libcublas.so.{cublas}", "libcufft.so.{cufft}", "libcusolver.so.{cusolver}",
          "libcusparse.so.{cusparse}", "libcudnn.so.{cudnn}"]
        need: gpu
        versions: ">=1.14"
      - { by: [libtensorflow_framework.so*], open: ["libcublasLt.so.{cublasLt}"], need: gpu, versions: ">=2.4" }
      - { by: [libtensorflow_framework.so*], open: ["libcurand.so.{curand}"], need: gpu, versions: ">=1.14,<2.5" }
    kernels: build-list
    checks: [{ library: libcudnn, pinned_by: [nvidia-cudnn-cu*] }]
    compiles_with: [ptxas, libdevice]
    compiles_on_request: true
    compiles_for: [tensorflow.function, tensorflow.config.optimizer.set_jit, tensorflow.keras.*, keras.*]
    gpu_install: pip install 'tensorflow[and-cuda]'
    symptoms:
      library-missing: Cannot dlopen some GPU libraries ... Skipping registering GPU devices
      driver-not-on-path: "Could not load dynamic library 'libcuda.so.1'; failed call to cuInit"

  - name: jax
    distributions: [jax]
    parts: [jaxlib, jax-cuda*, jax-rocm*]
    module: jax
    cpu_switches: [JAX_PLATFORMS, JAX_PLATFORM_NAME]
    opens_nccl: true
    framework: true
    steps:
      - { load: [jaxlib/xla_extension.so, jaxlib/_jax.so] }
      - load: [jax_plugins/xla_cuda*/xla_cuda_plugin.so, jaxlib/cuda/_versions.so, jax_cuda*_plugin/_versions.so,
          jax_plugins/xla_rocm*/xla_rocm_plugin.so, jax_rocm*_plugin/_linalg.so]
        need: gpu
      - by: [xla_cuda_plugin.so]
        open: ["libcudart.so.{cudart}", "libcublas.so.{cublas}", "libcufft.so.{cufft}", "libcusolver.so.{cusolver}",
          "libcusparse.so.{cusparse}"]
        need: gpu
      - { by: [xla_cuda_plugin.so], open: [libcudnn.so.9], need: gpu, versions: ">=0.4.31" }
    rescue: [{ folders: [nvidia/*/lib], versions: ">=0.6.2" }]
    kernels: at-run-time
    # Users' logs of 0.4.26, 0.4.29 and 0.4.30 show ptxas refusing their sm_90a code on Blackwell, where 0.4.38 runs.
    predates_gpus:
      - { versions: ">=0.4.26,<=0.4.30", from_major: 10 }
      - { versions: <0.4.38, from_major: 10, unconfirmed: true }
    checks:
      - { library: libcudnn, at_least: "9.12", from_cuda: 13, versions: ">=0.6", unless: JAX_SKIP_CUDA_CONSTRAINTS_CHECK }
      - { library: libcudnn, at_least: "9.1", versions: ">=0.4.31,<0.6", unless: JAX_SKIP_CUDA_CONSTRAINTS_CHECK }
      - { library: libcudnn, at_least: "9.8", refuses: "9.10.0", versions: ">=0.6", unless: JAX_SKIP_CUDA_CONSTRAINTS_CHECK }
    same_release: [jaxlib, jax-cuda*]
    compiles_with: [ptxas, libdevice]
    rocm_builds: [jax-rocm*]
    other_vendors: [libtpu, libtpu-nightly, intel-extension-for-openxla, libneuronxla]
    gpu_install: pip install 'jax[cuda12]', or 'jax[cuda13]' for driver 580 and later
    symptoms:
      cpu-only-build: An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to cpu
      package-mismatch: JAX plugin ... is not compatible with the installed jaxlib version

  - name: onnxruntime
    distributions: [onnxruntime, onnxruntime-gpu, onnxruntime-openvino, onnxruntime-rocm, onnxruntime-migraphx, onnxruntime-training]
    module: onnxruntime
    framework: true
    imports: [torch]
    labels:
      provider: [{ file: onnxruntime/capi/build_and_package_info.py, pattern: '^package_name\W+onnxruntime.(migraphx)' }]
    steps:
      - { load: [onnxruntime/capi/onnxruntime_pybind11_state*.so] }
      - { preload: [onnxruntime/capi/libonnxruntime_providers_shared.so], global: true }
      - load: [onnxruntime/capi/libonnxruntime_providers_cuda.so, onnxruntime/capi/libonnxruntime_providers_rocm.so]
        need: gpu
      - { load: ["onnxruntime/capi/libonnxruntime_providers_{provider}.so"], need: gpu }
    rescue: [{ folders: [nvidia/*/lib], only_if: "call onnxruntime.preload_dlls() (1.21 and later) before making a session" }]
    kernels: any
    rocm_builds: [onnxruntime-rocm, onnxruntime-migraphx]
    gpu_install: pip uninstall -y {name} && pip install onnxruntime-gpu
    symptoms:
      library-missing: Failed to create CUDAExecutionProvider, after which the session runs on the CPU
      cpu-only-build: &no-provider Specified provider 'CUDAExecutionProvider' is not in available provider names
      package-overwritten: *no-provider

  - name: cupy
    distributions: [cupy, cupy-cuda*, cupy-rocm*, amd-cupy]
    module: cupy
    framework: true
    imports: [torch]
    steps:
      - { load: [cupy_backends/cuda/api/runtime.*so, cupy/_core/core.*so, cupy/cuda/thrust.*so] }
      - { load: [cupy_backends/cuda/libs/nvrtc.*so], need: gpu }
      - { by: [nvrtc.*so], open: ["libnvrtc.so.{nvrtc}"], need: gpu }
      - { load: [cupy_backends/cuda/libs/cublas.*so, cupy/cuda/cufft.*so], need: feature }
    rescue: [{ folders: [nvidia/*/lib, $CUDA_PATH/lib64, $CUDA_HOME/lib64], versions: ">=14" }]
    kernels: at-run-time
    one_build: true
    rocm_builds: [cupy-rocm*, amd-cupy]
    symptoms: { package-mismatch: CuPy may not function correctly because multiple CuPy packages are installed }

  - name: ctranslate2
    distributions: [ctranslate2]
    module: ctranslate2
    framework: true
    cpu_too: true
    imports: [torch]
    steps:
      - { load: [ctranslate2/_ext.*so] }
      - { by: [libctranslate2*], open: [libcublas.so.*], need: gpu }
      # The wheel holds only cuDNN's front library, which opens the rest for the first convolution.
      - { by: [libcudnn-*.so.8*], open: [libcudnn_ops_infer.so.8, libcudnn_cnn_infer.so.8], need: feature }
      - { by: [libcudnn-*.so.9*], open: [libcudnn_ops.so.9, libcudnn_cnn.so.9], need: feature }
    kernels: any

  - name: tensorrt
    distributions: [tensorrt, nvidia-tensorrt, tensorrt-cu11, tensorrt-cu12, tensorrt-cu13, tensorrt*-bindings]
    parts: [tensorrt*-libs]
    module: tensorrt
    framework: true
    steps: [{ load: [tensorrt_bindings/tensorrt.so, tensorrt/tensorrt.so] }]
    rescue: [{ folders: [tensorrt_libs, tensorrt, nvidia/*/lib] }]
    kernels: at-run-time

  - name: vllm
    distributions: [vllm]
    imports: [torch]
    built_for: torch
    steps:
      - { load: [vllm/_C.*so], need: gpu }
      - { load: [vllm/_moe_C*so], need: feature }
    library_path:
      variable: VLLM_ENABLE_CUDA_COMPATIBILITY
      pattern: '(?i)^ *(1|true) *$'
      folders: [$VLLM_CUDA_COMPATIBILITY_PATH, $CONDA_PREFIX/cuda-compat, /usr/local/cuda-*/compat]
    driver_libraries: [libnvidia-ml.so.1]
    kernels: any
    same_cuda: [{}]
    compiles_with: [c-compiler, python-headers, triton-ptxas]
    symptoms: { driver-not-on-path: "RuntimeError: Failed to infer device type" }

  - name: sglang
    distributions: [sglang]
    imports: [torch]
    compiles_with: [c-compiler, python-headers, triton-ptxas]

  - name: sgl-kernel
    distributions: [sgl-kernel, sglang-kernel]
    imports: [torch]
    built_for: torch
    # Later releases hold one build for Hopper and one, in sm100, for every other GPU.
    steps: [{ load: [sgl_kernel/common_ops.*so, sgl_kernel/sm*/common_ops.*so] }]
    rescue: [{ folders: [nvidia/cuda_runtime/lib, $CUDA_HOME/lib64, /usr/local/cuda/lib64] }]
    kernels: any
    same_cuda: [{}]

  - name: flashinfer
    distributions: [flashinfer, flashinfer-python]
    parts: [flashinfer-jit-cache, flashinfer-cubin]
    # As flashinfer/jit/env.py of 0.6.10 has it.
    same_release: [flashinfer-python, flashinfer-jit-cache, flashinfer-cubin]
    same_release_unless: FLASHINFER_DISABLE_VERSION_CHECK
    imports: [torch]
    compiles_with: [nvcc, c-compiler]

  - name: deepspeed
    distributions: [deepspeed]
    imports: [torch]
    compiles_with: [nvcc, c-compiler]
    tests_tools_at_import: ">=0.14.1,<0.19"
    symptoms:
      jit-toolchain-incomplete: "No such file or directory: '/usr/local/cuda/bin/nvcc'; or CUDA_HOME does not exist, unable to compile CUDA op(s)"

  - name: triton
    distributions: [triton, pytorch-triton]
    cpu_too: true
    imports: [torch]
    steps: [{ load: [triton/_C/libtriton.so], need: feature }]
    kernels: at-run-time
    compiles_with: [c-compiler, python-headers, triton-ptxas]
    compiles_on_request: true
    compiles_for: [torch.compile, triton.jit, triton.autotune]

  - name: xformers
    distributions: [xformers]
    imports: [torch]
    built_for: torch
    labels:
      built_for: [{ file: xformers/cpp_lib.json, pattern: '"torch": *"([^"]+)"' }]
    steps: [{ load: [xformers/_C.so], need: gpu }]
    same_cuda: [{}]
    symptoms: { package-mismatch: xFormers can't load C++/CUDA extensions }

  - name: flash-attn
    distributions: [flash-attn]
    imports: [torch]
    built_for: torch
    steps: [{ load: [flash_attn_2_cuda.*so, flash_attn_cuda.*so] }]
    same_cuda: [{}]

  - name: bitsandbytes
    distributions: [bitsandbytes]
    imports: [torch]
    # Without the variable, `host_cuda` is the digits of torch's CUDA.
    labels:
      host_cuda: [{ variable: BNB_CUDA_VERSION, pattern: '^([0-9]+)$' }]
    steps:
      - { load: ["bitsandbytes/libbitsandbytes_cuda{host_cuda}.so"], need: gpu, versions: "<0.50" }
      - { expect: ["bitsandbytes/libbitsandbytes_cuda{host_cuda}.so"], need: gpu, versions: "<0.50" }
      # Later releases fall back to the nearest build of the same major.
      - { pick: ["bitsandbytes/libbitsandbytes_cuda*.so"], need: gpu, versions: ">=0.50" }

  - name: opencv
    distributions: [opencv-python, opencv-python-headless, opencv-contrib-python, opencv-contrib-python-headless]
    cpu_too: true
    steps: [{ load: [cv2/cv2.*so] }]

  - name: llama-cpp-python
    distributions: [llama-cpp-python]
    module: llama_cpp
    framework: true
    steps:
      - { load: [llama_cpp/lib/libllama.so, llama_cpp/libllama.so] }
      - { load: [llama_cpp/lib/libggml-cuda.so, llama_cpp/lib/libggml-hip.so], need: gpu }
    kernels: any
    gpu_install: CMAKE_ARGS=-DGGML_CUDA=on pip install --force-reinstall --no-cache-dir llama-cpp-python

  - name: llama.cpp
    programs: [llama-server, llama-cli]
    steps:
      - { load: [libggml-cuda.so, libggml-hip.so, ../lib/*/ggml/backends*/libggml-hip.so], need: gpu }
      # A build with loadable back ends and no variants has one for the CPU, which it always opens.
      - { preload: [libggml-cpu.so] }
    kernels: any

  - name: ollama
    programs: [ollama]
    steps: [{ load: [../lib/ollama/cuda_v*/libggml-cuda.so, ../lib/ollama/rocm*/libggml-hip.so], need: gpu }]
    rescue: [{ folders: [../lib/ollama, ../lib/ollama/cuda_v*, ../lib/ollama/rocm*] }]
    picks_a_build: true
    kernels: any

  - name: tritonserver
    programs: [tritonserver]
    kernels: any
