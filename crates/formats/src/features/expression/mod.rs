//! Constraints of every textual feature format: one parser, driven by a table for each syntax, and
//! one translation to formulas.

mod lexer;
mod lower;
mod number;
mod parser;

use dashu_ratio::RBig;
use kindred_source::Span;

pub use lexer::Kind;
pub use lower::{Item, Meaning, Role, Scope, lower, too_large, truth};
pub use number::Number;
pub use parser::{MAX_NESTING, Parser, too_deep};

pub struct Syntax {
    /// The binary operators, from the loosest level to the tightest.
    pub levels: &'static [&'static [(&'static str, Operator)]],
    pub not: &'static str,
    /// Whether `a -> b -> c` is `a -> (b -> c)`.
    pub implies_groups_right: bool,
    /// Whether `!` takes in a whole comparison, as in `!N > 3`.
    pub not_spans_comparisons: bool,
    /// Whether there is `c ? a : b`.
    pub has_choice: bool,
    /// Whether a line break outside brackets is a token.
    pub has_lines: bool,
    /// Whether `\"` and `\\` in quotes stand for one character.
    pub has_escapes: bool,
    /// What a bare name may hold besides letters and digits.
    pub name_marks: &'static str,
}

impl Syntax {
    /// What most formats agree on.
    pub const COMMON: Syntax = Syntax {
        levels: &[],
        not: "!",
        implies_groups_right: false,
        not_spans_comparisons: false,
        has_choice: false,
        has_lines: false,
        has_escapes: false,
        name_marks: "_",
    };

    /// The level and the meaning of a binary operator.
    fn operator(&self, text: &str) -> Option<(usize, Operator)> {
        self.levels.iter().enumerate().find_map(|(level, operators)| {
            operators.iter().find(|(spelling, _)| *spelling == text).map(|&(_, operator)| (level, operator))
        })
    }
}

pub const COMPARISONS: &[(&str, Operator)] = &[
    ("==", Operator::Compare(Relation::Equal)),
    ("!=", Operator::Compare(Relation::Unequal)),
    ("<", Operator::Compare(Relation::Less)),
    ("<=", Operator::Compare(Relation::AtMost)),
    (">", Operator::Compare(Relation::Greater)),
    (">=", Operator::Compare(Relation::AtLeast)),
];
pub const SUMS: &[(&str, Operator)] = &[("+", Operator::Add), ("-", Operator::Subtract)];
pub const PRODUCTS: &[(&str, Operator)] = &[("*", Operator::Multiply), ("/", Operator::Divide)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Iff,
    Implies,
    ImpliedBy,
    Excludes,
    Or,
    And,
    Compare(Relation),
    /// The right operand is a [`Node::Range`] or a [`Node::Set`].
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub operands: Vec<Expr>,
    pub span: Span,
    /// How deeply the formula for it nests.
    height: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Truth(bool),
    Number(RBig),
    Text(String),
    /// The parts between the dots.
    Name(Vec<String>),
    Not,
    Negative,
    /// The operators between the operands, applied from the left.
    Chain(Vec<Operator>),
    Call(String),
    /// A condition, then the values if it holds and if it does not.
    Choice,
    /// `[a..b]`, where an end written `*` has no operand.
    Range {
        has_min: bool,
        has_max: bool,
    },
    /// `{a, b, c}`
    Set,
}

impl Expr {
    /// Whether this is a chain of `operator` alone.
    pub fn is_chain_of(&self, operator: Operator) -> bool {
        matches!(&self.node, Node::Chain(operators) if operators.iter().all(|&each| each == operator))
    }

    pub fn as_comparison(&self) -> Option<(&Expr, Relation, &Expr)> {
        match (&self.node, &self.operands[..]) {
            (Node::Chain(operators), [left, right]) if let Operator::Compare(relation) = operators[0] => {
                Some((left, relation, right))
            }
            _ => None,
        }
    }

    /// The parts of a conjunction, or the expression itself.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        if self.is_chain_of(Operator::And) {
            self.operands.iter().flat_map(Expr::conjuncts).collect()
        } else {
            vec![self]
        }
    }
}
