#!/usr/bin/env bash
# Makes the named programs available, from conda-forge into .tools/ or else from Debian.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.tools/bin:$PWD/.tools/conda/bin:$PATH"

root=""
[ "$(id -u)" = 0 ] || root=sudo

from_conda() {
  local verb=create
  [ -d .tools/conda/conda-meta ] && verb=install
  command -v micromamba >/dev/null && micromamba "$verb" -q -y -p "$PWD/.tools/conda" -c conda-forge "$1"
}

from_debian() {
  command -v apt-get >/dev/null && $root apt-get update -qq &&
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >/dev/null
}

# Debian's package has promtool too, but installing it would start a server.
prometheus_from_debian() {
  command -v apt-get >/dev/null || return 1
  $root apt-get update -qq && mkdir -p .tools/bin .tools/deb && (
    cd .tools/deb && apt-get download -qq prometheus 2>/dev/null && dpkg -x prometheus_*.deb . &&
      mv usr/bin/prometheus usr/bin/promtool ../bin/
  ) && rm -r .tools/deb
}

for program in "$@"; do
  command -v "$program" >/dev/null && continue
  echo "Installing $program" >&2
  case "$program" in
    java) from_conda 'openjdk>=17' || from_debian default-jre-headless ;;
    mvn) from_conda maven || from_debian maven ;;
    chromium | kcat) from_debian "$program" ;;
    promtool) prometheus_from_debian ;;
    *) from_conda "$program" || from_debian "$program" ;;
  esac || {
    echo "Could not install $program. Put it on the PATH, or install micromamba." >&2
    exit 1
  }
done
