FROM docker.io/library/rust:1-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends autoconf automake libtool nasm
WORKDIR /source
COPY Cargo.toml Cargo.lock build.rs ./
COPY rules rules
COPY src src
RUN cargo install --locked --profile dist --features isal --path . --root /usr/local

# A shell stays in, since GitLab CI and Cloud Build run their steps with one.
FROM docker.io/library/debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/imagelint /usr/local/bin/
ENTRYPOINT ["imagelint"]
