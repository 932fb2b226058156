//! A module's code, cut down to what decides which names and modules it reaches. Strings are kept only as hashes,
//! unless they name a module or an attribute.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::summary::{Name, Traits};

#[derive(Debug, Serialize, Deserialize)]
pub enum Statement {
    Import {
        line: u32,
        module: CompactString,
        binds: Binds,
    },
    From {
        line: u32,
        /// It starts with a dot for each level of a relative import.
        module: CompactString,
        names: Vec<Imported>,
    },
    Star {
        line: u32,
        module: CompactString,
    },
    /// It binds these to values that are not known.
    Bind(Vec<Name>),
    Assign(Name, Term),
    Store(Box<Store>),
    Evaluate(Term),
    /// These names stand in the signature of a function that the team's own code hands to a method, as it does a route.
    Route {
        line: u32,
        names: Vec<Term>,
    },
    /// It does something that cannot be followed exactly.
    Effect(Traits),
    /// The team's own code adds a folder that it spells out to `sys.path`.
    AddFolder {
        path: String,
        is_first: bool,
    },
    Open(LibraryOpen),
    /// The team's own code starts another program.
    Run {
        line: u32,
        /// The program's name, and that with its first argument. It is empty if the command is not spelled out.
        command: Vec<Name>,
    },
    Raise {
        line: u32,
        class: Raised,
    },
    /// Also a clean exit, after which nothing more runs either.
    Return(Term),
    If(Box<Choice>),
    Try(Box<Attempt>),
    /// A loop over strings that are spelled out.
    Each {
        variable: Name,
        values: Vec<Term>,
        body: Vec<Statement>,
    },
    /// Statements that may not run, or may run several times.
    Maybe(Vec<Statement>),
    /// Statements whose failure is survived.
    Suppressed(Vec<Statement>),
}

impl Statement {
    pub fn store(of: Term, name: Option<Name>, value: Term) -> Self {
        Self::Store(Box::new(Store { of, name, value }))
    }

    /// The blocks of statements inside it.
    pub fn blocks(&self) -> Vec<&[Self]> {
        match self {
            Self::If(choice) => vec![&choice.then, &choice.otherwise],
            Self::Try(attempt) => {
                let handlers = attempt.handlers.iter().map(|handler| &handler.body[..]);
                [&attempt.body[..], &attempt.otherwise]
                    .into_iter()
                    .chain(handlers)
                    .collect()
            }
            Self::Each { body, .. } | Self::Maybe(body) | Self::Suppressed(body) => vec![body],
            _ => Vec::new(),
        }
    }
}

/// It sets an attribute; any, if there is no name.
#[derive(Debug, Serialize, Deserialize)]
pub struct Store {
    pub of: Term,
    pub name: Option<Name>,
    pub value: Term,
}

/// An `if`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Choice {
    pub test: Term,
    /// By its words, the test asks whether something is installed.
    pub is_about_presence: bool,
    pub then: Vec<Statement>,
    pub otherwise: Vec<Statement>,
}

/// A `try`, less its `finally`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub body: Vec<Statement>,
    pub handlers: Vec<Handler>,
    pub otherwise: Vec<Statement>,
    /// The body only imports, reads names and binds constants, so nothing else in it can fail.
    pub is_plain: bool,
}

/// An `except` clause.
#[derive(Debug, Serialize, Deserialize)]
pub struct Handler {
    /// The names of the classes. It is empty for a bare `except`.
    pub catches: Vec<Name>,
    /// If it fails on every path, this is one `Raise`.
    pub body: Vec<Statement>,
}

impl Handler {
    pub fn always_fails(&self) -> bool {
        matches!(self.body[..], [Statement::Raise { .. }])
    }
}

/// What a `raise` raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Raised {
    /// The exception that is being handled.
    Again,
    Class(Name),
    Unknown,
}

/// What `import a.b` binds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Binds {
    /// `a`.
    Top,
    Alias(Name),
}

/// One name of a `from` statement.
#[derive(Debug, Serialize, Deserialize)]
pub struct Imported {
    pub name: CompactString,
    pub alias: Option<Name>,
}

impl Imported {
    pub fn bound(&self) -> Name {
        self.alias.unwrap_or_else(|| Name::of(&self.name))
    }
}

/// An expression.
#[derive(Debug, Default, Serialize, Deserialize)]
pub enum Term {
    #[default]
    Unknown,
    None,
    Bool(bool),
    /// A string, by its hash.
    Word(Name),
    /// A string that names a module or an attribute, or is a piece of such a name.
    Text(CompactString),
    /// Strings that are joined.
    Join(Vec<Term>),
    /// A collection that never changes, and that has exactly these keys.
    Table(Vec<Name>),
    /// A collection whose keys are all among the module's words.
    Words,
    Global(Name),
    /// A variable of the function or class that lies this many scopes further out.
    Local {
        hops: u8,
        name: Name,
    },
    /// `__name__`.
    ModuleName,
    /// `globals()`.
    Namespace,
    Super,
    /// `__name__ == "__main__"`.
    IsMain,
    /// Python's major and minor version stand in this order to the given ones.
    Version(Order, Vec<u8>),
    Attribute {
        line: u32,
        of: Box<Term>,
        /// Joined by dots.
        names: CompactString,
    },
    Call(Box<Call>),
    Ask {
        line: u32,
        question: Inquiry,
        operands: Box<[Term; 2]>,
    },
    Not(Box<Term>),
    /// `and`.
    All(Vec<Term>),
    /// `or`.
    Any(Vec<Term>),
    /// `b if a else c`.
    Either(Box<[Term; 3]>),
    /// These are evaluated, and make a value that is not known.
    Several(Vec<Term>),
    /// The same for a statement.
    Perform(Box<Statement>),
    Function(Definition),
    Class(Box<Class>),
    /// `(name := value)`. Only the expression has the value; the name is bound to an unknown.
    Named(Name, Box<Term>),
}

impl Term {
    /// Whether evaluating it can neither fail nor do anything.
    pub fn is_inert(&self) -> bool {
        match self {
            Self::Join(parts) | Self::All(parts) | Self::Any(parts) | Self::Several(parts) => {
                parts.iter().all(Self::is_inert)
            }
            Self::Not(term) => term.is_inert(),
            Self::Either(parts) => parts.iter().all(Self::is_inert),
            Self::Ask {
                question: Inquiry::Equal | Inquiry::Contains,
                operands,
                ..
            } => operands.iter().all(Self::is_inert),
            Self::Attribute { .. }
            | Self::Call(_)
            | Self::Ask { .. }
            | Self::Perform(_)
            | Self::Named(..)
            | Self::Class(_) => false,
            _ => true,
        }
    }

    /// Whether its value rests on nothing but the interpreter and how the module is run.
    pub fn is_static(&self) -> bool {
        match self {
            Self::Bool(_) | Self::IsMain | Self::Version(..) | Self::Unknown => true,
            Self::Not(term) => term.is_static(),
            Self::All(parts) | Self::Any(parts) => parts.iter().all(Self::is_static),
            _ => false,
        }
    }
}

/// An operator or a built-in function with up to two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inquiry {
    /// `a == b`, or `a is b`.
    Equal,
    /// `b in a`.
    Contains,
    /// `a[b]`.
    Item,
    /// `a.get(b)`.
    Get,
    HasAttribute,
    GetAttribute,
    /// `exec(a)`, in the team's own code.
    Exec,
    /// `importlib.import_module(a, b)`.
    ImportModule,
    /// `__import__(a)`.
    ImportTop,
    /// `importlib.util.find_spec(a)`.
    FindSpec,
}

/// How one version compares with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Less,
    Equal,
    Greater,
}

/// A call, or the use of a decorator.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub line: u32,
    pub callee: Term,
    /// Those before any `*rest`.
    pub positional: Vec<Term>,
    pub keywords: Vec<(CompactString, Term)>,
    /// What is passed as `*rest` or `**rest`, and what follows the first.
    pub rest: Vec<Term>,
    /// It is given `cache=True`.
    pub is_caching: bool,
    /// A module's top level gives it `__name__`, with which it may fill the module or replace it.
    pub is_told_module: bool,
}

/// How a dotted name is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Value,
    Call,
    /// A call with `cache=True`.
    CachingCall,
    /// It stands in the signature of a route.
    InRoute,
}

/// A `def`. Few functions are ever called, so each stays encoded until it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// Where its [`Function`] starts in the summary's `functions`.
    pub offset: u32,
    /// What it may do, itself or through the rest of its module.
    pub effects: Traits,
    pub receiver: Receiver,
}

/// What a function gets as its first argument when it is looked up through a class or an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    Instance,
    Class,
    Nothing,
}

/// A function's parameters and body.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// With each, its default if that is a constant.
    pub parameters: Vec<(Name, Term)>,
    /// How many of the first of them can be given by position.
    pub positional: u8,
    /// It has `**rest`.
    pub takes_any_keyword: bool,
    /// The name of that, if no keyword is ever taken out of it.
    pub forwards: Option<Name>,
    /// `None` if it was not kept.
    pub body: Option<Vec<Statement>>,
    /// It is a generator or a coroutine, so a call does not run it.
    pub is_deferred: bool,
    /// It calls nothing.
    pub is_leaf: bool,
    /// It gives the module that its first argument names, if that is installed.
    pub gives_module: bool,
}

/// A `class` statement, less its decorators.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Class {
    pub bases: Vec<Term>,
    pub body: Vec<Statement>,
    /// What any of its methods may do.
    pub effects: Traits,
    /// A metaclass or a decorator may change its methods.
    pub is_open: bool,
    /// It is known that its instances cannot be hashed.
    pub is_unhashable: bool,
    /// For a dataclass, the fields whose default is the result of a call, with their lines.
    pub made_defaults: Vec<(Name, u32)>,
}

/// A call of ctypes or of a framework's `load_library`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryOpen {
    pub line: u32,
    pub library: OpenedLibrary,
}

/// What is known of the library that is opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum OpenedLibrary {
    /// The loader is given this name or path.
    Named(String),
    /// The path is computed, and these patterns of file names stand near the call.
    Computed(Vec<String>),
}
