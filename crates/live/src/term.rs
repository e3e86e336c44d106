//! Values and formulas over unknown values. The constructors fold constants, so that the rules of the
//! operators are the same for both.

use std::cmp::Ordering;
use std::sync::Arc;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_ratio::RBig;
use kindred_model::{BinaryOp, ConstructorId, DataOp, Type};

use crate::linear;

/// A formula with more nodes, or a number with more bits, is [`Term::Unknown`].
const MAX_SIZE: u32 = 20_000;
const MAX_BITS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Those made later have higher ones.
    pub id: u32,
    pub ty: Type,
    /// It picks a constructor.
    pub is_tag: bool,
}

/// The only comparisons are `Equal`, `Less` and `LessOrEqual`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Not,
    Binary(BinaryOp),
    Choice,
    Data(DataOp),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub operands: Vec<Term>,
    /// Of the part that has symbols.
    size: u32,
    may_be_undefined: bool,
}

/// Truth values are 0 and 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Int(IBig),
    /// Never a whole number.
    Ratio(Arc<RBig>),
    Text(Arc<str>),
    Symbol(Symbol),
    Node(Arc<Node>),
    /// Evaluating it faults.
    Undefined,
    /// It was too much work to find out.
    Unknown,
}

impl From<bool> for Term {
    fn from(value: bool) -> Self {
        Term::Int(u8::from(value).into())
    }
}

impl From<i32> for Term {
    fn from(value: i32) -> Self {
        Term::Int(value.into())
    }
}

impl From<IBig> for Term {
    fn from(value: IBig) -> Self {
        if value.bit_len() > MAX_BITS { Term::Unknown } else { Term::Int(value) }
    }
}

impl From<RBig> for Term {
    fn from(value: RBig) -> Self {
        match value.denominator() {
            one if one.is_one() => value.into_parts().0.into(),
            large if large.bit_len() > MAX_BITS => Term::Unknown,
            _ => Term::Ratio(Arc::new(value)),
        }
    }
}

impl From<&str> for Term {
    fn from(text: &str) -> Self {
        Term::Text(text.into())
    }
}

impl std::ops::Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        match (self.truth(), self.parts()) {
            (Some(value), _) => (!value).into(),
            (_, Some((Op::Not, [inner]))) => inner.clone(),
            (_, Some((Op::Binary(BinaryOp::Less), [a, b]))) => b.clone().binary(BinaryOp::LessOrEqual, a.clone()),
            (_, Some((Op::Binary(BinaryOp::LessOrEqual), [a, b]))) => b.clone().binary(BinaryOp::Less, a.clone()),
            _ => Term::node(Op::Not, vec![self]),
        }
    }
}

fn integer_rule(op: BinaryOp, a: &IBig, b: &IBig) -> Option<IBig> {
    let shift = || usize::try_from(b & IBig::from(31)).ok();
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide | BinaryOp::Remainder if b.is_zero() => return None,
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder => a % b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::ShiftLeft => a << shift()?,
        BinaryOp::ShiftRight => a >> shift()?,
        _ => return None,
    })
}

impl Term {
    pub const TRUE: Term = Term::Int(IBig::ONE);
    pub const FALSE: Term = Term::Int(IBig::ZERO);

    /// A fault or an unknown in an operand spreads, unless the operator may not need that operand.
    pub(crate) fn node(op: Op, operands: Vec<Term>) -> Term {
        let needed =
            if matches!(op, Op::Choice | Op::Binary(BinaryOp::And | BinaryOp::Or)) { 1 } else { operands.len() };
        let size = operands.iter().map(Term::size).fold(0, u32::saturating_add);
        if operands[..needed].contains(&Term::Undefined) {
            return Term::Undefined;
        }
        if size > MAX_SIZE || operands.iter().any(|operand| matches!(operand, Term::Unknown)) {
            return Term::Unknown;
        }
        let may_be_undefined = operands.iter().any(Term::may_be_undefined);
        Term::Node(Arc::new(Node { op, operands, size: size + u32::from(size > 0), may_be_undefined }))
    }

    pub fn construct(id: ConstructorId, fields: Vec<Term>) -> Term {
        Term::node(Op::Data(DataOp::Construct(id)), fields)
    }

    pub(crate) fn size(&self) -> u32 {
        match self {
            Term::Symbol(_) => 1,
            Term::Node(node) => node.size,
            _ => 0,
        }
    }

    fn may_be_undefined(&self) -> bool {
        matches!(self, Term::Undefined) || matches!(self, Term::Node(node) if node.may_be_undefined)
    }

    pub fn is_value(&self) -> bool {
        self.size() == 0 && !matches!(self, Term::Undefined | Term::Unknown)
    }

    pub fn parts(&self) -> Option<(&Op, &[Term])> {
        if let Term::Node(node) = self { Some((&node.op, &node.operands)) } else { None }
    }

    pub fn constructed(&self) -> Option<(ConstructorId, &[Term])> {
        if let (Op::Data(DataOp::Construct(id)), fields) = self.parts()? { Some((*id, fields)) } else { None }
    }

    pub fn truth(&self) -> Option<bool> {
        if let Term::Int(value) = self { Some(!value.is_zero()) } else { None }
    }

    pub fn small(&self) -> Option<i32> {
        if let Term::Int(value) = self { value.try_into().ok() } else { None }
    }

    pub fn number(&self) -> Option<RBig> {
        match self {
            Term::Int(value) => Some(value.clone().into()),
            Term::Ratio(value) => Some((**value).clone()),
            _ => None,
        }
    }

    fn order(&self, other: &Term) -> Option<Ordering> {
        if let (Term::Int(a), Term::Int(b)) = (self, other) {
            Some(a.cmp(b))
        } else {
            Some(self.number()?.cmp(&other.number()?))
        }
    }

    pub fn for_each_symbol(&self, visit: &mut impl FnMut(Symbol)) {
        match self {
            Term::Symbol(symbol) => visit(*symbol),
            Term::Node(node) if node.size > 0 => node.operands.iter().for_each(|it| it.for_each_symbol(visit)),
            _ => {}
        }
    }

    pub fn mentions(&self, test: impl Fn(Symbol) -> bool) -> bool {
        let mut found = false;
        self.for_each_symbol(&mut |symbol| found |= test(symbol));
        found
    }

    /// Visits each node that has a symbol, parents first.
    pub fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Op, &'t [Term])) {
        if let Some((op, operands)) = self.parts().filter(|_| self.size() > 0) {
            visit(op, operands);
            operands.iter().for_each(|operand| operand.walk(visit));
        }
    }

    /// Adds the parts of a conjunction that are not plainly true.
    pub fn conjoin_to(self, all: &mut Vec<Term>) {
        match self.parts() {
            Some((Op::Binary(BinaryOp::And), both)) => both.iter().for_each(|part| part.clone().conjoin_to(all)),
            Some((Op::Not, [inner])) if let Some((Op::Binary(BinaryOp::Or), both)) = inner.parts() => {
                both.iter().for_each(|part| (!part.clone()).conjoin_to(all));
            }
            _ => all.extend((self.truth() != Some(true)).then_some(self)),
        }
    }

    pub fn and(self, other: Term) -> Term {
        self.junction(BinaryOp::And, other)
    }

    pub fn or(self, other: Term) -> Term {
        self.junction(BinaryOp::Or, other)
    }

    pub fn all(parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().fold(Term::TRUE, Term::and)
    }

    fn junction(self, op: BinaryOp, other: Term) -> Term {
        let neutral = op == BinaryOp::And;
        match (self.truth(), other.truth()) {
            (Some(value), _) => {
                if value == neutral {
                    other
                } else {
                    self
                }
            }
            (_, Some(value)) if value == neutral => self,
            (_, Some(_)) if !self.may_be_undefined() => other,
            _ if self == other => self,
            _ => Term::node(Op::Binary(op), vec![self, other]),
        }
    }

    pub fn choice(self, yes: Term, no: Term) -> Term {
        match self.truth() {
            Some(test) => {
                if test {
                    yes
                } else {
                    no
                }
            }
            None if yes == no && self.size() > 0 && !self.may_be_undefined() => yes,
            None => Term::node(Op::Choice, vec![self, yes, no]),
        }
    }

    /// As [`choice`](Self::choice), of truth values.
    pub(crate) fn decides(self, yes: Term, no: Term) -> Term {
        match (yes.truth(), no.truth()) {
            (_, Some(false)) => self.and(yes),
            (Some(false), _) => (!self).and(no),
            (Some(true), _) => self.or(no),
            (_, Some(true)) => (!self).or(yes),
            _ => self.choice(yes, no),
        }
    }

    /// The test and the branches, if this is a choice between values of an algebraic type.
    pub(crate) fn cases(&self) -> Option<&[Term; 3]> {
        let (Op::Choice, parts) = self.parts()? else { return None };
        parts.try_into().ok().filter(|_| parts[1..].iter().any(|it| it.constructed().is_some() || it.cases().is_some()))
    }

    pub fn equals(self, other: Term) -> Term {
        let is_total = !self.may_be_undefined() && !other.may_be_undefined();
        if self.is_value() && other.is_value() || is_total && self.size() > 0 && self == other {
            return (self == other).into();
        }
        if let (Some((first, ours)), Some((second, theirs)), true) = (self.constructed(), other.constructed(), is_total)
        {
            let fields = ours.iter().zip(theirs).map(|(ours, theirs)| ours.clone().equals(theirs.clone()));
            return if first == second { Term::all(fields) } else { Term::FALSE };
        }
        if let Some([test, yes, no]) = self.cases().filter(|_| other.size() < MAX_SIZE / 10) {
            return test.clone().decides(yes.clone().equals(other.clone()), no.clone().equals(other));
        }
        if other.cases().is_some() && self.cases().is_none() || self.is_value() && other.size() > 0 {
            return other.equals(self);
        }
        if let Some([left, right]) = self.cancelled(&other) {
            return left.equals(right);
        }
        match self.parts() {
            Some((Op::Binary(BinaryOp::Add), [rest, offset])) if offset.is_value() && other.is_value() => {
                rest.clone().equals(other.binary(BinaryOp::Subtract, offset.clone()))
            }
            _ => Term::node(Op::Binary(BinaryOp::Equal), vec![self, other]),
        }
    }

    pub fn binary(self, op: BinaryOp, other: Term) -> Term {
        use BinaryOp::*;
        match op {
            And | Or => self.junction(op, other),
            Equal => self.equals(other),
            NotEqual => !self.equals(other),
            Greater => other.binary(Less, self),
            GreaterOrEqual => other.binary(LessOrEqual, self),
            Less | LessOrEqual if let Some([left, right]) = self.cancelled(&other) => left.binary(op, right),
            Less | LessOrEqual => match (self.order(&other), self.offset(), other.offset()) {
                (Some(order), ..) => (order.is_lt() || op == LessOrEqual && order.is_eq()).into(),
                (_, Some((rest, offset)), _) if other.is_value() => rest.binary(op, other.binary(Subtract, offset)),
                (_, _, Some((rest, offset))) if self.is_value() => self.binary(Subtract, offset).binary(op, rest),
                _ => Term::node(Op::Binary(op), vec![self, other]),
            },
            _ => self.arithmetic(op, other),
        }
    }

    fn cancelled(&self, other: &Term) -> Option<[Term; 2]> {
        if self.may_be_undefined() || other.may_be_undefined() { None } else { linear::cancelled([self, other]) }
    }

    /// The two parts of a sum with a constant.
    fn offset(&self) -> Option<(Term, Term)> {
        let (Op::Binary(BinaryOp::Add), [rest, offset]) = self.parts()? else { return None };
        offset.is_value().then(|| (rest.clone(), offset.clone()))
    }

    fn arithmetic(self, op: BinaryOp, other: Term) -> Term {
        use BinaryOp::*;
        if let (Term::Int(a), Term::Int(b)) = (&self, &other) {
            return integer_rule(op, a, b).map_or(Term::Undefined, Term::from);
        }
        match (op, self.number(), other.number()) {
            (Add, Some(a), Some(b)) => (a + b).into(),
            (Subtract, Some(a), Some(b)) => (a - b).into(),
            (Multiply, Some(a), Some(b)) => (a * b).into(),
            _ if self.is_value() && other.is_value() => Term::Undefined,
            (Add | Multiply, Some(_), None) => other.arithmetic(op, self),
            (Subtract, None, Some(b)) => self.arithmetic(Add, (-b).into()),
            (Add, None, Some(b)) if b.is_zero() => self,
            (Add, None, Some(_)) if let Some((rest, offset)) = self.offset() => {
                rest.arithmetic(Add, offset.arithmetic(Add, other))
            }
            (Divide | Remainder, ..) => Term::dividing(Op::Binary(op), self, other),
            _ => Term::node(Op::Binary(op), vec![self, other]),
        }
    }

    pub(crate) fn dividing(op: Op, dividend: Term, divisor: Term) -> Term {
        (!divisor.clone().equals(Term::FALSE)).choice(Term::node(op, vec![dividend, divisor]), Term::Undefined)
    }

    /// The remainder of a Euclidean division, which is never negative.
    pub(crate) fn modulo(dividend: &IBig, divisor: &IBig) -> IBig {
        let divisor = IBig::from(divisor.unsigned_abs());
        (dividend % &divisor + &divisor) % divisor
    }

    /// The condition under which evaluating it does not fault.
    pub(crate) fn is_defined(&self) -> Term {
        let Some((op, operands)) = self.parts().filter(|_| self.may_be_undefined()) else {
            return if *self == Term::Unknown { Term::Unknown } else { (*self != Term::Undefined).into() };
        };
        let first = || (operands[0].is_defined(), operands[0].total());
        match op {
            Op::Choice => first().0.and(first().1.decides(operands[1].is_defined(), operands[2].is_defined())),
            Op::Binary(BinaryOp::And) => first().0.and((!first().1).or(operands[1].is_defined())),
            Op::Binary(BinaryOp::Or) => first().0.and(first().1.or(operands[1].is_defined())),
            _ => Term::all(operands.iter().map(Term::is_defined)),
        }
    }

    /// A term that cannot fault, and is equal wherever this one is defined.
    pub(crate) fn total(&self) -> Term {
        let Some((op, operands)) = self.parts().filter(|_| self.may_be_undefined()) else { return self.clone() };
        match (op, &Vec::from_iter(operands.iter().map(Term::total))[..]) {
            (Op::Choice, [_, only, Term::Undefined] | [_, Term::Undefined, only]) => only.clone(),
            (Op::Choice, [test, yes, no]) => test.clone().choice(yes.clone(), no.clone()),
            (Op::Binary(BinaryOp::And | BinaryOp::Or), [only, Term::Undefined]) => only.clone(),
            (Op::Binary(op @ (BinaryOp::Divide | BinaryOp::Remainder)), [a, b]) if b.size() > 0 => {
                Term::node(Op::Binary(*op), vec![a.clone(), b.clone()])
            }
            (Op::Binary(op), [a, b]) => a.clone().binary(*op, b.clone()),
            (Op::Not, [inner]) => !inner.clone(),
            (op, operands) if operands.iter().all(Term::is_value) && !matches!(op, Op::Data(DataOp::Construct(_))) => {
                Term::Unknown
            }
            (op, operands) => Term::node(op.clone(), operands.to_vec()),
        }
    }

    /// As a condition, which a fault makes false.
    pub(crate) fn holds(self) -> Term {
        if self.may_be_undefined() { self.is_defined().and(self.total()) } else { self }
    }
}
