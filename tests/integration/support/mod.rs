pub mod binary;
pub mod image;
pub mod packages;
pub mod run;
pub mod server;

pub use binary::Binary;
pub use image::TestImage;
pub use packages::*;
pub use run::*;
