# docs/install.md says how to build and run this image.
ARG BUILD_IMAGE=docker.io/library/golang:1.26
# Streaming jobs run in the image, so it has a shell and the usual tools.
ARG BASE_IMAGE=docker.io/library/debian:stable-slim

FROM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/mrnode ./cmd/mrnode \
 && packaging/notices.sh >/out/THIRD-PARTY-NOTICES.txt

FROM $BASE_IMAGE
RUN useradd --uid 7700 --user-group --home-dir /var/lib/mrnode --no-create-home mrnode \
 && install -d -m 0700 -o mrnode -g mrnode /var/lib/mrnode
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /out/THIRD-PARTY-NOTICES.txt /usr/share/doc/mrnode/
COPY --from=build /out/mrnode /usr/local/bin/
USER 7700:7700
ENV MRNODE_DATA=/var/lib/mrnode
VOLUME /var/lib/mrnode
EXPOSE 7700/udp
ENTRYPOINT ["mrnode"]
CMD ["start", "--require-init"]
