id: package-shadowed
group: python
severity: warning
needs: [layers]
summary: A second copy of a framework comes first on the import path
why: >-
  ~/.local and PYTHONPATH come before the environment's own packages, so a version that nobody tested gets imported.
fix: remove one copy, or set PYTHONNOUSERSITE=1
quiet_on: separate environments; two copies of one version
