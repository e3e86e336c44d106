//! The feature expressions of both formats.

use kindred_model::{BinaryOp, Expr, ExprKind, UnaryOp};
use kindred_source::{Diagnostic, Span};

use super::{Builder, error};

const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Iff,
    Implies,
    Or,
    Xor,
    And,
}

pub struct Dialect {
    /// The binary operators, from the loosest level to the tightest.
    levels: &'static [&'static [(&'static str, Operator)]],
    pub not: &'static str,
    /// False, then true.
    pub truths: [&'static str; 2],
    help: &'static str,
}

pub const VIBES: Dialect = Dialect {
    levels: &[&[("&&", Operator::And), ("||", Operator::Or)]],
    not: "!",
    truths: ["false", "true"],
    help: "a guard has feature names, `true`, `false`, `!`, `&&`, `||` and brackets",
};

pub const FTS4VMC: Dialect = Dialect {
    levels: &[
        &[("<=>", Operator::Iff)],
        &[("=>", Operator::Implies)],
        &[("or", Operator::Or)],
        &[("xor", Operator::Xor)],
        &[("and", Operator::And)],
    ],
    not: "not",
    truths: ["False", "True"],
    help: "a formula has feature names, `True`, `False`, `not`, `and`, `xor`, `or`, `=>`, `<=>` and brackets",
};

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub struct Guard {
    /// There is none if the text is empty or just "true".
    pub condition: Option<Expr>,
    /// Two operators of one level meet without brackets.
    pub is_mixed: bool,
}

impl Dialect {
    /// `span` is where the text stands, perhaps with escapes.
    pub fn parse(&self, text: &str, span: Span, builder: &mut Builder) -> Result<Guard, Diagnostic> {
        let mut parser = Parser { dialect: self, rest: text.trim(), span, builder, depth: 0, is_mixed: false };
        let condition = (!parser.rest.is_empty()).then(|| parser.up_to("")).transpose()?;
        Ok(Guard {
            condition: condition.filter(|it| !matches!(it.kind, ExprKind::Constant(1))),
            is_mixed: parser.is_mixed,
        })
    }

    pub fn is_name(&self, text: &str) -> bool {
        let mut operators = self.levels.iter().copied().flatten().map(|operator| operator.0);
        !text.is_empty()
            && text.chars().all(is_name_character)
            && !operators.any(|word| word == text)
            && !self.truths.contains(&text)
            && text != self.not
    }
}

/// Joins at least one operand in a balanced tree, so that a long chain is not deep.
pub fn joined(op: BinaryOp, mut operands: Vec<Expr>) -> Expr {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let later = operands.split_off(operands.len() / 2);
    Expr::binary(op, joined(op, operands), joined(op, later))
}

struct Parser<'a> {
    dialect: &'a Dialect,
    rest: &'a str,
    span: Span,
    builder: &'a mut Builder,
    depth: usize,
    is_mixed: bool,
}

impl<'a> Parser<'a> {
    fn token(&self) -> &'a str {
        let word = self.rest.find(|next| !is_name_character(next)).unwrap_or(self.rest.len());
        let symbol = ["<=>", "=>", "&&", "||"].into_iter().find(|symbol| self.rest.starts_with(symbol));
        symbol.unwrap_or_else(|| &self.rest[..word.max(self.rest.chars().next().map_or(0, char::len_utf8))])
    }

    fn advance(&mut self) {
        self.rest = self.rest[self.token().len()..].trim_start();
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = if self.rest.is_empty() { "its end".to_owned() } else { format!("`{:.40}`", self.rest) };
        error(self.span, format!("expected {wanted} in this feature expression, found {found}"), self.dialect.help)
    }

    fn deepen(&mut self) -> Result<(), Diagnostic> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(error(self.span, format!("this has more than {MAX_DEPTH} levels"), "flatten it"));
        }
        Ok(())
    }

    fn up_to(&mut self, close: &str) -> Result<Expr, Diagnostic> {
        let expr = self.level(0)?;
        if self.token() != close {
            return Err(self.expected(if close.is_empty() { "an operator" } else { "an operator or `)`" }));
        }
        self.advance();
        Ok(expr)
    }

    fn level(&mut self, level: usize) -> Result<Expr, Diagnostic> {
        let Some(operators) = self.dialect.levels.get(level) else { return self.operand() };
        let next = |token: &str| operators.iter().find(|operator| operator.0 == token).map(|operator| operator.1);
        let (mut left, depth) = (self.level(level + 1)?, self.depth);
        while let Some(operator) = next(self.token()) {
            self.is_mixed |= self.depth > depth;
            self.deepen()?;
            let mut operands = vec![left];
            while next(self.token()) == Some(operator) {
                if operands.len() > 1 && matches!(operator, Operator::Iff | Operator::Implies) {
                    return Err(error(self.span, format!("`{}` does not chain", self.token()), "add brackets"));
                }
                self.advance();
                operands.push(self.level(level + 1)?);
            }
            left = match operator {
                Operator::Iff => joined(BinaryOp::Equal, operands),
                Operator::Implies => {
                    Expr::binary(BinaryOp::Or, Expr::unary(UnaryOp::Not, operands.remove(0)), operands.remove(0))
                }
                Operator::Or => joined(BinaryOp::Or, operands),
                Operator::Xor => joined(BinaryOp::NotEqual, operands),
                Operator::And => joined(BinaryOp::And, operands),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr, Diagnostic> {
        let token = self.token();
        if token == "(" || token == self.dialect.not {
            self.advance();
            self.deepen()?;
            let inner = if token == "(" { self.up_to(")")? } else { Expr::unary(UnaryOp::Not, self.operand()?) };
            self.depth -= 1;
            return Ok(inner);
        }
        let kind = match self.dialect.truths.iter().position(|&truth| truth == token) {
            Some(value) => ExprKind::Constant(value as i32),
            None if self.dialect.is_name(token) => ExprKind::Feature(self.builder.feature(token, self.span)),
            None => return Err(self.expected("a feature")),
        };
        self.advance();
        Ok(Expr::new(kind, self.span))
    }
}
