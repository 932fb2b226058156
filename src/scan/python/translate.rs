//! From a module's statements to those of its summary.

use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtImport, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;

use super::code::{Binds, Definition, Imported, Statement, Term};
use super::control::raised_by;
use super::summary::{Lazy, Name};
use super::survey::{Body, Mutation, Survey, source_of};
use super::syntax::{Leaving, any_statement, bare_call, bound_by, identifier, leaving};
use super::tables::Tables;
use super::terms::several;
use super::{Whose, lazy, libraries, rewiring};

/// A function or a class that is being translated.
pub struct Scope<'t> {
    facts: &'t Body<'t>,
    names: FxHashSet<&'t str>,
    /// For a method, the name of `self` or `cls`.
    receiver: Option<&'t str>,
    /// Set if it is a class.
    pub class: Option<&'t StmtClassDef>,
}

impl<'t> Scope<'t> {
    pub fn new(
        facts: &'t Body<'t>,
        receiver: Option<&'t str>,
        class: Option<&'t StmtClassDef>,
    ) -> Self {
        Self {
            facts,
            names: facts.bound.iter().map(|(_, name)| *name).collect(),
            receiver,
            class,
        }
    }
}

/// The state of one module's translation.
pub struct Translator<'t> {
    pub survey: &'t Survey<'t>,
    pub whose: Whose,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
    globals: FxHashSet<&'t str>,
    /// The innermost is the last.
    pub scopes: Vec<Scope<'t>>,
    /// The variables of the comprehensions that are being translated.
    pub shadowed: Vec<&'t str>,
    pub term_depth: usize,
    /// The function that is being translated, or else the outermost statement that may not run.
    pub around: &'t [Stmt],
    pub is_conditional: bool,
    /// Of this function, only what is sure to run is worth its room.
    pub is_brief: bool,
    pub tables: Tables<'t>,
    pub lazy: Option<Lazy>,
    /// The blocks that only a type checker reads.
    pub for_type_checkers: Vec<&'t [Stmt]>,
    pub functions: Vec<u8>,
    pub definitions: Vec<Definition>,
    /// The dotted names that the top level is certain to have read, and that need not be read again.
    read: FxHashSet<(Name, compact_str::CompactString)>,
    /// A name that is true only while the package is being built.
    pub build_flag: Option<&'t str>,
    pub skips_annotations: bool,
}

/// Appends statements that may not run.
pub fn push_maybe(out: &mut Vec<Statement>, statements: Vec<Statement>) {
    if !statements.is_empty() {
        out.push(Statement::Maybe(statements));
    }
}

pub fn push_bind(out: &mut Vec<Statement>, names: impl IntoIterator<Item = Name>) {
    match out.last_mut() {
        Some(Statement::Bind(bound)) => bound.extend(names),
        _ => out.extend(
            Some(Vec::from_iter(names))
                .filter(|names| !names.is_empty())
                .map(Statement::Bind),
        ),
    }
}

impl<'t> Translator<'t> {
    pub fn new(text: &str, survey: &'t Survey<'t>, whose: Whose) -> Self {
        Self {
            survey,
            whose,
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            globals: survey.body.bound.iter().map(|(_, name)| *name).collect(),
            scopes: Vec::new(),
            shadowed: Vec::new(),
            term_depth: 0,
            around: &[],
            is_conditional: false,
            is_brief: false,
            tables: Tables::default(),
            lazy: None,
            for_type_checkers: Vec::new(),
            functions: Vec::new(),
            definitions: Vec::new(),
            read: FxHashSet::default(),
            build_flag: None,
            skips_annotations: survey
                .imported
                .get("annotations")
                .is_some_and(|source| source.starts_with("__future__")),
        }
    }

    pub fn line(&self, node: &impl Ranged) -> u32 {
        let start = node.start().to_usize();
        self.line_ends.partition_point(|end| *end < start) as u32 + 1
    }

    pub fn is_in_function(&self) -> bool {
        self.scopes.iter().any(|scope| scope.class.is_none())
    }

    pub fn is_receiver(&self, name: &str) -> bool {
        self.scopes
            .last()
            .is_some_and(|scope| scope.receiver == Some(name))
    }

    pub fn is_in_class_named(&self, name: &str) -> bool {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.class)
            .is_some_and(|class| class.name.as_str() == name)
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.globals.contains(name)
            || self
                .scopes
                .iter()
                .any(|scope| scope.class.is_none() && scope.names.contains(name))
    }

    pub fn variable(&self, name: &str) -> Term {
        if self.survey.volatile.contains(name) || self.shadowed.contains(&name) {
            return Term::Unknown;
        }
        // The names of a class are not seen from the functions and classes inside it.
        let scopes = self.scopes.iter().rev().enumerate();
        let mut visible = scopes.filter(|(place, scope)| *place == 0 || scope.class.is_none());
        match visible.position(|(_, scope)| scope.names.contains(name)) {
            Some(hops) => u8::try_from(hops).map_or(Term::Unknown, |hops| Term::Local {
                hops,
                name: Name::of(name),
            }),
            None if matches!(name, "__name__") => Term::ModuleName,
            None if self.globals.contains(name) || self.survey.has_star => {
                Term::Global(Name::of(name))
            }
            None => Term::Unknown,
        }
    }

    pub fn block(&mut self, block: &'t [Stmt]) -> Vec<Statement> {
        let mut out = Vec::new();
        for (index, stmt) in block.iter().enumerate() {
            let after = &block[index + 1..];
            if !self.is_conditional && !self.is_in_function() {
                self.around = std::slice::from_ref(stmt);
            }
            if !libraries::guards_empty_search(stmt, after) || !self.loads_code() {
                self.statement(stmt, after, &mut out);
            }
        }
        out
    }

    fn loads_code(&self) -> bool {
        self.scopes
            .last()
            .is_some_and(|scope| scope.facts.loads_code)
    }

    /// Translates a block that may not run.
    pub fn conditional(&mut self, block: &'t [Stmt]) -> Vec<Statement> {
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        let statements = self.block(block);
        self.is_conditional = was_conditional;
        statements
    }

    /// Leaves out a part of a function, and forgets what that may change.
    pub fn pass_over(&mut self, range: TextRange, out: &mut Vec<Statement>) {
        let Some(scope) = self.scopes.last() else {
            return;
        };
        let bound = scope
            .facts
            .bound
            .iter()
            .filter(|(at, _)| range.contains(*at));
        push_bind(out, bound.map(|(_, name)| Name::of(name)));
        if let Some(receiver) = scope.receiver {
            out.push(Statement::store(
                self.variable(receiver),
                None,
                Term::Unknown,
            ));
        }
    }

    /// Notes what a statement outside any function does that cannot be followed. A compound one is only its first line.
    fn note_effects(&self, stmt: &'t Stmt, out: &mut Vec<Statement>) {
        if self.is_in_function() {
            return;
        }
        if self.whose == Whose::Own
            && let Some((path, is_first)) =
                bare_call(stmt).and_then(|call| rewiring::literal_folder(call, self.survey))
        {
            return out.push(Statement::AddFolder {
                path: path.into(),
                is_first,
            });
        }
        let end = match stmt {
            Stmt::FunctionDef(function) => function.name.start(),
            Stmt::ClassDef(class) => class.name.start(),
            Stmt::If(choice) => choice.test.end(),
            Stmt::For(each) => each.iter.end(),
            Stmt::With(with) => with.items.last().map_or(stmt.start(), Ranged::end),
            Stmt::Try(_) => stmt.start(),
            _ => stmt.end(),
        };
        let effects = self
            .survey
            .effects
            .within(TextRange::new(stmt.start(), end));
        if !effects.is_empty() {
            out.push(Statement::Effect(effects));
        }
    }

    fn statement(&mut self, stmt: &'t Stmt, after: &'t [Stmt], out: &mut Vec<Statement>) {
        self.note_effects(stmt, out);
        match (stmt, leaving(stmt)) {
            (Stmt::Return(result), _) => {
                let value = result
                    .value
                    .as_ref()
                    .map_or(Term::None, |value| self.term(value));
                out.push(Statement::Return(value));
            }
            (_, Some(Leaving::Failing)) => out.push(Statement::Raise {
                line: self.line(stmt),
                class: raised_by(stmt),
            }),
            (_, Some(Leaving::Cleanly)) => {
                // `sys.exit(main())` runs the program.
                let exit = stmt
                    .as_raise_stmt()
                    .and_then(|raise| raise.exc.as_deref())
                    .or(stmt.as_expr_stmt().map(|bare| &*bare.value));
                out.push(Statement::Return(several(exit.map(|exit| self.term(exit)))));
            }
            (Stmt::Import(import), _) => self.import(import, out),
            (Stmt::ImportFrom(import), _) => self.import_from(import, out),
            (Stmt::FunctionDef(function), _) => self.function(function, out),
            (Stmt::ClassDef(class), _) => self.class(class, out),
            (Stmt::Assign(assign), _) => self.store(&assign.targets, &assign.value, out),
            (Stmt::AnnAssign(assign), _) => {
                if let Some(value) = &assign.value {
                    self.store(std::slice::from_ref(&assign.target), value, out);
                }
            }
            (Stmt::AugAssign(assign), _) => {
                let value = several([self.term(&assign.value)]);
                self.store_in(&assign.target, value, out);
            }
            (Stmt::TypeAlias(alias), _) => self.store_in(&alias.name, Term::Unknown, out),
            (Stmt::Expr(bare), _) => {
                let term = self.term(&bare.value);
                self.evaluate(term, out);
            }
            (Stmt::If(choice), _) => {
                self.choose(&choice.test, &choice.body, &choice.elif_else_clauses, out)
            }
            (Stmt::Try(attempt), _) => self.attempt(attempt, out),
            (Stmt::With(_) | Stmt::For(_) | Stmt::While(_) | Stmt::Match(_), _)
                if self.is_brief =>
            {
                self.pass_over(stmt.range(), out);
                if any_statement(std::slice::from_ref(stmt), |inner| {
                    leaving(inner) == Some(Leaving::Cleanly)
                }) {
                    push_maybe(out, vec![Statement::Return(Term::Unknown)]);
                }
            }
            (Stmt::With(with), _) => self.with(with, out),
            (Stmt::For(each), _) => self.each(each, after, out),
            (Stmt::While(repeat), _) => {
                push_maybe(out, self.conditional(&repeat.body));
                push_maybe(out, self.conditional(&repeat.orelse));
            }
            (Stmt::Match(choice), _) => {
                for case in &choice.cases {
                    push_maybe(out, self.conditional(&case.body));
                }
            }
            _ => {}
        }
    }

    /// Appends the evaluation of a term whose value is not needed.
    pub fn evaluate(&mut self, term: Term, out: &mut Vec<Statement>) {
        match term {
            Term::Several(parts) => {
                for part in parts {
                    self.evaluate(part, out);
                }
            }
            _ if term.is_inert() || self.is_read_again(&term) => {}
            _ => out.push(Statement::Evaluate(term)),
        }
    }

    /// Annotations read the same few names hundreds of times.
    fn is_read_again(&mut self, term: &Term) -> bool {
        let Term::Attribute { of, names, .. } = term else {
            return false;
        };
        let Term::Global(root) = **of else {
            return false;
        };
        let key = (root, names.clone());
        if self.is_conditional || self.is_in_function() {
            self.read.contains(&key)
        } else {
            !self.read.insert(key)
        }
    }

    pub fn assign(&mut self, name: &str, value: Term, out: &mut Vec<Statement>) {
        // Nothing reads a constant of a class.
        let is_idle = self
            .scopes
            .last()
            .is_some_and(|scope| scope.class.is_some())
            && matches!(value, Term::None | Term::Bool(_) | Term::Word(_));
        if matches!(value, Term::Unknown | Term::Several(_))
            || is_idle
            || self.survey.volatile.contains(name)
        {
            self.evaluate(value, out);
            push_bind(out, [Name::of(name)]);
        } else {
            out.push(Statement::Assign(Name::of(name), value));
        }
    }

    fn import(&mut self, import: &'t StmtImport, out: &mut Vec<Statement>) {
        for alias in &import.names {
            let bound = alias.asname.as_ref().map(|name| Name::of(name.as_str()));
            let statement = Statement::Import {
                line: self.line(import),
                module: alias.name.as_str().into(),
                binds: bound.map_or(Binds::Top, Binds::Alias),
            };
            out.push(if import.is_lazy {
                Statement::Maybe(vec![statement])
            } else {
                statement
            });
        }
    }

    fn import_from(&mut self, import: &'t StmtImportFrom, out: &mut Vec<Statement>) {
        let line = self.line(import);
        let module = source_of(import);
        let mut names = Vec::new();
        for alias in &import.names {
            if alias.asname.as_ref().unwrap_or(&alias.name).as_str() == "__getattr__" {
                self.lazy = Some(lazy::asked(None));
            }
            names.push(Imported {
                name: alias.name.as_str().into(),
                alias: alias.asname.as_ref().map(|name| Name::of(name.as_str())),
            });
        }
        let statement = if names.iter().any(|imported| imported.name == "*") {
            Statement::Star {
                line,
                module: module.into(),
            }
        } else {
            Statement::From {
                line,
                module: module.into(),
                names,
            }
        };
        out.push(if import.is_lazy {
            Statement::Maybe(vec![statement])
        } else {
            statement
        });
    }

    fn store(&mut self, targets: &'t [Expr], value: &'t Expr, out: &mut Vec<Statement>) {
        let Some((first, others)) = targets.split_first() else {
            return;
        };
        let mut term = self.term(value);
        if self.scopes.is_empty() {
            self.note_lazy(first, value);
            if let Some(table) = identifier(first).and_then(|name| self.table(name, value)) {
                self.evaluate(term, out);
                term = table;
            }
        } else if let Some(table) = identifier(first).and_then(|name| self.local_table(name, value))
        {
            self.evaluate(term, out);
            term = table;
        }
        self.store_in(first, term, out);
        for other in others {
            let same = identifier(first).map_or(Term::Unknown, |name| self.variable(name));
            self.store_in(other, same, out);
        }
    }

    pub fn store_in(&mut self, target: &'t Expr, value: Term, out: &mut Vec<Statement>) {
        match target {
            Expr::Name(name) => self.assign(name.id.as_str(), value, out),
            Expr::Attribute(attribute) => match self.term(&attribute.value) {
                Term::Unknown => self.evaluate(value, out),
                of => out.push(Statement::store(
                    of,
                    Some(Name::of(attribute.attr.as_str())),
                    value,
                )),
            },
            Expr::Starred(starred) => self.store_in(&starred.value, Term::Unknown, out),
            _ => {
                self.evaluate(value, out);
                for part in super::syntax::elements(target).unwrap_or_default() {
                    self.store_in(part, Term::Unknown, out);
                }
            }
        }
    }

    fn note_lazy(&mut self, target: &'t Expr, value: &'t Expr) {
        let is_lookup = bound_by(target).contains(&"__getattr__");
        match value.as_call_expr().filter(|call| lazy::is_maker(call)) {
            Some(call) if is_lookup || target.is_subscript_expr() => {
                self.lazy = Some(lazy::made_by(call, &self.tables))
            }
            _ if is_lookup => self.lazy = Some(lazy::asked(None)),
            _ => {}
        }
    }

    /// A `__getattr__` may keep its table in a variable of its own, as jsonschema's does.
    fn local_table(&self, name: &str, value: &Expr) -> Option<Term> {
        let is_fixed =
            self.lazy.is_some() && self.is_in_function() && !self.survey.mutated.contains_key(name);
        let keys = super::syntax::keys(value).filter(|keys| is_fixed && !keys.is_empty())?;
        Some(Term::Table(keys.into_iter().map(Name::of).collect()))
    }

    /// What a global is bound to, if it is a collection of names.
    fn table(&mut self, name: &'t str, value: &'t Expr) -> Option<Term> {
        // An empty one is there for other code to fill.
        let keys = self.tables.keys_of(value).filter(|keys| !keys.is_empty());
        let is_drawn = keys.is_none() && self.tables.is_drawn_from_one(value);
        let has_several_values = self.tables.0.remove(name).is_some();
        let mutation = self.survey.mutated.get(name);
        if mutation == Some(&Mutation::Any) {
            return None;
        }
        let Some(keys) = keys else {
            return is_drawn.then_some(Term::Words);
        };
        if mutation.is_some() || has_several_values {
            self.tables.0.remove(name);
            return Some(Term::Words);
        }
        let table = Term::Table(keys.iter().map(|key| Name::of(key)).collect());
        self.tables.0.insert(name, keys);
        Some(table)
    }
}
