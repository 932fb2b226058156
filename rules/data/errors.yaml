source: >-
  CUDA's error list; the messages of the frameworks, NCCL, the glibc loader and the container toolkit, as public bug
  reports quote them
date: 2026-12-29

# What `imagelint explain TEXT` knows. pattern: a regular expression. rules: the causes that lie in an image.
# host: what to check on the node when the image is not at fault.
# unseen: a cause in an image that no rule judges, so that the image is never cleared of this message.
# rank: `general` gives way to a more exact message in the same words, and is only a hint in a line that warns.
#   A `hint` counts only in a log that has nothing else.
errors:
  - pattern: 'manifest unknown|nvidia/cuda:\S+: not found'
    means: The registry has no image with that tag.
    rules: [base-image-missing]
    unseen: the tag of any other image than nvidia/cuda
  - pattern: 'failed to calculate checksum of ref|COPY failed: file not found in build context'
    means: The build's context lacks a file that the Dockerfile copies.
    rules: [build-file-missing]
    unseen: a file that git ignores, or that is copied from another stage
  - pattern: 'has no installation candidate|Unable to locate package|does not have a Release file'
    means: apt cannot find a package, or its source.
    rules: [install-fails]
    unseen: a package or a source that the tables do not list
  - pattern: 'externally-managed-environment|no such option: --break-system-packages|RECORD file not found'
    means: The system's own pip refuses the install.
    rules: [install-fails]
    unseen: the same on another base than Ubuntu, Debian or nvidia/cuda
  - pattern: 'requires a different Python'
    means: A package does not take this Python.
    rules: [install-fails]
    unseen: a range that only `setup.py` states, or that of a package which the tables do not list
  - pattern: 'CondaToSNonInteractiveError|This script does not work on Python|changed significantly since poetry\.lock'
    means: An installer refuses to start.
    rules: [install-fails]
  - pattern: '(?i)driver on your system is too old|driver version is insufficient|InsufficientDriver|CUDA (failure|error:?) 35\b'
    means: The CUDA runtime found no driver, or one older than it needs.
    rules: [driver-too-old, driver-not-on-path, driver-stub-loaded, driver-capability-missing, driver-in-image]
    host: [&attached "the job has a GPU attached (`--gpus all`, or an nvidia.com/gpu limit in the pod)",
      &version "the node's driver is the one that you think (`nvidia-smi` on the node)"]
  - pattern: >-
      (?i)found no nvidia driver|libcuda\.so(\.1)?.?: cannot open|libnvidia-ml\.so(\.1)?.?: cannot open|libcuda\.so cannot found|could
      not load dynamic library .libcuda\.|failed to infer device type|NVML Shared Library Not Found|nvidia-smi\W{1,3}(command |executable file )?not
      found|NVIDIA Driver was not detected|couldn.t find libnvidia-ml|libnv(cuvid|idia-encode)\.so(\.1)?.?: cannot open|Cannot load
      lib(cuda|nvcuvid|nvidia-encode)\.so
    means: The host's driver libraries are not in the container, or not where the loader looks.
    rules: [driver-not-on-path, driver-capability-missing, gpu-needed-at-build, cpu-only-build]
    host: [*attached, &toolkit "the NVIDIA container toolkit or device plugin is installed and running"]
  - pattern: >-
      (?i)no CUDA.(capable device|GPUs are available)|CUDA_ERROR_NO_DEVICE|failed call to cuInit|is_available\(\)\W+(is |returns? )?False|CUDA
      unknown error|CUDA driver initialization failed|Torch is not able to use GPU|GPU stays idle|no GPU is found|GPU available: False
    means: CUDA started and found no GPU that it can use.
    rules: [cpu-only-build, package-overwritten, driver-too-old, driver-not-on-path, driver-capability-missing, driver-stub-loaded, driver-in-image,
      compat-driver-unusable, gpu-hidden]
    host: [*attached, "CUDA_VISIBLE_DEVICES is not empty or out of range", "the nvidia-uvm module is loaded",
      &reboot "the node was rebooted after its last driver upgrade"]
  - pattern: '(?i)no kernel image is available|NO_BINARY_FOR_GPU|invalid device function|is not compatible with the current PyTorch installation|no longer supports this GPU|NoKernelImage|cannot be compiled to future architecture'
    means: A binary holds no code that this GPU can run.
    rules: [no-kernel-for-gpu, cuda-too-old-for-gpu, jetpack-mismatch]
    host: [&model "the job landed on the GPU model that you think (`nvidia-smi -L`)"]
  - pattern: '(?i)requires CUDA_VERSION >=|jit-compiled from PTX|incorrect CUDA version|first step that takes minutes|start that hangs for minutes'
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
  - pattern: '(?i)unsatisfied condition|requirement error|requirements not met'
    means: The container toolkit refused the image's NVIDIA_REQUIRE_* variables.
    rules: [driver-requirement-unmet]
  - pattern: '(?i)No HIP GPUs are available|no ROCm-capable device|hipErrorNoDevice'
    means: ROCm started and found no GPU that it can use.
    rules: [gpu-hidden, gpu-access-denied, driver-too-old]
    host: ["the container has /dev/kfd and /dev/dri (`--device`, or an amd.com/gpu limit in the pod)",
      "the amdgpu module is loaded (`rocminfo` on the node)"]
  - pattern: >-
      (?i)hipErrorInvalidImage|hipErrorNoBinaryForGpu|HIP error: device kernel image is invalid|No compatible code objects
      found|(rocBLAS|rocblaslt) error: Cannot read \S*TensileLibrary
    means: A binary, or one of ROCm's libraries, has no code for this GPU.
    rules: [no-kernel-for-gpu]
  - pattern: '(?i)Unable to open /dev/kfd read-write: Permission denied|NvRmMemInitNvmap failed\W+(with|error) Permission denied'
    means: The user may not open the GPU's device.
    rules: [gpu-access-denied]
    host: ["the container is given the number of the group that owns the device (`ls -ln /dev/kfd /dev/nvmap` on the node)"]
  - pattern: 'Illegal instruction|(?i)illegal hardware instruction|illegal instruction +(\(core dumped\)|$)|(?i)\bSIGILL\b|CPU ISA level is lower than required'
    means: A binary uses instructions that this CPU lacks.
    rules: [cpu-instructions-missing]
    unseen: a binary other than ggml that was compiled with -march=native, which leaves no mark
  - pattern: 'ELF load command (address/offset|alignment) not (page-|properly )aligned|Unsupported system page size'
    means: A binary was built for smaller pages than the node's kernel has.
    rules: [page-size-mismatch]
    unseen: a jemalloc that was built for pages of 4 KiB, which leaves no mark
    host: [*version]
  - pattern: '(?i)lib(cuda|nvidia-ml)\.so[.0-9]*.?: file too short|lib(cuda|nvidia-[a-z-]+)\.so[.0-9]* is empty, not checked'
    means: >-
      The driver's library is an empty file. A build or a commit under the NVIDIA runtime leaves such files in the image,
      where the driver was mounted.
    rules: [driver-in-image, driver-not-on-path, library-missing]
    host: [*attached]
  - pattern: '(?i)mount error.{0,300}?file exists'
    means: The container toolkit could not mount the driver over files that the image already has.
    rules: [driver-in-image]
  - pattern: '(?i)could not select device driver|unknown or invalid runtime name|unresolvable CDI|Insufficient nvidia\.com/gpu|NVML: Unknown Error|driver not loaded'
    means: The node cannot give the container a GPU. No image causes this.
    host: [*toolkit, "the driver is loaded (`nvidia-smi` on the node)", "the node has a free GPU"]
  - pattern: >-
      (?i)cannot open shared object|Error loading shared library|Cannot dlopen some GPU|Could not load (dynamic )?library|Failed
      to (load library|create CUDAExecutionProvider)|is not found or cannot be loaded|Unable to load any of|CUDA Setup failed|Could
      not (load|locate) lib|third-party dynamic library|failed to load libnvrtc|libnvvm.{0,40}not (be )?found
    means: A library was not found.
    rank: general
    rules: [library-missing, package-mismatch]
    unseen: a library that code opens by a name which it makes as it runs is not judged; `imagelint inspect REF --why NAME` shows the search
  - pattern: '(?i)undefined symbol|symbol not found|version .[A-Z][\w.]+. not found|version incompatibility|Outdated cu\w+ installation|Loaded runtime CuDNN library|CUDNN_STATUS_(SUBLIBRARY_)?VERSION_MISMATCH'
    means: The copy of a library that loaded is not the one that its user was built for.
    rules: [library-shadowed, library-too-old, extension-abi-mismatch, package-mismatch, package-shadowed]
    host: ["no volume or pod setting hides the library or replaces LD_LIBRARY_PATH"]
  - pattern: '(?i)operator \w+::\w+ does not exist|compiled with different CUDA|can.t load C\+\+/CUDA ext|not compatible with the installed jaxlib|multiple CuPy packages|load custom C\+\+ ops|name ._C. is not defined'
    means: Packages that must be built together were not.
    rules: [package-mismatch, extension-abi-mismatch, package-shadowed, library-missing]
  - pattern: '(?i)not compiled with CUDA (enabled|support)|has no attribute .StandardGpuResources|compiled without GPU support|CUDA-enabled jaxlib is not installed|not in available provider names'
    means: The installed build has no GPU support.
    rules: [cpu-only-build, package-overwritten, package-shadowed, wrong-cpu-architecture, conda-cuda-override-missing]
  - pattern: >-
      (?i)no usable GPU found|not compiled with GPU offload support|offloaded 0/[0-9]+ layers to GPU|failed to initialize CUDA:
      no
    means: llama.cpp runs on the CPU. It was built without CUDA, or found no GPU, or was not given any layers for one.
    rules: [cpu-only-build, library-missing, driver-not-on-path, driver-too-old, gpu-hidden]
    host: [*attached]
    unseen: the program may not ask for the GPU; look at its --n-gpu-layers or n_gpu_layers
  - pattern: '(?i)Applied providers: \[.CPUExecutionProvider.\]|Falling back to \[?.?CPUExecutionProvider'
    means: ONNX Runtime runs on the CPU. Its CUDA provider is not installed, or did not load.
    rules: [cpu-only-build, package-overwritten, library-missing, driver-not-on-path, driver-too-old]
    host: [*attached]
    unseen: the program may not ask for CUDAExecutionProvider
  - pattern: '(?i)cannot enable executable stack'
    means: glibc 2.41 and later refuse to open a library that asks for an executable stack.
    rules: [executable-stack]
  - pattern: '(?i)compiled using NumPy 1\.x|_ARRAY_API not found|numpy\.dtype size changed|numpy\.core\.multiarray failed to import|Numpy is not available'
    means: An extension built for NumPy 1 met NumPy 2.
    rules: [numpy-abi-mismatch]
  - pattern: '(?i)No module named|ModuleNotFoundError'
    means: The Python that started cannot see the package.
    rank: general
    rules: [import-fails, import-fails-later, package-not-importable, requirement-unmet]
    unseen: &later-imports the imports in functions that only a package calls are not followed, nor those in code from a volume
  - pattern: >-
      (?i)\b[\w.-]+\W? (is|are) not installed|requires the [\w.-]+ library but it was not found|Missing optional
      dependency|requires \W?[\w.-]+\W? to be installed
    means: A package needs another for this feature, and that is not installed for the Python that started.
    rank: general
    rules: [import-fails, import-fails-later, package-not-importable, requirement-unmet]
    unseen: *later-imports
  - pattern: '(?i)got an unexpected keyword argument'
    means: A package passes another an argument that this release of it does not take.
    rank: general
    rules: [import-fails, requirement-unmet]
    unseen: *later-imports
  - pattern: '\bSyntaxError\b|mutable default .{0,200}not allowed'
    means: The code is not written for this version of Python, or a file is not what its name says.
    rank: general
    rules: [import-fails]
    unseen: *later-imports
  - pattern: '(?i)cannot import name|module .[\w.]+. has no attribute'
    means: A package asks another for a name that this release of it does not have.
    rank: general
    rules: [import-fails, requirement-unmet, package-overwritten, package-shadowed]
    unseen: *later-imports
  - pattern: >-
      (?i)is required for a normal functioning|Numba needs NumPy|pydantic-core version .{0,20}is incompatible|Descriptors can ?not
      be created directly|BaseSettings.? has been moved|pkg_resources\.\w*(VersionConflict|DistributionNotFound)
    means: A package refuses the release of another that is installed.
    rules: [import-fails, requirement-unmet]
    unseen: *later-imports
  - pattern: '(?i)getpwuid\(\)|No username set in the environment|cannot find name for user ID|I have no name!'
    means: The container's user has no line in /etc/passwd, and a package asks for its name.
    rules: [user-unprepared]
    unseen: &pods-user a pod may start it as another user; give that with --user, or lint the manifest
  - pattern: '(?i)no locator available for file|Permission denied: .(/[\w.-]+)*/(\.cache|\.triton|\.config|\.nv|nonexistent|home)\b'
    means: The container's user cannot write the cache folder that a package uses.
    rules: [user-unprepared]
    unseen: *pods-user
  - pattern: >-
      (?i)Bus error|insufficient shared memory|out of shared memory|(creating|attaching to) shared memory segment|failed to extend
      /dev/shm|unable to (write to file|allocate shared memory|mmap).{0,40}(</torch_|shm)
    means: >-
      The container ran out of shared memory, of which it gets 64 MiB by default. Give Docker --shm-size, or mount a
      memory volume at /dev/shm.
    rules: [shared-memory-small]
    unseen: the size of /dev/shm is set by what starts the container, not by the image; lint the manifest or the compose file
  - pattern: '(?i)NET/OFI .{0,60}(initialization failed|(not|Couldn.t) find .{0,20}provider|Only EFA provider|No eligible)|provider efa output empty'
    means: NCCL's plug-in for EFA did not start, so NCCL falls back to sockets.
    rules: [fabric-unusable]
    host: ["the pod asks for vpc.amazonaws.com/efa, or the container has /dev/infiniband", "the instance was started with EFA interfaces"]
  - pattern: '(?i)Using network Socket|Failed to open libibverbs|NET/IB ?: No device found|no userspace device-specific driver|libibverbs: Warning: couldn.t'
    means: NCCL found no fast network and uses sockets. That is no error, but training across nodes loses most of its speed.
    rank: hint
    rules: [fabric-unusable]
    host: ["the container has /dev/infiniband, and the adapters are up (`ibstat` on the node)", "NCCL_IB_DISABLE and NCCL_NET are not set"]
  - pattern: '(?i)ncclSystemError|ncclUnhandledCudaError|NCCL error.{0,100}unhandled (system|cuda) error'
    means: NCCL only says that a call failed. Run with NCCL_DEBUG=INFO, and paste that log.
    rank: hint
    rules: [shared-memory-small, fabric-unusable, driver-too-old, no-kernel-for-gpu]
    unseen: this message does not name its cause
  - pattern: >-
      (?i)No OpenCL device found|PLATFORM_NOT_FOUND_KHR|clGetPlatformIDs failed|Cannot initialize an? (headless )?EGL|eglInitialize.{0,20}fail|ERROR_INCOMPATIBLE_DRIVER|renderer.{0,20}llvmpipe
    means: OpenCL, EGL or Vulkan did not reach NVIDIA's driver.
    rules: [vendor-file-missing, driver-capability-missing]
    host: [*attached]
  - pattern: '(?i)Configuring (keyboard-configuration|tzdata)|Please select the geographic area|Do you want to continue\? \[Y/n\] Abort'
    means: An install in the build waits for an answer.
    rank: hint
    rules: [apt-prompts]
  - pattern: '(?i)Failed to find C compiler|Python\.h: No such file|libdevice not found|find ptxas|(Could not|Cannot|Unable to) (find|locate) .?nvcc|nvcc was not found|ptxas fatal|nvcc.{0,80}(not found|No such file)|No such file or directory: .[\w/.-]*nvcc|CUDA_HOME does not exist|No working C\+\+ compiler'
    means: A package compiles code at run time and lacks a tool.
    rules: [jit-toolchain-incomplete]
  - pattern: '(?i)exec format error'
    means: The entry program is for another CPU, or is a script with no `#!` line.
    rules: [wrong-cpu-architecture, entrypoint-broken]
    host: ["the node's CPU is the one that the image was built for (`uname -m`)"]
  - pattern: '(?i)\bexec\b.{0,200}?(no such file or directory|permission denied|not found)|bad interpreter|\\r.: No such file|unable to find user|can.t open file'
    means: The container's entry program could not be started.
    rank: general
    rules: [entrypoint-broken]
    host: ["no volume hides the program"]
  - pattern: '(?i)No matching distribution found|ResolutionImpossible|Could not find a version that satisfies|No solution found when resolving'
    means: No release on the indexes meets a requirement, for this Python and this CPU.
    rules: [install-fails]
  - pattern: '(?i)NO_PUBKEY A4B469963BF863CC'
    means: apt does not trust the key that NVIDIA's repository has used since April 2022.
    rules: [nvidia-repo-key-retired]
  - pattern: '(?i)CUDA (error: )?out of memory|CUDA_ERROR_OUT_OF_MEMORY|OutOfMemoryError|failed: out of memory'
    means: The GPU's memory is full. Use a smaller batch or model, or a larger GPU. No image layout causes this.
    host: ["no other process holds the GPU's memory (`nvidia-smi`)"]
  - pattern: '(?i)error:? 802\b|system not yet initialized|SYSTEM_NOT_READY|cudaErrorSystemNotReady'
    means: The node's NVSwitch fabric is not up, so CUDA refuses to start. No image causes this.
    host: ["Fabric Manager runs, and is of the driver's own version (`systemctl status nvidia-fabricmanager`)"]
  - pattern: '(?i)uncorrectable ECC|ECC_UNCORRECTABLE|ECCUncorrectable'
    means: The GPU's memory had an error that could not be corrected. No image causes this.
    host: ["the GPU has no pending or failed row remappings (`nvidia-smi -q -d ECC,ROW_REMAPPER`); if it has, reset or replace it"]
  - pattern: '(?i)an illegal (instruction|memory access) was encountered'
    means: A kernel failed as it ran on the GPU. That mostly comes from the program's own code, and sometimes from the GPU.
    unseen: a fault in a kernel, which only running it shows
    host: ["the kernel log has no Xid errors other than 13, 31 and 43 (`dmesg`)"]
  - pattern: '(?i)NVRM: Xid|\bXid (error )?\(?[0-9]+|fallen off the bus'
    means: >-
      The driver reported a fault of the GPU. The Xid's number says which: 13, 31 and 43 mostly come from the program's
      own kernels, 48 and 94 from the memory, and 79 from a GPU that has dropped off the bus.
    host: ["the kernel log has no earlier Xid errors (`dmesg`)", "the GPU is still listed (`nvidia-smi -L`)"]
  - pattern: '(?i)CUDNN_STATUS_NOT_INITIALIZED|CUBLAS_STATUS_(NOT_INITIALIZED|EXECUTION_FAILED)'
    means: A CUDA library could not start. Most often the GPU's memory is full, or the library does not suit the driver.
    rules: [driver-too-old, library-shadowed, library-too-old, no-kernel-for-gpu, cuda-too-old-for-gpu]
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

# What a log says of its node, in the first group of the first pattern that gives a usable value.
clues:
  gpu:
    - '((?:NVIDIA|Tesla|GeForce|Quadro)[\w -]{2,40}?) with CUDA capability'
    - 'Found GPU ?[0-9]+ ([\w -]{2,40}?) which'
    - '(?:name: |GPU [0-9]+: |Device [0-9]+: |\| [0-9]+ )((?:NVIDIA|Tesla|GeForce|Quadro)[\w -]{2,40}?)(?:,| \(| O(?:n|ff)\b| computeCapability)'
    - 'with CUDA capability (sm_[0-9]+)'
    - '(?i)(?:of cuda|with compute|has compute|, compute) capability:? ([0-9]+\.[0-9])'
    - "(?:Value|architecture|target) .?(sm_[0-9]+)a?.? is not"
    - '(?:code objects found for:|GPU arch ?:|TensileLibrary_lazy_) ?(gfx[0-9a-f]+)'
  driver:
    - '(?i)(?:Driver Version:|kernel (?:reported )?version(?: is)?:?) ([0-9]{3}\.[0-9]+(?:\.[0-9]+)?)'
  cuda_level:
    - '(?:found version|cudaDriverVersion) ([0-9]{4,5})\b'
    - "(?i)driver.s CUDA version is ([0-9]+\\.[0-9])"
  fabric:
    - '(NET/OFI|provider efa)'
    - '(libibverbs|NET/IB)'
  # Lines that working containers print too.
  harmless:
    - 'Unable to register cu\w+ factory|TF-TRT Warning|Could not load dynamic library .libnvinfer'
    - 'NET/Plugin ?: .*(?:Failed to find|Plugin load|dlerror|No plugin found)|TUNER/Plugin|PROFILER/Plugin'
