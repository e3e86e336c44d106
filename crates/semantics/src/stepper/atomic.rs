//! Finishing the steps in which a process keeps control.
//!
//! Each path through such a step is listed by itself, which is quickest and counts parallel edges as
//! Spin does. When there are too many, or one goes round in a circle, the rest is a small search of its
//! own, which merges equal states and so notices a loop that never ends.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use kindred_model::Control;
use kindred_products::Sets;
use rustc_hash::FxBuildHasher;

use super::{Failure, Record, Step, Stepper, Unfinished};
use crate::network::Bound;
use crate::program::{Holder, Move, Problem, ProblemKind};

pub(super) const MOST_PATHS: usize = 2048;
/// A circle is looked for after so many paths, and each time that they have doubled.
pub(super) const FIRST_LOOK: usize = 16;

/// A state inside the step, who holds it, whether `timeout` is true, and the position of its [`Identity`].
type Key = (Box<[u64]>, Holder, bool, usize);

/// All that can be seen of a step besides its target. Paths that differ in it are never merged.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    starter: usize,
    /// Fairness, ranks and committed locations ask for them.
    movers: BTreeSet<usize>,
    /// The move that has given the step its action, with the output until then.
    action: Option<(Move, String)>,
    /// What it asks of the clocks, unless no values pass.
    guard: Option<Vec<Bound>>,
}

struct Inner<Set> {
    /// Its products are those for which it has not been resumed yet.
    first: Unfinished<Set>,
    reached: Set,
    /// Each with whether the whole way there is indivisible.
    successors: Vec<(usize, Set, bool)>,
}

struct InnerSearch<Set> {
    states: IndexMap<Key, Inner<Set>, FxBuildHasher>,
    identities: IndexSet<Identity, FxBuildHasher>,
    waiting: BTreeSet<usize>,
}

impl<S: Sets> Stepper<'_, S> {
    pub(super) fn finish_steps(&mut self, source: Record) {
        let (mut next, mut next_look) = (0, self.first_look);
        while let Some(&unfinished) = self.unfinished.get(next) {
            if next == next_look || self.limit.is_some() {
                if next >= MOST_PATHS || self.limit.is_some() || self.has_come_round(unfinished.record) {
                    self.unfinished.drain(..next);
                    return self.finish_by_search(source);
                }
                next_look *= 2;
            }
            self.resume(unfinished);
            next += 1;
        }
        self.unfinished.clear();
    }

    #[inline(never)]
    fn has_come_round(&self, record: Record) -> bool {
        let is_same = |earlier| self.site(earlier) == self.site(record) && self.state(earlier) == self.state(record);
        self.lineage(record).skip(1).any(is_same)
    }

    /// Makes the holder's next moves. Gives the products in which it has none.
    #[inline(always)]
    pub(crate) fn resume(&mut self, Unfinished { record, products, holder, timeout }: Unfinished<S::Set>) -> S::Set {
        let (routine, start) = (self.program.directory.moves(holder), Record(self.interpreter.end));
        let stuck = self.run(routine..routine + 1, record, products, timeout);
        self.continuations.push((start..Record(self.interpreter.end), record));
        if stuck != S::EMPTY && holder.is_indivisible {
            self.fail(ProblemKind::BlockedInIndivisible, record, holder, stuck);
        } else if stuck != S::EMPTY {
            self.steps.push(Step { successor: record, products: stuck });
        }
        stuck
    }

    #[cold]
    fn fail(&mut self, kind: ProblemKind, record: Record, holder: Holder, products: S::Set) {
        let layout = &self.program.layout;
        let (instance, location) =
            layout.occupant(self.state(record), holder.process.into()).expect("the holder exists");
        let span = self.program.model[layout.instances[instance].machine][location].span;
        self.failures.push(Failure { record, products, problem: Problem { kind, span } });
    }

    #[cold]
    fn finish_by_search(&mut self, source: Record) {
        let mut search =
            InnerSearch { states: IndexMap::default(), identities: IndexSet::default(), waiting: BTreeSet::new() };
        self.absorb(&mut search, None);
        for round in 1u64.. {
            let Some(next) = search.waiting.pop_first() else { break };
            if self.is_over_budget(round) || !self.interpreter.newcomers.is_empty() {
                return;
            }
            let first = &mut search.states[next].first;
            self.resume(Unfinished { products: std::mem::replace(&mut first.products, S::EMPTY), ..*first });
            self.absorb(&mut search, Some(next));
        }
        let faulting = self.list_endless(source, &search.states, true, S::EMPTY);
        self.list_endless(source, &search.states, false, faulting);
    }

    fn action_of(&self, record: Record) -> Option<Move> {
        self.own_moves(record).iter().copied().find(|taken| taken.edge(self.program.model).label.is_some())
    }

    fn identity(&self, record: Record) -> Identity {
        let (first, mut bounds) = (self.lineage(record).last().unwrap_or(record), Vec::new());
        let action = self.lineage(record).filter_map(|it| Some((self.action_of(it)?, it))).last();
        Identity {
            starter: self.own_moves(first)[0].process,
            movers: self.moves_backwards(record).map(|taken| taken.process).collect(),
            action: action.map(|(taken, it)| (taken, self.output(it))),
            guard: self.site_of(first).test.gather(self.state(first), &mut bounds).then_some(bounds),
        }
    }

    /// Whether the record's own moves leave its step with this identity.
    fn keeps(&self, identity: &Identity, record: Record) -> bool {
        (identity.action.is_some() || self.action_of(record).is_none())
            && self.own_moves(record).iter().all(|taken| identity.movers.contains(&taken.process))
    }

    fn absorb(&mut self, search: &mut InnerSearch<S::Set>, from: Option<usize>) {
        for unfinished in std::mem::take(&mut self.unfinished) {
            let earlier = from.map(|from| search.states.get_index(from).expect("it was resumed").0.3);
            let identity = earlier.filter(|&known| self.keeps(&search.identities[known], unfinished.record));
            let identity =
                identity.unwrap_or_else(|| search.identities.insert_full(self.identity(unfinished.record)).0);
            let entry = search.states.entry((
                self.state(unfinished.record).into(),
                unfinished.holder,
                unfinished.timeout,
                identity,
            ));
            let (index, first) = (entry.index(), Unfinished { products: S::EMPTY, ..unfinished });
            let inner = entry.or_insert(Inner { first, reached: S::EMPTY, successors: Vec::new() });
            let news = self.sets.minus(unfinished.products, inner.reached);
            if news != S::EMPTY {
                inner.reached = self.sets.or(inner.reached, news);
                inner.first.products = self.sets.or(inner.first.products, news);
                search.waiting.insert(index);
            }
            if let Some(from) = from {
                let mut moves = self.own_moves(unfinished.record).iter();
                let is_indivisible = moves.all(|taken| taken.edge(self.program.model).control == Control::Indivisible);
                search.states[from].successors.push((index, unfinished.products, is_indivisible));
            }
        }
    }

    /// Peels off the states from which every path ends; the products left over can loop. Gives those it lists.
    ///
    /// A loop is a fault only if it is indivisible all the way round, not if it merely passes through such a part.
    fn list_endless(
        &mut self,
        source: Record,
        states: &IndexMap<Key, Inner<S::Set>, FxBuildHasher>,
        is_fault: bool,
        excepted: S::Set,
    ) -> S::Set {
        let mut looping: Vec<S::Set> = states.values().map(|inner| inner.reached).collect();
        let mut entering = vec![Vec::new(); states.len()];
        for (from, inner) in states.values().enumerate() {
            inner.successors.iter().for_each(|&(to, ..)| entering[to].push(from));
        }
        let mut unsure: BTreeSet<usize> = (0..states.len()).collect();
        while let Some(state) = unsure.pop_last() {
            let mut going_on = S::EMPTY;
            for &(to, products, _) in states[state].successors.iter().filter(|way| way.2 || !is_fault) {
                let via = self.sets.and(products, looping[to]);
                going_on = self.sets.or(going_on, via);
            }
            if std::mem::replace(&mut looping[state], going_on) != going_on {
                unsure.extend(&entering[state]);
            }
        }

        // The latest such state is on the loop or near it.
        let mut listed: IndexMap<usize, S::Set, FxBuildHasher> = IndexMap::default();
        for (state, ((_, holder, _, identity), inner)) in states.iter().enumerate().rev() {
            let stays =
                |&&(to, _, is_indivisible): &&(usize, S::Set, bool)| to <= state && (is_indivisible || !is_fault);
            for &(to, products, _) in inner.successors.iter().filter(stays) {
                let done = listed.entry(*identity).or_insert(excepted);
                let endless = self.sets.and(products, looping[to]);
                let products = self.sets.minus(endless, *done);
                if products == S::EMPTY {
                    continue;
                }
                *done = self.sets.or(*done, products);
                if is_fault {
                    self.fail(ProblemKind::EndlessIndivisible, inner.first.record, *holder, products);
                } else {
                    self.step_back(source, inner.first.record, products);
                }
            }
        }
        listed.into_values().fold(S::EMPTY, |all, products| self.sets.or(all, products))
    }

    fn step_back(&mut self, source: Record, looping: Record, products: S::Set) {
        let state = self.state(source).to_vec();
        let successor = self.load(&state);
        self.interpreter.words[successor.0 + state.len()] = 0;
        self.continuations.push((successor..Record(self.interpreter.end), looping));
        self.steps.push(Step { successor, products });
    }
}
