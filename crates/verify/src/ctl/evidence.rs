//! One run that shows why a formula holds or fails for a product.
//!
//! It follows existential operators for as long as one run can. Where the rest of the reason is about
//! all runs, as for `EF p` in a failed `AG EF p`, it ends in the state that this reason is about.

use std::collections::VecDeque;

use kindred_products::Sets;
use kindred_store::StateId;
use rustc_hash::FxHashMap;

use super::fixpoints::successors;
use super::nodes::{Node, Nodes};
use crate::graph::{Graph, Mover, Outcome};
use crate::liveness::{End, Hop, Lasso};

pub struct Evidence<'a, S: Sets> {
    pub graph: &'a Graph<S>,
    pub nodes: &'a Nodes,
    pub values: &'a [Vec<S::Set>],
    pub witness: S::Set,
    /// Those for which the run so far shows the same.
    pub products: S::Set,
    pub sets: &'a mut S,
}

fn hops(states: &[StateId]) -> Vec<Hop> {
    states.windows(2).map(|pair| Hop { source: pair[0], target: pair[1], mover: Mover::default() }).collect()
}

impl<S: Sets> Evidence<'_, S> {
    /// There is none if no run says anything. Its `fair_for` are the products for which it shows the same.
    pub fn run_from(mut self, first: StateId, mut holds: bool) -> Option<Lasso<S::Set>> {
        let (mut run, mut node, mut end) = (vec![first], self.nodes.root, End::Recognised);
        let mut says_something = !holds && self.nodes.is_present[node];
        loop {
            let state = run[run.len() - 1];
            self.rely_on(node, state);
            says_something |=
                holds && !matches!(self.nodes.list[node], Node::True | Node::Atom(_) | Node::Not(_) | Node::And(..));
            node = match (self.nodes.list[node], holds) {
                (Node::Not(a), _) => {
                    holds = !holds;
                    a
                }
                (Node::And(a, b), true) => {
                    if self.has_run(a, true, state) {
                        a
                    } else {
                        b
                    }
                }
                (Node::And(a, b), false) => {
                    let failing = [a, b].into_iter().filter(|&part| !self.holds(part, state)).collect::<Vec<_>>();
                    failing
                        .into_iter()
                        .max_by_key(|&part| (self.nodes.is_present[part], self.has_run(part, false, state)))?
                }
                (Node::Next(a), true) => {
                    let next = self.next(state).into_iter().find(|&next| self.holds(a, next))?;
                    run.extend((!self.is_stuck(state)).then_some(next));
                    a
                }
                (Node::Until(a, b) | Node::WeakUntil(a, b), true) => {
                    let Some(route) = self.route(state, node, |this, state| this.holds(b, state)) else {
                        end = self.cycle(&mut run, node, a)?;
                        break;
                    };
                    route[..route.len() - 1].iter().for_each(|&state| self.rely_on(a, state));
                    run.extend(&route[1..]);
                    b
                }
                _ => break,
            };
        }
        says_something.then(|| Lasso { first, stem: hops(&run), end, fair_for: self.products })
    }

    fn holds(&mut self, node: usize, state: StateId) -> bool {
        self.sets.overlap(self.values[node][state.index()], self.witness)
    }

    /// Keeps the products that agree with the witness on this.
    fn rely_on(&mut self, node: usize, state: StateId) {
        let (value, holds) = (self.values[node][state.index()], self.holds(node, state));
        self.products = if holds { self.sets.and(self.products, value) } else { self.sets.minus(self.products, value) };
    }

    /// Whether an existential operator is among the reasons for the node's value.
    fn has_run(&mut self, node: usize, holds: bool, state: StateId) -> bool {
        let (mut reasons, mut seen) = (vec![(node, holds)], vec![false; self.values.len()]);
        while let Some((node, holds)) = reasons.pop() {
            match self.nodes.list[node] {
                _ if self.holds(node, state) != holds || std::mem::replace(&mut seen[node], true) => {}
                Node::True | Node::Atom(_) => {}
                Node::Not(a) => reasons.push((a, !holds)),
                Node::And(a, b) => reasons.extend([(a, holds), (b, holds)]),
                _ if holds => return true,
                _ => {}
            }
        }
        false
    }

    fn next(&mut self, state: StateId) -> Vec<StateId> {
        let steps = successors(self.graph, state).filter(|&(_, products)| self.sets.overlap(products, self.witness));
        steps.map(|(target, _)| target).collect()
    }

    fn is_stuck(&mut self, state: StateId) -> bool {
        let mut edges = self.graph.edges(state).filter(|edge| matches!(edge.target.outcome(), Outcome::Stuck));
        let stuck = edges.find(|edge| self.sets.overlap(edge.products, self.witness));
        stuck.inspect(|edge| self.products = self.sets.and(self.products, edge.products)).is_some()
    }

    /// A shortest way to a goal through states that satisfy the node, with both its ends.
    fn route(
        &mut self,
        start: StateId,
        within: usize,
        is_goal: impl Fn(&mut Self, StateId) -> bool,
    ) -> Option<Vec<StateId>> {
        let (mut parents, mut queue) = (FxHashMap::from_iter([(start, None)]), VecDeque::from([start]));
        while let Some(state) = queue.pop_front() {
            if is_goal(self, state) {
                let mut route: Vec<StateId> = std::iter::successors(Some(state), |state| parents[state]).collect();
                route.reverse();
                return Some(route);
            }
            for next in self.next(state) {
                if !parents.contains_key(&next) && self.holds(within, next) {
                    parents.insert(next, Some(state));
                    queue.push_back(next);
                }
            }
        }
        None
    }

    /// Extends the run to a cycle of states that satisfy the node, and so its operand `along`.
    fn cycle(&mut self, run: &mut Vec<StateId>, within: usize, along: usize) -> Option<End> {
        let (start, mut walked) = (run[run.len() - 1], rustc_hash::FxHashSet::default());
        let mut knot = start;
        while walked.insert(knot) {
            let next: Vec<StateId> = self.next(knot).into_iter().filter(|&next| self.holds(within, next)).collect();
            knot = *next.iter().find(|next| walked.contains(next)).or(next.first())?;
        }
        let stem = self.route(start, within, |_, state| state == knot)?;
        let mut cycle = self.route(knot, within, |this, state| this.next(state).contains(&knot))?;
        stem.iter().chain(&cycle).for_each(|&state| self.rely_on(along, state));
        run.extend(&stem[1..]);
        cycle.push(knot);
        Some(if self.is_stuck(knot) { End::Stutter } else { End::Cycle(hops(&cycle)) })
    }
}
