//! Patterns that data files hold.

use std::sync::OnceLock;

use regex::{Captures, Regex, RegexBuilder};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// As `str::split` at an ASCII character. That is made for long texts, and takes twice the time on a name or a path.
pub fn pieces(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut left = Some(text);
    std::iter::from_fn(move || {
        let text = left?;
        let end = text.bytes().position(|letter| letter == separator);
        left = end.map(|end| &text[end + 1..]);
        Some(end.map_or(text, |end| &text[..end]))
    })
}

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    // Each name that a program reads is tried against lists of patterns, and nearly all differ within a few letters.
    let letters = pattern.bytes().take_while(|letter| *letter != b'*');
    if letters
        .zip(text.bytes())
        .any(|(ours, theirs)| ours != theirs)
    {
        return false;
    }
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))
        })
        .is_some()
}

/// Names with `*` in them, any of which may match.
#[derive(Clone, Debug, Default)]
pub struct Glob(pub Vec<String>);

/// From a list, or from one name alone.
impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Names;
        impl<'de> Visitor<'de> for Names {
            type Value = Vec<String>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a name or a list of names")
            }

            fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
                Ok(vec![name.into()])
            }

            fn visit_u64<E>(self, name: u64) -> Result<Self::Value, E> {
                Ok(vec![name.to_string()])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(names))
            }
        }
        input.deserialize_any(Names).map(Self)
    }
}

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|pattern| wildcard(pattern, text))
    }
}

/// A regular expression, compiled at first use so that unused data costs nothing at start-up.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }
}

impl Pattern {
    pub fn check(&self) -> anyhow::Result<()> {
        self.compile()
            .map(drop)
            .map_err(|error| anyhow::anyhow!("`{}` is not a usable pattern: {error}", self.source))
    }

    fn compile(&self) -> Result<&Regex, &regex::Error> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).multi_line(true).build())
            .as_ref()
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.compile().ok()?.captures(text)
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        Some(self.compile().ok()?.find(text)?.as_str())
    }

    /// The bytes of each match.
    pub fn spans<'s>(&'s self, text: &'s str) -> impl Iterator<Item = std::ops::Range<usize>> + 's {
        let matches = self
            .compile()
            .into_iter()
            .flat_map(|regex| regex.find_iter(text));
        matches.map(|found| found.range())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compile().is_ok_and(|regex| regex.is_match(text))
    }

    /// The first group that took part in the first match.
    pub fn group<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.captures(text)?
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map(|group| group.as_str())
    }
}

/// A regular expression written in the source, compiled at first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("a valid literal pattern")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_matches_any_run() {
        assert!(
            wildcard("lib*.so*", "libcuda.so.1") && wildcard("*", "") && wildcard("a*b*c", "abbc")
        );
        assert!(
            !wildcard("ab*ba", "aba")
                && !wildcard("lib*.so", "libcuda.so.1")
                && !wildcard("a*x*c", "abc")
        );
    }
}
