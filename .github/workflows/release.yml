# A tag such as v0.2.0 drafts a release with the binaries, the wheels and the playground.
# Started by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  program:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container's C library is older than the runner's, so the binary runs on older systems.
          - { runner: ubuntu-24.04, platform: linux-x86_64, container: "python:3.11-bookworm" }
          - { runner: ubuntu-24.04-arm, platform: linux-aarch64, container: "python:3.11-bookworm" }
          - { runner: macos-latest, platform: macos-aarch64 }
          - { runner: windows-latest, platform: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.container
        run: |
          curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$(grep maturin scripts/requirements.txt | tr -d '\r')"
      - run: python scripts/package.py ${{ matrix.platform }} dist --release
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist/*

  playground:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add wasm32-unknown-unknown
      - run: python3 playground/build.py --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: cp target/playground/index.html playground.html
      - uses: actions/upload-artifact@v7
        with:
          name: playground
          path: playground.html

  draft:
    if: github.ref_type == 'tag'
    needs: [program, playground]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
