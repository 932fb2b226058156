id: shared-memory-small
group: libraries
severity: warning
summary: NCCL runs on several GPUs with the default /dev/shm
why: >-
  A container gets 64 MiB of shared memory. NCCL's buffers between the GPUs of one node, and a data loader's workers,
  need more.
symptom: >-
  Error while creating shared memory segment /dev/shm/nccl-...; Bus error
fix: >-
  in the pod spec, add volumes: [{name: shm, emptyDir: {medium: Memory}}], and to the container
  volumeMounts: [{name: shm, mountPath: /dev/shm}]
quiet_on: one GPU; hostIPC; a volume at /dev/shm; KubeRay, which mounts one
