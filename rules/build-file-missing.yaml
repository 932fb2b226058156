id: build-file-missing
group: build
severity: error
needs: [dockerfile]
summary: A COPY or an ADD names a file that the build's context lacks
why: >-
  The build stops at this step. The file was renamed or never committed, its name has other capitals, or `.dockerignore`
  leaves it out. Its author may not notice, since macOS and Windows take a name in any case.
symptom: "failed to compute cache key: failed to calculate checksum of ref: not found"
fix: commit the file, or correct its name
quiet_on: >-
  a wildcard or a variable; an absent file that git ignores, that lies in a submodule or is only not committed, or that any
  other file of the project names; one outside a git checkout, or where another context may be meant
