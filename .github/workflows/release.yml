name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# Every job may be run again, and then does only what is left to do.
concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - name: Hold the tag to the version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build every package
        run: |
          source=$(packaging/source-digest)
          packaging/name-repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          rustup default "$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
          cargo xtask dist --all
          echo "$source" > target/dist/source.sha256
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: target/dist
          overwrite: true

  # Nothing is released that has not given a verdict on its own platform.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - run: packaging/try dist

  release:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - run: packaging/publish github dist
        env:
          GH_TOKEN: ${{ github.token }}

  # The registries trust this workflow, so there is no token to keep. They get the release's files,
  # because a second build need not give the same bytes.
  pypi:
    needs: release
    if: vars.PUBLISH == 'true'
    runs-on: ubuntu-24.04
    environment: registries
    permissions:
      contents: read
      id-token: write
    steps:
      - run: gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern '*.whl' --dir dist
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

  npm:
    needs: release
    if: vars.PUBLISH == 'true'
    runs-on: ubuntu-24.04
    environment: registries
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      # Trusted publishing needs npm 11.5.1, which the runner's own Node lacks.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          check-latest: true
          package-manager-cache: false
      - run: gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern '*.tgz' --dir dist
        env:
          GH_TOKEN: ${{ github.token }}
      - run: packaging/publish npm dist

  crates:
    needs: release
    if: vars.PUBLISH == 'true'
    runs-on: ubuntu-24.04
    environment: registries
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - run: |
          packaging/name-repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          rustup default "$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)"
      - id: auth
        uses: rust-lang/crates-io-auth-action@v1
      - run: packaging/publish crates
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}
