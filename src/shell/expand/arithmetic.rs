//! `$((...))`.

use brush_parser::ast::{
    ArithmeticExpr, ArithmeticTarget, BinaryOperator, UnaryAssignmentOperator, UnaryOperator,
};

use super::parameter::Held;
use super::{Expanded, Stop};
use crate::base::shorten;
use crate::shell::variables::Contents;
use crate::shell::{Cause, Interpreter, Shape, Shell, Text, parse};

/// Takes the place of each unknown piece while an expression is parsed.
const UNKNOWN_OPERAND: &str = "__unknown_operand";
/// A variable's value is an expression too, which may name the variable again.
const MAX_DEPTH: usize = 32;

pub type Number = Result<i64, Cause>;

pub fn to_text(number: Number) -> Text {
    match number {
        Ok(number) => number.to_string().into(),
        Err(cause) => Text::shaped(cause, Shape::Word),
    }
}

impl Interpreter<'_> {
    pub fn arithmetic(&mut self, expression: &str, shell: &mut Shell) -> Expanded<Number> {
        let text = self.expand_heredoc(&expression.replace('"', ""), shell)?;
        self.evaluate_text(&text, shell)
    }

    pub fn evaluate_text(&mut self, text: &Text, shell: &mut Shell) -> Expanded<Number> {
        Calculation {
            interpreter: self,
            shell,
            unknown_operand: None,
            unsure: None,
            depth: 0,
        }
        .text(text)
    }
}

struct Calculation<'c, 'a> {
    interpreter: &'c mut Interpreter<'a>,
    shell: &'c mut Shell,
    unknown_operand: Option<Cause>,
    /// Why the part in progress may not be evaluated at all.
    unsure: Option<Cause>,
    depth: usize,
}

impl Calculation<'_, '_> {
    fn text(&mut self, text: &Text) -> Expanded<Number> {
        let source = text.render(|_| UNKNOWN_OPERAND);
        self.interpreter
            .spend(source.len() * 8)
            .map_err(Stop::Lost)?;
        self.unknown_operand = text.cause().cloned().or(self.unknown_operand.take());
        match (parse::arithmetic(&source), text.cause()) {
            (Some(expression), _) => self.evaluate(&expression),
            (None, Some(cause)) => Ok(Err(cause.clone())),
            (None, None) => Ok(Err(self.fails(&format!("`{}`", shorten(&source, 40))))),
        }
    }

    /// Bash gives up the command and dash the script, so both ways are left open.
    fn fails(&mut self, what: &str) -> Cause {
        let cause = self.interpreter.cause(format!("cannot compute {what}"));
        self.interpreter.may_stop(&cause, self.shell);
        cause
    }

    fn evaluate(&mut self, expression: &ArithmeticExpr) -> Expanded<Number> {
        if self.depth >= MAX_DEPTH {
            return Ok(Err(self.fails("an expression that is nested this deep")));
        }
        self.depth += 1;
        let number = self.operation(expression);
        self.depth -= 1;
        number
    }

    fn operation(&mut self, expression: &ArithmeticExpr) -> Expanded<Number> {
        Ok(match expression {
            ArithmeticExpr::Literal(number) => Ok(*number),
            ArithmeticExpr::Reference(target) => self.load(target)?,
            ArithmeticExpr::UnaryOp(operator, operand) => self
                .evaluate(operand)?
                .map(|number| unary(*operator, number)),
            ArithmeticExpr::BinaryOp(operator, left, right) => {
                let left = self.evaluate(left)?;
                self.binary(*operator, left, right)?
            }
            ArithmeticExpr::Conditional(test, then, otherwise) => match self.evaluate(test)? {
                Ok(0) => self.evaluate(otherwise)?,
                Ok(_) => self.evaluate(then)?,
                Err(cause) => self.perhaps(&[then, otherwise], cause)?,
            },
            ArithmeticExpr::Assignment(target, value) => {
                let number = self.evaluate(value)?;
                self.store(target, &number);
                number
            }
            ArithmeticExpr::BinaryAssignment(operator, target, right) => {
                let left = self.load(target)?;
                let number = self.binary(*operator, left, right)?;
                self.store(target, &number);
                number
            }
            ArithmeticExpr::UnaryAssignment(operator, target) => {
                use UnaryAssignmentOperator::{PostfixIncrement, PrefixDecrement, PrefixIncrement};
                let before = self.load(target)?;
                let step = if matches!(operator, PrefixIncrement | PostfixIncrement) {
                    1
                } else {
                    -1
                };
                let after = before.clone().map(|number| number.wrapping_add(step));
                self.store(target, &after);
                if matches!(operator, PrefixIncrement | PrefixDecrement) {
                    after
                } else {
                    before
                }
            }
        })
    }

    /// Evaluates parts that an unknown test may skip, so that what they assign becomes unknown.
    fn perhaps(&mut self, parts: &[&ArithmeticExpr], cause: Cause) -> Expanded<Number> {
        let outer = self.unsure.replace(cause.clone());
        for part in parts {
            let _ = self.evaluate(part)?;
        }
        self.unsure = outer;
        Ok(Err(cause))
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        left: Number,
        right: &ArithmeticExpr,
    ) -> Expanded<Number> {
        match (operator, &left) {
            (BinaryOperator::LogicalAnd, Ok(0)) => return Ok(Ok(0)),
            (BinaryOperator::LogicalOr, Ok(left)) if *left != 0 => return Ok(Ok(1)),
            (BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr, Err(cause)) => {
                return self.perhaps(&[right], cause.clone());
            }
            _ => {}
        }
        Ok(match (left, self.evaluate(right)?) {
            (Ok(left), Ok(right)) => {
                binary(operator, left, right).ok_or_else(|| self.fails("a division by zero"))
            }
            (Err(cause), _) | (_, Err(cause)) => Err(cause),
        })
    }

    fn load(&mut self, target: &ArithmeticTarget) -> Expanded<Number> {
        let (name, index) = match target {
            ArithmeticTarget::Variable(name) => (name, Ok(0)),
            ArithmeticTarget::ArrayElement(name, index) => (name, self.evaluate(index)?),
        };
        if let Some(cause) = &self.unknown_operand
            && name.contains(UNKNOWN_OPERAND)
        {
            return Ok(Err(cause.clone()));
        }
        let held = match index.map(usize::try_from) {
            Ok(Ok(index)) => self.interpreter.element(name, index, self.shell),
            Ok(Err(_)) => Held::Unknown(self.interpreter.cause("computes with a negative index")),
            Err(cause) => Held::Unknown(cause),
        };
        match held {
            Held::One(value) => self.text(&value),
            Held::Unknown(cause) => Ok(Err(cause)),
            _ if self.shell.switches.nounset => {
                Ok(Err(self.fails(&format!("with {name}, which is not set"))))
            }
            _ => Ok(self
                .interpreter
                .unseen_setter(self.shell)
                .map_or(Ok(0), Err)),
        }
    }

    fn store(&mut self, target: &ArithmeticTarget, number: &Number) {
        let value = self
            .unsure
            .clone()
            .map_or_else(|| to_text(number.clone()), Text::unknown);
        match target {
            ArithmeticTarget::Variable(name) => self.shell.assign(name, value),
            ArithmeticTarget::ArrayElement(name, _) => {
                let cause = self.interpreter.cause("computes an array's item");
                self.shell.assign_contents(name, Contents::Unknown(cause));
            }
        }
    }
}

fn unary(operator: UnaryOperator, number: i64) -> i64 {
    match operator {
        UnaryOperator::UnaryPlus => number,
        UnaryOperator::UnaryMinus => number.wrapping_neg(),
        UnaryOperator::BitwiseNot => !number,
        UnaryOperator::LogicalNot => i64::from(number == 0),
    }
}

fn binary(operator: BinaryOperator, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        BinaryOperator::Power => left.wrapping_pow(right.try_into().ok()?),
        BinaryOperator::Multiply => left.wrapping_mul(right),
        BinaryOperator::Divide => left.checked_div(right)?,
        BinaryOperator::Modulo => left.checked_rem(right)?,
        BinaryOperator::Comma => right,
        BinaryOperator::Add => left.wrapping_add(right),
        BinaryOperator::Subtract => left.wrapping_sub(right),
        BinaryOperator::ShiftLeft => left.wrapping_shl(right as u32),
        BinaryOperator::ShiftRight => left.wrapping_shr(right as u32),
        BinaryOperator::LessThan => i64::from(left < right),
        BinaryOperator::LessThanOrEqualTo => i64::from(left <= right),
        BinaryOperator::GreaterThan => i64::from(left > right),
        BinaryOperator::GreaterThanOrEqualTo => i64::from(left >= right),
        BinaryOperator::Equals => i64::from(left == right),
        BinaryOperator::NotEquals => i64::from(left != right),
        BinaryOperator::BitwiseAnd => left & right,
        BinaryOperator::BitwiseXor => left ^ right,
        BinaryOperator::BitwiseOr => left | right,
        BinaryOperator::LogicalAnd => i64::from(left != 0 && right != 0),
        BinaryOperator::LogicalOr => i64::from(left != 0 || right != 0),
    })
}
