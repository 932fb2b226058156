//! What a scan keeps of a Python module: names, and the order in which they are used. Never source text.

use bytes::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::code::{Definition, Function, Statement};
use crate::base::pieces;

/// A hash of an identifier. A collision can only make a name seem present.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name([u8; 4]);

impl Name {
    pub fn of(identifier: &str) -> Self {
        Self((xxh3_64(identifier.as_bytes()) as u32).to_le_bytes())
    }
}

/// Names in order. They stay where they lie in a stored summary, since few are ever looked at.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SortedNames(#[serde(deserialize_with = "crate::base::stored::in_place")] Bytes);

impl SortedNames {
    pub fn new(names: impl Iterator<Item = Name>) -> Self {
        let sorted = names.sorted_unstable().dedup();
        Self(sorted.flat_map(|name| name.0).collect())
    }

    pub fn contains(&self, name: Name) -> bool {
        self.0.as_chunks().0.binary_search(&name.0).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = Name> {
        self.0.as_chunks().0.iter().copied().map(Name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The first part of a dotted name.
pub fn top_name(dotted: &str) -> &str {
    pieces(dotted, b'.').next().unwrap_or(dotted)
}

/// One module.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub bad_syntax: Option<BadSyntax>,
    /// What importing it does, as postcard writes it. That is run once, and takes ten times the room while it is decoded.
    #[serde(deserialize_with = "crate::base::stored::in_place")]
    pub(super) body: Bytes,
    /// Each [`Function`], as postcard writes it.
    #[serde(deserialize_with = "crate::base::stored::in_place")]
    pub functions: Bytes,
    /// Its functions and methods, other than tests. They are listed only for a module outside a site folder.
    pub definitions: Vec<Definition>,
    /// `__all__`, if that is spelled out and never changed.
    pub exports: Option<Vec<Name>>,
    /// The identifiers inside its short strings. In a module that makes names, any of them may become one.
    pub words: SortedNames,
    /// Those in its docstring, if it takes every name from other modules.
    pub documented: SortedNames,
    /// Those that hold whichever of its lines run. Others are in its statements.
    pub traits: Traits,
    /// What it sets on other modules: `numpy.float`, or `numpy.*` for a name that is computed.
    pub patches: Vec<String>,
    pub lazy: Option<Lazy>,
    /// For the finder of an editable install, where each package lies.
    pub locations: Vec<PackageLocation>,
}

impl Summary {
    pub fn mentions(&self, word: Name) -> bool {
        self.words.contains(word)
    }

    pub fn body(&self) -> Vec<Statement> {
        postcard::from_bytes(&self.body).unwrap_or_default()
    }

    pub fn function(&self, definition: Definition) -> Option<Function> {
        postcard::from_bytes(self.functions.get(definition.offset as usize..)?).ok()
    }
}

/// Text that some versions of Python do not compile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BadSyntax {
    pub line: u32,
    pub fault: SyntaxFault,
    /// The first version that refuses it.
    pub since: [u8; 2],
    /// The first later one that takes it, or may.
    pub until: [u8; 2],
}

/// Why text is not compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyntaxFault {
    Invalid,
    TooNew,
    /// The file is what Git LFS leaves in a checkout that has not fetched it.
    LfsPointer,
}

/// Something that a module does, and that cannot be followed exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// It binds names that are computed, as with `globals().update(...)`.
    MakesNames,
    /// It binds names that are among its words, as in a loop over a list of them.
    MakesListedNames,
    /// It binds names in the module that calls it.
    FillsCaller,
    /// It puts another object in its own place in `sys.modules`.
    ReplacesItself,
    ChangesPackagePath,
    /// It adds a folder to `sys.path` that it works out from its own place.
    AddsNearFolder,
    /// It adds some other folder to `sys.path`.
    AddsAnyFolder,
    /// It adds to `sys.modules`.
    MakesModules,
    /// It adds a finder to the import system.
    HooksImports,
    /// That finder has only `find_module`, which Python 3.12 no longer calls.
    HasOldFinder,
    /// It gets at modules by their names, or at its callers' frames.
    ReachesModules,
    /// It starts other programs, and names pip as one.
    RunsInstaller,
    /// It unpacks an archive, or writes a file that it names as Python's.
    WritesCode,
    /// Somewhere it does that, or starts a program.
    MayWriteCode,
    /// It imports `cython`, which the compiler provides.
    IsForCython,
    /// It takes in the folders of its name from all of the import path, with `pkgutil.extend_path`.
    JoinsPortions,
}

/// A set of traits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traits(u16);

impl Traits {
    pub fn has(self, wanted: Trait) -> bool {
        self.0 & Self::from(wanted).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, more: impl Into<Self>) -> Self {
        Self(self.0 | more.into().0)
    }

    pub fn without(self, fewer: impl Into<Self>) -> Self {
        Self(self.0 & !fewer.into().0)
    }
}

impl From<Trait> for Traits {
    fn from(one: Trait) -> Self {
        Self(1 << one as u16)
    }
}

/// A package of an editable install, and its folder or file.
#[derive(Debug, Serialize, Deserialize)]
pub struct PackageLocation {
    pub package: String,
    pub path: String,
}

/// How a module answers for names that it has not bound: with `__getattr__`, or an object in its place.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lazy {
    pub serves: Serves,
    /// It may hand out a stand-in where the import that it makes fails.
    pub is_tolerant: bool,
    /// The imports that it shows to type checkers in place of the lazy ones.
    pub declared: Vec<Statement>,
}

/// Which names a lazy module has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Serves {
    /// Only what it mentions or declares.
    Listed,
    /// Only what the `.pyi` file beside it declares.
    Stub,
    /// Those for which its `__getattr__` does not raise.
    Asked,
    /// Those that it declares, if it declares any, and otherwise any.
    Declared,
    Anything,
}
