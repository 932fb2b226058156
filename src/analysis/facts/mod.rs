//! The facts that rules read, whichever way they were found.

mod analysis;
mod driver;
mod evidence;
mod fit;
mod groups;
mod importance;
mod imports;
mod jetson;
mod libraries;
mod nccl;
mod packages;
mod rocm;
mod variables;
mod workload;

pub use analysis::{Analysis, Purpose, Unreadable};
pub use driver::{
    DriverCopy, DriverFacts, DriverSource, KeyFault, LoadedDriver, LoadedStub, MinimumDriver,
    RetiredKey, UnreachedDriver, UnseenCompat,
};
pub use evidence::{Absence, Evidence};
pub use fit::{Misfit, MisfitKind};
pub use importance::{Importance, Stakes};
pub use imports::{
    ImportFailure, ImportFault, Party, Unmet, UnmetRequirements, Unprepared, VendorUse,
};
pub use libraries::{
    ExecutableStack, ForeignDownload, LibraryFacts, LibraryRequest, MissingLibraries,
    MissingLibrary, OldLibrary, Outdated, SpareCopy, UnfitBinary, Whereabouts,
};
pub use nccl::{Nccl, NetworkLack, NetworkLackKind};
pub use packages::{
    AbiMismatch, Clash, IdleGpu, Mislabelled, Mismatch, MismatchKind, NumpyOneExtension,
    NumpyOneWheel, PackageFacts, Shadowed, ToolNeed, ToolState, ToolUse, Unimportable,
};
pub use rocm::{AskedChip, CodeStore, Pack, RocmBuild, RocmCode, RocmLack, RocmMisfit};
pub use workload::{GpuSupport, HostBinding, Kernels, Workload};
