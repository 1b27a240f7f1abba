# An image that takes the place of Redis's. See docs/install.md. tests/image follows this file without Docker.
# Go 1.25 will do, but the figures were measured with 1.26.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/understudy ./cmd/understudy
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH bash scripts/notices /out/doc

FROM debian:bookworm-slim
# Health checks need redis-cli.
RUN apt-get update && apt-get install -y --no-install-recommends redis-tools && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/understudy /understudy
COPY --from=build /out/doc /usr/share/doc/understudy
COPY packaging/image/defaults.conf /understudy.conf
COPY packaging/image/entrypoint packaging/image/understudy /usr/local/bin/
# Anyone may write to /data, so that any --user can.
RUN cd /usr/local/bin && chmod 755 entrypoint understudy && ln -s understudy redis-server && chmod 644 /understudy.conf && \
    install -d -o 65534 -g 65534 -m 777 /data
VOLUME /data
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["entrypoint"]
