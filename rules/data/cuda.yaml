source: CUDA Toolkit release notes, the PTX ISA release history, and the minor version compatibility guide
date: 2026-12-25

# branch: the first driver branch that reports this CUDA level; later branches up to the next row report it too.
# floor: the lowest driver that runs the release at all. From 11.1 on, that is the floor of its whole major.
# ptx: the newest PTX that this toolkit writes and that this branch compiles.
# libraries: soname suffixes, for frameworks that build library names at run time. A row keeps those of the row above.
cuda:
  - { version: "8.0", branch: 367, floor: "367.48", ptx: "5.0",
      libraries: { cudart: "8.0", cublas: "8.0", cufft: "8.0", curand: "8.0", cusolver: "8.0", cusparse: "8.0" } }
  - { version: "9.0", branch: 384, floor: "384.81", ptx: "6.0",
      libraries: { cudart: "9.0", cublas: "9.0", cufft: "9.0", curand: "9.0", cusolver: "9.0", cusparse: "9.0" } }
  - { version: "9.1", branch: 387, floor: "387.26", ptx: "6.1",
      libraries: { cudart: "9.1", cublas: "9.1", cufft: "9.1", curand: "9.1", cusolver: "9.1", cusparse: "9.1" } }
  - { version: "9.2", branch: 396, floor: "396.26", ptx: "6.2",
      libraries: { cudart: "9.2", cublas: "9.2", cufft: "9.2", curand: "9.2", cusolver: "9.2", cusparse: "9.2" } }
  - { version: "10.0", branch: 410, floor: "410.48", ptx: "6.3",
      libraries: { cudart: "10.0", cublas: "10.0", cufft: "10.0", curand: "10.0", cusolver: "10.0", cusparse: "10.0" } }
  - { version: "10.1", branch: 418, floor: "418.39", ptx: "6.4",
      libraries: { cudart: "10.1", cublas: "10", cublasLt: "10", cufft: "10", curand: "10", cusolver: "10", cusparse: "10" } }
  - { version: "10.2", branch: 440, floor: "440.33", ptx: "6.5", libraries: { cudart: "10.2", nvrtc: "10.2" } }
  - { version: "11.0", branch: 450, floor: "450.36.06", ptx: "7.0",
      libraries: { cudart: "11.0", cublas: "11", cublasLt: "11", cusparse: "11", nvrtc: "11.0" } }
  - { version: "11.1", branch: 455, floor: "450.80.02", ptx: "7.1", libraries: { cusolver: "11", nvrtc: "11.1" } }
  - { version: "11.2", branch: 460, floor: "450.80.02", ptx: "7.2", libraries: { nvrtc: "11.2" } }
  - { version: "11.3", branch: 465, floor: "450.80.02", ptx: "7.3" }
  - { version: "11.4", branch: 470, floor: "450.80.02", ptx: "7.4" }
  - { version: "11.5", branch: 495, floor: "450.80.02", ptx: "7.5" }
  - { version: "11.6", branch: 510, floor: "450.80.02", ptx: "7.6" }
  - { version: "11.7", branch: 515, floor: "450.80.02", ptx: "7.7" }
  - { version: "11.8", branch: 520, floor: "450.80.02", ptx: "7.8" }
  - { version: "12.0", branch: 525, floor: "525.60.13", ptx: "8.0",
      libraries: { cudart: "12", cublas: "12", cublasLt: "12", cufft: "11", cusparse: "12", nvrtc: "12" } }
  - { version: "12.1", branch: 530, floor: "525.60.13", ptx: "8.1" }
  - { version: "12.2", branch: 535, floor: "525.60.13", ptx: "8.2" }
  - { version: "12.3", branch: 545, floor: "525.60.13", ptx: "8.3" }
  - { version: "12.4", branch: 550, floor: "525.60.13", ptx: "8.4" }
  - { version: "12.5", branch: 555, floor: "525.60.13", ptx: "8.5" }
  - { version: "12.6", branch: 560, floor: "525.60.13", ptx: "8.5" }
  - { version: "12.7", branch: 565, floor: "525.60.13", ptx: "8.6" }
  - { version: "12.8", branch: 570, floor: "525.60.13", ptx: "8.7" }
  - { version: "12.9", branch: 575, floor: "525.60.13", ptx: "8.8" }
  - { version: "13.0", branch: 580, floor: "580", ptx: "9.0",
      libraries: { cudart: "13", cublas: "13", cublasLt: "13", cufft: "12", cusolver: "12", nvrtc: "13" } }
  - { version: "13.1", branch: 590, floor: "580", ptx: "9.1" }
  - { version: "13.2", branch: 595, floor: "580", ptx: "9.2" }
  - { version: "13.3", branch: 610, floor: "580", ptx: "9.3" }
  - { version: "13.4", branch: 615, floor: "580", ptx: "9.4" }
  - { version: "13.5", branch: 620, floor: "580", ptx: "9.5" } # the branch is unconfirmed
