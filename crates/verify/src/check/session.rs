//! One search from its start to the answers of its goals.

use std::sync::Mutex;

use kindred_products::Sets;
use kindred_semantics::{Move, Purpose, Stepper};
use kindred_source::{Budget, Limit};
use rustc_hash::FxHashSet;

use super::Settings;
use super::temporal::{Examiner, TemporalState};
use crate::answer::{Answer, Doubt, Note, Trace};
use crate::goal::{Goal, Goals};
use crate::halt::{Compiler, Halt, trust};
use crate::search::{Finding, Findings, Search, lock};
use crate::trace::{Pathfinder, Replayer, Symptom};

/// The graph is examined each time the search has grown by this factor; once it is large, by the smaller one.
const EARLY_GROWTH: u64 = 8;
const LATE_GROWTH: u64 = 3;
const LARGE: u64 = 4_000_000;

/// The answers by goal, and the moves made if the search left nothing out.
pub type Outcome<Set> = (Vec<Answer<Set>>, Option<FxHashSet<Move>>);

pub fn run<S: Sets>(
    compiler: &Compiler,
    purpose: Purpose,
    goals: &Goals,
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Outcome<S::Set>, Halt> {
    budget.check()?;
    let watched = goals.watched();
    let program = compiler.compile(purpose, &watched)?;
    let replayer = Mutex::new(Replayer::new(compiler, &watched));
    let mut search = Search::new(&program, goals, settings.fair, settings.native, &mut sets, budget)?;
    let mut temporal: Vec<_> = goals.temporal().map(|(index, goal)| TemporalState::new::<S>(index, goal)).collect();

    let (mut threads, mut expansions) = (1, settings.warm_up.max(1));
    let mut keeps_all_products;
    let limit = loop {
        let searched = search.run(threads, expansions, &sets);
        keeps_all_products = lock(&search.findings).active == sets.all();
        // What was found before memory ran out can still be examined, in the room kept for that.
        let examined = match searched {
            Ok(()) | Err(Halt::Limit(Limit::Memory)) => {
                Examiner { search: &search, replayer: &replayer, settings, budget, is_intact: searched.is_ok() }
                    .examine(&mut temporal, &mut sets)
            }
            Err(_) => Ok(()),
        };
        match searched.and(examined) {
            Err(Halt::Limit(limit)) => break Some(limit),
            Err(other) => return Err(other),
            Ok(()) if search.is_over() => break None,
            Ok(()) => threads = settings.threads,
        }
        if temporal.iter().all(|state| state.is_settled) {
            search.graph = None;
        }
        expansions = match expansions {
            _ if search.graph.is_none() => u64::MAX,
            ..LARGE => expansions * EARLY_GROWTH,
            _ => expansions * LATE_GROWTH,
        };
    };

    let (findings, view, budget) = (lock(&search.findings).clone(), search.store.view(), &budget.for_reporting());
    let mut writer = Writer {
        pathfinder: Pathfinder {
            stepper: Stepper::new(&program, sets.clone(), budget),
            view: &view,
            initial: &search.initial,
            budget,
        },
        replayer: &mut lock(&replayer),
        findings: &findings,
        goals,
        limit,
        is_exhaustive: limit.is_none() && search.store.progress().1 == 0 && !goals.can_prune(),
        most_traces: settings.traces,
        sets,
    };
    let (mut answers, mut temporal, states) = (Vec::new(), temporal.into_iter(), view.count());
    for (index, goal) in goals.goals.iter().enumerate() {
        let answer = match *goal {
            Goal::Safety { assertions, deadlock } => {
                let asked = [(assertions, &findings.failed), (deadlock, &findings.deadlocked)];
                let sightings = asked.into_iter().filter(|(is_asked, _)| *is_asked).map(|(_, finding)| finding);
                writer.reachability(index, Symptom::Safety { assertions, deadlock }, &sightings.collect::<Vec<_>>())?
            }
            Goal::Invariant(position) => {
                writer.reachability(index, Symptom::BadState(position), &[&findings.bad[position]])?
            }
            Goal::Temporal(_) => writer.temporal(temporal.next().expect("each temporal goal has a state")),
        };
        answers.push(Answer { states, ..answer });
    }
    let left_nothing_out = writer.is_exhaustive && keeps_all_products;
    Ok((answers, left_nothing_out.then(|| std::mem::take(&mut *lock(&search.covered)))))
}

struct Writer<'a, 'r, S: Sets> {
    pathfinder: Pathfinder<'a, S>,
    replayer: &'a mut Replayer<'r>,
    findings: &'a Findings<S::Set>,
    goals: &'a Goals,
    limit: Option<Limit>,
    /// Whether every state of every product with an open goal was expanded.
    is_exhaustive: bool,
    most_traces: usize,
    sets: S,
}

impl<S: Sets> Writer<'_, '_, S> {
    fn reachability(
        &mut self,
        index: usize,
        symptom: Symptom,
        found: &[&Finding<S::Set>],
    ) -> Result<Answer<S::Set>, Halt> {
        let mut violating = self.findings.decided(index, &self.goals.goals[index], &mut self.sets);
        if self.sets.is_exhausted() {
            violating =
                found.iter().map(|finding| finding.products).find(|&products| products != S::EMPTY).unwrap_or(S::EMPTY);
        }
        let mut traces = Vec::new();
        match self.add_traces(symptom, found, violating, &mut traces) {
            Ok(()) | Err(Halt::Limit(_)) => {}
            Err(other) => return Err(other),
        }
        let faults = match symptom {
            Symptom::Safety { .. } => Vec::new(),
            Symptom::BadState(position) => vec![&self.findings.bad_faulted[position], &self.findings.faulted],
        };
        let is_settled = self.limit.is_none();
        Ok(self.answer(index, violating, is_settled, &faults, traces, Vec::new()))
    }

    fn add_traces(
        &mut self,
        symptom: Symptom,
        found: &[&Finding<S::Set>],
        violating: S::Set,
        traces: &mut Vec<Trace<S::Set>>,
    ) -> Result<(), Halt> {
        let mut unshown = violating;
        for &(state, products) in found.iter().flat_map(|finding| &finding.sightings) {
            while traces.len() < self.most_traces {
                let candidates = self.sets.and(products, unshown);
                trust(&self.sets)?;
                if candidates == S::EMPTY {
                    break;
                }
                let witness = self.sets.pick(candidates);
                let path = self.pathfinder.path_to(symptom, state, witness)?;
                let trace = self.replayer.replay(path, witness, &self.sets, self.pathfinder.budget)?;
                unshown = self.sets.minus(unshown, trace.products);
                let products = self.sets.and(trace.products, violating);
                trust(&self.sets)?;
                traces.push(Trace { products, ..trace });
            }
        }
        Ok(())
    }

    fn temporal(&mut self, state: TemporalState<S::Set>) -> Answer<S::Set> {
        // A product that faults in starting has no initial state, and so is not in the graph.
        let mut at_start = Finding::new(S::EMPTY);
        for &(_, products) in self.findings.faulted.sightings.iter().filter(|(state, _)| state.is_none()) {
            at_start.add(None, self.findings.faulted.first_problem, products, &mut self.sets);
        }
        self.answer(
            state.index,
            state.violating,
            state.is_settled,
            &[&at_start, &state.faulted],
            state.traces,
            state.notes,
        )
    }

    fn answer(
        &mut self,
        index: usize,
        violating: S::Set,
        is_settled: bool,
        faults: &[&Finding<S::Set>],
        mut traces: Vec<Trace<S::Set>>,
        mut notes: Vec<Note<S::Set>>,
    ) -> Answer<S::Set> {
        let (sets, findings) = (&mut self.sets, self.findings);
        // A later trace can turn out to serve the products of an earlier one too.
        for position in (0..traces.len()).rev() {
            let later = traces[position + 1..].iter().fold(S::EMPTY, |all, trace| sets.or(all, trace.products));
            if sets.minus(traces[position].products, later) == S::EMPTY && !sets.is_exhausted() {
                traces.remove(position);
            }
        }
        let faulting = faults.iter().fold(S::EMPTY, |all, finding| sets.or(all, finding.products));
        let undecided = sets.minus(faulting, violating);
        let failing = sets.or(violating, undecided);
        let passing = sets.minus(sets.all(), failing);

        let premises = self
            .goals
            .premises
            .iter()
            .zip(&findings.premises)
            .filter(|((goal, _), _)| *goal == index && self.is_exhaustive);
        notes.extend(premises.map(|((_, premise), &seen)| Note::Vacuous(premise.span, sets.minus(passing, seen))));
        let is_asked = self.goals.goals.iter().any(|goal| matches!(goal, Goal::Safety { .. }));
        if let Some(problem) = findings.failed.first_problem.filter(|problem| !is_asked && !problem.kind.is_fault()) {
            notes.push(Note::AssertionFails(problem.span, findings.failed.products));
        }
        notes.retain_mut(
            |(Note::Vacuous(_, products) | Note::ClaimBlocks(_, products) | Note::AssertionFails(_, products))| {
                *products = sets.and(*products, passing);
                *products != S::EMPTY
            },
        );

        let limit = trust(sets).err().or(self.limit.filter(|_| !is_settled)).filter(|_| violating != sets.all());
        let fault = faults.iter().find_map(|finding| finding.first_problem).filter(|_| undecided != S::EMPTY);
        if limit.is_some() || sets.is_exhausted() {
            notes.clear();
        }
        let doubt = limit
            .map(Doubt::Limit)
            .or(fault.filter(|_| violating != sets.all()).map(|problem| Doubt::Fault(problem, undecided)));
        Answer { doubt, traces, notes, ..Answer::new(violating, None) }
    }
}
