id: conda-cuda-override-missing
group: build
severity: warning
needs: [dockerfile]
summary: conda will pick a framework's CPU build
why: conda-forge's CUDA builds depend on a driver that conda can see, and it sees none during a build.
symptom: Torch not compiled with CUDA enabled
fix: set CONDA_OVERRIDE_CUDA to your CUDA version for that command, as in CONDA_OVERRIDE_CUDA=12.6
quiet_on: a pinned build; the pytorch and nvidia channels
