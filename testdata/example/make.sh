#!/usr/bin/env bash
# Rebuilds image.tar: a miniature of an image with the torch 1.3.0 wheel on a CUDA 10.0 base.
# Its libraries are empty, but have the names, links and kind of GPU code of the real ones.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

elf() {
    mkdir -p "$(dirname "$1")"
    gcc -s -nostdlib -fPIC -Wl,--no-as-needed,--build-id=none,-z,noseparate-code,-z,noexecstack -o "$@"
}
library() { elf "$1" -shared "-Wl,-soname,$(basename "$1")" "${@:2}"; }
pack() { tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX -cf "$1" "${@:2}"; }
digest() { echo "\"sha256:$(sha256sum "$1" | cut -d' ' -f1)\""; }

echo 'void _start(void) {}' >empty.c
printf '.section .nv_fatbin,"a"\n.balign 8\n.incbin "%s"\n' "$here/../kernels/10.1-sm_35+sm_70+compute_70.fatbin" >kernels.s

elf base/usr/bin/python3.6 empty.c
library base/lib64/ld-linux-x86-64.so.2 empty.c
library base/usr/local/cuda/lib64/libcudart.so.10.0 empty.c
install -D /dev/null base/usr/lib/python3.6/os.py
mkdir base/etc
echo 'root:x:0:0::/root:/bin/sh' >base/etc/passwd
ln -s python3.6 base/usr/bin/python3

site=wheel/usr/lib/python3.6/site-packages
library $site/torch/lib/libcudart.so.10.1 empty.c
library $site/torch/lib/libtorch.so kernels.s $site/torch/lib/libcudart.so.10.1 -Wl,-rpath,\$ORIGIN
library $site/torch/_C.cpython-36m-x86_64-linux-gnu.so $site/torch/lib/libtorch.so -Wl,-rpath,\$ORIGIN/lib
touch $site/torch/__init__.py
mkdir $site/torch-1.3.0.dist-info
printf 'Name: torch\nVersion: 1.3.0\n' >$site/torch-1.3.0.dist-info/METADATA

pack base.tar -C base .
pack wheel.tar -C wheel .
cat >config.json <<JSON
{"os": "linux", "architecture": "amd64",
 "config": {"Cmd": ["python3"], "Env": ["CUDA_VERSION=10.0.130", "LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/cuda/lib64"]},
 "rootfs": {"type": "layers", "diff_ids": [$(digest base.tar), $(digest wheel.tar)]},
 "history": [{"created_by": "ADD cuda-10.0.tar /"}, {"created_by": "RUN pip install torch==1.3.0"}]}
JSON
echo '[{"Config": "config.json", "RepoTags": ["example:latest"], "Layers": ["base.tar", "wheel.tar"]}]' >manifest.json
pack "$here/image.tar" base.tar wheel.tar config.json manifest.json
