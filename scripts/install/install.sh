#!/bin/sh
# Installs agent-bus on Linux or macOS from a release, after checking its checksum.
set -eu

usage="Usage: sh install.sh RELEASE [FOLDER]
  RELEASE  the URL or folder that holds SHA256SUMS and the archives
  FOLDER   where to put agent-bus; ~/.local/bin by default"

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

target() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) fail "There is no executable for $(uname -m). Install the npm package instead." ;;
  esac
  case $(uname -s) in
    Darwin)
      # A shell under Rosetta reports x86_64.
      if [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then cpu=arm64; fi
      echo "darwin-$cpu"
      ;;
    Linux) if ldd --version 2>&1 | grep -q musl; then echo "linux-$cpu-musl"; else echo "linux-$cpu"; fi ;;
    *) fail "This script is for Linux and macOS. On Windows, run install.ps1." ;;
  esac
}

fetch() {
  case $release in
    http://* | https://*)
      if command -v curl >/dev/null; then curl -fsSL -o "$work/$1" "$release/$1"; else wget -qO "$work/$1" "$release/$1"; fi
      ;;
    *) cp -- "$release/$1" "$work/$1" ;;
  esac || fail "Cannot get $1 from $release. Give the URL or folder that holds a release's files."
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# In a function, so that a download of this script that is cut short runs nothing.
main() {
  case ${1-} in
    -h | --help) echo "$usage" && exit 0 ;;
    '' | -*) fail "$usage" ;;
  esac
  [ $# -le 2 ] || fail "$usage"
  release=${1%/}
  folder=${2:-$HOME/.local/bin}
  archive=agent-bus-$(target).tar.gz
  work=$(mktemp -d)
  staged=$folder/.agent-bus.$$
  trap 'rm -rf -- "$work" "$staged"' EXIT
  trap 'exit 1' HUP INT TERM

  fetch SHA256SUMS
  wanted=$(tr -d '\r' <"$work/SHA256SUMS" | awk -v name="$archive" '$2 == name || $2 == "*" name { print tolower($1) }')
  [ -n "$wanted" ] || fail "SHA256SUMS in $release does not list $archive. Nothing was installed."
  fetch "$archive"
  [ "$(sha256 <"$work/$archive")" = "$wanted" ] ||
    fail "$archive does not match its checksum. Nothing was installed; download the release again."
  tar -xzf "$work/$archive" -C "$work" agent-bus

  { mkdir -p -- "$folder" && cp -- "$work/agent-bus" "$staged" && chmod 755 "$staged"; } ||
    fail "Cannot write to $folder. Give another folder after the release."
  version=$("$staged" --version) ||
    fail "The executable does not start here, so nothing was installed. On Alpine, first run: apk add libstdc++"
  # A rename, since agents may be running the file that it replaces.
  mv -f -- "$staged" "$folder/agent-bus"

  echo "Installed agent-bus $version in $folder"
  case :$PATH: in
    *:"$folder":*) ;;
    *) echo "That folder is not on your PATH. Add this to your shell's profile: export PATH=\"$folder:\$PATH\"" ;;
  esac
  echo "Next, in your project: agent-bus init"
}

main "$@"
