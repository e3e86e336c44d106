//! An order of decisions for cardinalities and sums that are encoded as decision diagrams of gates.
//!
//! Such a diagram is hard to decompose. Deciding its inputs from the bottom up leaves one component for each
//! partial sum, so the cache makes the count a dynamic program. Only speed depends on recognising the gates.

use crate::reduce::{Image, Reduced};
use crate::{Cnf, Lit};

/// Fewer are a coincidence, or do no harm.
const FEWEST_GATES: usize = 16;

/// The variables from `first` on, which may be none.
pub(super) struct Gates<'a> {
    pub first: usize,
    inputs: Vec<&'a [Lit]>,
}

impl<'a> Gates<'a> {
    /// A gate is newer than its inputs, and has a long clause in which it is positive.
    pub fn of(cnf: &'a Cnf) -> Gates<'a> {
        let mut inputs: Vec<&[Lit]> = vec![&[]; cnf.var_count()];
        for clause in cnf.clauses().filter(|clause| clause.len() > 2) {
            if let Some((gate, rest)) = clause.split_last().filter(|(gate, _)| gate.is_positive()) {
                inputs[gate.var().index()] = rest;
            }
        }
        let gates = inputs.iter().rev().take_while(|inputs| !inputs.is_empty()).count();
        let first = cnf.var_count() - if gates < FEWEST_GATES { 0 } else { gates };
        Gates { first, inputs: inputs.split_off(first) }
    }

    /// For each reduced variable, its place in the order in which gates first use it. The gates come last.
    pub fn input_ranks(&self, reduced: &Reduced) -> Option<Vec<u32>> {
        if self.inputs.is_empty() {
            return None;
        }
        let used = self.inputs.iter().copied().flatten().map(|lit| lit.var());
        let mut ranks = vec![None; reduced.cnf.var_count()];
        let mut next = 0;
        for var in used.chain(reduced.original_vars()).filter(|var| var.index() < self.first) {
            if let Image::Lit(lit) = reduced.image(var.positive())
                && ranks[lit.var().index()].is_none()
            {
                ranks[lit.var().index()] = Some(next);
                next += 1;
            }
        }
        Some(ranks.into_iter().map(|rank| rank.unwrap_or(next)).collect())
    }
}
