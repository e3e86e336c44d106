//! The values of formulas in all states, by going backward from the states whose value has changed.

use std::collections::BinaryHeap;

use kindred_products::Sets;
use kindred_semantics::Observation;
use kindred_source::{Budget, Limit};
use kindred_store::{StateId, View};

use super::nodes::{Node, Nodes};
use crate::graph::{Graph, Outcome};
use crate::halt::trust;

/// Where the state's steps lead. With no step, it leads to itself.
pub fn successors<S: Sets>(graph: &Graph<S>, state: StateId) -> impl Iterator<Item = (StateId, S::Set)> {
    graph.edges(state).filter_map(move |edge| match edge.target.outcome() {
        Outcome::State(target) => Some((target, edge.products)),
        Outcome::Stuck => Some((state, edge.products)),
        Outcome::Problem(_) => None,
    })
}

/// The states to look at again. They come in sweeps from the last found to the first, so that changes merge.
struct Sweeps {
    current: BinaryHeap<StateId>,
    next: Vec<StateId>,
    position: Option<StateId>,
    is_waiting: Vec<bool>,
}

impl Sweeps {
    fn new(states: impl Iterator<Item = StateId>, bound: usize) -> Self {
        let mut sweeps =
            Self { current: BinaryHeap::new(), next: Vec::new(), position: None, is_waiting: vec![false; bound] };
        states.for_each(|state| sweeps.push(state));
        sweeps
    }

    fn push(&mut self, state: StateId) {
        if !std::mem::replace(&mut self.is_waiting[state.index()], true) {
            if Some(state) < self.position { self.current.push(state) } else { self.next.push(state) }
        }
    }

    fn pop(&mut self) -> Option<StateId> {
        if self.current.is_empty() {
            self.current = std::mem::take(&mut self.next).into();
        }
        self.position = self.current.pop();
        self.position.inspect(|state| self.is_waiting[state.index()] = false)
    }
}

pub struct Fixpoints<'a, S: Sets> {
    pub graph: &'a Graph<S>,
    pub sets: S,
    /// The atoms whose evaluation faults in a state, with products that reach it.
    pub faulting_atoms: Vec<Observation<S::Set>>,
    states: Vec<StateId>,
    /// By state id, as is the next.
    reached: Vec<S::Set>,
    first_entering: Vec<u32>,
    entering: Vec<(StateId, S::Set)>,
    budget: &'a Budget,
    work: u32,
}

impl<'a, S: Sets> Fixpoints<'a, S> {
    pub fn new(graph: &'a Graph<S>, view: &View<S>, mut sets: S, budget: &'a Budget) -> Result<Self, Limit> {
        let (states, bound): (Vec<StateId>, _) = (view.ids().collect(), view.id_bound());
        let (mut reached, mut first_entering) = (vec![S::EMPTY; bound], vec![0u32; bound + 1]);
        let mut faulting_atoms = indexmap::IndexSet::new();
        for &state in &states {
            reached[state.index()] = view.reached(state);
            successors(graph, state).for_each(|(target, _)| first_entering[target.index()] += 1);
            for &seen in Self::label(graph, state).iter().filter(|seen| seen.fault.is_some()) {
                let products = sets.and(seen.products, reached[state.index()]);
                faulting_atoms.extend((products != S::EMPTY).then_some(Observation { products, ..seen }));
            }
        }
        (1..=bound).for_each(|index| first_entering[index] += first_entering[index - 1]);
        budget.check_room(u64::from(first_entering[bound]) * size_of::<(StateId, S::Set)>() as u64)?;
        let mut entering = vec![(StateId(0), S::EMPTY); first_entering[bound] as usize];
        for &state in &states {
            for (target, products) in successors(graph, state) {
                first_entering[target.index()] -= 1;
                entering[first_entering[target.index()] as usize] = (state, products);
            }
        }
        let faulting_atoms = faulting_atoms.into_iter().collect();
        Ok(Self { graph, sets, faulting_atoms, states, reached, first_entering, entering, budget, work: 0 })
    }

    fn label(graph: &Graph<S>, state: StateId) -> &[Observation<S::Set>] {
        &graph.labels[graph.label(state).expect("the search expanded every state")]
    }

    /// By node and state.
    pub fn evaluate(&mut self, nodes: &Nodes) -> Result<Vec<Vec<S::Set>>, Limit> {
        let mut values: Vec<Vec<S::Set>> = Vec::new();
        for &node in &nodes.list {
            self.budget.check_room(2 * size_of_val(&self.reached[..]) as u64)?;
            let graph = self.graph;
            values.push(match node {
                Node::True => self.reached.clone(),
                Node::Atom(atom) => self.each_state(|sets, state, reached| {
                    let seen = Self::label(graph, state).iter().filter(|seen| seen.condition == atom);
                    let satisfying = seen.fold(S::EMPTY, |all, seen| sets.or(all, seen.products));
                    sets.and(satisfying, reached)
                })?,
                Node::Not(a) => {
                    self.each_state(|sets, state, reached| sets.minus(reached, values[a][state.index()]))?
                }
                Node::And(a, b) => {
                    self.each_state(|sets, state, _| sets.and(values[a][state.index()], values[b][state.index()]))?
                }
                Node::Next(a) => self
                    .each_state(|sets, state, reached| Self::stepping_into(graph, sets, state, reached, &values[a]))?,
                Node::Until(a, b) => self.until(&values[a], &values[b])?,
                Node::WeakUntil(a, b) => self.weak_until(&values[a], &values[b])?,
            });
        }
        Ok(values)
    }

    fn tick(&mut self) -> Result<(), Limit> {
        self.work = self.work.wrapping_add(1);
        trust(&self.sets)?;
        if self.work.is_multiple_of(64) { self.budget.check() } else { Ok(()) }
    }

    fn each_state(&mut self, mut value: impl FnMut(&mut S, StateId, S::Set) -> S::Set) -> Result<Vec<S::Set>, Limit> {
        let mut values = vec![S::EMPTY; self.reached.len()];
        for index in 0..self.states.len() {
            let state = self.states[index];
            values[state.index()] = value(&mut self.sets, state, self.reached[state.index()]);
            self.tick()?;
        }
        Ok(values)
    }

    /// Those of the candidates that have a step to a state whose value holds them.
    fn stepping_into(graph: &Graph<S>, sets: &mut S, state: StateId, candidates: S::Set, values: &[S::Set]) -> S::Set {
        let mut without = candidates;
        for (target, products) in successors(graph, state) {
            if without == S::EMPTY {
                break;
            }
            let stepping = sets.and(products, values[target.index()]);
            without = sets.minus(without, stepping);
        }
        sets.minus(candidates, without)
    }

    fn entering(&self, state: StateId) -> std::ops::Range<usize> {
        self.first_entering[state.index()] as usize..self.first_entering[state.index() + 1] as usize
    }

    fn until(&mut self, path: &[S::Set], goal: &[S::Set]) -> Result<Vec<S::Set>, Limit> {
        let (mut values, bound) = (goal.to_vec(), goal.len());
        let mut missing = self.each_state(|sets, state, _| sets.minus(path[state.index()], goal[state.index()]))?;
        let mut changed = Sweeps::new(self.states.iter().copied().filter(|it| goal[it.index()] != S::EMPTY), bound);
        // A value that cannot grow again goes first, which spares the states before it the partial ones.
        let mut complete = Vec::new();
        while let Some(target) = complete.pop().or_else(|| changed.pop()) {
            for position in self.entering(target) {
                let (source, products) = self.entering[position];
                let wanting = self.sets.and(missing[source.index()], products);
                let gained = self.sets.and(wanting, values[target.index()]);
                if gained != S::EMPTY {
                    missing[source.index()] = self.sets.minus(missing[source.index()], gained);
                    values[source.index()] = self.sets.or(values[source.index()], gained);
                    if missing[source.index()] == S::EMPTY { complete.push(source) } else { changed.push(source) }
                }
            }
            self.tick()?;
        }
        Ok(values)
    }

    fn weak_until(&mut self, path: &[S::Set], goal: &[S::Set]) -> Result<Vec<S::Set>, Limit> {
        let mut values = self.each_state(|sets, state, _| sets.or(path[state.index()], goal[state.index()]))?;
        let is_open = |state: &StateId| values[state.index()] != goal[state.index()];
        let mut unsure = Sweeps::new(self.states.iter().copied().filter(is_open), goal.len());
        while let Some(state) = unsure.pop() {
            let candidates = self.sets.minus(values[state.index()], goal[state.index()]);
            let staying = Self::stepping_into(self.graph, &mut self.sets, state, candidates, &values);
            if staying != candidates {
                values[state.index()] = self.sets.or(staying, goal[state.index()]);
                self.entering[self.entering(state)].iter().for_each(|&(source, _)| unsure.push(source));
            }
            self.tick()?;
        }
        Ok(values)
    }
}
