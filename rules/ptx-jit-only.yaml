id: ptx-jit-only
group: gpu-code
severity: warning
needs: [gpu]
summary: Only PTX fits the GPU, so each new container compiles its kernels first
why: >-
  The driver compiles PTX on first use and caches the result in the home folder, which a container loses when it ends.
symptom: a first step that takes minutes
fix: use a build that has the GPU among its targets
quiet_on: a GPU that some cubin serves
