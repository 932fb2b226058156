name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: --features isal }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-14, target: x86_64-apple-darwin }
          - { runner: macos-14, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          before-script-linux: dnf install -y --enablerepo powertools nasm
          args: --profile dist --out wheels ${{ matrix.flags }}
      - name: Pack the wheel's binary with its man page and completions
        env:
          TARGET: ${{ matrix.target }}
        run: |
          mkdir dist pack
          cp wheels/*.whl dist
          unzip -j wheels/*.whl '*/scripts/imagelint' -d pack
          chmod +x pack/imagelint
          pack/imagelint generate man > pack/imagelint.1
          for shell in bash zsh fish; do pack/imagelint generate "$shell" > "pack/imagelint.$shell"; done
          cp LICENSE pack
          tar -C pack -czf "dist/imagelint-$TARGET.tar.gz" .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.whl *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.whl *.tar.gz SHA256SUMS
