id: fabric-unusable
group: libraries
severity: warning
needs: [layers]
summary: NCCL cannot use the fabric, and falls back to sockets
why: >-
  NCCL opens libibverbs for InfiniBand and RoCE, and a network plug-in for EFA. No wheel brings them. Without them it
  uses TCP and gives no error, and training across nodes loses most of its speed.
symptom: >-
  NCCL INFO Using network Socket
fix: install the fabric's libraries
quiet_on: >-
  a target and a pod with no fabric; plug-ins that a volume or the platform may mount; NCCL_IB_DISABLE=1 or
  NCCL_NET=Socket
