#!/bin/bash
listed=$(ldconfig -p | grep -F libcuda.so.1)
if [[ -z "$listed" || ! -e /dev/nvidiactl ]]; then
  echo "No driver was found."
  export NVIDIA_CPU_ONLY=1
fi
