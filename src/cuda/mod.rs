//! Versions and compute capabilities, and which code runs where.

mod code;
mod requirement;
mod version;

pub use code::{Code, CodeKind, CodeSet, ComputeCapability, Fit, GpuCode, Suffix};
pub use requirement::{Host, Refusal, refusal};
pub use version::{CudaVersion, DriverRange, DriverVersion, PtxIsa, Release};

/// Reads a type from its text form in YAML.
macro_rules! deserialize_from_str {
    ($($name:ty),+) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use deserialize_from_str;

deserialize_from_str!(CudaVersion, DriverVersion, ComputeCapability, Release, CodeSet);
