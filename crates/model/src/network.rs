//! Clocks, and steps that any number of processes take together.
//!
//! A *clock* is a variable of [`Type::CLOCK`]. It starts at 0, and all clocks grow at one rate through the
//! real numbers. Guards, invariants and properties compare a clock, or the difference of two, with an
//! integer. An effect sets one to an integer, or to another clock plus an integer that is not negative.
//!
//! Time passes between steps, as long as every [invariant](crate::Location::invariant) stays true and nothing
//! is urgent. A step exists only if all invariants hold after it. A deadlock is a state and a value for each
//! clock from which there is no step, now or after any delay.
//!
//! A run is *maximal* if it has infinitely many steps, in whatever time, or if after its last step it
//! waits for ever, or waits in a deadlock for as long as it can.

use kindred_source::Span;

use crate::{Expr, ExprKind, Mark, Model, Notation, Type, VariableId};

#[derive(Clone, Debug, Default)]
pub struct Network {
    pub synchronisations: Vec<Synchronisation>,
    /// By process, or empty. Among steps of equal priority, those with the highest rank in them go first.
    pub ranks: Vec<u32>,
    /// Clocks that are stopped, or run at another rate, somewhere. Nothing that tests them can be decided.
    pub stopwatches: Vec<(VariableId, Span)>,
}

impl Network {
    pub fn has_priorities(&self) -> bool {
        !self.ranks.is_empty() || self.synchronisations.iter().any(|it| it.priority != 0)
    }
}

/// One step of different processes, each on an edge that [joins](crate::Action::Join) at the port of a party.
///
/// All guards and ports are evaluated first. The effects then run in the order of the parties.
#[derive(Clone, Debug)]
pub struct Synchronisation {
    pub parties: Vec<Party>,
    /// Time stands still while the guards allow it. They test no clock.
    pub is_urgent: bool,
    /// While a step passes its guards and the invariants after it, none of a lower priority can be taken. A step of one process has 0.
    pub priority: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Party {
    pub port: u32,
    pub quorum: Quorum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quorum {
    /// Any one process.
    One,
    /// Each process whose guard allows it, in the order of their ids. That may be none, if another party moves.
    AllReady,
}

/// Which end of the values of an expression is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Supremum,
    Infimum,
}

impl Type {
    pub const CLOCK: Type = Type::checked(0, i32::MAX, Notation::Clock);
}

impl Model {
    /// Whether its states have zones of clock values, even if of no clock.
    pub fn is_timed(&self) -> bool {
        let mut locations = self.machines.iter().flat_map(|machine| &machine.locations);
        self.network.is_some()
            || self.variables.iter().any(|variable| variable.ty == Type::CLOCK)
            || locations.any(|it| it.invariant.is_some() || it.has(Mark::Urgent) || it.has(Mark::Committed))
    }

    /// The clock that the expression is, if it is one.
    pub fn clock(&self, kind: &ExprKind) -> Option<VariableId> {
        let (ExprKind::Read(place) | ExprKind::Remote(_, place)) = kind else { return None };
        Some(place.variable).filter(|&variable| self[variable].ty == Type::CLOCK)
    }

    pub fn reads_clock(&self, expr: &Expr) -> bool {
        expr.contains(|kind| self.clock(kind).is_some())
    }
}
