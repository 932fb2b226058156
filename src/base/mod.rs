//! Small value types, and text that comes from outside: decoding it, matching it and keeping it harmless.

mod decode;
mod doubt;
pub mod path;
mod pattern;
mod printable;
mod prose;
mod redact;
mod secret_words;

pub use decode::{decode, or_default};
pub use doubt::Doubt;
pub(crate) use pattern::regex;
pub use pattern::{Glob, Pattern, wildcard};
pub use printable::printable;
pub use prose::{bytes, count, list, nearest, shorten};
pub use redact::{Secrets, redact, redact_script};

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
pub use secret_words::SecretWords;
