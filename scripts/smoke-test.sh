#!/usr/bin/env bash
# Tries the installed workflow on a real repository: smoke-test.sh --repo OWNER/NAME [--security]
#
# It builds this checkout, unless AUTODUCKS_BINARY names a binary. See docs/smoke-test.md.
set -euo pipefail

binary=${AUTODUCKS_BINARY:-}
if [[ -z $binary ]]; then
  checkout=$(cd "$(dirname "$0")/.." && pwd)
  binary=$checkout/autoducks
  CGO_ENABLED=0 go build -C "$checkout" -trimpath -o "$binary" .
fi
exec "$binary" smoke-test "$@"
