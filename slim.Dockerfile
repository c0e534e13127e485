# The image of authorize/ and gate/. It lies here because a runner builds a Dockerfile with its folder as the context.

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

FROM scratch
COPY --from=builder /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=builder /autoducks /usr/local/bin/autoducks

# Tells the binary that there is nothing here to run an agent with.
ENV AUTODUCKS_IMAGE=slim

# No USER: the files for a step's outputs belong to the runner, whose uid differs from one machine to the next.
ENTRYPOINT ["/usr/local/bin/autoducks"]
