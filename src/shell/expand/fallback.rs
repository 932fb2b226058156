//! `${name}`, and the expansions that test whether a parameter is set.

use brush_parser::word::{Parameter, ParameterExpr, ParameterTestType};

use super::fields::Segments;
use super::parameter::{Held, count};
use super::{Expanded, Stop, Within};
use crate::base::{regex, shorten};
use crate::shell::parse::WordKind;
use crate::shell::{Cause, Dialect, Interpreter, Shape, Shell, ShellError, Text};

impl Held {
    /// Whether `${name-x}` or `${name:-x}` would keep it.
    fn counts_as_set(&self, test: &ParameterTestType) -> Result<bool, Cause> {
        let value = match self {
            Self::Unset => return Ok(false),
            Self::Unknown(cause) => return Err(cause.clone()),
            Self::One(value) => value.clone(),
            Self::Each(items) | Self::Joined(items) => match (items.first(), count(items)) {
                (None, _) => return Ok(false),
                (Some(first), Err(cause)) if first.splitting().is_some() => return Err(cause),
                _ => Text::join(items, " "),
            },
        };
        match test {
            ParameterTestType::Unset => Ok(true),
            ParameterTestType::UnsetOrNull => value.is_empty().map(|is_empty| !is_empty),
        }
    }
}

/// `${name:-word}` and its like.
struct Fallback<'a> {
    parameter: Parameter,
    held: Held,
    is_set: Result<bool, Cause>,
    word: &'a str,
}

impl Interpreter<'_> {
    pub(super) fn parameter(
        &mut self,
        expression: &ParameterExpr,
        source: &str,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        use ParameterExpr::{
            AssignDefaultValues, IndicateErrorIfNullOrUnset, UseAlternativeValue, UseDefaultValues,
        };
        if shell.dialect == Dialect::Dash && !is_posix(source) {
            let what = format!("`{}`", shorten(source, 40));
            return Err(Stop::Error(ShellError::NeedsBash {
                at: self.at(),
                what,
            }));
        }
        let (UseDefaultValues {
            parameter,
            indirect,
            test_type,
            default_value: word,
        }
        | AssignDefaultValues {
            parameter,
            indirect,
            test_type,
            default_value: word,
        }
        | IndicateErrorIfNullOrUnset {
            parameter,
            indirect,
            test_type,
            error_message: word,
        }
        | UseAlternativeValue {
            parameter,
            indirect,
            test_type,
            alternative_value: word,
        }) = expression
        else {
            let held = self.edited(expression, shell)?;
            push_held(held, within, segments, shell);
            return Ok(());
        };
        let held = self.read(parameter, *indirect, shell)?;
        let is_set = held.counts_as_set(test_type);
        let fallback = Fallback {
            parameter: parameter.clone(),
            held,
            is_set,
            word: word.as_deref().unwrap_or_default(),
        };
        if within.is_quoted() && !matches!(fallback.held, Held::Each(_)) {
            segments.push(&Text::default(), within.of_values());
        }
        match expression {
            UseDefaultValues { .. } => self.use_default(fallback, within, segments, shell),
            UseAlternativeValue { .. } => self.use_alternative(fallback, within, segments, shell),
            AssignDefaultValues { .. } => self.assign_default(fallback, within, segments, shell),
            _ => self.require_set(fallback, within, segments, shell),
        }
    }

    fn inner_word(&mut self, word: &str, within: Within, shell: &mut Shell) -> Expanded<Segments> {
        let within = if within.is_quoted() {
            Within::QuotedBraces
        } else {
            Within::Braces
        };
        self.segments(word, WordKind::Plain, within, shell)
    }

    fn use_default(
        &mut self,
        fallback: Fallback<'_>,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        match fallback.is_set {
            Ok(true) => push_held(fallback.held, within, segments, shell),
            Ok(false) => segments.append(self.inner_word(fallback.word, within, shell)?),
            Err(cause) if matches!(fallback.held, Held::Each(_)) => {
                segments.push(&Text::unknown_words(cause), within.of_values());
            }
            Err(cause) => {
                let is_empty = fallback.word.is_empty();
                let held = if is_empty {
                    fallback.held
                } else {
                    Held::Unknown(cause)
                };
                push_held(held, within, segments, shell);
            }
        }
        Ok(())
    }

    fn use_alternative(
        &mut self,
        fallback: Fallback<'_>,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        match fallback.is_set {
            Ok(true) => segments.append(self.inner_word(fallback.word, within, shell)?),
            Ok(false) => {}
            Err(cause) if fallback.word.contains('@') => {
                segments.push(&Text::unknown_words(cause), within.of_values())
            }
            Err(cause) => {
                // `/new${LIST:+:$LIST}` leaves `/new` a whole entry either way.
                let is_list_part = fallback.word.starts_with(':') || fallback.word.ends_with(':');
                let shape = if is_list_part {
                    Shape::Entries
                } else {
                    Shape::Any
                };
                segments.push(&Text::shaped(cause, shape), within.of_values());
            }
        }
        Ok(())
    }

    fn assign_default(
        &mut self,
        fallback: Fallback<'_>,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        let value = match (fallback.is_set, &fallback.parameter) {
            (Ok(true), _) => {
                push_held(fallback.held, within, segments, shell);
                return Ok(());
            }
            (Ok(false), _) => self.inner_word(fallback.word, within, shell)?.text(),
            (Err(cause), _) => Text::unknown(cause),
        };
        if let Parameter::Named(name) = &fallback.parameter {
            shell.assign(name, value.clone());
        }
        segments.push(&value, within.of_values());
        Ok(())
    }

    fn require_set(
        &mut self,
        fallback: Fallback<'_>,
        within: Within,
        segments: &mut Segments,
        shell: &mut Shell,
    ) -> Expanded<()> {
        let mut held = fallback.held;
        match (fallback.is_set, self.unseen_setter(shell)) {
            (Ok(true), _) => {}
            (Ok(false), None) => return Err(self.unset_error(&fallback.parameter)),
            (Ok(false), Some(cause)) => held = Held::Unknown(cause),
            (Err(cause), _) => self.may_stop(&cause, shell),
        }
        push_held(held, within, segments, shell);
        Ok(())
    }
}

/// Whether dash knows an expansion, by its text.
fn is_posix(source: &str) -> bool {
    !source.starts_with("${")
        || regex!(r"^\$\{#?(\w+|[-@*#?$!])(\}|:?[-=?+]|[#%])").is_match(source)
}

fn push_held(held: Held, within: Within, segments: &mut Segments, shell: &Shell) {
    let quoting = within.of_values();
    match held {
        Held::Unset => segments.push(&Text::default(), quoting),
        Held::One(value) => segments.push(&value, quoting),
        Held::Unknown(cause) => segments.push(&Text::unknown(cause), quoting),
        Held::Joined(items) if within.is_quoted() => {
            let joined = match shell.separators() {
                Ok(separators) => {
                    Text::join(&items, &separators.chars().take(1).collect::<String>())
                }
                Err(cause) => Text::unknown(cause),
            };
            segments.push(&joined, quoting);
        }
        Held::Each(items) | Held::Joined(items) => segments.push_each(&items, quoting),
    }
}
