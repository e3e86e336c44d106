//! The one model language in memory. Every reader lowers to it, and every engine starts from it.
//!
//! A model is a set of processes, each running a [`Machine`]: locations joined by guarded edges.
//! Processes interleave and talk through variables and channels. Features are constants of a
//! product and may stand in any expression. The comments on these types are the semantics.

mod build;
mod clones;
mod connection;
mod counted;
mod ctl;
mod data;
mod diagram;
mod expr;
mod ids;
mod label;
mod machine;
mod markov;
mod network;
mod operators;
mod parameters;
mod pctl;
mod property;
mod quantity;
mod rewrite;
mod unbounded;
mod union;

pub use connection::{Connection, Link};
pub use counted::{CountedTime, Delay, Delays};
pub use ctl::{Ctl, Quantifier};
pub use data::{ChannelType, Enumeration, Initial, Notation, Overflow, Segment, Type, Variable};
pub use diagram::{Arrow, Diagram, DrawnEdge, DrawnLocation, DrawnMachine, Element, ElementKind, Marked, Pragma};
pub use expr::{ChannelQuery, Expr, ExprKind, Pattern, Place, ProcessRef, Selection};
pub use ids::{
    ActionId, ChannelTypeId, DataTypeId, DefinitionId, ElementId, EnumerationId, FeatureId, LocationId, MachineId,
    RewardsId, VariableId,
};
pub use label::{ActionKind, ActionType, Bridge, Label, Presentation};
pub use machine::{Action, Control, Edge, Effect, Location, Machine, Mark, Placement, Text, contenders};
pub use markov::{Chance, Cost, Markov, MarkovKind, Occasion, Real, RealOp, Reward, Rewards, bits};
pub use network::{Extreme, Network, Party, Quorum, Synchronisation};
pub use operators::{BinaryOp, UnaryOp};
pub use parameters::Parameter;
pub use pctl::{Accumulation, Amount, Deadline, Objective, Pctl, Query, Summary, Window};
pub use property::{Direction, Event, Ltl, Monitor, MonitorKind, MonitorLocation, Property, Requirement};
pub use quantity::Quantity;
pub use unbounded::{Constructor, ConstructorId, DataOp, DataType, Definition, Sort};

use kindred_source::Span;

/// Starting one more process than this is a fault.
pub const MAX_PROCESSES: usize = 255;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub features: Vec<Feature>,
    pub quantities: Vec<Quantity>,
    pub enumerations: Vec<Enumeration>,
    /// Global and local ones together. They are initialised in this order.
    pub variables: Vec<Variable>,
    pub channel_types: Vec<ChannelType>,
    pub actions: Vec<ActionType>,
    pub data_types: Vec<DataType>,
    pub definitions: Vec<Definition>,
    /// The name and the type of each value that a system under test reports about itself.
    pub observations: Vec<(String, Type)>,
    pub bridges: Vec<Bridge>,
    pub machines: Vec<Machine>,
    /// The processes that exist at the start. A process's id is its position.
    pub processes: Vec<Process>,
    /// The machines that have [one process for each clone](Machine::run_only_if) of a feature.
    pub cloned: Vec<MachineId>,
    pub monitors: Vec<Monitor>,
    pub network: Option<Network>,
    pub markov: Markov,
    /// The properties stored in the model.
    pub properties: Vec<Property>,
    pub presentation: Presentation,
    /// With none, edges take no counted time.
    pub counted_time: Option<CountedTime>,
    pub diagram: Option<Diagram>,
}

/// A Boolean feature, bound to the feature model by its name.
#[derive(Clone, Debug)]
pub struct Feature {
    pub name: String,
    pub span: Span,
}

/// Its machine's parameters start at 0.
#[derive(Clone, Debug)]
pub struct Process {
    pub machine: MachineId,
    /// Of the processes that can move, only those of the highest priority may. The usual one is 1.
    pub priority: u8,
}
