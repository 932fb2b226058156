//! Assignments to variables and arrays.

use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue, Word};

use crate::shell::expand::{Expanded, Stop};
use crate::shell::variables::{Contents, Export, Variable};
use crate::shell::{Interpreter, Shell, Text};

const MAX_ITEMS: usize = 4096;

/// An assignment with its words expanded.
#[derive(Clone, Debug)]
pub struct Assigned {
    pub name: String,
    pub appends: bool,
    pub right: RightSide,
}

#[derive(Clone, Debug)]
pub enum RightSide {
    Scalar(Text),
    /// `name[key]=value`.
    Element {
        key: Text,
        value: Text,
    },
    /// `name=(a [key]=b)`.
    List(Vec<(Option<Text>, Text)>),
}

impl Assigned {
    /// From `name=value` or `name+=value`.
    pub fn parse(word: &Text) -> Option<Self> {
        let (left, value) = word.split_once('=')?;
        let name = left.strip_suffix('+').unwrap_or(left);
        Some(Self {
            name: name.into(),
            appends: name != left,
            right: RightSide::Scalar(value),
        })
    }
}

impl Shell {
    /// `name=value`.
    pub fn assign(&mut self, name: &str, value: Text) {
        let value = value.unsplit();
        let contents = match self.variables.get(name).contents {
            Contents::Array(mut items)
                if items
                    .first()
                    .is_some_and(|first| first.splitting().is_none()) =>
            {
                items[0] = value;
                Contents::Array(items)
            }
            _ => Contents::Scalar(value),
        };
        self.assign_contents(name, contents);
    }

    pub fn assign_contents(&mut self, name: &str, contents: Contents) {
        let mut variable = Variable {
            contents,
            ..self.variables.get(name)
        };
        if self.switches.allexport {
            variable.export = Export::Yes;
        }
        self.variables.put(name, variable);
    }
}

impl Interpreter<'_> {
    pub(super) fn expand_assignment(
        &mut self,
        assignment: &Assignment,
        shell: &mut Shell,
    ) -> Expanded<Assigned> {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let right = match (&assignment.name, &assignment.value) {
            (_, AssignmentValue::Array(items)) => RightSide::List(self.expand_list(items, shell)?),
            (AssignmentName::VariableName(_), AssignmentValue::Scalar(word)) => {
                RightSide::Scalar(self.expand_assigned(&word.value, shell)?)
            }
            (AssignmentName::ArrayElementName(_, key), AssignmentValue::Scalar(word)) => {
                RightSide::Element {
                    key: self.expand_to_text(key, shell)?,
                    value: self.expand_assigned(&word.value, shell)?,
                }
            }
        };
        Ok(Assigned {
            name: name.clone(),
            appends: assignment.append,
            right,
        })
    }

    fn expand_list(
        &mut self,
        items: &[(Option<Word>, Word)],
        shell: &mut Shell,
    ) -> Expanded<Vec<(Option<Text>, Text)>> {
        let mut list = Vec::new();
        for (key, word) in items {
            match key {
                Some(key) => {
                    let key = self.expand_to_text(&key.value, shell)?;
                    list.push((Some(key), self.expand_assigned(&word.value, shell)?));
                }
                None => {
                    let fields = self.expand_words([word.value.as_str()], shell)?;
                    list.extend(fields.into_iter().map(|field| (None, field)));
                }
            }
        }
        Ok(list)
    }

    pub fn apply(&mut self, assigned: Assigned, shell: &mut Shell) -> Expanded<()> {
        let Assigned {
            name,
            appends,
            right,
        } = assigned;
        let variable = shell.variables.get(&name);
        if variable.is_readonly {
            return Err(Stop::Lost(
                self.cause(format!("assigns to the read-only variable {name}")),
            ));
        }
        let items = match right {
            RightSide::Scalar(value) => return self.apply_scalar(&name, appends, value, shell),
            RightSide::Element { .. } if appends => {
                shell.assign_contents(
                    &name,
                    Contents::Unknown(self.cause("appends to an array's item")),
                );
                return Ok(());
            }
            RightSide::Element { key, value } => vec![(Some(key), value)],
            RightSide::List(items) if appends => items,
            RightSide::List(items) => {
                let emptied = match variable.contents {
                    Contents::Associative(_) => Contents::Associative(Default::default()),
                    _ => Contents::Array(Vec::new()),
                };
                shell.assign_contents(&name, emptied);
                items
            }
        };
        let mut contents = shell.variables.get(&name).contents;
        for (key, value) in items {
            contents = self.with_item(contents, key, value, shell)?;
        }
        shell.assign_contents(&name, contents);
        Ok(())
    }

    fn apply_scalar(
        &mut self,
        name: &str,
        appends: bool,
        value: Text,
        shell: &mut Shell,
    ) -> Expanded<()> {
        let is_integer = shell.variables.get(name).is_integer;
        let mut whole = Text::default();
        if appends {
            whole = shell.variables.value(name).unwrap_or_default();
            whole.push_str(if is_integer { "+" } else { "" });
        }
        whole.push(&value);
        if is_integer {
            whole = self
                .evaluate_text(&whole, shell)?
                .map_or_else(Text::unknown, |number| number.to_string().into());
        }
        shell.assign(name, whole);
        Ok(())
    }

    /// An array with one more item, or one replaced. An array with gaps is unknown.
    fn with_item(
        &mut self,
        contents: Contents,
        key: Option<Text>,
        value: Text,
        shell: &mut Shell,
    ) -> Expanded<Contents> {
        let mut items = match contents {
            Contents::Unknown(_) => return Ok(contents),
            Contents::Unset => Vec::new(),
            Contents::Scalar(first) => vec![first],
            Contents::Array(items) => items,
            Contents::Associative(mut items) => {
                let Some(key) = key.as_ref().and_then(Text::known) else {
                    return Ok(Contents::Unknown(self.cause("sets an unknown key")));
                };
                items.insert(key.into(), value);
                return Ok(Contents::Associative(items));
            }
        };
        let has_known_count = items.iter().all(|item| item.splitting().is_none());
        let index = match key {
            None => Some(items.len()),
            Some(key) if has_known_count => self
                .evaluate_text(&key, shell)?
                .ok()
                .and_then(|key| key.try_into().ok()),
            Some(_) => None,
        };
        match index {
            Some(index) if index < items.len() => items[index] = value,
            Some(index) if index == items.len() && index < MAX_ITEMS => items.push(value),
            _ => {
                return Ok(Contents::Unknown(
                    self.cause("makes an array that is not followed"),
                ));
            }
        }
        Ok(Contents::Array(items))
    }
}
