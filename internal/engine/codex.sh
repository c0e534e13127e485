#!/usr/bin/env bash
# Runs as the worker: bash -ec SCRIPT CONFIG CODEX ARGUMENT...
# Codex must be able to write to its home. Each launch gets a new one, so it finds nothing there but our config.
unset "${!CODEX_@}"
CODEX_HOME=$(mktemp -d "$HOME/.codex-XXXXXX")
cp "$0" "$CODEX_HOME/config.toml"
ln -s "${1%/*}/rg" "$CODEX_HOME/rg"
export CODEX_HOME PATH="$PATH:$CODEX_HOME"
exec "$@"
