//! Feature models and sets of products. Nothing here knows about behaviour.

pub mod cnf;
mod sets;

pub use cnf::{Cnf, Lit, Var};
pub use sets::Sets;
