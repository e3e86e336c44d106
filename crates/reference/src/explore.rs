//! The whole state graph of one product.

use kindred_model::Model;

use crate::state::{State, System};
use crate::steps::{Ending, Step};

pub type Set<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

pub struct Reference<'m> {
    pub(crate) system: System<'m>,
    /// The first is the initial one. There is none if initialising faults.
    pub(crate) states: Set<State>,
    pub(crate) steps: Vec<Vec<Step<usize>>>,
    /// For each state, the processes that can start a step.
    pub(crate) enabled: Vec<Vec<usize>>,
}

impl<'m> Reference<'m> {
    /// `product` has a value for each of the model's features. `None` if there are more than `limit` states.
    pub fn explore(model: &'m Model, product: &[bool], limit: usize) -> Option<Self> {
        let system = System::new(model, product);
        let (mut states, mut steps, mut enabled) = (Set::from_iter(system.initial()), Vec::new(), Vec::new());
        while let Some(state) = states.get_index(steps.len()) {
            let (attempts, timeout) = system.first_attempts(state);
            enabled.push(attempts.iter().map(|attempt| attempt.first.process).collect());
            let found = attempts.into_iter().map(|attempt| system.steps(state, attempt, timeout, limit));
            let numbered = found.collect::<Option<Vec<_>>>()?.into_iter().flatten().map(|step| {
                let ending = match step.ending {
                    Ending::At(target) => Ending::At(states.insert_full(target).0),
                    Ending::Fault => Ending::Fault,
                    Ending::Endless => Ending::Endless,
                };
                Step { ending, movers: step.movers, fails: step.fails, paths: step.paths }
            });
            steps.push(numbered.collect());
            if states.len() > limit {
                return None;
            }
        }
        Some(Self { system, states, steps, enabled })
    }

    /// One of each set of states that differ only in scratch variables.
    fn representatives(&self) -> impl Iterator<Item = usize> {
        let (mut seen, has_scratch) = (Set::default(), self.system.model.variables.iter().any(|v| v.scratch));
        (0..self.states.len())
            .filter(move |&state| !has_scratch || seen.insert(self.system.without_scratch(self.states[state].clone())))
    }

    pub fn states(&self) -> u64 {
        self.representatives().count() as u64
    }

    /// Each path of moves counts, and a step that faults does not. Spin prints one more than this.
    /// Where an atomic block has a cycle, the paths through it have no one right count.
    pub fn edges(&self) -> u64 {
        let steps = self.representatives().flat_map(|state| &self.steps[state]);
        steps.filter(|step| !matches!(step.ending, Ending::Fault)).fold(0, |sum, step| sum.saturating_add(step.paths))
    }

    /// Whether an assertion can fail or a monitor object.
    pub fn can_fail(&self) -> bool {
        self.steps.iter().flatten().any(|step| step.fails)
    }

    pub fn can_fault(&self) -> bool {
        self.states.is_empty() || self.steps.iter().flatten().any(|step| matches!(step.ending, Ending::Fault))
    }

    pub fn can_deadlock(&self) -> bool {
        self.states.iter().zip(&self.steps).any(|(state, steps)| steps.is_empty() && !self.system.all_at_end(state))
    }

    pub fn can_stay_atomic(&self) -> bool {
        self.steps.iter().flatten().any(|step| matches!(step.ending, Ending::Endless))
    }
}
