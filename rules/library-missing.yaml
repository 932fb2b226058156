id: library-missing
group: libraries
severity: error
summary: A library that is linked to or opened by name is not found
why: >-
  It is absent, of another major, or off the search path. Some frameworks then fall back to the CPU with only a log
  line. It is a warning where only a feature is lost, or where nothing shows that the package is imported.
symptom: >-
  cannot open shared object file: No such file or directory
fix: install the package that holds the library
quiet_on: >-
  driver libraries; what the framework preloads or an earlier import loaded; optional back ends such as TensorRT, UCX
  and Qt; one of several FFmpeg majors
