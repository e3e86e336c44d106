//! A `.kin` file as it is written.

use kindred_model::{ActionKind, BinaryOp, Control, Mark, Quorum, UnaryOp};
use kindred_source::Span;

pub use crate::syntax::Name;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Number(String),
    Text(String),
    Truth(bool),
    Name(String),
    Member(Box<Node>, Name),
    Index(Box<Node>, Box<Node>),
    Call(Name, Vec<Node>),
    Unary(UnaryOp, Box<Node>),
    Binary(BinaryOp, Box<Node>, Box<Node>),
    Concatenate(Box<Node>, Box<Node>),
    If(Box<[Node; 3]>),
    Is(Box<Node>, Name),
    List(Vec<Node>),
    /// `all(i in 0..3: …)` and its like.
    Over(Name, Box<Typed>, Box<Node>),
    Fit(Box<Node>, Box<TypeNode>),
}

#[derive(Clone, Debug)]
pub enum TypeNode {
    Named(Name),
    Range { min: Node, max: Node, wraps: bool },
    Array(Node, Box<TypeNode>),
}

/// `name: type`, or `name in type`.
#[derive(Clone, Debug)]
pub struct Typed {
    pub name: Name,
    pub ty: TypeNode,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: Name,
    pub parameters: Vec<Typed>,
}

#[derive(Debug)]
pub enum Item {
    Features(Features),
    WrappingArithmetic,
    Constant(Name, Node),
    Alias(Name, TypeNode),
    Enumeration(Name, Vec<Signature>),
    Record(Signature),
    Data(Data),
    Action(ActionKind, Signature),
    Observation(Typed),
    Function(Function),
    Machine(Machine),
    Property(Property),
    /// With what each step from a state costs.
    Cost(Name, Option<Node>),
    Synchronisation(Synchronisation),
}

#[derive(Debug)]
pub struct Synchronisation {
    pub is_urgent: bool,
    /// Each with its port.
    pub parties: Vec<(Quorum, Node)>,
    pub priority: Option<Node>,
}

#[derive(Debug)]
pub struct Features {
    pub file: Option<Name>,
    pub names: Vec<Name>,
    pub constraint: Option<Span>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Data {
    Variable(Typed, Option<Node>),
    Channel { signature: Signature, lengths: Vec<Node>, capacity: Option<Node> },
}

#[derive(Debug)]
pub struct Function {
    pub signature: Signature,
    pub result: TypeNode,
    pub body: Node,
}

#[derive(Debug)]
pub struct Property {
    pub name: Name,
    /// One property for each of its values.
    pub index: Option<Typed>,
    pub scope: Option<Node>,
    pub formula: Span,
}

#[derive(Debug)]
pub struct Machine {
    pub name: Name,
    pub copies: Option<Node>,
    /// With these, even if there are none, other machines can start it.
    pub parameters: Option<Vec<Typed>>,
    pub provided: Option<Node>,
    pub rank: Option<Node>,
    pub data: Vec<Data>,
    pub states: Vec<State>,
    /// With no states, it is for all.
    pub bridges: Vec<(Vec<Name>, Node)>,
    pub ignores_others: Option<Span>,
}

#[derive(Debug)]
pub struct State {
    pub name: Name,
    pub is_initial: bool,
    pub marks: Vec<Mark>,
    pub invariant: Option<Node>,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct Transition {
    /// After `else`: the numbers of the transitions that it yields to. With none, it is all earlier ones.
    pub rivals: Option<Vec<Node>>,
    pub choices: Vec<Typed>,
    pub trigger: Trigger,
    /// After `as`: the action that a send or a receive is seen as.
    pub seen_as: Option<(Name, Vec<Node>)>,
    pub guard: Option<Node>,
    pub costs: Vec<(Name, Node)>,
    /// Each branch is a transition, with the number of branches before it.
    pub weight: Option<(usize, Node)>,
    pub body: Vec<Statement>,
    pub control: Control,
    pub target: Option<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Trigger {
    Silent,
    Exit,
    On(Name, Vec<Pattern>),
    Perform(ActionKind, Name, Vec<Node>),
    Send(Node, Vec<Node>),
    Receive(Node, Vec<Pattern>),
    Join(Node),
}

#[derive(Debug)]
pub enum Pattern {
    Ignore,
    Into(Node),
    Equal(Node),
    /// A new name for the value, or a constant.
    Plain(Node),
}

#[derive(Debug)]
pub enum Statement {
    Assign(Node, Node),
    Let(Name, Node),
    Assert(Node),
    Print(Vec<Node>),
    Start { machine: Name, arguments: Vec<Node>, id: Option<Node> },
    If(Node, Vec<Statement>, Vec<Statement>),
    For(Typed, Vec<Statement>),
}

impl TypeNode {
    pub fn span(&self) -> Span {
        match self {
            TypeNode::Named(name) => name.span,
            TypeNode::Range { min, max, .. } => min.span.to(max.span),
            TypeNode::Array(length, element) => length.span.to(element.span()),
        }
    }
}

impl Node {
    pub fn mentions(&self, name: &str) -> bool {
        let any = |nodes: &[Node]| nodes.iter().any(|node| node.mentions(name));
        match &self.kind {
            NodeKind::Name(own) => own == name,
            NodeKind::Number(_) | NodeKind::Text(_) | NodeKind::Truth(_) => false,
            NodeKind::Member(inner, _)
            | NodeKind::Unary(_, inner)
            | NodeKind::Is(inner, _)
            | NodeKind::Over(_, _, inner)
            | NodeKind::Fit(inner, _) => inner.mentions(name),
            NodeKind::Index(left, right) | NodeKind::Binary(_, left, right) | NodeKind::Concatenate(left, right) => {
                left.mentions(name) || right.mentions(name)
            }
            NodeKind::Call(_, nodes) | NodeKind::List(nodes) => any(nodes),
            NodeKind::If(nodes) => any(&nodes[..]),
        }
    }
}
