//! One thread's additions to the graph, which it hands in a batch at a time.

use std::sync::Mutex;

use kindred_products::Sets;
use kindred_semantics::{Observation, Record, Stepper};
use kindred_source::Limit;
use kindred_store::{Landing, StateId};
use rustc_hash::FxHashMap;

use super::lock;
use crate::atoms::Letter;
use crate::goal::{ATOMS, Goals};
use crate::graph::{Edge, Graph, Mover, Role, Target};

/// A label's position in the graph, and the products for which a run through it is of interest.
type Label<Set> = (usize, Set);

pub struct Recorder<'a, S: Sets> {
    graph: &'a Mutex<Graph<S>>,
    goals: &'a Goals,
    is_fair: bool,
    labels: FxHashMap<Vec<Observation<S::Set>>, Label<S::Set>>,
    /// Each expanded state, its label, and the end of its edges.
    expanded: Vec<(StateId, usize, usize)>,
    edges: Vec<Edge<S::Set>>,
    /// The edges whose targets are not stored yet, each with its step.
    unresolved: Vec<(u32, u32)>,
}

impl<'a, S: Sets> Recorder<'a, S> {
    pub fn new(graph: &'a Mutex<Graph<S>>, goals: &'a Goals) -> Self {
        let is_fair = lock(graph).is_fair;
        Self {
            graph,
            goals,
            is_fair,
            labels: FxHashMap::default(),
            expanded: Vec::new(),
            edges: Vec::new(),
            unresolved: Vec::new(),
        }
    }

    #[inline]
    pub fn label(&mut self, stepper: &mut Stepper<S>, source: Record) -> Label<S::Set> {
        let label = stepper.observe(ATOMS, source, stepper.sets.all());
        match self.labels.get(label) {
            Some(&known) => known,
            None => self.new_label(label.to_vec(), &mut stepper.sets),
        }
    }

    #[cold]
    fn new_label(&mut self, label: Vec<Observation<S::Set>>, sets: &mut S) -> Label<S::Set> {
        let mut of_interest = if self.goals.can_prune() { S::EMPTY } else { sets.all() };
        for (_, temporal) in self.goals.temporal().filter(|_| self.goals.can_prune()) {
            for (letter, products) in Letter::split(&label, &temporal.violations.atoms, sets.all(), sets) {
                if temporal.violations.horizon.iter().flatten().any(|&literal| letter.holds(literal) != Ok(false)) {
                    of_interest = sets.or(of_interest, products);
                }
            }
        }
        let known = (lock(self.graph).labels.insert_full(label.clone()).0, of_interest);
        self.labels.insert(label, known);
        known
    }

    /// Notes the stepper's steps from `first_step` on, and its failures, as those of this state.
    #[inline]
    pub fn note(&mut self, state: StateId, label: usize, stepper: &Stepper<S>, first_step: usize, stuck: S::Set) {
        for (index, step) in stepper.steps.iter().enumerate().skip(first_step) {
            let mut add = |mover| {
                self.unresolved.push((self.edges.len() as u32, index as u32));
                self.edges.push(Edge { target: Target::STUCK, products: step.products, mover });
            };
            if self.is_fair { movers(stepper, step.successor).for_each(add) } else { add(Mover::default()) }
        }
        for failure in &stepper.failures {
            let mover = movers(stepper, failure.record).next().filter(|_| self.is_fair).unwrap_or_default();
            self.edges.push(Edge {
                target: lock(self.graph).problem(failure.problem),
                products: failure.products,
                mover,
            });
        }
        if stuck != S::EMPTY {
            self.edges.push(Edge { target: Target::STUCK, products: stuck, mover: Mover::default() });
        }
        self.expanded.push((state, label, self.edges.len()));
    }

    /// `landings` says where each of the stepper's steps led.
    pub fn hand_in(&mut self, landings: &[Landing], sets: &mut S) -> Result<(), Limit> {
        for (edge, step) in self.unresolved.drain(..) {
            self.edges[edge as usize].target = Target::state(landings[step as usize].state);
        }
        let (mut graph, mut start) = (lock(self.graph), 0);
        for (state, label, end) in self.expanded.drain(..) {
            graph.add(state, label, &self.edges[start..end], sets)?;
            start = end;
        }
        self.edges.clear();
        Ok(())
    }
}

/// The processes that take part in a step, its starter first.
pub fn movers<S: Sets>(stepper: &Stepper<S>, record: Record) -> impl Iterator<Item = Mover> + use<S> {
    let mut processes: Vec<u8> = stepper.moves_backwards(record).map(|it| it.process as u8).collect();
    let role = if stepper.is_endless(record) { Role::Endless } else { Role::Starter };
    let starter = processes.pop().map(|process| Mover { process, role });
    processes.retain(|&process| starter.is_some_and(|starter| starter.process != process && role == Role::Starter));
    processes.sort_unstable();
    processes.dedup();
    starter.into_iter().chain(processes.into_iter().map(|process| Mover { process, role: Role::Partner }))
}
