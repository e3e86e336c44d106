//! What the threads of a search have found so far.

use kindred_products::Sets;
use kindred_semantics::Problem;
use kindred_store::StateId;

use crate::goal::{Goal, Goals};

/// The products to which something happens.
#[derive(Clone, Debug)]
pub struct Finding<Set> {
    pub products: Set,
    /// Where it first happened for each of them. `None` is before the initial state.
    pub sightings: Vec<(Option<StateId>, Set)>,
    pub first_problem: Option<Problem>,
}

impl<Set: Copy + Eq> Finding<Set> {
    pub fn new(none: Set) -> Self {
        Self { products: none, sightings: Vec::new(), first_problem: None }
    }

    pub fn add<S: Sets<Set = Set>>(
        &mut self,
        state: Option<StateId>,
        problem: Option<Problem>,
        products: Set,
        sets: &mut S,
    ) {
        let news = sets.minus(products, self.products);
        let all = sets.or(self.products, news);
        if news != S::EMPTY && !sets.is_exhausted() {
            self.products = all;
            self.sightings.push((state, news));
            self.first_problem = self.first_problem.or(problem);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Findings<Set> {
    /// A failed assertion or a fault.
    pub failed: Finding<Set>,
    pub faulted: Finding<Set>,
    pub deadlocked: Finding<Set>,
    /// By position among the bad states, as is the next.
    pub bad: Vec<Finding<Set>>,
    pub bad_faulted: Vec<Finding<Set>>,
    /// By premise: the products in which it has been true.
    pub premises: Vec<Set>,
    /// By goal: for a temporal one, the products for which it is decided.
    pub settled: Vec<Set>,
    /// The products for which some goal is still open.
    pub active: Set,
}

impl<Set: Copy + Eq> Findings<Set> {
    pub fn new<S: Sets<Set = Set>>(goals: &Goals, sets: &S) -> Self {
        let none = Finding::new(S::EMPTY);
        Self {
            bad: vec![none.clone(); goals.bad_states.len()],
            bad_faulted: vec![none.clone(); goals.bad_states.len()],
            failed: none.clone(),
            faulted: none.clone(),
            deadlocked: none,
            premises: vec![S::EMPTY; goals.premises.len()],
            settled: vec![S::EMPTY; goals.goals.len()],
            active: sets.all(),
        }
    }

    pub fn note_failure<S: Sets<Set = Set>>(
        &mut self,
        state: Option<StateId>,
        problem: Problem,
        products: Set,
        sets: &mut S,
    ) {
        self.failed.add(state, Some(problem), products, sets);
        if problem.kind.is_fault() {
            self.faulted.add(state, Some(problem), products, sets);
        }
    }

    /// The products for which the goal needs no more search.
    pub fn decided<S: Sets<Set = Set>>(&self, index: usize, goal: &Goal, sets: &mut S) -> Set {
        match *goal {
            Goal::Safety { assertions, deadlock } => {
                let asked = |is_asked: bool, finding: &Finding<Set>| if is_asked { finding.products } else { S::EMPTY };
                sets.or(asked(assertions, &self.failed), asked(deadlock, &self.deadlocked))
            }
            Goal::Invariant(position) => self.bad[position].products,
            Goal::Temporal(_) => self.settled[index],
        }
    }

    pub fn update_active<S: Sets<Set = Set>>(&mut self, goals: &Goals, sets: &mut S) {
        let mut done = if goals.goals.is_empty() { S::EMPTY } else { sets.all() };
        for (index, goal) in goals.goals.iter().enumerate() {
            let decided = self.decided(index, goal, sets);
            done = sets.and(done, decided);
        }
        let active = sets.minus(sets.all(), done);
        if !sets.is_exhausted() {
            self.active = active;
        }
    }

    /// A copy without the sightings, for a thread to tell quickly what is not new.
    pub fn summary(&self) -> Self {
        let brief = |finding: &Finding<Set>| Finding::new(finding.products);
        Self {
            failed: brief(&self.failed),
            faulted: brief(&self.faulted),
            deadlocked: brief(&self.deadlocked),
            bad: self.bad.iter().map(brief).collect(),
            bad_faulted: self.bad_faulted.iter().map(brief).collect(),
            premises: self.premises.clone(),
            settled: Vec::new(),
            active: self.active,
        }
    }
}
