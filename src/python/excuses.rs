//! The reasons why a module or a name that the image lacks may be there at run time.

use super::added_folders::module_name;
use super::module::{Module, ModuleId, ModuleKind, Provenance, Site};
use super::walk::Walk;
use crate::base::{Doubt, path};
use crate::container::Python;
use crate::image::File;
use crate::scan::python::{Name, Summary, Trait};

/// A package of at most this many entries that makes modules is only an alias for another.
const MAX_ALIAS_ENTRIES: usize = 3;

pub enum Excuse {
    /// An installed package that makes modules spells out this one.
    Made,
    /// It may well be there, for this reason, so the imports go on.
    MayArrive(String),
    /// It is likely to be missing.
    Doubtful(Doubt),
    None,
}

pub struct Excuses<'a> {
    /// The modules that have run, and that change how imports work.
    pub rewiring: Vec<ModuleId>,
    /// For each name that a module sets on others, those others.
    patches: rustc_hash::FxHashMap<Name, Vec<String>>,
    /// The entries of the import path that were asked for, whether or not they exist.
    pub given_folders: Vec<String>,
    /// The import path is also set in a way that is not read.
    pub is_configured: bool,
    /// The last line at which the team's own code did something that may bring modules.
    pub installing: Option<Site>,
    /// The modules up to this one ran as the interpreter started.
    pub start_up: ModuleId,
    pub offers: super::added_folders::Offers<'a>,
}

impl Excuses<'_> {
    pub fn new(python: &Python<'_>) -> Self {
        Self {
            rewiring: Vec::new(),
            patches: Default::default(),
            given_folders: python.given_folders.clone(),
            is_configured: false,
            installing: None,
            start_up: 0,
            offers: Default::default(),
        }
    }

    pub fn note_patches(&mut self, patcher: &Module<'_>, summary: &Summary) {
        for (target, name) in summary
            .patches
            .iter()
            .filter_map(|patch| patch.rsplit_once('.'))
        {
            self.patches
                .entry(Name::of(name))
                .or_default()
                .extend(patcher.resolve(target).map(String::from));
        }
    }

    /// Whether a module that has run sets this name on another. `*` stands for a name that is computed.
    pub fn is_set_by_others(&self, module: &str, name: Name) -> bool {
        self.patches
            .get(&name)
            .is_some_and(|patched| patched.iter().any(|one| one == module))
    }
}

impl<'a> Walk<'_, 'a> {
    /// Has some traits of a module count from now on. `caller` is the line that runs the code which has them.
    pub fn activate(
        &mut self,
        id: ModuleId,
        traits: crate::scan::python::Traits,
        caller: Option<Site>,
    ) {
        if traits.is_empty() {
            return;
        }
        if traits.has(Trait::JoinsPortions) {
            self.join_portions(id);
        }
        let module = &mut self.done.modules[id];
        module.traits = module.traits.with(traits);
        let rewires = [
            Trait::MakesModules,
            Trait::HooksImports,
            Trait::AddsNearFolder,
            Trait::AddsAnyFolder,
            Trait::RunsInstaller,
            Trait::WritesCode,
        ];
        if rewires.into_iter().any(|one| traits.has(one)) && !self.excuses.rewiring.contains(&id) {
            self.excuses.rewiring.push(id);
        }
        if let Some(caller) = caller.filter(|_caller| {
            traits.has(Trait::FillsCaller) && module.provenance != Provenance::Standard
        }) {
            self.activate(caller.by, Trait::MakesNames.into(), None);
        }
    }
    /// Gives a package the other folders of its name, which are beside its parent's or on the import path.
    fn join_portions(&mut self, id: ModuleId) {
        let name = self.module(id).name.clone();
        let (holders, last) = match name.rsplit_once('.') {
            Some((parent, last)) => (
                self.by_name
                    .get(parent)
                    .map(|parent| self.module(*parent).folders.clone())
                    .unwrap_or_default(),
                last,
            ),
            None => (self.search_path.clone(), name.as_str()),
        };
        let folders = &mut self.done.modules[id].folders;
        for portion in holders.iter().filter_map(|holder| holder.get(last)) {
            if portion.is_dir() && !folders.contains(&portion) {
                folders.push(portion);
            }
        }
    }

    pub fn excuse(&self, parent: Option<ModuleId>, name: &str, site: Site) -> Excuse {
        let last = name.rsplit('.').next().unwrap_or(name);
        let excuse = match parent {
            Some(parent) => self.may_lie_below(parent, last),
            None => self.may_lie_elsewhere(name, site),
        };
        excuse
            .or_else(|| self.may_be_replaced(site.module).map(Excuse::MayArrive))
            .or_else(|| {
                self.doubt_about_absence(parent, name, site)
                    .map(Excuse::Doubtful)
            })
            .unwrap_or(Excuse::None)
    }

    /// Notes that something which the image lacks was let pass. Only the team's own imports are worth a question.
    pub fn note_excused(&mut self, name: &str, why: &str, site: Site) {
        if self.module(site.module).provenance == Provenance::Own {
            let importer = self.done.label(site);
            let why = format!("{importer} imports {name}, which the image lacks, but {why}");
            let next = "put it in the image, or accept this in the config";
            self.done.doubts.push((site, Doubt::new(name, why, next)));
        }
    }

    /// Notes that the team's own code starts a program, which may bring modules unless it is known to be harmless.
    pub fn note_program(&mut self, command: &[Name], site: Site) {
        let mut harmless = self.container.data.python.harmless_programs.iter();
        if !harmless.any(|known| command.contains(&Name::of(known))) {
            self.excuses.installing = Some(site);
        }
    }

    /// The same for a function that it uses.
    pub fn note_call(&mut self, name: &str, site: Site) {
        if name.starts_with("runpy.run_") {
            self.note_computed_code(name, site);
        }
        if self.container.data.python.module_makers.matches(name) {
            self.excuses.installing = Some(site);
        }
    }

    pub fn rewiring(&self) -> impl Iterator<Item = &Module<'a>> {
        self.excuses.rewiring.iter().map(|id| self.module(*id))
    }

    /// What has run so far that may have installed anything.
    fn may_have_installed(&self) -> Option<String> {
        if let Some(install) = &self.container.launch.last_install {
            return Some(format!("{install}, which may bring it"));
        }
        let mut installers = self.rewiring().filter(|module| {
            module.provenance == Provenance::Own
                && (module.has(Trait::RunsInstaller) || module.has(Trait::WritesCode))
        });
        let place = match self.excuses.installing {
            Some(site) => self.done.label(site),
            None => installers.next()?.label(),
        };
        Some(format!("{place} runs something that may bring it"))
    }

    /// The excuse that a module which has run registers modules, and spells out each of these words.
    fn may_register(&self, words: &[&str]) -> Option<Excuse> {
        let maker = self.rewiring().find(|module| {
            let makes = module.has(Trait::MakesModules) || module.has(Trait::HooksImports);
            makes && words.iter().all(|word| module.mentions(word))
        })?;
        Some(match maker.provenance {
            Provenance::Own => Excuse::MayArrive(format!("{} may make it", maker.label())),
            _ => Excuse::Made,
        })
    }

    /// Whether `from package import name` may get a submodule that has no file.
    pub fn may_have_submodule(&mut self, parent: ModuleId, name: &str, site: Site) -> bool {
        // Most names are no modules, so a finder counts here only if it spells the name out.
        let Some(excuse) = self.may_make_submodule(
            parent,
            name,
            &[Trait::ReplacesItself, Trait::ChangesPackagePath],
        ) else {
            return false;
        };
        if let Excuse::MayArrive(why) = excuse {
            self.note_excused(&format!("{}.{name}", self.module(parent).name), &why, site);
        }
        true
    }

    /// Why a package may have a submodule that it has no file for. With one of `open_traits`, it may have any.
    fn may_make_submodule(
        &self,
        parent: ModuleId,
        name: &str,
        open_traits: &[Trait],
    ) -> Option<Excuse> {
        let package = self.module(parent);
        let mut line = Vec::new();
        let mut above = Some(package.name.as_str());
        while let Some(name) = above {
            line.extend(self.by_name.get(name).map(|id| self.module(*id)));
            above = name.rsplit_once('.').map(|(outer, _)| outer);
        }
        let is_alias = |module: &Module<'_>| {
            let entries = module.folders.iter().flat_map(|folder| folder.children());
            module.has(Trait::MakesModules) && entries.count() <= MAX_ALIAS_ENTRIES
        };
        let rewires = |module: &&Module<'_>| {
            open_traits.iter().any(|one| module.has(*one)) || is_alias(module)
        };
        // A finder that is added as the interpreter starts may take over a whole package.
        let takes_over = |id: &ModuleId| {
            let module = self.module(*id);
            *id < self.excuses.start_up
                && module.has(Trait::HooksImports)
                && module.provenance != Provenance::Standard
                && module.mentions(package.top_name())
        };
        // A package's own finder may serve all that lies below a subpackage that it names.
        let registers = |module: &Module<'_>| {
            let mut subpackages = package.name.split('.').skip(1);
            let finds_any =
                open_traits.contains(&Trait::HooksImports) && module.mentions(package.top_name());
            let finds = module.has(Trait::HooksImports)
                && (finds_any
                    || module.mentions(name)
                    || subpackages.any(|part| module.mentions(part)));
            let makes = module.has(Trait::MakesModules) && module.mentions(name);
            module.top_name() == package.top_name() && (finds || makes)
        };
        if self.rewiring().any(registers) || self.excuses.rewiring.iter().any(takes_over) {
            return Some(Excuse::Made);
        }
        if (!package.folders.is_empty() && line.iter().any(rewires))
            || self
                .excuses
                .is_set_by_others(&package.name, Name::of("__path__"))
        {
            return Some(Excuse::MayArrive(format!(
                "{} changes where its modules are found",
                package.name
            )));
        }
        let mut folders = package.folders.iter();
        folders
            .find_map(|folder| self.may_arrive_in(*folder, name))
            .map(Excuse::MayArrive)
    }

    fn may_lie_below(&self, parent: ModuleId, name: &str) -> Option<Excuse> {
        let package = self.module(parent);
        let is_unread = package.summary.is_none() && package.kind != ModuleKind::Namespace;
        // A plain module has submodules only if something makes them.
        let is_dynamic_module = package.folders.is_empty()
            && (package.has(Trait::MakesModules)
                || package.has(Trait::HooksImports)
                || package.has(Trait::ReplacesItself)
                || package.has(Trait::ChangesPackagePath));
        // An extension may register a module anywhere in its own package.
        let has_dead_finder = package
            .summary
            .as_ref()
            .is_some_and(|own| self.has_dead_finder(own));
        let is_bound = package.names.contains_key(&Name::of(name)) && !has_dead_finder;
        if is_bound {
            return Some(Excuse::Made);
        }
        let made = self.may_register(&[name, package.top_name()]).or_else(|| {
            self.may_make_submodule(
                parent,
                name,
                &[
                    Trait::ReplacesItself,
                    Trait::HooksImports,
                    Trait::ChangesPackagePath,
                ],
            )
        });
        if made.is_some() {
            return made;
        }
        if is_unread || is_dynamic_module {
            return Some(Excuse::MayArrive(format!("{} may make it", package.name)));
        }
        let is_outermost_namespace =
            package.kind == ModuleKind::Namespace && package.root.is_none();
        self.may_be_added(package.top_name())
            .filter(|_excuse| is_outermost_namespace)
    }

    fn may_lie_elsewhere(&self, name: &str, site: Site) -> Option<Excuse> {
        let is_own = self.module(site.module).provenance == Provenance::Own;
        let adds_any = |module: &Module<'_>| {
            module.provenance == Provenance::Own && module.has(Trait::AddsAnyFolder)
        };
        let may_hold = |folder: &String| match self.files.get(folder) {
            Some(archive) if !archive.is_dir() => true,
            _ if is_own && self.is_in_volume(folder) => true,
            None if self.container.launch.changes.touches(folder)
                || self.container.launch.writer_of(folder).is_some() =>
            {
                true
            }
            found => {
                let is_working_folder = *folder == self.container.launch.cwd;
                let is_command = self.module(site.module).kind == ModuleKind::Command;
                let is_vacant = found.is_none_or(|folder| folder.children().next().is_none());
                let mut emptied = self.container.config.empty_volumes();
                let stays_vacant = emptied.any(|volume| path::below(folder, volume).is_some());
                is_own && is_vacant && !stays_vacant && (is_command || !is_working_folder)
            }
        };
        if let Some(excuse) = self
            .may_register(&[name])
            .or_else(|| self.may_be_added(name))
        {
            return Some(excuse);
        }
        let why = if is_own && self.excuses.is_configured {
            "the runner's configuration may add to the import path".to_owned()
        } else if is_own && let Some(module) = self.rewiring().find(|module| adds_any(module)) {
            format!("{} adds a folder to the import path", module.label())
        } else if let Some(folder) = self
            .excuses
            .given_folders
            .iter()
            .find(|folder| may_hold(folder))
        {
            format!("{folder} is on the import path, and what it will hold is not known")
        } else {
            let mut folders = self
                .search_path
                .iter()
                .filter(|folder| is_own || self.python.sites.contains(folder));
            folders.find_map(|folder| self.may_arrive_in(*folder, name))?
        };
        Some(Excuse::MayArrive(why))
    }

    pub fn is_in_volume(&self, file: &str) -> bool {
        let mut volumes = self.container.config.filled_volumes();
        volumes.any(|volume| path::below(file, volume).is_some())
    }

    /// How a volume, or what the entry script writes, may bring a module into a folder.
    fn may_arrive_in(&self, folder: File<'a>, name: &str) -> Option<String> {
        let folder_path = folder.path();
        let place = path::join(&folder_path, name);
        let files = [format!("{place}.py"), place];
        let changes = &self.container.launch.changes;
        let is_vacant = folder.children().next().is_none() && !self.search_path.contains(&folder);
        if is_vacant || files.iter().any(|file| self.is_in_volume(file)) {
            return Some(format!("a volume may bring it into {folder_path}"));
        }
        if let Some(writer) = files
            .iter()
            .find_map(|file| self.container.launch.writer_of(file))
        {
            return Some(format!("{writer}, which may write it into {folder_path}"));
        }
        files
            .iter()
            .any(|file| changes.touches(file))
            .then(|| format!("the entry script may write it into {folder_path}"))
    }

    /// Whether a volume or the entry script may put another file in the place of a module's.
    pub fn is_replaceable(&self, id: ModuleId) -> bool {
        let file = self.module(id).file.map(File::path);
        file.is_some_and(|file| {
            let launch = &self.container.launch;
            self.is_in_volume(&file)
                || launch.changes.touches(&file)
                || launch.writer_of(&file).is_some()
        })
    }

    /// Why a module's file may be another at run time.
    pub fn may_be_replaced(&self, id: ModuleId) -> Option<String> {
        if self.is_replaceable(id) {
            return Some(format!(
                "{} may be another file at run time",
                self.module(id).label()
            ));
        }
        self.may_have_installed()
    }

    fn doubt_about_absence(
        &self,
        parent: Option<ModuleId>,
        name: &str,
        site: Site,
    ) -> Option<Doubt> {
        let launch = &self.container.launch;
        let importer = self.module(site.module);
        let is_own = importer.provenance == Provenance::Own;
        if let Some(change) = &launch.last_change
            && is_own
        {
            let why = format!("{change}, which may make {name}");
            return Some(Doubt::new(name, why, "make it when the image is built"));
        }
        if parent.is_some() {
            return None;
        }
        if let Some(doubt) = launch.doubt_about(&["PYTHONPATH"]) {
            return Some(doubt.clone());
        }
        // Nobody mounts a well-known package, or code that the image holds elsewhere.
        let data = self.container.data;
        let is_known = data.framework_of(name).is_some()
            || data
                .python
                .runners
                .iter()
                .any(|runner| runner.names.matches(name));
        if importer.kind == ModuleKind::Command && (is_known || self.lies_anywhere(name)) {
            return None;
        }
        let holds_code = |folder: &String| {
            let entries = self.files.get(folder).into_iter().flat_map(File::children);
            folder != "/" && entries.filter_map(module_name).next().is_some()
        };
        let mut folders = self.excuses.given_folders.iter();
        let bare = folders.find(|folder| {
            let is_entry =
                importer.kind == ModuleKind::Command && importer.summary.is_none() && is_own;
            let counts = is_entry || self.is_in_volume(folder);
            counts && (**folder != launch.cwd || is_own) && !holds_code(folder)
        })?;
        let why =
            format!("{bare} is on the import path and holds no code, so a volume may bring {name}");
        Some(Doubt::new(
            name,
            why,
            "declare the volume with VOLUME, or copy the code into the image",
        ))
    }
}
