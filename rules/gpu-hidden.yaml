id: gpu-hidden
group: driver
severity: error
summary: A variable in the image or the pod hides every GPU from the program
why: >-
  CUDA_VISIBLE_DEVICES, HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES is often set to nothing or -1 for a build step or a
  test, and then left. The job holds its GPU and runs on the CPU. CUDA_VISIBLE_DEVICES=all does the same, since CUDA takes
  only numbers and UUIDs. So do JAX_PLATFORMS=cpu, and an HSA_OVERRIDE_GFX_VERSION that is not three numbers.
symptom: no CUDA-capable device is detected
fix: remove the variable
quiet_on: a pod, --env or an entry script that sets it again; JAX on the CPU beside other GPU work; an image with no GPU work
