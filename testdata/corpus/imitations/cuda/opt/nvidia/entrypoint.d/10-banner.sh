#!/bin/bash
title="An imitation of ${NVIDIA_PRODUCT_NAME:-CUDA} ${CUDA_VERSION}"
echo "$title"
rule "${#title}"
