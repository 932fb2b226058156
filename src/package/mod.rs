//! Names, versions, requirements and sources of packages.

mod flavour;
mod installer;
mod name;
mod pythons;
mod requirement;
mod source;
mod version;

pub use flavour::{Flavour, FlavourLabel};
pub use installer::Installer;
pub use name::{NamedFor, PackageName};
pub use pythons::{Processor, Pythons};
pub use requirement::Requirement;
pub use source::PackageSource;
pub use version::{PackageVersion, VersionRange};
