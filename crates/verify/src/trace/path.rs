//! Finding the moves that lead one product to a violation, among the stored states.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use kindred_products::Sets;
use kindred_semantics::{Interruption, Record, Stepper};
use kindred_source::Budget;
use kindred_store::{StateId, View};
use rustc_hash::FxHashMap;

use super::{Path, PathEnd, PathStep};
use crate::atoms::Letter;
use crate::goal::BAD_STATES;
use crate::graph::{Graph, Mover, Role};
use crate::halt::Halt;
use crate::liveness::{End, Hop, Lasso};
use crate::search::movers;

/// A shortest trace is looked for among this many states, before the way the search came is tried.
const SHORTEST_WITHIN: usize = 50_000;

/// What makes a state the end of a trace.
#[derive(Clone, Copy)]
pub enum Symptom {
    Safety { assertions: bool, deadlock: bool },
    BadState(usize),
}

pub struct Pathfinder<'a, S: Sets> {
    pub stepper: Stepper<'a, S>,
    pub view: &'a View<'a, S>,
    pub initial: &'a [(StateId, S::Set)],
    pub budget: &'a Budget,
}

impl<S: Sets> Pathfinder<'_, S> {
    /// Gives the state's record, and whether the witness has no step.
    fn expand(&mut self, state: StateId, witness: S::Set) -> Result<(Record, bool), Halt> {
        self.stepper.clear();
        let (source, words) = self.stepper.new_source();
        self.view.read(state, words);
        let stuck = self.stepper.expand(source, witness);
        // A step that the search left out may be the first to start some process. It is not stored then.
        if let Err(Interruption::Limit(limit)) = self.stepper.interruption() {
            return Err(limit.into());
        }
        Ok((source, stuck != S::EMPTY))
    }

    fn step(&mut self, Hop { source, target, mover }: Hop, witness: S::Set) -> Result<Option<PathStep>, Halt> {
        self.expand(source, witness)?;
        let stepper = &self.stepper;
        let fits = |&record: &Record| {
            self.view.find(stepper.state(record)) == Some(target)
                && (mover.role == Role::Unknown || movers(stepper, record).any(|other| other == mover))
        };
        Ok(PathStep::shortest(stepper, fits))
    }

    fn steps(&mut self, hops: impl Iterator<Item = Hop>, witness: S::Set) -> Result<Option<Vec<PathStep>>, Halt> {
        let mut steps = Vec::new();
        for hop in hops {
            let Some(step) = self.step(hop, witness)? else { return Ok(None) };
            steps.push(step);
        }
        Ok(Some(steps))
    }

    /// Expands the state. If it has the symptom: how the trace ends, and its last step if that is one more.
    fn diagnose(
        &mut self,
        state: StateId,
        symptom: Symptom,
        witness: S::Set,
    ) -> Result<Option<(PathEnd, Option<PathStep>)>, Halt> {
        let (source, is_stuck) = self.expand(state, witness)?;
        Ok(match symptom {
            Symptom::Safety { deadlock: true, .. } if is_stuck && !self.stepper.is_at_rest(source) => {
                Some((PathEnd::Deadlock, None))
            }
            Symptom::Safety { assertions, .. } => {
                PathStep::failing(&self.stepper, true).filter(|_| assertions).map(|step| (PathEnd::Problem, Some(step)))
            }
            Symptom::BadState(position) => {
                let mut seen = self.stepper.observe(BAD_STATES, source, witness).iter();
                seen.any(|seen| seen.condition == position && seen.fault.is_none())
                    .then_some((PathEnd::BadState(position), None))
            }
        })
    }

    /// `sighting` is a state in which the witness has the symptom, or `None` if it fails at the start.
    pub fn path_to(
        &mut self,
        symptom: Symptom,
        sighting: Option<StateId>,
        witness: S::Set,
    ) -> Result<Option<Path>, Halt> {
        let Some(sighting) = sighting else {
            return Ok(Some(Path { steps: Vec::new(), end: PathEnd::Problem, word: None }));
        };
        let mut starts = self.initial.iter().filter(|&&(_, products)| self.stepper.sets.overlap(products, witness));
        let Some(&(start, _)) = starts.next() else { return Ok(None) };
        if let Some(states) = self.nearest(start, symptom, witness, SHORTEST_WITHIN)? {
            return self.along(states, symptom, witness);
        }
        // The first arrivals were perhaps those of other products.
        let states: Vec<StateId> = std::iter::successors(Some(sighting), |&state| self.view.parent(state)).collect();
        if states.last() == Some(&start)
            && let Some(path) = self.along(states, symptom, witness)?
        {
            return Ok(Some(path));
        }
        self.nearest(start, symptom, witness, usize::MAX)?
            .map_or(Ok(None), |states| self.along(states, symptom, witness))
    }

    /// The states are given last first.
    fn along(&mut self, states: Vec<StateId>, symptom: Symptom, witness: S::Set) -> Result<Option<Path>, Halt> {
        let hops =
            states.windows(2).rev().map(|pair| Hop { source: pair[1], target: pair[0], mover: Mover::default() });
        let (steps, ending) = (self.steps(hops, witness)?, self.diagnose(states[0], symptom, witness)?);
        Ok(steps.zip(ending).map(|(steps, (end, last))| Path {
            steps: steps.into_iter().chain(last).collect(),
            end,
            word: None,
        }))
    }

    fn nearest(
        &mut self,
        start: StateId,
        symptom: Symptom,
        witness: S::Set,
        most: usize,
    ) -> Result<Option<Vec<StateId>>, Halt> {
        let (mut parents, mut queue) = (FxHashMap::from_iter([(start, None)]), VecDeque::from([start]));
        for round in 1..most {
            let Some(state) = queue.pop_front() else { break };
            if round.is_multiple_of(256) {
                self.budget.check()?;
            }
            if self.diagnose(state, symptom, witness)?.is_some() {
                return Ok(Some(std::iter::successors(Some(state), |state| parents[state]).collect()));
            }
            for next in self.stepper.steps.iter().filter_map(|step| self.view.find(self.stepper.state(step.successor)))
            {
                if let Entry::Vacant(entry) = parents.entry(next) {
                    entry.insert(Some(state));
                    queue.push_back(next);
                }
            }
        }
        Ok(None)
    }

    pub fn along_lasso(
        &mut self,
        lasso: &Lasso<S::Set>,
        graph: &Graph<S>,
        atoms: &[usize],
        witness: S::Set,
    ) -> Result<Option<Path>, Halt> {
        let (cycle, end) = match &lasso.end {
            End::Recognised => (&[][..], PathEnd::Recognised),
            End::FailedAssertion => (&[][..], PathEnd::Problem),
            End::Cycle(cycle) => (&cycle[..], PathEnd::Loop(lasso.stem.len())),
            End::Stutter => (&[][..], PathEnd::Stutter),
        };
        let hops = || lasso.stem.iter().chain(cycle).copied();
        let Some(mut steps) = self.steps(hops(), witness)? else { return Ok(None) };
        if end == PathEnd::Problem {
            self.expand(hops().last().map_or(lasso.first, |hop| hop.target), witness)?;
            steps.extend(PathStep::failing(&self.stepper, false));
        }
        let letter = |state| {
            Some(Letter::split(&graph.labels[graph.label(state)?], atoms, witness, &mut self.stepper.sets).pop()?.0)
        };
        let letters: Option<_> = std::iter::once(lasso.first).chain(hops().map(|hop| hop.target)).map(letter).collect();
        Ok(letters.map(|letters| Path { steps, end, word: Some((atoms.to_vec(), letters)) }))
    }
}
