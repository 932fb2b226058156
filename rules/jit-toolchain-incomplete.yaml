id: jit-toolchain-incomplete
group: python
severity: error
needs: [layers]
summary: A package that compiles at run time lacks a tool
why: >-
  vLLM, SGLang, XLA and FlashInfer compile kernels on first use, and slim runtime images leave out what they need. That
  is a warning. It is an error where an import runs the tool, as DeepSpeed's does, and a note for Triton and
  TensorFlow, which compile only when asked. That note shows where reached code asks, and otherwise under -v.
symptom: >-
  Failed to find C compiler; Python.h: No such file or directory; libdevice not found
fix: install the missing tools in the final stage
quiet_on: packages that cannot use the GPU anyway
