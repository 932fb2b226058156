//! Shell patterns: `*`, `?`, `[a-z]`, `@(a|b)` and `?(a|b)`.

use super::text::{Cause, Piece, Text};

const MAX_ALTERNATIVES: usize = 64;
const MAX_LENGTH: usize = 4096;

/// A character of a pattern. A quoted one has no special meaning.
#[derive(Clone, Copy)]
pub struct PatternChar {
    pub value: char,
    pub is_quoted: bool,
}

impl PatternChar {
    pub fn is(self, special: char) -> bool {
        self.value == special && !self.is_quoted
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Atom {
    Char(char),
    AnyChar,
    AnyRun,
    Set {
        ranges: Vec<(char, char)>,
        is_negated: bool,
    },
}

impl Atom {
    /// `None` stands for an unknown piece, which only `*` is sure to take.
    fn takes(&self, c: Option<char>) -> bool {
        match (self, c) {
            (Self::AnyRun, _) | (Self::AnyChar, Some(_)) => true,
            (_, None) => false,
            (Self::Char(own), Some(c)) => *own == c,
            (Self::Set { ranges, is_negated }, Some(c)) => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *is_negated
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Wildcard {
    alternatives: Vec<Vec<Atom>>,
}

impl Wildcard {
    /// `None` for one that is too large, or that repeats or negates a group.
    pub fn new(pattern: &[PatternChar]) -> Option<Self> {
        if pattern.len() > MAX_LENGTH {
            return None;
        }
        let mut alternatives = vec![Vec::new()];
        let mut rest = pattern;
        while let [first, after @ ..] = rest {
            if "@?*+!".chars().any(|c| first.is(c))
                && after.first().is_some_and(|next| next.is('('))
            {
                let end = after.iter().position(|c| c.is(')'))?;
                let choices = group(first.value, &after[1..end])?;
                let pairs = itertools::iproduct!(&alternatives, &choices);
                alternatives = pairs
                    .map(|(start, choice)| [&start[..], choice].concat())
                    .collect();
                rest = &after[end + 1..];
            } else {
                let (atom, length) = atom(rest);
                for alternative in &mut alternatives {
                    alternative.push(atom.clone());
                }
                rest = &rest[length..];
            }
            if alternatives.len() > MAX_ALTERNATIVES {
                return None;
            }
        }
        Some(Self { alternatives })
    }

    /// A pattern in which only a backslash quotes.
    pub fn parse(pattern: &str) -> Option<Self> {
        Self::new(&unquoted_chars(pattern))
    }

    /// The one text that it matches, if it has nothing special.
    pub fn literal(&self) -> Option<String> {
        let [atoms] = &self.alternatives[..] else {
            return None;
        };
        atoms
            .iter()
            .map(|atom| {
                if let Atom::Char(c) = atom {
                    Some(*c)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn starts_with_dot(&self) -> bool {
        self.alternatives
            .iter()
            .any(|atoms| atoms.first() == Some(&Atom::Char('.')))
    }

    /// How much work matching takes for each character, at most.
    pub fn size(&self) -> usize {
        self.alternatives.iter().map(Vec::len).sum()
    }

    pub fn reversed(&self) -> Self {
        let reversed = |atoms: &Vec<Atom>| atoms.iter().rev().cloned().collect();
        Self {
            alternatives: self.alternatives.iter().map(reversed).collect(),
        }
    }

    /// The lengths, in characters, of the starts of `text` that match.
    pub fn matching_starts(&self, text: impl Iterator<Item = char> + Clone) -> Starts {
        let mut all = Starts::default();
        for atoms in &self.alternatives {
            let starts = matching_starts(atoms, text.clone().map(Some));
            all.lengths.extend(starts.lengths);
            all.may_go_on |= starts.may_go_on;
        }
        all.lengths.sort_unstable();
        all
    }

    pub fn matches_str(&self, text: &str) -> bool {
        self.matching_starts(text.chars()).lengths.last() == Some(&text.chars().count())
    }

    pub fn matches(&self, text: &Text) -> Result<bool, Cause> {
        let cause = match text.require() {
            Ok(known) => return Ok(self.matches_str(known)),
            Err(cause) => cause,
        };
        let mut chars = Vec::new();
        for piece in text.pieces() {
            match piece {
                Piece::Known(known) => chars.extend(known.chars().map(Some)),
                Piece::Unknown(_) => chars.push(None),
            }
        }
        for atoms in &self.alternatives {
            if matching_starts(atoms, chars.iter().copied()).lengths.last() == Some(&chars.len()) {
                return Ok(true);
            }
        }
        let start_fits = self.matching_starts(text.known_start().chars()).may_go_on;
        let end_fits = self
            .reversed()
            .matching_starts(text.known_end().chars().rev())
            .may_go_on;
        let needs_empty = self.size() == 0 && text.is_empty() == Ok(false);
        if start_fits && end_fits && !needs_empty {
            Err(cause)
        } else {
            Ok(false)
        }
    }
}

#[derive(Default)]
pub struct Starts {
    /// Shortest first.
    pub lengths: Vec<usize>,
    /// Whether the whole text is the start of something that matches.
    pub may_go_on: bool,
}

/// Walks the text once, with every place in the pattern that it may have reached.
fn matching_starts(atoms: &[Atom], mut text: impl Iterator<Item = Option<char>>) -> Starts {
    let mut lengths = Vec::new();
    let mut reached = vec![0];
    for length in 0.. {
        let mut places: Vec<usize> = Vec::with_capacity(reached.len() + 1);
        for mut place in reached.drain(..) {
            while places.last().is_none_or(|last| *last < place) {
                places.push(place);
                place += usize::from(atoms.get(place) == Some(&Atom::AnyRun));
            }
        }
        if places.is_empty() {
            return Starts {
                lengths,
                may_go_on: false,
            };
        }
        if places.last() == Some(&atoms.len()) {
            lengths.push(length);
        }
        let Some(c) = text.next() else { break };
        for place in places {
            match atoms.get(place) {
                Some(Atom::AnyRun) => reached.push(place),
                Some(atom) if atom.takes(c) => reached.push(place + 1),
                _ => {}
            }
        }
    }
    Starts {
        lengths,
        may_go_on: true,
    }
}

/// The characters of a pattern that comes from a variable.
pub fn unquoted_chars(pattern: &str) -> Vec<PatternChar> {
    let mut all = Vec::new();
    let mut chars = pattern.chars();
    while let Some(value) = chars.next() {
        all.push(match value {
            '\\' => PatternChar {
                value: chars.next().unwrap_or('\\'),
                is_quoted: true,
            },
            _ => PatternChar {
                value,
                is_quoted: false,
            },
        });
    }
    all
}

/// The choices of `@(a|b)` or `?(a|b)`.
fn group(kind: char, inside: &[PatternChar]) -> Option<Vec<Vec<Atom>>> {
    if !matches!(kind, '@' | '?') || inside.iter().any(|c| c.is('(')) {
        return None;
    }
    let mut choices = if kind == '?' {
        vec![Vec::new()]
    } else {
        Vec::new()
    };
    for choice in inside.split(|c| c.is('|')) {
        choices.extend(Wildcard::new(choice)?.alternatives);
    }
    Some(choices)
}

/// The first atom of a pattern that is not empty, and how many characters it takes.
fn atom(pattern: &[PatternChar]) -> (Atom, usize) {
    let first = pattern[0];
    if first.is('*') {
        return (Atom::AnyRun, 1);
    }
    if first.is('?') {
        return (Atom::AnyChar, 1);
    }
    if first.is('[')
        && let Some(set) = set(pattern)
    {
        return set;
    }
    (Atom::Char(first.value), 1)
}

fn set(pattern: &[PatternChar]) -> Option<(Atom, usize)> {
    let is_negated = pattern.get(1).is_some_and(|c| c.is('!') || c.is('^'));
    let mut rest = &pattern[1 + usize::from(is_negated)..];
    let mut ranges = Vec::new();
    loop {
        match rest {
            [] => return None,
            [close, after @ ..] if close.is(']') && !ranges.is_empty() => {
                return Some((
                    Atom::Set { ranges, is_negated },
                    pattern.len() - after.len(),
                ));
            }
            [open, colon, after @ ..] if open.is('[') && colon.is(':') => {
                let name: String = after
                    .iter()
                    .map(|c| c.value)
                    .take_while(char::is_ascii_lowercase)
                    .collect();
                ranges.extend(class(&name)?);
                rest = after.get(name.len() + 2..)?;
            }
            [low, dash, high, after @ ..] if dash.is('-') && !high.is(']') => {
                ranges.push((low.value, high.value));
                rest = after;
            }
            [only, after @ ..] => {
                ranges.push((only.value, only.value));
                rest = after;
            }
        }
    }
}

/// The characters of `[:name:]`.
pub fn class(name: &str) -> Option<&'static [(char, char)]> {
    Some(match name {
        "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
        "alpha" => &[('A', 'Z'), ('a', 'z')],
        "blank" => &[('\t', '\t'), (' ', ' ')],
        "cntrl" => &[('\0', '\x1f'), ('\x7f', '\x7f')],
        "digit" => &[('0', '9')],
        "graph" => &[('!', '~')],
        "lower" => &[('a', 'z')],
        "print" => &[(' ', '~')],
        "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
        "space" => &[('\t', '\r'), (' ', ' ')],
        "upper" => &[('A', 'Z')],
        "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
        _ => return None,
    })
}
