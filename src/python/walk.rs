//! A Python process as it imports: finds each module, and runs it once.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracing::debug;

use super::Imports;
use super::excuses::{Excuse, Excuses};
use super::failure::{ImportCause, ImportError};
use super::finder::{self, Found, ModuleFile, StandardLibrary};
use super::lazy::Declarations;
use super::module::{Certainty, Module, ModuleId, ModuleKind, Progress, Provenance, Site};
use super::record::{Edge, NativeCode, NativeLoad};
use crate::container::{Container, Python, is_site};
use crate::gpu::Release;
use crate::image::{File, FileTree};

/// Imports, calls and blocks inside each other. Python itself gives up at about 200 imports.
const MAX_DEPTH: usize = 400;
/// One level takes less stack than this, even in a debug build, and the stack grows by the second amount.
const LEVEL_STACK: usize = 512 << 10;
const MORE_STACK: usize = 8 << 20;

pub type Imported<'a, T> = Result<T, ImportError<'a>>;

/// Whether an extension is one of many that were compiled from the Python files beside them, as pydantic 1's were.
fn is_in_compiled_package(extension: File<'_>) -> bool {
    const MANY: usize = 4;
    let folder = extension.parent();
    let has_source = |file: &File<'_>| {
        let stem = file.name().split('.').next().unwrap_or_default();
        file.name().ends_with(".so") && folder.get(&format!("{stem}.py")).is_some()
    };
    folder.children().filter(has_source).take(MANY).count() == MANY
}

pub struct Walk<'c, 'a> {
    pub container: &'c Container<'a>,
    pub python: &'c Python<'a>,
    pub files: &'a FileTree<'a>,
    pub standard: StandardLibrary<'a>,
    pub version: Option<[u8; 2]>,
    /// `sys.path`, less the standard library.
    pub search_path: Vec<File<'a>>,
    /// `sys.modules`.
    pub by_name: FxHashMap<String, ModuleId>,
    /// The module that runs as `__main__`.
    pub main: Option<String>,
    /// How many of the blocks that are running may not run, or may fail unnoticed.
    pub unsure_blocks: usize,
    pub depth: usize,
    pub call_depth: usize,
    /// How many calls of a module's `__getattr__` are running.
    pub lookups: usize,
    pub is_in_loop: bool,
    /// How often the running module has been taken to get something that may not be there.
    pub guesses: usize,
    pub frames: Vec<super::value::Frame>,
    /// How often something has been made that refers to a frame, which must then be kept.
    pub captures: usize,
    pub classes: Vec<super::value::ClassObject>,
    pub instances: Vec<super::value::Instance>,
    pub functions: FxHashMap<(ModuleId, u32), super::calls::Decoded>,
    /// The names in the docstring or the stubs of each module that the data describes; `None` if those are absent.
    pub descriptions: FxHashMap<ModuleId, Option<rustc_hash::FxHashSet<crate::scan::python::Name>>>,
    pub later: super::later::Later<'a>,
    pub excuses: Excuses<'a>,
    pub declarations: FxHashMap<ModuleId, Declarations<'a>>,
    pub done: Imports<'a>,
}

impl<'c, 'a> Walk<'c, 'a> {
    pub fn new(
        container: &'c Container<'a>,
        python: &'c Python<'a>,
        files: &'a FileTree<'a>,
    ) -> Self {
        let release = Release::leading(&python.version).filter(|release| release.0.len() > 1);
        Self {
            container,
            python,
            files,
            standard: StandardLibrary::new(python, files, container.data),
            version: release.map(|release| [release.field(0) as u8, release.field(1) as u8]),
            search_path: python.search_path.clone(),
            by_name: FxHashMap::default(),
            main: None,
            unsure_blocks: 0,
            depth: 0,
            call_depth: 0,
            lookups: 0,
            is_in_loop: false,
            guesses: 0,
            frames: Vec::new(),
            captures: 0,
            classes: Vec::new(),
            instances: Vec::new(),
            functions: FxHashMap::default(),
            descriptions: FxHashMap::default(),
            later: Default::default(),
            excuses: Excuses::new(python),
            declarations: FxHashMap::default(),
            done: Imports::default(),
        }
    }

    pub fn module(&self, id: ModuleId) -> &Module<'a> {
        &self.done.modules[id]
    }

    pub fn add(&mut self, module: Module<'a>) -> ModuleId {
        self.done.modules.push(module);
        self.done.modules.len() - 1
    }

    /// Does something one level further down; `None` if that is too deep.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = stacker::maybe_grow(LEVEL_STACK, MORE_STACK, || work(self));
        self.depth -= 1;
        Some(result)
    }

    /// Imports a module by its absolute name, and each package above it.
    pub fn import(&mut self, name: &str, site: Site) -> Imported<'a, ModuleId> {
        let mut ends = name.bytes().positions(|letter| letter == b'.');
        let mut end = ends.next().unwrap_or(name.len());
        let mut module = self.import_below(None, &name[..end], site)?;
        while end < name.len() {
            end = ends.next().unwrap_or(name.len());
            if self.module(module).kind == ModuleKind::Opaque {
                break;
            }
            module = self.import_below(Some(module), &name[..end], site)?;
        }
        Ok(module)
    }

    pub fn import_below(
        &mut self,
        parent: Option<ModuleId>,
        name: &str,
        site: Site,
    ) -> Imported<'a, ModuleId> {
        let id = match self.by_name.get(name) {
            Some(&id) => {
                // Python forgets a module that failed, and what was imported since may have mended it.
                let has_failed = matches!(self.module(id).progress, Progress::Failed(_));
                if has_failed && self.unsure_blocks == 0 {
                    self.run(id);
                }
                id
            }
            None => {
                let module = self.locate(parent, name, site)?;
                let id = self.add(module);
                self.by_name.insert(name.into(), id);
                self.run(id);
                id
            }
        };
        self.note_import(id, site);
        match &self.module(id).progress {
            Progress::Failed(error) => Err(error.clone().through(site)),
            Progress::Running | Progress::Done => Ok(id),
        }
    }

    pub fn note_import(&mut self, to: ModuleId, site: Site) {
        self.done.edges.push(Edge {
            site,
            to,
            unsure_blocks: self.unsure_blocks,
        });
        if site.certainty == Certainty::Certain {
            self.done.modules[site.by].sure_imports.push(to);
        }
    }

    /// Whether a package has a submodule, on disk or already made.
    pub fn has_submodule(&self, parent: ModuleId, name: &str) -> bool {
        finder::find(self.python, &self.module(parent).folders, name).is_some()
    }

    fn locate(
        &mut self,
        parent: Option<ModuleId>,
        name: &str,
        site: Site,
    ) -> Imported<'a, Module<'a>> {
        let last = name.rsplit('.').next().unwrap_or(name);
        let found = match parent {
            Some(parent) => finder::find(self.python, &self.module(parent).folders, last)
                .map(|found| self.submodule(name, found, parent)),
            None => self.top_level(name).or_else(|| self.in_added_folder(name)),
        };
        if let Some(module) = found {
            return Ok(module);
        }
        let doubt = match self.excuse(parent, name, site) {
            Excuse::Made => {
                return Ok(Module::new(name, ModuleKind::Opaque, Provenance::Installed));
            }
            Excuse::MayArrive(why) => {
                debug!("{name} is not in the image, but {why}");
                self.note_excused(name, &why, site);
                return Ok(Module::new(name, ModuleKind::Opaque, Provenance::Installed));
            }
            Excuse::Doubtful(doubt) => Some(Box::new(doubt)),
            Excuse::None => None,
        };
        let name = name.into();
        Err(ImportError {
            doubt,
            ..ImportError::new(ImportCause::NoModule { name, parent }, site)
        })
    }

    pub fn top_level(&self, name: &str) -> Option<Module<'a>> {
        let on_path = finder::find(self.python, &self.search_path, name);
        let standard = finder::find(self.python, &self.standard.folders, name);
        let is_built_in = standard.is_none() && self.standard.may_hold(name);
        let opaque = || Module::new(name, ModuleKind::Opaque, Provenance::Standard);
        match (on_path, standard) {
            // Which of the two wins depends on what the interpreter imported as it started.
            (Some(Found::Code(own)), Some(Found::Code(_))) if !is_site(own.holder) => {
                Some(opaque())
            }
            (_, Some(Found::Code(code))) => Some(self.made_of(name, code, Provenance::Standard)),
            (Some(Found::Code(code)), _) if !is_built_in || name.starts_with('_') => {
                Some(self.outermost(name, code))
            }
            _ if is_built_in => Some(opaque()),
            (namespace, _) => self.editable(name).or_else(|| match namespace? {
                Found::Namespace(folders) => Some(Self::namespace(name, folders)),
                Found::Code(_) => None,
            }),
        }
    }

    /// A package that the finder of an editable install maps to a folder or a file.
    fn editable(&self, name: &str) -> Option<Module<'a>> {
        let location = *self.python.editable.get(name)?;
        Some(
            match finder::find(
                self.python,
                &[location.parent()],
                location.name().trim_end_matches(".py"),
            )? {
                Found::Code(code) => self.outermost(name, code),
                Found::Namespace(folders) => Self::namespace(name, folders),
            },
        )
    }

    fn namespace(name: &str, folders: Vec<File<'a>>) -> Module<'a> {
        Module {
            folders,
            ..Module::new(name, ModuleKind::Namespace, Provenance::Installed)
        }
    }

    fn submodule(&self, name: &str, found: Found<'a>, parent: ModuleId) -> Module<'a> {
        let parent = self.module(parent);
        let module = match found {
            Found::Code(code) if parent.root.is_none() => return self.outermost(name, code),
            Found::Code(code) => self.made_of(name, code, parent.provenance),
            Found::Namespace(folders) => Self::namespace(name, folders),
        };
        Module {
            root: parent.root,
            package: parent.package,
            provenance: parent.provenance,
            ..module
        }
    }

    /// A module that lies in no regular package.
    fn outermost(&self, name: &str, code: ModuleFile<'a>) -> Module<'a> {
        let mut site = code.holder;
        for _ in name.matches('.') {
            site = site.parent();
        }
        let container = self.container;
        let owner = container.image.owner(code.file);
        // A system's package manager may own the files of a distribution that lists none.
        let named = || container.distributions.named_like(name, site);
        let package = owner.filter(|owner| owner.is_python()).or_else(named);
        let provenance = if package.is_some() || is_site(site) {
            Provenance::Installed
        } else {
            Provenance::Own
        };
        Module {
            package,
            ..self.made_of(name, code, provenance)
        }
    }

    fn made_of(&self, name: &str, code: ModuleFile<'a>, provenance: Provenance) -> Module<'a> {
        let summary = code.source.and_then(File::summary).map(Rc::new);
        let kind = match (&code.extension, &summary) {
            (Some(_), _) => ModuleKind::Extension,
            (None, Some(_)) => ModuleKind::Source,
            (None, None) => ModuleKind::Opaque,
        };
        // What stands beside an extension is its source only if it does more than load that extension.
        let is_loader = |source: File<'_>| source.size() < 1000;
        let has_own_source = |source: File<'_>| {
            source
                .parent()
                .get(&format!("{}x", source.name()))
                .is_some()
        };
        let is_stand_in = kind == ModuleKind::Extension
            && code
                .source
                .is_some_and(|source| is_loader(source) || has_own_source(source));
        Module {
            file: Some(code.file),
            extension: code.extension,
            root: Some(code.folder.unwrap_or(code.file)),
            folders: Vec::from_iter(code.folder),
            summary: if is_stand_in { None } else { summary },
            ..Module::new(name, kind, provenance)
        }
    }

    /// Runs a module's top level, and notes how that ends.
    pub fn run(&mut self, id: ModuleId) {
        let site = Site {
            module: id,
            by: id,
            line: 0,
            certainty: Certainty::Certain,
        };
        self.done.modules[id].progress = Progress::Running;
        self.done.modules[id].unsure_blocks = self.unsure_blocks;
        // What the importer was in the middle of is nothing to this module.
        let outer = (
            self.guesses,
            std::mem::take(&mut self.call_depth),
            std::mem::take(&mut self.lookups),
            std::mem::take(&mut self.is_in_loop),
        );
        let result = self
            .load_extension(site)
            .and_then(|()| self.run_source(site));
        (self.guesses, self.call_depth, self.lookups, self.is_in_loop) = outer;
        self.done.modules[id].progress = match result {
            Ok(()) => Progress::Done,
            Err(error) => Progress::Failed(ImportError {
                imports: error.imports + 1,
                calls: 0,
                package_calls: 0,
                ..error
            }),
        };
    }

    fn load_extension(&mut self, site: Site) -> Imported<'a, ()> {
        let Some(path) = self.module(site.module).extension.clone() else {
            return Ok(());
        };
        self.done.native.push(NativeLoad {
            site,
            code: NativeCode::Extension(path),
        });
        self.check_numpy(site)
    }

    fn run_source(&mut self, site: Site) -> Imported<'a, ()> {
        use crate::scan::python::{Trait, Traits};
        let id = site.module;
        let module = self.module(id);
        let Some(summary) = module.summary.clone() else {
            if let (Provenance::Own, None, Some(file)) =
                (module.provenance, &module.extension, module.file)
            {
                self.note_unread(&file.path(), super::entry::why_unread(file), site);
            }
            return Ok(());
        };
        if let Some(bad) = summary.bad_syntax
            && self
                .version
                .is_some_and(|own| (bad.since..bad.until).contains(&own))
            && module.extension.is_none()
            && !self.is_replaceable(id)
        {
            return Err(ImportError::new(
                ImportCause::Syntax(bad),
                site.at(bad.line),
            ));
        }
        // Cython takes `import cython` and its like out. A lone file beside an extension is mostly a fallback for PyPy.
        let may_differ = module.extension.is_some()
            && (summary.traits.has(Trait::IsForCython)
                || !module.file.is_some_and(is_in_compiled_package));
        let traits = if self.has_dead_finder(&summary) {
            summary
                .traits
                .without(Traits::from(Trait::HooksImports).with(Trait::MakesModules))
        } else {
            summary.traits
        };
        self.activate(id, traits, None);
        self.excuses.note_patches(&self.done.modules[id], &summary);
        let place = super::value::Place::at_top(site);
        let body = summary.body();
        if self.module(id).names.is_empty() {
            self.done.modules[id].names = super::execute::room_for(&body);
        }
        if may_differ {
            self.done.modules[id].has_unknown_names = true;
            self.perhaps(&body, place);
            return Ok(());
        }
        self.block(&body, place)?;
        self.enforce_requirements(site)
    }

    /// Whether a module's import hook has only the method that this Python no longer calls.
    pub fn has_dead_finder(&self, summary: &crate::scan::python::Summary) -> bool {
        summary.traits.has(crate::scan::python::Trait::HasOldFinder)
            && self.version >= Some([3, 12])
    }
}
