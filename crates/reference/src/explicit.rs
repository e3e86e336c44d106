//! One product of an explicit transition system, and the textbook relations between two of them.

use std::collections::BTreeSet;

use kindred_model::Model;

use crate::state::System;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    /// Its position among the edges of its source.
    pub edge: usize,
    pub action: Option<String>,
    pub target: usize,
}

#[derive(Clone, Debug)]
pub struct Projection {
    pub start: usize,
    /// By source: the transitions that the product has.
    pub transitions: Vec<Vec<Transition>>,
}

impl Projection {
    /// The model is one machine with no variables. Hidden actions become silent.
    pub fn new(model: &Model, product: &[bool], hidden: &[String]) -> Self {
        let (system, machine) = (System::new(model, product), &model.machines[0]);
        let state = system.initial().expect("there is nothing to initialise");
        let mut transitions = vec![Vec::new(); machine.locations.len()];
        for (source, location) in machine.locations.iter().enumerate() {
            for (edge, it) in location.edges.iter().enumerate() {
                if system.view(&state, None).allows(&it.guard) == Ok(true) {
                    let action = it.label.as_ref().map(|label| model[label.action].name.clone());
                    let action = action.filter(|name| !hidden.contains(name));
                    transitions[source].push(Transition { edge, action, target: it.target.index() });
                }
            }
        }
        Self { start: machine.start.index(), transitions }
    }

    fn closure(&self, mut states: BTreeSet<usize>, follows: impl Fn(&Transition) -> bool) -> BTreeSet<usize> {
        loop {
            let more = self.after(&states, &follows);
            if more.is_subset(&states) {
                return states;
            }
            states.extend(more);
        }
    }

    fn after(&self, states: &BTreeSet<usize>, follows: impl Fn(&Transition) -> bool) -> BTreeSet<usize> {
        states.iter().flat_map(|&state| &self.transitions[state]).filter(|it| follows(it)).map(|it| it.target).collect()
    }

    pub fn reachable(&self) -> BTreeSet<usize> {
        self.closure([self.start].into(), |_| true)
    }

    /// Where an answer to the action can end.
    pub fn answers(&self, state: usize, action: &Option<String>, is_weak: bool) -> BTreeSet<usize> {
        let silently = |states| self.closure(states, |it| is_weak && it.action.is_none());
        let before = silently([state].into());
        if is_weak && action.is_none() { before } else { silently(self.after(&before, |it| it.action == *action)) }
    }

    /// Starts from all pairs of states, and removes those with a step that has no answer.
    pub fn is_simulated_by(&self, other: &Projection, is_weak: bool, both_ways: bool) -> bool {
        let others = other.reachable();
        let mut related: BTreeSet<_> =
            self.reachable().into_iter().flat_map(|a| others.iter().map(move |&b| (a, b))).collect();
        loop {
            let stays = |&(a, b): &(usize, usize)| {
                let forth = |it: &Transition| {
                    other.answers(b, &it.action, is_weak).iter().any(|&b| related.contains(&(it.target, b)))
                };
                let back = |it: &Transition| {
                    self.answers(a, &it.action, is_weak).iter().any(|&a| related.contains(&(a, it.target)))
                };
                self.transitions[a].iter().all(forth) && (!both_ways || other.transitions[b].iter().all(back))
            };
            let kept: BTreeSet<_> = related.iter().copied().filter(stays).collect();
            if kept == related {
                return related.contains(&(self.start, other.start));
            }
            related = kept;
        }
    }
}
