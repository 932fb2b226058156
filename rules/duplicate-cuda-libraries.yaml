id: duplicate-cuda-libraries
group: libraries
severity: note
needs: [layers]
summary: The image holds second copies of CUDA libraries that nothing loads
why: >-
  A wheel that brings its own CUDA libraries makes those of a CUDA base image dead weight, which every node must pull.
fix: start from a smaller base image, or remove the copies in the layer that adds them
quiet_on: less than 100 MB
