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

install_from_debian() {
  $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

from_debian() {
  command -v apt-get >/dev/null && $root apt-get update -qq && install_from_debian "$1"
}

# Installing a server's package would start the server, so it is only unpacked, into .tools/$1.
unpack() {
  local folder=".tools/$1"
  shift
  command -v apt-get >/dev/null && $root apt-get update -qq && rm -rf "$folder" &&
    mkdir -p .tools/bin "$folder" && (
    cd "$folder" && apt-get download -qq "$@" 2>/dev/null &&
      for package in *.deb; do dpkg -x "$package" . && rm "$package" || exit 1; done
  )
}

prometheus_from_debian() {
  unpack prometheus prometheus && mv .tools/prometheus/usr/bin/prom{etheus,tool} .tools/bin/ &&
    rm -r .tools/prometheus
}

caddy_from_debian() {
  unpack caddy caddy && mv .tools/caddy/usr/bin/caddy .tools/bin/ && rm -r .tools/caddy
}

freeradius_from_debian() {
  local packages=(freeradius freeradius-{common,rest,utils} libfreeradius3) program libraries
  unpack freeradius "${packages[@]}" || return 1
  # Only the libraries that they load are installed.
  libraries=$(apt-cache depends -i "${packages[@]}" |
    awk '$1 == "Depends:" && $2 ~ /^lib(cap|pcap|pcre|talloc|ssl|curl|json-c|gdbm|readline|systemd)/ { print $2 }')
  # shellcheck disable=SC2086
  install_from_debian --no-upgrade $libraries || return 1
  for program in sbin/freeradius bin/radclient; do
    cat >".tools/bin/${program#*/}" <<END
#!/bin/sh
usr=\$(cd -P "\$(dirname "\$0")/../freeradius/usr" && pwd)
LD_LIBRARY_PATH=\$usr/lib/freeradius exec "\$usr/$program" -D "\$usr/share/freeradius" "\$@"
END
    chmod +x ".tools/bin/${program#*/}"
  done
}

for program in "$@"; do
  command -v "$program" >/dev/null && continue
  echo "Installing $program" >&2
  case "$program" in
    javac) from_conda 'openjdk>=17' || from_debian default-jdk-headless ;;
    java) from_conda 'openjdk>=17' || from_debian default-jre-headless ;;
    mvn) from_conda maven || from_debian maven ;;
    chromium | kcat) from_debian "$program" ;;
    promtool) prometheus_from_debian ;;
    caddy | freeradius) "${program}_from_debian" ;;
    *) from_conda "$program" || from_debian "$program" ;;
  esac || {
    echo "Could not install $program. Put it on the PATH, or install micromamba." >&2
    exit 1
  }
done
