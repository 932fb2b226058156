//! What is inside an image, and why a library loads from where it does.

mod inventory;
mod module;
mod trace;

pub use inventory::{Component, GpuBinary, Inventory, NvidiaPackage};
pub use module::ModuleTrace;
pub use trace::{Load, Searched, Trace, trace};
