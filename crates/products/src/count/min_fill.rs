//! An elimination order by minimum fill-in: slower to find than one by degree, and often much narrower.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use kindred_source::{Budget, Limit};

use crate::Var;

/// The graph is a matrix of bits, and a larger one gets no order.
const MOST_VARS: usize = 1 << 15;
const MOST_EDGES: usize = 1 << 24;
/// A vertex with more neighbours is far from its turn, and its fill-in is not worked out.
const MOST_NEIGHBOURS: usize = 200;

/// Ties are broken at random. The order ends where the graph that is left becomes dense.
pub(super) fn order(var_count: usize, cliques: &[Vec<Var>], rng: &mut Rng, budget: &Budget) -> Result<Vec<Var>, Limit> {
    if var_count > MOST_VARS || cliques.iter().map(|clique| clique.len().pow(2)).sum::<usize>() > MOST_EDGES {
        return Ok(Vec::new());
    }
    let mut adjacent = vec![FixedBitSet::with_capacity(var_count); var_count];
    for clique in cliques {
        clique.iter().for_each(|var| adjacent[var.index()].extend(clique.iter().map(|other| other.index())));
    }
    (0..var_count).for_each(|var| adjacent[var].remove(var));
    let fill = |var: usize, adjacent: &[FixedBitSet]| {
        let neighbours: Vec<usize> = adjacent[var].ones().collect();
        let missing = |at: usize| neighbours[..at].iter().filter(|&&other| !adjacent[neighbours[at]][other]).count();
        if neighbours.len() > MOST_NEIGHBOURS {
            neighbours.len().pow(2)
        } else {
            (0..neighbours.len()).map(missing).sum()
        }
    };
    let ties: Vec<u32> = (0..var_count).map(|_| rng.u32(..)).collect();
    let mut fills: Vec<Option<usize>> = (0..var_count).map(|var| Some(fill(var, &adjacent))).collect();
    let mut heap: BinaryHeap<_> = (0..var_count).map(|var| Reverse((fills[var], ties[var], var))).collect();
    let mut order = Vec::new();
    while let Some(Reverse((known, _, pivot))) = heap.pop() {
        if fills[pivot].take_if(|current| Some(*current) == known).is_none() {
            continue;
        }
        budget.check()?;
        let bag = std::mem::take(&mut adjacent[pivot]);
        if bag.count_ones(..) > MOST_NEIGHBOURS / 2 && known != Some(0) {
            break;
        }
        order.push(Var::new(pivot));
        let mut touched = bag.clone();
        for a in bag.ones() {
            adjacent[a].remove(pivot);
            for b in bag.ones().take_while(|&b| b < a && known != Some(0)) {
                if !adjacent[a].put(b) {
                    adjacent[b].insert(a);
                    touched.extend(adjacent[a].intersection(&adjacent[b]));
                }
            }
        }
        for var in touched.ones().filter(|&var| var != pivot) {
            fills[var] = Some(fill(var, &adjacent));
            heap.push(Reverse((fills[var], ties[var], var)));
        }
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_taken_apart_from_its_leaves() {
        let edges: Vec<Vec<Var>> = (1..50).map(|var| vec![Var::new(var), Var::new(var / 3)]).collect();
        let order = order(50, &edges, &mut Rng::with_seed(0), &Budget::default()).unwrap();
        assert_eq!(order.len(), 50);
        for (at, var) in order.iter().enumerate() {
            let is_left = |edge: &&Vec<Var>| edge.contains(var) && edge.iter().all(|end| order[at..].contains(end));
            assert!(edges.iter().filter(is_left).count() <= 1);
        }
    }
}
