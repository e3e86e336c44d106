//! A short recognised run of one product: the nearest place to be caught, and if need be a cycle there.

use std::collections::hash_map::Entry;

use kindred_products::Sets;
use kindred_source::Limit;
use kindred_store::StateId;
use rustc_hash::FxHashMap;

use super::{Link, Pairs};
use crate::graph::{Mover, Outcome};

/// One step of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub source: StateId,
    pub target: StateId,
    pub mover: Mover,
}

pub struct Lasso<Set> {
    pub first: StateId,
    pub stem: Vec<Hop>,
    pub end: End,
    /// The products for which the cycle is as fair as for the witness.
    pub fair_for: Set,
}

pub enum End {
    Recognised,
    FailedAssertion,
    Cycle(Vec<Hop>),
    Stutter,
}

type Route<Set> = Vec<(usize, Link<Set>)>;

impl<S: Sets> Pairs<'_, S> {
    /// [`runs`](Self::runs) must have examined the witness and recognised it.
    pub fn lasso(&mut self, witness: S::Set) -> Result<Lasso<S::Set>, Limit> {
        let starts = self.snapshot.initial.iter().find(|&&(_, products)| self.sets.overlap(products, witness));
        let first = starts.expect("a recognised product has an initial state").0;
        let (start, mut fair_for) = (self.pair(first, 0), self.sets.all());

        let (stem, end) = if self.sets.overlap(self.caught, witness) {
            let (stem, last) =
                self.route(start, witness, |_| true, |this, pair| this.catch(pair, witness).is_some())?;
            let hops = self.hops(&stem);
            let end = if hops.len() < stem.len() { Some(End::Stutter) } else { self.catch(last, witness) };
            (hops, end.expect("the route ends there"))
        } else {
            let mut accepting: FxHashMap<usize, usize> = FxHashMap::default();
            self.with_accepting_cycle(witness, true, |pairs| {
                accepting.extend(pairs.iter().map(|&pair| (pair, pairs[0])))
            })?;
            let (stem, entry) = self.route(start, witness, |_| true, |_, pair| accepting.contains_key(&pair))?;
            let cycle =
                self.cycle(entry, witness, |pair| accepting.get(&pair) == accepting.get(&entry), &mut fair_for)?;
            let (mut stem, mut cycle) = (self.hops(&stem), self.hops(&cycle));
            // The automaton may go round the model's cycle several times, and enter it late.
            let repeats = |&period: &usize| {
                cycle.len().is_multiple_of(period) && cycle[period..] == cycle[..cycle.len() - period]
            };
            cycle.truncate((1..cycle.len()).find(repeats).unwrap_or(cycle.len()));
            let shared = stem.iter().rev().zip(cycle.iter().rev().cycle()).take_while(|(a, b)| a == b).count();
            stem.truncate(stem.len() - shared);
            let turn = shared.checked_rem(cycle.len()).unwrap_or(0);
            cycle.rotate_right(turn);
            (stem, if cycle.is_empty() { End::Stutter } else { End::Cycle(cycle) })
        };
        Ok(Lasso { first, stem, end, fair_for })
    }

    /// Leaves out stuttering, which can only be at the end.
    fn hops(&self, route: &Route<S::Set>) -> Vec<Hop> {
        let hop = |&(source, link): &(usize, Link<S::Set>)| match link.edge.target.outcome() {
            Outcome::State(target) => Some(Hop { source: self.parts(source).0, target, mover: link.edge.mover }),
            _ => None,
        };
        route.iter().filter_map(hop).collect()
    }

    /// How the witness is recognised at this pair without a cycle, if it is.
    fn catch(&mut self, pair: usize, witness: S::Set) -> Option<End> {
        let (state, place) = self.parts(pair);
        if self.sets.overlap(self.table.row(place, self.snapshot.graph.label(state)?).recognised, witness) {
            return Some(End::Recognised);
        }
        let mut problems = Vec::new();
        self.problems(pair, witness, |_, problem, _| problems.push(problem));
        problems.into_iter().any(|problem| self.is_violation(problem)).then_some(End::FailedAssertion)
    }

    /// A shortest route to a goal, which there must be, and that goal.
    fn route(
        &mut self,
        start: usize,
        witness: S::Set,
        may_enter: impl Fn(usize) -> bool,
        mut is_goal: impl FnMut(&mut Self, usize) -> bool,
    ) -> Result<(Route<S::Set>, usize), Limit> {
        let (mut parents, mut queue) =
            (FxHashMap::from_iter([(start, start)]), std::collections::VecDeque::from([start]));
        let goal = loop {
            self.pace()?;
            let pair = queue.pop_front().expect("the goal can be reached");
            if is_goal(self, pair) {
                break pair;
            }
            self.links(
                pair,
                witness,
                |_, _| true,
                |_, link| {
                    if may_enter(link.target)
                        && let Entry::Vacant(entry) = parents.entry(link.target)
                    {
                        entry.insert(pair);
                        queue.push_back(link.target);
                    }
                },
            );
        };
        let (mut route, mut pair) = (Vec::new(), goal);
        while pair != start {
            let link = self.witness_links(parents[&pair], witness).into_iter().find(|link| link.target == pair);
            pair = parents[&pair];
            route.push((pair, link.expect("it was followed")));
        }
        route.reverse();
        Ok((route, goal))
    }

    fn witness_links(&mut self, pair: usize, witness: S::Set) -> Vec<Link<S::Set>> {
        let mut links = Vec::new();
        self.links(pair, witness, |_, _| true, |_, link| links.push(link));
        links
    }

    fn cycle(
        &mut self,
        entry: usize,
        witness: S::Set,
        is_inside: impl Fn(usize) -> bool,
        fair_for: &mut S::Set,
    ) -> Result<Route<S::Set>, Limit> {
        let (mut cycle, mut at): (Route<S::Set>, _) = (Vec::new(), entry);
        for duty in self.duties() {
            let doing = |this: &mut Self, &(source, link): &(usize, Link<S::Set>)| {
                let products =
                    this.fulfilling(duty, this.parts(source).0, (link.arc.postponed, link.edge.mover), this.sets.all());
                Some(products).filter(|&products| this.sets.overlap(products, witness))
            };
            let way_out = |this: &mut Self, pair: usize| {
                let links = this.witness_links(pair, witness).into_iter().filter(|link| is_inside(link.target));
                links.map(|link| (pair, link)).find(|hop| doing(this, hop).is_some())
            };
            if !cycle.iter().any(|hop| doing(self, hop).is_some()) {
                let (route, last) = self.route(at, witness, &is_inside, |this, pair| way_out(this, pair).is_some())?;
                cycle.extend(route.into_iter().chain(way_out(self, last)));
                at = cycle.last().expect("it has just grown").1.target;
            }
            let products = cycle.iter().find_map(|hop| doing(self, hop)).expect("the duty is done");
            *fair_for = self.sets.and(*fair_for, products);
        }
        cycle.extend(self.route(at, witness, &is_inside, |_, pair| pair == entry)?.0);
        Ok(cycle)
    }
}
