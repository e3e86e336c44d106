//! Examining the graph of a paused search for its temporal goals, several at a time.

use std::sync::Mutex;

use kindred_products::Sets;
use kindred_semantics::Stepper;
use kindred_source::{Budget, deep_thread};

use super::Settings;
use crate::answer::{Note, Trace};
use crate::goal::Temporal;
use crate::halt::{Halt, trust};
use crate::liveness::{Pairs, Snapshot};
use crate::search::{Finding, Search, lock};
use crate::trace::{Pathfinder, Replayer};

/// What is known of one temporal goal.
pub struct TemporalState<'g, Set> {
    pub index: usize,
    goal: &'g Temporal,
    pub violating: Set,
    pub faulted: Finding<Set>,
    /// The products that are known to have a run on which the formula's premise holds.
    assumable: Set,
    /// Whether more search can change nothing.
    pub is_settled: bool,
    pub traces: Vec<Trace<Set>>,
    pub notes: Vec<Note<Set>>,
}

impl<'g, Set: Copy + Eq> TemporalState<'g, Set> {
    pub fn new<S: Sets<Set = Set>>(index: usize, goal: &'g Temporal) -> Self {
        Self {
            index,
            goal,
            violating: S::EMPTY,
            faulted: Finding::new(S::EMPTY),
            assumable: S::EMPTY,
            is_settled: false,
            traces: Vec::new(),
            notes: Vec::new(),
        }
    }
}

pub struct Examiner<'a, 'r, S: Sets> {
    pub search: &'a Search<'a, S>,
    pub replayer: &'a Mutex<Replayer<'r>>,
    pub settings: Settings,
    pub budget: &'a Budget,
    /// Whether every state that was taken from the queue is in the graph. If not, nothing can be settled.
    pub is_intact: bool,
}

impl<S: Sets> Examiner<'_, '_, S> {
    pub fn examine(&self, states: &mut [TemporalState<S::Set>], sets: &mut S) -> Result<(), Halt> {
        let Some(graph) = &self.search.graph else { return Ok(()) };
        trust(sets)?;
        let (graph, view) = (lock(graph), self.search.store.view());
        let snapshot = Snapshot {
            graph: &graph,
            view: &view,
            initial: &self.search.initial,
            processes: self.search.program.processes(),
        };

        let threads = self.settings.threads.min(states.iter().filter(|state| !state.is_settled).count());
        let open = Mutex::new(states.iter_mut().filter(|state| !state.is_settled));
        let work = || {
            let mut sets = sets.clone();
            std::iter::from_fn(|| lock(&open).next())
                .try_for_each(|state| self.examine_goal(&snapshot, state, &mut sets))
        };
        let outcome = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map_while(|_| deep_thread().spawn_scoped(scope, work).ok()).collect();
            let own = work();
            helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .fold(own, Result::and)
        });

        let mut findings = lock(&self.search.findings);
        for state in states.iter() {
            findings.settled[state.index] = if state.is_settled { sets.all() } else { state.violating };
        }
        findings.update_active(self.search.goals, sets);
        outcome
    }

    fn examine_goal(
        &self,
        snapshot: &Snapshot<S>,
        state: &mut TemporalState<S::Set>,
        sets: &mut S,
    ) -> Result<(), Halt> {
        let (automaton, open) = (&state.goal.violations, sets.minus(sets.all(), state.violating));
        let mut pairs = Pairs::new(snapshot, automaton, sets.clone(), self.budget)?;
        let runs = pairs.runs(open)?;
        let violating = sets.or(state.violating, runs.recognised);
        let is_settled =
            violating == sets.all() || self.is_intact && sets.minus(runs.unfinished, violating) == S::EMPTY;
        trust(sets)?;

        let budget = &self.budget.for_reporting();
        let stepper = Stepper::new(self.search.program, sets.clone(), budget);
        let mut pathfinder = Pathfinder { stepper, view: snapshot.view, initial: snapshot.initial, budget };
        let mut unshown =
            state.traces.iter().fold(runs.recognised, |unshown, trace| sets.minus(unshown, trace.products));
        while unshown != S::EMPTY && state.traces.len() < self.settings.traces {
            let witness = sets.pick(unshown);
            let lasso = pairs.lasso(witness)?;
            let path = pathfinder.along_lasso(&lasso, snapshot.graph, &automaton.atoms, witness)?;
            let trace = lock(self.replayer).replay(path, witness, sets, budget)?;
            let fair = sets.and(trace.products, lasso.fair_for);
            let products = sets.and(fair, violating);
            unshown = sets.minus(unshown, products);
            trust(sets)?;
            state.traces.push(Trace { products, ..trace });
            state.violating = sets.or(state.violating, products);
        }
        (state.violating, state.faulted, state.is_settled) = (violating, runs.faulted, is_settled);
        drop(pairs);

        let passing = sets.minus(sets.all(), violating);
        if is_settled {
            state.notes.extend(automaton.claim_span().map(|span| Note::ClaimBlocks(span, runs.blocked_at_once)));
        }
        // A small part of the graph mostly shows that the premise can hold, and saves looking at the rest.
        let unshown = sets.minus(passing, state.assumable);
        if let Some((span, assumption)) = state.goal.assumption.as_ref().filter(|_| unshown != S::EMPTY) {
            let runs = Pairs::new(snapshot, assumption, sets.clone(), self.budget)?.runs(unshown)?;
            state.assumable = sets.or(state.assumable, runs.recognised);
            if is_settled {
                let possible = sets.or(state.assumable, runs.unfinished);
                state.notes.push(Note::Vacuous(*span, sets.minus(passing, possible)));
            }
        }
        Ok(())
    }
}
