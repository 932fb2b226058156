id: no-kernel-for-gpu
group: gpu-code
severity: error
needs: [gpu]
summary: A framework or the entry program has no code that the GPU can run
why: >-
  A binary holds cubins for some GPU generations, and perhaps PTX, which the driver can compile for later ones. With
  neither, the import works and the first kernel fails. CUDA_FORCE_PTX_JIT=1 rules out the cubins, and
  CUDA_DISABLE_PTX_JIT=1 the PTX. For an extension that the image can do without, this is a warning, as it is where only
  some of a program's source files lack code. On an AMD GPU each offload bundle must have code for it, and so must kpack files and rocBLAS's own files.
symptom: >-
  CUDA error: no kernel image is available for execution on the device
fix: use a build that has the GPU among its targets
quiet_on: a cubin for an earlier minor (sm_86 on an L4); kernels that are made for one GPU and chosen at run time
