id: package-overwritten
group: python
severity: error
summary: A CPU build replaced the files of a GPU build
why: >-
  onnxruntime and onnxruntime-gpu install into one folder, and pip reports both as installed. The last one wins, and a
  dependency often pulls in the CPU one. It is a warning when the GPU files won.
fix: uninstall both, then install the GPU build
quiet_on: namespace packages
