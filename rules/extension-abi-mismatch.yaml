id: extension-abi-mismatch
group: python
severity: error
needs: [layers]
summary: An extension needs symbols that the installed framework does not export
why: >-
  PyTorch's C++ interface changes with each minor release and with the C++11 ABI flag, whatever the packages' labels
  say. For a package with several modules that is not in imagelint's data, this is a warning.
symptom: >-
  ImportError: undefined symbol: _ZN3c10...
fix: install or build the extension for the installed framework
quiet_on: weak symbols; Python's own symbols; extensions that use the stable ABI
