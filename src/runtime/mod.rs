//! The container as it would start on one target: its program, its Python, its loader and its driver.

mod container;
mod cuda_build;
mod distributions;
mod driver;
mod gpu_work;
mod importer;
pub mod imports;
mod injection;
mod loaded;
mod loader;
mod overrides;
mod python;
mod python_command;
mod start;

pub use container::{Container, Started};
pub use cuda_build::{CudaBuild, build_of_file};
pub use distributions::{Distributions, is_site};
pub use driver::{Compat, CompatFault, DriverFile, LIBCUDA};
pub use gpu_work::is_gpu_work;
pub use importer::load_all;
pub use injection::{CAPABILITIES, Injection, is_activated, legacy_cuda_version};
pub use loaded::{Binary, LoadFailure, Loaded};
pub use loader::{Fault, Loader, Object, Open, Place, Via, Visibility};
pub use overrides::{Mount, Overrides, Pod, PodKind, Unseen};
pub use start::{Role, StartFault};
