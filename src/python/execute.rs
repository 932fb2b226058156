//! Runs the statements of a module's summary.

use super::failure::{ImportCause, ImportError};
use super::module::{ModuleId, ModuleKind, Provenance, Site, joined};
use super::record::{NativeCode, NativeLoad};
use super::value::{Binding, Flow, Names, Place, Value};
use super::walk::{Imported, Walk};
use crate::scan::python::{self, Binds, Name, Statement, Term, Usage, top_name};

/// A module that takes every name from more than this many is taken to have any name.
const MAX_STARS: usize = 256;

/// An empty table with about enough room for the names that statements bind, so that it seldom has to grow.
pub fn room_for(statements: &[Statement]) -> Names {
    let count = |statement: &Statement| match statement {
        Statement::From { names, .. } => names.len(),
        Statement::Bind(names) => names.len(),
        Statement::Import { .. } | Statement::Assign(..) => 1,
        _ => 0,
    };
    Names::with_capacity_and_hasher(statements.iter().map(count).sum(), Default::default())
}

impl<'a> Walk<'_, 'a> {
    pub fn block(&mut self, statements: &[Statement], place: Place) -> Imported<'a, Flow> {
        let result = self.nested(|walk| walk.sequence(statements, place));
        result.unwrap_or_else(|| {
            self.done.modules[place.site.module].has_unknown_names = true;
            self.forget(statements, place);
            Ok(Flow::MayHaveLeft)
        })
    }

    fn sequence(&mut self, statements: &[Statement], mut place: Place) -> Imported<'a, Flow> {
        let mut whole = Flow::Next;
        for (index, statement) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            match self.statement(statement, place)? {
                Flow::Next => {}
                Flow::Provisional => (place, whole) = (place.provisional(), Flow::Provisional),
                Flow::MayHaveLeft => {
                    self.after_way_out(rest, place);
                    return Ok(Flow::MayHaveLeft);
                }
                returned @ Flow::Returned(_) => {
                    self.assume_bound(rest, place);
                    return Ok(returned);
                }
            }
        }
        Ok(whole)
    }

    /// Runs the statements that follow one which may have left the block.
    fn after_way_out(&mut self, statements: &[Statement], place: Place) {
        let result = self.unsure(place, |walk, place| {
            statements
                .iter()
                .try_for_each(|statement| walk.statement(statement, place).map(drop))
        });
        if let Err(error) = result {
            self.forget(statements, place);
            self.swallow(error, place);
        }
    }

    /// Does something that may not happen, or whose failure may be survived.
    pub fn unsure<T>(&mut self, place: Place, work: impl FnOnce(&mut Self, Place) -> T) -> T {
        self.unsure_blocks += 1;
        let result = work(
            self,
            Place {
                is_sure: false,
                ..place.provisional()
            },
        );
        self.unsure_blocks -= 1;
        result
    }

    /// Runs statements that may not run, and gives how they would end.
    pub fn maybe(&mut self, statements: &[Statement], place: Place) -> Imported<'a, Flow> {
        let result = self.unsure(place, |walk, place| walk.block(statements, place));
        if result.is_err() {
            self.forget(statements, place);
        }
        result
    }

    /// The same, where their failure stops nothing for certain.
    pub fn perhaps(&mut self, statements: &[Statement], place: Place) -> Flow {
        let result = self.maybe(statements, place);
        self.settle_branch(result, statements, place)
    }

    /// How the code goes on after a block that may not have run, and that would have ended in this way.
    pub fn settle_branch(
        &mut self,
        result: Imported<'a, Flow>,
        statements: &[Statement],
        place: Place,
    ) -> Flow {
        match result {
            Ok(Flow::Returned(_) | Flow::MayHaveLeft) => Flow::MayHaveLeft,
            Ok(flow) => flow,
            Err(error) => {
                self.swallow(error, place);
                if may_leave(statements) {
                    Flow::MayHaveLeft
                } else {
                    Flow::Next
                }
            }
        }
    }

    pub fn statement(&mut self, statement: &Statement, place: Place) -> Imported<'a, Flow> {
        let site = place.site;
        match statement {
            Statement::Import {
                line,
                module,
                binds,
            } => self.import_statement(module, *binds, place.at(*line))?,
            Statement::From {
                line,
                module,
                names,
            } => self.names_statement(module, names, place.at(*line))?,
            Statement::Star { line, module } => self.star_statement(module, place.at(*line))?,
            Statement::Bind(names) => {
                for name in names {
                    self.bind(place, *name, Value::Unknown.into());
                }
            }
            Statement::Assign(name, term) => {
                let binding = self.evaluate(term, place)?;
                self.bind(place, *name, binding);
            }
            Statement::Store(store) => {
                let value = self.evaluate(&store.value, place)?.value;
                let holder = self.evaluate(&store.of, place)?.value;
                self.store(&holder, store.name, value, place);
            }
            Statement::Evaluate(term) => drop(self.evaluate(term, place)?),
            Statement::Route { line, names } => self.route(names, place.at(*line))?,
            Statement::Effect(effects) => self.activate(site.module, *effects, Some(site)),
            Statement::AddFolder { path, is_first } => self.add_folder(path, *is_first),
            Statement::Open(open) => {
                let code = NativeCode::Library(open.library.clone());
                self.done.native.push(NativeLoad {
                    site: site.at(open.line),
                    code,
                });
            }
            Statement::Run { line, command } => self.note_program(command, site.at(*line)),
            Statement::Raise { line, class } => {
                return Err(ImportError {
                    class: *class,
                    ..ImportError::new(ImportCause::Raised, site.at(*line))
                });
            }
            Statement::Return(term) => {
                return Ok(Flow::Returned(self.evaluate(term, place)?.value));
            }
            Statement::If(choice) => return self.choose(choice, place),
            Statement::Try(attempt) => return self.attempt(attempt, place),
            Statement::Each {
                variable,
                values,
                body,
            } => return self.each(*variable, values, body, place),
            Statement::Maybe(statements) => {
                // In a loop, a later round sees what an earlier one has bound.
                self.forget_values(statements, place);
                return Ok(self.perhaps(statements, place));
            }
            Statement::Suppressed(statements) => {
                return Ok(self.perhaps(
                    statements,
                    Place {
                        is_guarded: true,
                        ..place
                    },
                ));
            }
        }
        Ok(Flow::Next)
    }

    fn route(&mut self, names: &[Term], place: Place) -> Imported<'a, ()> {
        for term in names {
            if let Ok(Binding {
                dotted: Some(name), ..
            }) = self.unsure(place, |walk, place| walk.evaluate(term, place))
            {
                self.check_refusals(&name, Usage::InRoute, place.site)?;
            }
        }
        Ok(())
    }

    fn each(
        &mut self,
        variable: Name,
        values: &[Term],
        body: &[Statement],
        place: Place,
    ) -> Imported<'a, Flow> {
        // A loop within a loop is run for one value only, which keeps the work in step with the text.
        let is_inner = std::mem::replace(&mut self.is_in_loop, true);
        let values = if is_inner { &[Term::Unknown] } else { values };
        let mut result = Ok(Flow::Next);
        for term in values {
            let value = match term {
                Term::Text(text) => Value::Text(text.as_str().into()),
                _ => Value::Unknown,
            };
            self.bind(place, variable, value.into());
            result = self.block(body, place);
            if !matches!(result, Ok(Flow::Next)) {
                break;
            }
        }
        self.is_in_loop = is_inner;
        // Rounds that were not run may bind other values, take other branches, or leave.
        self.forget_values(body, place);
        self.bind(place, variable, Value::Unknown.into());
        match result? {
            Flow::Next | Flow::Provisional if may_leave(body) => Ok(Flow::MayHaveLeft),
            flow => Ok(flow),
        }
    }

    fn names_at(&mut self, place: Place) -> &mut Names {
        match place.frame {
            Some(frame) => &mut self.frames[frame].names,
            None => &mut self.done.modules[place.site.module].names,
        }
    }

    pub fn bind(&mut self, place: Place, name: Name, mut binding: Binding) {
        let names = self.names_at(place);
        binding.is_sure = place.is_sure;
        if !place.is_sure {
            match names.get(&name) {
                Some(earlier) => {
                    binding.is_sure = earlier.is_sure;
                    binding
                        .dotted
                        .take_if(|dotted| earlier.dotted.as_ref() != Some(dotted));
                    if earlier.value != binding.value {
                        binding.value = Value::Unknown;
                    }
                }
                // Code that reads a module or a function expects it to be bound. A flag may come from a star instead.
                None if binding.value.is_constant() => binding.value = Value::Unknown,
                None => {}
            }
        }
        names.insert(name, binding);
    }

    /// Takes the names that statements would bind to be there, and what they would do to have been done.
    pub fn assume_bound(&mut self, statements: &[Statement], place: Place) {
        let names = self.names_at(place);
        let is_whole = each_bound(statements, &mut |name| {
            names.entry(name).or_default();
        });
        self.done.modules[place.site.module].has_unknown_names |= !is_whole;
        self.assume_effects(statements, place);
    }

    fn assume_effects(&mut self, statements: &[Statement], place: Place) {
        for statement in statements {
            match statement {
                Statement::Effect(_) | Statement::AddFolder { .. } => {
                    drop(self.statement(statement, place))
                }
                _ => {
                    for block in statement.blocks() {
                        self.assume_effects(block, place);
                    }
                }
            }
        }
    }

    /// Forgets the values of the names that statements bind, other than modules.
    pub fn forget_values(&mut self, statements: &[Statement], place: Place) {
        let names = self.names_at(place);
        each_bound(statements, &mut |name| {
            if let Some(binding) = names
                .get_mut(&name)
                .filter(|binding| !matches!(binding.value, Value::Module(_)))
            {
                binding.value = Value::Unknown;
            }
        });
    }

    /// Allows for statements that may run, and that are not followed.
    pub fn forget(&mut self, statements: &[Statement], place: Place) {
        let names = self.names_at(place);
        each_bound(statements, &mut |name| {
            names.entry(name).or_default().value = Value::Unknown;
        });
        self.assume_bound(statements, place);
        if let Some(frame) = place.frame {
            self.let_go(&self.frames[frame].receiver.clone());
        }
    }

    /// Imports a module for a statement or a call, and notes if that may fail in a way that was not followed.
    pub fn import_checked(&mut self, name: &str, site: Site) -> Imported<'a, ModuleId> {
        let id = self.import(name, site)?;
        let module = self.module(id);
        let is_assumed = module.kind == ModuleKind::Opaque
            && (module.provenance != Provenance::Standard || name.starts_with('_'));
        let top = self
            .by_name
            .get(top_name(name))
            .map(|top| self.module(*top));
        if is_assumed
            || module.name != name
            || module.may_raise
            || top.is_some_and(|top| top.may_raise)
        {
            self.guesses += 1;
        }
        Ok(id)
    }

    fn import_statement(&mut self, name: &str, binds: Binds, place: Place) -> Imported<'a, ()> {
        let module = self.import_checked(name, place.site)?;
        match binds {
            Binds::Top => {
                let top = self.by_name.get(top_name(name)).copied();
                self.bind(
                    place,
                    Name::of(top_name(name)),
                    top.map_or(Value::Unknown, Value::Module).into(),
                );
            }
            Binds::Alias(alias) => self.bind(place, alias, self.aliased(name, module)),
        }
        Ok(())
    }

    /// What `import a.b as c` binds: `a` may have bound `b` to something else.
    fn aliased(&self, name: &str, module: ModuleId) -> Binding {
        if self.module(module).name != name {
            return Binding {
                dotted: Some(name.into()),
                ..Binding::default()
            };
        }
        let bound = name
            .rsplit_once('.')
            .and_then(|(parent, last)| self.global(*self.by_name.get(parent)?, Name::of(last)));
        bound.unwrap_or(Value::Module(module).into())
    }

    /// The module that a `from` statement names, by its absolute name; `None` if that is not known.
    fn import_source(
        &mut self,
        absolute: Option<&str>,
        site: Site,
    ) -> Imported<'a, Option<ModuleId>> {
        let module = self.module(site.module);
        let Some(name) = absolute else {
            // A script may set `__package__` to say where it lies.
            let is_outside = !module.name.contains('.')
                && module.folders.is_empty()
                && !module.names.contains_key(&Name::of("__package__"));
            if module.provenance == Provenance::Own && is_outside {
                return Err(ImportError::new(ImportCause::NoPackage, site));
            }
            self.guesses += 1;
            return Ok(None);
        };
        self.import_checked(name, site).map(Some)
    }

    fn names_statement(
        &mut self,
        written: &str,
        names: &[python::Imported],
        place: Place,
    ) -> Imported<'a, ()> {
        let site = place.site;
        let absolute = self.module(site.module).resolve(written);
        let source = self.import_source(absolute.as_deref(), site)?;
        let absolute = absolute.unwrap_or_default();
        for imported in names {
            let mut found = match source {
                Some(source) => self.import_name(source, &imported.name, place)?,
                None => Binding::default(),
            };
            self.guesses += usize::from(!found.is_sure);
            if !matches!(found.value, Value::Module(_)) {
                let dotted = joined(&absolute, &imported.name);
                self.check_refusals(&dotted, Usage::Value, site)?;
                found.dotted = Some(dotted.into());
            }
            self.bind(place, imported.bound(), found);
        }
        Ok(())
    }

    fn star_statement(&mut self, written: &str, place: Place) -> Imported<'a, ()> {
        let id = place.site.module;
        let absolute = self.module(id).resolve(written);
        let source = self
            .import_source(absolute.as_deref(), place.site)?
            .filter(|_source| self.module(id).stars.len() < MAX_STARS);
        // A name that stood for one thing may now stand for another. Accelerators in C replace functions in this way.
        let mut names = std::mem::take(&mut self.done.modules[id].names);
        for (name, binding) in names
            .iter_mut()
            .filter(|(_, binding)| binding.value != Value::Unknown)
        {
            let theirs = source.map(|source| self.module(source));
            let is_replaced = match theirs.map(|theirs| (theirs.exports(), theirs.names.get(name)))
            {
                Some((Some(exports), _)) if !exports.contains(name) => false,
                Some((_, Some(other))) => other.value != binding.value,
                _ => {
                    !matches!(binding.value, Value::Module(_))
                        && theirs.is_none_or(|theirs| {
                            theirs.summary.is_none() || !theirs.stars.is_empty()
                        })
                }
            };
            if is_replaced {
                *binding = Binding {
                    is_sure: binding.is_sure,
                    ..Binding::default()
                };
            }
        }
        let module = &mut self.done.modules[id];
        module.names = names;
        module.stars.extend(source);
        module.has_unknown_names |= source.is_none();
        module.has_unsure_star |= !place.is_sure || self.unsure_blocks > module.unsure_blocks;
        Ok(())
    }
}

/// Whether statements may return, or end the program cleanly.
pub fn may_leave(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| {
        matches!(statement, Statement::Return(_)) || statement.blocks().into_iter().any(may_leave)
    })
}

/// Gives each name that statements may bind. False if there are more, which only running them would show.
pub fn each_bound(statements: &[Statement], found: &mut impl FnMut(Name)) -> bool {
    let mut is_whole = true;
    for statement in statements {
        match statement {
            Statement::Import {
                module,
                binds: Binds::Top,
                ..
            } => found(Name::of(top_name(module))),
            Statement::Import {
                binds: Binds::Alias(name),
                ..
            }
            | Statement::Assign(name, _) => found(*name),
            Statement::From { names, .. } => {
                for imported in names {
                    found(imported.bound());
                }
            }
            Statement::Star { .. } => is_whole = false,
            Statement::Bind(names) => {
                for name in names {
                    found(*name);
                }
            }
            _ => {
                for block in statement.blocks() {
                    is_whole &= each_bound(block, found);
                }
            }
        }
    }
    is_whole
}
