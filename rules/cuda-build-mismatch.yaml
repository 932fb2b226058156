id: cuda-build-mismatch
group: gpu-code
severity: warning
needs: [layers-or-base]
summary: A package's label names one CUDA, and it was built with another
why: >-
  The label is the local version (+cu118), the wheel's address or index, or conda's build string. They part ways when
  a later install replaces the package, or when pip prefers a newer release from its default index.
fix: pin the full version, such as torch==2.5.1+cu118, in the last install that touches it
quiet_on: a base image whose CUDA differs from that of a self-contained wheel
