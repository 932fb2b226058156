source: The wheels in testdata/corpus; Debian's and NVIDIA's package contents
date: 2026-12-25

libraries:
  # Back ends that packages try and do without. Only a package's own data can make one of these needed.
  optional: [libnvinfer*, libnvonnxparser*, libnvparsers*, libucp.so*, libucs.so*, libuct.so*, libucm.so*,
    libibverbs.so*, librdmacm.so*, libmlx5.so*, libfabric.so*, libpmix.so*, libmpi*.so*, liboshmem.so*, libtbb*.so*,
    libQt*, libavcodec.so*, libavformat.so*, libavutil.so*, libavfilter.so*, libavdevice.so*, libswscale.so*,
    libswresample.so*, libsox.so*, libamdhip64.so*, libhip*.so*, libroc*.so*, libsycl.so*, libze_loader.so*, libOpenCL.so*,
    libcufile*.so*, libtk8*.so*, libtcl8*.so*]
  # The CUDA toolkit's libraries, by name without `.so`.
  cuda: [libcudart, libcublas, libcublasLt, libcufft, libcufftw, libcurand, libcusolver, libcusolverMg, libcusparse,
    libcusparseLt, libcudnn*, libnccl, libnvrtc*, libnvJitLink, libcupti, libnvToolsExt, libcufile*, libnvshmem*,
    libnvjpeg, libnpp*, libcutensor*, libnvperf*]
  # Those whose GPU code is all in plain sight, so that finding none that fits means that they fail.
  judged: [libcublas, libcublasLt]
  # The runtimes of other makers' accelerators. What links to one of these, and not to CUDA, is built for them.
  other_vendors: [libamdhip64.so*, libhsa-runtime64.so*, libsycl.so*, libze_loader.so*, libSynapse.so*, libnrt.so*,
    libascendcl.so*, libmusa.so*]
  # Tells which library an undefined symbol belongs to.
  symbol_prefixes:
    libcuda: [cu*]
    libnvidia-ml: [nvml*]
    libcudart: [cuda*, __cuda*]
    libcublasLt: [cublasLt*]
    libcublas: [cublas*]
    libcudnn: [cudnn*]
    libcufft: [cufft*]
    libcusolver: [cusolver*]
    libcusparseLt: [cusparseLt*]
    libcusparse: [cusparse*]
    libcupti: [cupti*]
    libnccl: [nccl*]
    libnvJitLink: [__nvJitLink*, nvJitLink*]
    libnvrtc: [nvrtc*]
  # Where to get a library.
  packages:
    libGL.so.1: libgl1 (apt), or use opencv-python-headless in place of opencv-python
    libglib-2.0.so.0: libglib2.0-0 (apt)
    libgthread-2.0.so.0: libglib2.0-0 (apt)
    libEGL.so.1: libegl1 (apt)
    libSM.so.6: libsm6 (apt)
    libXext.so.6: libxext6 (apt)
    libXrender.so.1: libxrender1 (apt)
    libX11.so.6: libx11-6 (apt)
    libxcb.so.1: libxcb1 (apt)
    libgomp.so.1: libgomp1 (apt)
    libnuma.so.1: libnuma1 (apt)
    libstdc++.so.6: libstdc++6 (apt)
    libsndfile.so.1: libsndfile1 (apt)
    libcudart.so.11.0: nvidia-cuda-runtime-cu11 (pip) or cuda-cudart-11-8 (apt)
    libcudart.so.12: nvidia-cuda-runtime-cu12 (pip) or cuda-cudart-12-* (apt)
    libcudart.so.13: nvidia-cuda-runtime 13 (pip) or cuda-cudart-13-* (apt)
    libcublas*.so.11: nvidia-cublas-cu11 (pip) or libcublas-11-8 (apt)
    libcublas*.so.12: nvidia-cublas-cu12 (pip) or libcublas-12-* (apt)
    libcublas*.so.13: nvidia-cublas 13 (pip) or libcublas-13-* (apt)
    libcusolver.so.10: the CUDA 11.0 toolkit (libcusolver-11-0), since 11.1 renamed it
    libnvrtc.so.12: nvidia-cuda-nvrtc-cu12 (pip) or cuda-nvrtc-12-* (apt)
    libnvJitLink.so.12: nvidia-nvjitlink-cu12 (pip) or libnvjitlink-12-* (apt)
    libcudnn*.so.8: nvidia-cudnn-cu12 8.9 or nvidia-cudnn-cu11 8.9 (pip), or libcudnn8 (apt)
    libcudnn*.so.9: nvidia-cudnn-cu12 or nvidia-cudnn-cu13 (pip), or libcudnn9-cuda-* (apt)
    libnccl.so.2: nvidia-nccl-cu12 (pip) or libnccl2 (apt)
    libnvinfer*.so.10: tensorrt-cu12-libs (pip) or libnvinfer10 (apt)
    libnvonnxparser.so.10: tensorrt-cu12-libs (pip) or libnvinfer10 (apt)
