# Replace OWNER/imagelint with the repository that you have imagelint from.
name: imagelint
on: pull_request
permissions:
  contents: read
  security-events: write

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t app .
      - uses: OWNER/imagelint@main
        with:
          input: docker-daemon:app
          args: --dockerfile Dockerfile
          sarif: imagelint.sarif
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: imagelint.sarif
