//! Works out the terms of a module's summary, as far as their values can be known.

use std::cmp::Ordering;
use std::rc::Rc;

use super::excuses::Excuse;
use super::failure::{ImportCause, ImportError};
use super::module::{Certainty, ModuleKind, Provenance, joined};
use super::record::Use;
use super::value::{Binding, Callable, Place, Value};
use super::walk::{Imported, Walk};
use crate::base::pieces;
use crate::scan::python::{Inquiry, Name, Order, Raised, Term, Usage};

/// A name that is put together is no longer than this.
const MAX_JOINED: usize = 256;

impl<'a> Walk<'_, 'a> {
    pub fn evaluate(&mut self, term: &Term, place: Place) -> Imported<'a, Binding> {
        let module = place.site.module;
        let value = match term {
            Term::Unknown => Value::Unknown,
            Term::None => Value::None,
            Term::Bool(value) => Value::Bool(*value),
            Term::Word(hash) => Value::Word(*hash),
            Term::Text(text) => Value::Text(text.as_str().into()),
            Term::Join(pieces) => self.join(pieces, place)?,
            Term::Table(keys) => Value::Table(keys[..].into()),
            Term::Words => Value::Words(module),
            Term::Global(name) => {
                return Ok(self
                    .global(module, *name)
                    .or_else(|| self.starred(module, *name))
                    .unwrap_or_default());
            }
            Term::Local { hops, name } => {
                let frame = std::iter::successors(place.frame, |frame| self.frames[*frame].outer)
                    .nth(usize::from(*hops));
                return Ok(frame
                    .and_then(|frame| self.frames[frame].names.get(name))
                    .cloned()
                    .unwrap_or_default());
            }
            Term::ModuleName if self.is_main(place) => Value::Text("__main__".into()),
            Term::ModuleName => Value::Text(self.module(module).name.as_str().into()),
            Term::Namespace => Value::Namespace(module),
            Term::Super => {
                let frame = place.frame.map(|frame| &self.frames[frame]);
                frame
                    .and_then(|frame| {
                        Some(Value::Super(frame.class?, Rc::new(frame.receiver.clone())))
                    })
                    .unwrap_or_default()
            }
            Term::IsMain => Value::Bool(self.is_main(place)),
            Term::Version(order, given) => self.version_is(*order, given).into(),
            Term::Attribute { line, of, names } => {
                return self.attribute(of, names, Usage::Value, place.at(*line));
            }
            Term::Call(call) => self.call(call, place.at(call.line))?,
            Term::Ask {
                line,
                question,
                operands,
            } => {
                let first = self.evaluate(&operands[0], place)?;
                let second = self.evaluate(&operands[1], place)?.value;
                // Other code may add to a table that has a name, but seldom to one that a `__getattr__` consults.
                let is_fixed = matches!(operands[0], Term::Table(_)) || self.lookups > 0;
                self.answer(*question, first, &second, is_fixed, place.at(*line))?
            }
            Term::Not(term) => self
                .evaluate(term, place)?
                .value
                .truth()
                .map(|truth| !truth)
                .into(),
            Term::All(parts) => self.first_that_is(false, parts, place)?,
            Term::Any(parts) => self.first_that_is(true, parts, place)?,
            Term::Either(parts) => {
                let [test, then, otherwise] = &**parts;
                let inside = if test.is_static() {
                    place
                } else {
                    place.provisional()
                };
                match self.evaluate(test, place)?.value.truth() {
                    Some(truth) => {
                        return self.evaluate(if truth { then } else { otherwise }, inside);
                    }
                    None => {
                        self.evaluate_perhaps(then, place);
                        self.evaluate_perhaps(otherwise, place);
                        Value::Unknown
                    }
                }
            }
            Term::Named(name, term) => {
                let value = self.evaluate(term, place)?.value;
                self.let_go(&value);
                self.bind(place, *name, Binding::default());
                value
            }
            Term::Several(parts) => {
                for part in parts {
                    self.evaluate(part, place)?;
                }
                Value::Unknown
            }
            Term::Perform(statement) => {
                self.statement(statement, place)?;
                Value::Unknown
            }
            Term::Function(definition) => {
                self.captures += usize::from(place.frame.is_some());
                Value::Function(Callable::new(*definition, place))
            }
            Term::Class(class) => self.define_class(class, place)?,
        };
        Ok(value.into())
    }

    fn evaluate_perhaps(&mut self, term: &Term, place: Place) -> Value {
        match self.unsure(place, |walk, place| walk.evaluate(term, place)) {
            Ok(found) => found.value,
            Err(error) => {
                self.swallow(error, place);
                Value::Unknown
            }
        }
    }

    fn is_main(&self, place: Place) -> bool {
        let module = self.module(place.site.module);
        module.name == "__main__"
            || (self.main.as_ref() == Some(&module.name) && module.folders.is_empty())
    }

    fn version_is(&self, order: Order, given: &[u8]) -> Option<bool> {
        let own = self.version?;
        let shared = given.len().min(own.len());
        let found = match own[..shared].cmp(&given[..shared]) {
            Ordering::Less => Order::Less,
            Ordering::Greater => Order::Greater,
            Ordering::Equal if given.len() > shared => return None,
            Ordering::Equal => Order::Equal,
        };
        Some(found == order)
    }

    fn join(&mut self, pieces: &[Term], place: Place) -> Imported<'a, Value> {
        let mut whole = String::new();
        for piece in pieces {
            match self.evaluate(piece, place)?.value {
                Value::Text(text) if whole.len() + text.len() <= MAX_JOINED => {
                    whole.push_str(&text)
                }
                _ => return Ok(Value::Unknown),
            }
        }
        Ok(Value::Text(whole.into()))
    }

    /// `and` stops at the first part that is false, and `or` at the first that is true.
    fn first_that_is(
        &mut self,
        deciding: bool,
        parts: &[Term],
        mut place: Place,
    ) -> Imported<'a, Value> {
        let mut last = Value::Unknown;
        for (index, part) in parts.iter().enumerate() {
            last = self.evaluate(part, place)?.value;
            match last.truth() {
                Some(truth) if truth == deciding => break,
                Some(_) if part.is_static() => {}
                Some(_) => place = place.provisional(),
                None => {
                    let is_decided = parts[index + 1..]
                        .iter()
                        .any(|later| self.evaluate_perhaps(later, place).truth() == Some(deciding));
                    return Ok(if is_decided {
                        Value::Truth(deciding)
                    } else {
                        Value::Unknown
                    });
                }
            }
        }
        Ok(last)
    }

    pub fn attribute(
        &mut self,
        of: &Term,
        names: &str,
        usage: Usage,
        place: Place,
    ) -> Imported<'a, Binding> {
        let mut found = self.evaluate(of, place)?;
        let start = match &found.value {
            Value::Module(module) => Some(self.module(*module).name.as_str()),
            _ => found.dotted.as_deref(),
        };
        let dotted: Option<Rc<str>> = start.map(|start| joined(start, names).as_str().into());
        for name in pieces(names, b'.') {
            let holder = found.value;
            found = self.member(&holder, name, place)?;
            self.guesses += usize::from(!found.is_sure);
            // A method that is not followed may set any attribute.
            if usage != Usage::Value && found.value == Value::Unknown {
                self.let_go(&holder);
            }
        }
        if let Some(name) = &dotted {
            self.note_use(name.clone(), usage, place)?;
        }
        Ok(Binding { dotted, ..found })
    }

    pub fn note_use(&mut self, name: Rc<str>, usage: Usage, place: Place) -> Imported<'a, ()> {
        let site = place.site;
        self.check_refusals(&name, usage, site)?;
        let is_own = self.module(site.module).provenance == Provenance::Own;
        if is_own {
            self.note_call(&name, site);
        }
        // Of a package, only what is certain is worth the room.
        if (is_own && !place.is_guarded) || site.certainty == Certainty::Certain {
            self.done.uses.push(Use { name, usage, site });
        }
        Ok(())
    }

    fn member(&mut self, holder: &Value, name: &str, place: Place) -> Imported<'a, Binding> {
        match holder {
            Value::Module(module) if name == "__dict__" => Ok(Value::Namespace(*module).into()),
            Value::Module(module) => self.read_attribute(*module, name, place),
            _ => Ok(Binding {
                value: self.object_member(holder, Name::of(name)),
                ..Binding::default()
            }),
        }
    }

    /// `is_fixed` says that a table can be taken as it was made.
    fn answer(
        &mut self,
        question: Inquiry,
        first: Binding,
        second: &Value,
        is_fixed: bool,
        place: Place,
    ) -> Imported<'a, Value> {
        let is_held =
            if is_fixed && matches!(question, Inquiry::Contains | Inquiry::Item | Inquiry::Get) {
                self.holds_key(&first.value, second)
            } else {
                None
            };
        Ok(match (question, &first.value, second) {
            (Inquiry::Equal, ..) => first.value.equals(second).into(),
            (Inquiry::Contains, ..) => is_held.into(),
            (Inquiry::Get, ..) if is_held == Some(false) => Value::None,
            (Inquiry::Item, ..) if is_held == Some(false) => {
                let class = Raised::Class(Name::of("KeyError"));
                return Err(ImportError {
                    class,
                    ..ImportError::new(ImportCause::Raised, place.site)
                });
            }
            (Inquiry::Item, _, Value::Text(name))
                if first.dotted.as_deref() == Some("sys.modules") =>
            {
                self.by_name
                    .get(&**name)
                    .map_or(Value::Unknown, |module| Value::Module(*module))
            }
            (Inquiry::GetAttribute, Value::Module(_), Value::Text(name)) => {
                self.member(&first.value, name, place)?.value
            }
            (Inquiry::HasAttribute, Value::Module(module), Value::Text(name)) => {
                match self.unsure(place, |walk, place| {
                    walk.read_attribute(*module, name, place)
                }) {
                    Ok(found) => found.is_sure.then_some(true).into(),
                    Err(error) => matches!(error.cause, ImportCause::NoAttribute { .. })
                        .then_some(false)
                        .into(),
                }
            }
            (Inquiry::ImportModule, Value::Text(name), package) => {
                self.import_module(name, package, place)?
            }
            (Inquiry::ImportTop, Value::Text(name), _) => self
                .import_module(name, &Value::None, place)
                .map(|_module| Value::Unknown)?,
            (Inquiry::ImportModule | Inquiry::ImportTop | Inquiry::Exec, ..) => {
                self.note_computed_code(
                    if question == Inquiry::Exec {
                        "exec"
                    } else {
                        "import_module"
                    },
                    place.site,
                );
                self.guesses += 1;
                Value::Unknown
            }
            (Inquiry::FindSpec, Value::Text(name), _)
                if super::entry::is_module_name(name) && !name.contains('.') =>
            {
                match self.top_level(name) {
                    Some(module) if module.kind != ModuleKind::Opaque => Value::Truth(true),
                    None if !self.by_name.contains_key(&**name)
                        && matches!(self.excuse(None, name, place.site), Excuse::None) =>
                    {
                        Value::None
                    }
                    _ => Value::Unknown,
                }
            }
            _ => {
                self.guesses += 1;
                Value::Unknown
            }
        })
    }

    fn holds_key(&mut self, collection: &Value, key: &Value) -> Option<bool> {
        match (collection, key) {
            (Value::Table(keys), _) => Some(keys.contains(&key.hash()?)),
            (Value::Words(module), Value::Text(text)) => {
                let last = text.rsplit(['.', ':']).next()?;
                (!self.module(*module).mentions(last)).then_some(false)
            }
            (Value::Namespace(module), Value::Text(name)) => {
                (!self.may_have_bound(*module, name)).then_some(false)
            }
            _ => None,
        }
    }

    /// `importlib.import_module`.
    pub fn import_module(
        &mut self,
        written: &str,
        package: &Value,
        place: Place,
    ) -> Imported<'a, Value> {
        let name = match (written.strip_prefix('.'), package) {
            (Some(rest), Value::Text(package)) => format!("{package}.{rest}"),
            _ => written.to_owned(),
        };
        if !super::entry::is_module_name(&name) {
            self.guesses += 1;
            return Ok(Value::Unknown);
        }
        let module = self.import_checked(&name, place.site)?;
        Ok(if self.module(module).name == name {
            Value::Module(module)
        } else {
            Value::Unknown
        })
    }
}
