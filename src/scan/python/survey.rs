//! One pass over a whole module, functions included, for what the order of its statements cannot show.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    ExceptHandler, Expr, InterpolatedStringElement, Pattern, Stmt, StmtClassDef, StmtFunctionDef,
    StmtImport, StmtImportFrom, StringLiteral,
};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Effects;
use super::summary::{Trait, Traits, top_name};
use super::syntax::{identifier, is_attribute};

/// Deeper code is not written by hand.
const MAX_DEPTH: usize = 300;
/// A longer string is no name.
const MAX_WORD: usize = 200;

/// What is known of the body of a module, a class or a function.
#[derive(Default)]
pub struct Body<'t> {
    /// The names that it binds, in the order of the text.
    pub bound: Vec<(TextSize, &'t str)>,
    /// It imports a module or opens a library.
    pub loads_code: bool,
    pub has_call: bool,
    pub has_yield: bool,
}

/// How a collection is changed after it is made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    /// It gains only strings that are spelled out.
    Literal,
    Any,
}

#[derive(Default)]
pub struct Survey<'t> {
    /// What each name that an import binds stands for. A relative one starts with dots.
    pub imported: FxHashMap<&'t str, String>,
    pub has_star: bool,
    /// The names that functions declare global.
    pub globals: FxHashSet<&'t str>,
    /// Those, and others that are bound where the statements do not show it. Their values are never known.
    pub volatile: FxHashSet<&'t str>,
    pub mutated: FxHashMap<&'t str, Mutation>,
    /// The one that is being visited, and in the end the module's.
    pub body: Body<'t>,
    /// That of each function and class, by where its name stands.
    pub bodies: FxHashMap<TextSize, Body<'t>>,
    pub traits: Traits,
    pub effects: Effects,
    /// What is set on other modules, as `Summary::patches` has it.
    pub patches: Vec<String>,
    /// The short strings outside functions, and those inside.
    pub outer_strings: Vec<&'t str>,
    pub inner_strings: Vec<&'t str>,
    pub is_too_deep: bool,
    pub(super) clues: super::rewiring::Clues<'t>,
    /// The outermost function that is being visited.
    pub(super) function: Option<&'t str>,
    pub(super) is_in_class: bool,
    /// It is in a module's `__getattr__` or `__dir__`, or in one that a function makes for a module.
    pub(super) is_in_lookup: bool,
    /// The functions and classes outside any other.
    outermost: Vec<(&'t str, TextRange)>,
    depth: usize,
}

/// The module of a `from` import, with a dot for each level.
pub fn source_of(import: &StmtImportFrom) -> String {
    let module = import.module.as_ref().map_or("", |module| module.as_str());
    ".".repeat(import.level as usize) + module
}

impl<'t> Survey<'t> {
    pub fn of(body: &'t [Stmt]) -> Self {
        let mut survey = Self::default();
        survey.visit_body(body);
        if !survey.is_too_deep {
            survey.weigh_clues();
            survey.effects.spread(body, &survey.outermost);
        }
        survey
    }

    /// Whether an expression is this attribute of `sys`, however it was imported.
    pub(super) fn is_of_sys(&self, expr: &Expr, attribute: &str) -> bool {
        let source = |expr: &Expr| identifier(expr).and_then(|name| self.imported.get(name));
        match expr {
            Expr::Attribute(found) if found.attr.as_str() == attribute => {
                is_attribute(expr, "sys", attribute)
                    || source(&found.value).is_some_and(|module| module == "sys")
            }
            _ => source(expr).is_some_and(|source| source.strip_prefix("sys.") == Some(attribute)),
        }
    }

    /// The full name of what a dotted name stands for, if it starts at something imported.
    pub fn full_name(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Attribute(attribute) => Some(format!(
                "{}.{}",
                self.full_name(&attribute.value)?,
                attribute.attr
            )),
            _ => self.imported.get(identifier(expr)?).cloned(),
        }
    }

    fn bind(&mut self, name: &'t str, at: TextSize) {
        self.body.bound.push((at, name));
    }

    pub(super) fn note_string(&mut self, text: &'t str) {
        self.clues.note_string(text);
        if text.len() > MAX_WORD {
            return;
        }
        match self.function {
            Some(_) if text.contains(' ') => {}
            Some(_) => self.inner_strings.push(text),
            // `"a b c".split()` is a list of names too, but a sentence is none.
            None if text.contains(' ') && text.contains(['.', ':', '`']) => {}
            None => self.outer_strings.push(text),
        }
    }

    fn note_source(&mut self, module: &str) {
        self.body.loads_code = true;
        if top_name(module) == "cython" {
            self.traits = self.traits.with(Trait::IsForCython);
        }
    }

    fn note_import(&mut self, import: &'t StmtImport) {
        for alias in &import.names {
            let module = alias.name.as_str();
            let top = top_name(module);
            let (bound, source) = alias
                .asname
                .as_ref()
                .map_or((top, top), |name| (name.as_str(), module));
            self.imported.insert(bound, source.into());
            self.bind(bound, alias.start());
            self.note_source(module);
        }
    }

    fn note_from(&mut self, import: &'t StmtImportFrom) {
        let source = source_of(import);
        self.note_source(&source);
        let joint = if source.ends_with('.') { "" } else { "." };
        for alias in &import.names {
            let bound = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            self.has_star |= bound == "*";
            self.imported
                .insert(bound, format!("{source}{joint}{}", alias.name));
            self.bind(bound, alias.start());
        }
    }

    /// Visits the inside of a function or a class, which has names of its own.
    fn enter(
        &mut self,
        name: &'t ruff_python_ast::Identifier,
        range: TextRange,
        visit: impl FnOnce(&mut Self),
    ) {
        if self.function.is_none() && !self.is_in_class {
            self.outermost.push((name.as_str(), range));
        }
        self.bind(name.as_str(), name.start());
        let outer = std::mem::take(&mut self.body);
        visit(self);
        let inner = std::mem::replace(&mut self.body, outer);
        self.bodies.insert(name.start(), inner);
    }

    fn visit_function(&mut self, function: &'t StmtFunctionDef) {
        for decorator in &function.decorator_list {
            self.visit_decorator(decorator);
        }
        self.clues.note_function(function.name.as_str());
        self.enter(&function.name, function.range, |survey| {
            let (outer, was_in_lookup) = (survey.function, survey.is_in_lookup);
            survey.is_in_lookup |=
                !survey.is_in_class && matches!(function.name.as_str(), "__getattr__" | "__dir__");
            survey.function = outer.or(Some(function.name.as_str()));
            for parameter in function.parameters.iter() {
                survey.bind(parameter.name().as_str(), parameter.start());
                if let Some(default) = parameter.default() {
                    survey.visit_expr(default);
                }
            }
            survey.visit_body(&function.body);
            (survey.function, survey.is_in_lookup) = (outer, was_in_lookup);
        });
    }

    fn visit_class(&mut self, stmt: &'t Stmt, class: &'t StmtClassDef) {
        self.enter(&class.name, class.range, |survey| {
            let was_in_class = std::mem::replace(&mut survey.is_in_class, true);
            visitor::walk_stmt(survey, stmt);
            survey.is_in_class = was_in_class;
        });
    }

    /// Goes one level down. False if that is too deep.
    fn descend(&mut self) -> bool {
        self.is_too_deep |= self.depth >= MAX_DEPTH;
        self.depth += 1;
        !self.is_too_deep
    }

    fn survey_stmt(&mut self, stmt: &'t Stmt) {
        match stmt {
            Stmt::FunctionDef(function) => return self.visit_function(function),
            Stmt::ClassDef(class) => return self.visit_class(stmt, class),
            Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => return,
            Stmt::Import(import) => self.note_import(import),
            Stmt::ImportFrom(import) => self.note_from(import),
            Stmt::Global(global) => {
                let names = global.names.iter().map(|name| name.as_str());
                self.globals.extend(names.clone());
                self.volatile.extend(names);
            }
            Stmt::Nonlocal(outer) => self
                .volatile
                .extend(outer.names.iter().map(|name| name.as_str())),
            _ if self.note_statement(stmt) => return,
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn survey_expr(&mut self, expr: &'t Expr) {
        match expr {
            Expr::Name(name) if !name.ctx.is_load() => {
                return self.bind(name.id.as_str(), expr.start());
            }
            Expr::Named(named) => self.volatile.extend(identifier(&named.target)),
            Expr::Yield(_) | Expr::YieldFrom(_) => self.body.has_yield = true,
            Expr::Call(_) => self.body.has_call = true,
            _ => {}
        }
        if !self.note_expression(expr) {
            visitor::walk_expr(self, expr);
        }
    }
}

impl<'t> Visitor<'t> for Survey<'t> {
    fn visit_stmt(&mut self, stmt: &'t Stmt) {
        if self.descend() {
            self.survey_stmt(stmt);
        }
        self.depth -= 1;
    }

    fn visit_expr(&mut self, expr: &'t Expr) {
        if self.descend() {
            self.survey_expr(expr);
        }
        self.depth -= 1;
    }

    fn visit_except_handler(&mut self, handler: &'t ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        if let Some(name) = &clause.name {
            self.bind(name.as_str(), name.start());
        }
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'t Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(capture) => capture.name.as_ref(),
            Pattern::MatchStar(capture) => capture.name.as_ref(),
            Pattern::MatchMapping(mapping) => mapping.rest.as_ref(),
            _ => None,
        };
        if let Some(name) = captured {
            self.bind(name.as_str(), name.start());
            self.volatile.insert(name.as_str());
        }
        if self.descend() {
            visitor::walk_pattern(self, pattern);
        }
        self.depth -= 1;
    }

    fn visit_string_literal(&mut self, literal: &'t StringLiteral) {
        self.note_string(&literal.value);
    }

    fn visit_interpolated_string_element(&mut self, element: &'t InterpolatedStringElement) {
        match element {
            InterpolatedStringElement::Literal(literal) => self.note_string(&literal.value),
            InterpolatedStringElement::Interpolation(_) => {
                visitor::walk_interpolated_string_element(self, element)
            }
        }
    }
}
