//! From a module's statements to those of its summary.

use ruff_python_ast::{
    ElifElseClause, Expr, Stmt, StmtAssign, StmtClassDef, StmtFor, StmtFunctionDef, StmtImport,
    StmtImportFrom, StmtTry, StmtWith,
};
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use super::lazy::{self, Tables};
use super::summary::{Binds, Imported, Lazy, Name, Order, Setting, Statement, Test, Usage};
use super::survey::{Survey, source_of};
use super::syntax::{
    Leaving, any_statement, bound_by, identifier, keys, last_name, leaving, surviving_handlers,
};
use super::{Whose, condition, libraries};

/// From this version on, annotations are not evaluated.
const LAZY_ANNOTATIONS: [u8; 2] = [3, 14];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module,
    Class,
    Function,
}

/// How surely a statement runs once its module does, and whether its failure is then the module's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    None,
    /// A test that the analysis can answer.
    Answerable,
    Unknown,
    Try,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
pub struct Context<'t> {
    pub scope: Scope,
    pub guard: Guard,
    /// The function that holds it, or else the top-level statement.
    pub around: &'t [Stmt],
}

impl Context<'_> {
    pub fn under(self, guard: Guard) -> Self {
        Self {
            guard: self.guard.max(guard),
            ..self
        }
    }
}

pub struct Translator<'t> {
    pub survey: &'t Survey<'t>,
    pub whose: Whose,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
    pub tables: Tables<'t>,
    pub lazy: Option<Lazy>,
    /// The blocks that only a type checker reads.
    pub for_type_checkers: Vec<&'t [Stmt]>,
    /// The reads that are certain to have been made, and need not be noted again.
    pub read: FxHashSet<(String, Usage)>,
    /// The module's own functions that have been followed.
    pub followed: FxHashSet<&'t str>,
    /// The names that the class being read has bound.
    pub class_names: Vec<&'t str>,
    /// A name that is true only while the package is being built.
    build_flag: Option<&'t str>,
    skips_annotations: bool,
}

/// Appends statements that may not run.
pub fn push_maybe(out: &mut Vec<Statement>, statements: Vec<Statement>) {
    if !statements.is_empty() {
        out.push(Statement::Maybe(statements));
    }
}

impl<'t> Translator<'t> {
    pub fn new(text: &str, survey: &'t Survey<'t>, whose: Whose) -> Self {
        Self {
            survey,
            whose,
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            tables: Tables::default(),
            lazy: None,
            for_type_checkers: Vec::new(),
            read: FxHashSet::default(),
            followed: FxHashSet::default(),
            class_names: Vec::new(),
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

    pub fn block(&mut self, block: &'t [Stmt], mut context: Context<'t>) -> Vec<Statement> {
        let mut out = Vec::new();
        // Those that come after a way out of the block.
        let mut unsure = Vec::new();
        let mut may_have_left = false;
        for (index, stmt) in block.iter().enumerate() {
            let alone = std::slice::from_ref(stmt);
            let after = &block[index + 1..];
            if context.scope != Scope::Function && context.guard == Guard::None {
                context.around = alone;
            }
            let into = if may_have_left { &mut unsure } else { &mut out };
            self.statement(stmt, after, context, into);
            if !may_have_left
                && any_statement(alone, |inner| leaving(inner) == Some(Leaving::Cleanly))
                && !self.never_runs(stmt)
                && !libraries::guards_empty_search(stmt, after)
            {
                may_have_left = true;
                context = context.under(Guard::Unknown);
            }
        }
        push_maybe(&mut out, unsure);
        out
    }

    fn never_runs(&self, stmt: &Stmt) -> bool {
        stmt.as_if_stmt().is_some_and(|choice| {
            let answer = condition::test(&choice.test).answer(Setting::default());
            choice.elif_else_clauses.is_empty() && answer == Some(false)
        })
    }

    fn maybe(&mut self, block: &'t [Stmt], context: Context<'t>, out: &mut Vec<Statement>) {
        push_maybe(out, self.block(block, context.under(Guard::Unknown)));
    }

    fn statement(
        &mut self,
        stmt: &'t Stmt,
        after: &'t [Stmt],
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        match stmt {
            Stmt::Import(import) => self.import(import, context, out),
            Stmt::ImportFrom(import) => self.import_from(import, context, out),
            Stmt::FunctionDef(function) => self.function(function, context, out),
            Stmt::ClassDef(class) => self.class(class, context, out),
            Stmt::Assign(assign) => self.assign(assign, context, out),
            Stmt::AnnAssign(assign) => {
                if let Some(value) = &assign.value {
                    self.evaluate(value, context, out);
                    self.store(&assign.target, value, context, out);
                }
            }
            Stmt::AugAssign(assign) => {
                self.evaluate(&assign.value, context, out);
                self.bind(bound_by(&assign.target), context, out);
            }
            Stmt::TypeAlias(alias) => self.bind(bound_by(&alias.name), context, out),
            Stmt::Expr(bare) => self.evaluate(&bare.value, context, out),
            Stmt::Return(result) => {
                if let Some(value) = &result.value {
                    self.evaluate(value, context, out);
                }
            }
            Stmt::If(choice) => {
                let later = &choice.elif_else_clauses;
                self.choose(&choice.test, &choice.body, later, context, out);
            }
            Stmt::Try(attempt) => self.attempt(attempt, context, out),
            Stmt::With(with) => self.with(with, context, out),
            Stmt::For(each) => self.each(each, after, context, out),
            Stmt::While(repeat) => {
                self.maybe(&repeat.body, context, out);
                self.maybe(&repeat.orelse, context, out);
            }
            Stmt::Match(choice) => {
                for case in &choice.cases {
                    self.maybe(&case.body, context, out);
                }
            }
            _ => {}
        }
        let counts = context.scope == Scope::Module && context.guard <= Guard::Answerable;
        if counts && stmt.is_raise_stmt() && leaving(stmt) == Some(Leaving::Failing) {
            let line = self.line(stmt);
            out.push(Statement::Raise { line });
        }
    }

    pub fn bind(&mut self, names: Vec<&'t str>, context: Context<'t>, out: &mut Vec<Statement>) {
        match context.scope {
            Scope::Module if names.is_empty() => {}
            Scope::Module => {
                let names = names.into_iter().map(Name::of);
                match out.last_mut() {
                    Some(Statement::Bind(bound)) => bound.extend(names),
                    _ => out.push(Statement::Bind(names.collect())),
                }
            }
            Scope::Class => self.class_names.extend(names),
            Scope::Function => {}
        }
    }

    /// An import in a function or a class is never taken to be certain.
    pub fn push_import(statement: Statement, context: Context<'t>, out: &mut Vec<Statement>) {
        match context.scope {
            Scope::Module => out.push(statement),
            Scope::Class | Scope::Function => push_maybe(out, vec![statement]),
        }
    }

    fn import(&mut self, import: &'t StmtImport, context: Context<'t>, out: &mut Vec<Statement>) {
        for alias in &import.names {
            let bound = alias.asname.as_ref().map(|name| Name::of(name.as_str()));
            let statement = Statement::Import {
                line: self.line(import),
                module: alias.name.as_str().into(),
                binds: bound.map_or(Binds::Top, Binds::Alias),
            };
            if import.is_lazy {
                push_maybe(out, vec![statement]);
            } else {
                Self::push_import(statement, context, out);
            }
        }
    }

    fn import_from(
        &mut self,
        import: &'t StmtImportFrom,
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        let line = self.line(import);
        let module = source_of(import);
        let mut names = Vec::new();
        for alias in &import.names {
            let bound = alias.asname.as_ref().unwrap_or(&alias.name);
            if bound.as_str() == "__getattr__" {
                self.lazy = Some(lazy::opaque());
            }
            names.push(Imported {
                name: alias.name.as_str().into(),
                alias: alias.asname.as_ref().map(|name| Name::of(name.as_str())),
            });
        }
        let statement = if names.iter().any(|imported| imported.name == "*") {
            Statement::Star { line, module }
        } else {
            Statement::From {
                line,
                module,
                names,
            }
        };
        if import.is_lazy {
            push_maybe(out, vec![statement]);
        } else {
            Self::push_import(statement, context, out);
        }
    }

    fn function(
        &mut self,
        function: &'t StmtFunctionDef,
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        for decorator in &function.decorator_list {
            self.evaluate(&decorator.expression, context, out);
        }
        let mut annotations = Vec::from_iter(function.returns.as_deref());
        for parameter in function.parameters.iter() {
            annotations.extend(parameter.annotation());
            if let Some(default) = parameter.default() {
                self.evaluate(default, context, out);
            }
        }
        if !self.skips_annotations && function.type_params.is_none() {
            self.annotate(&annotations, context, out);
        }
        if context.scope == Scope::Module && function.name.as_str() == "__getattr__" {
            self.lazy = Some(match self.lazy {
                Some(_) => lazy::opaque(),
                None => lazy::defined_as(function, &self.tables),
            });
        }
        self.bind(vec![function.name.as_str()], context, out);
    }

    fn annotate(
        &mut self,
        annotations: &[&'t Expr],
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        let mut then = Vec::new();
        for annotation in annotations {
            self.evaluate(annotation, context, &mut then);
        }
        if !then.is_empty() {
            out.push(Statement::If {
                test: Test::Version(Order::Less, LAZY_ANNOTATIONS.into()),
                then,
                otherwise: Vec::new(),
            });
        }
    }

    fn class(&mut self, class: &'t StmtClassDef, context: Context<'t>, out: &mut Vec<Statement>) {
        let decorators = class.decorator_list.iter();
        for expr in decorators.map(|one| &one.expression).chain(class.bases()) {
            self.evaluate(expr, context, out);
        }
        if context.scope != Scope::Function {
            let outer_names = self.class_names.len();
            let inside = Context {
                scope: Scope::Class,
                ..context
            };
            out.extend(self.block(&class.body, inside));
            self.class_names.truncate(outer_names);
        }
        self.bind(vec![class.name.as_str()], context, out);
    }

    fn assign(&mut self, assign: &'t StmtAssign, context: Context<'t>, out: &mut Vec<Statement>) {
        self.evaluate(&assign.value, context, out);
        for target in &assign.targets {
            self.store(target, &assign.value, context, out);
        }
    }

    fn store(
        &mut self,
        target: &'t Expr,
        value: &'t Expr,
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        let names = bound_by(target);
        if context.scope != Scope::Module {
            return self.bind(names, context, out);
        }
        let maker = value.as_call_expr().filter(|call| lazy::is_maker(call));
        if let Some(call) = maker
            && (target.is_subscript_expr() || names.contains(&"__getattr__"))
        {
            self.lazy = Some(lazy::made_by(call, &self.tables));
        } else if names.contains(&"__getattr__") {
            self.lazy = Some(lazy::opaque());
        }
        let (Some(name), Some(keys)) = (identifier(target), self.table(value)) else {
            return self.bind(names, context, out);
        };
        // Only these are known to be consulted by a `__getattr__` that refuses names.
        if name.starts_with('_') && name != "__all__" && name != "_import_structure" {
            out.push(Statement::Table {
                name: Name::of(name),
                keys: keys.iter().copied().map(Name::of).collect(),
            });
        } else {
            self.bind(names, context, out);
        }
        self.tables.insert(name, keys);
    }

    /// The keys of a literal collection, or of a mapping that is made from one.
    fn table(&self, value: &'t Expr) -> Option<Vec<&'t str>> {
        let found = match value {
            Expr::DictComp(mapping) => {
                let [source] = &mapping.generators[..] else {
                    return None;
                };
                let key = identifier(mapping.key.as_deref()?)?;
                if !source.ifs.is_empty() || bound_by(&source.target).first() != Some(&key) {
                    return None;
                }
                self.tables.get(identifier(&source.iter)?)?.clone()
            }
            _ => keys(value)?,
        };
        (!found.is_empty()).then_some(found)
    }

    fn choose(
        &mut self,
        condition: &'t Expr,
        body: &'t [Stmt],
        later: &'t [ElifElseClause],
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        self.evaluate(condition, context, out);
        let mut test = condition::test(condition);
        if self.build_flag.is_some() && identifier(condition) == self.build_flag {
            test = Test::Known(false);
        }
        if context.scope == Scope::Module && lazy::is_for_type_checkers(condition) {
            self.for_type_checkers.push(body);
            // With `TYPE_CHECKING or EAGER`, the other branch serves the same names on demand.
            if !later.is_empty() {
                test = Test::Known(false);
            }
        }
        let any_setting = Setting {
            is_main: Some(false),
            version: Some([3, 0]),
        };
        let answer = test.answer(Setting::default());
        let context = context.under(match (answer, test.answer(any_setting)) {
            (Some(_), _) => Guard::None,
            (None, Some(_)) => Guard::Answerable,
            (None, None) => Guard::Unknown,
        });
        if answer == Some(true) {
            return out.extend(self.block(body, context));
        }
        let mut otherwise = Vec::new();
        if let Some((next, rest)) = later.split_first() {
            match &next.test {
                Some(condition) => {
                    self.choose(condition, &next.body, rest, context, &mut otherwise)
                }
                None => otherwise = self.block(&next.body, context),
            }
        }
        if answer == Some(false) {
            return out.extend(otherwise);
        }
        let then = self.block(body, context);
        if !then.is_empty() || !otherwise.is_empty() {
            out.push(Statement::If {
                test,
                then,
                otherwise,
            });
        }
    }

    fn attempt(&mut self, attempt: &'t StmtTry, context: Context<'t>, out: &mut Vec<Statement>) {
        self.build_flag = condition::build_flag(attempt).or(self.build_flag);
        let surviving = surviving_handlers(attempt);
        if surviving.is_empty() {
            out.extend(self.block(&attempt.body, context));
            out.extend(self.block(&attempt.orelse, context));
        } else {
            let inside = context.under(Guard::Try);
            let mut body = self.block(&attempt.body, inside);
            body.extend(self.block(&attempt.orelse, inside));
            let mut handlers = Vec::new();
            for handler in &surviving {
                handlers.extend(self.block(handler.body, context.under(Guard::Unknown)));
            }
            let catching_imports = ["ImportError", "ModuleNotFoundError", "Exception"];
            let caught = &surviving[0].caught;
            let is_fallback = attempt.handlers.len() == 1
                && (caught.is_empty() || caught.iter().any(|one| catching_imports.contains(one)));
            if !body.is_empty() || !handlers.is_empty() {
                out.push(Statement::Try {
                    body,
                    handlers,
                    is_fallback,
                });
            }
        }
        out.extend(self.block(&attempt.finalbody, context));
    }

    fn with(&mut self, with: &'t StmtWith, context: Context<'t>, out: &mut Vec<Statement>) {
        let mut lets_errors_through = true;
        for item in &with.items {
            self.evaluate(&item.context_expr, context, out);
            if let Some(target) = &item.optional_vars {
                self.bind(bound_by(target), context, out);
            }
            let manager = item.context_expr.as_call_expr();
            lets_errors_through &= manager
                .is_some_and(|call| matches!(last_name(&call.func), "catch_warnings" | "open"));
        }
        if lets_errors_through {
            out.extend(self.block(&with.body, context));
        } else {
            push_maybe(out, self.block(&with.body, context.under(Guard::Try)));
        }
    }

    fn each(
        &mut self,
        each: &'t StmtFor,
        after: &'t [Stmt],
        context: Context<'t>,
        out: &mut Vec<Statement>,
    ) {
        self.evaluate(&each.iter, context, out);
        self.bind(bound_by(&each.target), context, out);
        if let Some(call) = libraries::insisted_on(each, after) {
            self.open(call, context, out);
        }
        self.import_each(each, context, out);
        self.maybe(&each.body, context, out);
        self.maybe(&each.orelse, context, out);
    }
}
