#!/usr/bin/env bash
# Makes the action.yml in this folder pull an image instead of building one: pin-image.sh IMAGE@sha256:DIGEST
set -euo pipefail
image=${1:?usage: pin-image.sh IMAGE@sha256:DIGEST}

if [[ ! $image =~ ^[a-z0-9][a-z0-9._:/-]*@sha256:[0-9a-f]{64}$ ]]; then
  echo "The image is $image. Name it in lower case and by digest, since a tag can move." >&2
  exit 1
fi
if [[ $(grep -cx '  image: Dockerfile' action.yml) != 1 ]]; then
  echo "action.yml must have the line \"  image: Dockerfile\" once. Release from a commit that is not pinned yet." >&2
  exit 1
fi
pinned=$(sed "s|^  image: Dockerfile\$|  image: docker://$image|" action.yml)
printf '%s\n' "$pinned" >action.yml
