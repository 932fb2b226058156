//! Small value types, and text that comes from outside: decoding it, matching it and keeping it harmless.

mod cpu;
mod decode;
mod digest;
mod doubt;
mod parse_error;
pub mod path;
mod pattern;
mod platform;
mod printable;
mod prose;
mod redact;
mod run_config;
mod source_line;
pub mod stored;

pub use cpu::Cpu;
pub use decode::{decode, or_default};
pub use digest::{Digest, Hasher};
pub use doubt::Doubt;
pub use parse_error::{error_text, yaml_error, yaml_fault};
pub(crate) use pattern::regex;
pub use pattern::{Glob, Pattern, pieces, wildcard};
pub use platform::{Platform, PlatformChoice};
pub use printable::printable;
pub use prose::{bytes, count, list, nearest, shorten};
pub use redact::{HIDDEN, Redacted, Safe, SecretWords, Secrets, redact};
pub use run_config::{Healthcheck, RunConfig, Variables, Volume, without_group};
pub use source_line::SourceLine;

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
