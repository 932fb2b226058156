source: CUDA's error list, and the messages of the frameworks, the glibc loader and the container toolkit
date: 2026-12-25

# What `imagelint explain TEXT` knows. pattern: a regular expression. rules: the causes that lie in an image.
# host: what to check on the node when the image is not at fault.
errors:
  - pattern: '(?i)driver on your system is too old|driver version is insufficient|InsufficientDriver|CUDA (failure|error:?) 35\b'
    means: The CUDA runtime found no driver, or one older than it needs.
    rules: [driver-too-old, driver-not-on-path, driver-stub-loaded, driver-capability-missing, driver-in-image]
    host: [&attached "the job has a GPU attached (`--gpus all`, or an nvidia.com/gpu limit in the pod)",
      &version "the node's driver is the one that you think (`nvidia-smi` on the node)"]
  - pattern: >-
      (?i)found no nvidia driver|libcuda\.so(\.1)?.?: cannot open|libnvidia-ml\.so(\.1)?.?: cannot open|libcuda\.so cannot found|could
      not load dynamic library .libcuda\.|failed to infer device type|NVML Shared Library Not Found|nvidia-smi.*not found|NVIDIA
      Driver was not detected
    means: The host's driver libraries are not in the container, or not where the loader looks.
    rules: [driver-not-on-path, driver-capability-missing]
    host: [*attached, &toolkit "the NVIDIA container toolkit or device plugin is installed and running"]
  - pattern: >-
      (?i)no CUDA.(capable device|GPUs are available)|CUDA_ERROR_NO_DEVICE|failed call to cuInit|is_available\(\)\W+(is |returns? )?False|CUDA
      unknown error|CUDA driver initialization failed|Torch is not able to use GPU
    means: CUDA started and found no GPU that it can use.
    rules: [cpu-only-build, driver-too-old, driver-not-on-path, driver-capability-missing, driver-stub-loaded, driver-in-image,
      compat-driver-unusable]
    host: [*attached, "CUDA_VISIBLE_DEVICES is not empty or out of range", "the nvidia-uvm module is loaded",
      &reboot "the node was rebooted after its last driver upgrade"]
  - pattern: '(?i)no kernel image is available|NO_BINARY_FOR_GPU|invalid device function|is not compatible with the current PyTorch installation'
    means: A binary holds no code that this GPU can run.
    rules: [no-kernel-for-gpu, cuda-too-old-for-gpu]
    host: [&model "the job landed on the GPU model that you think (`nvidia-smi -L`)"]
  - pattern: '(?i)requires CUDA_VERSION >=|jit-compiled from PTX|incorrect CUDA version'
    means: The framework has no ready code for this GPU, so the driver compiles it at each start.
    rules: [cuda-too-old-for-gpu, ptx-jit-only, cuda-build-mismatch]
    host: [*model]
  - pattern: '(?i)unsupported toolchain|UNSUPPORTED_PTX_VERSION|UnsupportedPtxVersion|Unsupported \.version'
    means: The driver was asked to compile PTX that is newer than it is.
    rules: [ptx-too-new]
    host: [*version]
  - pattern: '(?i)error:? 803|SYSTEM_DRIVER_MISMATCH|unsupported display driver|Driver/library version mismatch|does not match DSO version'
    means: The driver library in use does not match the kernel module.
    rules: [compat-driver-unusable, driver-in-image]
    host: [*reboot]
  - pattern: '(?i)error:? 804|COMPAT_NOT_SUPPORTED|forward compatibility was attempted'
    means: A newer driver library was loaded on a GPU that does not allow it.
    rules: [compat-driver-unusable, driver-in-image]
    host: [*reboot]
  - pattern: '(?i)stub library|STUB_LIBRARY|CUDA (failure|error:?) 34\b'
    means: The link-time stub was loaded in place of the driver.
    rules: [driver-stub-loaded]
    host: [*attached]
  - pattern: '(?i)unsatisfied condition|requirement error'
    means: The container toolkit refused the image's NVIDIA_REQUIRE_* variables.
    rules: [driver-requirement-unmet]
    host: [*version]
  - pattern: '(?i)mount error.*file exists'
    means: The container toolkit could not mount the driver over files that the image already has.
    rules: [driver-in-image]
  - pattern: '(?i)could not select device driver|unknown or invalid runtime name|unresolvable CDI|Insufficient nvidia\.com/gpu|NVML: Unknown Error|driver not loaded'
    means: The node cannot give the container a GPU. No image causes this.
    host: [*toolkit, "the driver is loaded (`nvidia-smi` on the node)", "the node has a free GPU"]
  - pattern: >-
      (?i)cannot open shared object|Error loading shared library|Cannot dlopen some GPU|Could not load (dynamic )?library|Failed
      to (load library|create CUDAExecutionProvider)|is not found or cannot be loaded|Unable to load any of|CUDA Setup failed
    means: A library was not found.
    rules: [library-missing, package-mismatch]
    host: [&mounts "no volume or pod setting hides the library or replaces LD_LIBRARY_PATH"]
  - pattern: '(?i)undefined symbol|symbol not found|version .[A-Z][\w.]+. not found|cuDNN version incompatibility|Loaded runtime CuDNN library|CUDNN_STATUS_(SUBLIBRARY_)?VERSION_MISMATCH'
    means: The copy of a library that loaded is not the one that its user was built for.
    rules: [library-shadowed, library-too-old, extension-abi-mismatch, package-mismatch, package-shadowed]
    host: [*mounts]
  - pattern: '(?i)operator \w+::\w+ does not exist|compiled with different CUDA|can.t load C\+\+/CUDA ext|not compatible with the installed jaxlib|multiple CuPy packages|load custom C\+\+ ops|name ._C. is not defined'
    means: Packages that must be built together were not.
    rules: [package-mismatch, extension-abi-mismatch, package-shadowed, library-missing]
  - pattern: '(?i)not compiled with CUDA enabled|CUDA-enabled jaxlib is not installed|not in available provider names'
    means: The installed build has no GPU support.
    rules: [cpu-only-build, package-overwritten, package-shadowed, wrong-cpu-architecture]
  - pattern: '(?i)cannot enable executable stack'
    means: glibc 2.41 and later refuse to open a library that asks for an executable stack.
    rules: [executable-stack]
  - pattern: '(?i)compiled using NumPy 1\.x|_ARRAY_API not found|numpy\.dtype size changed|numpy\.core\.multiarray failed to import|Numpy is not available'
    means: An extension built for NumPy 1 met NumPy 2.
    rules: [numpy-abi-mismatch]
  - pattern: '(?i)No module named'
    means: The Python that started cannot see the package.
    rules: [package-not-importable]
    host: ["the pod's command, user and volumes leave the image's environment in place"]
  - pattern: '(?i)Failed to find C compiler|Python\.h: No such file|libdevice not found|find ptxas|ptxas fatal|nvcc.*(not found|No such file)'
    means: A package compiles code at run time and lacks a tool.
    rules: [jit-toolchain-incomplete]
  - pattern: '(?i)exec format error'
    means: The entry program is for another CPU, or is a script with no `#!` line.
    rules: [wrong-cpu-architecture, entrypoint-broken]
    host: ["the node's CPU is the one that the image was built for (`uname -m`)"]
  - pattern: '(?i)exec.*(no such file or directory|permission denied|executable file not found)|bad interpreter|\\r.: No such file|unable to find user'
    means: The container's entry program could not be started.
    rules: [entrypoint-broken]
    host: ["no volume hides the program"]
  - pattern: '(?i)NO_PUBKEY A4B469963BF863CC'
    means: apt does not trust the key that NVIDIA's repository has used since April 2022.
    rules: [nvidia-repo-key-retired]
  - pattern: '(?i)out of memory|uncorrectable ECC|fallen off the bus|system not yet initialized'
    means: The GPU is full or unwell. No image layout causes this.
    host: ["no other process holds the GPU's memory (`nvidia-smi`)", "the kernel log has no Xid errors (`dmesg`)",
      "Fabric Manager runs, on a node with NVSwitch"]
  - pattern: '(?i)CUDNN_STATUS_NOT_INITIALIZED|CUBLAS_STATUS_NOT_INITIALIZED'
    means: A CUDA library could not start. Most often the GPU's memory is full, or the library does not suit the driver.
    rules: [driver-too-old, library-shadowed, library-too-old, no-kernel-for-gpu]
    host: ["no other process holds the GPU's memory (`nvidia-smi`)"]
  - pattern: '(?i)only supports Ampere|Bfloat16 is only supported'
    means: The feature needs a GPU of compute capability 8.0 or later. Use float16, or another attention back end.
    rules: [no-kernel-for-gpu]
    host: [*model]
  - pattern: '(?i)Not compiled with GPU support|CUDA_HOME environment variable is not set'
    means: An extension was built where it saw no GPU or no CUDA toolkit. Build it in a -devel image, with FORCE_CUDA=1.
    rules: [gpu-needed-at-build, cpu-only-build]
  - pattern: '(?i)detected CUDA version .* mismatches|Unsupported gpu architecture'
    means: The image's nvcc is of another CUDA than torch, or is older than a GPU in TORCH_CUDA_ARCH_LIST.
    rules: [cuda-build-mismatch, jit-toolchain-incomplete]
