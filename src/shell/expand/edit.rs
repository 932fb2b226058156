//! The expansions that change a value: `${name#x}`, `${name/x/y}`, `${name:1:2}` and the rest.

use brush_parser::ast::UnexpandedArithmeticExpr;
use brush_parser::word::{Parameter, ParameterExpr, ParameterTransformOp, SubstringMatchKind};

use super::parameter::{Held, count};
use super::{Expanded, Stop, Within, arithmetic};
use crate::shell::builtins::quote;
use crate::shell::parse::WordKind;
use crate::shell::variables::Contents;
use crate::shell::wildcard::Wildcard;
use crate::shell::{Cause, Interpreter, Shell, Text};

#[derive(Clone, Copy)]
enum Trim {
    ShortestStart,
    LongestStart,
    ShortestEnd,
    LongestEnd,
}

impl Held {
    /// Changes the value, or each item.
    fn map(self, change: impl Fn(&Text) -> Result<Text, Cause>) -> Self {
        let item = |item: &Text| match item.splitting() {
            Some(cause) => Text::unknown_words(cause.clone()),
            None => change(item).unwrap_or_else(Text::unknown),
        };
        match self {
            Self::One(value) => Self::One(item(&value)),
            Self::Each(items) => Self::Each(items.iter().map(item).collect()),
            Self::Joined(items) => Self::Joined(items.iter().map(item).collect()),
            Self::Unset | Self::Unknown(_) => self,
        }
    }

    fn map_known(self, change: impl Fn(&str) -> String) -> Self {
        self.map(|value| Ok(change(value.require()?).into()))
    }

    fn as_text(&self) -> Text {
        match self {
            Self::Unset => Text::default(),
            Self::One(value) => value.clone(),
            Self::Each(items) | Self::Joined(items) => Text::join(items, " "),
            Self::Unknown(cause) => Text::unknown(cause.clone()),
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn edited(
        &mut self,
        expression: &ParameterExpr,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        use ParameterExpr as Form;
        let held = match operand(expression) {
            Some((parameter, indirect)) => self.read_value(parameter, indirect, shell)?,
            None => Held::Unset,
        };
        Ok(match expression {
            Form::Parameter { .. } => held,
            Form::ParameterLength { .. } => Held::One(arithmetic::to_text(length(&held))),
            Form::RemoveSmallestPrefixPattern { pattern, .. } => {
                self.trim(held, pattern, Trim::ShortestStart, shell)?
            }
            Form::RemoveLargestPrefixPattern { pattern, .. } => {
                self.trim(held, pattern, Trim::LongestStart, shell)?
            }
            Form::RemoveSmallestSuffixPattern { pattern, .. } => {
                self.trim(held, pattern, Trim::ShortestEnd, shell)?
            }
            Form::RemoveLargestSuffixPattern { pattern, .. } => {
                self.trim(held, pattern, Trim::LongestEnd, shell)?
            }
            Form::Substring {
                parameter,
                offset,
                length,
                ..
            } => self.slice(held, parameter, offset, length, shell)?,
            Form::ReplaceSubstring {
                pattern,
                replacement,
                match_kind,
                ..
            } => self.replace(
                held,
                pattern,
                replacement.as_deref().unwrap_or_default(),
                match_kind,
                shell,
            )?,
            Form::UppercasePattern { pattern: None, .. } => held.map_known(str::to_ascii_uppercase),
            Form::LowercasePattern { pattern: None, .. } => held.map_known(str::to_ascii_lowercase),
            Form::UppercasePattern {
                pattern: Some(any), ..
            } if any.is_empty() => held.map_known(str::to_ascii_uppercase),
            Form::LowercasePattern {
                pattern: Some(any), ..
            } if any.is_empty() => held.map_known(str::to_ascii_lowercase),
            Form::UppercaseFirstChar { pattern, .. }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                held.map_known(|value| with_first(value, char::to_ascii_uppercase))
            }
            Form::LowercaseFirstChar { pattern, .. }
                if pattern.as_ref().is_none_or(String::is_empty) =>
            {
                held.map_known(|value| with_first(value, char::to_ascii_lowercase))
            }
            Form::Transform {
                op: ParameterTransformOp::ToUpperCase,
                ..
            } => held.map_known(str::to_ascii_uppercase),
            Form::Transform {
                op: ParameterTransformOp::ToLowerCase,
                ..
            } => held.map_known(str::to_ascii_lowercase),
            Form::Transform {
                op: ParameterTransformOp::Quoted,
                ..
            } => held.map_known(quote),
            Form::VariableNames { prefix, .. } => Held::Each(
                shell
                    .variables
                    .names()
                    .filter(|name| name.starts_with(prefix))
                    .map(Text::from)
                    .collect(),
            ),
            Form::MemberKeys { variable_name, .. } => Held::Each(self.keys(variable_name, shell)),
            _ => held.map(|_| Err(self.cause("has an expansion that is not followed"))),
        })
    }

    fn keys(&self, name: &str, shell: &Shell) -> Vec<Text> {
        if let Contents::Associative(items) = self.contents(name, shell) {
            return items.into_keys().map(Text::from).collect();
        }
        match count(&self.items(name, shell)) {
            Ok(count) => (0..count).map(|index| index.to_string().into()).collect(),
            Err(cause) => vec![Text::unknown_words(cause)],
        }
    }

    /// The pattern that a word expands to. The work of matching it against `subject` is counted here.
    pub(super) fn wildcard(
        &mut self,
        word: &str,
        subject: &Text,
        shell: &mut Shell,
    ) -> Expanded<Result<Wildcard, Cause>> {
        let pattern = match self
            .segments(word, WordKind::Plain, Within::Word, shell)?
            .pattern()
        {
            Ok(pattern) => Wildcard::new(&pattern)
                .ok_or_else(|| self.cause("has a pattern that is not followed")),
            Err(cause) => Err(cause),
        };
        let size = pattern.as_ref().map_or(0, Wildcard::size);
        self.spend(subject.size() * size.min(word.len() * 64) / 8)
            .map_err(Stop::Lost)?;
        Ok(pattern)
    }

    fn trim(
        &mut self,
        held: Held,
        pattern: &Option<String>,
        side: Trim,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        let pattern = self.wildcard(
            pattern.as_deref().unwrap_or_default(),
            &held.as_text(),
            shell,
        )?;
        Ok(held.map(|value| trim(value, pattern.as_ref().map_err(Cause::clone)?, side)))
    }

    fn replace(
        &mut self,
        held: Held,
        pattern: &str,
        with: &str,
        kind: &SubstringMatchKind,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        let whole = held.as_text();
        let pattern = self.wildcard(pattern, &whole, shell)?;
        let mut replacement = self.expand_to_text(with, shell)?;
        // From bash 5.2 on, `&` stands for what matched.
        if replacement.to_string().contains('&') {
            replacement = Text::unknown(
                self.cause("replaces with `&`, whose meaning depends on bash's version"),
            );
        }
        if pattern
            .as_ref()
            .is_ok_and(|pattern| pattern.literal().is_none())
        {
            self.spend(whole.size() * whole.size() / 8)
                .map_err(Stop::Lost)?;
        }
        Ok(held.map(|value| {
            Ok(replace(
                value.require()?,
                pattern.as_ref().map_err(Cause::clone)?,
                &replacement,
                kind,
            ))
        }))
    }

    fn slice(
        &mut self,
        held: Held,
        parameter: &Parameter,
        offset: &UnexpandedArithmeticExpr,
        length: &Option<UnexpandedArithmeticExpr>,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        let offset = self.arithmetic(&offset.value, shell)?;
        let length = length
            .as_ref()
            .map(|length| self.arithmetic(&length.value, shell))
            .transpose()?;
        let span = offset.and_then(|offset| {
            Ok(Span {
                offset,
                length: length.transpose()?,
            })
        });
        let slice_of = |mut items: Vec<Text>| {
            if matches!(parameter, Parameter::Special(_)) {
                items.insert(0, shell.name.clone());
            }
            let slice = span.clone().and_then(|span| span.of_items(&items));
            slice.unwrap_or_else(|cause| vec![Text::unknown_words(cause)])
        };
        Ok(match held {
            Held::Each(items) => Held::Each(slice_of(items)),
            Held::Joined(items) => Held::Joined(slice_of(items)),
            _ => held.map(|value| span.clone()?.of_text(value)),
        })
    }
}

fn operand(expression: &ParameterExpr) -> Option<(&Parameter, bool)> {
    use ParameterExpr as Form;
    match expression {
        Form::Parameter {
            parameter,
            indirect,
        }
        | Form::ParameterLength {
            parameter,
            indirect,
        }
        | Form::RemoveSmallestSuffixPattern {
            parameter,
            indirect,
            ..
        }
        | Form::RemoveLargestSuffixPattern {
            parameter,
            indirect,
            ..
        }
        | Form::RemoveSmallestPrefixPattern {
            parameter,
            indirect,
            ..
        }
        | Form::RemoveLargestPrefixPattern {
            parameter,
            indirect,
            ..
        }
        | Form::Substring {
            parameter,
            indirect,
            ..
        }
        | Form::Transform {
            parameter,
            indirect,
            ..
        }
        | Form::UppercaseFirstChar {
            parameter,
            indirect,
            ..
        }
        | Form::UppercasePattern {
            parameter,
            indirect,
            ..
        }
        | Form::LowercaseFirstChar {
            parameter,
            indirect,
            ..
        }
        | Form::LowercasePattern {
            parameter,
            indirect,
            ..
        }
        | Form::ReplaceSubstring {
            parameter,
            indirect,
            ..
        } => Some((parameter, *indirect)),
        _ => None,
    }
}

fn length(held: &Held) -> Result<i64, Cause> {
    match held {
        Held::Each(items) | Held::Joined(items) => count(items),
        _ => Ok(held.as_text().require()?.chars().count() as i64),
    }
}

fn with_first(value: &str, change: fn(&char) -> char) -> String {
    let mut chars = value.chars();
    chars.next().iter().map(change).chain(chars).collect()
}

/// The known start or end of a partly unknown value is enough, if what follows cannot change the match.
fn trim(value: &Text, pattern: &Wildcard, side: Trim) -> Result<Text, Cause> {
    let is_start = matches!(side, Trim::ShortestStart | Trim::LongestStart);
    let chars: Vec<char> = if is_start {
        value.known_start().chars().collect()
    } else {
        value.known_end().chars().rev().collect()
    };
    let starts = if is_start {
        pattern.clone()
    } else {
        pattern.reversed()
    }
    .matching_starts(chars.iter().copied());
    let is_shortest = matches!(side, Trim::ShortestStart | Trim::ShortestEnd);
    let matched = if is_shortest {
        starts.lengths.first()
    } else {
        starts.lengths.last()
    };
    if starts.may_go_on && !(is_shortest && matched.is_some()) {
        value.require()?;
    }
    let bytes = chars[..matched.copied().unwrap_or(0)]
        .iter()
        .map(|c| c.len_utf8())
        .sum();
    Ok(if is_start {
        value.skip(bytes)
    } else {
        value.shorten(bytes)
    })
}

fn replace(value: &str, pattern: &Wildcard, with: &Text, kind: &SubstringMatchKind) -> Text {
    let chars: Vec<char> = value.chars().collect();
    let text = |chars: &[char]| Text::from(String::from_iter(chars));
    let longest_at = |start: usize| {
        pattern
            .matching_starts(chars[start..].iter().copied())
            .lengths
            .pop()
    };
    match kind {
        SubstringMatchKind::Prefix => match longest_at(0) {
            Some(length) => Text::join(&[with.clone(), text(&chars[length..])], ""),
            None => value.into(),
        },
        SubstringMatchKind::Suffix => {
            match pattern
                .reversed()
                .matching_starts(chars.iter().rev().copied())
                .lengths
                .pop()
            {
                Some(length) => {
                    Text::join(&[text(&chars[..chars.len() - length]), with.clone()], "")
                }
                None => value.into(),
            }
        }
        _ if chars.is_empty() && pattern.size() > 0 && pattern.matches_str("") => with.clone(),
        SubstringMatchKind::FirstOccurrence | SubstringMatchKind::Anywhere => {
            let mut replaced = Text::default();
            let mut at = 0;
            while at < chars.len() {
                let Some(length @ 1..) = longest_at(at) else {
                    replaced.push(&text(&chars[at..=at]));
                    at += 1;
                    continue;
                };
                replaced.push(with);
                at += length;
                if matches!(kind, SubstringMatchKind::FirstOccurrence) {
                    break;
                }
            }
            replaced.push(&text(&chars[at..]));
            replaced
        }
    }
}

/// The numbers of `${name:offset:length}`. Negative ones count from the end.
#[derive(Clone, Copy)]
struct Span {
    offset: i64,
    length: Option<i64>,
}

impl Span {
    fn within(self, size: usize) -> std::ops::Range<usize> {
        let size = size as i64;
        let start = if self.offset < 0 {
            size.saturating_add(self.offset)
        } else {
            self.offset
        };
        if !(0..=size).contains(&start) {
            return 0..0;
        }
        let end = match self.length {
            None => size,
            Some(length) if length < 0 => size.saturating_add(length),
            Some(length) => start.saturating_add(length),
        };
        start as usize..end.clamp(start, size) as usize
    }

    /// Whether it lies within the first so many, whatever follows those.
    fn fits_in(self, known: usize) -> bool {
        self.offset >= 0
            && self.length.is_some_and(|length| {
                length >= 0 && self.offset.saturating_add(length) <= known as i64
            })
    }

    fn of_text(self, value: &Text) -> Result<Text, Cause> {
        let chars: Vec<char> = value.known_start().chars().collect();
        if !self.fits_in(chars.len()) {
            value.require()?;
        }
        Ok(String::from_iter(&chars[self.within(chars.len())]).into())
    }

    fn of_items(self, items: &[Text]) -> Result<Vec<Text>, Cause> {
        let known = items
            .iter()
            .take_while(|item| item.splitting().is_none())
            .count();
        let is_tail = self.length.is_none() && (0..=known as i64).contains(&self.offset);
        if !is_tail && !self.fits_in(known) {
            count(items)?;
        }
        Ok(items[self.within(items.len())].to_vec())
    }
}
