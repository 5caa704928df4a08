# docker build -t weir . && docker run --rm weir demo
FROM debian:12 AS build
COPY . /weir
WORKDIR /weir
RUN scripts/install-packages build && DEBEMAIL=packager@example.com make package

FROM debian:12-slim
RUN --mount=from=build,source=/weir/build,target=/build \
    apt-get update && apt-get install -y --no-install-recommends ca-certificates /build/weir_*.deb && \
    rm -rf /var/lib/apt/lists
USER weir
WORKDIR /var/lib/weir
VOLUME /var/lib/weir
ENTRYPOINT ["weir"]
CMD ["serve", "-c", "/etc/weir/weir.yaml"]
