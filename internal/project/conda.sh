#!/usr/bin/env bash
# Installs toolchains from conda-forge. Usage: conda.sh FUNCTION ARGUMENT...
set -e

# No settings file is read, since the repository's could name another channel.
create() {
  local micromamba=$1 prefix=$2
  cd "$TMPDIR"
  "$micromamba" create --yes --no-rc --root-prefix "$TMPDIR/mamba" --override-channels --channel conda-forge --prefix "$prefix" "${@:3}"
}

# conda-forge's Go and Ruby call the C compiler by conda's name for it. This gives that name to the system's compiler.
link_compilers() {
  local bin=$1 program alias real
  for program in cc gcc c++ g++ ar; do
    alias=$bin/$(uname -m)-conda-linux-gnu-$program
    if [ ! -e "$alias" ] && real=$(command -v "$program"); then
      mkdir -p "$bin"
      ln -s "$real" "$alias"
    fi
  done
}

"$@"
