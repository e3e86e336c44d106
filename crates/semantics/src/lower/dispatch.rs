//! Binary search among many edges whose guards start with `x == CONSTANT`, as in a generated model.
//!
//! Only edges with the same constant can be enabled together, and those keep their order.

use kindred_model::{BinaryOp, Edge, Expr, ExprKind, Notation, VariableId};

use super::Lowering;
use crate::code::Block;
use crate::value::Value;

/// So many guards are as soon tested one by one.
pub const FEW: usize = 16;

/// An edge is disabled, with no fault, unless this variable has this value.
#[derive(Clone, Copy)]
pub struct Key<'e> {
    variable: VariableId,
    read: &'e Expr,
    value: i32,
}

impl<'e> Key<'e> {
    pub fn of(edge: &'e Edge) -> Option<Self> {
        let mut first = edge.guard.as_ref().filter(|_| edge.yields_to.is_empty())?;
        while let ExprKind::Binary(BinaryOp::And, left, _) = &first.kind {
            first = left;
        }
        let ExprKind::Binary(BinaryOp::Equal, read, constant) = &first.kind else { return None };
        let ExprKind::Read(place) = &read.kind else { return None };
        place.indices.is_empty().then_some(Self { variable: place.variable, read, value: constant.as_constant()? })
    }
}

impl Lowering<'_, '_> {
    /// Appends the code of each edge.
    pub(super) fn dispatch(&mut self, block: &mut Block, mut cases: Vec<(Option<Key>, Block)>) {
        let variable = |case: &(Option<Key>, Block)| case.0.map(|key| key.variable);
        for run in cases.chunk_by_mut(|a, b| variable(a) == variable(b)) {
            let key = run[0].0.filter(|key| run.len() > FEW && self.model[key.variable].ty.notation != Notation::Clock);
            let tested = key.map(|key| self.value(key.read)).filter(|it| !it.is_fallible && !it.is_featured);
            if tested.is_some() {
                run.sort_by_key(|case| case.0.map(|key| key.value));
            }
            block.append(search(tested.as_ref(), run));
        }
    }
}

/// With a value to test, the cases are sorted by their keys.
fn search(tested: Option<&Value>, cases: &mut [(Option<Key>, Block)]) -> Block {
    let (mut block, value) = (Block::default(), |case: &(Option<Key>, Block)| case.0.map(|key| key.value));
    let steps = (1..cases.len()).filter(|&at| value(&cases[at - 1]) != value(&cases[at]));
    let middle = steps.min_by_key(|at| at.abs_diff(cases.len() / 2)).filter(|_| cases.len() > FEW);
    match tested.zip(middle.and_then(|at| Some((at, value(&cases[at])?)))) {
        Some((tested, (middle, bound))) => {
            let (low, high) = cases.split_at_mut(middle);
            let is_low = tested.clone().binary(BinaryOp::Less, bound.into());
            block.when(is_low, search(Some(tested), low), search(Some(tested), high));
        }
        None => cases.iter_mut().for_each(|case| block.append(std::mem::take(&mut case.1))),
    }
    block
}
