id: numpy-abi-mismatch
group: python
severity: error
needs: [layers-or-old-wheel]
summary: An extension built for NumPy 1 runs under NumPy 2
why: >-
  NumPy 2 changed its C interface. An old extension that checks NumPy as it starts cannot be imported, which is an
  error where start-up is certain to import it. Others fail when they first meet an array, which is a warning.
  Before the build, it is a warning for an old torch or ONNX Runtime beside a NumPy that nothing holds back.
symptom: A module that was compiled using NumPy 1.x cannot be run in NumPy 2
fix: upgrade the package, or install 'numpy<2'
quiet_on: >-
  extensions built with NumPy 2, which work with both; packages that do not require NumPy, unless their import fails
