//! Versions and compute capabilities, and which code runs where.

mod code;
mod requirement;
mod variables;
mod version;

pub use code::{Code, CodeKind, CodeSet, ComputeCapability, Fit, GpuCode, Suffix};
pub use requirement::{HookRefusal, NodeTraits, refusal};
pub use variables::{JitSwitches, NoDevices};
pub use version::{CudaVersion, DriverRange, DriverVersion, PtxIsa, Release};

use crate::base::deserialize_from_str;

deserialize_from_str!(
    CudaVersion,
    DriverVersion,
    ComputeCapability,
    Release,
    CodeSet
);

/// The driver's library, through which all CUDA work goes.
pub const LIBCUDA: &str = "libcuda.so.1";
