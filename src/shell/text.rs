//! Text of which some pieces may be unknown.

use std::fmt;
use std::rc::Rc;

/// Longer text becomes unknown.
const MAX_BYTES: usize = 128 << 10;
const MAX_PIECES: usize = 64;

/// Why something is unknown, as a clause: "/entry.sh line 4 runs `find-driver`".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause(Rc<str>);

impl Cause {
    pub fn new(clause: impl AsRef<str>) -> Self {
        Self(clause.as_ref().into())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What is known of an unknown piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Any,
    /// One word that is not empty, such as a secret or a process ID.
    Word,
    /// The value of a variable that nothing in sight sets.
    LikelyEmpty,
    /// Whole entries of a `:` list, with the separators that they need, or nothing.
    Entries,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub cause: Cause,
    pub shape: Shape,
    /// It was expanded outside quotes, so the word that holds it may be any number of words.
    pub splits: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Known(String),
    Unknown(Unknown),
}

/// Known pieces are never empty, and never next to each other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Vec<Piece>);

impl From<&str> for Text {
    fn from(known: &str) -> Self {
        let mut text = Self::default();
        text.push_str(known);
        text
    }
}

impl From<String> for Text {
    fn from(known: String) -> Self {
        known.as_str().into()
    }
}

impl From<Unknown> for Text {
    fn from(unknown: Unknown) -> Self {
        Self(vec![Piece::Unknown(unknown)])
    }
}

/// Shows each unknown piece as `...`.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(|_| "..."))
    }
}

impl Text {
    pub fn unknown(cause: Cause) -> Self {
        Self::shaped(cause, Shape::Any)
    }

    pub fn shaped(cause: Cause, shape: Shape) -> Self {
        Unknown {
            cause,
            shape,
            splits: false,
        }
        .into()
    }

    /// Any number of words, in a list of words.
    pub fn unknown_words(cause: Cause) -> Self {
        Unknown {
            cause,
            shape: Shape::Any,
            splits: true,
        }
        .into()
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    /// All of the text, or why some of it is unknown.
    pub fn require(&self) -> Result<&str, Cause> {
        match self.cause() {
            Some(cause) => Err(cause.clone()),
            None => Ok(self.known_start()),
        }
    }

    pub fn known(&self) -> Option<&str> {
        self.require().ok()
    }

    pub fn is(&self, word: &str) -> bool {
        self.known() == Some(word)
    }

    fn unknowns(&self) -> impl Iterator<Item = &Unknown> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Known(_) => None,
            Piece::Unknown(unknown) => Some(unknown),
        })
    }

    /// Why the first unknown piece is unknown.
    pub fn cause(&self) -> Option<&Cause> {
        self.unknowns().next().map(|unknown| &unknown.cause)
    }

    /// Why this word may be any number of words, if it may.
    pub fn splitting(&self) -> Option<&Cause> {
        self.unknowns()
            .find(|unknown| unknown.splits)
            .map(|unknown| &unknown.cause)
    }

    pub fn known_start(&self) -> &str {
        match self.0.first() {
            Some(Piece::Known(known)) => known,
            _ => "",
        }
    }

    pub fn known_end(&self) -> &str {
        match self.0.last() {
            Some(Piece::Known(known)) => known,
            _ => "",
        }
    }

    pub fn is_empty(&self) -> Result<bool, Cause> {
        let has_content = self.0.iter().any(|piece| match piece {
            Piece::Known(_) => true,
            Piece::Unknown(unknown) => unknown.shape == Shape::Word,
        });
        if has_content {
            Ok(false)
        } else {
            self.require().map(str::is_empty)
        }
    }

    /// The bytes that it takes, roughly.
    pub fn size(&self) -> usize {
        let size = |piece: &Piece| match piece {
            Piece::Known(known) => known.len(),
            Piece::Unknown(_) => size_of::<Piece>(),
        };
        self.0.iter().map(size).sum()
    }

    /// One string, with a stand-in for each unknown piece.
    pub fn render(&self, stand_in: impl Fn(Shape) -> &'static str) -> String {
        let mut rendered = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Known(known) => rendered.push_str(known),
                Piece::Unknown(unknown) => rendered.push_str(stand_in(unknown.shape)),
            }
        }
        rendered
    }

    pub fn push_str(&mut self, more: &str) {
        match self.0.last_mut() {
            Some(Piece::Known(known)) => known.push_str(more),
            _ if more.is_empty() => {}
            _ => self.0.push(Piece::Known(more.into())),
        }
        self.keep_bounded();
    }

    pub fn push_unknown(&mut self, unknown: Unknown) {
        let is_covered = match self.0.last() {
            Some(Piece::Unknown(last)) if matches!(last.shape, Shape::Any | Shape::Entries) => {
                last.shape == unknown.shape && last.splits == unknown.splits
            }
            _ => false,
        };
        if !is_covered {
            self.0.push(Piece::Unknown(unknown));
        }
        self.keep_bounded();
    }

    pub fn push(&mut self, more: &Self) {
        for piece in &more.0 {
            match piece {
                Piece::Known(known) => self.push_str(known),
                Piece::Unknown(unknown) => self.push_unknown(unknown.clone()),
            }
        }
    }

    fn keep_bounded(&mut self) {
        if self.0.len() > MAX_PIECES || self.size() > MAX_BYTES {
            let too_long = || Cause::new("a script makes a value that is too long to follow");
            let cause = self.cause().cloned().unwrap_or_else(too_long);
            *self = Unknown {
                cause,
                shape: Shape::Any,
                splits: self.splitting().is_some(),
            }
            .into();
        }
    }

    /// The words as one text.
    pub fn join(words: &[Self], separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                joined.push_str(separator);
            }
            joined.push(word);
        }
        joined.unsplit()
    }

    /// The same text as exactly one word.
    pub fn unsplit(mut self) -> Self {
        for piece in &mut self.0 {
            if let Piece::Unknown(unknown) = piece {
                unknown.splits = false;
            }
        }
        self
    }

    /// Without the first `bytes` of its known start.
    pub fn skip(&self, bytes: usize) -> Self {
        let mut rest = Self::from(&self.known_start()[bytes..]);
        let skipped = usize::from(!self.known_start().is_empty());
        rest.push(&Self(self.0[skipped..].to_vec()));
        rest
    }

    /// Without the last `bytes` of its known end.
    pub fn shorten(&self, bytes: usize) -> Self {
        let end = self.known_end();
        let kept = self.0.len() - usize::from(!end.is_empty());
        let mut rest = Self(self.0[..kept].to_vec());
        rest.push_str(&end[..end.len() - bytes]);
        rest
    }

    /// The known text before the first `separator`, and all that follows it.
    pub fn split_once(&self, separator: char) -> Option<(&str, Self)> {
        let (before, _) = self.known_start().split_once(separator)?;
        Some((before, self.skip(before.len() + separator.len_utf8())))
    }

    /// Splits at each known `separator`. A part with an unknown piece may really be several.
    pub fn split(&self, separator: char) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut part = Self::default();
        for piece in &self.0 {
            match piece {
                Piece::Unknown(unknown) => part.push_unknown(unknown.clone()),
                Piece::Known(known) => {
                    for (index, between) in known.split(separator).enumerate() {
                        if index > 0 {
                            parts.push(std::mem::take(&mut part));
                        }
                        part.push_str(between);
                    }
                }
            }
        }
        parts.push(part);
        parts
    }

    /// The entries of a list such as `PATH`.
    pub fn entries(&self) -> Vec<Self> {
        let mut entries = Vec::new();
        for part in self.split(':') {
            let mut entry = Self::default();
            let count_before = entries.len();
            for piece in part.0 {
                if matches!(&piece, Piece::Unknown(unknown) if unknown.shape == Shape::Entries) {
                    if !entry.0.is_empty() {
                        entries.push(std::mem::take(&mut entry));
                    }
                    entries.push(Self(vec![piece]));
                } else {
                    entry.0.push(piece);
                }
            }
            if !entry.0.is_empty() || entries.len() == count_before {
                entries.push(entry);
            }
        }
        entries
    }

    /// Text that covers both. The entries that two lists start and end with stay known.
    pub fn merge(&self, other: &Self, cause: &Cause) -> Self {
        if self == other {
            return self.clone();
        }
        let cause = self.cause().or(other.cause()).unwrap_or(cause).clone();
        if self.splitting().or(other.splitting()).is_some() {
            return Self::unknown_words(cause);
        }
        let ours = self.entries();
        let theirs = other.entries();
        let is_shared = |(a, b): &(&Self, &Self)| a == b && a.known().is_some();
        let leading = ours.iter().zip(&theirs).take_while(is_shared).count();
        let trailing = ours[leading..]
            .iter()
            .rev()
            .zip(theirs[leading..].iter().rev())
            .take_while(is_shared)
            .count();
        if leading + trailing == 0 {
            return Self::unknown(cause);
        }
        let mut merged = Self::join(&ours[..leading], ":");
        merged.push(&Self::shaped(cause, Shape::Entries));
        merged.push(&Self::join(&ours[ours.len() - trailing..], ":"));
        merged
    }
}

/// All the words, or why one is unknown.
pub fn require_all(words: &[Text]) -> Result<Vec<&str>, Cause> {
    words.iter().map(Text::require).collect()
}

/// A list of words that covers both lists.
pub fn merge_words(ours: &[Text], theirs: &[Text], cause: &Cause) -> Vec<Text> {
    if ours.len() == theirs.len() {
        return ours
            .iter()
            .zip(theirs)
            .map(|(a, b)| a.merge(b, cause))
            .collect();
    }
    let shared = ours
        .iter()
        .zip(theirs)
        .take_while(|(a, b)| a == b && a.splitting().is_none())
        .count();
    let mut merged = ours[..shared].to_vec();
    merged.push(Text::unknown_words(cause.clone()));
    merged
}
