//! Finding values that satisfy constraints: by trying likely ones, and then by SAT or an outside solver.
//!
//! Every solution is checked by evaluation. "No solution" is said only where it has been proved.

mod bits;
mod blast;
mod guess;
mod smt;
mod width;

#[cfg(test)]
mod tests;

use fastrand::Rng;
use kindred_source::Budget;
use rustc_hash::FxHashMap;

use crate::situation::{Key, connected, symbols_of};
use crate::system::System;
use crate::term::{Symbol, Term};
pub use guess::whole_range;
pub use smt::Program;

/// What a call of the SAT solver costs, in the steps of a search.
const BLASTING_WORK: u64 = 50;
const MOST_REMEMBERED: usize = 200_000;

/// By the id of the symbol.
pub type Assignment = FxHashMap<u32, Term>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Solved,
    Impossible,
    Unknown,
}

pub struct Solver<'s> {
    pub system: &'s System<'s>,
    pub rng: Rng,
    pub budget: &'s Budget,
    /// A measure that is the same on every machine.
    pub work: u64,
    program: Option<&'s Program>,
    answers: FxHashMap<Vec<u8>, Answer>,
}

fn symbols_in(constraints: &[Term]) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    constraints.iter().for_each(|constraint| constraint.for_each_symbol(&mut |symbol| symbols.push(symbol)));
    symbols.sort_unstable_by_key(|symbol| symbol.id);
    symbols.dedup();
    symbols
}

/// Groups that share no symbol.
fn independent(constraints: Vec<Term>) -> Vec<Vec<Term>> {
    let (mut groups, mut group_of) = (Vec::<Vec<Term>>::new(), FxHashMap::<u32, usize>::default());
    for constraint in constraints {
        let symbols = symbols_of([&constraint]);
        let mut joined: Vec<usize> = symbols.iter().filter_map(|symbol| group_of.get(symbol).copied()).collect();
        joined.sort_unstable();
        joined.dedup();
        let group = joined.first().copied().unwrap_or(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        let moved: Vec<Term> = joined.iter().skip(1).flat_map(|&other| std::mem::take(&mut groups[other])).collect();
        group_of.extend(symbols_of(&moved).into_iter().chain(symbols).map(|symbol| (symbol, group)));
        groups[group].extend(moved.into_iter().chain([constraint]));
    }
    groups.retain(|group| !group.is_empty());
    groups
}

impl<'s> Solver<'s> {
    /// With a program, that takes the place of the SAT solver.
    pub fn new(system: &'s System<'s>, seed: u64, program: Option<&'s Program>, budget: &'s Budget) -> Self {
        Self { system, rng: Rng::with_seed(seed), budget, work: 0, program, answers: FxHashMap::default() }
    }

    pub fn with(&self, term: &Term, values: &Assignment) -> Term {
        self.system.evaluator.substituted(term, &|symbol| values.get(&symbol.id).cloned())
    }

    /// The term's value, picking one for each symbol that has none yet.
    pub fn value(&mut self, term: &Term, values: &mut Assignment) -> Term {
        term.for_each_symbol(&mut |symbol| {
            values.entry(symbol.id).or_insert_with(|| self.system.shapes.random(symbol.ty, &mut self.rng));
        });
        self.with(term, values)
    }

    /// Whether `conditions` can hold together with `known`, which can.
    pub fn check(&mut self, known: &[Term], conditions: &[Term]) -> Answer {
        if conditions.iter().any(|condition| matches!(condition, Term::Undefined) || condition.truth() == Some(false)) {
            return Answer::Impossible;
        }
        if conditions.is_empty() {
            return Answer::Solved;
        }
        let related = connected(known, symbols_of(conditions));
        let (mut key, constraints) = (Key::default(), Vec::from_iter(related.into_iter().chain(conditions).cloned()));
        constraints.iter().for_each(|constraint| key.add(constraint));
        self.work += key.bytes.len() as u64 / 256;
        if let Some(&answer) = self.answers.get(&key.bytes) {
            return answer;
        }
        let answer = self.solve_parts(&constraints, &mut Assignment::default(), false);
        if self.answers.len() >= MOST_REMEMBERED {
            self.answers.clear();
        }
        self.answers.insert(key.bytes, answer);
        answer
    }

    /// `values` holds wishes, and then the solution. The values that are not wished for vary from call to call.
    pub fn solve(&mut self, constraints: &[Term], values: &mut Assignment) -> Answer {
        self.solve_parts(constraints, values, true)
    }

    fn solve_parts(&mut self, constraints: &[Term], values: &mut Assignment, wants_variety: bool) -> Answer {
        let (mut parts, mut answer) = (Vec::new(), Answer::Solved);
        constraints.iter().for_each(|constraint| constraint.clone().holds().conjoin_to(&mut parts));
        for group in independent(parts) {
            match self.solve_group(&group, values, wants_variety) {
                Answer::Impossible => return Answer::Impossible,
                Answer::Unknown => answer = Answer::Unknown,
                Answer::Solved => {}
            }
        }
        answer
    }

    fn solve_group(&mut self, group: &[Term], values: &mut Assignment, wants_variety: bool) -> Answer {
        if group[0].size() == 0 {
            return if group[0] == Term::Unknown { Answer::Unknown } else { Answer::Impossible };
        }
        if self.guess(group, values) {
            return Answer::Solved;
        }
        self.work += BLASTING_WORK;
        let mut key = Key::default();
        group.iter().for_each(|constraint| key.add(constraint));
        let answer = match self.program {
            _ if self.answers.get(&key.bytes) == Some(&Answer::Unknown) => return Answer::Unknown,
            Some(program) => self.ask(program, group, values),
            None => self.blast(group, values, wants_variety),
        };
        // Giving up takes longest, so it is done once.
        self.answers.extend((answer == Answer::Unknown).then_some((key.bytes, answer)));
        answer
    }

    /// Takes the numbers of a candidate solution, if values for the other symbols can be found that complete it.
    fn complete(&mut self, constraints: &[Term], numbers: Assignment, values: &mut Assignment) -> bool {
        let mut rest = Vec::new();
        constraints.iter().for_each(|constraint| self.with(constraint, &numbers).holds().conjoin_to(&mut rest));
        let is_solved = self.guess(&rest, values);
        values.extend(numbers.into_iter().filter(|_| is_solved));
        is_solved
    }
}
