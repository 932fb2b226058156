source: >-
  The Dockerfiles and release pipelines of the images' projects, or copies of them; Triton Inference Server's
  compatibility table, NVIDIA's release notes and users' listings, for NGC. A comment names the source of a row
date: 2026-12-31

# What a base image's name says that it holds. Every row whose pattern matches applies, in order, and `${1}` is the
# pattern's first group. A base that no row matches may hold anything, which the report lists as undecided.
#
# like: it is built on this other image.
# releases: rows of which those apply whose `versions` admit the first group. If none does, the base is undecided.
# env, working_dir: its configuration. python: its Python's release.
# cuda: its CUDA toolkit. accepts: the older drivers that its NVIDIA_REQUIRE_CUDA lets through.
# compat: it holds a compat driver, which the `runtime` or its own `start-script` switches on.
# system_packages: `cuda-libraries`, `libcudnnN` and `tzdata` mean something to the rules.
# packages: Python requirements, with what those bring. A local label such as `+cu124` names the build.
#   index: the flavour of PyTorch's index that they come from. code: the GPU code of the first, if it is no wheel's.
#   own_builds: they are no wheels, but compiled with its own CUDA.
# cpus: the only CPUs that it is published for.
# musl: it has musl in place of glibc.
# program: the GPU program that it is for.
# implies: Dockerfile instructions, for what no other field can say.
base_images:
  # ---- No GPU software
  # These go by what each project is for. Docker's library also has mirrors at Amazon and Google.
  - pattern: '^(?:docker\.io/|public\.ecr\.aws/docker/|mirror\.gcr\.io/)?(?:library/)?(?:ubuntu|debian|python|alpine|busybox|scratch|rockylinux|almalinux|amazonlinux|fedora|centos|buildpack-deps|node|golang|rust|ruby|php|nginx|httpd|caddy|redis|postgres|mysql|eclipse-temurin|openjdk|maven|gradle)(?:[:@]|$)'
  - pattern: '^(?:docker\.io/|public\.ecr\.aws/docker/|mirror\.gcr\.io/)?(?:library/)?(?:archlinux|oraclelinux|photon|bash|gcc|pypy|perl|elixir|erlang|haskell|swift|dart|julia|r-base|composer|amazoncorretto|ibm-semeru-runtimes|sapmachine|tomcat|jetty|docker|registry|traefik|haproxy|kong|varnish|mongo|mongo-express|mariadb|cassandra|couchdb|neo4j|influxdb|telegraf|clickhouse|solr|kibana|logstash|rabbitmq|memcached|nats|zookeeper|eclipse-mosquitto|consul|vault|adminer|phpmyadmin|wordpress|ghost|nextcloud|sonarqube|fluentd|hello-world)(?:[:@]|$)'
  - pattern: '^(?:public\.ecr\.aws/docker/library|mirror\.gcr\.io(?:/library)?|public\.ecr\.aws/(?:ubuntu|lts|debian))/((?:python|ubuntu|debian|rockylinux|almalinux)(?:[:@].*)?)$'
    like: "${1}"
  - pattern: '^(?:docker\.io/|quay\.io/)?(?:grafana/(?:grafana(?:-oss|-enterprise)?|loki|promtail|tempo|mimir|alloy|k6)|(?:prom|prometheus)/(?:prometheus|alertmanager|node-exporter|pushgateway|blackbox-exporter)|jaegertracing/[\w-]+|otel/opentelemetry-collector(?:-contrib)?|fluent/fluent-bit|victoriametrics/[\w-]+)(?:[:@]|$)'
  - pattern: '^(?:docker\.io/|quay\.io/)?(?:minio/(?:minio|mc)|valkey/valkey|redis/redis-stack(?:-server)?|pgvector/pgvector|ankane/pgvector|postgis/postgis|timescale/timescaledb|clickhouse/clickhouse-server|dpage/pgadmin4|getmeili/meilisearch|apache/kafka|confluentinc/cp-(?:kafka|zookeeper)|coreos/etcd|keycloak/keycloak|hashicorp/(?:terraform|vault|consul)|bitnami(?:legacy)?/(?:minideb|kubectl|redis|postgresql|mongodb|rabbitmq|kafka|nginx|minio|etcd))(?:[:@]|$)'
  - pattern: '^(?:docker\.io/|quay\.io/)?(?:oven/bun|denoland/deno|nginxinc/nginx-unprivileged|nginx/nginx-unprivileged|openresty/openresty|envoyproxy/envoy|cloudflare/cloudflared|certbot/certbot|curlimages/curl|amazon/aws-cli|alpine/(?:curl|helm|k8s|socat)|tonistiigi/xx|lukemathwalker/cargo-chef|rockylinux/rockylinux|centos/centos|fedora/fedora|opensuse/(?:leap|tumbleweed)|pypa/(?:manylinux|musllinux)\w+)(?:[:@]|$)'
  - pattern: '^mcr\.microsoft\.com/(?:dotnet/(?:sdk|aspnet|runtime|runtime-deps)|(?:vscode/)?devcontainers/(?:base|python|miniconda|go|rust|cpp|java|dotnet|javascript-node|typescript-node)|(?:azurelinux|cbl-mariner)/base/(?:core|python)|playwright(?:/python)?)(?:[:@]|$)'
  - pattern: '^(?:registry\.(?:access\.redhat\.com|redhat\.io)|(?:docker\.io/)?redhat)/ubi[0-9]+(?:-minimal|-micro|-init|/(?:ubi(?:-minimal|-micro|-init)?|go-toolset|(?:python|nodejs|openjdk|nginx)-[0-9]+(?:-minimal|-runtime)?))?(?:[:@]|$)'
  - pattern: '^(?:cgr\.dev/|docker\.io/)?chainguard/(?:wolfi-base|static|glibc-dynamic|busybox|bash|git|python|node|go|rust|jre|jdk|nginx)(?:[:@]|$)'
  - pattern: '^(?:public\.ecr\.aws/(?:amazonlinux/amazonlinux|lambda/(?:python|nodejs|provided)|nginx/nginx)|registry\.fedoraproject\.org/fedora(?:-minimal)?|registry\.k8s\.io/pause)(?:[:@]|$)'
  - pattern: '^(?:docker\.io/)?(?:continuumio/miniconda3|condaforge/(?:miniforge3|mambaforge)|mambaorg/micromamba)(?::(?:latest|[0-9.-]+))?(?:@|$)'
  - pattern: '^(?:ghcr\.io/astral-sh/uv|gcr\.io/distroless/[\w-]+|(?:docker\.io/)?alpine/git)(?:[:@]|$)'
  - pattern: '^ghcr\.io/prefix-dev/pixi(?::(?:[0-9.]+-?)?(?:latest|noble|jammy|focal|bookworm|bullseye|trixie)?)?(?:@|$)'
  - { pattern: '^(?:docker\.io/)?(?:library/)?(?:python|debian)(?:[:@]|$)', system_packages: [tzdata] }
  - { pattern: '^(?:docker\.io/)?(?:library/)?python:(3\.[0-9]+)', python: "${1}" }
  - { pattern: '^ghcr\.io/astral-sh/uv:.*python(3\.[0-9]+)', like: "python:${1}" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:20\.04|focal)', python: "3.8" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:22\.04|jammy)', python: "3.10" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:24\.04|noble)', python: "3.12" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?debian:(?:12|bookworm)', python: "3.11" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?debian:(?:13|trixie)', python: "3.13" }
  # The release that each system's `python3` package brings, or that the image's name states.
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:18\.04|bionic)', python: "3.6" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:26\.04|resolute)', python: "3.14" }
  - { pattern: '^(?:docker\.io/)?(?:library/)?debian:(?:11|bullseye)', python: "3.9" }
  - { pattern: '^(?:docker\.io/|quay\.io/)?(?:library/|rockylinux/)?(?:rockylinux|almalinux):8', python: "3.6" }
  - { pattern: '^(?:docker\.io/|quay\.io/)?(?:library/|rockylinux/)?(?:rockylinux|almalinux):9', python: "3.9" }
  - pattern: '^(?:registry\.(?:access\.redhat\.com|redhat\.io)|(?:docker\.io/)?redhat)/ubi([89])(?:/ubi)?(?:-minimal|-init)?(?:[:@]|$)'
    like: "rockylinux:${1}"
  - { pattern: '^registry\.(?:access\.redhat\.com|redhat\.io)/ubi[0-9]+/python-3([0-9]+)(?:-minimal)?(?:[:@]|$)', python: "3.${1}" }
  - { pattern: '^mcr\.microsoft\.com/(?:vscode/)?devcontainers/python:(?:[0-9.]+-|dev-)?(3\.[0-9]{1,2})(?:-[a-z]+)?(?:@|$)', like: "python:${1}" }
  - { pattern: '^public\.ecr\.aws/lambda/python:(3\.[0-9]+)', python: "${1}" }

  - { pattern: '^(?:docker\.io/)?(?:library/)?(?:alpine(?:[:@]|$)|python:.*alpine)', musl: true }

  # From the Dockerfiles in osrf/docker_images. `rolling` moves from one Ubuntu to the next.
  - pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:(?:melodic|dashing|eloquent)(?:-(?:ros-core|ros-base|robot|perception|simulation|desktop|desktop-full))?(?:-bionic)?(?:@|$)'
    like: ubuntu:bionic
    system_packages: [tzdata]
  - pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:(?:noetic|foxy|galactic)(?:-(?:ros-core|ros-base|robot|perception|simulation|desktop|desktop-full))?(?:-focal)?(?:@|$)'
    like: ubuntu:focal
    system_packages: [tzdata]
  - pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:(?:humble|iron)(?:-(?:ros-core|ros-base|robot|perception|simulation|desktop|desktop-full))?(?:-jammy)?(?:@|$)'
    like: ubuntu:jammy
    system_packages: [tzdata]
  - pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:(?:jazzy|kilted)(?:-(?:ros-core|ros-base|robot|perception|simulation|desktop|desktop-full))?(?:-noble)?(?:@|$)'
    like: ubuntu:noble
    system_packages: [tzdata]
  - pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:lyrical(?:-(?:ros-core|ros-base|robot|perception|simulation|desktop|desktop-full))?(?:-resolute)?(?:@|$)'
    like: ubuntu:resolute
    system_packages: [tzdata]
  - { pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros(?::(?:latest|rolling[a-z-]*))?(?:@|$)', system_packages: [tzdata] }
  - { pattern: '^(?:docker\.io/)?(?:library/|osrf/)?ros:(?:indigo|jade|kinetic|lunar)[a-z-]*(?:@|$)' }
  # From the Dockerfiles and README of jupyter/docker-stacks. Its images on Docker Hub stopped moving in October 2023.
  - pattern: '^(?:docker\.io/|quay\.io/)?jupyter/(?:docker-stacks-foundation|(?:base|minimal|scipy|datascience)-notebook)(?:[:@]|$)'
    env: { DEBIAN_FRONTEND: noninteractive }
    working_dir: /home/jovyan
  - { pattern: '^(?:docker\.io/|quay\.io/)?jupyter/(?:minimal|scipy|datascience)-notebook(?:[:@]|$)', system_packages: [tzdata] }
  - pattern: '^(?:docker\.io/|quay\.io/)?jupyter/(?:docker-stacks-foundation|(?:base|minimal|scipy|datascience)-notebook):(?:x86_64-|aarch64-)?python-(3\.[0-9]+)'
    python: "${1}"
  - { pattern: '^(?:docker\.io/)?jupyter/(?:base|minimal|scipy|datascience)-notebook(?::latest)?$', python: "3.11" }
  # From the Dockerfiles in ContinuumIO/docker-images.
  - pattern: '^(?:docker\.io/)?continuumio/(?:anaconda3?|miniconda)(?::(?:latest|[0-9.-]+))?(?:@|$)'

  # ---- nvidia/cuda. Where images of one release differ, the row lets through what any of them does.
  - { pattern: '(?:^|/)nvidia/cuda(?:gl)?:[0-9].*-ubuntu([0-9.]+)', like: "ubuntu:${1}" }
  - { pattern: '(?:^|/)nvidia/cuda:[0-9].*-(?:rockylinux|ubi)([89])', like: "rockylinux:${1}" }
  - pattern: '(?:^|/)nvidia/cuda(?:gl)?:([0-9]+\.[0-9.]+)-'
    cuda: "${1}"
    compat: runtime
    env: &gpu-env
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: compute,utility
      LD_LIBRARY_PATH: &driver-path /usr/local/nvidia/lib:/usr/local/nvidia/lib64
    releases:
      - { versions: <11, cpus: [amd64] }
      - { versions: <10, accepts: [{ branches: [], brands: [] }] }
      - { versions: ==10.0.*, accepts: [{ branches: [384, 410], brands: [tesla] }] }
      - { versions: ">=10.1,<11.1", accepts: [{ branches: [396, 410, 418, 440], brands: [tesla] }] }
      - { versions: ">=11.1,<11.5", accepts: [{ branches: [418, 440, 450], brands: [tesla] }] }
      - versions: ">=11.5,<11.7"
        accepts:
          - { branches: [418, 450], brands: [tesla] }
          - { branches: [470], brands: &all-brands [tesla, unknown, nvidia, nvidiartx, geforce, geforcertx, quadro, quadrortx, titan, titanrtx] }
      - { versions: ">=11.7,<12.1", accepts: [{ branches: [450], brands: [tesla] }, { branches: [470, 510, 515], brands: *all-brands }] }
      - { versions: ">=12.1,<12.3", accepts: [{ branches: [470, 525], brands: *all-brands }] }
      - { versions: ">=12.3,<12.5", accepts: [{ branches: [470, 525, 535], brands: *all-brands }] }
      - versions: ">=12.5,<12.7"
        accepts:
          - branches: [470, 535, 550]
            brands: &data-centre [unknown, grid, tesla, nvidia, quadro, quadrortx, nvidiartx, vapps, vpc, vcs, vws, cloudgaming]
      - { versions: ">=12.8,<=12.8.1", accepts: [{ branches: [470, 535, 550, 560, 565], brands: *data-centre }] }
      - { versions: ">=12.9,<=12.9.1", accepts: [{ branches: [535, 550, 560, 565, 570], brands: *data-centre }] }
      # From Open Data Hub's Ray image, which restates NVIDIA's Dockerfile for 12.9.2 and has the driver's folder on the path.
      - { versions: ==12.9.2, accepts: [{ branches: [535, 550, 560, 565, 570, 580], brands: *data-centre }] }
      - { versions: ==13.0.*, accepts: [{ branches: [535, 550, 565, 570, 575], brands: *data-centre }] }
      - { versions: ==13.1.*, accepts: [{ branches: [535, 550, 570, 575, 580], brands: *data-centre }] }
      # From copies of NVIDIA's Dockerfiles for 13.2.1 and 13.3.1, which also have the library path of 13.0.
      - { versions: ==13.2.*, accepts: [{ branches: [535, 570, 580, 590], brands: *data-centre }] }
      - { versions: ==13.3.*, accepts: [{ branches: [535, 570, 580, 590, 595], brands: *data-centre }] }
      # These left the driver's folder off the library path.
      - { versions: ==12.8.1, env: &no-driver-path { LD_LIBRARY_PATH: /usr/local/cuda/lib64 } }
      - { versions: ">=12.9,<=12.9.1", env: *no-driver-path }
      - { versions: ">=13,<13.4", env: { LD_LIBRARY_PATH: "/usr/local/nvidia/lib:/usr/local/nvidia/lib64:/usr/local/cuda/lib64" } }
  - { pattern: '(?:^|/)nvidia/cuda(?:gl)?:.*-(?:runtime|devel)', system_packages: [cuda-libraries] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn([5-8])-', system_packages: ["libcudnn${1}"] }
  - { pattern: '(?:^|/)nvidia/cuda:.*-cudnn9?-', system_packages: [libcudnn9] }
  - { pattern: '(?:^|/)nvidia/cudagl:', env: { NVIDIA_DRIVER_CAPABILITIES: "compute,utility,graphics,compat32,display" } }

  # ---- Built on nvidia/cuda, with no framework
  # From the build workflow of prefix-dev/pixi-docker.
  - { pattern: '^ghcr\.io/prefix-dev/pixi:(?:[0-9.]+-)?(?:focal|jammy|noble)-cuda-(1[0-9]\.[0-9]\.[0-9])(?:@|$)', like: "nvidia/cuda:${1}-base" }
  # From base/gpu in Azure/AzureML-Containers, up to December 2024. Its Python is conda's, and not the system's.
  - pattern: '^mcr\.microsoft\.com/azureml/openmpi[0-9.]+-cuda(10\.[0-2]|11\.[0-368])(?:\.3)?-cudnn([78])-ubuntu(?:18|20|22)\.04(?:[:@]|$)'
    like: "nvidia/cuda:${1}.0-cudnn${2}-devel"
    env:
      DEBIAN_FRONTEND: noninteractive
      LD_LIBRARY_PATH: /usr/local/nvidia/lib:/usr/local/nvidia/lib64:/usr/local/cuda/lib64:/usr/local/cuda/extras/CUPTI/lib64

  # ---- pytorch/pytorch. Up to 2.4 it holds the conda build.
  - { pattern: '(?:^|/)pytorch/pytorch:[0-9.]+-cuda([0-9]+\.[0-9])-.*devel', like: "nvidia/cuda:${1}.0-devel" }
  - pattern: '(?:^|/)pytorch/pytorch:([0-9.]+)-cuda([0-9]+)\.([0-9])'
    cpus: [amd64]
    env: *gpu-env
    working_dir: /workspace
    packages: ["torch==${1}+cu${2}${3}", torchvision]
    index: "cu${2}${3}"
  - { pattern: '(?:^|/)pytorch/pytorch:2\.[0-9.]+-cuda', packages: [torchaudio] }
  - pattern: '(?:^|/)pytorch/pytorch:(1\.(?:[89]|1[0-3])[0-9.]*|2\.0[0-9.]*)-cuda11\.([1-7])'
    packages: ["torch==${1}+cu11${2}"]
    code: &conda-ampere sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_37
  - pattern: '(?:^|/)pytorch/pytorch:(2\.[0-4]\.[0-9]+)-cuda11\.8'
    packages: ["torch==${1}+cu118"]
    code: &conda-hopper sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_90 compute_37
  # From the conda build script in pytorch/builder, and the code that pytorch_compute_capabilities read in the packages.
  - pattern: '(?:^|/)pytorch/pytorch:(1\.[5-9](?:\.[0-9])?)-cuda10\.([12])'
    packages: ["torch==${1}+cu10${2}"]
    code: &conda-turing sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 compute_37
  - pattern: '(?:^|/)pytorch/pytorch:(1\.7\.[01])-cuda11\.0'
    packages: ["torch==${1}+cu110"]
    code: &conda-a100 sm_37 sm_50 sm_60 sm_61 sm_70 sm_75 sm_80 compute_37
  # From users' listings, and from PyTorch's Dockerfile for 2.10 on. Before 1.13.1 it went back and forth, also
  # between the tags of one release.
  - { pattern: '(?:^|/)pytorch/pytorch:(?:1\.9\.0-cuda11\.1|1\.1[02]\.0-cuda11\.3)-', python: "3.7" }
  - { pattern: '(?:^|/)pytorch/pytorch:(?:1\.7\.1-cuda11\.0|1\.8\.1-cuda11\.1|1\.11\.0-cuda11\.3)-', python: "3.8" }
  - { pattern: '(?:^|/)pytorch/pytorch:(?:1\.13\.1|2\.[0-3]\.[0-9])-cuda[0-9]+\.[0-9]', python: "3.10" }
  - { pattern: '(?:^|/)pytorch/pytorch:2\.[4-8]\.[0-9]-cuda[0-9]+\.[0-9]', python: "3.11" }
  - { pattern: '(?:^|/)pytorch/pytorch:2\.1[0-2]\.[0-9]-cuda[0-9]+\.[0-9]', python: "3.12" }
  # Docker Hub's `latest` stopped moving: users' pulls up to November 2026 give it the digest of this tag.
  - pattern: '^(?:docker\.io/)?pytorch/pytorch(?::latest)?(?:@sha256:11691e035a3651d25a87116b4f6adc113a27a29d8f5a6a583f8569e0ee5ff897)?$'
    like: pytorch/pytorch:2.2.1-cuda12.1-cudnn8-runtime

  # ---- Others' PyTorch images
  # From each folder of anibali/docker-pytorch. They hold the builds of PyTorch's conda channel, but for 1.13.0.
  - pattern: '(?:^|/)anibali/pytorch:(1\.(?:[457]\.0|8\.1|10\.[02]|11\.0|13\.1)|2\.0\.[01])-cuda(1[01])\.([0-9])(?:-ubuntu[0-9.]+)?(?:@|$)'
    like: "nvidia/cuda:${2}.${3}.0-base"
    working_dir: /app
    packages: [torchvision]
    index: "cu${2}${3}"
    releases:
      - { versions: <1.7, packages: ["torch==${1}+cu${2}${3}"], code: *conda-turing }
      - { versions: ==1.7.0, packages: ["torch==${1}+cu${2}${3}"], code: *conda-a100 }
      - { versions: ">=1.8,<2", packages: ["torch==${1}+cu${2}${3}"], code: *conda-ampere }
      - { versions: ">=2", packages: ["torch==${1}+cu${2}${3}"], code: *conda-hopper }
      - { versions: ==1.4.0, python: "3.6" }
      - { versions: ">=1.5,<1.9", python: "3.8" }
      - { versions: ">=1.10,<2", python: "3.9" }
      - { versions: ==2.0.0, python: "3.10" }
      - { versions: ==2.0.1, python: "3.11" }
  # From the Dockerfile and scripts of cnstark/pytorch-docker. Only the `devel` tags are built on nvidia/cuda.
  - pattern: '(?:^|/)cnstark/pytorch:[0-9.]+-py3[0-9.]+-cuda(10\.[0-2])-devel-ubuntu'
    like: "nvidia/cuda:${1}-cudnn7-devel"
  - pattern: '(?:^|/)cnstark/pytorch:[0-9.]+-py3[0-9.]+-cuda(1[12]\.[0-9.]+)-devel-ubuntu'
    like: "nvidia/cuda:${1}-cudnn8-devel"
  - pattern: '(?:^|/)cnstark/pytorch:([0-9.]+)-py(3\.[0-9]+)\.[0-9]+-cuda(1[0-2])\.([0-9])(?:\.[0-9])?(?:-devel)?-ubuntu'
    python: "${2}"
    env: { NVIDIA_DRIVER_CAPABILITIES: "compute,utility" }
    working_dir: /workspace
    packages: ["torch==${1}+cu${3}${4}", torchvision]
    index: "cu${3}${4}"
    releases:
      - { versions: ">=1.2,<1.7" }
      - { versions: ">=1.7,<=2.4.1", packages: [torchaudio] }

  # ---- NGC
  # Each month's CUDA is from Triton Inference Server's compatibility table and Dockerfiles, and from users' listings of
  # the PyTorch image.
  - pattern: '(?:^|/)nvidia/(?:pytorch|tensorflow|tritonserver|tensorrt):([0-9]{2}\.[0-9]{2})-(?:tf[12]-|vllm-python-|pyt-python-)?py3(?:-min)?(?:@|$)'
    compat: start-script
    system_packages: [cuda-toolkit]
    env: &ngc-env
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: compute,utility,video
      NVIDIA_REQUIRE_CUDA: cuda>=9.0
      LD_LIBRARY_PATH: /usr/local/cuda/compat/lib:/usr/local/nvidia/lib:/usr/local/nvidia/lib64
    releases:
      # From NVIDIA's release notes of the PyTorch image for 19.06 and 20.02.
      - { versions: ==19.06, cuda: "10.1" }
      - { versions: ">=19.07,<=20.01", cuda: "10" }
      - { versions: ==20.02, cuda: "10.2" }
      - { versions: ">=20.06,<=22.04", cuda: "11" }
      - { versions: ">=22.05,<=22.08", cuda: "11.7" }
      - { versions: ">=22.09,<=22.12", cuda: "11.8" }
      - { versions: ">=23.01,<=23.02", cuda: "12.0" }
      - { versions: ">=23.03,<=23.07", cuda: "12.1" }
      - { versions: ">=23.08,<=23.10", cuda: "12.2" }
      - { versions: ">=23.11,<=23.12", cuda: "12" }
      - { versions: ">=24.01,<=24.02", cuda: "12.3" }
      - { versions: ">=24.03,<=24.05", cuda: "12.4" }
      - { versions: ">=24.06,<=24.07", cuda: "12.5" }
      - { versions: ">=24.08,<=24.12", cuda: "12.6" }
      - { versions: ">=25.01,<=25.03", cuda: "12.8" }
      - { versions: ">=25.04,<=25.07", cuda: "12.9" }
      - { versions: ">=25.08,<=25.11", cuda: "13.0" }
      - { versions: ">=25.12,<=26.02", cuda: "13.1" }
      - { versions: ">=26.03,<=26.05", cuda: "13.2" }
      - { versions: ">=26.06,<=26.07", cuda: "13.3" }
      - { versions: ">=26.08,<=26.10", cuda: "13.4" }
      - { versions: ==26.11, cuda: "13.5" }
      # From the Ubuntu and the Python in each monthly branch of Triton Inference Server, and its compatibility table.
      - { versions: ">=19.07,<=20.02", python: "3.6" }
      - { versions: ">=20.06,<=20.11", python: "3.6" }
      - { versions: ">=20.12,<=23.04", python: "3.8" }
      - { versions: ">=23.05,<=24.10", python: "3.10" }
      - { versions: ">=24.11,<=26.08", python: "3.12" }
  - pattern: '(?:^|/)nvidia/(?:pytorch|tensorflow|tritonserver|tensorrt):[0-9]{2}\.[0-9]{2}-(?:tf[12]-|vllm-python-|pyt-python-)?py3(?:@|$)'
    own_builds: true
    working_dir: /workspace
  - pattern: '(?:^|/)nvidia/pytorch:([0-9]{2}\.[0-9]{2})-py3(?:@|$)'
    releases:
      - { versions: ">=19.06,<=20.02", packages: [torch, torchvision], python: "3.6" }
      - { versions: ">=20.06,<=22.08", packages: [torch, torchvision], env: { TORCH_CUDA_ARCH_LIST: 5.2 6.0 6.1 7.0 7.5 8.0 8.6+PTX } }
      # From users' listings of the 1.9.0a0 build of mid-2021, of 22.03 and of 22.09. That is the first month with
      # CUDA 11.8, which 9.0 needs.
      - { versions: ">=21.06,<=22.08", packages: [torch], code: sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 compute_86 }
      - versions: ">=22.09,<23"
        packages: [torch, torchvision]
        code: sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_90 compute_90
        env: { TORCH_CUDA_ARCH_LIST: 5.2 6.0 6.1 7.0 7.5 8.0 8.6 9.0+PTX }
      - versions: ">=23,<25"
        packages: [torch, torchvision]
        code: sm_52 sm_60 sm_61 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_90 compute_90
        env: { TORCH_CUDA_ARCH_LIST: 5.2 6.0 6.1 7.0 7.2 7.5 8.0 8.6 8.7 9.0+PTX }
      - versions: ">=25,<=26.07"
        packages: [torch, torchvision]
        code: sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120
        env: { TORCH_CUDA_ARCH_LIST: 7.5 8.0 8.6 9.0 10.0 12.0+PTX }
      # No source shows the GPU code of these months.
      - { versions: ">=26.08,<=26.11", packages: [torch, torchvision] }
      # From the table of containers in NVIDIA's release notes of PyTorch for Jetson, and from users' listings.
      - { versions: ==20.12, packages: [torch==1.8.0a0] }
      - { versions: ==22.05, packages: [torch==1.12.0a0] }
      - { versions: ">=22.06,<=22.07", packages: [torch==1.13.0a0] }
      - { versions: ==22.12, packages: [torch==1.14.0a0] }
      - { versions: ==23.04, packages: [torch==2.1.0a0] }
      - { versions: ">=23.06,<=23.10", packages: [torch==2.1.0a0] }
      - { versions: ">=23.11,<=24.01", packages: [torch==2.2.0a0] }
      - { versions: ">=24.02,<=24.04", packages: [torch==2.3.0a0] }
      - { versions: ">=24.05,<=24.07", packages: [torch==2.4.0a0] }
      - { versions: ">=24.08,<=24.10", packages: [torch==2.5.0a0] }
      - { versions: ">=24.11,<=25.01", packages: [torch==2.6.0a0] }
      - { versions: ">=25.02,<=25.04", packages: [torch==2.7.0a0] }
      - { versions: ">=25.05,<=25.08", packages: [torch==2.8.0a0] }
      - { versions: ">=25.09,<=25.10", packages: [torch==2.9.0a0] }
      - { versions: ">=25.11,<=26.01", packages: [torch==2.10.0a0] }
      - { versions: ">=26.02,<=26.03", packages: [torch==2.11.0a0] }
      - { versions: ">=26.04,<=26.05", packages: [torch==2.12.0a0] }
      - { versions: ">=26.06,<=26.07", packages: [torch==2.13.0a0] }
      - { versions: ">=26.08,<=26.09", packages: [torch==2.14.0a0] }
      - { versions: ">=26.10,<=26.11", packages: [torch==2.15.0a0] }
  - { pattern: '(?:^|/)nvidia/tensorflow:[0-9.]+-tf[12]-py3(?:@|$)', packages: [tensorflow] }
  # Triton's Dockerfile of 19.10 names the image without `tf1`.
  - { pattern: '(?:^|/)nvidia/tensorflow:19\.[0-9]{2}-py3(?:@|$)', packages: [tensorflow] }
  - { pattern: '(?:^|/)nvidia/tensorrt:[0-9.]+-py3(?:@|$)', packages: [tensorrt] }
  # Triton's compatibility table gives these the torch and the CUDA of an earlier month.
  - pattern: '(?:^|/)nvidia/tritonserver:([0-9]{2}\.[0-9]{2})-trtllm-python-py3(?:@|$)'
    packages: [tensorrt-llm]
    releases:
      - { versions: ">=24.04,<=24.05", like: "nvidia/pytorch:24.02-py3" }
      - { versions: ==24.06, like: "nvidia/pytorch:24.03-py3" }
      - { versions: ==24.07, like: "nvidia/pytorch:24.05-py3" }
      - { versions: ">=24.08,<=24.10", like: "nvidia/pytorch:24.07-py3" }
      - { versions: ==24.11, like: "nvidia/pytorch:24.10-py3" }
      - { versions: ==24.12, like: "nvidia/pytorch:24.11-py3" }
      - { versions: ">=25.01,<=25.02", like: "nvidia/pytorch:25.01-py3" }
      - { versions: ">=25.03,<=25.05", like: "nvidia/pytorch:25.03-py3" }
      - { versions: ">=25.06,<=25.07", like: "nvidia/pytorch:25.04-py3" }
      - { versions: ==25.08, like: "nvidia/pytorch:25.05-py3" }
      - { versions: ">=25.09,<=25.10", like: "nvidia/pytorch:25.06-py3" }
      - { versions: ">=25.11,<=26.02", like: "nvidia/pytorch:25.10-py3" }
      - { versions: ">=26.03,<=26.07", like: "nvidia/pytorch:25.12-py3" }
  - pattern: '(?:^|/)nvidia/tritonserver:[0-9.]+-(?:vllm-python-|pyt-python-|trtllm-python-)?py3(?:@|$)'
    program: tritonserver
    working_dir: /opt/tritonserver
  # TensorRT-LLM's release notes and Triton's table name the base of each release. Release candidates may have another.
  - pattern: '(?:^|/)nvidia/tensorrt-llm/release:([0-9]+\.[0-9]+\.[0-9]+)(?:@|$)'
    packages: ["tensorrt-llm==${1}"]
    releases:
      - { versions: ==0.20.0, like: "nvidia/pytorch:25.04-py3" }
      - { versions: ==0.21.0, like: "nvidia/pytorch:25.05-py3" }
      - { versions: ==1.0.0, like: "nvidia/pytorch:25.06-py3" }
      - { versions: ==1.1.0, like: "nvidia/pytorch:25.10-py3" }
      - { versions: ">=1.2.0,<=1.2.1", like: "nvidia/pytorch:25.12-py3" }
  - { pattern: '(?:^|/)nvidia/tensorrt-llm/release:[0-9]+\.[0-9]+\.[0-9]+(?:@|$)', working_dir: /app/tensorrt_llm }
  # Users' listings of vllm 26.10 and sglang 26.07 show the torch and the CUDA of the same month's PyTorch image.
  - pattern: '(?:^|/)nvidia/(vllm|sglang):([0-9]{2}\.[0-9]{2})(?:\.post[0-9])?-py3(?:@|$)'
    like: "nvidia/pytorch:${2}-py3"
    packages: ["${1}"]
  # NeMo's list of software components names the base of 24.05, and only the torch of 24.07 and 24.09.
  # 25.11 is from a user's listing of one of its variants.
  - pattern: '(?:^|/)nvidia/nemo:([0-9]{2}\.[0-9]{2})(?:\.\w+)?(?:@|$)'
    packages: [nemo-toolkit]
    releases:
      - { versions: ==24.05, like: "nvidia/pytorch:24.02-py3" }
      - { versions: ==24.07, like: "nvidia/pytorch:24.02-py3", cuda: "12" }
      - { versions: ==24.09, like: "nvidia/pytorch:24.07-py3", cuda: "12" }
      - { versions: ==25.11, like: "nvidia/pytorch:25.09-py3" }
  # The tag states its CUDA. Its environment is taken to be that of the other NGC images.
  - pattern: '(?:^|/)nvidia/cuda-dl-base:[0-9.]+-cuda([0-9]+\.[0-9]+)-(?:devel|runtime)-ubuntu([0-9.]+)'
    like: "ubuntu:${2}"
    cuda: "${1}"
    compat: start-script
    system_packages: [cuda-toolkit]
    env: *ngc-env

  # ---- vllm/vllm-openai
  # From vLLM's Dockerfile and .buildkite/release-pipeline.yaml, at each release up to 0.11.2 and in their history up to
  # July 2026. The pipeline overrides the Dockerfile's CUDA from 0.6.5 to 0.8. Users' listings show 13.0 in 0.33 and 0.34.
  - pattern: '(?:^|/)vllm/vllm-openai:v([0-9][0-9.]*(?:post[0-9])?)(?:-x86_64)?(?:-ubuntu[0-9]+)?(?:@|$)'
    working_dir: /vllm-workspace
    packages: ["vllm==${1}"]
    releases:
      - { versions: ">=0.4,<0.10.2", cpus: [amd64] }
      - { versions: ==0.4.0, like: "nvidia/cuda:12.1.0-runtime" }
      - { versions: ==0.4.1, like: "nvidia/cuda:12.1.0-base" }
      - { versions: ">=0.4.2,<0.6.5", like: "nvidia/cuda:12.4.1-base" }
      - { versions: ">=0.6.5,<0.7.1", like: "nvidia/cuda:12.1.0-base" }
      - { versions: ">=0.7.1,<0.8", like: "nvidia/cuda:12.1.0-devel" }
      - { versions: ==0.8.*, like: "nvidia/cuda:12.4.0-devel" }
      # The driver's folder came back to the path after 0.11.0 had branched off.
      - { versions: ">=0.9,<0.11.1", like: "nvidia/cuda:12.8.1-devel", index: cu128 }
      - versions: ">=0.11.1,<0.12"
        like: nvidia/cuda:12.9.1-devel
        index: cu129
        env: { LD_LIBRARY_PATH: "/usr/local/nvidia/lib64:/usr/local/cuda/lib64" }
      - versions: ">=0.12,<0.20"
        like: nvidia/cuda:12.9.1-base
        index: cu129
        env: { LD_LIBRARY_PATH: "/usr/local/nvidia/lib64:/usr/local/cuda/lib64" }
      - { versions: ">=0.20,<0.35", like: "nvidia/cuda:13.0.2-base" }
  - pattern: '(?:^|/)vllm/vllm-openai:v([0-9][0-9.]*(?:post[0-9])?)(?:-x86_64)?-cu(1[0-9])([0-9])'
    like: "nvidia/cuda:${2}.${3}.0-base"
    env: { LD_LIBRARY_PATH: *driver-path }
    working_dir: /vllm-workspace
    packages: ["vllm==${1}+cu${2}${3}"]
    index: "cu${2}${3}"
  - { pattern: '(?:^|/)vllm/vllm-openai:v0\.[12][0-9]\.[0-9]+-x86_64(?:-cu1[0-9]{2})?(?:@|$)', cpus: [amd64] }
  # From the Dockerfile at each release up to 0.7.3, and a user's listing of 0.20.
  - { pattern: '(?:^|/)vllm/vllm-openai:v0\.(?:[45]\.[0-9]|6\.0)(?:\.post[0-9])?(?:@|$)', python: "3.10" }
  - pattern: '(?:^|/)vllm/vllm-openai:v0\.(?:6\.[1-9]|(?:[7-9]|1[0-9]|20)\.[0-9]+(?:\.[0-9])?)(?:\.post[0-9])?(?:-x86_64)?(?:-cu1[0-9]{2})?(?:-ubuntu[0-9]+)?(?:@|$)'
    python: "3.12"
  # The Dockerfile has this line from after 0.14.1 until before 0.17.
  - pattern: '(?:^|/)vllm/vllm-openai:v0\.1[56]\.[0-9]+(?:-x86_64)?(?:-cu1[0-9]{2})?(?:@|$)'
    implies: ["RUN echo /usr/local/cuda/compat > /etc/ld.so.conf.d/cuda-compat.conf"]

  # ---- lmsysorg/sglang
  # From SGLang's docker/Dockerfile and its release workflow, at each release from 0.3.0 to 0.5.18. The base changed
  # among the post releases of 0.4.2 and of 0.4.7, so those are left out. The driver's folder is added from 0.4.10.
  - pattern: '(?:^|/)lmsysorg/sglang:v([0-9][0-9.]*(?:post[0-9])?)-cu(1[0-9])([0-9])'
    env: { DEBIAN_FRONTEND: noninteractive }
    packages: ["sglang[all,srt]==${1}"]
    index: "cu${2}${3}"
    releases:
      - { versions: ">=0.3,<0.4.2", cpus: [amd64], like: "nvidia/cuda:${2}.${3}.0-devel", working_dir: /sgl-workspace }
      - { versions: ">=0.4.3,<0.4.7", cpus: [amd64], like: "nvidia/tritonserver:24.04-py3-min", working_dir: /sgl-workspace }
      - { versions: ">=0.4.8,<0.4.10", like: "nvidia/cuda:${2}.${3}.1-cudnn-devel", working_dir: /sgl-workspace/sglang }
      - versions: ">=0.4.10"
        like: "nvidia/cuda:${2}.${3}.1-cudnn-devel"
        env: &sglang-path { LD_LIBRARY_PATH: "/usr/local/cuda/lib64:/usr/local/nvidia/lib:/usr/local/nvidia/lib64" }
        working_dir: /sgl-workspace/sglang
      - { versions: ">=0.3,<0.4.2", python: "3.10" }
      - { versions: ">=0.4.3,<0.4.7", python: "3.10" }
      - { versions: ">=0.4.8,<0.5", python: "3.10" }
      - { versions: ">=0.5,<=0.5.18", python: "3.12" }
  - { pattern: '(?:^|/)lmsysorg/sglang:v0\.4\.[0-9.]*(?:post[0-9])?-cu125', index: cu124 }
  # The workflow gives a plain tag from 0.5.2. A user's listing shows CUDA 13.0 in 0.5.21.
  - pattern: '(?:^|/)lmsysorg/sglang:v([0-9][0-9.]*(?:post[0-9])?)(?:-runtime)?(?:@|$)'
    env: { DEBIAN_FRONTEND: noninteractive }
    working_dir: /sgl-workspace/sglang
    packages: ["sglang[all,srt]==${1}"]
    releases:
      - { versions: ">=0.5.2,<0.5.11", like: "nvidia/cuda:12.9.1-cudnn-devel", index: cu129, env: *sglang-path }
      - { versions: ">=0.5.11,<=0.5.21", like: "nvidia/cuda:13.0.1-cudnn-devel", index: cu130 }
      - { versions: ">=0.5.2,<=0.5.18", python: "3.12" }

  # ---- Other servers
  # From Text Generation Inference's Dockerfile at each release. Up to 3.1.0 its torch is the conda build.
  - pattern: '(?:^|/)huggingface/text-generation-inference:([0-9]+\.[0-9]+\.[0-9]+)(?:@|$)'
    cpus: [amd64]
    program: text-generation-launcher
    working_dir: /usr/src
    releases:
      - { versions: ">=1.0.1,<1.2", like: "nvidia/cuda:11.8.0-base", packages: [torch==2.0.1+cu118], index: cu118 }
      - { versions: ">=1.2,<2.0.2", like: "nvidia/cuda:12.1.0-base", packages: [torch==2.1.1+cu121], index: cu121 }
      - { versions: ">=2.0.2,<2.3", like: "nvidia/cuda:12.1.0-base", packages: [torch==2.3.0+cu121], index: cu121 }
      - { versions: ">=2.3,<3.0.2", like: "nvidia/cuda:12.1.0-base", packages: [torch==2.4.0+cu124], index: cu124 }
      - { versions: ">=3.0.2,<3.1.1", like: "nvidia/cuda:12.1.0-base", packages: [torch==2.5.1+cu124], index: cu124 }
      - { versions: ">=3.1.1,<3.3.1", like: "nvidia/cuda:12.4.0-base", packages: [torch==2.6.0+cu124], index: cu124 }
      - { versions: ">=3.3.1,<=3.3.7", like: "nvidia/cuda:12.4.0-base", packages: [torch==2.7.0+cu128], index: cu128 }
  # From Text Embeddings Inference's Dockerfile-cuda at each release. 1.9.0 puts the compat driver first on the path,
  # and from 1.9.1 its entry script does so only on an older driver.
  - pattern: '(?:^|/)huggingface/text-embeddings-inference:(?:turing-|hopper-|(?:86|89|100|120)-)?([0-9]+\.[0-9.]+)(?:-grpc)?(?:@|$)'
    program: text-embeddings-router
    releases:
      - { versions: ">=0.4,<1", like: "nvidia/cuda:12.0.0-base" }
      - { versions: ">=1,<1.9", like: "nvidia/cuda:12.2.0-base" }
      - { versions: ==1.9.*, like: "nvidia/cuda:12.9.1-runtime", compat: start-script }
  - pattern: '(?:^|/)huggingface/text-embeddings-inference:(?:turing-|hopper-|(?:86|89|100|120)-)?1\.9\.0(?:-grpc)?(?:@|$)'
    like: nvidia/cuda:12.9.1-runtime
    env: { LD_LIBRARY_PATH: "/usr/local/cuda/compat:/usr/local/cuda/lib64" }
  # From Ollama's Dockerfile at each minor release. It holds builds for several CUDA releases, and `cuda` is the oldest.
  - pattern: '(?:^|/)ollama/ollama:([0-9]+\.[0-9]+\.[0-9]+)(?:@|$)'
    program: ollama
    env: *gpu-env
    releases:
      - { versions: ">=0.2,<=0.9.0", cuda: "11.3" }
      - { versions: ">=0.10,<0.33", cuda: "12.8" }
  # From llama.cpp's .devops/cuda.Dockerfile in 2026, and a user's listing. These tags move.
  - pattern: '^ghcr\.io/ggml-org/llama\.cpp:(?:server|light|full)-cuda(?:12)?$'
    like: nvidia/cuda:12.8.1-runtime-ubuntu24.04
    program: llama.cpp
    working_dir: /app

  # ---- RAPIDS and Ray
  # From the Dockerfile and matrix.yaml of rapidsai/docker, 23.08 to 26.06. Conda brings the CUDA libraries.
  - pattern: '(?:^|/)rapidsai/(?:base|notebooks):[0-9.]+-cuda1[0-9](?:\.[0-9])?-py(3\.[0-9]+)'
    program: RAPIDS
    python: "${1}"
    working_dir: /home/rapids
    system_packages: [cuda-libraries]
  - { pattern: '(?:^|/)rapidsai/(?:base|notebooks):[0-9.]+-cuda(1[0-9]\.[0-9])-py3\.[0-9]', like: "nvidia/cuda:${1}.0-base" }
  - pattern: '(?:^|/)rapidsai/(?:base|notebooks):([0-9.]+)-cuda12-py3\.[0-9]'
    releases: [{ versions: ">=25.10,<=26.06", like: "nvidia/cuda:12.9.1-base" }]
  - pattern: '(?:^|/)rapidsai/(?:base|notebooks):([0-9.]+)-cuda13-py3\.[0-9]'
    releases:
      - { versions: ==25.10, like: "nvidia/cuda:13.0.1-base" }
      - { versions: ==26.02, like: "nvidia/cuda:13.1.0-base" }
      - { versions: ==26.06, like: "nvidia/cuda:13.2.0-base" }
  # From Ray's ci/ray_ci/docker_container.py and docker/README.md. Where the base lacks the driver's folder, the row
  # lets the image through, as Ray's own Dockerfile was not read for each release.
  - { pattern: '(?:^|/)rayproject/ray:(?:[0-9.]+|latest|nightly)(?:-py3[0-9]+)?(?:-cpu)?(?:@|$)' }
  - pattern: '(?:^|/)rayproject/ray:[0-9.]+(?:-py3[0-9]+)?-cu(1[0-9]{2})(?:@|$)'
    releases:
      - { versions: ==117, like: "nvidia/cuda:11.7.1-cudnn8-devel" }
      - { versions: ==118, like: "nvidia/cuda:11.8.0-cudnn8-devel" }
      - { versions: ==121, like: "nvidia/cuda:12.1.1-cudnn8-devel" }
      - { versions: ==123, like: "nvidia/cuda:12.3.2-cudnn9-devel" }
      - { versions: ==124, like: "nvidia/cuda:12.4.1-cudnn-devel" }
      - { versions: ==125, like: "nvidia/cuda:12.5.1-cudnn-devel" }
      - { versions: ==126, like: "nvidia/cuda:12.6.3-cudnn-devel" }
      - { versions: ==128, like: "nvidia/cuda:12.8.1-cudnn-devel", env: { LD_LIBRARY_PATH: *driver-path } }
      - { versions: ==129, like: "nvidia/cuda:12.9.1-cudnn-devel", env: { LD_LIBRARY_PATH: *driver-path } }
      - { versions: ==130, like: "nvidia/cuda:13.0.0-cudnn-devel" }
  # `gpu` stands for 11.8 in Ray 2.9, and for 12.1 in versions of that file from late 2024 to early 2026.
  - pattern: '(?:^|/)rayproject/ray:([0-9.]+)(?:-py3[0-9]+)?-gpu(?:@|$)'
    releases:
      - { versions: ==2.9.*, like: "nvidia/cuda:11.8.0-cudnn8-devel" }
      - { versions: ">=2.40,<2.54", like: "nvidia/cuda:12.1.1-cudnn8-devel" }
  - { pattern: '(?:^|/)rayproject/ray:[0-9.]+-py3([0-9]+)(?:-cpu|-gpu|-cu1[0-9]{2})?(?:@|$)', python: "3.${1}" }

  # ---- The clouds' deep learning containers
  # From each Dockerfile.gpu in aws/deep-learning-containers, December 2025. Up to 2.6 the torch is Amazon's own build.
  # From 2.7 the base is Amazon's too, and is taken to be like nvidia/cuda with the driver's folder on the path.
  - pattern: '(?:amazonaws\.com(?:\.cn)?|^public\.ecr\.aws/deep-learning-containers)/pytorch-(?:training|inference):([0-9.]+)-gpu-py3([0-9]+)-cu(1[0-9])([0-9])-'
    like: "nvidia/cuda:${3}.${4}.0-base"
    python: "3.${2}"
    env: { LD_LIBRARY_PATH: *driver-path }
    system_packages: [cuda-toolkit]
    releases:
      - { versions: ">=2,<2.7", packages: ["torch==${1}", torchvision], own_builds: true }
      - { versions: ">=2.7,<2.10", packages: ["torch==${1}+cu${3}${4}", torchvision, torchaudio], index: "cu${3}${4}" }
  # From the Dockerfiles in huggingface/Google-Cloud-Containers.
  - pattern: '/huggingface-pytorch-(?:training|inference)-cu121\.2-([23])\.transformers\.[0-9-]+\.ubuntu2204\.py3([0-9]+)(?:[:@]|$)'
    like: nvidia/cuda:12.1.0-devel
    python: "3.${2}"
    packages: ["torch==2.${1}.*", transformers]
    index: cu121

  # ---- runpod
  - pattern: '(?:^|/)runpod/pytorch:([0-9.]+)-py(3\.[0-9]+)-cuda(1[0-9])\.([0-9])\.([0-9])-((?:cudnn-)?devel)'
    like: "nvidia/cuda:${3}.${4}.${5}-${6}"
    cpus: [amd64]
    python: "${2}"
    env: { DEBIAN_FRONTEND: noninteractive }
    packages: ["torch==${1}+cu${3}${4}", torchvision, torchaudio]
    index: "cu${3}${4}"
  # From runpod's official-templates/pytorch/docker-bake.hcl: these two hold more than their tags say, or something else.
  - { pattern: '(?:^|/)runpod/pytorch:1\.9\.1-py3\.9-cuda11\.1\.1-devel', system_packages: [libcudnn8] }
  - { pattern: '(?:^|/)runpod/pytorch:1\.13\.0-py3\.10-cuda11\.7\.1-devel', like: "nvidia/cuda:11.8.0-devel", packages: [torch==1.13.1+cu117] }
  # Users' listings show a nightly of March 2025 in this one. Builds for CUDA 12.8 had no code for Volta until the summer.
  - pattern: '(?:^|/)runpod/pytorch:2\.8\.0-py3\.11-cuda12\.8\.1-cudnn-devel'
    packages: [torch==2.8.0.dev20250319+cu128, torchaudio==2.6.0.dev20250319+cu128, torchvision==0.22.0.dev20250319+cu128]
    code: sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120
  # Tags of 2023 state Python, torch and CUDA. The bases are those of runpod's containers/torch-devel folders of then.
  - pattern: '(?:^|/)runpod/pytorch:(3\.10)-([0-9.]+)-11([678])(?:-devel)?(?:@|$)'
    like: "nvidia/cuda:11.${3}.0-devel"
    python: "${1}"
    packages: ["torch==${2}+cu11${3}", torchvision, torchaudio]
    index: "cu11${3}"
  # From the history of official-templates/base/docker-bake.hcl: the bases before 0.7 have no cuDNN.
  - pattern: '(?:^|/)runpod/base:0\.[0-6]\.[0-9]+-cuda(1[0-9]\.[0-9]\.[0-9])'
    like: "nvidia/cuda:${1}-devel"
    cpus: [amd64]
    env: { DEBIAN_FRONTEND: noninteractive }
  - { pattern: '(?:^|/)runpod/base:[0-9.]+-(?:cpu|ubuntu[0-9]{4})(?:@|$)', env: { DEBIAN_FRONTEND: noninteractive } }
  - pattern: '(?:^|/)runpod/(?:pytorch|base):(?:0\.7|[1-9])[0-9.]*-cu(?:da)?(1[0-9])\.?([0-9])\.?([0-9])'
    like: "nvidia/cuda:${1}.${2}.${3}-cudnn-devel"
    cpus: [amd64]
    env: { DEBIAN_FRONTEND: noninteractive }
  - pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu(1[0-9]{2})[0-9]-torch2([0-9]+)([0-9])'
    packages: ["torch==2.${2}.${3}", torchvision, torchaudio]
    index: "cu${1}"
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu[0-9]+-torch260', index: cu126 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu[0-9]+-torch271', index: cu128 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu130[0-9]-torch280', index: cu129 }
  # From runpod's official-templates/pytorch/docker-bake.hcl at 0.7.0.
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu(?:1241-torch24[01]|1251-torch251)', index: cu121 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu12[45]1-torch260', index: cu124 }
  - { pattern: '(?:^|/)runpod/pytorch:[0-9.]+-cu1263-torch271', index: cu126 }

  # ---- tensorflow/tensorflow
  - pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)-gpu'
    cpus: [amd64]
    env: *gpu-env
    system_packages: [cuda-toolkit]
    releases:
      - { versions: <2.1, packages: ["tensorflow-gpu==${1}"] }
      - { versions: ">=2.1", packages: ["tensorflow==${1}"] }
      - { versions: ">=2.12,<2.15", like: "nvidia/cuda:11.8.0-base" }
      - { versions: ">=2.15", like: "nvidia/cuda:12.3.0-base" }
  - { pattern: '(?:^|/)tensorflow/tensorflow:([0-9.]+)(?:-py3|-jupyter)*(?:@|$)', packages: ["tensorflow-cpu==${1}"] }
  # From the image's description and users' listings: Ubuntu 18.04 from 1.14 until September 2021, then 20.04. From
  # tensorflow/build's runtime Dockerfiles for 2.12 on. Patch releases that came after a change are left out.
  - { pattern: '(?:^|/)tensorflow/tensorflow:(?:1\.1[45]\.[0-9]|2\.0\.[0-9]|2\.1\.0)(?:-gpu)?-py3(?:-jupyter)?(?:@|$)', python: "3.6" }
  - pattern: '(?:^|/)tensorflow/tensorflow:2\.(?:1\.[1-4]|[23]\.[0-4]|4\.[0-3]|5\.[01]|6\.0)(?:-gpu)?(?:-jupyter)?(?:@|$)'
    python: "3.6"
  - { pattern: '(?:^|/)tensorflow/tensorflow:2\.(?:(?:[7-9]|1[0-2])\.[0-9]|13\.0)(?:-gpu)?(?:-jupyter)?(?:@|$)', python: "3.8" }
  - { pattern: '(?:^|/)tensorflow/tensorflow:2\.(?:1[4-9]|20)\.[0-9](?:-gpu)?(?:-jupyter)?(?:@|$)', python: "3.11" }

# For a base that no row above matches, the first of these that does. It stays undecided, and its findings are warnings.
base_guesses:
  # A tag that moves is taken for the newest release that has a row.
  - { pattern: '(?:^|/)vllm/vllm-openai(?::(?:latest|nightly).*)?$', like: "vllm/vllm-openai:v0.34.0" }
  - { pattern: '(?:^|/)lmsysorg/sglang(?::(?:latest|dev))?$', like: "lmsysorg/sglang:v0.5.21" }
  - { pattern: '(?:^|/)ollama/ollama(?::latest)?$', like: "ollama/ollama:0.32.0" }
  - { pattern: '(?:^|/)huggingface/text-generation-inference(?::latest)?$', like: "huggingface/text-generation-inference:3.3.7" }
  - { pattern: '(?:^|/)tensorflow/tensorflow:latest-gpu', like: "tensorflow/tensorflow:2.20.0-gpu" }
  # From the CUDA Dockerfiles of jupyter/docker-stacks, which install the newest torch of one index.
  - pattern: '(?:^|/)jupyter/pytorch-notebook:cuda12-latest$'
    packages: [torch, torchvision, torchaudio]
    index: cu128
    env: &jupyter-env
      DEBIAN_FRONTEND: noninteractive
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: compute,utility
      LD_LIBRARY_PATH: /usr/local/nvidia/lib64
  - { pattern: '(?:^|/)jupyter/pytorch-notebook:cuda13-latest$', packages: [torch, torchvision, torchaudio], index: cu130, env: *jupyter-env }
  # From a description of Transformers' docker/transformers-pytorch-gpu/Dockerfile at the time of torch 2.8.
  - pattern: '(?:^|/)huggingface/transformers-pytorch-gpu(?::latest)?$'
    like: nvidia/cuda:12.6.0-cudnn-devel
    packages: ["torch==2.8.*", torchvision, torchaudio, transformers]
    index: cu126
  # From COLMAP's docker/Dockerfile, which has had this base since July 2025.
  - pattern: '(?:^|/)colmap/colmap(?::(?:latest|(?:2025(?:0[89]|1[0-2])|20260[1-7])[0-9]{2}\.[0-9]+))?$'
    like: nvidia/cuda:12.9.1-runtime-ubuntu24.04
    program: colmap
  # From the README and Dockerfile of vast-ai/base-image. Its start script changes where libraries are looked up.
  - pattern: '(?:^|/)vastai/base-image:cuda-(1[0-9]\.[0-9]\.[0-9]-cudnn8?-devel)-'
    like: "nvidia/cuda:${1}"
    env: { DEBIAN_FRONTEND: noninteractive, NVIDIA_DRIVER_CAPABILITIES: all }
  # From the history of Dockerfile.base in NVIDIA/JAX-Toolbox, for the months in which its CUDA did not change.
  - pattern: '^ghcr\.io/nvidia/jax:(?:jax|maxtext)-2025-0[2-6]-[0-9]{2}$'
    like: nvidia/cuda-dl-base:25.02-cuda12.8-devel-ubuntu24.04
    packages: [jax]
    own_builds: true
  - pattern: '^ghcr\.io/nvidia/jax:(?:jax|maxtext)-(?:2025-(?:09|1[0-2])|2026-0[12])-[0-9]{2}$'
    like: nvidia/cuda-dl-base:25.09-cuda13.0-devel-ubuntu24.04
    packages: [jax]
    own_builds: true
  - pattern: '^ghcr\.io/nvidia/jax:(?:jax|maxtext)-2026-0[56]-[0-9]{2}$'
    like: nvidia/cuda-dl-base:26.04-cuda13.2-devel-ubuntu24.04
    packages: [jax]
    own_builds: true
  # From 2025 that base is an NGC image, so a monthly release is taken to have its month's CUDA.
  - pattern: '^nvcr\.io/nvidia/jax:(2[56]\.[0-9]{2})(?:-maxtext)?-py3(?:@|$)'
    like: "nvidia/tritonserver:${1}-py3-min"
    packages: [jax]
    own_builds: true
  # The CUDA that DeepStream-Yolo's README gives for each release on x86. The environment is taken to be NGC's.
  - { pattern: '(?:^|/)nvidia/deepstream:6\.0(?:\.1)?-', cuda: "11.4", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:6\.1-', cuda: "11.6", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:6\.1\.1-', cuda: "11.7", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:6\.2-', cuda: "11.8", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:6\.3-', cuda: "12.1", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:(?:6\.4|7\.0)-', cuda: "12.2", system_packages: [cuda-toolkit], env: *ngc-env }
  - { pattern: '(?:^|/)nvidia/deepstream:7\.1-', cuda: "12.6", system_packages: [cuda-toolkit], env: *ngc-env }
  # Google's names state the CUDA and the minor release of torch.
  - pattern: '/deeplearning-platform-release/(?:gcr\.io/)?pytorch-cu(1[0-9])([0-9])(?:-conda)?\.([12])-([0-9]+)'
    packages: ["torch==${3}.${4}.*"]
    index: "cu${1}${2}"
  # A team's own base often says what it holds.
  - pattern: '(?i)torch[:_-]?(?:v|th|pt)?([12]\.[0-9]+\.[0-9]+).*?cu(?:da)?[_-]?(1[0-9])\.?([0-9])'
    packages: ["torch==${1}+cu${2}${3}"]
  - pattern: '(?i)cu(?:da)?[:_-]?(1[0-9])\.?([0-9]).*?torch[:_-]?v?([12]\.[0-9]+\.[0-9]+)'
    packages: ["torch==${3}+cu${1}${2}"]
  - { pattern: '(?i)torch[:_-]?v?([12]\.[0-9]+\.[0-9]+)(?:-py[0-9.]+)?$', packages: ["torch==${1}"] }
  - { pattern: '(?i)(?:[/:_-])cu(?:da)?[:_-]?(1[0-9])\.?([0-9])', cuda: "${1}.${2}" }

# What a remedy may move a base image to. `name` is that of the image with the `version` of `package`, and its `cuda`.
base_tags:
  - pattern: '^(.*pytorch/pytorch):[0-9.]+-cuda[0-9.]+-cudnn[0-9]-(runtime|devel)$'
    package: torch
    versions: ">=2.4,<2.12"
    name: "${1}:{version}-cuda{cuda}-cudnn9-${2}"
  - { pattern: '^(.*vllm/vllm-openai):v[0-9][0-9.]*(?:post[0-9])?$', package: vllm, name: "${1}:v{version}" }
  # A later row names another build of the same release. From 0.20 the plain tag is for CUDA 13.
  - { pattern: '^(.*vllm/vllm-openai):v[0-9][0-9.]*$', package: vllm, versions: ">=0.20", name: "${1}:v{version}-cu129" }

# The same for nvidia/cuda: the word in the tags that have cuDNN, and the systems.
cuda_tags:
  - { version: 11.8.0, cudnn: cudnn8, systems: &to-jammy [ubuntu20.04, ubuntu22.04, rockylinux8, rockylinux9, ubi8, ubi9] }
  - { version: 12.1.1, cudnn: cudnn8, systems: *to-jammy }
  - { version: 12.2.2, cudnn: cudnn8, systems: *to-jammy }
  - { version: 12.4.1, cudnn: cudnn, systems: *to-jammy }
  - { version: 12.6.3, cudnn: cudnn, systems: &to-noble [ubuntu20.04, ubuntu22.04, ubuntu24.04, rockylinux8, rockylinux9, ubi8, ubi9] }
  - { version: 12.8.1, cudnn: cudnn, systems: *to-noble }
  - { version: 12.9.1, cudnn: cudnn, systems: *to-noble }
  - { version: 13.0.1, cudnn: cudnn, systems: [ubuntu22.04, ubuntu24.04, rockylinux8, rockylinux9, ubi8, ubi9] }
