id: executable-stack
group: libraries
severity: error
needs: [layers]
summary: A library that is opened at run time asks for an executable stack
why: >-
  From glibc 2.41 (Debian 13, Ubuntu 25.04) on, dlopen refuses such a library. Wheels that worked break when a python:
  tag moves to a new base.
symptom: >-
  cannot enable executable stack as shared object requires: Invalid argument
fix: upgrade the package, or clear the flag with patchelf
quiet_on: older glibc; programs and what they link to
