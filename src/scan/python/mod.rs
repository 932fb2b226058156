//! From a Python module's text to its summary. A module that has none is unknown: it may bind any name.

mod code;
mod condition;
mod control;
mod definitions;
mod effects;
mod lazy;
mod libraries;
mod parse;
mod programs;
mod rewiring;
mod summary;
mod survey;
mod syntax;
mod tables;
mod terms;
mod translate;
mod worker;

use itertools::Itertools;
use ruff_python_ast::{Expr, Stmt};

pub use code::{
    Attempt, Binds, Call, Choice, Class, Definition, Function, Handler, Imported, Inquiry,
    OpenedLibrary, Order, Raised, Receiver, Statement, Term, Usage,
};
pub use summary::{BadSyntax, Name, Serves, Summary, SyntaxFault, Trait, Traits, top_name};
pub use worker::{Summarised, Worker};

use self::summary::{PackageLocation, SortedNames};
use self::survey::Survey;
use self::translate::Translator;
use crate::base::path;

pub const MAX_MODULE: u64 = 1 << 20;
/// torch's list of its operators is over 1 MiB.
const MAX_STUB: u64 = 2 << 20;
/// The stack for a module that is nested as deeply as is allowed.
const PARSER_STACK: usize = 64 << 20;
/// Dropping a syntax tree recurses as deep as the tree is, and a whole module may be one expression.
const STACK_PER_BYTE: usize = 192;

/// Where a module lies, which decides how much of it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    /// In a site folder or a standard library.
    Installed,
    /// The same, but it finds the packages of an editable install.
    Finder,
    /// A `.pyi` file, of which only the names matter.
    Stub,
    /// Anywhere else: the team's own code.
    Own,
}

impl Whose {
    pub fn of(file: &str) -> Self {
        if path::name(file).starts_with("__editable__") {
            Self::Finder
        } else if file.ends_with(".pyi") {
            Self::Stub
        } else if file.contains("-packages/") || file.contains("/lib/python") {
            Self::Installed
        } else {
            Self::Own
        }
    }
}

/// Whether a file's name and size say that it should be summarised.
pub fn is_module(file: &str, size: u64) -> bool {
    let name = path::name(file);
    // The tests that packages ship are a tenth of all Python, and nothing imports them.
    let is_shipped_test = name.starts_with("test_") && Whose::of(file) == Whose::Installed;
    // A stub matters for a lazy package, or for an extension, and those have private names.
    let is_stub = name.starts_with('_')
        && name.ends_with(".pyi")
        && !file.contains("stubs/")
        && !file.contains("typeshed/");
    (name.ends_with(".py") && size <= MAX_MODULE && !is_shipped_test)
        || (is_stub && size <= MAX_STUB)
}

/// Whether a file that starts with `#!` is Python. pip writes one that first is shell where the path is long.
pub fn is_script(text: &[u8]) -> bool {
    let mut lines = text.split(|byte| *byte == b'\n');
    let first = lines.next().unwrap_or_default();
    memchr::memmem::find(first, b"python").is_some()
        || lines
            .next()
            .is_some_and(|line| line.starts_with(b"'''exec'"))
}

/// The summary of text that is no file, such as the argument of `python -c`.
pub fn summarise(text: &str, whose: Whose) -> Option<Summary> {
    if text.len() as u64 > MAX_MODULE {
        return None;
    }
    on_enough_stack(text, whose)
}

fn on_enough_stack(text: &str, whose: Whose) -> Option<Summary> {
    let stack = PARSER_STACK + text.len() * STACK_PER_BYTE;
    stacker::maybe_grow(stack, stack, || summary_of(text, whose))
}

fn summary_of(text: &str, whose: Whose) -> Option<Summary> {
    let parse::Parse { tree, bad_syntax } = parse::parse(text);
    let Some(parsed) = tree else {
        // A published module that does not parse is less likely than a fault of the parser's.
        let bad_syntax =
            bad_syntax.filter(|bad| whose == Whose::Own || bad.fault != SyntaxFault::Invalid);
        // An interpreter that does not refuse it may find any name in it.
        return bad_syntax.map(|_| Summary {
            bad_syntax,
            traits: Trait::MakesNames.into(),
            ..Summary::default()
        });
    };
    let body = &parsed.syntax().body;
    let survey = Survey::of(body);
    if survey.is_too_deep {
        return None;
    }
    let mut translator = Translator::new(text, &survey, whose);
    let mut statements = translator.block(body);
    translate::push_bind(
        &mut statements,
        survey.globals.iter().copied().sorted().map(Name::of),
    );
    let mut summary = Summary {
        bad_syntax,
        body: postcard::to_stdvec(&statements).ok()?.into(),
        lazy: translator.lazy.take(),
        traits: survey.traits,
        patches: survey.patches.iter().unique().cloned().collect(),
        ..Summary::default()
    };
    let is_bound_once = survey
        .body
        .bound
        .iter()
        .filter(|(_, name)| *name == "__all__")
        .count()
        == 1;
    if let Some(names) = translator
        .tables
        .0
        .get("__all__")
        .filter(|_names| is_bound_once)
    {
        summary.exports = Some(names.iter().map(|name| Name::of(name)).collect());
    }
    if let Some(lazy) = &mut summary.lazy {
        for block in std::mem::take(&mut translator.for_type_checkers) {
            lazy.declared.extend(translator.block(block));
        }
    }
    if whose == Whose::Finder {
        summary.locations = locations(body);
    }
    if survey.has_star
        && let Some(docstring) = body
            .first()
            .and_then(|first| syntax::string(&first.as_expr_stmt()?.value))
    {
        summary.documented = identifiers_in([docstring]);
    }
    if whose != Whose::Stub {
        summary.words = words(&survey, &summary, whose);
    }
    summary.functions = translator.functions.into();
    summary.definitions = translator.definitions;
    Some(summary)
}

/// The strings inside functions count only where those functions may make names or modules of them.
fn words(survey: &Survey<'_>, summary: &Summary, whose: Whose) -> SortedNames {
    let is_dynamic = summary.lazy.is_some()
        || [Trait::MakesModules, Trait::HooksImports]
            .into_iter()
            .any(|one| summary.traits.has(one))
        || [
            Trait::MakesListedNames,
            Trait::AddsNearFolder,
            Trait::AddsAnyFolder,
        ]
        .into_iter()
        .any(|one| survey.effects.has(one));
    let inner = if is_dynamic || whose == Whose::Own {
        &survey.inner_strings[..]
    } else {
        &[]
    };
    identifiers_in(survey.outer_strings.iter().chain(inner).copied())
}

fn identifiers_in<'t>(strings: impl IntoIterator<Item = &'t str>) -> SortedNames {
    let pieces = strings
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let identifiers = pieces.filter(|piece| piece.starts_with(|c: char| !c.is_ascii_digit()));
    SortedNames::new(identifiers.map(Name::of))
}

/// The `MAPPING` that setuptools writes into the finder of an editable install.
fn locations(body: &[Stmt]) -> Vec<PackageLocation> {
    let mut locations = Vec::new();
    for stmt in body {
        let (target, value) = match stmt {
            Stmt::Assign(assign) => (assign.targets.first(), Some(&assign.value)),
            Stmt::AnnAssign(assign) => (Some(&*assign.target), assign.value.as_ref()),
            _ => continue,
        };
        if target.and_then(syntax::identifier) == Some("MAPPING")
            && let Some(Expr::Dict(mapping)) = value.map(|value| &**value)
        {
            locations.extend(mapping.items.iter().filter_map(|item| {
                Some(PackageLocation {
                    package: syntax::string(item.key.as_ref()?)?.into(),
                    path: syntax::string(&item.value)?.into(),
                })
            }));
        }
    }
    locations
}
