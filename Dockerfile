# Go cross-compiles, so this stage never runs under emulation.
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS builder
ARG TARGETARCH
ARG VERSION
ARG REPOSITORY
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /autoducks \
    -ldflags="-s -w -X github.com/org/autoducks-action/internal/cli.version=$VERSION \
    -X github.com/org/autoducks-action/internal/cli.releasedBy=$REPOSITORY" .

# micromamba installs a project's toolchains from conda-forge. This is its makers' image.
FROM mambaorg/micromamba:2.9.0@sha256:e0a99b0f17a759e14c2f967dc0ca2d3a3c1ca3c62955f4d20bba770eaaf0184d AS micromamba

# The agent CLI's licence keeps it out of the image, so each run fetches it from npm's registry. Only npm's address for that is kept.
FROM --platform=$BUILDPLATFORM node:24-bookworm-slim AS npm
RUN npm config get registry --no-update-notifier >/npm-registry

# Native builds need the compilers and make. No build needs lto-dump, which is as large as a compiler.
# The second line has the small programs of GitHub's runners that the scripts of a project's CI most often call.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates g++ gcc git git-lfs libc6-dev make \
       curl jq netcat-openbsd unzip xz-utils \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /usr/bin/*lto-dump*

# The runner mounts its folders below /github. This closes them to the worker
# even where the kernel has no Landlock.
RUN mkdir -m 0700 /github

# The sandboxes live in /var/tmp, where no worker may take a name or leave a file for another.
RUN chmod 0755 /var/tmp

# Docker's /etc/hosts gives localhost as ::1 too, and the sandbox has no IPv6. This puts 127.0.0.1 first.
RUN echo 'precedence ::ffff:0:0/96 100' >>/etc/gai.conf

# `eval` reads a mounted checkout, which belongs to the user outside. The dispatcher and the workers do not read this file.
RUN git config --system safe.directory '*'

# Tells the binary that this container is its own to change: it may install worker.packages.
ENV AUTODUCKS_IMAGE=1

COPY --from=npm /npm-registry /etc/npm-registry
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY --from=builder /autoducks /usr/local/bin/autoducks

# No USER: it takes root to give the worker a uid of its own.
# No shell in front: dash drops variables such as INPUT_GITHUB-TOKEN.
ENTRYPOINT ["/usr/local/bin/autoducks"]
