# An image for a CI service container. See docs/install.md. Go 1.25 will do, but the figures were measured with 1.26.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /understudy ./cmd/understudy && mkdir /data

FROM scratch
COPY --from=build /understudy /understudy
COPY --from=build --chown=65534:65534 /data /data
COPY cmd/understudy/container.conf /understudy.conf
USER 65534:65534
WORKDIR /data
EXPOSE 6379
ENTRYPOINT ["/understudy", "/understudy.conf"]
