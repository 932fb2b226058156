//! GPUs' makers, each with a folder for its versions, its kinds of code, and which of those run where.

mod amd;
mod nvidia;
mod vendor;

pub use amd::{
    AmdChip, AmdFit, Bundles, OVERRIDE_VARIABLE, TargetId, overriding_processor, rocm_in,
};
pub use nvidia::{
    Code, CodeKind, CodeSet, ComputeCapability, CudaVersion, DriverRange, DriverVersion, Fit,
    GpuCode, HookRefusal, JitSwitches, LIBCUDA, NoDevices, NodeTraits, PtxIsa, Release, Suffix,
    refusal,
};
pub use vendor::{Chip, Vendor};
