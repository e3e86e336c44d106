//! Steps: the paths of moves from one visible state to the next.

use std::collections::BTreeSet;

use kindred_model::Control;

use crate::cycles::components;
use crate::explore::Set;
use crate::moves::{Attempt, Moment};
use crate::state::{Fault, State, System};

pub enum Ending<S> {
    At(S),
    Fault,
    /// An atomic block that goes on for ever.
    Endless,
}

pub struct Step<S> {
    pub ending: Ending<S>,
    pub movers: Vec<usize>,
    pub fails: bool,
    /// How many paths of moves it stands for.
    pub paths: u64,
}

/// A point inside a step, with what has happened on the way to it.
#[derive(PartialEq, Eq, Hash)]
struct Inside {
    moment: Option<Moment>,
    movers: BTreeSet<usize>,
    fails: bool,
}

impl System<'_> {
    /// The steps that begin with one move, or `None` if they pass more than `limit` states.
    pub fn steps(&self, state: &State, first: Attempt, timeout: bool, limit: usize) -> Option<Vec<Step<State>>> {
        let after = |state: &State, attempt: Attempt, timeout: bool, movers: &BTreeSet<usize>, fails: bool| {
            let outcome = self.take(state, attempt, timeout);
            let movers = movers.iter().copied().chain(attempt.moves().map(|taken| taken.process)).collect();
            Inside { moment: outcome.result.ok(), movers, fails: fails || outcome.fails }
        };
        let mut points = Set::from_iter([after(state, first, timeout, &BTreeSet::new(), false)]);
        let mut successors: Vec<Vec<usize>> = Vec::new();
        while let Some(Inside { moment, movers, fails }) = points.get_index(successors.len()) {
            let next = match moment.as_ref().map(|moment| (moment, self.next_attempts(moment))) {
                Some((Moment { state, timeout, .. }, Ok(attempts))) => {
                    attempts.into_iter().map(|attempt| after(state, attempt, *timeout, movers, *fails)).collect()
                }
                Some((_, Err(Fault))) => vec![Inside { moment: None, movers: movers.clone(), fails: *fails }],
                None => Vec::new(),
            };
            successors.push(next.into_iter().map(|point| points.insert_full(point).0).collect());
            if points.len() > limit {
                return None;
            }
        }
        let (mut steps, mut paths) = (Vec::new(), vec![0u64; points.len()]);
        paths[0] = 1;
        for component in components(&successors) {
            let (node, arrivals) = (component[0], component.iter().map(|&node| paths[node]).max().unwrap_or(0));
            for &next in component.iter().flat_map(|&node| &successors[node]) {
                paths[next] = paths[next].saturating_add(arrivals);
            }
            let is_indivisible = |&node: &usize| {
                points[node].moment.as_ref().is_some_and(|moment| moment.control == Control::Indivisible)
            };
            let Inside { moment, movers, fails } = &points[node];
            let ending = match moment {
                _ if component.len() > 1 || successors[node].contains(&node) => {
                    if component.iter().all(is_indivisible) { Ending::Fault } else { Ending::Endless }
                }
                _ if !successors[node].is_empty() => continue,
                Some(moment) => Ending::At(moment.state.clone()),
                None => Ending::Fault,
            };
            steps.push(Step { ending, movers: movers.iter().copied().collect(), fails: *fails, paths: arrivals });
        }
        Some(steps)
    }
}
