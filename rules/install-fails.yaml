id: install-fails
group: build
severity: error
needs: [dockerfile]
summary: No release, wheel or index can meet a requirement
why: >-
  The build stops at this step. A release has wheels only for the Pythons of its day, and none for musl. A build such as
  `+cu121` is only on its own index, and each of those indexes has only some releases. Two pins may rule each other out, a
  package may be asked for by a wrong name, such as `pytorch`, a project may not take the build's Python, and Poetry and
  `uv sync --locked` refuse a lock that is out of date. A step that once worked may also meet a newer tool: pip 25.3
  builds an extension where there is no torch, `get-pip.py` drops old Pythons, Miniconda wants its terms accepted, and an
  old base's package sources have closed.
symptom: "ERROR: No matching distribution found"
fix: ask for a release that has a wheel for this Python, on this index
quiet_on: >-
  a package that has a source distribution; a step that the build survives; a private index or a release past the
  catalogue, which are undecided
