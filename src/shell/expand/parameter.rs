//! Reading parameters: variables, arrays, arguments and the special ones.

use brush_parser::word::{self, Parameter, SpecialParameter};

use super::{Expanded, Stop, arithmetic};
use crate::shell::variables::{Contents, is_name};
use crate::shell::{Cause, Dialect, Interpreter, Shape, Shell, ShellError, Status, Text};

/// What a parameter holds.
#[derive(Clone)]
pub enum Held {
    Unset,
    One(Text),
    /// `$@`, or an array's items.
    Each(Vec<Text>),
    /// `$*`, which is one word inside quotes.
    Joined(Vec<Text>),
    /// It may not even be set.
    Unknown(Cause),
}

/// How many words a list has.
pub fn count(items: &[Text]) -> Result<i64, Cause> {
    match items.iter().find_map(Text::splitting) {
        Some(cause) => Err(cause.clone()),
        None => Ok(items.len() as i64),
    }
}

fn item(items: &[Text], index: usize) -> Held {
    match count(&items[..items.len().min(index.saturating_add(1))]) {
        Err(cause) => Held::Unknown(cause),
        Ok(_) => items.get(index).cloned().map_or(Held::Unset, Held::One),
    }
}

fn all(items: Vec<Text>, concatenate: bool) -> Held {
    if concatenate {
        Held::Joined(items)
    } else {
        Held::Each(items)
    }
}

impl Interpreter<'_> {
    pub(super) fn unset_error(&self, parameter: &Parameter) -> Stop {
        let name = parameter
            .to_string()
            .trim_matches(['$', '{', '}'])
            .to_owned();
        Stop::Error(ShellError::UnsetVariable {
            at: self.at(),
            name,
        })
    }

    /// Why a variable that is not set may be set after all.
    pub(super) fn unseen_setter(&self, shell: &Shell) -> Option<Cause> {
        shell.opaque.clone().or(self.unseen_variables.clone())
    }

    /// Reads a parameter whose value is needed, as `set -u` checks.
    pub(super) fn read_value(
        &mut self,
        parameter: &Parameter,
        indirect: bool,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        let held = self.read(parameter, indirect, shell)?;
        let is_variable = matches!(parameter, Parameter::Named(_));
        match (&held, self.unseen_setter(shell)) {
            (Held::Unset, Some(cause)) if is_variable => {
                return Ok(Held::One(Text::shaped(cause, Shape::LikelyEmpty)));
            }
            (Held::Unset, _) if shell.switches.nounset => return Err(self.unset_error(parameter)),
            (Held::Unknown(cause), _) if shell.switches.nounset => self.may_stop(cause, shell),
            _ => {}
        }
        Ok(held)
    }

    pub(super) fn read(
        &mut self,
        parameter: &Parameter,
        indirect: bool,
        shell: &mut Shell,
    ) -> Expanded<Held> {
        let held = match parameter {
            Parameter::Positional(number) => {
                item(&shell.arguments, (*number as usize).saturating_sub(1))
            }
            Parameter::Special(special) => self.special(special, shell),
            Parameter::Named(name) => self.element(name, 0, shell),
            Parameter::NamedWithIndex { name, index } => self.indexed(name, index, shell)?,
            Parameter::NamedWithAllIndices { name, concatenate } => {
                all(self.items(name, shell), *concatenate)
            }
        };
        if !indirect {
            return Ok(held);
        }
        let name = match &held {
            Held::One(name) => name.require(),
            Held::Unknown(cause) => Err(cause.clone()),
            _ => Ok(""),
        };
        match name.map(indirect_target) {
            Ok(Some(target)) => self.read(&target, false, shell),
            Ok(None) => Ok(Held::Unknown(
                self.cause("expands a name that is not followed"),
            )),
            Err(cause) => Ok(Held::Unknown(cause)),
        }
    }

    fn special(&self, special: &SpecialParameter, shell: &Shell) -> Held {
        let unknown_word =
            |what: &str| Text::shaped(self.cause(format!("uses {what}")), Shape::Word);
        Held::One(match special {
            SpecialParameter::AllPositionalParameters { concatenate } => {
                return all(shell.arguments.to_vec(), *concatenate);
            }
            SpecialParameter::PositionalParameterCount => {
                arithmetic::to_text(count(&shell.arguments))
            }
            SpecialParameter::ShellName => shell.name.clone(),
            SpecialParameter::ProcessId | SpecialParameter::LastBackgroundProcessId => {
                unknown_word("a process ID")
            }
            SpecialParameter::LastExitStatus => match &shell.status {
                Status::Known(code) => code.to_string().into(),
                Status::Failure => Text::shaped(self.failed_status(), Shape::Word),
                Status::Unknown(cause) | Status::LikelySuccess(cause) => {
                    Text::shaped(cause.clone(), Shape::Word)
                }
            },
            SpecialParameter::CurrentOptionFlags => {
                let switches = shell.switches;
                let letters = [
                    ('a', switches.allexport),
                    ('e', switches.errexit),
                    ('f', switches.noglob),
                    ('i', switches.interactive),
                    ('u', switches.nounset),
                ];
                let set: String = letters
                    .iter()
                    .filter(|(_, is_set)| *is_set)
                    .map(|(letter, _)| letter)
                    .collect();
                (set + if shell.dialect == Dialect::Dash {
                    ""
                } else {
                    "hB"
                })
                .into()
            }
        })
    }

    /// A variable's contents, or those that the shell makes up when it is read.
    pub(super) fn contents(&self, name: &str, shell: &Shell) -> Contents {
        let own = shell.variables.contents(name);
        if *own != Contents::Unset {
            return own.clone();
        }
        let is_bash = shell.dialect != Dialect::Dash;
        let unknown_word = || Text::shaped(self.cause(format!("uses ${name}")), Shape::Word);
        match name {
            "PPID" | "LINENO" => Contents::Scalar(unknown_word()),
            "RANDOM" | "SECONDS" | "BASHPID" | "HOSTNAME" | "HOSTTYPE" | "MACHTYPE"
            | "EPOCHSECONDS" | "SHLVL"
                if is_bash =>
            {
                Contents::Scalar(unknown_word())
            }
            "BASH_VERSINFO" | "PIPESTATUS" | "BASH_LINENO" | "SHELLOPTS" | "GROUPS" | "_"
                if is_bash =>
            {
                Contents::Unknown(self.cause(format!("uses ${name}")))
            }
            "BASH_SOURCE" if is_bash => {
                Contents::Array(self.script_path().map(Text::from).into_iter().collect())
            }
            "FUNCNAME" if is_bash => Contents::Array(
                self.calls
                    .iter()
                    .rev()
                    .map(|call| call.as_str().into())
                    .collect(),
            ),
            _ => Contents::Unset,
        }
    }

    pub(super) fn element(&mut self, name: &str, index: usize, shell: &Shell) -> Held {
        let held = match self.contents(name, shell) {
            Contents::Scalar(value) if index == 0 => Held::One(value),
            Contents::Unset | Contents::Scalar(_) => Held::Unset,
            Contents::Array(items) => item(&items, index),
            Contents::Associative(items) => items
                .get(&index.to_string())
                .cloned()
                .map_or(Held::Unset, Held::One),
            Contents::Unknown(cause) => Held::Unknown(cause),
        };
        if matches!(held, Held::Unset) {
            self.last_unset = Some(name.into());
        }
        held
    }

    fn indexed(&mut self, name: &str, index: &str, shell: &mut Shell) -> Expanded<Held> {
        let key = self.expand_to_text(index, shell)?;
        if let Contents::Associative(items) = shell.variables.contents(name) {
            return Ok(match key.require() {
                Ok(key) => items.get(key).cloned().map_or(Held::Unset, Held::One),
                Err(cause) => Held::Unknown(cause),
            });
        }
        let position = match self.evaluate_text(&key, shell)? {
            Ok(from_end) if from_end < 0 => {
                count(&self.items(name, shell)).map(|count| count.saturating_add(from_end))
            }
            position => position,
        };
        Ok(match position.map(usize::try_from) {
            Ok(Ok(position)) => self.element(name, position, shell),
            Ok(Err(_)) => Held::Unset,
            Err(cause) => Held::Unknown(cause),
        })
    }

    pub(super) fn items(&self, name: &str, shell: &Shell) -> Vec<Text> {
        match self.contents(name, shell) {
            Contents::Unset => Vec::new(),
            Contents::Scalar(value) => vec![value],
            Contents::Array(items) => items,
            // Bash's order is that of a hash table. No script can rely on it, so any order will do.
            Contents::Associative(items) => items.into_values().collect(),
            Contents::Unknown(cause) => vec![Text::unknown_words(cause)],
        }
    }
}

/// The parameter that the value of `name` in `${!name}` names.
fn indirect_target(name: &str) -> Option<Parameter> {
    let plain = name.strip_suffix("[@]").unwrap_or(name);
    if !is_name(plain) && name.parse::<u16>().is_err() {
        return None;
    }
    word::parse_parameter(name, &Default::default()).ok()
}
