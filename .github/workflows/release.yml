# A tag such as v0.1.0 makes a draft release with an installer for each system.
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
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux with WebKitGTK 4.1, so that the .deb runs on all later ones.
        os: [ubuntu-22.04, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update --no-self-update stable && rustup default stable
      - run: scripts/package
      - name: Try the command line
        run: |
          export CREEL_STATE_DIR="$RUNNER_TEMP/state"
          target/release/creel import --samples
          target/release/creel sessions search coast --json | grep sample-trip
          target/release/creel backup create
          target/release/creel export --to "$RUNNER_TEMP/export"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/package/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum -- Creel_* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- Creel_* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
