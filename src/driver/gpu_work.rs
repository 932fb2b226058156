//! Which binaries are GPU work of their own.

use crate::base::regex;
use crate::data::Data;
use crate::gpu::Vendor;
use crate::image::File;
use crate::scan::{Elf, Marker};

/// Whether a binary is made by nvcc, or links to CUDA's runtime or to the driver.
pub fn calls_driver(elf: &Elf) -> bool {
    let is_gpu_library = |name: &String| Vendor::Nvidia.is_entered_through(name);
    elf.is_made_by_nvcc || elf.needed.iter().any(is_gpu_library)
}

/// Whether a binary holds code for AMD's GPUs, or links to one of ROCm's libraries.
pub fn uses_rocm(elf: &Elf, data: &Data) -> bool {
    let is_of_rocm = |name: &String| {
        Vendor::Amd.is_entered_through(name) || data.rocm_libraries.all.matches(name)
    };
    elf.has_amd_code() || elf.needed.iter().any(is_of_rocm)
}

/// Whether a binary calls the driver, or links to a library that may do so for it.
pub fn may_reach_gpu(elf: &Elf, data: &Data) -> bool {
    calls_driver(elf)
        || uses_rocm(elf, data)
        || uses_opencl(elf)
        || elf.needed.iter().any(|name| data.is_nvidia_library(name))
}

pub fn uses_opencl(elf: &Elf) -> bool {
    elf.markers.contains(&Marker::OpenClLoader)
        || elf.needed.iter().any(|name| name.starts_with("libOpenCL"))
}

/// Whether a file uses a GPU, and is no part of a maker's toolkit or of a package cache.
pub fn is_gpu_work(file: File<'_>, data: &Data) -> bool {
    is_cuda_work(file, data) || is_rocm_work(file, data)
}

/// Linking to ROCm is not enough, since Debian's MPI and its kin do so on any machine.
fn is_rocm_work(file: File<'_>, data: &Data) -> bool {
    file.elf().is_some_and(Elf::has_amd_code)
        && !data.rocm_libraries.all.matches(file.name())
        && !regex!(r"/(opt/rocm(-[0-9.]+)?|_rocm_sdk\w*|pkgs|\.cache)/").is_match(&file.path())
}

fn is_cuda_work(file: File<'_>, data: &Data) -> bool {
    if !file.elf().is_some_and(calls_driver) || data.is_nvidia_library(file.name()) {
        return false;
    }
    let path = file.path();
    let is_in_toolkit =
        regex!(r"/(cuda(-[0-9.]+)?|nvidia|cusparselt|nsight[^/]*|hpcx|pkgs|\.cache)/");
    let is_named_like_toolkit = regex!(r"/(lib)?(nv|cu)[^/]*$");
    !is_in_toolkit.is_match(&path)
        && (path.contains("-packages/") || !is_named_like_toolkit.is_match(&path))
}
