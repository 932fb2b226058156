//! Modules that serve names on demand, and which names those are.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{BoolOp, CmpOp, Expr, ExprCall, Stmt, StmtFunctionDef, StmtIf};
use rustc_hash::FxHashMap;

use super::summary::{Lazy, Name, Serves};
use super::syntax::{
    always_fails, any_statement, arguments, identifier, keys, last_name, never_falls_through,
    string,
};

/// The keys of the literal collections that a module binds, by name.
pub type Tables<'t> = FxHashMap<&'t str, Vec<&'t str>>;

/// Whether a call makes a module lazy, in the manner of `lazy_loader.attach` or of transformers' `_LazyModule`.
pub fn is_maker(call: &ExprCall) -> bool {
    let name = last_name(&call.func).trim_start_matches('_');
    matches!(name, "attach" | "attach_stub" | "LazyModule")
}

fn serving(serves: Serves) -> Lazy {
    Lazy {
        serves,
        is_tolerant: true,
        refuses: Vec::new(),
        declared: Vec::new(),
    }
}

pub fn opaque() -> Lazy {
    serving(Serves::Anything)
}

/// What a module serves once a call's result is its `__getattr__`, or takes its place.
pub fn made_by(call: &ExprCall, tables: &Tables<'_>) -> Lazy {
    let is_table = |argument: &Expr| {
        keys(argument).is_some_and(|keys| !keys.is_empty())
            || identifier(argument).is_some_and(|name| tables.contains_key(name))
    };
    let name = last_name(&call.func);
    let serves = if name == "attach_stub" {
        Serves::Stub
    } else if is_maker(call) && arguments(call).any(is_table) {
        Serves::Listed
    } else {
        Serves::Anything
    };
    Lazy {
        is_tolerant: !name.contains("attach"),
        ..serving(serves)
    }
}

/// What a module's own `__getattr__` serves.
pub fn defined_as(function: &StmtFunctionDef, tables: &Tables<'_>) -> Lazy {
    let Some(parameter) = function.parameters.iter().next() else {
        return opaque();
    };
    let lookup = Lookup {
        parameter: parameter.name().as_str(),
        tables,
    };
    let body = &function.body;
    let is_closed = never_falls_through(body) && lookup.returns_only_listed(body);
    let refusals = body.iter().filter_map(Stmt::as_if_stmt);
    Lazy {
        is_tolerant: any_statement(body, Stmt::is_try_stmt),
        refuses: refusals.filter_map(|test| lookup.refused(test)).collect(),
        ..serving(if is_closed {
            Serves::Listed
        } else {
            Serves::Anything
        })
    }
}

/// The body of a `__getattr__`.
struct Lookup<'l> {
    parameter: &'l str,
    tables: &'l Tables<'l>,
}

impl Lookup<'_> {
    /// What the asked name is compared with, if that is all that a test does.
    fn compared<'e>(&self, test: &'e Expr, wanted: CmpOp) -> Option<&'e Expr> {
        let compare = test.as_compare_expr()?;
        let is_wanted = *compare.ops == [wanted] && identifier(&compare.left)? == self.parameter;
        is_wanted.then(|| &compare.comparators[0])
    }

    fn is_listing(&self, collection: &Expr) -> bool {
        keys(collection).is_some()
            || identifier(collection).is_some_and(|name| self.tables.contains_key(name))
    }

    /// Whether a test passes only for names that the module spells out.
    fn admits_only_listed(&self, test: &Expr) -> bool {
        if let Expr::BoolOp(joined) = test {
            let mut parts = joined.values.iter();
            return match joined.op {
                BoolOp::And => parts.any(|part| self.admits_only_listed(part)),
                BoolOp::Or => parts.all(|part| self.admits_only_listed(part)),
            };
        }
        let equal_to = self.compared(test, CmpOp::Eq);
        let among = self.compared(test, CmpOp::In);
        equal_to.and_then(string).is_some() || among.is_some_and(|among| self.is_listing(among))
    }

    fn returns_only_listed(&self, block: &[Stmt]) -> bool {
        for stmt in block {
            let Stmt::If(choice) = stmt else {
                if any_statement(std::slice::from_ref(stmt), Stmt::is_return_stmt) {
                    return false;
                }
                continue;
            };
            let not_among = self.compared(&choice.test, CmpOp::NotIn);
            if not_among.is_some_and(|among| self.is_listing(among)) && always_fails(&choice.body) {
                return true;
            }
            let later = choice.elif_else_clauses.iter();
            let clauses = later.map(|clause| (clause.test.as_ref(), &clause.body));
            for (test, body) in clauses.chain([(Some(&*choice.test), &choice.body)]) {
                let is_guarded = test.is_some_and(|test| self.admits_only_listed(test));
                if !is_guarded && !self.returns_only_listed(body) {
                    return false;
                }
            }
        }
        true
    }

    /// The table in `if name in TABLE: raise`.
    fn refused(&self, choice: &StmtIf) -> Option<Name> {
        let table = identifier(self.compared(&choice.test, CmpOp::In)?)?;
        always_fails(&choice.body).then(|| Name::of(table))
    }
}

/// Whether a test holds for a type checker, whatever else it asks.
pub fn is_for_type_checkers(test: &Expr) -> bool {
    let is_negated = any_over_expr(test, Expr::is_unary_op_expr);
    !is_negated && any_over_expr(test, super::condition::is_type_checking)
}
