//! From the syntax to a model. Templates are instantiated and calls are inlined, so all names are resolved here.

mod data;
mod process;
mod query;
mod real;
mod statement;
mod term;

use std::sync::Arc;

use indexmap::IndexMap;
use kindred_model::{
    ActionId, ActionKind, ActionType, BinaryOp, Expr, ExprKind, Label, LocationId, MachineId, Model, Network,
    Presentation, Type, UnaryOp, VariableId,
};
use kindred_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::document::Template;
use super::error;
use super::flow::Flow;
use super::syntax::{Function, Instance, Name};
pub use data::{Class, Kind, Reference};

/// Expressions in all, with each select, quantifier, process and call written out.
const MOST_WORK: usize = 5_000_000;

pub type Lowered<T> = Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub enum Entity {
    Type(Kind),
    Value(Reference),
    /// With the scope that it was declared in.
    Function(Arc<Function>, usize),
    Template(Arc<Template>),
    Instance(Arc<Instance>),
}

#[derive(Debug, Default)]
struct Scope {
    parent: Option<usize>,
    /// For a function: how many names of the parent there were when it was declared. It cannot see later ones.
    earlier: Option<usize>,
    names: IndexMap<String, Entity>,
}

#[derive(Debug)]
struct Channel {
    name: String,
    is_urgent: bool,
    is_broadcast: bool,
    /// There is none for the default.
    priority: Option<i32>,
}

/// The function that is being inlined.
#[derive(Debug)]
struct Frame {
    /// There is none in an update.
    function: Option<Arc<Function>>,
    result: Option<Reference>,
    end: u32,
    /// For each loop, the labels that `break` and `continue` leave.
    loops: Vec<(u32, u32)>,
}

/// The features that a model's constants may stand for. An integer has its owner and its least and greatest value.
pub type Features = FxHashMap<String, Option<(String, String, i32, i32)>>;

#[derive(Debug, Default)]
pub struct Lowerer {
    pub model: Model,
    pub features: Features,
    /// Those that are still to be set.
    pub constants: FxHashMap<String, i32>,
    pub warnings: Vec<Diagnostic>,
    /// The first is global.
    scopes: Vec<Scope>,
    scope: usize,
    /// By name, with its scope.
    processes: FxHashMap<String, (MachineId, Option<usize>)>,
    /// The name of the process that is being made.
    owner: Option<String>,
    channels: Vec<Channel>,
    default_priority: i32,
    actions: FxHashMap<String, ActionId>,
    /// The statements that the expression at hand needs to have run first.
    code: Vec<Flow>,
    frames: Vec<Frame>,
    /// Variables that hold nothing between steps: those in use, and the others.
    temporaries: Vec<VariableId>,
    spare: Vec<VariableId>,
    /// In a condition: the number of frames around it. Nothing may change, so even calls with loops become expressions.
    condition_depth: Option<usize>,
    is_in_invariant: bool,
    is_in_query: bool,
    /// The last label or name that was given out.
    counter: u32,
    work: usize,
}

fn folded(mut expr: Expr) -> Expr {
    expr.fold();
    expr
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    match (op, left.as_constant(), right.as_constant()) {
        (BinaryOp::Add, Some(0), _) => right,
        (BinaryOp::Add | BinaryOp::Subtract, _, Some(0)) => left,
        _ => folded(Expr::binary(op, left, right)),
    }
}

pub fn not(operand: Expr) -> Expr {
    folded(Expr::unary(UnaryOp::Not, operand))
}

pub fn conditional(test: Expr, yes: Expr, no: Expr) -> Expr {
    let span = yes.span;
    match test.as_constant() {
        Some(0) => no,
        Some(_) => yes,
        None => Expr::new(ExprKind::Conditional(test.into(), yes.into(), no.into()), span),
    }
}

pub fn fit(ty: Type, value: Expr) -> Expr {
    let span = value.span;
    folded(Expr::new(ExprKind::Fit(ty, value.into()), span))
}

/// Joins them in a balanced tree, which stays shallow. There is none for none.
pub fn joined(op: BinaryOp, mut parts: Vec<Expr>) -> Option<Expr> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let later = parts.split_off(parts.len() / 2);
    Some(binary(op, joined(op, parts)?, joined(op, later)?))
}

impl Lowerer {
    pub fn new() -> Self {
        let network = Some(Network::default());
        let model = Model { network, presentation: Presentation::Transitions, ..Model::default() };
        Self { model, scopes: vec![Scope::default()], ..Self::default() }
    }

    pub fn network(&mut self) -> &mut Network {
        self.model.network.get_or_insert_default()
    }

    pub fn spend(&mut self, work: usize, span: Span) -> Lowered<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MOST_WORK {
            let help = "narrow the ranges of selects, quantifiers, arrays and template parameters";
            return Err(error(span, format!("written out, the model has more than {MOST_WORK} parts"), help));
        }
        Ok(())
    }

    fn label(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    fn visible(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(self.scopes.get(self.scope), |scope| self.scopes.get(scope.parent?))
    }

    pub fn find(&self, name: &str) -> Option<&Entity> {
        let mut earlier = None;
        self.visible().find_map(|scope| {
            let earlier = std::mem::replace(&mut earlier, scope.earlier);
            let (position, _, entity) = scope.names.get_full(name)?;
            earlier.is_none_or(|earlier| position < earlier).then_some(entity)
        })
    }

    fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let known = self.visible().flat_map(|scope| scope.names.keys()).chain(self.processes.keys());
        let known = known.filter(|known| *known != name);
        error(span, format!("`{name}` is not declared"), "declare it before it is used")
            .suggest(name, known.map(String::as_str))
    }

    pub fn define(&mut self, name: &Name, entity: Entity) -> Lowered<()> {
        match self.scopes[self.scope].names.insert(name.text.clone(), entity) {
            None => Ok(()),
            Some(_) => Err(error(name.span, format!("`{}` is declared twice", name.text), "rename one")),
        }
    }

    /// Lowers in a new scope inside `parent`, which ends afterwards unless it is kept.
    fn inside<T>(&mut self, parent: usize, is_kept: bool, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (outer, own) = (self.scope, self.scopes.len());
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() });
        self.scope = own;
        let result = lower(self);
        self.scope = outer;
        if !is_kept {
            self.scopes.truncate(own);
        }
        result
    }

    pub fn action(&mut self, name: &str, span: Span) -> Label {
        let action = *self.actions.entry(name.to_owned()).or_insert_with(|| {
            let (name, kind) = (name.to_owned(), ActionKind::Plain);
            self.model.actions.push(ActionType { name, kind, parameters: Vec::new(), span });
            ActionId::new(self.model.actions.len() - 1)
        });
        Label { action, arguments: Vec::new() }
    }
}

/// Whether the one process of the machine is at one of the locations.
pub fn is_at(machine: MachineId, locations: Vec<LocationId>, span: Span) -> Expr {
    Expr::new(ExprKind::At(kindred_model::ProcessRef { machine, id: None }, locations), span)
}
