//! From a module's expressions to the terms of its summary.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    BoolOp, CmpOp, Comprehension, Expr, ExprCall, ExprCompare, InterpolatedStringElement, Operator,
    UnaryOp,
};

use super::code::{Call, Inquiry, LibraryOpen, Statement, Term};
use super::summary::Name;
use super::syntax::{arguments, bound_by, identifier, keys, last_name, string};
use super::translate::Translator;
use super::{Whose, condition, lazy, libraries, programs};

/// What lies deeper in an expression is left out.
const MAX_DEPTH: usize = 16;
/// A string that is kept as text is no longer than this.
const MAX_TEXT: usize = 80;

/// Whether a string looks like the name of a module or an attribute, or like a piece of one.
pub fn is_name_like(text: &str) -> bool {
    text.len() <= MAX_TEXT
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte))
}

/// A term that evaluates some others.
pub fn several(parts: impl IntoIterator<Item = Term>) -> Term {
    let mut kept = Vec::new();
    for part in parts {
        match part {
            Term::Several(inner) => kept.extend(inner),
            _ if part.is_inert() => {}
            _ => kept.push(part),
        }
    }
    if kept.is_empty() {
        Term::Unknown
    } else {
        Term::Several(kept)
    }
}

pub fn not(term: Term) -> Term {
    match term {
        Term::Bool(value) => Term::Bool(!value),
        Term::Unknown => Term::Unknown,
        _ => Term::Not(Box::new(term)),
    }
}

fn perform(statement: Statement) -> Term {
    Term::Perform(Box::new(statement))
}

/// The expressions directly inside another.
struct Parts<'t>(Vec<&'t Expr>);

impl<'t> Visitor<'t> for Parts<'t> {
    fn visit_expr(&mut self, expr: &'t Expr) {
        if !expr.is_literal_expr() && !expr.is_name_expr() {
            self.0.push(expr);
        }
    }
}

impl<'t> Translator<'t> {
    pub fn term(&mut self, expr: &'t Expr) -> Term {
        if self.term_depth >= MAX_DEPTH {
            return Term::Unknown;
        }
        self.term_depth += 1;
        let term = condition::answerable(expr).unwrap_or_else(|| self.compound(expr));
        self.term_depth -= 1;
        term
    }

    fn compound(&mut self, expr: &'t Expr) -> Term {
        match expr {
            Expr::NoneLiteral(_) => Term::None,
            Expr::BooleanLiteral(literal) => Term::Bool(literal.value),
            Expr::StringLiteral(literal) if literal.value.len() <= MAX_TEXT => {
                Term::Word(Name::of(literal.value.to_str()))
            }
            Expr::Name(name) => self.variable(name.id.as_str()),
            Expr::Attribute(_) => self.attribute(expr),
            Expr::Call(call) => self.call(call),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => not(self.term(&unary.operand)),
            Expr::BoolOp(joined) => self.joined(joined.op, &joined.values),
            Expr::If(choice) => {
                let parts =
                    [&choice.test, &choice.body, &choice.orelse].map(|part| self.term(part));
                match parts {
                    [Term::Unknown, ..] if parts.iter().all(Term::is_inert) => Term::Unknown,
                    _ => Term::Either(Box::new(parts)),
                }
            }
            Expr::Compare(compare) => self.comparison(compare).unwrap_or_else(|| self.parts(expr)),
            // Only a function can be looking up a name that it was asked for.
            Expr::Subscript(item) if self.is_in_function() && item.slice.is_name_expr() => {
                let operands = [self.term(&item.value), self.term(&item.slice)];
                self.ask(expr, Inquiry::Item, operands)
            }
            Expr::FString(_) | Expr::BinOp(_) => {
                self.joined_name(expr).unwrap_or_else(|| self.parts(expr))
            }
            Expr::Named(named) => {
                let name = Name::of(identifier(&named.target).unwrap_or_default());
                Term::Named(name, Box::new(self.term(&named.value)))
            }
            Expr::ListComp(list) => self.comprehension(&list.elt, &list.generators),
            Expr::SetComp(set) => self.comprehension(&set.elt, &set.generators),
            Expr::DictComp(mapping) => self.comprehension(&mapping.value, &mapping.generators),
            // These may never be evaluated.
            Expr::Lambda(_) | Expr::Generator(_) => Term::Unknown,
            _ => self.parts(expr),
        }
    }

    fn parts(&mut self, expr: &'t Expr) -> Term {
        let mut parts = Parts(Vec::new());
        visitor::walk_expr(&mut parts, expr);
        several(parts.0.into_iter().map(|part| self.term(part)))
    }

    fn comprehension(&mut self, element: &'t Expr, generators: &'t [Comprehension]) -> Term {
        let source = generators
            .first()
            .map(|first| self.term(&first.iter))
            .unwrap_or_default();
        let outer = self.shadowed.len();
        self.shadowed.extend(
            generators
                .iter()
                .flat_map(|generator| bound_by(&generator.target)),
        );
        let each = self.term(element);
        self.shadowed.truncate(outer);
        if each.is_inert() {
            return several([source]);
        }
        several([
            source,
            perform(Statement::Maybe(vec![Statement::Evaluate(each)])),
        ])
    }

    fn joined(&mut self, operator: BoolOp, values: &'t [Expr]) -> Term {
        let deciding = operator == BoolOp::Or;
        let mut parts = Vec::new();
        for (index, value) in values.iter().enumerate() {
            match self.term(value) {
                Term::Bool(known) if known != deciding && index + 1 < values.len() => {}
                part @ Term::Bool(_) => {
                    parts.push(part);
                    break;
                }
                part => parts.push(part),
            }
        }
        match (parts.len(), operator) {
            (1, _) => parts.swap_remove(0),
            _ if parts.iter().all(|part| matches!(part, Term::Unknown)) => Term::Unknown,
            (_, BoolOp::And) => Term::All(parts),
            (_, BoolOp::Or) => Term::Any(parts),
        }
    }

    fn comparison(&mut self, compare: &'t ExprCompare) -> Option<Term> {
        let ([operator], [right]) = (&*compare.ops, &*compare.comparators) else {
            return None;
        };
        let positive = match operator {
            CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot => {
                let operands = [self.term(&compare.left), self.term(right)];
                self.ask(compare, Inquiry::Equal, operands)
            }
            CmpOp::In | CmpOp::NotIn => {
                let operands = [self.collection(right), self.term(&compare.left)];
                self.ask(compare, Inquiry::Contains, operands)
            }
            _ => return None,
        };
        Some(
            if matches!(operator, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn) {
                not(positive)
            } else {
                positive
            },
        )
    }

    /// What stands after `in`.
    fn collection(&mut self, expr: &'t Expr) -> Term {
        if let Some(keys) = keys(expr) {
            return Term::Table(keys.into_iter().map(Name::of).collect());
        }
        match expr
            .as_call_expr()
            .and_then(|call| call.func.as_attribute_expr())
        {
            Some(method) if method.attr.as_str() == "keys" => self.term(&method.value),
            _ => self.term(expr),
        }
    }

    fn ask(
        &self,
        at: &impl ruff_text_size::Ranged,
        question: Inquiry,
        operands: [Term; 2],
    ) -> Term {
        let runs_code = matches!(
            question,
            Inquiry::ImportModule | Inquiry::ImportTop | Inquiry::Exec
        );
        if !runs_code
            && operands
                .iter()
                .any(|operand| matches!(operand, Term::Unknown | Term::Several(_)))
        {
            return several(operands);
        }
        Term::Ask {
            line: self.line(at),
            question,
            operands: Box::new(operands),
        }
    }

    /// A dotted name that is put together, as in `f"{__name__}.{name}"` or `"." + name`.
    fn joined_name(&mut self, expr: &'t Expr) -> Option<Term> {
        let mut pieces = Vec::new();
        name_pieces(expr, &mut pieces)?;
        let has_joint = pieces
            .iter()
            .any(|piece| piece.is_err_and(|text| text.contains(['.', ':'])));
        let terms = pieces.into_iter().map(|piece| {
            piece.map_or_else(|text| Term::Text(text.into()), |name| self.variable(name))
        });
        let terms: Vec<Term> = terms.collect();
        (has_joint && terms.iter().all(|term| !matches!(term, Term::Unknown)))
            .then_some(Term::Join(terms))
    }

    /// An argument that is expected to name a module or an attribute.
    fn name_argument(&mut self, expr: &'t Expr) -> Term {
        match string(expr) {
            Some(text) if is_name_like(text) => Term::Text(text.into()),
            _ => self.term(expr),
        }
    }

    fn attribute(&mut self, expr: &'t Expr) -> Term {
        let mut names = Vec::new();
        let mut root = expr;
        while let Expr::Attribute(attribute) = root {
            names.push(attribute.attr.as_str());
            root = &attribute.value;
        }
        let of = self.term(root);
        let is_worth_keeping = match (&of, identifier(root)) {
            (Term::Unknown | Term::Word(_) | Term::Several(_), _) => false,
            // In a package, the attributes of other variables would take much room and say next to nothing.
            (Term::Local { .. }, Some(name)) => {
                self.whose == Whose::Own
                    || self.is_receiver(name)
                    || self.survey.imported.contains_key(name)
                    || !self.is_in_function()
            }
            _ => true,
        };
        if !is_worth_keeping {
            return several([of]);
        }
        names.reverse();
        Term::Attribute {
            line: self.line(expr),
            of: Box::new(of),
            names: names.join(".").into(),
        }
    }

    pub fn open(&self, call: &'t ExprCall) -> Option<Statement> {
        let library = libraries::opened_by(call, self.around)?;
        Some(Statement::Open(LibraryOpen {
            line: self.line(call),
            library,
        }))
    }

    fn call(&mut self, call: &'t ExprCall) -> Term {
        if let Some(term) = self.built_in(call) {
            return term;
        }
        let plain = self.plain_call(call);
        let deed = if libraries::is_open(call) {
            self.open(call)
        } else if self.whose == Whose::Own && programs::is_start(call, self.survey) {
            Some(Statement::Run {
                line: self.line(call),
                command: programs::command_of(call),
            })
        } else {
            None
        };
        match deed {
            Some(deed) => several([plain, perform(deed)]),
            None => plain,
        }
    }

    /// A call of one of the few functions whose meaning is known.
    fn built_in(&mut self, call: &'t ExprCall) -> Option<Term> {
        let name = last_name(&call.func);
        let is_built_in = call.func.is_name_expr() && !self.is_bound(name);
        let is_of_importlib = || {
            self.survey
                .full_name(&call.func)
                .is_some_and(|full| full.starts_with("importlib."))
        };
        let has_keywords = !call.arguments.keywords.is_empty();
        let (question, operands) = match (name, &*call.arguments.args) {
            ("globals", []) if is_built_in => return Some(Term::Namespace),
            ("super", []) if is_built_in => return Some(Term::Super),
            ("super", [class, _]) if is_built_in && self.is_in_class_named(last_name(class)) => {
                return Some(Term::Super);
            }
            ("bool", [value]) if is_built_in => return Some(not(not(self.term(value)))),
            ("setattr", [holder, name, value]) if is_built_in => {
                return Some(perform(Statement::store(
                    self.term(holder),
                    string(name).map(Name::of),
                    several([self.term(value)]),
                )));
            }
            ("hasattr", [holder, name]) if is_built_in => (
                Inquiry::HasAttribute,
                [self.term(holder), self.name_argument(name)],
            ),
            ("getattr", [holder, name]) if is_built_in => (
                Inquiry::GetAttribute,
                [self.term(holder), self.name_argument(name)],
            ),
            ("exec", [code, ..]) if is_built_in && self.whose == Whose::Own => {
                (Inquiry::Exec, [self.term(code), Term::None])
            }
            ("__import__", [module]) if is_built_in && !has_keywords => {
                (Inquiry::ImportTop, [self.name_argument(module), Term::None])
            }
            ("import_module", [module, ..]) if is_of_importlib() => {
                let package = call.arguments.find_argument_value("package", 1);
                (
                    Inquiry::ImportModule,
                    [
                        self.name_argument(module),
                        package.map_or(Term::None, |package| self.name_argument(package)),
                    ],
                )
            }
            ("find_spec", [module]) if !has_keywords && is_of_importlib() => {
                (Inquiry::FindSpec, [self.name_argument(module), Term::None])
            }
            ("get", [key] | [key, Expr::NoneLiteral(_)])
                if key.is_name_expr() && !has_keywords && self.is_in_function() =>
            {
                let table = &call.func.as_attribute_expr()?.value;
                identifier(table).filter(|name| {
                    self.lazy.is_some()
                        || self.tables.0.contains_key(name)
                        || name.to_uppercase() == *name
                })?;
                (Inquiry::Get, [self.term(table), self.term(key)])
            }
            _ => return None,
        };
        Some(self.ask(call, question, operands))
    }

    fn plain_call(&mut self, call: &'t ExprCall) -> Term {
        let name = last_name(&call.func);
        let mut made = Call {
            line: self.line(call),
            callee: self.term(&call.func),
            is_told_module: !self.is_in_function() && is_told_module(call),
            ..Call::default()
        };
        // Helpers such as `get_module("numpy")` and `is_available("torch")` are given a module's name.
        let takes_module = ["import", "module", "available", "package"]
            .iter()
            .any(|word| name.contains(word));
        for argument in &call.arguments.args {
            let term = if takes_module && made.positional.is_empty() {
                self.name_argument(argument)
            } else {
                self.term(argument)
            };
            let is_rest = argument.is_starred_expr() || !made.rest.is_empty();
            if is_rest {
                &mut made.rest
            } else {
                &mut made.positional
            }
            .push(term);
        }
        for keyword in &call.arguments.keywords {
            let term = self.term(&keyword.value);
            match &keyword.arg {
                Some(name) => {
                    made.is_caching |= name.as_str() == "cache" && matches!(term, Term::Bool(true));
                    made.keywords.push((name.as_str().into(), term));
                }
                None => made.rest.push(term),
            }
        }
        if !matches!(made.callee, Term::Unknown | Term::Several(_)) || made.is_told_module {
            return Term::Call(Box::new(made));
        }
        // What is called is not known. All that matters is whether it gets hold of the instance.
        let receiver = arguments(call)
            .find(|argument| identifier(argument).is_some_and(|name| self.is_receiver(name)));
        let escape = receiver
            .map(|receiver| perform(Statement::store(self.term(receiver), None, Term::Unknown)));
        let keywords = made.keywords.into_iter().map(|(_, term)| term);
        several(
            [made.callee]
                .into_iter()
                .chain(made.positional)
                .chain(made.rest)
                .chain(keywords)
                .chain(escape),
        )
    }
}

/// Whether a call is given the module's name, and may do more with that than label something.
fn is_told_module(call: &ExprCall) -> bool {
    if !arguments(call).any(|argument| identifier(argument) == Some("__name__"))
        || lazy::is_maker(call)
    {
        return false;
    }
    let name = last_name(&call.func).to_ascii_lowercase();
    let labelling = [
        "log",
        "version",
        "import_module",
        "flask",
        "trace",
        "type",
        "format",
        "distribution",
        "metadata",
        "resource",
        "files",
        "warn",
        "meter",
        "get_data",
        "extend_path",
        "declare_namespace",
    ];
    !labelling.iter().any(|part| name.contains(part))
}

/// Adds the variables and the literal pieces, as errors, of which a name is put together.
fn name_pieces<'t>(expr: &'t Expr, pieces: &mut Vec<Result<&'t str, &'t str>>) -> Option<()> {
    let literal = |text: &'t str| is_name_like(text).then_some(Err(text));
    match expr {
        Expr::BinOp(joined) if joined.op == Operator::Add => {
            name_pieces(&joined.left, pieces)?;
            name_pieces(&joined.right, pieces)?;
        }
        Expr::FString(formatted) => {
            for element in &formatted.as_single_part_fstring()?.elements {
                pieces.push(match element {
                    InterpolatedStringElement::Literal(piece) => literal(&piece.value)?,
                    InterpolatedStringElement::Interpolation(blank)
                        if blank.conversion.is_none() && blank.format_spec.is_none() =>
                    {
                        Ok(identifier(&blank.expression)?)
                    }
                    InterpolatedStringElement::Interpolation(_) => return None,
                });
            }
        }
        Expr::Name(name) => pieces.push(Ok(name.id.as_str())),
        _ => pieces.push(literal(string(expr)?)?),
    }
    // `user + ":password"` must not be kept, so each piece ends where a dotted name goes on.
    pieces
        .iter()
        .all(|piece| {
            piece
                .err()
                .is_none_or(|text| text.ends_with('.') || text == ":")
        })
        .then_some(())
}
