//! From the statements that choose what runs, such as `if` and `try`, to those of a summary.

use ruff_python_ast::helpers::{any_over_body, any_over_expr};
use ruff_python_ast::{ElifElseClause, ExceptHandler, Expr, Stmt, StmtFor, StmtTry, StmtWith};

use super::code::{Attempt, Choice, Handler, Raised, Statement, Term};
use super::summary::Name;
use super::syntax::{
    always_fails, any_statement, dotted, identifier, last_name, leaving, small_number,
};
use super::terms::{is_name_like, several};
use super::translate::{Translator, push_maybe};
use super::{Whose, condition, lazy, libraries};

/// A loop over more strings than this is not run for each.
const MAX_UNROLLED: usize = 64;

impl<'t> Translator<'t> {
    pub fn choose(
        &mut self,
        condition: &'t Expr,
        body: &'t [Stmt],
        later: &'t [ElifElseClause],
        out: &mut Vec<Statement>,
    ) {
        let mut test = small_number(condition)
            .map_or_else(|| self.term(condition), |number| Term::Bool(number != 0));
        if self.build_flag.is_some() && identifier(condition) == self.build_flag {
            test = Term::Bool(false);
        }
        if self.scopes.is_empty() && lazy::is_for_type_checkers(condition) {
            self.for_type_checkers.push(body);
            // With diffusers' `TYPE_CHECKING or EAGER`, the other branch serves the same names on demand.
            if later.iter().any(|clause| lazy::is_set_up_in(&clause.body)) {
                test = Term::Bool(false);
            }
        }
        if matches!(test, Term::Bool(true)) {
            return out.extend(self.block(body));
        }
        let is_settled = matches!(test, Term::Bool(false));
        let was_conditional = self.is_conditional;
        self.is_conditional |= !is_settled;
        let then = if is_settled {
            Vec::new()
        } else {
            self.block(body)
        };
        let mut otherwise = Vec::new();
        self.other_clauses(later, &mut otherwise);
        self.is_conditional = was_conditional;
        if is_settled {
            out.extend(otherwise);
        } else if then.is_empty() && otherwise.is_empty() {
            self.evaluate(test, out);
        } else {
            let is_about_presence =
                self.whose == Whose::Own && any_over_expr(condition, asks_for_presence);
            out.push(Statement::If(Box::new(Choice {
                test,
                is_about_presence,
                then,
                otherwise,
            })));
        }
    }

    fn other_clauses(&mut self, clauses: &'t [ElifElseClause], out: &mut Vec<Statement>) {
        // A chain of `elif` is flat in the text, but nests here.
        const MAX_CLAUSES: usize = 64;
        match clauses {
            [] => {}
            [next, rest @ ..] if clauses.len() <= MAX_CLAUSES => match &next.test {
                Some(condition) => self.choose(condition, &next.body, rest, out),
                None => *out = self.block(&next.body),
            },
            _ => {
                for clause in clauses {
                    push_maybe(out, self.conditional(&clause.body));
                }
            }
        }
    }

    pub fn attempt(&mut self, attempt: &'t StmtTry, out: &mut Vec<Statement>) {
        self.build_flag = condition::build_flag(attempt).or(self.build_flag);
        let body = self.conditional(&attempt.body);
        let otherwise = self.conditional(&attempt.orelse);
        let mut handlers = Vec::new();
        for ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            let caught: Vec<&str> = match handler.type_.as_deref() {
                Some(Expr::Tuple(types)) => types.elts.iter().map(last_name).collect(),
                other => other.map(last_name).into_iter().collect(),
            };
            if matches!(caught[..], ["KeyboardInterrupt" | "SystemExit"]) {
                continue;
            }
            let body = if always_fails(&handler.body) {
                vec![Statement::Raise {
                    line: self.line(handler),
                    class: raised_in(&handler.body),
                }]
            } else {
                self.conditional(&handler.body)
            };
            handlers.push(Handler {
                catches: caught.into_iter().map(Name::of).collect(),
                body,
            });
        }
        let tried = Statement::Try(Box::new(Attempt {
            body,
            handlers,
            otherwise,
            is_plain: attempt.body.iter().all(is_plain),
        }));
        // A `return` in `finally` drops whatever was raised.
        let is_dropped = attempt.finalbody.iter().any(Stmt::is_return_stmt);
        out.push(if is_dropped {
            Statement::Suppressed(vec![tried])
        } else {
            tried
        });
        out.extend(self.block(&attempt.finalbody));
    }

    pub fn with(&mut self, with: &'t StmtWith, out: &mut Vec<Statement>) {
        let mut managers = Vec::new();
        for item in &with.items {
            let manager = several([self.term(&item.context_expr)]);
            match &item.optional_vars {
                Some(target) => self.store_in(target, manager, out),
                None => self.evaluate(manager, out),
            }
            managers.push(last_name(
                item.context_expr
                    .as_call_expr()
                    .map_or(&item.context_expr, |call| &call.func),
            ));
        }
        // Any other manager may swallow an error, and some say so by their names.
        if managers
            .iter()
            .all(|name| matches!(*name, "catch_warnings" | "open"))
        {
            out.extend(self.block(&with.body));
        } else if managers.iter().any(|name| {
            ["suppress", "raises", "import"]
                .iter()
                .any(|word| name.contains(word))
        }) {
            out.push(Statement::Suppressed(self.conditional(&with.body)));
        } else {
            push_maybe(out, self.conditional(&with.body));
        }
    }

    pub fn each(&mut self, each: &'t StmtFor, after: &'t [Stmt], out: &mut Vec<Statement>) {
        let source = several([self.term(&each.iter)]);
        self.store_in(&each.target, source, out);
        out.extend(libraries::insisted_on(each, after).and_then(|call| self.open(call)));
        let body = self.conditional(&each.body);
        let may_skip = any_statement(&each.body, |stmt| {
            stmt.is_break_stmt() || stmt.is_continue_stmt()
        });
        let is_shadowed = identifier(&each.iter)
            .is_some_and(|name| !matches!(self.variable(name), Term::Global(_)));
        let keys = self.tables.keys_of(&each.iter).filter(|_keys| !is_shadowed);
        let has_items = keys.as_ref().is_some_and(|keys| !keys.is_empty())
            || super::syntax::elements(&each.iter)
                .is_some_and(|items| items.iter().any(|item| !item.is_starred_expr()));
        if may_skip || !has_items {
            push_maybe(out, body);
        } else {
            let uses_names = any_over_body(&each.body, |expr| {
                matches!(last_name(expr), "import_module" | "__import__" | "getattr")
            });
            let has_pairs = any_over_expr(&each.iter, |part| last_name(part) == "items");
            let variable = identifier(&each.target).filter(|_variable| uses_names && !has_pairs);
            let names = keys.filter(|keys| {
                variable.is_some()
                    && keys.len() <= MAX_UNROLLED
                    && keys.iter().all(|key| is_name_like(key))
            });
            // With no names to go by, the body is still sure to run once.
            let values = names.map_or(vec![Term::Unknown], |names| {
                names
                    .into_iter()
                    .map(|name| Term::Text(name.into()))
                    .collect()
            });
            out.push(Statement::Each {
                variable: Name::of(variable.unwrap_or_default()),
                values,
                body,
            });
        }
        push_maybe(out, self.conditional(&each.orelse));
    }
}

/// Whether an expression, by its words, asks if a package is there.
fn asks_for_presence(expr: &Expr) -> bool {
    let name = last_name(expr).to_ascii_lowercase();
    [
        "available",
        "installed",
        "has_",
        "have_",
        "find_spec",
        "modules",
    ]
    .iter()
    .any(|word| name.contains(word))
}

pub fn raised_by(stmt: &Stmt) -> Raised {
    let Some(raise) = stmt.as_raise_stmt() else {
        return Raised::Class(Name::of("SystemExit"));
    };
    match raise.exc.as_deref() {
        None => Raised::Again,
        Some(Expr::Call(call)) => Raised::Class(Name::of(last_name(&call.func))),
        Some(other) if last_name(other).starts_with(char::is_uppercase) => {
            Raised::Class(Name::of(last_name(other)))
        }
        Some(_) => Raised::Unknown,
    }
}

/// What a block that always fails raises.
fn raised_in(block: &[Stmt]) -> Raised {
    let last = block
        .last()
        .filter(|last| leaving(last).is_some())
        .map_or(Raised::Unknown, raised_by);
    let has_other = any_statement(block, |stmt| {
        leaving(stmt).is_some() && raised_by(stmt) != last
    });
    if has_other { Raised::Unknown } else { last }
}

/// Whether a statement can fail only for want of a module or of a name in one.
fn is_plain(stmt: &Stmt) -> bool {
    let is_plain_value = |value: &Expr| match value {
        Expr::Call(call) => {
            matches!(last_name(&call.func), "import_module" | "__import__")
                && call.arguments.args.iter().all(|name| !name.is_call_expr())
        }
        // A bare name is read to see whether it is defined, as in `try: unicode`.
        _ => value.is_literal_expr() || (value.is_attribute_expr() && dotted(value).is_some()),
    };
    match stmt {
        Stmt::Import(_) | Stmt::ImportFrom(_) | Stmt::Pass(_) | Stmt::Delete(_) => true,
        Stmt::Assign(assign) => {
            assign.targets.iter().all(Expr::is_name_expr) && is_plain_value(&assign.value)
        }
        Stmt::AnnAssign(assign) => {
            assign.target.is_name_expr() && assign.value.as_deref().is_none_or(is_plain_value)
        }
        Stmt::Expr(bare) => is_plain_value(&bare.value),
        Stmt::Return(result) => result.value.as_deref().is_none_or(is_plain_value),
        _ => false,
    }
}
