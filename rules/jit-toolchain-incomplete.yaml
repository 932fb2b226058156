id: jit-toolchain-incomplete
group: python
severity: warning
needs: [layers]
summary: A package that compiles at run time lacks a tool
why: >-
  vLLM, SGLang, XLA and FlashInfer compile kernels on first use, and slim runtime images leave out what they need. For
  Triton and TensorFlow, which compile only when asked, this is a note.
symptom: >-
  Failed to find C compiler; Python.h: No such file or directory; libdevice not found
fix: install the missing tools in the final stage
quiet_on: packages that cannot use the GPU anyway
