//! What is known of the things that Python code handles, and of where it stands as it runs.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::module::{Certainty, ModuleId, Site};
use crate::scan::python::{Definition, Name, Traits};

/// Places in the walk's lists.
pub type FrameId = usize;
pub type ClassId = usize;
pub type InstanceId = usize;

pub type Names = FxHashMap<Name, Binding>;

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Unknown,
    None,
    Bool(bool),
    /// Something that counts as true, or as false, and of which no more is known.
    Truth(bool),
    /// A string, by its hash.
    Word(Name),
    Text(Rc<str>),
    Table(Rc<[Name]>),
    /// A collection whose keys are among the words of this module.
    Words(ModuleId),
    Module(ModuleId),
    /// A module's `__dict__`.
    Namespace(ModuleId),
    Function(Callable),
    Method(Rc<BoundMethod>),
    Class(ClassId),
    Instance(InstanceId),
    /// `super()` in a method of this class, with the method's first argument.
    Super(ClassId, Rc<Value>),
    /// `**rest`, with some of the keywords in it.
    Keywords(Rc<[Keyword]>),
}

impl Value {
    pub fn method(function: Callable, receiver: Self) -> Self {
        Self::Method(Rc::new(BoundMethod { function, receiver }))
    }

    /// The function that a call of it runs.
    pub fn function(&self) -> Option<Callable> {
        match self {
            Self::Function(function) => Some(*function),
            Self::Method(method) => Some(method.function),
            _ => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::None => Some(false),
            Self::Bool(truth) | Self::Truth(truth) => Some(*truth),
            Self::Word(_) | Self::Text(_) => Some(self.hash() != Some(Name::of(""))),
            Self::Module(_) | Self::Function(_) | Self::Method(..) => Some(true),
            _ => None,
        }
    }

    /// The hash of a string.
    pub fn hash(&self) -> Option<Name> {
        match self {
            Self::Word(hash) => Some(*hash),
            Self::Text(text) => Some(Name::of(text)),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(
            self,
            Self::None | Self::Bool(_) | Self::Word(_) | Self::Text(_)
        )
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Unknown | Self::Truth(false), _) | (_, Self::Unknown | Self::Truth(false)) => {
                None
            }
            (Self::None, _) | (_, Self::None) => Some(self == other),
            (Self::Bool(ours), Self::Bool(theirs)) => Some(ours == theirs),
            _ => Some(self.hash()? == other.hash()?),
        }
    }
}

impl From<Option<bool>> for Value {
    fn from(answer: Option<bool>) -> Self {
        answer.map_or(Self::Unknown, Self::Bool)
    }
}

/// A value, with what is known of the name that it goes by.
#[derive(Clone, Default)]
pub struct Binding {
    pub value: Value,
    /// Its full name, if it was imported from a module.
    pub dotted: Option<Rc<str>>,
    /// The statement that bound the name was sure to run.
    pub is_sure: bool,
}

impl From<Value> for Binding {
    fn from(value: Value) -> Self {
        Self {
            value,
            dotted: None,
            is_sure: true,
        }
    }
}

/// A function, and where it was defined. There is one in most bindings, so it is kept small.
#[derive(Clone, Copy, PartialEq)]
pub struct Callable {
    pub module: ModuleId,
    pub definition: Definition,
    /// The frame in which its `def` ran.
    frame: Option<u32>,
}

impl Callable {
    pub fn new(definition: Definition, place: Place) -> Self {
        Self {
            module: place.site.module,
            definition,
            frame: place.frame.map(|frame| frame as u32),
        }
    }

    pub fn frame(self) -> Option<FrameId> {
        self.frame.map(|frame| frame as FrameId)
    }
}

/// A function with its first argument.
#[derive(PartialEq)]
pub struct BoundMethod {
    pub function: Callable,
    pub receiver: Value,
}

/// An argument that is given by its name.
#[derive(Clone, PartialEq)]
pub struct Keyword {
    pub name: Rc<str>,
    pub value: Value,
    /// The call that spells it out. Others may have passed it on since.
    pub written_at: Site,
}

/// The variables of one call, or of one class's body.
#[derive(Default)]
pub struct Frame {
    pub names: Names,
    /// The call of the function that its code lies in.
    pub outer: Option<FrameId>,
    /// The class whose body it is, or whose method runs in it.
    pub class: Option<ClassId>,
    /// For a method, its first argument.
    pub receiver: Value,
    pub is_call: bool,
}

/// A class that has been defined.
pub struct ClassObject {
    pub module: ModuleId,
    /// Its body's.
    pub frame: FrameId,
    /// Itself and its bases, in the order in which attributes are looked up.
    pub lineage: Vec<ClassId>,
    pub effects: Traits,
    /// Something that was not followed may have changed it, or one of its bases is not known.
    pub is_open: bool,
    pub is_unhashable: bool,
}

/// An instance of such a class.
pub struct Instance {
    pub class: ClassId,
    pub attributes: FxHashMap<Name, Value>,
    /// While its constructor runs, how many unsure blocks lie around that. Later, anything may change it.
    pub built_at: Option<usize>,
}

/// Where a statement runs.
#[derive(Clone, Copy)]
pub struct Place {
    pub site: Site,
    /// `None` at a module's top level.
    pub frame: Option<FrameId>,
    /// It runs whenever its function or module does, so what it binds replaces what was there.
    pub is_sure: bool,
    /// The code around it provides for a module that is absent.
    pub is_guarded: bool,
}

impl Place {
    pub fn at_top(site: Site) -> Self {
        Self {
            site,
            frame: None,
            is_sure: true,
            is_guarded: false,
        }
    }

    pub fn at(self, line: u32) -> Self {
        Self {
            site: self.site.at(line),
            ..self
        }
    }

    /// The same, once its being reached rests on a flag.
    ///
    /// A flag often says that an optional import has worked. That import may yet fail for want of a library, which
    /// only the loader will show. So a missing name here is an error, but what is loaded here is only possible.
    pub fn provisional(self) -> Self {
        Self {
            site: Site {
                certainty: Certainty::Possible,
                ..self.site
            },
            ..self
        }
    }
}

/// How a block ends, short of an error.
pub enum Flow {
    Next,
    /// It goes on, but only because of a flag.
    Provisional,
    MayHaveLeft,
    Returned(Value),
}
