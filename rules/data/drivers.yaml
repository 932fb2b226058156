source: libnvidia-container's library lists; NVIDIA's, Debian's and Ubuntu's driver packaging
date: 2026-12-25

# The host's libraries that a runtime mounts, by the NVIDIA_DRIVER_CAPABILITIES word that selects them.
driver_capabilities:
  compute: [libcuda.so, libcuda.so.1, libcudadebugger.so*, libnvidia-opencl.so*, libnvidia-gpucomp.so*,
    libnvidia-ptxjitcompiler.so*, libnvidia-fatbinaryloader.so*, libnvidia-allocator.so*, libnvidia-compiler.so*,
    libnvidia-pkcs11*.so*, libnvidia-nvvm*.so*, libnvidia-tileiras.so*]
  utility: [libnvidia-ml.so.*, libnvidia-cfg.so*, libnvidia-nscq.so*]
  video: [libnvcuvid.so.*, libvdpau_nvidia.so*, libnvidia-encode.so.*, libnvidia-opticalflow.so*]
  graphics: [libnvidia-eglcore.so*, libnvidia-glcore.so*, libnvidia-tls.so*, libnvidia-glsi.so*, libnvidia-fbc.so*,
    libnvidia-ifr.so*, libnvidia-rtcore.so*, libnvidia-glvkspirv.so*, libnvidia-cbl.so*, libnvoptix.so*, lib*_nvidia.so*]
  ngx: [libnvidia-ngx.so*]
  display: []
  compat32: []

# apt and rpm packages, as regular expressions.
system_packages:
  # These hold the driver's libraries or its kernel module.
  - kind: driver
    pattern: >-
      (?x) ^( libcuda1(-[0-9]+)? | libnvidia-(tesla-([0-9]+-)?)?(ml1?|cuda1) | nvidia-(tesla-([0-9]+-)?)?(driver|smi|kernel-(open-)?dkms)
      | (libnvidia-(compute|gl|decode|encode)|nvidia-(driver|headless|headless-no-dkms|utils|compute-utils|dkms))(-[0-9]+)?(-server)?(-open)?
      | nvidia-[0-9]{3} | nvidia-open(-[0-9]+)? | nvidia-driver-(cuda|cuda-libs|libs|NVML|latest.*) | a?kmod-nvidia.*
      | xorg-x11-drv-nvidia.* | xserver-xorg-video-nvidia.* | cuda-drivers(-[0-9]+)? )$
  # These depend on it, which matters only where the installed packages are not known.
  - kind: pulls-driver
    pattern: '^(cuda(-(runtime-)?([0-9]|1[0-2])-[0-9]|-(runtime-)?13-[0-3])?|nvidia-cuda-(toolkit|dev)|nvidia-opencl-dev)$'
  - kind: container-toolkit
    pattern: '^(nvidia-container-(toolkit|runtime)(-base|-hook)?|nvidia-docker2?|libnvidia-container(1|-tools))$'
  - kind: container-engine
    pattern: '^(docker(-ce|\.io|-engine)|moby-engine|containerd(\.io)?|podman|k3s|cri-o|enroot|apptainer|singularity.*)$'
