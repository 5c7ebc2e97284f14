#!/usr/bin/env bash
# Makes the named programs available, from conda-forge into .tools/ or else from Debian.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.tools/conda/bin:$PATH"

from_conda() {
  local verb=create
  [ -d .tools/conda ] && verb=install
  command -v micromamba >/dev/null && micromamba "$verb" -q -y -p "$PWD/.tools/conda" -c conda-forge "$1"
}

from_debian() {
  local root=""
  [ "$(id -u)" = 0 ] || root=sudo
  command -v apt-get >/dev/null && $root apt-get update -qq &&
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >/dev/null
}

for program in "$@"; do
  command -v "$program" >/dev/null && continue
  echo "Installing $program" >&2
  case "$program" in
    java) from_conda 'openjdk>=17' || from_debian default-jre-headless ;;
    mvn) from_conda maven || from_debian maven ;;
    chromium | kcat) from_debian "$program" ;;
    *) from_conda "$program" || from_debian "$program" ;;
  esac || {
    echo "Could not install $program. Put it on the PATH, or install micromamba." >&2
    exit 1
  }
done
