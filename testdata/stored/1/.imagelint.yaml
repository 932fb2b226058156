version: 1
targets:
  old: { gpu: Z80, driver: 410.79, runtime: gke, platform: linux/amd64 }
fail_on: warning
rules: { ptx-jit-only: off }
ignore:
  - { rule: library-missing, package: opencv-*, path: /usr, target: old, reason: unused, expires: 2999-01-01 }
baseline: baseline.json
images: [image.tar]
custom_rules: [rule.yaml]
data: [data.yaml]
