//! Finds a module's file in a list of folders, as Python's path finder does.

use rustc_hash::FxHashSet;

use crate::base::path;
use crate::container::Python;
use crate::data::Data;
use crate::gpu::Release;
use crate::image::{File, FileTree};
use crate::scan::Import;

/// What a name leads to on disk.
pub enum Found<'a> {
    Code(ModuleFile<'a>),
    Namespace(Vec<File<'a>>),
}

pub struct ModuleFile<'a> {
    /// The folder of the path that holds it.
    pub holder: File<'a>,
    /// Its own folder, if it is a package.
    pub folder: Option<File<'a>>,
    pub file: File<'a>,
    /// An extension's path as it is opened.
    pub extension: Option<String>,
    /// The file itself, or the source that an extension was compiled from.
    pub source: Option<File<'a>>,
}

pub fn find<'a>(python: &Python<'a>, folders: &[File<'a>], name: &str) -> Option<Found<'a>> {
    let mut portions = Vec::new();
    for &holder in folders {
        let folder = holder.get(name).filter(|folder| folder.is_dir());
        let package = folder.and_then(|folder| code_in(python, folder, "__init__"));
        if let Some(code) = package {
            return Some(Found::Code(ModuleFile {
                holder,
                folder,
                ..code
            }));
        }
        if let Some(code) = code_in(python, holder, name) {
            return Some(Found::Code(code));
        }
        portions.extend(folder);
    }
    (!portions.is_empty()).then_some(Found::Namespace(portions))
}

fn code_in<'a>(python: &Python<'a>, holder: File<'a>, name: &str) -> Option<ModuleFile<'a>> {
    let start = super::module::joined(name, "");
    let mut extension = None;
    let mut source = None;
    let mut compiled = None;
    for entry in holder.children_starting(&start) {
        let Some(file) = entry.follow().filter(|file| !file.is_dir()) else {
            continue;
        };
        match &entry.name()[start.len()..] {
            "py" => source = Some(file),
            "pyc" => compiled = Some(file),
            ending if is_extension_ending(ending) && python.can_import(entry.name()) => {
                extension = Some((path::join(&holder.path(), entry.name()), file));
            }
            _ => {}
        }
    }
    let (extension, binary) = extension.unzip();
    Some(ModuleFile {
        holder,
        folder: None,
        file: binary.or(source).or(compiled)?,
        extension,
        source,
    })
}

fn is_extension_ending(ending: &str) -> bool {
    ending == "so"
        || (ending.ends_with(".so")
            && (ending.starts_with("abi3") || ending.starts_with("cpython-")))
}

/// An interpreter's standard library.
pub struct StandardLibrary<'a> {
    /// Empty if its files are not all there to be read.
    pub folders: Vec<File<'a>>,
    listed: FxHashSet<&'a str>,
    /// The interpreter's binaries, if they show which modules are built in.
    binaries: Vec<File<'a>>,
}

fn has_module(binary: File<'_>, name: &str) -> bool {
    let symbol = format!("PyInit_{name}");
    let wanted = Import::new(&symbol, None, true);
    binary
        .elf()
        .is_some_and(|elf| elf.symbols.provides(&wanted))
}

impl<'a> StandardLibrary<'a> {
    pub fn new(python: &Python<'a>, files: &'a FileTree<'a>, data: &'a Data) -> Self {
        let release = Release::leading(&python.version);
        let mut listed = FxHashSet::default();
        for row in &data.python.standard_modules {
            if release
                .as_ref()
                .is_none_or(|own| row.versions.contains(own))
            {
                listed.extend(row.names.split_whitespace());
            }
        }
        let pattern = format!("{}/lib*/python{}", python.base, python.version);
        let whole = files.glob(&format!("{pattern}/encodings/__init__.py"));
        let mut folders = Vec::new();
        if !whole.is_empty() {
            let paths = [
                files.glob(&pattern),
                files.glob(&format!("{pattern}/lib-dynload")),
            ];
            folders.extend(paths.iter().flatten().filter_map(|path| files.get(path)));
        }
        let needed = python.executable.and_then(File::elf).into_iter();
        let shared = needed
            .flat_map(|elf| &elf.needed)
            .filter(|name| name.starts_with("libpython"))
            .flat_map(|name| files.libraries_named(name))
            .filter_map(File::follow);
        let mut binaries: Vec<File<'a>> = python.executable.into_iter().chain(shared).collect();
        binaries.retain(|binary| has_module(*binary, "posix"));
        Self {
            folders,
            listed,
            binaries,
        }
    }

    /// Whether a module that has no file may be there all the same.
    pub fn may_hold(&self, name: &str) -> bool {
        // The interpreter sets these up itself, and has no `PyInit_` function for them.
        const CORE: [&str; 10] = [
            "sys",
            "builtins",
            "marshal",
            "_imp",
            "_warnings",
            "_string",
            "__main__",
            "zipimport",
            "_frozen_importlib",
            "_frozen_importlib_external",
        ];
        if self.folders.is_empty() {
            return self.listed.contains(name);
        }
        if self.binaries.is_empty() {
            return self.listed.contains(name) || name.starts_with('_');
        }
        CORE.contains(&name) || self.binaries.iter().any(|binary| has_module(*binary, name))
    }
}
