//! Which mutants have the same traces as the original, decided for all of them in one search.
//!
//! Both sides are made deterministic on the way: a node is the states that each can be in after some trace, and
//! carries the pairs of a mutant and a product that come to it. Most mutants agree with the original on most traces,
//! and travel together. One that takes or refuses an action alone is different, and the way there is a test for it.
//!
//! Sets that say exactly which mutants come to a node are large, so a first pass does without them. It follows the
//! original alone, takes every mutant to be there too, and follows a pair only from where it departs until both sides
//! are in the same states again. That is exact for a pair that departs once. The others get a second, plain pass.

use std::collections::VecDeque;

use indexmap::IndexMap;
use kindred_source::Limit;
use rustc_hash::FxBuildHasher;

use super::tags::Tags;
use crate::algebra::{Algebra, Set};
use crate::run::{Front, Runner, products_in};
use crate::system::{Label, SILENT, System};

/// Actions tried, unless there is a time limit: so many, and so many more for each step of the mutants.
const WORK: usize = 3_000_000;
const WORK_PER_STEP: usize = 50;
/// In place of the first of those, for the first pass, whatever the time limit.
const FIRST_WORK: usize = 300_000;
/// Stands between the states of the original and those of the mutants.
const BAR: u32 = u32::MAX;

/// An action, after the node of this arrival. It and the earlier arrivals there have brought all pairs that take it.
type Way = Option<(u32, Label)>;

/// A way whose last action these pairs have on one side only.
pub struct Difference {
    way: Way,
    pub pairs: Set,
    /// Whether it is the mutants that have it.
    pub is_added: bool,
}

#[derive(Default)]
struct Node {
    seen: Option<Set>,
    pending: Option<Set>,
    /// The last of its arrivals.
    latest: Option<u32>,
}

struct Arrival {
    pairs: Set,
    from: Way,
    earlier: Option<u32>,
}

/// What the first pass knows of the pairs that leave the original's way.
#[derive(Clone, Copy)]
struct Departures {
    never: Set,
    repeated: Set,
}

pub struct Comparison<'a> {
    systems: [&'a System; 2],
    tags: &'a Tags,
    /// The mutants for which an added trace ends the search. A lost one ends it for all.
    content_with_added: Set,
    nodes: IndexMap<Box<[u32]>, Node, FxBuildHasher>,
    arrivals: Vec<Arrival>,
    waiting: VecDeque<usize>,
    /// Only during the first pass.
    departures: Option<Departures>,
    /// This and the next three hold each of their mutants with every product.
    open: Set,
    pub losing: Set,
    pub differing: Set,
    /// Those for which the search was cut short.
    pub unfinished: Set,
    pub differences: Vec<Difference>,
}

fn sides(states: &[u32]) -> [&[u32]; 2] {
    let (original, mutant) = states.split_at(states.iter().position(|&state| state == BAR).unwrap_or(0));
    [original, &mutant[1..]]
}

fn is_shared(states: &[u32]) -> bool {
    states[..states.len() / 2] == states[states.len() / 2 + 1..]
}

/// Splits pairs that both fronts have by the node that they are at.
fn by_node(pairs: Set, fronts: [&Front; 2], sets: &mut Algebra) -> Vec<(Set, Vec<u32>)> {
    let mut parts = Vec::from_iter((!pairs.is_empty()).then_some((pairs, Vec::new())));
    for (side, front) in fronts.into_iter().enumerate().filter(|_| !pairs.is_empty()) {
        parts.iter_mut().for_each(|(_, states)| states.extend((side == 1).then_some(BAR)));
        for &(state, there) in front {
            let mut left = sets.and(there, pairs);
            for position in 0..parts.len() {
                let inside = sets.and(parts[position].0, left);
                if inside == parts[position].0 {
                    parts[position].1.push(state);
                } else if !inside.is_empty() {
                    parts[position].0 = sets.minus(parts[position].0, inside);
                    parts.push((inside, [&parts[position].1[..], &[state]].concat()));
                }
                left = sets.minus(left, inside);
                if left.is_empty() {
                    break;
                }
            }
        }
    }
    parts.iter_mut().flat_map(|(_, states)| states.split_mut(|&state| state == BAR)).for_each(<[u32]>::sort_unstable);
    parts
}

impl<'a> Comparison<'a> {
    /// Compares the mutants `among` with the original. A limit leaves some of them unfinished.
    pub fn run(
        systems: [&'a System; 2],
        tags: &'a Tags,
        among: Set,
        content_with_added: Set,
        sets: &mut Algebra,
    ) -> Result<Self, Limit> {
        let (nodes, arrivals, waiting, differences) = Default::default();
        let [losing, differing, unfinished] = [Set::EMPTY; 3];
        // Where the two number their states apart, every pair would depart at every step.
        let are_alike = systems.iter().all(|system| system.is_listed);
        let mut this = Self {
            systems,
            tags,
            content_with_added,
            nodes,
            arrivals,
            waiting,
            departures: are_alike.then_some(Departures { never: among, repeated: Set::EMPTY }),
            open: among,
            losing,
            differing,
            unfinished,
            differences,
        };
        if this.search(sets).is_err() {
            let pending = this.nodes.values().filter_map(|node| node.pending);
            let pending = sets.union(pending.chain(this.departures.map(|it| it.repeated)));
            let pending = if this.nodes.is_empty() { among } else { tags.in_any_product(pending, sets) };
            this.unfinished = sets.and(pending, this.open);
        }
        sets.trust().map(|()| this)
    }

    fn search(&mut self, sets: &mut Algebra) -> Result<(), Limit> {
        let mut runners = [Runner::new(self.systems[0], sets)?, Runner::new(self.systems[1], sets)?];
        let (per_step, mut left) = (WORK_PER_STEP * self.systems[1].steps.len(), Set::ALL);
        if self.departures.is_some() {
            // It goes through all of the original, which a plain pass may not need.
            match self.pass(Set::ALL, FIRST_WORK + per_step, &mut runners, sets) {
                Ok(()) => left = self.departures.map_or(left, |it| it.repeated),
                Err(Limit::Work) => {}
                Err(limit) => return Err(limit),
            }
            self.departures = None;
        }
        let work = if sets.budget.time_limit().is_some() { usize::MAX } else { WORK + per_step };
        self.pass(sets.and(left, self.open), work, &mut runners, sets)
    }

    fn pass(
        &mut self,
        among: Set,
        mut work: usize,
        runners: &mut [Runner; 2],
        sets: &mut Algebra,
    ) -> Result<(), Limit> {
        self.nodes.clear();
        self.waiting.clear();
        let mut next = runners.each_ref().map(|runner| runner.start.clone());
        next.iter_mut().flatten().for_each(|(_, pairs)| *pairs = sets.and(*pairs, among));
        self.go_on(None, &next, self.departures.map(|it| it.never), sets);

        let (mut fronts, mut labels) = ([Front::new(), Front::new()], Vec::new());
        while let Some(node) = self.waiting.pop_front().filter(|_| !self.open.is_empty()) {
            let (states, Node { seen, pending, latest }) = self.nodes.get_index_mut(node).expect("it has been queued");
            let (is_shared, latest, mut pairs) = (is_shared(states), *latest, pending.unwrap_or(Set::EMPTY));
            let present = self.departures.filter(|_| is_shared).map(|it| it.never);
            // Where the sides first agree, nearly all mutants are present: cutting some out would cost more than it saves.
            if present.is_none() && (!is_shared || seen != pending) {
                pairs = sets.and(pairs, self.open);
            }
            labels.clear();
            for ((front, states), system) in
                fronts.iter_mut().zip(sides(states)).zip(self.systems).filter(|_| !pairs.is_empty())
            {
                front.clear();
                front.extend(states.iter().map(|&state| (state, pairs)));
                labels.extend(states.iter().flat_map(|&state| system.from(state)).map(|step| system.steps[step].label));
            }
            labels.sort_unstable();
            labels.dedup();
            *pending = None;
            let expanded = labels.iter().filter(|&&label| label != SILENT).try_for_each(|&label| {
                work = work.checked_sub(fronts[0].len().max(fronts[1].len())).ok_or(Limit::Work)?;
                (0..2).try_for_each(|side| runners[side].advance(&fronts[side], label, &mut next[side], sets))?;
                if self.go_on(latest.map(|arrival| (arrival, label)), &next, present, sets) && !is_shared {
                    pairs = sets.and(pairs, self.open);
                    fronts.iter_mut().flatten().for_each(|(_, there)| *there = pairs);
                    fronts.iter_mut().for_each(|front| front.retain(|(_, there)| !there.is_empty()));
                }
                Ok(())
            });
            expanded.inspect_err(|_: &Limit| sets.add(self.nodes[node].pending.get_or_insert(Set::EMPTY), pairs))?;
        }
        Ok(())
    }

    /// Sends on the pairs that both sides have, and says whether others were found different.
    ///
    /// After a node that the first pass takes all pairs to be at, `present` has those that surely are.
    fn go_on(&mut self, way: Way, fronts: &[Front; 2], present: Option<Set>, sets: &mut Algebra) -> bool {
        let [original, mutant] = [products_in(&fronts[0], sets), products_in(&fronts[1], sets)];
        let (both, known) = (sets.and(original, mutant), self.differences.len());
        for (is_added, having) in [(false, original), (true, mutant)] {
            let pairs = sets.minus(having, both);
            let pairs = if is_added { sets.minus(pairs, self.differing) } else { pairs };
            let pairs = self.departing(pairs, present, sets);
            if pairs.is_empty() {
                continue;
            }
            self.differences.push(Difference { way, pairs, is_added });
            let mutants = self.tags.in_any_product(pairs, sets);
            let content = if is_added { sets.and(mutants, self.content_with_added) } else { mutants };
            sets.add(&mut self.differing, mutants);
            self.open = sets.minus(self.open, content);
            if !is_added && self.content_with_added != Set::ALL {
                sets.add(&mut self.losing, mutants);
            }
        }
        for (pairs, states) in by_node(both, fronts.each_ref(), sets) {
            if !is_shared(&states) {
                let pairs = self.departing(pairs, present, sets);
                self.arrive(states, pairs, way, sets);
            } else if self.departures.is_none() {
                let pairs = if self.nodes.contains_key(&states[..]) { sets.and(pairs, self.open) } else { pairs };
                self.arrive(states, pairs, way, sets);
            }
        }
        if present.is_some() {
            for (pairs, states) in by_node(original, [&fronts[0]; 2], sets) {
                self.arrive(states, pairs, way, sets);
            }
        }
        self.differences.len() > known
    }

    /// Of pairs whose sides do not agree after a step, those to go on with.
    fn departing(&mut self, pairs: Set, present: Option<Set>, sets: &mut Algebra) -> Set {
        let pairs = sets.and(pairs, self.open);
        let Some((Departures { never, repeated }, present)) = self.departures.as_mut().zip(present) else {
            return pairs;
        };
        let (first, again) = (sets.and(pairs, present), sets.minus(pairs, present));
        *never = sets.minus(*never, first);
        sets.add(repeated, again);
        first
    }

    fn arrive(&mut self, states: Vec<u32>, pairs: Set, from: Way, sets: &mut Algebra) {
        if pairs.is_empty() {
            return;
        }
        let entry = self.nodes.entry(states.into());
        let (position, node) = (entry.index(), entry.or_default());
        let pairs = sets.minus(pairs, node.seen.unwrap_or(Set::EMPTY));
        if pairs.is_empty() {
            return;
        }
        self.waiting.extend(node.pending.is_none().then_some(position));
        sets.add(node.seen.get_or_insert(Set::EMPTY), pairs);
        sets.add(node.pending.get_or_insert(Set::EMPTY), pairs);
        self.arrivals.push(Arrival { pairs, from, earlier: node.latest.replace(self.arrivals.len() as u32) });
    }

    /// A trace that shows a difference, for one of its pairs.
    pub fn trace(&self, difference: &Difference, pair: Set, sets: &mut Algebra) -> Vec<Label> {
        let (mut trace, mut way) = (Vec::new(), difference.way);
        while let Some((latest, label)) = way {
            trace.push(label);
            let arrival = |position: u32| &self.arrivals[position as usize];
            let mut arrivals = std::iter::successors(Some(arrival(latest)), |it| it.earlier.map(arrival));
            way = arrivals.find(|it| sets.overlap(it.pairs, pair)).and_then(|it| it.from);
        }
        trace.reverse();
        trace
    }
}
