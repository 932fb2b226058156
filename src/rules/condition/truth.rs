//! Logic in which an unknown is neither true nor false.

use crate::analysis::Absence;
use crate::base::Doubt;
use crate::image::Origin;

/// One thing in the image that made a condition true.
pub struct Witness {
    pub evidence: String,
    pub package: Option<String>,
    pub origin: Origin,
}

pub enum Truth {
    True(Vec<Witness>),
    False,
    /// A flag or the built image would tell, for this reason.
    Skipped(&'static str),
    Undecided(Doubt),
}

impl Truth {
    pub fn of(holds: bool) -> Self {
        if holds {
            Self::True(Vec::new())
        } else {
            Self::False
        }
    }

    pub fn witnessed(evidence: String, origin: Origin) -> Self {
        Self::True(vec![Witness {
            evidence,
            package: None,
            origin,
        }])
    }

    /// Whether something is there that was not seen.
    pub fn of_unseen(absence: &Absence) -> Self {
        match absence {
            Absence::Certain => Self::False,
            Absence::NotRead(why) => Self::Skipped(why),
            Absence::Doubtful(doubt) => Self::Undecided(doubt.clone()),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::True(_) => Self::False,
            Self::False => Self::of(true),
            unknown => unknown,
        }
    }

    /// One false part settles it, whatever is unknown.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut witnesses = Vec::new();
        let mut unknown = None;
        for part in parts {
            match part {
                Self::False => return Self::False,
                Self::True(more) => witnesses.extend(more),
                part => unknown = unknown.or(Some(part)),
            }
        }
        unknown.unwrap_or(Self::True(witnesses))
    }

    /// One true part settles it, whatever is unknown.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut unknown = None;
        for part in parts {
            match part {
                Self::True(_) => return part,
                Self::False => {}
                part => unknown = unknown.or(Some(part)),
            }
        }
        unknown.unwrap_or(Self::False)
    }
}
