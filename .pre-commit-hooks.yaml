- id: imagelint
  name: imagelint
  description: Lint the Dockerfiles that a change affects for GPU faults. pre-commit builds imagelint with cargo.
  entry: imagelint hook files
  language: rust
  require_serial: true

- id: imagelint-system
  name: imagelint
  description: Lint the Dockerfiles that a change affects for GPU faults with an installed imagelint.
  entry: imagelint hook files
  language: system
  require_serial: true
