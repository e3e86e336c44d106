//! Expressions. They have no side effects, but evaluating one can fault.

use kindred_source::Span;

use crate::{ActionId, BinaryOp, DataOp, FeatureId, LocationId, MachineId, Mark, Type, UnaryOp, VariableId};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(i32),
    /// 1 in the products that have the feature, else 0.
    Feature(FeatureId),
    Read(Place),
    /// The value of this one of the [`Edge::parameters`](crate::Edge::parameters).
    Parameter(usize),
    /// What storing the value in this type gives.
    Fit(Type, Box<Expr>),
    Data(DataOp, Vec<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Condition, value if true, value if false. Only the chosen value is evaluated.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Evaluates the first expression once, and gives the second, in which this name stands for that value.
    Let(u32, Box<Expr>, Box<Expr>),
    Named(u32),
    /// Asking about a channel that does not exist is a fault, as is every other use of one.
    Channel(ChannelQuery, Box<Expr>),
    /// Whether a receive with these patterns could run. A fault on a rendezvous channel.
    Poll {
        channel: Box<Expr>,
        patterns: Vec<Pattern>,
        selection: Selection,
    },
    /// True in the first edge of a step, and the [indivisible](crate::Control::Indivisible) edges
    /// that follow it, when no step could start with this false. A property sees it as true in those states.
    Timeout,
    /// The id of the process that evaluates it.
    OwnId,
    ProcessCount,
    /// The id of the process that moved last (the receiver of a rendezvous); 0 at the start.
    LastMover,
    /// Whether the process exists and is at one of these locations.
    At(ProcessRef, Vec<LocationId>),
    /// Whether any process is at a location with this mark.
    AnyAt(Mark),
    /// A local variable of another process, or 0 if there is no such process.
    Remote(ProcessRef, Place),
    /// Whether the process with this id exists and has an enabled edge, priorities aside.
    Enabled(Box<Expr>),
    /// The [`Location::number`](crate::Location::number) of the process with this id, or 0.
    LocationNumber(Box<Expr>),
    /// The priority of the process with this id, or 0.
    Priority(Box<Expr>),
    /// Whether a step can start with an edge that has this action. Only in properties.
    Can(ActionId),
    /// Whether the state has no step, and some process is not at a [`Mark::End`]. Only in properties.
    Deadlock,
}

/// One element of a variable, with an index for each dimension. An index out of range is a fault.
#[derive(Clone, Debug)]
pub struct Place {
    pub variable: VariableId,
    pub indices: Vec<Expr>,
    pub span: Span,
}

/// The process with this id, if it runs this machine. With no id, the lowest that runs the machine.
#[derive(Clone, Debug)]
pub struct ProcessRef {
    pub machine: MachineId,
    pub id: Option<Box<Expr>>,
}

/// A rendezvous channel has length 0, and is never full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelQuery {
    Length,
    Full,
}

/// What a receive does with one field. All matching comes first; the stores then go left to right.
#[derive(Clone, Debug)]
pub enum Pattern {
    Match(Expr),
    Store(Place),
    Ignore,
}

/// Which message a receive looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Head,
    FirstMatching,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn constant(value: i32, span: Span) -> Self {
        Self::new(ExprKind::Constant(value), span)
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Self {
        let span = operand.span;
        Self::new(ExprKind::Unary(op, Box::new(operand)), span)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Self {
        let span = left.span.to(right.span);
        Self::new(ExprKind::Binary(op, Box::new(left), Box::new(right)), span)
    }

    /// Visits this expression and every one inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        let mut inside = |expr: &'a Expr| expr.walk(visit);
        match &self.kind {
            ExprKind::Constant(_)
            | ExprKind::Feature(_)
            | ExprKind::Parameter(_)
            | ExprKind::Named(_)
            | ExprKind::Timeout
            | ExprKind::OwnId
            | ExprKind::ProcessCount
            | ExprKind::LastMover
            | ExprKind::Can(_)
            | ExprKind::Deadlock
            | ExprKind::AnyAt(_) => {}
            ExprKind::Read(place) => place.indices.iter().for_each(inside),
            ExprKind::Unary(_, operand)
            | ExprKind::Fit(_, operand)
            | ExprKind::Channel(_, operand)
            | ExprKind::Enabled(operand)
            | ExprKind::LocationNumber(operand)
            | ExprKind::Priority(operand) => inside(operand),
            ExprKind::Binary(_, left, right) | ExprKind::Let(_, left, right) => {
                [&**left, right].into_iter().for_each(inside)
            }
            ExprKind::Conditional(test, yes, no) => [&**test, yes, no].into_iter().for_each(inside),
            ExprKind::Data(_, operands) => operands.iter().for_each(inside),
            ExprKind::Poll { channel, patterns, .. } => {
                inside(channel);
                patterns.iter().flat_map(Pattern::expressions).for_each(inside);
            }
            ExprKind::At(process, _) => process.id.as_deref().into_iter().for_each(inside),
            ExprKind::Remote(process, place) => {
                process.id.as_deref().into_iter().chain(&place.indices).for_each(inside)
            }
        }
    }

    /// Whether it or any expression inside it passes the test.
    pub fn contains(&self, test: impl Fn(&ExprKind) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= test(&expr.kind));
        found
    }

    /// Whether evaluating it could fault, going by its text.
    pub fn may_fault(&self) -> bool {
        self.contains(|kind| match kind {
            ExprKind::Read(place) | ExprKind::Remote(_, place) => !place.indices.is_empty(),
            ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Divide | BinaryOp::Remainder),
            ExprKind::Data(op, _) => {
                matches!(
                    op,
                    DataOp::Field(..) | DataOp::Apply(_) | DataOp::Quotient | DataOp::Modulo | DataOp::FromText(_)
                )
            }
            ExprKind::Fit(..) | ExprKind::Channel(..) => true,
            _ => false,
        })
    }

    /// From left to right.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        let (mut found, mut open) = (Vec::new(), vec![self]);
        while let Some(expr) = open.pop() {
            match &expr.kind {
                ExprKind::Binary(BinaryOp::And, left, right) => open.extend([&**right, left]),
                _ => found.push(expr),
            }
        }
        found
    }
}

impl Pattern {
    /// The expressions that it evaluates.
    pub fn expressions(&self) -> &[Expr] {
        match self {
            Pattern::Match(value) => std::slice::from_ref(value),
            Pattern::Store(place) => &place.indices,
            Pattern::Ignore => &[],
        }
    }
}
