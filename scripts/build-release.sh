#!/usr/bin/env bash
# Builds a release's archives and their checksums: build-release.sh VERSION FOLDER [OS/ARCH...]
#
# It needs Go and GNU tar. The same commit, repository and Go give the same bytes.
# The binary's init names the release in GITHUB_REPOSITORY, or else in the origin on github.com.
set -euo pipefail
usage='usage: build-release.sh VERSION FOLDER [OS/ARCH...]'
version=${1:?$usage} folder=${2:?$usage}
platforms=("${@:3}")
((${#platforms[@]})) || platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
max_bytes=${AUTODUCKS_MAX_BYTES:-25000000}

fail() {
  echo "$*" >&2
  exit 1
}

[[ $version =~ ^v[0-9][0-9A-Za-z.-]*$ ]] || fail "The version is $version. Write it like v1.2.3."
mkdir -p "$folder"
[[ -z $(ls -A "$folder") ]] || fail "$folder is not empty, and all of it would be published. Name a new folder."
folder=$(realpath "$folder")

cd "$(dirname "$0")/.."
repository=${GITHUB_REPOSITORY:-}
on_github='^(https://([^/]*@)?|(ssh://)?git@)github\.com[:/]([[:alnum:]_-]+/[[:alnum:]_.-]+)/?$'
if [[ -z $repository && $(git remote get-url origin 2>/dev/null) =~ $on_github ]]; then repository=${BASH_REMATCH[4]%.git}; fi
[[ -n $repository ]] || echo "No repository is known, so this binary's init will ask for --action. Set GITHUB_REPOSITORY." >&2
cli=github.com/org/autoducks-action/internal/cli

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -R LICENSE README.md docs "$stage"

for platform in "${platforms[@]}"; do
  os=${platform%/*} arch=${platform#*/}
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=false -o "$stage/autoducks" \
    -ldflags="-s -w -X $cli.version=$version -X $cli.releasedBy=$repository" .
  bytes=$(wc -c <"$stage/autoducks")
  ((bytes < max_bytes)) || fail "The binary for $platform has $bytes bytes, and the limit is $max_bytes. Look for a new dependency."
  tar --create --directory "$stage" --owner 0 --group 0 --numeric-owner --mode u=rwX,go=rX --mtime @0 --sort name \
    autoducks LICENSE README.md docs |
    gzip --no-name >"$folder/autoducks_${version#v}_${os}_$arch.tar.gz"
  echo "$platform: $bytes bytes"
done

cd "$folder"
sha256sum -- *.tar.gz >checksums.txt
