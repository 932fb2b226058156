id: nvidia-repo-key-retired
group: build
severity: warning
summary: apt trusts only NVIDIA's retired key, or uses its retired repository
why: >-
  NVIDIA replaced the key 7fa2af80 in April 2022, and retired the machine-learning repository. In a built image the
  keyring decides.
symptom: >-
  The following signatures couldn't be verified because the public key is not available: NO_PUBKEY A4B469963BF863CC
fix: install NVIDIA's cuda-keyring package, or fetch the key 3bf863cc
quiet_on: a build that adds the new key as well
