#!/usr/bin/env bash
# Builds and pushes an image, and prints its digest: publish-image.sh VERSION IMAGE [slim]
#
# The slim image is IMAGE too, with the tag VERSION-slim.
#
# It needs Docker, logged in to the image's registry and able to emulate arm64.
set -euo pipefail
usage='usage: publish-image.sh VERSION IMAGE [slim]'
version=${1:?$usage} image=${2:?$usage} variant=${3:-}
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Docker's default builder cannot attach attestations.
builder=$(docker buildx create --driver docker-container)
docker buildx build --builder "$builder" --push --platform linux/amd64,linux/arm64 --provenance=mode=max --sbom=true \
  --build-arg "VERSION=$version" --build-arg "REPOSITORY=$GITHUB_REPOSITORY" --tag "$image:$version${variant:+-$variant}" \
  --file "${variant:+$variant.}Dockerfile" --metadata-file "$scratch/metadata.json" \
  --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
  --label "org.opencontainers.image.revision=$(git rev-parse HEAD)" \
  --label "org.opencontainers.image.version=$version" . >&2
digest=$(jq --exit-status --raw-output '."containerimage.digest"' "$scratch/metadata.json")

# Users' runners pull with no login, so try just that: an empty config folder has none.
if ! reported=$(docker --config "$scratch" run --rm --pull always "$image@$digest" --version); then
  echo "$image cannot be run without a login. Make the package public in its settings, and run the job again." >&2
  exit 1
elif [[ $reported != *" $version" ]]; then
  echo "The image says \"$reported\", not $version." >&2
  exit 1
fi
echo "$digest"
