id: entrypoint-broken
group: python
severity: error
needs: [layers]
summary: The container's entry program cannot start
why: >-
  The program, its interpreter or its loader is missing or a dangling link, its #! line ends in CRLF, or the user may
  not run it. The same holds for a step that the start cannot do without, for a HEALTHCHECK, and for a pod's exec probes.
  A pod with runAsNonRoot is refused unless its user is a number other than 0.
symptom: >-
  exec: no such file or directory
fix: correct the entry program
quiet_on: code that arrives in a volume
