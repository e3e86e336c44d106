//! The labelled graph of a family.

use std::collections::VecDeque;
use std::ops::Range;

use indexmap::IndexSet;
use kindred_model::{Action, Control, Edge, LocationId, MachineId, Model};
use kindred_source::{Diagnostic, Error, Limit};
use kindred_verify::{EdgeAt, Settings};
use rustc_hash::FxBuildHasher;

use crate::algebra::{Algebra, Set};
use crate::parts::Parts;

/// An action with its arguments: a position in [`Labels`].
pub type Label = u32;
/// Their texts. The actions of the model come first, in its order.
pub type Labels = IndexSet<String, FxBuildHasher>;

/// Sorts after every label.
pub const SILENT: Label = Label::MAX;

#[derive(Clone, Copy)]
pub struct Step {
    pub source: u32,
    pub target: u32,
    pub label: Label,
    /// Those that have it, among those that reach its source. It may hold others too.
    pub products: Set,
    /// Its range in [`System::transitions`].
    transitions: [u32; 2],
}

#[derive(Default)]
pub struct System {
    /// No product has two.
    pub initial: Vec<(u32, Set)>,
    /// By source, and then by label.
    pub steps: Vec<Step>,
    /// Whether its states are the locations of the model, by their numbers.
    pub is_listed: bool,
    first_step: Vec<u32>,
    transitions: Vec<u32>,
}

pub struct Reach {
    /// For each, the products that come to its source and have it.
    pub steps: Vec<Set>,
}

impl System {
    /// One to which a machine's edges are added as they are.
    pub fn listed() -> System {
        System { is_listed: true, ..System::default() }
    }

    /// With `is_explicit`, the states are the locations, reachable or not, and nothing is searched.
    pub fn of(
        model: &Model,
        is_explicit: bool,
        parts: &Parts,
        labels: &mut Labels,
        sets: &mut Algebra,
        settings: Settings,
    ) -> Result<System, Error> {
        // Actions would not help the others, which are refused for their own reason.
        if model.actions.is_empty() && !is_explicit && !model.is_timed() && !model.markov.has_modules {
            let error = Diagnostic::error("the model has no actions, so a test has no steps");
            return Err(error.help("`kindred convert` writes a transition system with statements as actions").into());
        }
        labels.extend(model.actions.iter().map(|action| action.name.clone()));
        let mut listed = || {
            let (mut system, machine) = (System::listed(), &model.machines[0]);
            for (source, location) in machine.locations.iter().enumerate() {
                for (edge, it) in location.edges.iter().enumerate() {
                    let at = EdgeAt { location: (MachineId::new(0), LocationId::new(source)), edge };
                    system.add_edge(source, it, Set::ALL, &[parts.transition(at)], sets)?;
                }
            }
            Some(system.finish(machine.locations.len(), vec![(machine.start.index() as u32, Set::ALL)]))
        };
        match is_explicit.then(&mut listed).flatten() {
            Some(system) => Ok(system),
            None => Self::unfolded(model, Some(parts), labels, sets, settings),
        }
    }

    /// Without `parts`, steps do not know their transitions.
    pub fn unfolded(
        model: &Model,
        parts: Option<&Parts>,
        labels: &mut Labels,
        sets: &mut Algebra,
        settings: Settings,
    ) -> Result<System, Error> {
        let (graph, mut system) = (sets.unfold(model, settings)?, System::default());
        let labels: Vec<Label> = graph.actions.into_iter().map(|text| labels.insert_full(text).0 as Label).collect();
        let (mut long_steps, mut transitions) = (graph.long_steps.iter().peekable(), Vec::new());
        for (source, state) in graph.states.iter().enumerate() {
            for (position, step) in state.steps.iter().enumerate() {
                let moves = long_steps.next_if(|(at, _)| *at == (source, position)).map_or(&[][..], |(_, all)| all);
                let moves = std::iter::once(&step.shown).chain(moves.iter().filter(|&&it| it != step.shown));
                transitions.clear();
                transitions.extend(moves.filter_map(|&it| Some(parts?.transition(it.into()))));
                let label = step.action.map_or(SILENT, |action| labels[action]);
                system.add(source, label, step.target, step.products, &transitions);
            }
        }
        let initial = graph.initial.iter().map(|&(state, products)| (state as u32, products));
        Ok(system.finish(graph.states.len(), initial.collect()))
    }

    /// Adds an edge for those of `among` that have it. Fails if it is more than a feature guard and an action.
    pub fn add_edge(
        &mut self,
        source: usize,
        edge: &Edge,
        among: Set,
        transitions: &[u32],
        sets: &mut Algebra,
    ) -> Option<()> {
        let is_plain = edge.yields_to.is_empty()
            && edge.effects.is_empty()
            && edge.control == Control::Release
            && matches!(edge.action, Action::Internal)
            && edge.label.iter().all(|label| label.arguments.is_empty());
        let having = sets.satisfying(&edge.guard).filter(|_| is_plain)?;
        let label = edge.label.as_ref().map_or(SILENT, |label| label.action.index() as Label);
        self.add(source, label, edge.target.index(), sets.and(having, among), transitions);
        Some(())
    }

    fn add(&mut self, source: usize, label: Label, target: usize, products: Set, transitions: &[u32]) {
        let first = self.transitions.len() as u32;
        self.transitions.extend(transitions);
        let transitions = [first, self.transitions.len() as u32];
        self.steps.push(Step { source: source as u32, target: target as u32, label, products, transitions });
    }

    pub fn finish(mut self, states: usize, initial: Vec<(u32, Set)>) -> System {
        self.steps.retain(|step| !step.products.is_empty());
        self.steps.sort_by_key(|step| (step.source, step.label));
        let first_step = first_of_each(states, self.steps.iter().map(|step| step.source));
        System { initial, first_step, ..self }
    }

    pub fn states(&self) -> usize {
        self.first_step.len() - 1
    }

    pub fn from(&self, state: u32) -> Range<usize> {
        self.first_step[state as usize] as usize..self.first_step[state as usize + 1] as usize
    }

    #[inline]
    pub fn labelled(&self, state: u32, label: Label) -> impl Iterator<Item = usize> {
        let all = self.from(state);
        let first = all.start + self.steps[all.clone()].partition_point(|step| step.label < label);
        (first..all.end).take_while(move |&step| self.steps[step].label == label)
    }

    /// The first is the one that gives the step its action.
    pub fn transitions(&self, step: usize) -> &[u32] {
        let [first, end] = self.steps[step].transitions;
        &self.transitions[first as usize..end as usize]
    }

    pub fn reach(&self, sets: &mut Algebra) -> Result<Reach, Limit> {
        let (mut states, mut is_waiting) = (vec![Set::EMPTY; self.states()], vec![false; self.states()]);
        self.initial.iter().for_each(|&(state, products)| sets.add(&mut states[state as usize], products));
        let mut waiting: VecDeque<u32> = self.initial.iter().map(|&(state, _)| state).collect();
        let mut steps = vec![Set::EMPTY; self.steps.len()];
        while let Some(state) = waiting.pop_front() {
            sets.tick()?;
            is_waiting[state as usize] = false;
            for step in self.from(state) {
                let Step { target, products, .. } = self.steps[step];
                steps[step] = sets.and(states[state as usize], products);
                let reached = sets.or(states[target as usize], steps[step]);
                let is_more = std::mem::replace(&mut states[target as usize], reached) != reached;
                if is_more && !std::mem::replace(&mut is_waiting[target as usize], true) {
                    waiting.push_back(target);
                }
            }
        }
        sets.trust().map(|()| Reach { steps })
    }
}

/// Where the items of each owner start in a list that is sorted by owner, and then where the list ends.
pub fn first_of_each(owners: usize, items: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut first = vec![0; owners + 1];
    items.for_each(|owner| first[owner as usize + 1] += 1);
    (0..owners).for_each(|owner| first[owner + 1] += first[owner]);
    first
}
