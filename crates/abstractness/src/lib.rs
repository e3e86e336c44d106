//! Whether a state machine is right for a program, and how much it says (after Baar, MAIS 24(6), 2017).
//!
//! A machine's abstractness is the share of runs of mutated programs that it finds correct.

mod measure;
mod mutant;
mod operators;
mod patches;
mod workshop;

pub use measure::{Abstractness, Experiment, Fate, Machine};
pub use mutant::{Mutant, Project};
