id: numpy-abi-mismatch
group: python
severity: warning
needs: [layers]
summary: An extension built for NumPy 1 runs under NumPy 2
why: NumPy 2 changed its C interface. An old extension fails at import, or when it first meets an array.
symptom: A module that was compiled using NumPy 1.x cannot be run in NumPy 2
fix: upgrade the package, or install 'numpy<2'
quiet_on: extensions built with NumPy 2, which work with both; packages that do not require NumPy
