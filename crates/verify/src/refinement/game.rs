//! The pairs of states that play can reach, and the products in which each is lost.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use kindred_products::Sets;
use kindred_source::{Budget, Limit};
use rustc_hash::FxBuildHasher;

use super::player::{Answers, Player};
use super::{Comparison, Refined, Round, Side, Strategy};
use crate::answer::Answer;
use crate::halt::trust;
use crate::unfolded::UnfoldedStep;

/// A state of the implementation, and one of the specification.
type Pair = [usize; 2];
/// A side, and a step of its state.
type Challenge = (usize, usize);

struct Position<Set> {
    /// The products that reach both states and are not known to lose.
    open: Set,
    /// Each challenge wins for its products by answers that were lost before, so following them ends.
    losses: Vec<(Set, Challenge)>,
    entered_from: Vec<u32>,
    is_waiting: bool,
}

pub struct Game<'a, S: Sets> {
    players: Vec<Player<S>>,
    rules: &'a Comparison,
    positions: IndexMap<Pair, Position<S::Set>, FxBuildHasher>,
    sets: S,
    budget: &'a Budget,
}

fn pair(challenger: usize, own: usize, other: usize) -> Pair {
    if challenger == 0 { [own, other] } else { [other, own] }
}

impl<'a, S: Sets> Game<'a, S> {
    pub fn new(players: Vec<Player<S>>, rules: &'a Comparison, sets: S, budget: &'a Budget) -> Self {
        Self { players, rules, positions: IndexMap::default(), sets, budget }
    }

    pub fn play(mut self, products: S::Set, most_strategies: usize) -> Result<Refined<S::Set>, Limit> {
        if self.rules.is_weak {
            for answering in &mut self.players[usize::from(!self.rules.both_ways)..] {
                answering.find_rests(&mut self.sets, self.budget)?;
            }
        }
        let mut starts = Vec::new();
        for (own, ours) in self.players[0].graph.initial.clone() {
            for (other, theirs) in self.players[1].graph.initial.clone() {
                let both = self.sets.and(ours, theirs);
                if self.sets.overlap(both, products) {
                    starts.push((self.position([own, other]), self.sets.and(both, products)));
                }
            }
        }
        self.explore()?;
        self.solve()?;

        let (mut violating, mut strategies) = (S::EMPTY, Vec::new());
        for (start, products) in starts {
            let mut unshown = self.sets.minus(products, self.positions[start].open);
            violating = self.sets.or(violating, unshown);
            while unshown != S::EMPTY && strategies.len() < most_strategies {
                trust(&self.sets)?;
                let witness = self.sets.pick(unshown);
                let strategy = self.strategy(start, witness, products);
                unshown = self.sets.minus(unshown, strategy.products);
                strategies.push(strategy);
            }
        }
        trust(&self.sets)?;
        Ok(Refined {
            answer: Answer { states: self.positions.len() as u64, ..Answer::new(violating, None) },
            strategies,
        })
    }

    fn position(&mut self, states: Pair) -> usize {
        let entry = self.positions.entry(states);
        let index = entry.index();
        entry.or_insert_with(|| {
            let [own, other] = [0, 1].map(|side| self.players[side].graph.states[states[side]].reached);
            Position {
                open: self.sets.and(own, other),
                losses: Vec::new(),
                entered_from: Vec::new(),
                is_waiting: false,
            }
        });
        index
    }

    fn states(&self, position: usize) -> Pair {
        *self.positions.get_index(position).expect("it was added").0
    }

    fn challenges(&self, position: usize) -> Vec<Challenge> {
        let (states, sides) = (self.states(position), 0..=usize::from(self.rules.both_ways));
        sides
            .flat_map(|side| (0..self.players[side].actions[states[side]].len()).map(move |step| (side, step)))
            .collect()
    }

    fn exchange(&mut self, position: usize, (side, step): Challenge) -> (UnfoldedStep<S::Set>, Answers<S::Set>) {
        let (states, challenger) = (self.states(position), &self.players[side]);
        let (step, action) =
            (challenger.graph.states[states[side]].steps[step], challenger.actions[states[side]][step]);
        (step, self.players[1 - side].replies(states[1 - side], action, self.rules, &mut self.sets))
    }

    fn tick(&self, round: usize) -> Result<(), Limit> {
        trust(&self.sets)?;
        if round.is_multiple_of(64) { self.budget.check() } else { Ok(()) }
    }

    /// Finds the products for which some challenge has no answer. A pair that is not listed yet counts as one.
    fn examine(&mut self, position: usize, looks_ahead: bool) -> bool {
        let known = self.positions[position].losses.len();
        for challenge in self.challenges(position) {
            let (step, replies) = self.exchange(position, challenge);
            let mut unanswered = self.sets.and(step.products, self.positions[position].open);
            for reply in replies.iter() {
                if unanswered == S::EMPTY {
                    break;
                }
                let next = self.positions.get(&pair(challenge.0, step.target, reply.target)).filter(|_| looks_ahead);
                let answered = next.map_or(reply.products, |next| self.sets.and(reply.products, next.open));
                unanswered = self.sets.minus(unanswered, answered);
            }
            if unanswered != S::EMPTY {
                let position = &mut self.positions[position];
                position.open = self.sets.minus(position.open, unanswered);
                position.losses.push((unanswered, challenge));
            }
        }
        self.positions[position].losses.len() > known
    }

    /// Play goes on from a pair only for the products that do not lose there at once.
    fn explore(&mut self) -> Result<(), Limit> {
        let mut position = 0;
        while position < self.positions.len() {
            self.examine(position, false);
            for challenge in self.challenges(position) {
                let (step, replies) = self.exchange(position, challenge);
                let playing = self.sets.and(step.products, self.positions[position].open);
                for reply in replies.iter() {
                    if self.sets.overlap(playing, reply.products) {
                        let next = self.position(pair(challenge.0, step.target, reply.target));
                        let sources = &mut self.positions[next].entered_from;
                        sources.extend((sources.last() != Some(&(position as u32))).then_some(position as u32));
                    }
                }
            }
            self.tick(position)?;
            position += 1;
        }
        Ok(())
    }

    fn solve(&mut self) -> Result<(), Limit> {
        let mut waiting = VecDeque::new();
        for position in (0..self.positions.len()).rev() {
            if !self.positions[position].losses.is_empty() {
                self.wake_sources(position, &mut waiting);
            }
        }
        for round in 0.. {
            let Some(position) = waiting.pop_front() else { break };
            self.positions[position].is_waiting = false;
            if self.examine(position, true) {
                self.wake_sources(position, &mut waiting);
            }
            self.tick(round)?;
        }
        Ok(())
    }

    fn wake_sources(&mut self, position: usize, waiting: &mut VecDeque<usize>) {
        for index in 0..self.positions[position].entered_from.len() {
            let source = self.positions[position].entered_from[index] as usize;
            if !std::mem::replace(&mut self.positions[source].is_waiting, true) {
                waiting.push_back(source);
            }
        }
    }

    /// It also wins for the products that have its challenges and no other answers.
    fn strategy(&mut self, start: usize, witness: S::Set, mut products: S::Set) -> Strategy<S::Set> {
        let (mut visited, mut rounds) = (IndexSet::<usize, FxBuildHasher>::from_iter([start]), Vec::new());
        while let Some(&position) = visited.get_index(rounds.len()) {
            let loss = self.positions[position].losses.iter().find(|(lost, _)| self.sets.overlap(*lost, witness));
            let Some(&(_, challenge)) = loss else { break };
            let ((step, replies), mut answers) = (self.exchange(position, challenge), Vec::new());
            products = self.sets.and(products, step.products);
            let other = 1 - challenge.0;
            let rest = self.players[other].rest(self.states(position)[other]);
            for reply in replies.iter() {
                if self.sets.overlap(reply.products, witness) {
                    let next = self.position(pair(challenge.0, step.target, reply.target));
                    let to_rest = rest.filter(|it| it.0 == reply.target).map(|it| it.1);
                    answers.push((reply.shown.or(to_rest), visited.insert_full(next).0));
                } else {
                    products = self.sets.minus(products, reply.products);
                }
            }
            let challenger = [Side::Implementation, Side::Specification][challenge.0];
            let action = step.action.map(|action| self.players[challenge.0].graph.actions[action].clone());
            rounds.push(Round { challenger, step: step.shown, action, answers });
        }
        Strategy { products, rounds }
    }
}
