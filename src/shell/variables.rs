//! A shell's variables.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::text::{Cause, Text, merge_words};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Contents {
    #[default]
    Unset,
    Scalar(Text),
    Array(Vec<Text>),
    Associative(BTreeMap<String, Text>),
    /// Any of the others.
    Unknown(Cause),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Export {
    #[default]
    No,
    Yes,
    Unknown(Cause),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    pub contents: Contents,
    pub export: Export,
    pub is_readonly: bool,
    /// As `declare -i` makes it.
    pub is_integer: bool,
}

impl Variable {
    /// What a program that the shell starts would get.
    fn exported(&self) -> Option<Text> {
        match (&self.export, &self.contents) {
            (Export::No, _)
            | (_, Contents::Unset | Contents::Array(_) | Contents::Associative(_)) => None,
            (Export::Unknown(cause), _) | (_, Contents::Unknown(cause)) => {
                Some(Text::unknown(cause.clone()))
            }
            (Export::Yes, Contents::Scalar(value)) => Some(value.clone()),
        }
    }

    fn merge(&self, other: &Self, cause: &Cause) -> Self {
        let contents = match (&self.contents, &other.contents) {
            (ours, theirs) if ours == theirs => ours.clone(),
            (Contents::Scalar(ours), Contents::Scalar(theirs)) => {
                Contents::Scalar(ours.merge(theirs, cause))
            }
            (Contents::Array(ours), Contents::Array(theirs)) => {
                Contents::Array(merge_words(ours, theirs, cause))
            }
            (Contents::Unknown(earlier), _) | (_, Contents::Unknown(earlier)) => {
                Contents::Unknown(earlier.clone())
            }
            _ => Contents::Unknown(cause.clone()),
        };
        let export = match (&self.export, &other.export) {
            (ours, theirs) if ours == theirs => ours.clone(),
            (Export::Unknown(earlier), _) | (_, Export::Unknown(earlier)) => {
                Export::Unknown(earlier.clone())
            }
            _ => Export::Unknown(cause.clone()),
        };
        Self {
            contents,
            export,
            is_readonly: self.is_readonly && other.is_readonly,
            is_integer: self.is_integer || other.is_integer,
        }
    }
}

type ByName = BTreeMap<String, Rc<Variable>>;

/// Cheap to clone, since each branch needs its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VariableTable {
    current: Rc<ByName>,
    /// For each call in progress, the variables that its own hide.
    hidden: Vec<Rc<ByName>>,
}

impl VariableTable {
    pub fn get(&self, name: &str) -> Variable {
        self.current
            .get(name)
            .map(|variable| Variable::clone(variable))
            .unwrap_or_default()
    }

    pub fn contents(&self, name: &str) -> &Contents {
        self.current
            .get(name)
            .map_or(&Contents::Unset, |variable| &variable.contents)
    }

    /// What `$name` gives; `None` if it is not set.
    pub fn value(&self, name: &str) -> Option<Text> {
        match self.contents(name) {
            Contents::Unset => None,
            Contents::Scalar(value) => Some(value.clone()),
            Contents::Array(items) => items.first().cloned().map(Text::unsplit),
            Contents::Associative(items) => items.get("0").cloned(),
            Contents::Unknown(cause) => Some(Text::unknown(cause.clone())),
        }
    }

    /// The value, if it is known and not empty.
    pub fn known(&self, name: &str) -> Option<&str> {
        match self.contents(name) {
            Contents::Scalar(value) => value.known().filter(|value| !value.is_empty()),
            _ => None,
        }
    }

    pub fn count(&self) -> usize {
        self.current.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.current.keys().map(String::as_str)
    }

    pub fn put(&mut self, name: &str, variable: Variable) {
        if variable == Variable::default() {
            self.unset(name);
        } else {
            Rc::make_mut(&mut self.current).insert(name.into(), Rc::new(variable));
        }
    }

    /// Gives it a value, and leaves its attributes alone.
    pub fn set(&mut self, name: &str, value: impl Into<Text>) {
        let contents = Contents::Scalar(value.into().unsplit());
        self.put(
            name,
            Variable {
                contents,
                ..self.get(name)
            },
        );
    }

    pub fn export(&mut self, name: &str, value: impl Into<Text>) {
        let contents = Contents::Scalar(value.into().unsplit());
        self.put(
            name,
            Variable {
                contents,
                export: Export::Yes,
                ..Variable::default()
            },
        );
    }

    pub fn unset(&mut self, name: &str) {
        if self.current.contains_key(name) {
            Rc::make_mut(&mut self.current).remove(name);
        }
    }

    /// The environment of a program that the shell starts. A wholly unknown value may also be absent.
    pub fn environment(&self) -> BTreeMap<String, Text> {
        let exported =
            |(name, variable): (&String, &Rc<Variable>)| Some((name.clone(), variable.exported()?));
        self.current.iter().filter_map(exported).collect()
    }

    /// One variable of that environment.
    pub fn exported(&self, name: &str) -> Option<Text> {
        self.current.get(name)?.exported()
    }

    /// The variables that a new process starts with.
    pub fn inherited(&self) -> Self {
        let mut current = ByName::new();
        for (name, variable) in self.current.iter() {
            if variable.exported().is_none() {
                continue;
            }
            let inherited = match &variable.export {
                Export::Unknown(cause) => Rc::new(Variable {
                    contents: Contents::Unknown(cause.clone()),
                    export: variable.export.clone(),
                    ..Variable::default()
                }),
                _ if variable.is_readonly || variable.is_integer => Rc::new(Variable {
                    is_readonly: false,
                    is_integer: false,
                    ..Variable::clone(variable)
                }),
                _ => Rc::clone(variable),
            };
            current.insert(name.clone(), inherited);
        }
        Self {
            current: Rc::new(current),
            hidden: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.hidden.len()
    }

    pub fn enter_call(&mut self) {
        self.hidden.push(Rc::default());
    }

    /// Makes `name` last only until the innermost call returns. False if it already did, or there is no call.
    pub fn make_local(&mut self, name: &str) -> bool {
        let outer = self.current.get(name).cloned().unwrap_or_default();
        match self.hidden.last_mut() {
            Some(hidden) if !hidden.contains_key(name) => {
                Rc::make_mut(hidden).insert(name.into(), outer);
                true
            }
            _ => false,
        }
    }

    pub fn leave_call(&mut self) {
        for (name, outer) in self.hidden.pop().unwrap_or_default().iter() {
            self.put(name, Variable::clone(outer));
        }
    }

    /// A table that covers both.
    pub fn merge(&self, other: &Self, cause: &Cause) -> Self {
        if self == other {
            return self.clone();
        }
        let names: BTreeSet<&str> = self.names().chain(other.names()).collect();
        let mut merged = self.clone();
        for name in names {
            if self.current.get(name) != other.current.get(name) {
                merged.put(name, self.get(name).merge(&other.get(name), cause));
            }
        }
        for (call, (ours, theirs)) in self.hidden.iter().zip(&other.hidden).enumerate() {
            for name in ours.keys().chain(theirs.keys()) {
                let mut outer = self
                    .after_return(call, name)
                    .merge(&other.after_return(call, name), cause);
                // Where only one path made it local, later assignments outlive the call on the other.
                if ours.contains_key(name) != theirs.contains_key(name) {
                    outer.contents = Contents::Unknown(cause.clone());
                }
                Rc::make_mut(&mut merged.hidden[call]).insert(name.clone(), Rc::new(outer));
            }
        }
        merged
    }

    /// What `name` would be if this call and those inside it returned now.
    fn after_return(&self, call: usize, name: &str) -> Variable {
        match self.hidden[call..]
            .iter()
            .find_map(|hidden| hidden.get(name))
        {
            Some(outer) => Variable::clone(outer),
            None => self.get(name),
        }
    }
}

/// Whether a variable can have this name.
pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
