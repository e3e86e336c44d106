//! Expressions, with the precedence of C.

use kindred_model::{BinaryOp, UnaryOp};

use super::{Parsed, Parser};
use crate::uppaal::error;
use crate::uppaal::lexer::{is_word, real_length};
use crate::uppaal::syntax::{Binding, Operator, Term, TermKind};

/// With its level. A higher one binds more tightly.
fn operator(text: &str) -> Option<(Operator, u8)> {
    use BinaryOp::*;
    let (op, level) = match text {
        "imply" => return Some((Operator::Imply, 1)),
        "xor" => return Some((Operator::Xor, 1)),
        "<?" => return Some((Operator::Least, 8)),
        ">?" => return Some((Operator::Greatest, 8)),
        "**" => return Some((Operator::Power, 12)),
        "||" | "or" => (Or, 1),
        "&&" | "and" => (And, 2),
        "|" => (BitOr, 3),
        "^" => (BitXor, 4),
        "&" => (BitAnd, 5),
        "==" => (Equal, 6),
        "!=" => (NotEqual, 6),
        "<" => (Less, 7),
        "<=" => (LessOrEqual, 7),
        ">" => (Greater, 7),
        ">=" => (GreaterOrEqual, 7),
        "<<" => (ShiftLeft, 9),
        ">>" => (ShiftRight, 9),
        "+" => (Add, 10),
        "-" => (Subtract, 10),
        "*" => (Multiply, 11),
        "/" => (Divide, 11),
        "%" => (Remainder, 11),
        _ => return None,
    };
    Some((Operator::Plain(op), level))
}

fn step(text: &str) -> Option<BinaryOp> {
    [("++", BinaryOp::Add), ("--", BinaryOp::Subtract)].into_iter().find(|it| it.0 == text).map(|it| it.1)
}

impl Parser {
    pub fn terms(&mut self) -> Parsed<Vec<Term>> {
        self.separated(",", "", Self::term)
    }

    pub fn term(&mut self) -> Parsed<Term> {
        self.nested(|this| {
            let (start, left) = (this.span(), this.operand(1)?);
            let kind = match (this.peek(0), this.peek(0).strip_suffix('=').and_then(operator)) {
                ("?", _) if !matches!(this.peek(1), "" | ";") => {
                    this.next();
                    let yes = this.term()?;
                    this.expect(":")?;
                    TermKind::Conditional(left.into(), yes.into(), this.term()?.into())
                }
                ("=" | ":=", _) => this.assignment(None, left)?,
                (_, Some((Operator::Plain(op), _))) => this.assignment(Some(op), left)?,
                _ => return Ok(left),
            };
            Ok(Term { kind, span: this.since(start) })
        })
    }

    fn assignment(&mut self, op: Option<BinaryOp>, place: Term) -> Parsed<TermKind> {
        self.next();
        Ok(TermKind::Assign(op, place.into(), self.term()?.into()))
    }

    /// An expression whose operators have at least this level.
    pub fn operand(&mut self, least: u8) -> Parsed<Term> {
        self.nested(|this| {
            let (start, mut left) = (this.span(), this.prefixed()?);
            while let Some((op, level)) = operator(this.peek(0)).filter(|(_, level)| *level >= least) {
                this.next();
                this.deepen()?;
                let kind = TermKind::Binary(op, left.into(), this.operand(level + 1)?.into());
                left = Term { kind, span: this.since(start) };
            }
            Ok(left)
        })
    }

    pub fn binding(&mut self) -> Parsed<Binding> {
        let name = self.name()?;
        self.expect(":")?;
        Ok(Binding { name, ty: self.type_name()? })
    }

    fn prefixed(&mut self) -> Parsed<Term> {
        let start = self.span();
        let inner = |this: &mut Self| {
            this.next();
            this.nested(Self::prefixed).map(Box::new)
        };
        let kind = match self.peek(0) {
            "-" if self.peek(1) == "2147483648" => {
                self.position += 2;
                TermKind::Number(i32::MIN)
            }
            "!" | "not" => TermKind::Unary(UnaryOp::Not, inner(self)?),
            "-" => TermKind::Unary(UnaryOp::Negate, inner(self)?),
            "~" => TermKind::Unary(UnaryOp::Complement, inner(self)?),
            "+" => inner(self)?.kind,
            text if let Some(op) = step(text) => TermKind::Step { op, place: inner(self)?, gives_old: false },
            "forall" | "exists" | "sum" if (self.peek(1), self.peek(3)) == ("(", ":") => {
                let op = match self.next().text.as_str() {
                    "forall" => BinaryOp::And,
                    "exists" => BinaryOp::Or,
                    _ => BinaryOp::Add,
                };
                self.next();
                let binding = self.binding()?;
                self.expect(")")?;
                TermKind::Fold(op, binding.into(), self.term()?.into())
            }
            _ => return self.nested(Self::suffixed),
        };
        Ok(Term { kind, span: self.since(start) })
    }

    /// A primary expression with its indices, members and calls.
    pub fn suffixed(&mut self) -> Parsed<Term> {
        let (start, mut term) = (self.span(), self.primary()?);
        while matches!(self.peek(0), "[" | "." | "(" | "'" | "++" | "--") {
            self.deepen()?;
            let kind = match self.next().text.as_str() {
                "[" => {
                    let index = self.term()?;
                    self.expect("]")?;
                    TermKind::Index(term.into(), index.into())
                }
                "." if self.peek(0).starts_with(|it: char| it.is_ascii_digit()) => {
                    TermKind::Member(term.into(), self.next())
                }
                "." => TermKind::Member(term.into(), self.name()?),
                "(" => TermKind::Call(term.into(), self.list(")", Self::term)?),
                "'" => TermKind::Rate(term.into()),
                text => TermKind::Step { op: step(text).expect("it is one"), place: term.into(), gives_old: true },
            };
            term = Term { kind, span: self.since(start) };
        }
        Ok(term)
    }

    fn primary(&mut self) -> Parsed<Term> {
        let start = self.span();
        let kind = match self.peek(0) {
            "true" | "false" => TermKind::Number((self.next().text == "true").into()),
            // TChecker's conditional.
            "if" => {
                self.next();
                let test = self.term()?;
                let yes = self.expect("then").and_then(|()| self.term())?;
                let no = self.expect("else").and_then(|()| self.term())?;
                TermKind::Conditional(test.into(), yes.into(), no.into())
            }
            "(" => {
                self.next();
                let inner = self.term()?;
                self.expect(")")?;
                inner.kind
            }
            "{" => {
                self.next();
                TermKind::List(self.list("}", Self::term)?)
            }
            text if real_length(text).is_some() => {
                self.next();
                TermKind::Real
            }
            text if is_word(text) => TermKind::Name(self.next().text),
            text if text.starts_with(|first: char| first.is_ascii_digit()) => {
                let unfit = |_| error(start, "this is no integer of 32 bits", "write digits alone, up to 2147483647");
                TermKind::Number(self.next().text.parse().map_err(unfit)?)
            }
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(Term { kind, span: self.since(start) })
    }
}
