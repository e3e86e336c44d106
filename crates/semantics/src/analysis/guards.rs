//! The bounds that guards have put on variables by the time an edge is taken, as `i < 4` does before `i++`.
//!
//! A bound lasts until its variable is written. For a global it also ends wherever another process could move.

use std::collections::BTreeMap;

use kindred_model::{Action, BinaryOp, Control, Edge, Expr, ExprKind, Location, Machine, Model, UnaryOp, VariableId};

use crate::interval::Interval;

pub type Bounds = BTreeMap<VariableId, Interval>;

/// For each edge of the machine, in order, the bounds under which it computes what it stores or sends.
pub fn guarded_bounds(model: &Model, machine: &Machine) -> Vec<Bounds> {
    let mut known: Vec<Option<Bounds>> = vec![None; machine.locations.len()];
    known[machine.start.index()] = Some(Bounds::new());
    let mut changed = std::collections::BTreeSet::from([machine.start.index()]);
    while let Some(source) = changed.pop_first() {
        let location = &machine.locations[source];
        for edge in location.edges.iter().filter(|edge| !matches!(edge.action, Action::Exit)) {
            let mut after = tested(model, known[source].as_ref(), location, edge);
            edge.writes().for_each(|place| _ = after.remove(&place.variable));
            after.retain(|&variable, _| model[variable].owner.is_some() || edge.control == Control::Indivisible);
            let target = &mut known[edge.target.index()];
            if let Some(before) = target {
                after = after
                    .into_iter()
                    .filter_map(|(variable, new)| Some((variable, before.get(&variable)?.join(new))))
                    .collect();
            }
            if target.as_ref() != Some(&after) {
                *target = Some(after);
                changed.insert(edge.target.index());
            }
        }
    }
    let edges = machine
        .locations
        .iter()
        .zip(&known)
        .flat_map(|(location, known)| location.edges.iter().map(move |edge| (location, known, edge)));
    let bounds = |(location, known, edge): (&Location, &Option<Bounds>, &Edge)| {
        let mut bounds = tested(model, known.as_ref(), location, edge);
        if edge.writes().count() + edge.effects.len() > 2 || !matches!(edge.action, Action::Internal) {
            edge.writes().for_each(|place| _ = bounds.remove(&place.variable));
        }
        bounds
    };
    edges.map(bounds).collect()
}

fn tested(model: &Model, known: Option<&Bounds>, location: &Location, edge: &Edge) -> Bounds {
    let mut bounds = known.cloned().unwrap_or_default();
    edge.guard.iter().for_each(|guard| assume(guard, true, &mut bounds));
    // The first edge yields to none, so where it is not enabled its guard is false.
    if let Some(first) =
        location.edges.first().filter(|it| edge.yields_to.contains(&0) && matches!(it.action, Action::Internal))
    {
        first
            .guard
            .iter()
            .filter(|_| matches!(edge.action, Action::Internal))
            .for_each(|guard| assume(guard, false, &mut bounds));
    }
    // The partner of a rendezvous writes in the middle of the move.
    bounds.retain(|&variable, _| model[variable].owner.is_some() || matches!(edge.action, Action::Internal));
    bounds
}

fn constant(expr: &Expr) -> Option<i32> {
    match &expr.kind {
        ExprKind::Constant(value) => Some(*value),
        ExprKind::Unary(op, operand) => Some(op.apply(constant(operand)?)),
        ExprKind::Binary(op, left, right) => op.apply(constant(left)?, constant(right)?),
        _ => None,
    }
}

fn assume(condition: &Expr, is_true: bool, bounds: &mut Bounds) {
    use BinaryOp::*;
    let (op, left, right) = match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => return assume(inner, !is_true, bounds),
        ExprKind::Binary(op, left, right) => (*op, left, right),
        _ => return,
    };
    if op == if is_true { And } else { Or } {
        return [left, right].into_iter().for_each(|part| assume(part, is_true, bounds));
    }
    let (place, limit, is_reversed) = match (&left.kind, &right.kind) {
        (ExprKind::Read(place), _) => (place, constant(right), false),
        (_, ExprKind::Read(place)) => (place, constant(left), true),
        _ => return,
    };
    let Some(limit) = limit.filter(|_| place.indices.is_empty()) else { return };
    // Whether values below, at and above the limit pass the test.
    let passes = |order: i32| op.apply(if is_reversed { -order } else { order }, 0) == Some(is_true.into());
    if matches!(op, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual) {
        let min = if passes(-1) { i32::MIN } else { limit.saturating_add((!passes(0)).into()) };
        let max = if passes(1) { i32::MAX } else { limit.saturating_sub((!passes(0)).into()) };
        let bound = bounds.entry(place.variable).or_insert(Interval::ALL);
        *bound = bound.clamped(Interval::new(min, max));
    }
}
