//! An expanded word on its way to becoming fields: splitting, and matching against files.

use crate::base::path;
use crate::shell::filesystem::LastLink;
use crate::shell::text::{Piece, Unknown};
use crate::shell::wildcard::{PatternChar, Wildcard, unquoted_chars};
use crate::shell::{Cause, FileKind, Interpreter, Shape, Shell, Text};

const MAX_MATCHES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// Written without quotes: it may be a pattern, but is not split.
    Literal,
    Quoted,
    /// The value of an expansion outside quotes: it is split, and may be a pattern.
    Expanded,
}

#[derive(Clone)]
enum Segment {
    Known(String, Quoting),
    Unknown(Unknown, Quoting),
    /// Between the words of `"$@"`.
    Boundary,
}

#[derive(Clone, Default)]
pub struct Segments {
    all: Vec<Segment>,
    size: usize,
}

impl Segments {
    pub fn push(&mut self, text: &Text, quoting: Quoting) {
        if text.pieces().is_empty() && quoting == Quoting::Quoted {
            self.all.push(Segment::Known(String::new(), quoting));
        }
        for piece in text.pieces() {
            self.all.push(match piece {
                Piece::Known(known) => Segment::Known(known.clone(), quoting),
                Piece::Unknown(unknown) => Segment::Unknown(unknown.clone(), quoting),
            });
        }
        self.size += text.size();
    }

    /// Adds words that stay apart.
    pub fn push_each(&mut self, words: &[Text], quoting: Quoting) {
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                self.all.push(Segment::Boundary);
                self.size += size_of::<Segment>();
            }
            self.push(word, quoting);
        }
    }

    pub fn append(&mut self, more: Self) {
        self.all.extend(more.all);
        self.size += more.size;
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn text(&self) -> Text {
        self.word().unsplit()
    }

    fn word(&self) -> Text {
        let mut text = Text::default();
        for segment in &self.all {
            match segment {
                Segment::Known(known, _) => text.push_str(known),
                Segment::Unknown(unknown, _) => text.push_unknown(unknown.clone()),
                Segment::Boundary => text.push_str(" "),
            }
        }
        text
    }

    pub fn pattern(&self) -> Result<Vec<PatternChar>, Cause> {
        let mut pattern = Vec::new();
        for segment in &self.all {
            match segment {
                Segment::Known(known, Quoting::Expanded) => pattern.extend(unquoted_chars(known)),
                Segment::Known(known, quoting) => {
                    pattern.extend(known.chars().map(|value| PatternChar {
                        value,
                        is_quoted: *quoting == Quoting::Quoted,
                    }));
                }
                Segment::Unknown(unknown, _) => return Err(unknown.cause.clone()),
                Segment::Boundary => pattern.push(PatternChar {
                    value: ' ',
                    is_quoted: true,
                }),
            }
        }
        Ok(pattern)
    }

    pub fn regex(&self) -> Result<String, Cause> {
        let mut regex = String::new();
        for segment in &self.all {
            match segment {
                Segment::Known(known, Quoting::Quoted) => regex.push_str(&regex::escape(known)),
                Segment::Known(known, _) => regex.push_str(known),
                Segment::Unknown(unknown, _) => return Err(unknown.cause.clone()),
                Segment::Boundary => regex.push(' '),
            }
        }
        Ok(regex)
    }

    fn may_be_pattern(&self) -> bool {
        self.all.iter().any(|segment| match segment {
            Segment::Known(known, quoting) => {
                *quoting != Quoting::Quoted && known.contains(['*', '?', '[', '('])
            }
            _ => false,
        })
    }

    fn split(&self, separators: &Result<String, Cause>) -> Vec<Self> {
        let mut splitter = Splitter::default();
        for segment in &self.all {
            match (segment, separators) {
                (Segment::Boundary, _) => splitter.end_field(),
                (Segment::Known(known, Quoting::Expanded), Ok(separators)) => {
                    splitter.split(known, separators)
                }
                (Segment::Known(_, Quoting::Expanded), Err(cause)) => {
                    let unknown = Unknown {
                        cause: cause.clone(),
                        shape: Shape::Any,
                        splits: true,
                    };
                    splitter.add(Segment::Unknown(unknown, Quoting::Expanded));
                }
                (Segment::Unknown(unknown, Quoting::Expanded), _)
                    if unknown.shape != Shape::Word =>
                {
                    splitter.add(Segment::Unknown(
                        Unknown {
                            splits: true,
                            ..unknown.clone()
                        },
                        Quoting::Expanded,
                    ));
                }
                _ => splitter.add(segment.clone()),
            }
        }
        splitter.end_field();
        splitter.fields
    }
}

#[derive(Default)]
struct Splitter {
    fields: Vec<Segments>,
    current: Segments,
    /// White space ended the last field, so another separator right after it makes no empty one.
    after_space: bool,
}

impl Splitter {
    fn add(&mut self, segment: Segment) {
        self.current.all.push(segment);
        self.after_space = false;
    }

    fn end_field(&mut self) {
        if !self.current.all.is_empty() {
            self.fields.push(std::mem::take(&mut self.current));
        }
    }

    fn split(&mut self, mut text: &str, separators: &str) {
        while !text.is_empty() {
            let (word, rest) =
                text.split_at(text.find(|c| separators.contains(c)).unwrap_or(text.len()));
            if !word.is_empty() {
                self.add(Segment::Known(word.into(), Quoting::Expanded));
            }
            let Some(separator) = rest.chars().next() else {
                return;
            };
            text = &rest[separator.len_utf8()..];
            if matches!(separator, ' ' | '\t' | '\n') {
                self.after_space |= !self.current.all.is_empty();
            } else if !std::mem::take(&mut self.after_space) {
                self.add(Segment::Known(String::new(), Quoting::Quoted));
            }
            self.end_field();
        }
    }
}

impl Shell {
    /// The characters of `IFS`.
    pub fn separators(&self) -> Result<String, Cause> {
        match self.variables.value("IFS") {
            Some(value) => value.require().map(str::to_owned),
            None => Ok(" \t\n".into()),
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn fields(&mut self, segments: &Segments, shell: &Shell) -> Vec<Text> {
        let mut fields = Vec::new();
        for field in segments.split(&shell.separators()) {
            if shell.switches.noglob || !field.may_be_pattern() {
                fields.push(field.word());
                continue;
            }
            match field
                .pattern()
                .and_then(|pattern| self.glob(&pattern, shell))
            {
                Ok(None) => fields.push(field.word()),
                Ok(Some(matches)) if matches.is_empty() && !shell.switches.nullglob => {
                    fields.push(field.word())
                }
                Ok(Some(matches)) => fields.extend(matches.into_iter().map(Text::from)),
                // Where no folder can be listed, as in a build, the pattern says more than an unknown would.
                Err(_) if self.unseen_variables.is_some() => fields.push(field.word()),
                Err(cause) => fields.push(Text::unknown_words(cause)),
            }
        }
        fields
    }

    /// The paths that match, in order; `None` if the word is no pattern after all.
    fn glob(
        &mut self,
        pattern: &[PatternChar],
        shell: &Shell,
    ) -> Result<Option<Vec<String>>, Cause> {
        let parts: Option<Vec<Wildcard>> = pattern
            .split(|c| c.value == '/')
            .map(Wildcard::new)
            .collect();
        let parts = parts.ok_or_else(|| self.cause("has a pattern that is not followed"))?;
        if parts.iter().all(|part| part.literal().is_some()) {
            return Ok(None);
        }
        let mut paths = vec![String::new()];
        for (index, part) in parts.iter().enumerate() {
            let mut longer = Vec::new();
            for start in &paths {
                let start = if index == 0 {
                    String::new()
                } else {
                    format!("{start}/")
                };
                let names = match part.literal() {
                    Some(name) => vec![name],
                    None => self.matching_names(&start, part, shell)?,
                };
                longer.extend(names.iter().map(|name| format!("{start}{name}")));
                self.spend(start.len() + 64)?;
                if longer.len() > MAX_MATCHES {
                    return Err(self.cause("has a pattern that matches too many files"));
                }
            }
            paths = longer;
        }
        let mut existing = Vec::new();
        for candidate in paths {
            match self
                .locate(&candidate.as_str().into(), LastLink::Keep, shell)?
                .kind
            {
                FileKind::Missing => {}
                FileKind::Unknown => return Err(self.unseen(&candidate)),
                _ => existing.push(candidate),
            }
        }
        existing.sort();
        Ok(Some(existing))
    }

    fn matching_names(
        &mut self,
        start: &str,
        part: &Wildcard,
        shell: &Shell,
    ) -> Result<Vec<String>, Cause> {
        let folder = self.locate(&format!("{start}.").into(), LastLink::Follow, shell)?;
        let mut names = match folder.kind {
            FileKind::Missing | FileKind::File { .. } => return Ok(Vec::new()),
            _ => self
                .disk(shell)
                .names(&folder.path)
                .ok_or_else(|| self.unseen(&path::clean(&folder.path)))?,
        };
        self.spend(names.len() * (16 + part.size()))?;
        let sees_hidden = part.starts_with_dot() || shell.switches.dotglob;
        names.retain(|name| (sees_hidden || !name.starts_with('.')) && part.matches_str(name));
        Ok(names)
    }
}
