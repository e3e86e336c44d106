//! An order of decisions for cardinalities and sums, which are encoded as decision diagrams of gates.
//!
//! Such a diagram is too wide to decompose. Deciding its inputs from the bottom up leaves one component for each
//! partial sum, so the cache makes the count a dynamic program. Only speed depends on recognising the gates.

use crate::reduce::{Image, Reduced};
use crate::{Cnf, Lit};

/// Fewer are a coincidence, or do no harm.
const FEWEST_GATES: usize = 16;

/// For each reduced variable, its place in the order in which gates first use it. The gates themselves come last.
pub(super) fn input_ranks(original: &Cnf, reduced: &Reduced) -> Option<Vec<u32>> {
    // A gate is newer than its inputs, and has a long clause in which it is positive.
    let mut inputs: Vec<&[Lit]> = vec![&[]; original.var_count()];
    for clause in original.clauses().filter(|clause| clause.len() > 2) {
        if let Some((gate, rest)) = clause.split_last().filter(|(gate, _)| gate.is_positive()) {
            inputs[gate.var().index()] = rest;
        }
    }
    let first_gate = inputs.iter().rposition(|inputs| inputs.is_empty())? + 1;
    if inputs.len() - first_gate < FEWEST_GATES {
        return None;
    }
    let used = inputs[first_gate..].iter().copied().flatten().map(|lit| lit.var());
    let mut ranks = vec![None; reduced.cnf.var_count()];
    let mut next = 0;
    for var in used.chain(original.vars()).filter(|var| var.index() < first_gate) {
        if let Image::Lit(lit) = reduced.image(var.positive()) {
            next += u32::from(*ranks[lit.var().index()].get_or_insert(next) == next);
        }
    }
    Some(ranks.into_iter().map(|rank| rank.unwrap_or(next)).collect())
}
