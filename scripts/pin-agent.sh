#!/usr/bin/env bash
# Moves the pin of an agent CLI to a release, with its hashes for both processors: pin-agent.sh claude|codex VERSION
set -euo pipefail
engine=${1:-} version=${2:-}
if [[ ! $engine =~ ^(claude|codex)$ || ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
  echo 'usage: pin-agent.sh claude|codex VERSION, in the top folder' >&2
  exit 1
fi
file=internal/engine/$engine.go
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$file" "$scratch/pinned.go"

# replace FROM WHAT WITH edits the first line after FROM that matches WHAT.
replace() {
  local line
  line=$(sed -nE "\\|$1|,\$ { \\|$2| { =; q; }; }" "$scratch/pinned.go")
  sed -E "${line:?$file lacks a line that matches $2} s|$2|$3|" "$scratch/pinned.go" >"$scratch/next.go"
  mv "$scratch/next.go" "$scratch/pinned.go"
}

# pin GOARCH SPEC FOLDER PROGRAM... hashes the package, and each of its programs for the cache.
pin() {
  local section="case \"$1\":" into=$scratch/$1 spec=$2 folder=$3 hash program
  shift 3
  mkdir "$into"
  (cd "$into" && npm pack --loglevel error --ignore-scripts "$spec" >/dev/null)
  hash=$(openssl dgst -sha512 -binary "$into"/*.tgz | openssl base64 -A)
  replace "$section" '"sha512-[^"]+"' "\"sha512-$hash\""
  for program; do
    hash=$(tar -xzOf "$into"/*.tgz "$folder$program" | openssl dgst -sha256 -r)
    replace "$section" "(\"$program\": +)\"[0-9a-f]{64}\"" "\\1\"${hash%% *}\""
  done
}

replace '^package' '(^const [A-Za-z]+Version = )"[^"]+"' "\\1\"$version\""
if [[ $engine == claude ]]; then
  pin amd64 "@anthropic-ai/claude-code-linux-x64@$version" '' package/claude
  pin arm64 "@anthropic-ai/claude-code-linux-arm64@$version" '' package/claude
else
  programs=(bin/codex bin/codex-code-mode-host codex-path/rg)
  pin amd64 "@openai/codex@$version-linux-x64" package/vendor/x86_64-unknown-linux-musl/ "${programs[@]}"
  pin arm64 "@openai/codex@$version-linux-arm64" package/vendor/aarch64-unknown-linux-musl/ "${programs[@]}"
fi
cp "$scratch/pinned.go" "$file"
echo "$file now pins $version. Run .ci/run, which tests the new release and its prices."
