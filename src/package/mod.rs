//! Names, versions, requirements and sources of packages.

mod flavour;
mod name;
mod requirement;
mod source;
mod version;

pub use flavour::Flavour;
pub use name::PackageName;
pub use requirement::Requirement;
pub use source::PackageSource;
pub use version::{PackageVersion, VersionRange};
