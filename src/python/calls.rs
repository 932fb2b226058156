//! Follows calls of functions and classes: for the keywords that they take, and for what their bodies reach.

use std::rc::Rc;

use super::failure::{ImportCause, ImportError};
use super::module::{ModuleKind, Provenance};
use super::value::{Binding, Callable, ClassId, Flow, Frame, Instance, Keyword, Place, Value};
use super::walk::{Imported, Walk};
use crate::scan::python::{Call, Function, Name, Term, Trait, Traits, Usage};

/// Calls inside each other. What fails at import seldom lies deeper than four.
const MAX_CALL_DEPTH: usize = 10;
/// How often one function's body is run. That keeps the work in step with the text.
const MAX_RUNS: usize = 24;

/// What a call is given.
#[derive(Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    keywords: Vec<Keyword>,
    /// There may be more of either kind.
    has_rest: bool,
}

impl Arguments {
    pub fn unknown() -> Self {
        Self {
            has_rest: true,
            ..Self::default()
        }
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(self.keywords.iter().map(|keyword| &keyword.value))
    }
}

/// A function that has been decoded.
pub struct Decoded {
    function: Rc<Function>,
    runs: usize,
}

impl<'a> Walk<'_, 'a> {
    pub fn call(&mut self, call: &Call, place: Place) -> Imported<'a, Value> {
        let usage = if call.is_caching {
            Usage::CachingCall
        } else {
            Usage::Call
        };
        let callee = match &call.callee {
            Term::Attribute { of, names, .. } => self.attribute(of, names, usage, place)?.value,
            other => {
                let Binding { value, dotted, .. } = self.evaluate(other, place)?;
                if let Some(name) = dotted {
                    self.note_use(name, usage, place)?;
                }
                value
            }
        };

        let mut arguments = self.arguments(call, place)?;
        if call.is_told_module && self.may_fill(&callee) {
            self.activate(
                place.site.module,
                Traits::from(Trait::MakesNames).with(Trait::MakesModules),
                None,
            );
        }
        let result = match callee {
            Value::Function(callable) => self.invoke(callable, arguments, place),
            Value::Method(method) => {
                arguments.positional.insert(0, method.receiver.clone());
                self.invoke(method.function, arguments, place)
            }
            Value::Class(class) => self.construct(class, arguments, place),
            _ => Ok(self.pass_by(&arguments)),
        };
        // A constructor that calls its base's is still the same constructor.
        let is_to_base =
            matches!(&call.callee, Term::Attribute { of, .. } if matches!(**of, Term::Super));
        let is_by_package =
            self.module(place.site.module).provenance != Provenance::Own && !is_to_base;
        result.map_err(|error| ImportError {
            calls: error.calls + 1,
            package_calls: error.package_calls + usize::from(is_by_package),
            ..error
        })
    }

    fn arguments(&mut self, call: &Call, place: Place) -> Imported<'a, Arguments> {
        let mut arguments = Arguments {
            has_rest: !call.rest.is_empty(),
            ..Arguments::default()
        };
        for term in &call.positional {
            let value = self.evaluate(term, place)?.value;
            // Whatever is given a class may put other methods in it.
            if let Value::Class(class) = value {
                self.classes[class].is_open = true;
            }
            arguments.positional.push(value);
        }
        for (name, term) in &call.keywords {
            let value = self.evaluate(term, place)?.value;
            arguments.keywords.push(Keyword {
                name: name.as_str().into(),
                value,
                written_at: place.site,
            });
        }
        for term in &call.rest {
            match self.evaluate(term, place)?.value {
                Value::Keywords(keywords) => arguments.keywords.extend_from_slice(&keywords),
                other => self.let_go(&other),
            }
        }
        // Whatever is given a function may call it.
        for value in arguments.values() {
            if let Some(callable) = value.function() {
                self.activate(callable.module, callable.definition.effects, None);
            } else if let Value::Class(class) = value {
                let class = &self.classes[*class];
                self.activate(class.module, class.effects, None);
            }
        }
        Ok(arguments)
    }

    /// Whether something that is told a module's name may fill that module. `PytestTester(__name__)` does not.
    fn may_fill(&mut self, callee: &Value) -> bool {
        let callable = match callee {
            Value::Class(class) => self
                .class_member(*class, 0, Name::of("__init__"))
                .function(),
            other => other.function(),
        };
        let Some(callable) = callable else {
            return true;
        };
        let is_leaf = self
            .decoded(callable)
            .is_some_and(|decoded| decoded.function.is_leaf);
        !is_leaf && self.module(callable.module).has(Trait::ReachesModules)
    }

    /// The result of a call that is not followed.
    fn pass_by(&mut self, arguments: &Arguments) -> Value {
        self.guesses += 1;
        for value in arguments.values() {
            self.let_go(value);
        }
        Value::Unknown
    }

    fn decoded(&mut self, callable: Callable) -> Option<&mut Decoded> {
        let key = (callable.module, callable.definition.offset);
        if !self.functions.contains_key(&key) {
            let function = self
                .module(callable.module)
                .summary
                .as_ref()?
                .function(callable.definition)?;
            self.functions.insert(
                key,
                Decoded {
                    function: Rc::new(function),
                    runs: 0,
                },
            );
        }
        self.functions.get_mut(&key)
    }

    fn invoke(
        &mut self,
        callable: Callable,
        arguments: Arguments,
        place: Place,
    ) -> Imported<'a, Value> {
        let site = place.site;
        self.activate(callable.module, callable.definition.effects, Some(site));
        let Some((function, runs)) = self
            .decoded(callable)
            .map(|decoded| (decoded.function.clone(), decoded.runs))
        else {
            return Ok(self.pass_by(&arguments));
        };
        self.check_keywords(callable, &function, &arguments, place)?;
        if function.gives_module
            && let Some(Value::Text(name)) = arguments.positional.first()
        {
            let found = self.unsure(place, |walk, place| {
                walk.import_module(name, &Value::None, place)
            });
            let is_read = |value: &Value| matches!(value, Value::Module(id) if self.module(*id).kind == ModuleKind::Source);
            return Ok(found.ok().filter(is_read).unwrap_or_default());
        }

        // A package's call that may not happen can show no error. Within a module, it may still show what is loaded.
        let is_telling = place.is_sure
            || self.module(site.module).provenance == Provenance::Own
            || (callable.module == site.module && runs == 0);
        let is_standard = self.module(callable.module).provenance == Provenance::Standard;
        if !is_telling
            || is_standard
            || function.is_deferred
            || runs >= MAX_RUNS
            || self.call_depth >= MAX_CALL_DEPTH
        {
            return Ok(self.pass_by(&arguments));
        }
        if let Some(decoded) = self.decoded(callable) {
            decoded.runs += 1;
        }
        self.enter(callable, arguments, place)
            .map_err(|error| error.through(site))
    }

    fn check_keywords(
        &self,
        callable: Callable,
        function: &Function,
        arguments: &Arguments,
        place: Place,
    ) -> Imported<'a, ()> {
        for keyword in arguments
            .keywords
            .iter()
            .filter(|_keyword| !function.takes_any_keyword)
        {
            let hash = Name::of(&keyword.name);
            if function.parameters.iter().all(|(name, _)| *name != hash)
                && !self.is_inside(callable.module, keyword.written_at.module)
                && self.may_be_replaced(callable.module).is_none()
            {
                let cause = ImportCause::NoKeyword {
                    module: callable.module,
                    name: keyword.name.to_string(),
                    written_at: keyword.written_at,
                };
                return Err(ImportError::new(cause, place.site));
            }
        }
        Ok(())
    }

    /// Runs a function's body, and gives its result.
    pub fn enter(
        &mut self,
        callable: Callable,
        arguments: Arguments,
        place: Place,
    ) -> Imported<'a, Value> {
        let function = self
            .decoded(callable)
            .map(|decoded| decoded.function.clone());
        let Some((function, body)) = function
            .as_ref()
            .and_then(|function| Some((function, function.body.as_ref()?)))
        else {
            return Ok(self.pass_by(&arguments));
        };
        let frame = self.frames.len();
        let mut inside = Place {
            frame: Some(frame),
            is_sure: true,
            ..place
        };
        inside.site.module = callable.module;
        let (outer, class) = self.surroundings(callable.frame());
        self.frames.push(Frame {
            outer,
            class,
            receiver: arguments.positional.first().cloned().unwrap_or_default(),
            is_call: true,
            ..Frame::default()
        });
        self.bind_parameters(function, arguments, inside)?;

        let captures = self.captures;
        self.call_depth += 1;
        let result = self.block(body, inside);
        self.call_depth -= 1;
        if self.captures == captures {
            self.frames.truncate(frame);
        }
        Ok(match result? {
            Flow::Returned(value) => value,
            // A stub that returns nothing is often there to be replaced.
            Flow::Next | Flow::Provisional | Flow::MayHaveLeft => Value::Unknown,
        })
    }

    fn bind_parameters(
        &mut self,
        function: &Function,
        arguments: Arguments,
        place: Place,
    ) -> Imported<'a, ()> {
        let Arguments {
            positional,
            mut keywords,
            has_rest,
        } = arguments;
        let mut positional = positional.into_iter();
        for (index, (name, default)) in function.parameters.iter().enumerate() {
            let by_position = if index < usize::from(function.positional) {
                positional.next()
            } else {
                None
            };
            let by_name = keywords
                .iter()
                .position(|keyword| Name::of(&keyword.name) == *name);
            let value = match by_position.or(by_name.map(|at| keywords.swap_remove(at).value)) {
                Some(value) => value,
                None if has_rest => Value::Unknown,
                None => self.evaluate(default, place)?.value,
            };
            self.bind(place, *name, value.into());
        }
        // What goes into `*rest` or `**rest` is lost sight of.
        for value in positional {
            self.let_go(&value);
        }
        for keyword in &mut keywords {
            self.let_go(&std::mem::take(&mut keyword.value));
        }
        if let Some(rest) = function.forwards {
            self.bind(place, rest, Value::Keywords(keywords.into()).into());
        }
        Ok(())
    }

    fn construct(
        &mut self,
        class: ClassId,
        mut arguments: Arguments,
        place: Place,
    ) -> Imported<'a, Value> {
        for base in self.classes[class].lineage.clone() {
            self.activate(
                self.classes[base].module,
                self.classes[base].effects,
                Some(place.site),
            );
        }
        if self.is_open_class(class) {
            return Ok(self.pass_by(&arguments));
        }
        let instance = self.instances.len();
        self.instances.push(Instance {
            class,
            attributes: Default::default(),
            built_at: Some(self.unsure_blocks),
        });
        let result = match self.class_member(class, 0, Name::of("__init__")) {
            Value::Function(callable) => {
                arguments.positional.insert(0, Value::Instance(instance));
                self.invoke(callable, arguments, place)
            }
            _ => Ok(self.pass_by(&arguments)),
        };
        self.let_go(&Value::Instance(instance));
        self.instances[instance].built_at = None;
        result.map(|_nothing| Value::Instance(instance))
    }
}
