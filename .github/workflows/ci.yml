name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - run: sudo apt-get update && sudo apt-get install -y zsh fish
      - run: .ci/run

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - run: npm run release -- --out release
      - run: npm run test:release -- --from release files tarball git git-global deno clone-npm clone-bun
      - uses: actions/upload-artifact@v4
        with: { name: release, path: release, compression-level: 0, retention-days: 3 }

  # The end-to-end tests, on the very files that a release will hold.
  executable:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - uses: actions/download-artifact@v5
        with: { name: release, path: release }
      # An artifact keeps no file modes.
      - run: chmod +x release/agent-bus-*
      - run: npm run test:release -- --from release executable

  publish:
    if: github.ref_type == 'tag'
    needs: [test, executable]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release, path: release }
      - name: Check that the tag is the package's version
        run: test -f "release/agent-bus-${GITHUB_REF_NAME#v}.tgz"
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
