//! The step function of a model with clocks or synchronisations.
//!
//! It knows the discrete part of a state. What a step asks of the clocks and does to them is handed on as
//! bounds and updates, so the same steps serve a search on zones and a run on exact values.
//!
//! The code lists each edge that is ready to synchronise as an *offer*. Offers are combined here, and the
//! effects of the chosen edges then run one after the other. So the code grows with the number of edges,
//! and not with the number of their combinations.

mod jumps;
mod priority;
mod test;

use std::ops::{Range, RangeInclusive};

use indexmap::IndexSet;
use kindred_model::{Expr, Mark, Synchronisation};
use kindred_products::Sets;
use kindred_source::{Budget, Limit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::Field;
use crate::program::{Move, Problem, Program};
use crate::stepper::{Interruption, Record, Stepper};
pub use jumps::{Jump, Jumps};
pub use test::{Bound, Clause, Comparison, Update};
pub(crate) use test::{Operand, Test};

const MOST_CLAUSES: usize = 1 << 12;

/// A question about one state, which may mention clocks and deadlock.
#[derive(Clone, Debug)]
pub struct Probe {
    pub condition: Expr,
    /// Evaluated where the condition holds. A clock gives its number.
    pub value: Option<Expr>,
}

/// What the model does with its clocks, whatever the state.
#[derive(Debug, Default)]
pub struct ClockUse {
    /// By process and location: the comparisons in its invariant and in its guards.
    pub compared: Vec<Vec<IndexSet<Comparison, FxBuildHasher>>>,
    /// The clocks that a move is certain to set.
    pub set: FxHashMap<Move, Vec<usize>>,
    /// Clocks that may be set from others, and those others.
    pub copies: Vec<(RangeInclusive<usize>, RangeInclusive<usize>)>,
    /// The greatest integer that a clock is set to.
    pub greatest_value: i32,
    /// By probe, as is the next.
    pub probed: Vec<Vec<Comparison>>,
    pub measured: Vec<Option<RangeInclusive<i32>>>,
}

/// Where the code notes what a step does to each clock. Fields that the model has no use for are 0 bits wide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UpdateFields {
    pub is_set: Field,
    pub sources: Field,
    pub values: Field,
}

/// What a [`Program`] has beside its code if it is that of a network.
#[derive(Debug, Default)]
pub(crate) struct Compiled {
    pub clock_use: ClockUse,
    /// By process and location: the bounds of an invariant that is the same in every state and product.
    pub invariants: Vec<Vec<Vec<Bound>>>,
    /// The routine for the other invariants, if there are any.
    pub invariant_routine: Option<usize>,
    pub first_probe: usize,
    pub first_join: usize,
}

/// How the products of a set can wait in a state.
#[derive(Clone, Debug)]
pub struct Stay<Set> {
    pub products: Set,
    invariant: Range<usize>,
    pub is_urgent: bool,
    /// If there is one, the rest means nothing.
    pub fault: Option<Problem>,
}

/// The products are disjoint. Those for which the state does not exist are left out.
#[derive(Debug)]
pub struct Stays<Set> {
    pub list: Vec<Stay<Set>>,
    /// By process.
    pub locations: Vec<u32>,
    bounds: Vec<Bound>,
}

impl<Set> Default for Stays<Set> {
    fn default() -> Self {
        Self { list: Vec::new(), locations: Vec::new(), bounds: Vec::new() }
    }
}

impl<Set> Stays<Set> {
    pub fn invariant(&self, stay: &Stay<Set>) -> &[Bound] {
        &self.bounds[stay.invariant.clone()]
    }
}

/// What a probe finds for some products.
#[derive(Clone, Debug)]
pub struct Finding<Set> {
    pub products: Set,
    /// The condition holds where one of them does.
    pub clauses: Vec<Clause>,
    pub value: i32,
    pub fault: Option<Problem>,
}

pub struct Network<'p, S: Sets> {
    stepper: Stepper<'p, S>,
    compiled: &'p Compiled,
    synchronisations: &'p [Synchronisation],
    ranks: &'p [u32],
    /// By process and location.
    urgency: Vec<Vec<Option<Mark>>>,
    has_urgent_synchronisations: bool,
    has_priorities: bool,
    combiner: jumps::Combiner<S::Set>,
    limit: Option<Limit>,
}

impl Program<'_> {
    /// The words that tell the states of a network apart.
    pub fn discrete_words(&self) -> usize {
        self.layout.discrete_words
    }

    /// The name of each clock from 1 on, and the process that it is local to.
    pub fn clocks(&self) -> &[(String, Option<usize>)] {
        &self.layout.clocks
    }

    pub fn clock_use(&self) -> &ClockUse {
        &self.network.clock_use
    }

    /// A bound or a value of a clock that is further from 0 is a fault. Sums of them then fit in 32 bits.
    pub fn greatest_constant(&self) -> i32 {
        self.layout.greatest_constant()
    }
}

impl<'p, S: Sets> Network<'p, S> {
    /// The program must come from [`Program::compile_network`].
    pub fn new(program: &'p Program<'p>, sets: S, budget: &Budget) -> Self {
        let (model, network) = (program.model, program.model.network.as_ref());
        let synchronisations = network.map_or(&[][..], |network| &network.synchronisations);
        let ranks = network.map_or(&[][..], |network| &network.ranks);
        let urgency = |process: &kindred_model::Process| {
            let locations = model[process.machine].locations.iter();
            locations.map(|it| [Mark::Committed, Mark::Urgent].into_iter().find(|&mark| it.has(mark))).collect()
        };
        Self {
            stepper: Stepper::new(program, sets, budget),
            compiled: &program.network,
            synchronisations,
            ranks,
            urgency: model.processes.iter().map(urgency).collect(),
            has_urgent_synchronisations: synchronisations.iter().any(|it| it.is_urgent),
            has_priorities: network.is_some_and(|network| network.has_priorities()),
            combiner: jumps::Combiner::new(synchronisations),
            limit: None,
        }
    }

    pub fn program(&self) -> &'p Program<'p> {
        self.stepper.program
    }

    pub fn sets(&mut self) -> &mut S {
        &mut self.stepper.sets
    }

    /// Fails if what has been listed since the last call is incomplete.
    pub fn trust(&mut self) -> Result<(), Limit> {
        match self.stepper.interruption() {
            Err(Interruption::Limit(limit)) => Err(limit),
            Err(Interruption::Outgrown(_)) => unreachable!("a network starts no process"),
            Ok(()) if self.stepper.sets.is_exhausted() => Err(Limit::Memory),
            Ok(()) => self.limit.map_or(Ok(()), Err),
        }
    }

    fn load(&mut self, state: &[u64]) -> Record {
        self.stepper.clear();
        let (source, words) = self.stepper.new_source();
        let (discrete, notes) = words.split_at_mut(state.len());
        discrete.copy_from_slice(state);
        notes.fill(0);
        source
    }

    /// There is none for a process that has ended.
    #[inline]
    fn location(&self, state: &[u64], process: usize) -> Option<usize> {
        (self.stepper.program.layout.slots[process].counter.read(state, 0) as usize).checked_sub(1)
    }

    /// Whether having no step here is no deadlock.
    pub fn is_at_rest(&mut self, state: &[u64]) -> bool {
        let source = self.load(state);
        self.stepper.is_at_rest(source)
    }

    pub fn stays(&mut self, state: &[u64], products: S::Set, stays: &mut Stays<S::Set>) {
        let is_urgent = self.stays_by_locations(state, products, stays);
        if self.has_urgent_synchronisations && !is_urgent {
            let urgent = self.urgent_products(state, products);
            self.refine(&mut stays.list, urgent, |stay| stay.is_urgent = true);
        }
    }

    /// Leaves urgent synchronisations aside. Gives whether a location is urgent.
    #[inline]
    fn stays_by_locations(&mut self, state: &[u64], products: S::Set, stays: &mut Stays<S::Set>) -> bool {
        let Stays { list, locations, bounds } = stays;
        list.clear();
        locations.clear();
        bounds.clear();
        let mut is_urgent = false;
        for (process, invariants) in self.compiled.invariants.iter().enumerate() {
            let location = self.location(state, process);
            locations.push(location.unwrap_or(invariants.len()) as u32);
            if let Some(location) = location {
                bounds.extend(invariants[location].iter().copied());
                is_urgent |= self.urgency[process][location].is_some();
            }
        }
        list.push(Stay { products, invariant: 0..bounds.len(), is_urgent, fault: None });
        if let Some(routine) = self.compiled.invariant_routine {
            self.add_invariants(routine, state, products, stays);
        }
        is_urgent
    }

    /// Changes the stays of these products, and of no others.
    fn refine(&mut self, list: &mut Vec<Stay<S::Set>>, products: S::Set, mut change: impl FnMut(&mut Stay<S::Set>)) {
        for index in 0..list.len() {
            let inside = self.stepper.sets.and(list[index].products, products);
            if inside == S::EMPTY {
                continue;
            }
            let outside = self.stepper.sets.minus(list[index].products, products);
            if outside != S::EMPTY {
                list.push(Stay { products: outside, ..list[index].clone() });
            }
            list[index].products = inside;
            change(&mut list[index]);
        }
    }

    fn add_invariants(&mut self, routine: usize, state: &[u64], products: S::Set, stays: &mut Stays<S::Set>) {
        let (source, Stays { list, bounds, .. }) = (self.load(state), stays);
        self.stepper.run(routine..routine + 1, source, products, false);
        for index in 0..self.stepper.steps.len() {
            let (step, start) = (self.stepper.steps[index], bounds.len());
            let exists = self.stepper.site_of(step.successor).test.gather(self.stepper.state(step.successor), bounds);
            let own = start..bounds.len();
            self.refine(list, step.products, |stay| {
                let start = bounds.len();
                bounds.extend_from_within(stay.invariant.clone());
                bounds.extend_from_within(own.clone());
                stay.invariant = start..bounds.len();
                stay.products = if exists { stay.products } else { S::EMPTY };
            });
        }
        for index in 0..self.stepper.failures.len() {
            let failure = self.stepper.failures[index];
            self.refine(list, failure.products, |stay| stay.fault = stay.fault.or(Some(failure.problem)));
        }
        list.retain(|stay| stay.products != S::EMPTY);
    }

    /// Leaves out the products in which no values of the clocks satisfy the condition.
    pub fn probe(&mut self, probe: usize, state: &[u64], products: S::Set, findings: &mut Vec<Finding<S::Set>>) {
        let (source, routine) = (self.load(state), self.compiled.first_probe + probe);
        self.stepper.run(routine..routine + 1, source, products, false);
        findings.clear();
        for step in &self.stepper.steps {
            let (site, record) = (self.stepper.site_of(step.successor), self.stepper.state(step.successor));
            let value = site.operand.map_or(0, |operand| operand.read(record));
            match site.test.clauses(record, MOST_CLAUSES) {
                Some(clauses) if clauses.is_empty() => {}
                Some(clauses) => findings.push(Finding { products: step.products, clauses, value, fault: None }),
                None => self.limit = Some(Limit::Work),
            }
        }
        for failure in &self.stepper.failures {
            let (products, fault) = (failure.products, Some(failure.problem));
            findings.push(Finding { products, clauses: Vec::new(), value: 0, fault });
        }
    }
}
