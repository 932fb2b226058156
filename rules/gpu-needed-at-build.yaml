id: gpu-needed-at-build
group: build
severity: warning
needs: [dockerfile]
summary: A build step needs a GPU
why: >-
  Builds run with no GPU. A check for one fails, and an extension that looks for one is compiled for the CPU only.
symptom: >-
  nvidia-smi: not found
fix: move the check to the container's start
quiet_on: a command that is allowed to fail; TORCH_CUDA_ARCH_LIST or FORCE_CUDA being set
