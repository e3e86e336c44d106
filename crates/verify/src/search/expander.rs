//! One thread of a search: take a batch of states, list their successors, store those together.

use std::sync::atomic::Ordering::Relaxed;

use kindred_products::Sets;
use kindred_semantics::{Record, Stepper};
use kindred_source::{Limit, Progress};
use kindred_store::{Arrival, Landing, StateId, Worker};

use super::recorder::Recorder;
use super::{Findings, Search, lock};
use crate::goal::{BAD_STATES, PREMISES};
use crate::halt::{Halt, trust};

/// States taken from the queue at once. A family gains from merging arrivals, so it takes fewer.
const BATCH: usize = 2048;
const FAMILY_BATCH: usize = 128;
/// Successors are stored when there are this many, or they fill this many words: few enough to stay
/// in the nearest cache, and enough for their table slots to be fetched meanwhile.
const FLUSH_STEPS: usize = 384;
const FLUSH_WORDS: usize = 1 << 14;
/// The depth-first probe starts after this many expansions, and then makes one for so many others.
const PROBE_AFTER: u64 = 100_000;
const PROBE_RATIO: u64 = 128;
const PROBE_BURST: u64 = 64;
/// One system expands no state twice, so at first it can afford to probe far more.
const EAGER_PROBING: std::ops::Range<u64> = 2048..65_536;
/// So many completed states may go out of turn for each other one, so that shallow violations are still found early.
const COMPLETED_RATIO: usize = 4;
/// What examining the graph takes for each state, beyond the search's own memory.
const EXAMINATION_BYTES: u64 = 24;

/// An expansion that may leave out moves only if it closes no cycle.
struct Provisional {
    state: StateId,
    source: Record,
    label: usize,
    steps: std::ops::Range<usize>,
}

pub struct Expander<'a, S: Sets> {
    search: &'a Search<'a, S>,
    stepper: Stepper<'a, S>,
    worker: Worker<'a, S>,
    recorder: Option<Recorder<'a, S>>,
    /// The findings as of `version`.
    known: Findings<S::Set>,
    version: u64,
    watches_premises: bool,
    /// By step, as is the next.
    parents: Vec<StateId>,
    landings: Vec<Landing>,
    provisional: Vec<Provisional>,
    /// Stored states that all products have now come to, and the states that those lead them all to.
    /// They go out of turn: they are final, and spare the states after them the arrivals of a few products at a time.
    completed: Vec<StateId>,
    /// How many more may go out of turn.
    leeway: usize,
    is_completing: bool,
    transitions: u64,
    /// The first thread also reports progress, compiles, and probes.
    is_first: bool,
    /// The probe's stack, and the expansions that it has had its share of.
    probe: Vec<StateId>,
    probed_until: u64,
    is_probing: bool,
}

impl<'a, S: Sets> Expander<'a, S> {
    pub fn new(search: &'a Search<'a, S>, sets: S, is_first: bool) -> Self {
        Self {
            search,
            stepper: Stepper::new(search.program, sets, search.budget),
            worker: Worker::new(&search.store),
            recorder: search.graph.as_ref().map(|graph| Recorder::new(graph, search.goals)),
            version: search.version.load(Relaxed),
            known: lock(&search.findings).summary(),
            watches_premises: !search.goals.premises.is_empty(),
            parents: Vec::new(),
            landings: Vec::new(),
            provisional: Vec::new(),
            completed: Vec::new(),
            leeway: 0,
            is_completing: false,
            transitions: 0,
            is_first,
            probe: Vec::new(),
            probed_until: search.store.progress().0.max(PROBE_AFTER),
            is_probing: false,
        }
    }

    pub fn run(mut self) -> Result<(), Halt> {
        let outcome = self.work();
        self.search.transitions.fetch_add(self.transitions, Relaxed);
        lock(&self.search.covered).extend(self.stepper.covered());
        outcome
    }

    fn work(&mut self) -> Result<(), Halt> {
        let (mut batch, mut since_chores) = (Vec::new(), BATCH);
        while self.known.active != S::EMPTY {
            self.worker.next_batch(if S::WORDS == 0 { BATCH } else { FAMILY_BATCH }, &mut batch);
            if batch.is_empty() {
                break;
            }
            since_chores += batch.len() + 4;
            if since_chores >= FAMILY_BATCH {
                since_chores = 0;
                self.do_chores(&mut batch)?;
            }
            self.worker.prefetch(&batch);
            self.expand_all(&batch)?;
            if S::IS_COSTLY {
                self.leeway += COMPLETED_RATIO * batch.len();
                since_chores += self.expand_completed()?;
            }
        }
        Ok(())
    }

    /// Gives how many there were.
    fn expand_completed(&mut self) -> Result<usize, Halt> {
        let allowed = self.leeway;
        self.is_completing = true;
        while !self.completed.is_empty() && self.leeway > 0 {
            self.search.budget.check()?;
            let mut states = self.completed.split_off(self.completed.len().saturating_sub(self.leeway.min(BATCH)));
            self.worker.claim_all(&mut states);
            self.leeway -= states.len();
            self.expand_all(&states)?;
        }
        self.is_completing = false;
        Ok(allowed - self.leeway)
    }

    fn expand_all(&mut self, states: &[StateId]) -> Result<(), Halt> {
        for &state in states {
            self.expand(state)?;
            if self.stepper.steps.len() >= FLUSH_STEPS || self.stepper.buffered() >= FLUSH_WORDS {
                self.flush()?;
            }
        }
        self.flush()
    }

    fn do_chores(&mut self, batch: &mut Vec<StateId>) -> Result<(), Halt> {
        let search = self.search;
        search.budget.check()?;
        if search.version.load(Relaxed) != self.version {
            self.update(|_, _| {});
        }
        if !self.is_first {
            return Ok(());
        }
        let (done, waiting) = search.store.progress();
        search.budget.report(Progress { unit: "states", done, waiting });
        if done >= search.native_after {
            search.program.go_native();
            self.stepper.clear();
        }
        if search.goals.goals.is_empty() {
            return Ok(());
        }
        if S::WORDS == 0 && EAGER_PROBING.contains(&done) {
            self.dive(batch, (batch.len() as u64 / 2).max(PROBE_BURST))?;
        } else if done >= self.probed_until + PROBE_BURST * PROBE_RATIO {
            self.probed_until = done;
            if self.recorder.is_some() {
                search.budget.check_room(u64::from(batch[0].0) * EXAMINATION_BYTES)?;
            }
            self.dive(batch, PROBE_BURST)?;
        }
        Ok(())
    }

    /// Goes depth first for a while, to find the violations that lie too deep for the rest of the search.
    fn dive(&mut self, batch: &mut Vec<StateId>, steps: u64) -> Result<(), Halt> {
        self.is_probing = true;
        if let Some(state) = batch.pop_if(|_| self.probe.is_empty()) {
            self.expand(state)?;
            self.flush()?;
        }
        for _ in 0..steps {
            let Some(state) = self.probe.pop() else { break };
            if self.worker.claim(state) {
                self.expand(state)?;
                self.flush()?;
            }
        }
        self.is_probing = false;
        Ok(())
    }

    #[inline(always)]
    fn expand(&mut self, state: StateId) -> Result<(), Halt> {
        let (source, words) = self.stepper.new_source();
        let pending = self.worker.take(state, words);
        if !self.stepper.sets.overlap(pending, self.known.active) {
            return Ok(());
        }
        let mut products = if S::IS_COSTLY { pending } else { self.stepper.sets.and(pending, self.known.active) };
        if !self.known.bad.is_empty() || self.watches_premises {
            self.watch(state, source, products);
        }
        let mut label = 0;
        if let Some(recorder) = &mut self.recorder {
            let of_interest;
            (label, of_interest) = recorder.label(&mut self.stepper, source);
            products = self.stepper.sets.and(products, of_interest);
            if products == S::EMPTY {
                recorder.note(state, label, &self.stepper, self.stepper.steps.len(), S::EMPTY);
                return Ok(());
            }
        }
        let first = self.stepper.steps.len();
        let expansion = self.stepper.expand_reduced(source, products);
        if expansion.provisional_end > first {
            self.provisional.push(Provisional { state, source, label, steps: first..expansion.provisional_end });
        }
        self.note(state, source, label, first, expansion.stuck)
    }

    #[inline(always)]
    fn note(
        &mut self,
        state: StateId,
        source: Record,
        label: usize,
        first_step: usize,
        stuck: S::Set,
    ) -> Result<(), Halt> {
        self.stepper.interruption()?;
        if self.search.keeps_parents {
            self.parents.resize(self.stepper.steps.len(), state);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.note(state, label, &self.stepper, first_step, stuck);
        }
        if stuck != S::EMPTY || !self.stepper.failures.is_empty() {
            self.note_trouble(state, source, stuck);
        }
        Ok(())
    }

    #[inline(never)]
    fn note_trouble(&mut self, state: StateId, source: Record, stuck: S::Set) {
        if self.stepper.sets.minus(stuck, self.known.deadlocked.products) != S::EMPTY
            && !self.stepper.is_at_rest(source)
        {
            self.update(|findings, sets| findings.deadlocked.add(Some(state), None, stuck, sets));
        }
        for index in 0..self.stepper.failures.len() {
            let failure = self.stepper.failures[index];
            let known = if failure.problem.kind.is_fault() { &self.known.faulted } else { &self.known.failed };
            if self.stepper.sets.minus(failure.products, known.products) != S::EMPTY {
                self.update(|findings, sets| {
                    findings.note_failure(Some(state), failure.problem, failure.products, sets)
                });
            }
        }
        self.stepper.failures.clear();
    }

    fn watch(&mut self, state: StateId, source: Record, products: S::Set) {
        for seen in self.stepper.observe(BAD_STATES, source, products).to_vec() {
            let known = if seen.fault.is_some() { &self.known.bad_faulted } else { &self.known.bad };
            if self.stepper.sets.minus(seen.products, known[seen.condition].products) != S::EMPTY {
                self.update(|findings, sets| {
                    let findings = if seen.fault.is_some() { &mut findings.bad_faulted } else { &mut findings.bad };
                    findings[seen.condition].add(Some(state), seen.fault, seen.products, sets);
                });
            }
        }
        if !self.watches_premises {
            return;
        }
        for seen in self.stepper.observe(PREMISES, source, products).to_vec() {
            if self.stepper.sets.minus(seen.products, self.known.premises[seen.condition]) != S::EMPTY {
                self.update(|findings, sets| {
                    findings.premises[seen.condition] = sets.or(findings.premises[seen.condition], seen.products)
                });
            }
        }
    }

    #[cold]
    fn update(&mut self, change: impl FnOnce(&mut Findings<S::Set>, &mut S)) {
        let (mut findings, sets) = (lock(&self.search.findings), &mut self.stepper.sets);
        let active = findings.active;
        change(&mut findings, sets);
        findings.update_active(self.search.goals, sets);
        self.version = self.search.version.fetch_add(u64::from(findings.active != active), Relaxed);
        self.known = findings.summary();
        self.watches_premises = findings.premises.iter().any(|&seen| seen != sets.all());
    }

    /// Stores the successors listed so far.
    fn flush(&mut self) -> Result<(), Halt> {
        self.store_from(0)?;
        if !self.provisional.is_empty() {
            self.widen_cycles()?;
        }
        trust(&self.stepper.sets)?;
        // Large states can fill the memory within one batch.
        if self.stepper.buffered() >= FLUSH_WORDS {
            self.search.budget.check()?;
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.hand_in(&self.landings, &mut self.stepper.sets)?;
        }
        if self.is_probing {
            self.probe
                .extend(self.landings.iter().rev().filter(|landing| landing.is_news).map(|landing| landing.state));
        }
        self.transitions += self.stepper.steps.len() as u64;
        self.stepper.clear();
        self.parents.clear();
        self.landings.clear();
        Ok(())
    }

    #[inline(never)]
    fn store_from(&mut self, first: usize) -> Result<(), Limit> {
        let ((successors, sets), parents) = (self.stepper.successors(), &self.parents);
        let arrival = |index: usize| {
            let (state, products) = successors.get(first + index);
            Arrival { state, products, parent: parents.get(first + index).copied() }
        };
        let landings = self.worker.arrive(successors.steps.len() - first, arrival, sets, self.search.budget)?;
        for (index, landing) in landings.iter().enumerate().filter(|(_, landing)| S::IS_COSTLY && landing.is_news) {
            if (landing.was_stored || self.is_completing) && successors.get(first + index).1 == sets.all() {
                self.completed.push(landing.state);
            }
        }
        if self.recorder.is_some() || !self.provisional.is_empty() || self.is_probing {
            self.landings.extend_from_slice(landings);
        }
        Ok(())
    }

    /// Expands in full where a reduced step leads to a state with no higher id. Every cycle has such
    /// a step, for any product and in any order of search, so no process is ignored for ever.
    fn widen_cycles(&mut self) -> Result<(), Halt> {
        let stored = self.stepper.steps.len();
        for index in 0..self.provisional.len() {
            let Provisional { state, source, label, ref steps } = self.provisional[index];
            let mut products = S::EMPTY;
            for step in steps.clone().filter(|&step| self.landings[step].state <= state) {
                products = self.stepper.sets.or(products, self.stepper.steps[step].products);
            }
            if products != S::EMPTY {
                let first = self.stepper.steps.len();
                let stuck = self.stepper.expand(source, products);
                self.note(state, source, label, first, stuck)?;
            }
        }
        self.store_from(stored)?;
        self.provisional.clear();
        Ok(())
    }
}
