- id: imagelint
  name: imagelint
  description: Lint Dockerfiles for GPU faults. pre-commit builds imagelint with cargo.
  entry: imagelint
  language: rust
  types: [dockerfile]
  require_serial: true

- id: imagelint-system
  name: imagelint
  description: Lint Dockerfiles for GPU faults with an installed imagelint.
  entry: imagelint
  language: system
  types: [dockerfile]
  require_serial: true
