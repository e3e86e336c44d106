//! Feature models and sets of products. Nothing here knows about behaviour.

pub mod cnf;
mod formula;
mod model;
#[cfg(test)]
mod random_models;
mod sets;
mod threshold;

pub use cnf::{Cnf, Lit, Var};
pub use formula::Formula;
pub use model::{
    Constraint, Domain, Encoding, Feature, FeatureModel, Group, GroupKind, Notation, Origin, Rule, Shown, Value,
};
pub use sets::Sets;
pub use threshold::Threshold;
