//! Silent steps that give up no choice, so that a weak answer may as well take them all.
//!
//! Such a step lies on a cycle of silent steps, or is confluent (after Groote and van de Pol, MFCS 2000): whatever else
//! its source can do, its target can do too, and the two ways meet again. Only a step that all products in its source
//! have counts, so its ends are bisimilar in each of them.

use std::collections::VecDeque;

use kindred_products::{Sets, strong_components};
use kindred_semantics::Move;
use kindred_source::{Budget, Limit};
use rustc_hash::FxHashSet;

use super::player::Action;
use crate::unfolded::Unfolded;

/// Comparing each two steps of a state with more would cost more than it is likely to save.
const MOST_STEPS: usize = 64;

/// By state: where inert steps lead, and a last move on the way there. There is none if that is the state itself.
pub type Rests = Vec<Option<(usize, Move)>>;

pub fn rests<S: Sets>(
    graph: &Unfolded<S::Set>,
    actions: &[Vec<Action>],
    sets: &mut S,
    budget: &Budget,
) -> Result<Rests, Limit> {
    let states = 0..graph.states.len();
    let steps = |state: usize| graph.states[state].steps.iter().zip(&actions[state]);
    let silent = |state: usize| {
        let common = steps(state).filter(move |it| it.1.is_none() && it.0.products == graph.states[state].reached);
        common.map(|(step, _)| step)
    };
    let mut inert: Vec<Vec<usize>> = states.clone().map(|it| silent(it).map(|step| step.target).collect()).collect();
    let (cycles, confluent) = (strong_components(&inert), confluent(graph, actions, &inert, sets, budget)?);
    for (source, targets) in inert.iter_mut().enumerate() {
        targets.retain(|&target| cycles[source] == cycles[target] || confluent.contains(&(source, target)));
    }

    // Each component that no inert step leaves rests in its leader, which is found backward from there.
    let (leaders, mut entering) = (strong_components(&inert), vec![Vec::new(); states.len()]);
    let mut is_rest: Vec<bool> = states.clone().map(|state| leaders[state] == state).collect();
    for source in states.clone() {
        for step in silent(source).filter(|step| inert[source].contains(&step.target)) {
            is_rest[leaders[source]] &= leaders[source] == leaders[step.target];
            entering[step.target].push((source, step.shown));
        }
    }
    let (mut rests, mut waiting) = (vec![None; states.len()], VecDeque::from_iter(states.filter(|&it| is_rest[it])));
    while let Some(target) = waiting.pop_front() {
        for &(source, shown) in &entering[target] {
            if !is_rest[source] && rests[source].is_none() {
                rests[source] = rests[target].or(Some((target, shown)));
                waiting.push_back(source);
            }
        }
    }
    Ok(rests)
}

/// The greatest confluent set among the steps to these targets, as pairs of a source and a target.
fn confluent<S: Sets>(
    graph: &Unfolded<S::Set>,
    actions: &[Vec<Action>],
    targets: &[Vec<usize>],
    sets: &mut S,
    budget: &Budget,
) -> Result<FxHashSet<(usize, usize)>, Limit> {
    let steps = |state: usize| graph.states[state].steps.iter().zip(&actions[state]);
    let is_narrow = |state: &usize| actions[*state].len() <= MOST_STEPS;
    let (mut kept, mut sources) = (FxHashSet::default(), vec![Vec::new(); targets.len()]);
    let mut waiting = VecDeque::from_iter((0..targets.len()).filter(|it| is_narrow(it) && !targets[*it].is_empty()));
    let mut is_waiting = vec![true; targets.len()];
    for &source in &waiting {
        kept.extend(targets[source].iter().map(|&target| (source, target)));
        steps(source).for_each(|(step, _)| sources[step.target].push(source));
    }
    for round in 0usize.. {
        let Some(source) = waiting.pop_front() else { break };
        is_waiting[source] = false;
        if round.is_multiple_of(64) {
            budget.check()?;
        }
        for &target in &targets[source] {
            let mut others = steps(source).filter(|(step, action)| action.is_some() || step.target != target);
            let commutes = kept.contains(&(source, target))
                && others.all(|(other, action)| {
                    steps(target).take(MOST_STEPS).filter(|(_, own)| *own == action).any(|(own, _)| {
                        (own.target == other.target || kept.contains(&(other.target, own.target)))
                            && sets.minus(other.products, own.products) == S::EMPTY
                    })
                });
            if !commutes && kept.remove(&(source, target)) {
                waiting.extend(sources[source].iter().filter(|&&it| !std::mem::replace(&mut is_waiting[it], true)));
            }
        }
    }
    Ok(kept)
}
