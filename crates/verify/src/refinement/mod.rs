//! Simulation and bisimulation for all products at once (after Cordy et al., ICSE 2012).
//!
//! It is a game on pairs of states: one side takes a step, and the other must answer with the same action.
//! Each pair has the set of products in which the challenger can force a step that has no answer.

mod game;
mod inert;
mod player;

use kindred_model::Model;
use kindred_products::Sets;
use kindred_semantics::Move;
use kindred_source::{Budget, Diagnostic, Limit};

use crate::answer::{Answer, Doubt};
use crate::check::Settings;
use crate::unfolded::unfold;
use game::Game;
use player::{Actions, Player};

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Bisimulation: the specification may challenge too.
    pub both_ways: bool,
    /// Silent steps need no answer, and an answer may have any number of them.
    pub is_weak: bool,
    /// The actions that count as silent.
    pub hidden: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Implementation,
    Specification,
}

/// How to force a step with no answer. Play starts with the first round, and no round comes twice.
#[derive(Clone, Debug)]
pub struct Strategy<Set> {
    pub products: Set,
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug)]
pub struct Round {
    pub challenger: Side,
    pub step: Move,
    /// With its arguments. There is none if the edge has no label.
    pub action: Option<String>,
    /// All that the other side can do: its move, unless it stays, and the round that follows.
    pub answers: Vec<(Option<Move>, usize)>,
}

pub struct Refined<Set> {
    /// Its states are the pairs of states that were compared.
    pub answer: Answer<Set>,
    pub strategies: Vec<Strategy<Set>>,
}

/// Each model comes with the sets as it sees them: the same products, with its own features mentioned.
pub fn refines<S: Sets>(
    [implementation, specification]: [(&Model, S); 2],
    comparison: &Comparison,
    settings: Settings,
    budget: &Budget,
) -> Result<Refined<S::Set>, Diagnostic> {
    let known = || implementation.0.actions.iter().chain(&specification.0.actions).map(|action| action.name.as_str());
    if let Some(name) = comparison.hidden.iter().find(|name| !known().any(|action| action == *name)) {
        let error = Diagnostic::error(format!("neither model has an action `{name}`")).help("check its spelling");
        return Err(error.suggest(name, known()));
    }
    let stopped = |limit: Limit| Refined { answer: Answer::new(S::EMPTY, Some(limit)), strategies: Vec::new() };
    let (mut sets, mut actions, mut players) = (implementation.1.clone(), Actions::default(), Vec::new());
    let mut faulted = None;
    for (model, sets_of_model) in [implementation, specification] {
        let graph = match unfold(model, sets_of_model, settings, budget)? {
            Ok(graph) => graph,
            Err(limit) => return Ok(stopped(limit)),
        };
        faulted = faulted.into_iter().chain(graph.faulted).reduce(|(problem, a), (_, b)| (problem, sets.or(a, b)));
        players.push(Player::new(model, graph, comparison, &mut actions));
    }
    let decided = sets.minus(sets.all(), faulted.map_or(S::EMPTY, |(_, products)| products));
    let mut refined =
        Game::new(players, comparison, sets, budget).play(decided, settings.traces).unwrap_or_else(stopped);
    refined.answer.doubt = refined.answer.doubt.or(faulted.map(|(problem, products)| Doubt::Fault(problem, products)));
    Ok(refined)
}
