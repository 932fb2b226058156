id: package-mismatch
group: python
severity: error
summary: GPU packages that must be built together are not
why: >-
  An extension built for another torch minor or CUDA major may load and then misbehave. jaxlib ignores a plugin of
  another release, and two CuPy builds write over each other. Any other broken pin between GPU packages is a warning.
fix: install the packages in one command
quiet_on: >-
  NVIDIA's 2.x.0a0+nv versions and nightly builds; extensions that use the stable ABI; the pins of other packages
