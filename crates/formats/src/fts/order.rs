//! An order of the features that keeps sets of products small.
//!
//! Whether a state can be left ties the features of the guards into it to those of the guards out of it.
//! A decision diagram grows exponentially with the ties that cross a level, so each next feature is one
//! that leaves few of the earlier ones with a tie still open.

use std::collections::BTreeSet;

use kindred_model::{Expr, ExprKind, FeatureId, Machine, Model};

/// The work grows with the square of the features.
const MAX_FEATURES: usize = 4096;
/// A state with more pairs than this ties nearly everything, and says nothing about the order.
const MAX_TIES: usize = 256;

fn features(guard: &Expr) -> Vec<usize> {
    let mut found = Vec::new();
    guard.walk(&mut |expr| {
        if let ExprKind::Feature(feature) = expr.kind {
            found.push(feature.index());
        }
    });
    found
}

fn ties(machine: &Machine, count: usize) -> Vec<BTreeSet<usize>> {
    let mut ties = vec![BTreeSet::new(); count];
    let mut tie = |a: usize, b: usize| {
        if a != b {
            ties[a].insert(b);
            ties[b].insert(a);
        }
    };
    let mut entering = vec![BTreeSet::new(); machine.locations.len()];
    for edge in machine.locations.iter().flat_map(|location| &location.edges) {
        let named = edge.guard.as_ref().map_or_else(Vec::new, features);
        named.windows(2).for_each(|pair| tie(pair[0], pair[1]));
        entering[edge.target.index()].extend(named);
    }
    for (location, entering) in machine.locations.iter().zip(entering) {
        let guards: Option<Vec<&Expr>> = location.edges.iter().map(|edge| edge.guard.as_ref()).collect();
        let leaving: BTreeSet<usize> = guards.into_iter().flatten().flat_map(features).collect();
        if entering.len() * leaving.len() <= MAX_TIES {
            entering.iter().for_each(|&a| leaving.iter().for_each(|&b| tie(a, b)));
        }
    }
    ties
}

fn renumber(guard: &mut Expr, positions: &[Option<usize>]) {
    match &mut guard.kind {
        ExprKind::Feature(feature) => *feature = FeatureId::new(positions[feature.index()].expect("all are placed")),
        ExprKind::Unary(_, operand) => renumber(operand, positions),
        ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|operand| renumber(operand, positions)),
        _ => {}
    }
}

pub fn arrange_features(model: &mut Model) {
    let count = model.features.len();
    if count > MAX_FEATURES {
        return;
    }
    let ties = ties(&model.machines[0], count);
    let mut open: Vec<usize> = ties.iter().map(BTreeSet::len).collect();
    // By feature: the placed ones whose last open tie is to it.
    let (mut closes, mut positions, mut arranged) = (vec![0isize; count], vec![None; count], Vec::new());
    while let Some(next) = (0..count).filter(|&it| positions[it].is_none()).min_by_key(|&it| {
        (isize::from(open[it] > 0) - closes[it], std::cmp::Reverse(ties[it].len() - open[it]), open[it])
    }) {
        positions[next] = Some(arranged.len());
        arranged.push(model.features[next].clone());
        ties[next].iter().for_each(|&other| open[other] -= 1);
        for &placed in ties[next].iter().chain([&next]).filter(|&&it| positions[it].is_some() && open[it] == 1) {
            ties[placed].iter().filter(|&&it| positions[it].is_none()).for_each(|&last| closes[last] += 1);
        }
    }
    model.features = arranged;
    let edges = model.machines[0].locations.iter_mut().flat_map(|location| &mut location.edges);
    edges.flat_map(|edge| &mut edge.guard).for_each(|guard| renumber(guard, &positions));
}
