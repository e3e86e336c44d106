//! From a place in the stored graph to a trace that a person can read and that is known to be a run.

mod path;
mod replay;

use kindred_products::Sets;
use kindred_semantics::{Failure, Move, Problem, ProblemKind, Record, Stepper};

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

impl PathStep {
    /// The shortest step that fits, among those just listed.
    pub fn shortest<S: Sets>(stepper: &Stepper<S>, fits: impl FnMut(&Record) -> bool) -> Option<Self> {
        let steps = stepper.steps.iter().map(|step| step.successor).filter(fits);
        let steps = steps.map(|record| Self {
            moves: stepper.moves(record),
            is_endless: stepper.is_endless(record),
            problem: None,
        });
        steps.min_by_key(|step| (step.is_endless, step.moves.len()))
    }

    /// The shortest step that has a problem, among those just listed.
    pub fn failing<S: Sets>(stepper: &Stepper<S>, faults_count: bool) -> Option<Self> {
        let failures = stepper.failures.iter().filter(|failure| faults_count || !failure.problem.kind.is_fault());
        let step = |failure: &Failure<S::Set>| Self {
            moves: stepper.moves(failure.record),
            is_endless: false,
            problem: Some(failure.problem).filter(|problem| problem.kind == ProblemKind::EndlessIndivisible),
        };
        failures.map(step).min_by_key(|step| step.moves.len())
    }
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
