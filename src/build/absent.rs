//! A file that an instruction asks of the build's context, and that is not there.

use super::files::{Side, Sources};
use super::glob::has_wildcard;
use crate::base::path;

#[derive(Clone, Debug)]
pub struct AbsentFile {
    /// As the instruction writes it.
    pub word: String,
    /// From the context's folder, with a slash at its start.
    pub path: String,
    pub cause: AbsenceCause,
}

/// The Dockerfile alone does not tell this, so it starts as the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AbsenceCause {
    /// Something may put it there before the build, or the build may have another context.
    MayBeSupplied,
    /// It is there, and `.dockerignore` leaves it out.
    LeftOut,
    /// It is there under this name, which differs only in its letter case.
    OtherCase(String),
    Nowhere,
}

impl AbsentFile {
    /// `None` if the Dockerfile's own context has the source, or it need not have it. `source` is the word as it is read.
    pub(super) fn of(word: &str, source: &str, side: Side, sources: &Sources<'_>) -> Option<Self> {
        // BuildKit lets a wildcard match nothing, a variable may be given another value, and the rest mark a template or git.
        let is_plain = !has_wildcard(word) && !word.contains(['$', '\\', '{', '}', '@']);
        let path = path::clean(source);
        if !is_plain || path == "/" || !matches!(side, Side::Context(0)) {
            return None;
        }
        if sources.node_on(side, &path, 0).is_some() {
            sources.has_found_any.set(true);
            return None;
        }
        Some(Self {
            word: word.into(),
            path,
            cause: AbsenceCause::MayBeSupplied,
        })
    }
}
