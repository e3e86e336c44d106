//! Symbolic execution of models with unbounded data, and testing running systems against them.
//!
//! One evaluator works on [terms](term), which are values or formulas. A [`System`] gives the steps of a product with
//! their conditions. Searches make plans of them, a solver finds values as late as possible, and a tracker keeps the
//! states that the replies allow. All of it recurses: call it under [`kindred_source::with_deep_stack`].

mod adapter;
mod cases;
mod channels;
mod eliminate;
mod evaluate;
mod event;
mod faults;
mod fresh;
mod generate;
mod judge;
mod linear;
mod notation;
mod plan;
mod purpose;
mod relevance;
mod run;
mod search;
mod serve;
mod session;
mod shrink;
mod situation;
mod solver;
mod strategy;
mod support;
mod survey;
mod system;
mod term;
mod tracker;
mod trial;

pub use adapter::{Breakage, Target, run_to_end};
pub use event::Event;
pub use generate::{Generator, Standing};
pub use judge::Complaint;
#[doc(hidden)]
pub use notation::from_text;
pub use run::{Reservation, Tested, Testing, Verdict, run};
pub use serve::{Player, requested_features};
pub use session::Failure;
pub use solver::Program;
pub use system::{Switch, System, switches};
pub use tracker::Doubt;
pub use trial::{Refutation, Score, Sequence, Trial, alphabet};
