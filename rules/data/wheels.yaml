source: The requirements of the wheels; the projects' install pages and release notes
date: 2026-12-25

# What a framework's amd64 wheels are built for. The first row that is not `index_only` is the default wheel, and one
# with no `cuda` is for CPUs. `newest` is the last release that such a row covers, and `without` names toolkit libraries
# that it does not use.
# system_cuda: its wheel brings no CUDA libraries. system_libraries: other libraries that a distribution needs.
wheels:
  - framework: torch
    rows:
      - { versions: ==0.4.0, cuda: "8.0", unconfirmed: true }
      - { versions: ">=0.4.1,<1.2", cuda: "9.0", newest: 1.1.0, unconfirmed: true }
      - { versions: ==1.2.*, cuda: "10.0", newest: 1.2.0 }
      - { versions: ==1.3.*, cuda: "10.1", newest: 1.4.0 }
      - { versions: ==1.4.*, cuda: "10.1", newest: 1.4.0, unconfirmed: true }
      - { versions: ">=1.5,<1.13", cuda: "10.2", newest: 1.12.1, code: sm_37 sm_50 sm_60 sm_70, unconfirmed: true }
      - { versions: ==1.13.*, cuda: "11.7", newest: 2.0.1, code: sm_37 sm_50 sm_60 sm_70 sm_75 sm_80 sm_86, unconfirmed: true }
      - { versions: ==2.0.*, cuda: "11.7", newest: 2.0.1 }
      - { versions: ">=2.1,<2.5", cuda: "12.1", newest: 2.4.1, code: &maxwell-to-hopper sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90 }
      - { versions: ">=2.5,<2.7", cuda: "12.4", newest: 2.6.0, code: *maxwell-to-hopper }
      - { versions: ==2.7.*, cuda: "12.6", newest: 2.7.1, code: *maxwell-to-hopper }
      - { versions: ">=2.8,<2.11", cuda: "12.8", newest: 2.10.0, code: sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 }
      - { versions: ">=2.11,<2.15", cuda: "13.0", code: &turing-on sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 }
      - { versions: ">=2.15,<2.17", cuda: "13.2", code: *turing-on }
      - { versions: ">=2.6,<2.15", cuda: "12.6", index_only: true, code: *maxwell-to-hopper }
      - { versions: ==2.7.*, cuda: "12.8", index_only: true, code: sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120 }
      - { versions: ==2.11.*, cuda: "12.8", index_only: true, code: *turing-on }
      - { versions: ">=2.4,<2.7", cuda: "12.4", index_only: true, code: *maxwell-to-hopper }
  - framework: tensorflow
    system_cuda: true
    rows:
      - { distributions: [tensorflow-cpu] }
      - { distributions: [tensorflow], versions: <1.15 }
      - { distributions: [tensorflow], versions: ==2.0.* }
      - { versions: <1.5, cuda: "8.0", newest: 1.4.1 }
      - { versions: ">=1.5,<1.13", cuda: "9.0", cudnn: 7, newest: 1.12.3 }
      - { versions: ">=1.13,<2.1", cuda: "10.0", cudnn: 7, newest: 2.0.4 }
      - { versions: ">=2.1,<2.4", cuda: "10.1", cudnn: 7, newest: 2.3.4 }
      - { versions: ==2.4.*, cuda: "11.0", cudnn: 8, newest: 2.4.4 }
      - { versions: ">=2.5,<2.12", cuda: "11.2", cudnn: 8, newest: 2.11.1, code: &tf-11 sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80 }
      - { versions: ">=2.12,<2.15", cuda: "11.8", cudnn: 8, newest: 2.14.1, code: *tf-11 }
      - { versions: ==2.15.*, cuda: "12.2", cudnn: 8 }
      - { versions: ">=2.16,<2.18", cuda: "12.3", cudnn: 8 }
      - { versions: ">=2.18,<2.22", cuda: "12.5", cudnn: 9, code: sm_60 sm_70 sm_80 sm_89 sm_90 compute_90 }
  - framework: jax
    rows: [{}]
  - framework: onnxruntime
    system_cuda: true
    rows:
      - { distributions: [onnxruntime] }
      - { versions: ">=1.2,<1.5", cuda: "10.1", cudnn: 7 }
      - { versions: ">=1.5,<1.7", cuda: "10.2", cudnn: 8 }
      - { versions: ">=1.7,<1.9", cuda: "11.0", cudnn: 8 }
      - { versions: ">=1.9,<1.13", cuda: "11.4", cudnn: 8 }
      - { versions: ">=1.13,<1.15", cuda: "11.6", cudnn: 8 }
      - { versions: ">=1.15,<1.19", cuda: "11.8", cudnn: 8, newest: 1.18.1 }
      - { versions: ">=1.19,<1.27", cuda: "12", cudnn: 9 }
      - { versions: ">=1.27,<1.32", cuda: "13", cudnn: 9 }
      - { versions: ==1.32.*, cuda: "13", without: [libcusolver] }
  - framework: cupy
    system_cuda: true
  - framework: opencv
    system_libraries: [{ distributions: [opencv-python, opencv-contrib-python], library: libGL.so.1 }]
