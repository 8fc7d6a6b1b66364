name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run: { shell: bash }

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      # The upgrade tests build the last release from the history.
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - run: .ci/run

  # Each system builds its own executable as machine code, and hands on the very file that its tests ran.
  executable:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, os: ubuntu-latest }
          - { target: linux-arm64, os: ubuntu-24.04-arm }
          - { target: darwin-arm64, os: macos-latest }
          - { target: darwin-x64, os: macos-15-intel }
          - { target: windows-x64, os: windows-latest, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      FILE: built/agent-bus-${{ matrix.target }}${{ matrix.suffix }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - name: Build, and run the whole suite
        run: npm test && npm test -- --deno
        timeout-minutes: 90
      - run: mkdir built && cp "dist/agent-bus${{ matrix.suffix }}" "$FILE"
      - run: npm run test:release -- --from built executable
      - if: runner.os == 'macOS'
        run: codesign --verify --strict "$FILE"
      - uses: actions/upload-artifact@v4
        with: { name: "built-${{ matrix.target }}", path: built, retention-days: 3 }

  alpine:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64-musl, os: ubuntu-latest }
          - { target: linux-arm64-musl, os: ubuntu-24.04-arm }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Build and test in Alpine
        run: >-
          docker run --rm --init --volume "$PWD:/work" --workdir /work node:20-alpine sh -ec '
          apk add git libstdc++;
          npm run build;
          mkdir built;
          cp dist/agent-bus built/agent-bus-${{ matrix.target }};
          npm run test:release -- --from built executable'
      - uses: actions/upload-artifact@v4
        with: { name: "built-${{ matrix.target }}", path: built, retention-days: 3 }

  package:
    needs: [executable, alpine]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v5
        with: { node-version: 20, cache: npm }
      - uses: actions/download-artifact@v5
        with: { pattern: built-*, path: built, merge-multiple: true }
      - run: npm run release -- --built built --out release
      - run: npm run test:release -- --from release files tarball git git-global deno clone-npm clone-bun
      - uses: actions/upload-artifact@v4
        with: { name: release, path: release, compression-level: 0, retention-days: 3 }

  publish:
    if: github.ref_type == 'tag'
    needs: [test, package]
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
