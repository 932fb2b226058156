#!/usr/bin/env bash
# Rebuilds the GPU code fixtures. usage: make.sh NVCC_12_2 NVCC_13_0 NVCC_13_5
set -euo pipefail
old=$1 middle=$2 new=$3
cd "$(dirname "$0")"

# A name lists its targets: sm_80 is a cubin, compute_80 is PTX.
fatbin() {
    local nvcc=$1 cuda=$2 name=$3 flags=() target
    for target in ${name//+/ }; do flags+=(-gencode "arch=compute_${target#*_},code=$target"); done
    "$nvcc" -fatbin -Xfatbin -compress-all "${flags[@]}" -o "$cuda-$name.fatbin" kernel.cu
}

for name in sm_{50,70,89,90,90a} compute_{50,70,90,90a} sm_70+sm_80+compute_80; do
    fatbin "$old" 12.2 "$name"
done
for name in compute_{75,90}; do
    fatbin "$middle" 13.0 "$name"
done
for name in sm_{75,80,86,90,90a,100,100f,103a,120,120f} compute_{75,90,100} \
    sm_90+compute_90 sm_80+compute_80 sm_80+sm_100+sm_120; do
    fatbin "$new" 13.5 "$name"
done

# A whole library as nvcc lays it out, and what cuobjdump lists in it.
"$new" -shared -Xcompiler -fPIC -Xlinker -s -cudart none -Xfatbin -compress-all -o libkernels.so kernel.cu \
    -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a \
    -gencode arch=compute_120,code=compute_120
"$(dirname "$new")/cuobjdump" -lelf -lptx libkernels.so >libkernels.cuobjdump.txt

# No current compiler targets these GPUs, so the headers of real containers are rewritten.
python3 retarget.py 12.2-sm_70+sm_80+compute_80.fatbin 8.0-sm_35+sm_60+compute_60.fatbin 5.0 35 60 60
python3 retarget.py 12.2-sm_70+sm_80+compute_80.fatbin 10.1-sm_35+sm_70+compute_70.fatbin 6.4 35 70 70
python3 retarget.py 12.2-sm_70+sm_80+compute_80.fatbin 11.8-sm_70+sm_90+compute_90.fatbin 7.8 70 90 90

# What nvcc adds as it links, with no kernel in it; and an object's code under `-dlto`.
"$middle" -c -arch=sm_75 -o kernel.o kernel.cu
"$middle" -dlink -fatbin -arch=sm_75 -o link-stub-sm_75.fatbin kernel.o
rm kernel.o
"$middle" -fatbin -dlto -rdc=true -arch=sm_80 -o lto_80+compute_80.fatbin kernel.cu
# And under `-rdc`, with PTX alone.
"$middle" -fatbin -rdc=true -gencode arch=compute_80,code=compute_80 -o relocatable-compute_80.fatbin kernel.cu
