//! A slow, obvious checker of one product, and random models, to test Kindred's engines against.
//!
//! It interprets a [`Model`](kindred_model::Model) directly, on unpacked states, and shares no code
//! with the engines. Where the model's own comments are silent, it follows these rules:
//!
//! - A failed assertion does not stop a run, and means nothing to a formula.
//! - An edge whose test faults counts as enabled. A run that ends in a fault violates a formula only
//!   if its states already show that.
//! - Under weak fairness, a process is enabled where it can start a step, which a rendezvous receiver
//!   cannot. It moves in every step in which it has a part. Stuttering and endless atomic steps are fair.

mod ctl;
mod cycles;
mod evaluate;
mod explicit;
mod explore;
mod moves;
mod properties;
pub mod random;
mod replay;
mod state;
mod steps;
mod tableau;

pub use explicit::{Projection, Transition};
pub use explore::Reference;
pub use moves::Move;
pub use properties::{Fairness, Verdict};
pub use replay::{NotARun, Run};
