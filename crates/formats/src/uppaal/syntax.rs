//! UPPAAL's declarations, statements, expressions and queries as they are written.

use std::sync::Arc;

use kindred_model::{BinaryOp, Extreme, Quantifier, UnaryOp};
use kindred_source::Span;

pub use super::lexer::Token as Name;

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TermKind {
    Number(i32),
    /// A number with a fraction, whose value never matters.
    Real,
    Name(String),
    Index(Box<Term>, Box<Term>),
    Member(Box<Term>, Name),
    Call(Box<Term>, Vec<Term>),
    /// `x'`
    Rate(Box<Term>),
    Unary(UnaryOp, Box<Term>),
    Binary(Operator, Box<Term>, Box<Term>),
    Conditional(Box<Term>, Box<Term>, Box<Term>),
    Assign(Option<BinaryOp>, Box<Term>, Box<Term>),
    /// `++` or `--`
    Step {
        op: BinaryOp,
        place: Box<Term>,
        gives_old: bool,
    },
    /// `forall`, `exists` or `sum`, by the operator that joins the values.
    Fold(BinaryOp, Box<Binding>, Box<Term>),
    /// `{ a, b }`, only as an initial value.
    List(Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Plain(BinaryOp),
    Imply,
    Xor,
    Least,
    Greatest,
    Power,
}

/// `name : type`
#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub ty: TypeName,
}

#[derive(Debug)]
pub struct TypeName {
    pub base: Base,
    pub is_constant: bool,
    pub is_meta: bool,
    pub span: Span,
}

#[derive(Debug)]
pub enum Base {
    Int(Option<(Term, Term)>),
    Bool,
    Clock,
    /// `double` or `hybrid clock`
    Real,
    Channel {
        is_urgent: bool,
        is_broadcast: bool,
    },
    Scalar(Term),
    Struct(Vec<Variables>),
    Named(Name),
    Void,
}

#[derive(Debug)]
pub enum Dimension {
    /// A length, or the name of a type.
    Term(Term),
    Type(TypeName),
}

#[derive(Debug)]
pub struct Declarator {
    pub name: Name,
    pub dimensions: Vec<Dimension>,
    pub initial: Option<Term>,
}

#[derive(Debug)]
pub struct Variables {
    pub ty: TypeName,
    pub declarators: Vec<Declarator>,
}

#[derive(Debug)]
pub struct Parameter {
    pub ty: TypeName,
    pub is_reference: bool,
    pub declarator: Declarator,
}

#[derive(Debug)]
pub struct Function {
    pub result: TypeName,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Statement,
}

/// `name(parameters) = template(arguments);`
#[derive(Debug)]
pub struct Instance {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub template: Name,
    pub arguments: Vec<Term>,
}

#[derive(Debug)]
pub enum Declaration {
    Types(Variables),
    Variables(Variables),
    Function(Arc<Function>),
    Instance(Arc<Instance>),
    /// From the lowest priority up. `None` is `default`.
    ChannelPriorities(Vec<Vec<Option<Term>>>),
    /// The processes, from the lowest priority up.
    System(Vec<Vec<Name>>),
}

#[derive(Debug)]
pub enum Statement {
    Declare(Declaration),
    Terms(Vec<Term>),
    Block(Vec<Statement>),
    If(Term, Box<Statement>, Box<Statement>),
    Loop { test: Option<Term>, tests_first: bool, step: Vec<Term>, body: Box<Statement>, span: Span },
    Each(Binding, Box<Statement>),
    Return(Option<Term>, Span),
    Break(Span),
    Continue(Span),
}

#[derive(Debug)]
pub enum Query {
    Always(Quantifier, Term),
    Eventually(Quantifier, Term),
    LeadsTo(Term, Term),
    /// Each value with the query for it alone, as text.
    Extreme {
        end: Extreme,
        condition: Option<Term>,
        values: Vec<(String, Term)>,
    },
    Declined(&'static str),
}
