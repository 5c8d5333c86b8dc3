name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"
  MATURIN: maturin==1.17.2

jobs:
  linux:
    runs-on: ubuntu-24.04
    # Its glibc is the oldest that the release runs on.
    container: quay.io/pypa/manylinux_2_28_x86_64
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: |
          git config --global --add safe.directory "$PWD"
          export PATH="/opt/python/cp312-cp312/bin:$PATH"
          pip install "$MATURIN"
          tools/release linux
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist

  windows:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target x86_64-pc-windows-gnu
          tools/require x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64 zip=zip
          pipx install "$MATURIN"
          tools/release windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist

  try-installs:
    needs: [linux, windows]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          tools/require wine=wine unzip=unzip x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64
          pipx install uv
          cargo test --locked --package taut-conformance --test suite manual -- --ignored

  try-on-windows:
    needs: windows
    runs-on: windows-2022
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: windows
      - run: |
          pip install ./*.whl
          taut build --arch gfx1201 -o "my kernels"
          taut verify "my kernels"
          taut check "my kernels" --sample 50

  draft:
    if: github.ref_type == 'tag'
    needs: [try-installs, try-on-windows]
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
          test -f "taut-${GITHUB_REF_NAME#v}-x86_64-linux.tar.gz"
          sha256sum taut-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes taut-* SHA256SUMS
