//! A model or a file of properties as it is written.

use kindred_model::{BinaryOp, Extreme, MarkovKind, RealOp};
use kindred_source::Span;

pub use crate::syntax::Name;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Number(String),
    Truth(bool),
    Name(String),
    Label(String),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
    Compare(BinaryOp, Box<[Node; 2]>),
    Arithmetic(RealOp, Box<[Node; 2]>),
    Modulo(Box<[Node; 2]>),
    Round(Rounding, Box<Node>),
    Conditional(Box<[Node; 3]>),
    /// `P`, `R`, `S` or `T`.
    Operator(Box<Operator>),
    Filter(Name, Box<[Node; 2]>),
    /// Text in the model's own language, which is not PRISM's.
    Foreign,
    /// Something that cannot be checked, and why.
    Declined(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    Nearest,
}

#[derive(Clone, Debug)]
pub struct Operator {
    pub extreme: Option<Extreme>,
    /// There is none for `=?`.
    pub threshold: Option<(BinaryOp, Node)>,
    pub subject: Subject,
}

#[derive(Clone, Debug)]
pub enum Subject {
    Next(Node),
    Until { stay: Node, goal: Node, window: Box<Window>, is_negated: bool },
    Share(Node),
    Reward(Structure, Sum),
}

#[derive(Clone, Debug)]
pub enum Structure {
    Time,
    First,
    /// A name in quotes, or a number from 1.
    Given(Node),
}

#[derive(Clone, Debug)]
pub enum Sum {
    Until(Node),
    Within(Node),
    At(Node),
    LongRun,
}

/// Each end says whether it is strict.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub structure: Option<Structure>,
    /// The ends are steps, also in continuous time.
    pub counts_steps: bool,
    pub from: Option<(Node, bool)>,
    pub to: Option<(Node, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int,
    Double,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub sort: Sort,
    /// Only an integer can have one.
    pub range: Option<[Node; 2]>,
    pub initial: Option<Node>,
}

#[derive(Debug)]
pub struct Command {
    pub action: Option<Name>,
    pub guard: Node,
    pub branches: Vec<Branch>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Branch {
    pub weight: Option<Node>,
    pub updates: Vec<(Name, Node)>,
}

#[derive(Debug)]
pub enum Body {
    Written(Vec<Variable>, Vec<Command>),
    Renamed(Name, Vec<(Name, Name)>),
}

#[derive(Debug)]
pub struct Reward {
    /// There is none for a reward of states.
    pub action: Option<Option<Name>>,
    pub guard: Node,
    pub value: Node,
}

#[derive(Debug, Default)]
pub struct File {
    pub kind: Option<MarkovKind>,
    pub constants: Vec<(Name, Sort, Option<Node>)>,
    pub formulas: Vec<(Name, Node)>,
    pub labels: Vec<(Name, Node)>,
    pub globals: Vec<Variable>,
    pub modules: Vec<(Name, Body)>,
    pub rewards: Vec<(Option<Name>, Vec<Reward>)>,
    pub initial: Option<Node>,
    pub properties: Vec<(Option<Name>, Node)>,
}

impl Node {
    pub fn negated(self) -> Node {
        Node { span: self.span, kind: Kind::Not(Box::new(self)) }
    }

    /// The conditions and numbers that it is made of, apart from bounds.
    pub fn parts(&mut self) -> Vec<&mut Node> {
        match &mut self.kind {
            Kind::Number(_) | Kind::Truth(_) | Kind::Name(_) | Kind::Label(_) | Kind::Foreign | Kind::Declined(_) => {
                Vec::new()
            }
            Kind::Not(inner) | Kind::Round(_, inner) => vec![inner],
            Kind::All(nodes) | Kind::Any(nodes) => nodes.iter_mut().collect(),
            Kind::Compare(_, nodes) | Kind::Arithmetic(_, nodes) | Kind::Modulo(nodes) | Kind::Filter(_, nodes) => {
                nodes.iter_mut().collect()
            }
            Kind::Conditional(nodes) => nodes.iter_mut().collect(),
            Kind::Operator(operator) => match &mut operator.subject {
                Subject::Next(node) | Subject::Share(node) | Subject::Reward(_, Sum::Until(node)) => vec![node],
                Subject::Until { stay, goal, .. } => vec![stay, goal],
                Subject::Reward(..) => Vec::new(),
            },
        }
    }

    /// Whether it is an expression over one state, which needs no graph.
    pub fn is_plain(&self) -> bool {
        let all = |nodes: &[Node]| nodes.iter().all(Node::is_plain);
        match &self.kind {
            Kind::Number(_) | Kind::Truth(_) | Kind::Name(_) | Kind::Foreign => true,
            Kind::Label(name) => name != "init" && name != "deadlock",
            Kind::Not(inner) | Kind::Round(_, inner) => inner.is_plain(),
            Kind::All(nodes) | Kind::Any(nodes) => all(nodes),
            Kind::Compare(_, nodes) | Kind::Arithmetic(_, nodes) | Kind::Modulo(nodes) => all(&nodes[..]),
            Kind::Conditional(nodes) => all(&nodes[..]),
            Kind::Operator(_) | Kind::Filter(..) | Kind::Declined(_) => false,
        }
    }
}
