#!/usr/bin/env bash
# Prints the version that a tag asks to release: release-version.sh release/v1.2.3
#
# It fails for a malformed version, and for one that origin has already.
set -euo pipefail
tag=${1:?usage: release-version.sh release/VERSION}

number='(0|[1-9][0-9]*)'
if [[ ! $tag =~ ^release/(v$number\.$number\.$number(-[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?)$ ]]; then
  echo "The tag is $tag. Name it like release/v1.2.3 or release/v1.2.3-rc.1." >&2
  exit 1
fi
version=${BASH_REMATCH[1]}

released=$(git ls-remote --tags origin "refs/tags/$version")
if [[ -n $released ]]; then
  echo "$version is released, and a version's tag never moves. Choose the next version." >&2
  exit 1
fi
echo "$version"
