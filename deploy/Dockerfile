# From the root of the repository: docker build --file deploy/Dockerfile --tag stillframe .

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN binary=$(deploy/build-binary) && mkdir -p /out/data && cp "$binary" /out/stillframe

FROM scratch
LABEL org.opencontainers.image.title="Stillframe" \
      org.opencontainers.image.description="A daemon that gives any language a debugger" \
      org.opencontainers.image.licenses="MIT OR Apache-2.0"
COPY LICENSE-APACHE LICENSE-MIT /usr/share/licenses/stillframe/
COPY --from=build /out/stillframe /usr/local/bin/stillframe
# A new volume takes the owner of this empty folder.
COPY --from=build --chown=65532:65532 /out/data /data

# This address is beyond loopback, so whoever runs the image must choose TLS or STILLFRAME_PLAINTEXT.
ENV STILLFRAME_LISTEN=0.0.0.0:7410 STILLFRAME_HOME=/data
USER 65532:65532
# With no /tmp, SQLite needs a working folder that it can write in, to read a store of format 1.
WORKDIR /data
VOLUME /data
EXPOSE 7410
# The start period covers moving a store of format 1.
HEALTHCHECK --interval=10s --timeout=5s --start-period=10m CMD ["/usr/local/bin/stillframe", "health"]
ENTRYPOINT ["/usr/local/bin/stillframe"]
CMD ["serve"]
