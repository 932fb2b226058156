//! Looks a name up in a module: among those that it binds, takes from others, or serves on demand.

use rustc_hash::FxHashSet;

use super::execute::each_bound;
use super::failure::{ImportCause, ImportError};
use super::module::{ModuleId, ModuleKind, Progress, Provenance, joined};
use super::value::{Binding, Place, Value};
use super::walk::{Imported, Walk};
use crate::base::path;
use crate::image::File;
use crate::scan::python::{Name, Trait};

/// Every module has these.
const MODULE_ATTRIBUTES: [&str; 13] = [
    "__annotations__",
    "__builtins__",
    "__cached__",
    "__class__",
    "__dict__",
    "__dir__",
    "__doc__",
    "__file__",
    "__loader__",
    "__name__",
    "__package__",
    "__path__",
    "__spec__",
];
/// How many stars a name is followed through for its value.
const MAX_STAR_HOPS: usize = 8;

/// One search for a name through a module and its stars.
struct Search {
    name: Name,
    seen: FxHashSet<ModuleId>,
    /// The names that are made in ways which cannot be read are known from elsewhere.
    is_described: bool,
}

impl<'a> Walk<'_, 'a> {
    /// What a module has itself bound a name to.
    pub fn global(&self, id: ModuleId, name: Name) -> Option<Binding> {
        let module = self.module(id);
        let mut binding = module.names.get(&name)?.clone();
        let may_be_changed = match binding.value {
            Value::Unknown | Value::Module(_) => false,
            _ => {
                (binding.value.is_constant() && module.makes_names())
                    || self.excuses.is_set_by_others(&module.name, name)
            }
        };
        if may_be_changed {
            binding.value = Value::Unknown;
        }
        Some(binding)
    }

    /// What a name is bound to that a module is known to get by a star.
    pub fn starred(&self, mut id: ModuleId, name: Name) -> Option<Binding> {
        for _ in 0..MAX_STAR_HOPS {
            let module = self.module(id);
            if module.has_unknown_names || module.has_unsure_star {
                return None;
            }
            // The last star that may bring it decides.
            id = *module.stars.iter().rfind(|source| {
                let source = self.module(**source);
                match source.exports() {
                    Some(exports) => exports.contains(&name),
                    None => {
                        source.names.contains_key(&name)
                            || !source.stars.is_empty()
                            || source.summary.is_none()
                            || source.makes_names()
                    }
                }
            })?;
            // With an `__all__` that is computed, a name of the module may be left out.
            let source = self.module(id);
            if source.exports().is_none() && source.names.contains_key(&Name::of("__all__")) {
                return None;
            }
            if let Some(binding) = self.global(id, name) {
                return Some(binding);
            }
        }
        None
    }

    /// `from module import name`.
    pub fn import_name(
        &mut self,
        module: ModuleId,
        name: &str,
        place: Place,
    ) -> Imported<'a, Binding> {
        if let Some(found) = self.bound_or_served(module, name, place)? {
            return Ok(found);
        }
        let site = place.site;
        if self.has_submodule(module, name) || self.has_lost_extension(module, name) {
            let dotted = joined(&self.module(module).name, name);
            let submodule = self.import_below(Some(module), &dotted, site)?;
            let is_sure = !self.module(submodule).may_raise
                && self.module(submodule).kind != ModuleKind::Opaque;
            return Ok(Binding {
                is_sure,
                ..Value::Module(submodule).into()
            });
        }
        match self.last_resort(module, name, place)? {
            Some(found) => Ok(found),
            None if self.may_have_submodule(module, name, site) => Ok(Binding::default()),
            None => Err(ImportError::new(
                ImportCause::NoName {
                    module,
                    name: name.into(),
                },
                site,
            )),
        }
    }

    /// `module.name`.
    pub fn read_attribute(
        &mut self,
        module: ModuleId,
        name: &str,
        place: Place,
    ) -> Imported<'a, Binding> {
        if let Some(found) = self.bound_or_served(module, name, place)? {
            return Ok(found);
        }
        let dotted = joined(&self.module(module).name, name);
        if let Some(&submodule) = self.by_name.get(&dotted) {
            let may_be_hidden =
                !self.module(module).stars.is_empty() && self.may_have_bound(module, name);
            // It may have been imported by code that is only possible.
            let value = if may_be_hidden {
                Value::Unknown
            } else {
                Value::Module(submodule)
            };
            return Ok(Binding {
                value,
                ..Binding::default()
            });
        }
        // Whatever was not followed may have imported a submodule.
        if self.has_submodule(module, name) {
            let Some(Value::Function(lookup)) = self.lookup_of(module) else {
                return Ok(Binding::default());
            };
            let served = self.unsure(place, |walk, place| walk.ask(module, lookup, name, place));
            return Ok(Binding {
                value: served.ok().and_then(Result::ok).unwrap_or_default(),
                ..Binding::default()
            });
        }
        let missing = || {
            ImportError::new(
                ImportCause::NoAttribute {
                    module,
                    name: name.into(),
                },
                place.site,
            )
        };
        self.last_resort(module, name, place)?.ok_or_else(missing)
    }

    fn bound_or_served(
        &mut self,
        id: ModuleId,
        name: &str,
        place: Place,
    ) -> Imported<'a, Option<Binding>> {
        if self.module(id).has(Trait::ReplacesItself) {
            return Ok(Some(Binding::default()));
        }
        let hash = Name::of(name);
        // A star leaves private names out, unless `__all__` lists them. Those are found later, with no value.
        let bound = self.global(id, hash).or_else(|| {
            self.starred(id, hash)
                .filter(|_binding| !name.starts_with('_'))
        });
        if bound.is_some() {
            return Ok(bound);
        }
        let served = self.nested(|walk| walk.serve(id, name, place));
        served.unwrap_or(Ok(Some(Binding::default())))
    }

    /// Whether a reader is of the same package as a module. A package is released as a whole, so what seems to be
    /// missing inside it is made in some way.
    pub fn is_inside(&self, id: ModuleId, reader: ModuleId) -> bool {
        let (module, reader) = (self.module(id), self.module(reader));
        let is_standard =
            (module.provenance, reader.provenance) == (Provenance::Standard, Provenance::Standard);
        reader.provenance != Provenance::Own && (module.root == reader.root || is_standard)
    }

    /// Looks for a name that a module is not seen to bind. `None` if it is known not to have it.
    fn last_resort(
        &mut self,
        id: ModuleId,
        name: &str,
        place: Place,
    ) -> Imported<'a, Option<Binding>> {
        let unknown = Ok(Some(Binding::default()));
        let module = self.module(id);
        let dotted = joined(&module.name, name);
        if self.is_inside(id, place.site.module)
            || MODULE_ATTRIBUTES.contains(&name)
            || self.container.data.python.made_names.matches(&dotted)
            || self.excuses.is_set_by_others(&module.name, Name::of(name))
            || self.excuses.is_set_by_others(&module.name, Name::of("*"))
        {
            return unknown;
        }
        let may_be_bound = self.may_have_bound(id, name) || self.may_declare(id, Name::of(name));
        match self.lookup_of(id) {
            Some(Value::Function(lookup)) if may_be_bound => {
                if !self.refuses(id, lookup, name, place) {
                    return unknown;
                }
            }
            Some(Value::Function(lookup)) => {
                if let Ok(value) = self.ask(id, lookup, name, place)? {
                    return Ok(Some(Binding {
                        value,
                        ..Binding::default()
                    }));
                }
            }
            None if !may_be_bound => {}
            _ => return unknown,
        }
        let Some(why) = self.may_be_replaced(id) else {
            return Ok(None);
        };
        self.note_excused(&dotted, &why, place.site);
        unknown
    }

    /// Whether a name may be in a module's `__dict__`.
    pub fn may_have_bound(&mut self, id: ModuleId, name: &str) -> bool {
        let described = if name.starts_with('_') {
            None
        } else {
            self.is_described(id, Name::of(name))
        };
        let mut search = Search {
            name: Name::of(name),
            seen: FxHashSet::default(),
            is_described: described.is_some(),
        };
        described == Some(true) || self.may_bind(id, &mut search)
    }

    /// Whether a module's docstring or stubs have a name, if the data says that they have all which cannot be read.
    fn is_described(&mut self, id: ModuleId, name: Name) -> Option<bool> {
        let module = &self.done.modules[id];
        let row = self
            .container
            .data
            .python
            .described
            .iter()
            .find(|row| row.modules.contains(&module.name))?;
        if row.versions.admits(module.package?.version.as_ref()) != Some(true) {
            return None;
        }
        let names = self.descriptions.entry(id).or_insert_with(|| {
            let mut names: FxHashSet<Name> = row.also.iter().map(|name| Name::of(name)).collect();
            if row.stubs.is_empty() {
                let documented = &module.summary.as_ref()?.documented;
                names.extend(Some(documented).filter(|words| !words.is_empty())?.iter());
            }
            for stub in &row.stubs {
                let summary = module.folders.first()?.get(stub)?.summary()?;
                each_bound(&summary.body(), &mut |name| names.extend([name]));
            }
            Some(names)
        });
        Some(names.as_ref()?.contains(&name))
    }

    fn may_bind(&mut self, id: ModuleId, search: &mut Search) -> bool {
        if !search.seen.insert(id) {
            return false;
        }
        let module = self.module(id);
        let Some(summary) = &module.summary else {
            return module.kind != ModuleKind::Namespace && !search.is_described;
        };
        let is_open = module.has_unknown_names
            || module.has(Trait::MakesNames)
            || module.has(Trait::ReplacesItself);
        // A module that lists a name in `__all__` makes it in some way, unless it is lazy and only serves it.
        let is_listed = (summary.lazy.is_none()
            && summary
                .exports
                .as_ref()
                .is_some_and(|exports| exports.contains(&search.name)))
            || (module.has(Trait::MakesListedNames) && summary.mentions(search.name));
        if (is_open && !search.is_described)
            || is_listed
            || !matches!(module.progress, Progress::Done)
            || module.names.contains_key(&search.name)
        {
            return true;
        }
        module
            .stars
            .clone()
            .into_iter()
            .any(|source| self.nested(|walk| walk.may_export(source, search)) != Some(false))
    }

    /// Whether `from module import *` may bind a name.
    fn may_export(&mut self, id: ModuleId, search: &mut Search) -> bool {
        let module = self.module(id);
        if let Some(exports) = module.exports() {
            return exports.contains(&search.name);
        }
        // A computed `__all__` may name a submodule, or what the module serves on demand.
        let is_lazy = module
            .summary
            .as_ref()
            .is_some_and(|own| own.lazy.is_some());
        let lists_unknown = self.lookup_of(id).is_some()
            && module.names.contains_key(&Name::of("__all__"))
            && !search.is_described;
        let mut entries = module.folders.iter().flat_map(|folder| folder.children());
        let stem = |entry: File<'a>| entry.name().split('.').next().unwrap_or_default();
        lists_unknown
            || entries.any(|entry| Name::of(stem(entry)) == search.name)
            || self.may_bind(id, search)
            || (is_lazy && self.may_declare(id, search.name))
    }

    /// Whether a package's list of files has an extension by this name, which is gone or is for another Python.
    fn has_lost_extension(&self, id: ModuleId, name: &str) -> bool {
        let module = self.module(id);
        let Some(package) = module.package.filter(|_package| !module.folders.is_empty()) else {
            return false;
        };
        // A name that is computed, or that a star brings, is found before any file.
        if module.makes_names() || !module.stars.is_empty() {
            return false;
        }
        package.listed.iter().any(|listed| {
            let (folder, file) = listed.path.rsplit_once('/').unwrap_or_default();
            let is_tagged = file.contains(".cpython-") || file.contains(".abi3.");
            file.split('.').next() == Some(name)
                && path::is_library(file)
                && is_tagged
                && folder.split('/').eq(module.name.split('.'))
        })
    }
}
