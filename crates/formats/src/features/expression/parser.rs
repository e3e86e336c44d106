//! A cursor over tokens, and expressions by precedence climbing.

use dashu_ratio::RBig;
use kindred_source::{Diagnostic, FileId, Span};

use super::lexer::{Kind, Lexer, Token};
use super::{Expr, Node, Operator, Syntax};

/// How deeply features or expressions may nest.
pub const MAX_NESTING: usize = 4096;
const MAX_DIGITS: usize = 100;

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("this is nested too deeply")
        .label(span, format!("more than {MAX_NESTING} levels"))
        .help("flatten it, or split it into parts")
}

pub struct Parser<'a> {
    syntax: &'static Syntax,
    lexer: Lexer<'a>,
    /// The next token.
    pub token: Token<'a>,
    /// The span of the token before it.
    pub previous: Span,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(syntax: &'static Syntax, file: FileId, text: &'a str) -> Self {
        let mut lexer = Lexer::new(syntax, file, text);
        let token = lexer.next();
        Parser { syntax, lexer, token, previous: token.span, depth: 0 }
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.previous = self.token.span;
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// The token after the next one.
    pub fn peek(&self) -> Token<'a> {
        self.lexer.clone().next()
    }

    /// Whether the next token is this keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.token.kind, Kind::Word | Kind::Symbol) && self.token.text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<Span, Diagnostic> {
        if self.eat(text) { Ok(self.previous) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The error for a next token that is not `wanted`.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.token.kind {
            Kind::Bad(fault, help) => return Diagnostic::error(fault).label(self.token.span, "here").help(help),
            Kind::Line => "the end of the line".to_owned(),
            Kind::End => "the end of the text".to_owned(),
            _ => format!("`{}`", self.token.text.chars().take(40).collect::<String>()),
        };
        Diagnostic::error(format!("expected {wanted}, found {found}"))
            .label(self.token.span, format!("expected {wanted}"))
            .help("look for a missing or extra symbol at or just before this place")
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(self.token.span));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Items with commas between them, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(&mut item)?);
            if !self.eat(",") && !self.is(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn name(&mut self) -> Result<String, Diagnostic> {
        match self.token.kind {
            Kind::Quoted if self.syntax.has_escapes => Ok(crate::features::unescaped_name(self.advance().text)),
            Kind::Word | Kind::Quoted => Ok(self.advance().text.to_owned()),
            _ => Err(self.expected("a name")),
        }
    }

    /// Names with dots between them.
    pub fn path(&mut self) -> Result<(Vec<String>, Span), Diagnostic> {
        let start = self.token.span;
        let mut parts = vec![self.name()?];
        while self.eat(".") {
            parts.push(self.name()?);
        }
        Ok((parts, start.to(self.previous)))
    }

    /// A number of features, or none for `*`.
    fn bound(&mut self) -> Result<Option<usize>, Diagnostic> {
        if self.eat("*") {
            return Ok(None);
        }
        let number = self.token.text.parse::<u32>().ok().filter(|_| self.token.kind == Kind::Number);
        let number = number.ok_or_else(|| self.expected("a number of features or `*`"))?;
        self.advance();
        Ok(Some(number as usize))
    }

    /// `[a..b]` or `[a]`.
    pub fn cardinality(&mut self) -> Result<[Option<usize>; 2], Diagnostic> {
        let start = self.expect("[")?;
        let min = self.bound()?;
        let max = if self.eat("..") { self.bound()? } else { min };
        let span = start.to(self.expect("]")?);
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return Err(Diagnostic::error("the lower bound is above the upper bound")
                .label(span, "no number fits")
                .help("write the smaller number first"));
        }
        Ok([min, max])
    }

    /// A decimal number with no sign.
    pub fn number(&mut self) -> Result<RBig, Diagnostic> {
        let (whole, fraction) = self.token.text.split_once('.').unwrap_or((self.token.text, ""));
        let is_number = self.token.kind == Kind::Number && self.token.text.len() <= MAX_DIGITS;
        let number = is_number.then(|| format!("{whole}{fraction}/1{}", "0".repeat(fraction.len())).parse().ok());
        let number =
            number.flatten().ok_or_else(|| self.expected(&format!("a number of up to {MAX_DIGITS} digits")))?;
        self.advance();
        Ok(number)
    }

    pub fn expression(&mut self) -> Result<Expr, Diagnostic> {
        let condition = self.binary(0)?;
        if !(self.syntax.has_choice && self.eat("?")) {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        self.build(Node::Choice, condition.span, vec![condition, then, otherwise])
    }

    /// `[a..b]` or `{a, b, c}`.
    pub fn set(&mut self) -> Result<Expr, Diagnostic> {
        let start = self.token.span;
        if self.eat("{") {
            let members = self.list("}", Self::expression)?;
            return self.build(Node::Set, start, members);
        }
        let end = |parser: &mut Self, before| {
            parser.expect(before)?;
            if parser.eat("*") { Ok(None) } else { parser.nested(Self::expression).map(Some) }
        };
        let (min, max) = (end(self, "[")?, end(self, "..")?);
        self.expect("]")?;
        let node = Node::Range { has_min: min.is_some(), has_max: max.is_some() };
        self.build(node, start, min.into_iter().chain(max).collect())
    }

    fn build(&self, node: Node, start: Span, operands: Vec<Expr>) -> Result<Expr, Diagnostic> {
        let is_flat =
            |each: &Operator| matches!(each, Operator::And | Operator::Or | Operator::Add | Operator::Subtract);
        let levels = match &node {
            Node::Chain(operators) if !operators.iter().all(is_flat) => operators.len(),
            _ => 1,
        };
        let height = levels + operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        if height > MAX_NESTING {
            return Err(too_deep(start));
        }
        Ok(Expr { node, operands, span: start.to(self.previous), height })
    }

    fn operator(&self) -> Option<(usize, Operator)> {
        matches!(self.token.kind, Kind::Word | Kind::Symbol).then(|| self.syntax.operator(self.token.text))?
    }

    /// An expression whose operators are all at level `loosest` or tighter.
    fn binary(&mut self, loosest: usize) -> Result<Expr, Diagnostic> {
        let start = self.token.span;
        let mut left = self.nested(Self::unary)?;
        while let Some((level, first)) = self.operator().filter(|&(level, _)| level >= loosest) {
            let (mut operators, mut operands) = (Vec::new(), vec![left]);
            while let Some((_, operator)) = self.operator().filter(|&(next, _)| next == level) {
                self.advance();
                operators.push(operator);
                operands.push(if operator == Operator::In { self.set()? } else { self.binary(level + 1)? });
            }
            if first == Operator::Implies && self.syntax.implies_groups_right && operators.len() > 1 {
                // `a -> (b -> c)` is `(a && b) -> c`, which does not nest.
                let conclusion = operands.split_off(operators.len());
                let premises = self.build(Node::Chain(vec![Operator::And; operators.len() - 1]), start, operands)?;
                operands = std::iter::once(premises).chain(conclusion).collect();
                operators.truncate(1);
            }
            left = self.build(Node::Chain(operators), start, operands)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, Diagnostic> {
        let start = self.token.span;
        if self.eat("(") {
            let inner = self.expression()?;
            return Ok(Expr { span: start.to(self.expect(")")?), ..inner });
        }
        let (node, operands) = if self.eat(self.syntax.not) {
            let comparisons = self.syntax.operator("==").filter(|_| self.syntax.not_spans_comparisons);
            (Node::Not, vec![self.binary(comparisons.map_or(usize::MAX, |(level, _)| level))?])
        } else if self.eat("-") {
            (Node::Negative, vec![self.binary(usize::MAX)?])
        } else if self.is("true") || self.is("false") {
            (Node::Truth(self.advance().text == "true"), Vec::new())
        } else {
            match self.token.kind {
                Kind::Number => (Node::Number(self.number()?), Vec::new()),
                Kind::Text => (Node::Text(self.advance().text.to_owned()), Vec::new()),
                Kind::Word | Kind::Quoted if self.operator().is_none() => {
                    let (mut path, _) = self.path()?;
                    if path.len() == 1 && self.eat("(") {
                        (Node::Call(path.remove(0)), self.list(")", Self::expression)?)
                    } else {
                        (Node::Name(path), Vec::new())
                    }
                }
                _ => return Err(self.expected("a feature or an expression")),
            }
        };
        self.build(node, start, operands)
    }
}
