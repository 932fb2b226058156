"""Launch each compiled fatbin beside this file on GPU 0, and print a row for it: GPU, driver, file, CUDA status."""

import ctypes
import subprocess
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")


def launch(image: bytes) -> int:
    module, function, memory, answer = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_int()
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
    status: int = (
        cuda.cuModuleLoadData(ctypes.byref(module), image)
        or cuda.cuModuleGetFunction(ctypes.byref(function), module, b"answer")
        or cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(4))
        or cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
        or cuda.cuMemcpyDtoH_v2(ctypes.byref(answer), memory, ctypes.c_size_t(4))
    )
    assert status or answer.value == 42
    return status


context = ctypes.c_void_p()
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or cuda.cuCtxSetCurrent(context))
query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
node = subprocess.check_output(query, text=True).strip()
for path in sorted(Path(__file__).parent.glob("1[2-9].*.fatbin")):
    print(f"{node}, {path.name}, {launch(path.read_bytes())}")
