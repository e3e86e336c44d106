//! One side's graph, and the answers that it has to an action.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use kindred_model::Model;
use kindred_products::Sets;
use kindred_semantics::Move;
use kindred_source::{Budget, Limit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Comparison;
use super::inert::{Rests, rests};
use crate::unfolded::{Unfolded, UnfoldedStep};

/// The actions of both sides. `None` is the silent one.
pub type Actions = IndexSet<String>;
pub type Action = Option<u32>;

#[derive(Clone, Copy)]
pub struct Reply<Set> {
    pub target: usize,
    pub products: Set,
    /// The move with the action, or the last silent one. There is none if it stays.
    pub shown: Option<Move>,
}

pub type Answers<Set> = Rc<[Reply<Set>]>;
type Replies<Set> = IndexMap<usize, Reply<Set>, FxBuildHasher>;

pub struct Player<S: Sets> {
    pub graph: Unfolded<S::Set>,
    /// By state and step.
    pub actions: Vec<Vec<Action>>,
    /// Empty unless the relation is weak.
    rests: Rests,
    known: FxHashMap<(usize, Action), Answers<S::Set>>,
}

/// Gives whether the target is new to some of the products.
fn join<S: Sets>(replies: &mut Replies<S::Set>, reply: Reply<S::Set>, sets: &mut S) -> bool {
    if reply.products == S::EMPTY {
        return false;
    }
    let known = &mut replies.entry(reply.target).or_insert(Reply { products: S::EMPTY, ..reply }).products;
    let before = *known;
    *known = sets.or(before, reply.products);
    *known != before
}

impl<S: Sets> Player<S> {
    pub fn new(model: &Model, graph: Unfolded<S::Set>, comparison: &Comparison, names: &mut Actions) -> Self {
        let shared: Vec<u32> = graph.actions.iter().map(|text| names.insert_full(text.clone()).0 as u32).collect();
        let action = |step: &UnfoldedStep<S::Set>| {
            let name = &model[step.shown.edge(model).label.as_ref()?.action].name;
            step.action.filter(|_| !comparison.hidden.contains(name)).map(|own| shared[own])
        };
        let actions = graph.states.iter().map(|state| state.steps.iter().map(action).collect()).collect();
        Self { actions, graph, rests: Vec::new(), known: FxHashMap::default() }
    }

    pub fn find_rests(&mut self, sets: &mut S, budget: &Budget) -> Result<(), Limit> {
        self.rests = rests(&self.graph, &self.actions, sets, budget)?;
        Ok(())
    }

    /// Where the silent steps that give up no choice lead, if there are any, and the last of them.
    pub fn rest(&self, state: usize) -> Option<(usize, Move)> {
        *self.rests.get(state)?
    }

    /// Lets each reply go on to its rest, where many of them meet.
    fn settle(&self, replies: &mut Replies<S::Set>, keeps_move: bool, sets: &mut S) {
        for mut reply in std::mem::take(replies).into_values() {
            if let Some((target, last)) = self.rest(reply.target) {
                reply = Reply { target, shown: if keeps_move { reply.shown } else { Some(last) }, ..reply };
            }
            join(replies, reply, sets);
        }
    }

    /// The single steps with this action that follow a reply.
    fn after(&self, from: Reply<S::Set>, action: Action, sets: &mut S) -> Vec<Reply<S::Set>> {
        let steps = self.graph.states[from.target].steps.iter().zip(&self.actions[from.target]);
        let reply = |(step, _): (&UnfoldedStep<S::Set>, _)| Reply {
            target: step.target,
            products: sets.and(step.products, from.products),
            shown: Some(step.shown),
        };
        steps.filter(|(_, own)| **own == action).map(reply).collect()
    }

    /// Adds all that silent steps lead to.
    fn close(&self, replies: &mut Replies<S::Set>, keeps_move: bool, sets: &mut S) {
        self.close_from(replies.keys().copied().collect(), replies, keeps_move, sets);
    }

    fn close_from(&self, mut waiting: VecDeque<usize>, replies: &mut Replies<S::Set>, keeps_move: bool, sets: &mut S) {
        while let Some(state) = waiting.pop_front() {
            let from = replies[&state];
            for reply in self.after(from, None, sets) {
                if join(replies, Reply { shown: if keeps_move { from.shown } else { reply.shown }, ..reply }, sets) {
                    waiting.push_back(reply.target);
                }
            }
        }
    }

    /// Leaves out each reply for the products in which silent steps lead to it from an earlier one.
    fn thin(&self, replies: &mut Replies<S::Set>, sets: &mut S) {
        let (mut covered, last) = (Replies::default(), replies.keys().last().copied());
        replies.retain(|&target, reply| {
            reply.products = sets.minus(reply.products, covered.get(&target).map_or(S::EMPTY, |it| it.products));
            if Some(target) != last && join(&mut covered, *reply, sets) {
                self.close_from([target].into(), &mut covered, false, sets);
            }
            reply.products != S::EMPTY
        });
    }

    /// In a simulation, silent steps after an answer only give up choices, so where they lead is left out.
    pub fn replies(&mut self, state: usize, action: Action, rules: &Comparison, sets: &mut S) -> Answers<S::Set> {
        let looks_ahead = rules.is_weak && (action.is_some() || rules.both_ways);
        let state = self.rest(state).filter(|_| looks_ahead).map_or(state, |(rest, _)| rest);
        if let Some(known) = self.known.get(&(state, action)) {
            return known.clone();
        }
        let stay = Reply { target: state, products: self.graph.states[state].reached, shown: None };
        let mut replies = Replies::from_iter([(state, stay)]);
        if looks_ahead {
            self.close(&mut replies, false, sets);
        }
        if action.is_some() || !rules.is_weak {
            for from in std::mem::take(&mut replies).into_values() {
                self.after(from, action, sets).into_iter().for_each(|reply| _ = join(&mut replies, reply, sets));
            }
            if rules.is_weak && rules.both_ways {
                self.close(&mut replies, true, sets);
            }
        }
        if looks_ahead {
            self.settle(&mut replies, action.is_some(), sets);
        }
        if looks_ahead && !rules.both_ways {
            self.thin(&mut replies, sets);
        }
        self.known.entry((state, action)).or_insert(replies.into_values().collect()).clone()
    }
}
