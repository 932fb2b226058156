source: >-
  Each tool's own code and release notes, and users' reports of the failure; Cog's listing of nvidia/cuda on Docker Hub
  in May 2026
date: 2027-01-01

# What has been withdrawn or changed, so that a Dockerfile which once built no longer does.
outdated:
  # Tags that the registry does not have. A mirror may still hold them, so the patterns name Docker Hub alone.
  missing_bases:
    - pattern: '^(?:docker\.io/)?nvidia/cuda(?::latest)?$'
      why: nvidia/cuda has no tag `latest`
    - pattern: '^(?:docker\.io/)?nvidia/cuda:(?:[6-9]\.|10\.|11\.(?:2\.[01]|3\.0|4\.[012]|5\.[01]|6\.0|7\.0)-)[^@]*$'
      why: NVIDIA has deleted the images of that CUDA release
    - pattern: '^(?:docker\.io/)?nvidia/cuda:1[1-9]\.[0-9](?:-[^@]*)?$'
      why: the tags of nvidia/cuda state all three numbers of the release
    - pattern: '^(?:docker\.io/)?nvidia/cuda:(?:12\.[4-9]|13\.[0-3])\.[0-9]-cudnn[0-9]-[^@]*$'
      why: from CUDA 12.4 on, the tags say `cudnn` with no number
    - pattern: '^(?:docker\.io/)?nvidia/cuda:(?:11\.[0-9]|12\.[0-2])\.[0-9]-cudnn9?-[^@]*$'
      why: up to CUDA 12.2, the tags say `cudnn8`

  # Commands that fail on some bases. The first row that fits counts.
  # command: it is tried on the program, less `/usr/bin/`, and its arguments.
  #   Its first group is the word at fault, which `{}` stands for.
  # after: an earlier command has matched this.
  # mended_by: what a build that has removed the cause names, in a command or as a path.
  # unless: what lets this one command through, among its words or as a `VARIABLE=value`. By default it is `mended_by`.
  refused_commands:
    # ---- Sources that have closed
    - base: '^(?:docker\.io/)?(?:library/)?(?:(?:python|debian|node|golang|rust|buildpack-deps):[^@]*(?:jessie|stretch|buster)|debian:(?:8|9|10)\b)'
      command: &apt-update '^apt(?:-get)? (?:.* )?update\b'
      why: Debian has moved the packages of this release to its archive
      symptom: does not have a Release file
      fix: start from an image of a Debian release that is still kept
      mended_by: '/etc/apt|sources\.list|archive\.debian'
    - base: '^(?:docker\.io/)?(?:library/)?ubuntu:(?:(?:1[6-9]|2[0-4])\.10|(?:1[79]|2[13])\.04|groovy|hirsute|impish|kinetic|lunar|mantic|oracular)\b'
      command: *apt-update
      why: Ubuntu has moved the packages of this release to its archive
      symptom: does not have a Release file
      fix: start from a release of Ubuntu with long-term support
      mended_by: '/etc/apt|sources\.list|old-releases'
    - base: '^(?:docker\.io/)?(?:(?:library/)?centos:(?:centos)?[78]|nvidia/cuda:[^@]*-centos7)'
      command: '^(?:yum|dnf) (?:.* )?(?:install|update)\b'
      why: CentOS has closed the mirrors of this release
      symptom: Could not resolve host
      fix: start from an image of Rocky Linux, AlmaLinux or UBI
      mended_by: '/etc/yum|\.repo\b|vault|--disablerepo|--repo|config-manager'
    # These were built on Ubuntu 18.04 or 20.04, before NVIDIA replaced its key in April 2022.
    - base: '(?:^|/)(?:pytorch/pytorch:1\.(?:[6-9]|1[01])\.[0-9]-cuda[^@]*-devel|tensorflow/tensorflow:(?:1\.1[45]\.[0-9]|2\.[0-5]\.[0-9]|2\.[67]\.[01]|2\.8\.0)-gpu)'
      command: *apt-update
      why: the base image trusts only the key that NVIDIA retired in 2022
      symptom: NO_PUBKEY A4B469963BF863CC
      fix: first fetch NVIDIA's key 3bf863cc, or remove /etc/apt/sources.list.d/cuda.list
      mended_by: '(?i)/etc/apt|sources\.list|3bf863cc|cuda-keyring|apt-key|allow-?(insecure|unauthenticated)'

    # ---- Packages that a system lacks
    # Neither has these itself, and the deadsnakes archive deletes a release's packages when its standard support ends.
    # apt reads a bare `python3.10` as a pattern, which other packages match.
    - base: 'ubuntu:?(?:18|20)\.04|ubuntu:(?:bionic|focal)'
      after: &deadsnakes '^(?:add-apt|apt-add)-repository .*deadsnakes'
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(python3\.(?:10-(?:dev|venv|distutils)|1[1-9](?:-dev|-venv|-distutils)?))(?:[ =]|$)'
      why: Ubuntu 18.04 and 20.04 have no such Python, and deadsnakes has deleted its packages for them
      symptom: Unable to locate package
      fix: start from Ubuntu 22.04 or later, or get that Python with uv or conda
      mended_by: &other-source 'ppa:([^d]|d[^e])|sources\.list|\.deb\b'
    - base: '(?i)ubuntu'
      after: *deadsnakes
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(python3\.1[2-9]-distutils)(?:[ =]|$)'
      why: Python 3.12 has no distutils, and deadsnakes no longer has a package of that name
      symptom: Unable to locate package
      fix: leave it out of the install
      mended_by: *other-source
    # The real apt refuses each of these. Docker's tags of Python that name no system moved to Debian 13 in August 2025.
    - base: '^(?:docker\.io/)?(?:library/)?(?:(?:python|debian):[^@]*trixie[^@]*|debian:13[^@]*|python:3\.(?:9|1[0-5])(?:-slim)?)$'
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(software-properties-common|lib(?:gl1-mesa-glx|egl1-mesa|gles2-mesa|atlas-base-dev|gdk-pixbuf2\.0-0|gconf-2-4|tinfo5|ncurses5|jpeg8-dev|dc1394-22-dev|avresample-dev|tbb2)|lzma-dev|python3-distutils|python(?:-dev|-pip)?|python3\.1[0-2](?:-dev|-venv)?|netcat|qt5-default|ttf-dejavu|openjdk-(?:8|11|17)-j(?:dk|re)(?:-headless)?)(?:[ =]|$)'
      why: the base image is of Debian 13, which has no package `{}`
      symptom: has no installation candidate
      fix: &successor leave it out, or ask for the package that has taken its place
      mended_by: &any-source '/etc/apt|sources\.list|-repository |\.deb\b'
    - base: '^(?:docker\.io/)?(?:library/)?(?:(?:python|debian):[^@]*bookworm[^@]*|debian:12[^@]*|python:3\.[78](?:-slim)?)$'
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(lib(?:jpeg8-dev|dc1394-22-dev|avresample-dev|tbb2)|python(?:-dev|-pip)?|python3\.1[02]-dev|netcat|qt5-default|ttf-dejavu|openjdk-(?:8|11)-j(?:dk|re)(?:-headless)?)(?:[ =]|$)'
      why: the base image is of Debian 12, which has no package `{}`
      symptom: has no installation candidate
      fix: *successor
      mended_by: *any-source
    - base: &ubuntu-24 '^(?:docker\.io/)?(?:(?:library/)?ubuntu:(?:24\.04|noble)|(?:nvcr\.io/)?nvidia/cuda:.*ubuntu24\.04)'
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(libgl1-mesa-glx|libegl1-mesa|python3-distutils)(?:[ =]|$)'
      why: the base image is of Ubuntu 24.04, which has no package `{}`
      symptom: has no installation candidate
      fix: *successor
      mended_by: *any-source
    # Ubuntu 22.04 has Python 3.10 and 3.11, and 24.04 has only 3.12. apt may take the names left out here for patterns.
    - base: '^(?:docker\.io/)?(?:(?:library/)?ubuntu:(?:22\.04|jammy)|(?:nvcr\.io/)?nvidia/cuda:.*ubuntu22\.04)'
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(python3\.(?:[6-9]-venv|1[2-9]-(?:dev|venv)))(?:[ =]|$)'
      why: the base image is of Ubuntu 22.04, which has no package `{}`
      symptom: Unable to locate package
      fix: &other-python use the system's own Python, or get that one from deadsnakes, uv or conda
      mended_by: *any-source
    - base: *ubuntu-24
      command: '^apt(?:-get)? (?:.* )?install (?:.*? )??(python3\.(?:(?:[6-9]|1[01])-venv|1[3-9]-(?:dev|venv)))(?:[ =]|$)'
      why: the base image is of Ubuntu 24.04, which has no package `{}`
      symptom: Unable to locate package
      fix: *other-python
      mended_by: *any-source

    # ---- The system's own pip. Any sign of another Python, or of pip's settings, counts as a mend.
    - base: '^(?:docker\.io/)?(?:(?:library/)?(?:(?:ubuntu|debian)(?::latest)?$|ubuntu:(?:2[4-6]\.04|noble|resolute)|debian:(?:1[23]|bookworm|trixie))|(?:nvcr\.io/)?nvidia/cuda:.*ubuntu2[46]\.04)'
      after: &own-pip '^apt(?:-get)? .* python3-pip(?: |$)'
      command: '^(?:pip3?|python[0-9.]* -m pip) (?:.* )?install '
      unless: ' (?:--break|--target|-t |--prefix|--root[ =]|--dry-run|--python|--help|\x{FFFD})|^(?:PIP_(?:BREAK|TARGET|PREFIX|ROOT=|CONFIG|PYTHON)|VIRTUAL_ENV=|BASH_ENV=|PATH=.*(?:env|python|shims|/opt/|/app/))'
      why: this system does not let pip install into its own Python
      symptom: "error: externally-managed-environment"
      fix: install into a virtual environment
      mended_by: '(?i)EXTERN|^rm .*\x{FFFD}|pip\.conf|\.pip\b|\.config\b|config .*break|BREAK_SYSTEM|conda|mamba|forge|pyenv|mise|asdf|deadsnakes|(?:^|[ /.]|-m)venv\b|virtualenv|\b(?:uv|pixi|poetry) |configure|/usr(?:/local)?/?(?: |$)|local/(?:bin|lib)/p|profile|bashrc'
    # pip has had the option since 23.0.1. Ubuntu 22.04 has pip 22.0.2. A list may upgrade pip.
    - base: '^(?:docker\.io/)?(?:(?:library/)?(?:ubuntu:(?:(?:18|20|22)\.04|bionic|focal|jammy)|debian:(?:11|bullseye))|(?:nvcr\.io/)?nvidia/cuda:.*ubuntu(?:18|20|22)\.04)'
      after: *own-pip
      command: '^(?:pip3?|python[0-9.]* -m pip) (?:.* )?(--break-system-packages)\b'
      unless: '^(?:VIRTUAL_ENV=|BASH_ENV=|PATH=.*(?:env|python|shims|/opt/|/app/))'
      why: the pip of this system is too old to know {}
      symptom: "no such option: --break-system-packages"
      fix: leave the option out, since this system needs none
      mended_by: &other-pip '(?i)install (?:.* )?(?:pip\b|wheel\b|-r|--requirement)|(?:get-|ensure)pip|dist-packages|conda|mamba|forge|pyenv|mise|asdf|deadsnakes|(?:^|[ /.]|-m)venv\b|virtualenv|\b(?:uv|pixi|poetry) |configure|/usr(?:/local)?/?(?: |$)|local/(?:bin|lib)/p|profile|bashrc'
    # For any other user than root, pip installs into the home folder and removes nothing.
    - base: *ubuntu-24
      after: *own-pip
      command: '^(?:pip3?|python[0-9.]* -m pip) install (?:.* )?(?:-U|--upgrade) (?:.*? )??(pip|wheel)(?: |$)'
      unless: ' (?:--ignore-installed|-I\b|--user|--target|-t |--prefix|--dry-run)|^(?:PIP_(?:IGNORE|USER|TARGET|PREFIX|CONFIG)|HOME=/[^r]|VIRTUAL_ENV=|BASH_ENV=|PATH=.*(?:env|python|shims|/opt/|/app/))'
      why: pip cannot remove the `{}` that Ubuntu 24.04 has installed
      symptom: RECORD file not found
      fix: leave it out of the upgrade, or use a virtual environment
      mended_by: *other-pip

  # What the newest pip no longer takes. It has had none of these since 25.3.
  dropped_by_pip: [--global-option, --build-option, --install-option, --no-use-pep517, --use-feature=2020-resolver,
    --use-feature=in-tree-build]

  # Options at which a package's own CMakeLists.txt stops, in some of its releases.
  dropped_by_cmake:
    - { package: llama-cpp-python, versions: ">=0.2.80", option: LLAMA_CUBLAS, successor: GGML_CUDA }

  # Sources whose setup.py imports torch, and which do not ask for it as a build requirement: the address of a repository,
  # the folder of a clone, or a name on the default index. A project in the build's own files is read instead.
  built_with_torch:
    - '(?i)github\.com/(facebookresearch/(detectron2|pytorch3d)|NVlabs/tiny-cuda-nn|NVIDIA/apex)(\.git)?/?([@#].*)?$'
    # Its releases before 0.4 compile at run time.
    - '(?i)github\.com/NVlabs/nvdiffrast(\.git)?/?$'
    - '(?i)^/(.*/)?(detectron2(_repo)?|pytorch3d|tiny-cuda-nn/bindings/torch|diff-gaussian-rasterization)$'
    - '^flash-attn$'

  # Releases with no wheel, whose build stops under today's setuptools or Cython. Each has a pyproject.toml, so that even
  # an old pip builds it with the newest tools. The real pip gave each symptom.
  # needs: the requirement that leaves them out, with a marker for the Pythons under which they fail.
  unbuildable:
    - needs: >-
        openai-whisper!=20230306,!=20230307,!=20230308,!=20230314,!=20230918,!=20231105,!=20231106,!=20231117,!=20240927,!=20240930;
        python_version >= '3.9'
      why: its setup.py imports pkg_resources, which setuptools no longer has
      symptom: "ModuleNotFoundError: No module named 'pkg_resources'"
    - needs: "numpy>=1.26; python_version >= '3.12'"
      why: it has no wheel for Python 3.12 or newer, and its build does not run there
      symptom: "AttributeError: module 'pkgutil' has no attribute 'ImpImporter'"
    # It fails under 3.10 too, but there pip may find Ubuntu 22.04's own, which many system packages bring.
    - needs: "pyyaml!=5.4.*; python_version >= '3.11'"
      why: &cython-3 it has no wheel for this Python, and Cython 3 does not build it
      symptom: &cython-sources "AttributeError: 'build_ext' object has no attribute 'cython_sources'"
    - { needs: "pyyaml!=6.0; python_version >= '3.12'", why: *cython-3, symptom: *cython-sources }
