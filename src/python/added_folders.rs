//! The folders that code adds to `sys.path`, and which modules they may bring.

use std::cell::{OnceCell, RefCell};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::excuses::Excuse;
use super::finder;
use super::module::{Module, ModuleId, Provenance};
use super::walk::Walk;
use crate::base::path;
use crate::container::is_site;
use crate::image::File;
use crate::scan::python::{Trait, top_name};

/// How far below a package a module is taken to add a folder.
const MAX_VENDOR_DEPTH: usize = 4;

/// The results of searches through many folders.
#[derive(Default)]
pub struct Offers<'a> {
    /// The name of each module that some folder of the image would offer, were it on the path.
    anywhere: OnceCell<FxHashSet<&'a str>>,
    /// The same for a package's folder and those in it.
    below: RefCell<FxHashMap<File<'a>, FxHashSet<&'a str>>>,
    /// The packages near each module that adds a folder.
    near: RefCell<FxHashMap<ModuleId, Vec<File<'a>>>>,
}

/// The name that an entry of a folder would be imported by.
pub fn module_name<'a>(entry: File<'a>) -> Option<&'a str> {
    let stem = top_name(entry.name());
    let ending = entry.name().get(stem.len() + 1..).unwrap_or_default();
    let holds_code = |inner: File<'_>| {
        inner.name().ends_with(".py") || (inner.is_dir() && inner.get("__init__.py").is_some())
    };
    let is_module = match ending {
        "" => entry.children().any(holds_code),
        _ => {
            ending == "py"
                || ending == "so"
                || (ending.ends_with(".so") && ending.contains("cpython"))
        }
    };
    is_module.then_some(stem)
}

fn adds_folder(module: &Module<'_>) -> bool {
    module.provenance != Provenance::Standard
        && (module.has(Trait::AddsNearFolder) || module.has(Trait::AddsAnyFolder))
}

/// Whether a module's words may name a folder.
fn names_folder(module: &Module<'_>, folder: File<'_>) -> bool {
    folder
        .name()
        .split(['-', '.'])
        .all(|piece| piece.starts_with(|c: char| c.is_ascii_digit()) || module.mentions(piece))
}

fn collect_offers<'a>(folder: File<'a>, depth: usize, names: &mut FxHashSet<&'a str>) {
    names.extend(folder.children().filter_map(module_name));
    for inner in folder
        .children()
        .filter(|inner| inner.is_dir() && depth < MAX_VENDOR_DEPTH)
    {
        collect_offers(inner, depth + 1, names);
    }
}

impl<'a> Walk<'_, 'a> {
    /// Adds a folder that the team's own code spells out.
    pub fn add_folder(&mut self, written: &str, is_first: bool) {
        let absolute = path::clean(&path::join(&self.container.launch.cwd, written));
        if let Some(folder) = self.files.get(&absolute).filter(|folder| folder.is_dir()) {
            self.search_path
                .insert(if is_first { 0 } else { self.search_path.len() }, folder);
        }
        self.excuses.given_folders.push(absolute);
    }

    /// A module in the folder that the team's own code must mean by a path that it computes: the only one with such
    /// a module that lies above that code, or that the code names.
    pub fn in_added_folder(&mut self, name: &str) -> Option<Module<'a>> {
        let adders = self
            .rewiring()
            .filter(|module| module.provenance == Provenance::Own && adds_folder(module))
            .collect_vec();
        if adders.is_empty() || !self.lies_anywhere(name) {
            return None;
        }
        let is_meant = |folder: File<'a>| {
            let place = folder.path();
            let is_above = |adder: &Module<'a>| {
                adder
                    .file
                    .is_some_and(|file| path::below(&file.path(), &place).is_some())
            };
            place == self.container.launch.cwd
                || adders
                    .iter()
                    .any(|adder| is_above(adder) || names_folder(adder, folder))
        };
        let holders = self
            .files
            .folders_outside_packages()
            .into_iter()
            .filter(|folder| {
                let is_code = matches!(
                    finder::find(self.python, &[*folder], name),
                    Some(finder::Found::Code(_))
                );
                (is_code || folder.get(name).and_then(module_name).is_some())
                    && !is_site(*folder)
                    && is_meant(*folder)
            });
        let folder = holders.exactly_one().ok()?;
        self.search_path.push(folder);
        self.top_level(name)
    }

    /// The excuse that a folder which a module has added to `sys.path` holds a top-level module.
    pub fn may_be_added(&self, name: &str) -> Option<Excuse> {
        for &id in &self.excuses.rewiring {
            let module = self.module(id);
            if !adds_folder(module) {
                continue;
            }
            let is_near = self.is_offered_near(id, name);
            if is_near && module.provenance == Provenance::Installed {
                return Some(Excuse::Made);
            }
            let is_unbounded = module.has(Trait::AddsAnyFolder)
                || module.provenance == Provenance::Own
                || module.root.is_none();
            if is_near || (is_unbounded && self.lies_anywhere(name)) {
                return Some(Excuse::MayArrive(format!(
                    "{} adds a folder to the import path that may hold it",
                    module.label()
                )));
            }
        }
        None
    }

    /// Whether a name is that of a module in the folders of a module's own package, or of those beside it that it names.
    /// pkg_resources, for one, adds `setuptools/_vendor`.
    fn is_offered_near(&self, id: ModuleId, name: &str) -> bool {
        let module = self.module(id);
        let Some(root) = module.root else {
            return false;
        };
        let offers = &self.excuses.offers;
        let (mut near, mut below) = (offers.near.borrow_mut(), offers.below.borrow_mut());
        let folders = near.entry(id).or_insert_with(|| {
            let beside = root
                .parent()
                .children()
                .filter(|other| other.is_dir() && names_folder(module, *other));
            beside.chain([root]).collect()
        });
        folders.iter().any(|folder| {
            let names = below.entry(*folder).or_insert_with(|| {
                let mut names = FxHashSet::default();
                collect_offers(*folder, 0, &mut names);
                names
            });
            names.contains(name)
        })
    }

    pub fn lies_anywhere(&self, name: &str) -> bool {
        let names = self.excuses.offers.anywhere.get_or_init(|| {
            let folders = self.files.folders_outside_packages().into_iter();
            folders
                .flat_map(File::children)
                .filter_map(module_name)
                .collect()
        });
        names.contains(name)
    }
}
