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
    /// `None` if the Dockerfile's own context has the source, or it need not have it.
    pub(super) fn of(word: &str, side: Side, sources: &Sources<'_>) -> Option<Self> {
        // BuildKit lets a wildcard match nothing, and a variable may be given another value.
        let is_plain = !has_wildcard(word) && !word.contains(['$', '\\']);
        let path = path::clean(word.trim_matches(['"', '\'']));
        let is_absent =
            matches!(side, Side::Context(0)) && sources.node_on(side, &path, 0).is_none();
        (is_plain && is_absent).then(|| Self {
            word: word.into(),
            path,
            cause: AbsenceCause::MayBeSupplied,
        })
    }
}
