id: gpu-package-unpinned
group: build
severity: note
needs: [dockerfile]
summary: A framework is not pinned
why: >-
  The CUDA of a default wheel changes between releases. torch 2.11 moved to CUDA 13, which needs driver 580 and drops
  Volta, so an unchanged Dockerfile stopped working.
fix: pin the version
quiet_on: an index that fixes the CUDA; a range with an upper end
