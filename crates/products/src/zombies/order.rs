//! Keeps a graph whose edges are SAT literals acyclic, by vertex elimination (Rankooh and Rintanen, AAAI 2022).
//!
//! Removing a vertex joins each edge into it with each edge out of it. Every cycle then shrinks to two opposite
//! edges, and those exclude each other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use kindred_source::{Budget, Limit};

use crate::{Lit, Solver};

/// Elimination ends after this many joins. Cycles through the vertices that are left stay possible.
const MOST_JOINS: usize = 2_000_000;

pub(super) struct Order {
    /// By vertex: its edges, by the vertex at their other end.
    into: Vec<BTreeMap<usize, Lit>>,
    out: Vec<BTreeMap<usize, Lit>>,
}

impl Order {
    pub fn new(vertices: usize) -> Order {
        Order { into: vec![BTreeMap::new(); vertices], out: vec![BTreeMap::new(); vertices] }
    }

    /// The literal for "`first` comes before `second`". It is true only where clauses force it.
    pub fn edge(&mut self, first: usize, second: usize, solver: &mut Solver) -> Lit {
        if let Some(&edge) = self.out[first].get(&second) {
            return edge;
        }
        let edge = solver.new_implied_var().positive();
        self.out[first].insert(second, edge);
        self.into[second].insert(first, edge);
        if let Some(&back) = self.out[second].get(&first) {
            solver.add_clause([!edge, !back]);
        }
        edge
    }

    /// Returns the number of joins.
    pub fn forbid_cycles(mut self, solver: &mut Solver, budget: &Budget) -> Result<usize, Limit> {
        let mut heap: BinaryHeap<_> = (0..self.out.len()).map(|vertex| Reverse((self.joins(vertex), vertex))).collect();
        let mut total = 0;
        while let Some(Reverse((joins, middle))) = heap.pop() {
            if joins != self.joins(middle) {
                continue;
            }
            if total + joins > MOST_JOINS {
                break;
            }
            total += joins;
            budget.check()?;
            let (into, out) = (std::mem::take(&mut self.into[middle]), std::mem::take(&mut self.out[middle]));
            for (&from, &first) in &into {
                self.out[from].remove(&middle);
                for (&to, &second) in out.iter().filter(|&(&to, _)| to != from) {
                    let shortcut = self.edge(from, to, solver);
                    solver.add_clause([!first, !second, shortcut]);
                }
            }
            for &to in out.keys() {
                self.into[to].remove(&middle);
            }
            heap.extend(into.keys().chain(out.keys()).map(|&vertex| Reverse((self.joins(vertex), vertex))));
        }
        Ok(total)
    }

    fn joins(&self, vertex: usize) -> usize {
        self.into[vertex].len() * self.out[vertex].len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cnf;
    use crate::strong_components::strong_components;

    #[test]
    fn exactly_the_acyclic_sets_of_edges_are_possible() {
        let (mut rng, budget) = (fastrand::Rng::with_seed(8), Budget::default());
        for _ in 0..200 {
            let (mut order, mut solver) = (Order::new(7), Solver::new(&Cnf::default(), &budget));
            let pairs = (0..20).map(|_| (rng.usize(..7), rng.usize(..7))).filter(|(from, to)| from != to);
            let edges: Vec<_> = pairs.map(|(from, to)| (from, to, order.edge(from, to, &mut solver))).collect();
            order.forbid_cycles(&mut solver, &budget).unwrap();
            for _ in 0..10 {
                let used: Vec<_> = edges.iter().filter(|_| rng.usize(..3) == 0).collect();
                let mut graph = vec![Vec::new(); 7];
                used.iter().for_each(|&&(from, to, _)| graph[from].push(to));
                let is_acyclic = strong_components(&graph).into_iter().eq(0..7);
                assert_eq!(solver.solve(&used.iter().map(|edge| edge.2).collect::<Vec<_>>()), Ok(is_acyclic));
            }
        }
    }
}
