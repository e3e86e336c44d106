//! Feature models and sets of products. Nothing here knows about behaviour.

mod analysis;
pub mod bdd;
pub mod cnf;
pub mod count;
mod finder;
mod formula;
mod model;
mod propagate;
#[cfg(test)]
mod random_cnf;
#[cfg(test)]
mod random_models;
mod reduce;
mod renumbering;
pub mod sample;
mod sat;
mod sets;
mod space;
mod strong_components;
mod threshold;
mod work;
mod zombies;

pub use analysis::{Analysis, Configurator, Explained, Reason, State};
pub use cnf::{Cnf, Lit, Var};
pub use count::{Circuit, ConditionedCounts};
pub use finder::{Finder, Repair};
pub use formula::Formula;
pub use model::{
    Constraint, Domain, Encoding, Feature, FeatureModel, Group, GroupKind, Notation, Origin, Rule, Shown, Value,
};
pub use propagate::{Inference, Propagator};
pub use sat::Solver;
pub use sets::{Interned, ProductSet, Representation, SetTask, Sets};
pub use space::{Definition, Description, SetNodes, Space};
pub use strong_components::strong_components;
pub use threshold::Threshold;
pub use zombies::{Zombie, Zombies};
