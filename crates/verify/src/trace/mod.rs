//! From a place in the stored graph to a trace that a person can read and that is known to be a run.

mod path;
mod replay;

use kindred_semantics::{Move, Problem};

use crate::atoms::Letter;
pub use path::{Pathfinder, Symptom};
pub use replay::Replayer;

/// A run of one product as the search saw it, perhaps with several steps merged into one.
pub struct Path {
    pub steps: Vec<PathStep>,
    pub end: PathEnd,
    /// For a temporal property: its atoms, and their values in each state, the first included.
    pub word: Option<(Vec<usize>, Vec<Letter>)>,
}

pub struct PathStep {
    pub moves: Vec<Move>,
    pub is_endless: bool,
    /// A fault that shows in no single move: the moves lead into an indivisible loop that never ends.
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathEnd {
    /// The last step, or the start, has a problem.
    Problem,
    Deadlock,
    /// The last state satisfies the bad condition at this position.
    BadState(usize),
    Recognised,
    /// The steps from this position on repeat.
    Loop(usize),
    Stutter,
}
