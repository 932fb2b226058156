//! The names that a module serves on demand: by its `__getattr__`, or as it declares them to type checkers.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::calls::Arguments;
use super::execute::each_bound;
use super::failure::{ImportCause, ImportError};
use super::finder::{self, Found};
use super::module::{ModuleId, Site};
use super::value::{Binding, Callable, Place, Value};
use super::walk::{Imported, Walk};
use crate::image::File;
use crate::scan::python::{Name, Serves, Statement};

/// A name that no module serves on purpose.
const NONSENSE: &str = "no_such_name_anywhere";

/// What a lazy module shows to type checkers, which is what it serves.
pub struct Declarations<'a> {
    /// The summary of its `.pyi` file, if that holds them.
    stub: Option<Rc<Vec<Statement>>>,
    /// The names found so far in the files that it declares with a star, and the files that are left.
    starred: FxHashSet<Name>,
    unread: Vec<File<'a>>,
    has_unknown_names: bool,
}

/// The import that a lazy module makes for a name.
struct LazyImport {
    line: u32,
    module: String,
    name: String,
    is_conditional: bool,
}

fn declared_in(statements: &[Statement], wanted: Name) -> Option<LazyImport> {
    for statement in statements {
        if let Statement::From {
            line,
            module,
            names,
        } = statement
            && let Some(imported) = names.iter().find(|imported| imported.bound() == wanted)
        {
            return Some(LazyImport {
                line: *line,
                module: module.to_string(),
                name: imported.name.to_string(),
                is_conditional: false,
            });
        }
        if let Some(declared) = statement
            .blocks()
            .into_iter()
            .find_map(|block| declared_in(block, wanted))
        {
            return Some(LazyImport {
                is_conditional: true,
                ..declared
            });
        }
    }
    None
}

/// The modules from which statements take every name.
fn stars_in<'s>(statements: &'s [Statement], found: &mut Vec<&'s str>) {
    for statement in statements {
        if let Statement::Star { module, .. } = statement {
            found.push(module);
        }
        for block in statement.blocks() {
            stars_in(block, found);
        }
    }
}

/// The names that a module defines, as opposed to those that it imports.
fn defined_in(statements: &[Statement], names: &mut FxHashSet<Name>) {
    for statement in statements {
        match statement {
            Statement::Bind(bound) => names.extend(bound),
            Statement::Assign(name, _) => names.extend([name]),
            _ => {
                for block in statement.blocks() {
                    defined_in(block, names);
                }
            }
        }
    }
}

impl<'a> Walk<'_, 'a> {
    /// Makes the import that a lazy module declares for a name.
    pub fn serve(
        &mut self,
        id: ModuleId,
        name: &str,
        place: Place,
    ) -> Imported<'a, Option<Binding>> {
        let Some(summary) = self.module(id).summary.clone() else {
            return Ok(None);
        };
        let Some(lazy) = &summary.lazy else {
            return Ok(None);
        };
        let stub = self.declarations(id).stub.clone();
        let statements = stub.as_deref().unwrap_or(&lazy.declared);
        let Some(declared) = declared_in(statements, Name::of(name)) else {
            return Ok(None);
        };
        let source = self.module(id).resolve(&declared.module);
        if source.as_deref() == Some(&self.module(id).name) {
            return Ok(None);
        }
        let follow = |walk: &mut Self, place: Place| match &source {
            Some(source) => {
                let source = walk.import(source, place.site)?;
                // Nothing but the lazy module's own lookup decides whether the name is there.
                let inside = Place {
                    site: Site {
                        module: id,
                        ..place.site
                    },
                    frame: None,
                    ..place
                }
                .at(declared.line);
                walk.import_name(source, &declared.name, inside)
                    .map_err(|error| error.through(place.site))
            }
            None => Ok(Binding::default()),
        };
        // A module may also declare what it only annotates with, and does not serve.
        let is_served =
            (stub.is_some() || summary.mentions(Name::of(name))) && !declared.is_conditional;
        if is_served && !lazy.is_tolerant {
            return follow(self, place).map(Some);
        }
        match self.unsure(place, follow) {
            Ok(found) if is_served => Ok(Some(Binding {
                is_sure: false,
                ..found
            })),
            // A stand-in is handed out for a missing package, never for a name that an installed one lacks.
            Err(error) if is_served && error.is_about_name() => follow(self, place).map(Some),
            _ => Ok(Some(Binding::default())),
        }
    }

    fn declarations(&mut self, id: ModuleId) -> &mut Declarations<'a> {
        let made = (!self.declarations.contains_key(&id)).then(|| self.read_declarations(id));
        self.declarations.extend(made.map(|made| (id, made)));
        self.declarations.get_mut(&id).expect("it was just made")
    }

    fn read_declarations(&self, id: ModuleId) -> Declarations<'a> {
        let module = self.module(id);
        let lazy = module.summary.as_ref().and_then(|own| own.lazy.as_ref());
        let serves = lazy.map_or(Serves::Anything, |lazy| lazy.serves);
        let declared = lazy.map_or(&[][..], |lazy| &lazy.declared);
        let stub = match (serves, module.folders.first()) {
            (Serves::Stub, Some(folder)) => folder
                .get("__init__.pyi")
                .and_then(File::summary)
                .map(|stub| stub.body()),
            _ => None,
        };
        let mut stars = Vec::new();
        stars_in(declared, &mut stars);
        let below: Vec<File<'a>> = stars
            .iter()
            .filter_map(|written| self.file_below(id, written))
            .collect();
        Declarations {
            has_unknown_names: match serves {
                Serves::Declared if declared.is_empty() => true,
                Serves::Listed | Serves::Declared => {
                    below.len() < stars.len() && module.folders.is_empty()
                }
                Serves::Stub => stub
                    .as_ref()
                    .is_none_or(|stub| !each_bound(stub, &mut |_name| {})),
                Serves::Asked => false,
                Serves::Anything => true,
            },
            stub: stub.map(Rc::new),
            starred: FxHashSet::default(),
            unread: match serves {
                Serves::Asked => Vec::new(),
                // A star that leads elsewhere, or nowhere, is taken for all of the package.
                _ if below.len() < stars.len() => module.folders.clone(),
                _ => below,
            },
        }
    }

    /// The file or the folder of a module that a package imports as `.a.b`.
    fn file_below(&self, id: ModuleId, written: &str) -> Option<File<'a>> {
        let mut found = *self.module(id).folders.first()?;
        for name in written.strip_prefix('.')?.split('.') {
            found = match finder::find(self.python, &[found], name)? {
                Found::Code(code) => code.folder.unwrap_or(code.file),
                Found::Namespace(folders) => *folders.first()?,
            };
        }
        Some(found)
    }

    /// Whether a lazy module may have a name by what it lists or declares. A star may bring any from below its module.
    pub fn may_declare(&mut self, id: ModuleId, name: Name) -> bool {
        let Some(summary) = self.module(id).summary.clone() else {
            return false;
        };
        let Some(lazy) = &summary.lazy else {
            return false;
        };
        if (lazy.serves != Serves::Asked && summary.mentions(name))
            || declared_in(&lazy.declared, name).is_some()
        {
            return true;
        }
        let declarations = self.declarations(id);
        while !declarations.has_unknown_names && !declarations.starred.contains(&name) {
            let Some(file) = declarations.unread.pop() else {
                return false;
            };
            if file.is_dir() {
                let entries = file.children().filter_map(|entry| {
                    let target = entry.follow()?;
                    let is_inner_folder = entry.is_dir() && entry.name() != "__pycache__";
                    (is_inner_folder || !target.is_dir() && entry.name().ends_with(".py"))
                        .then_some(target)
                });
                let first = declarations.unread.len();
                declarations.unread.extend(entries);
                declarations.unread[first..].reverse();
            } else if let Some(summary) = file.summary() {
                match &summary.exports {
                    Some(exports) => declarations.starred.extend(exports),
                    None if file.name() == "__init__.py" => {
                        declarations.starred.extend(summary.words.iter());
                        each_bound(&summary.body(), &mut |name| {
                            declarations.starred.extend([name])
                        });
                    }
                    None => defined_in(&summary.body(), &mut declarations.starred),
                }
            } else {
                declarations.has_unknown_names |= !file.name().starts_with("test_");
            }
        }
        true
    }

    /// A module's `__getattr__`, if it has one that decides which names it serves. It may be unknown.
    pub fn lookup_of(&self, id: ModuleId) -> Option<Value> {
        let module = self.module(id);
        let lazy = module.summary.as_ref()?.lazy.as_ref();
        let bound = module.names.get(&Name::of("__getattr__"))?;
        lazy.is_none_or(|lazy| lazy.serves == Serves::Asked)
            .then(|| bound.value.clone())
    }

    /// Runs a `__getattr__` for a name. The inner error is the one with which it says that there is no such name.
    pub fn ask(
        &mut self,
        id: ModuleId,
        lookup: Callable,
        name: &str,
        place: Place,
    ) -> Imported<'a, Result<Value, ImportError<'a>>> {
        let mut arguments = Arguments::default();
        arguments.positional.push(Value::Text(name.into()));
        // One module's lookup may ask another's, and that the first again.
        if self.lookups > 2 {
            return Ok(Ok(Value::Unknown));
        }
        self.lookups += 1;
        let result = self.enter(lookup, arguments, place);
        self.lookups -= 1;
        let error = match result {
            Ok(value) => return Ok(Ok(value)),
            Err(error) => error,
        };
        let is_no = match &error.cause {
            ImportCause::Raised => error.imports == 0,
            ImportCause::NoModule { name: absent, .. } => {
                *absent == format!("{}.{name}", self.module(id).name)
            }
            ImportCause::NoAttribute { name: absent, .. } => absent == name && error.imports == 0,
            _ => false,
        };
        if is_no {
            Ok(Err(error))
        } else {
            Err(error.through(place.site))
        }
    }

    /// Whether a `__getattr__` has a `raise` of its own for a name, as NumPy's has for those that it removed.
    /// Such a name is not among those that the module makes.
    pub fn refuses(&mut self, id: ModuleId, lookup: Callable, name: &str, place: Place) -> bool {
        let mut raising_line = |name: &str| {
            let refusal = self
                .unsure(place, |walk, place| walk.ask(id, lookup, name, place))
                .ok()?
                .err()?;
            matches!(refusal.cause, ImportCause::Raised).then(|| refusal.trace[0].line)
        };
        raising_line(name).is_some_and(|line| raising_line(NONSENSE) != Some(line))
    }
}
