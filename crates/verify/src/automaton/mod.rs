//! Automata that recognise the runs that violate a property.
//!
//! They are never built over all combinations of their atoms, only over the letters that the
//! model's states have. So a formula with many fairness assumptions has few edges, not 2^n.
//!
//! Acceptance is on edges: a run is recognised if it postpones no promise for ever.

mod buchi;
mod claim;
mod tableau;

use kindred_model::{Ltl, Machine};
use kindred_semantics::Problem;
use kindred_source::Span;

use crate::atoms::{Atoms, Letter, Literal};
pub use buchi::Buchi;
use claim::Claim;
use tableau::Tableau;

/// A state of an automaton, or a set of promises: numbers in order, without repeats.
pub type Numbers = Vec<u32>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    /// If it is empty, the run is recognised whatever follows.
    pub target: Numbers,
    pub postponed: Numbers,
}

/// Why the transitions of a state cannot be given.
pub enum Impasse {
    /// It has to read an atom that faults.
    Fault(Problem),
    TooLarge,
}

impl From<Problem> for Impasse {
    fn from(fault: Problem) -> Self {
        Impasse::Fault(fault)
    }
}

pub struct Recogniser {
    kind: Kind,
    /// The atoms that it reads, in order.
    pub atoms: Vec<usize>,
    /// Whether a run that can go no further repeats its last state. If not, it does not count.
    pub stutters: bool,
    /// If there are such literals: it can get past no state in which all of them are false.
    pub horizon: Option<Vec<Literal>>,
}

enum Kind {
    Formula(Tableau),
    Claim(Claim),
}

impl Recogniser {
    fn new(kind: Kind, literals: Vec<Literal>, horizon: Option<Vec<Literal>>) -> Self {
        let mut atoms: Vec<usize> = literals.iter().map(|literal| literal.atom).collect();
        atoms.sort_unstable();
        atoms.dedup();
        Self { kind, atoms, stutters: true, horizon }
    }

    /// The runs that satisfy the formula, or else those that do not.
    pub fn formula(formula: &Ltl, satisfying: bool, atoms: &mut Atoms) -> Self {
        let tableau = Tableau::new(formula, satisfying, atoms);
        let (literals, horizon) = (tableau.literals(), tableau.invariant().map(|literal| vec![literal]));
        Self::new(Kind::Formula(tableau), literals, horizon)
    }

    /// The same among the runs that go on for ever.
    pub fn cycles(formula: &Ltl, satisfying: bool, atoms: &mut Atoms) -> Self {
        Self { stutters: false, ..Self::formula(formula, satisfying, atoms) }
    }

    pub fn claim(machine: &Machine, atoms: &mut Atoms) -> Self {
        let claim = Claim::new(machine, atoms);
        let (literals, horizon) = (claim.literals(), claim.guards());
        Self::new(Kind::Claim(claim), literals, horizon)
    }

    /// Where the claim is written, if it is one. A claim also recognises a run by a failed assertion.
    pub fn claim_span(&self) -> Option<Span> {
        if let Kind::Claim(claim) = &self.kind { Some(claim.span) } else { None }
    }

    pub fn initial(&self) -> Numbers {
        match &self.kind {
            Kind::Formula(tableau) => tableau.initial(),
            Kind::Claim(claim) => claim.initial(),
        }
    }

    pub fn transitions(&self, state: &[u32], letter: &Letter) -> Result<Vec<Transition>, Impasse> {
        match &self.kind {
            Kind::Formula(tableau) => tableau.transitions(state, letter),
            Kind::Claim(claim) => Ok(claim.transitions(state, letter)?),
        }
    }
}
