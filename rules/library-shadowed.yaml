id: library-shadowed
group: libraries
severity: error
needs: [layers]
summary: The right library is installed, but an older copy loads
why: >-
  LD_LIBRARY_PATH comes before a wheel's RUNPATH, so a base image's CUDA libraries can displace those that pip
  installed. It counts when the copy that wins lacks a symbol, or is older than the framework checks for.
symptom: undefined symbol
fix: remove the old copy from the search path
quiet_on: two copies as such; a newer copy that wins
