//! Sets of products as small numbers, whichever representation holds them.
//!
//! Most steps of a model are in all products, and most operations are then settled by comparing two numbers. So
//! the rest can afford a dynamic call, and the algorithms of this crate are compiled once.

use indexmap::IndexSet;
use kindred_model::{Expr, Model};
use kindred_products::{ProductSet, SetTask, Sets, Space};
use kindred_source::{Budget, Error, Limit};
use kindred_verify::{Settings, Unfolded, UnfoldedState, UnfoldedStep};
use rustc_hash::FxBuildHasher;

/// Equal sets have equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Set(u32);

impl Set {
    pub const EMPTY: Set = Set(0);
    pub const ALL: Set = Set(1);

    pub fn is_empty(self) -> bool {
        self == Set::EMPTY
    }
}

enum Operation {
    And,
    Or,
    Minus,
}

trait Backend: Send {
    fn apply(&mut self, operation: Operation, a: Set, b: Set) -> Set;
    fn overlap(&mut self, a: Set, b: Set) -> bool;
    fn pick(&mut self, set: Set) -> Set;
    fn satisfying(&mut self, guard: &Expr) -> Option<Set>;
    fn with_feature(&mut self, feature: usize) -> Set;
    fn reinterpret(&mut self, features: &[Set]);
    fn export(&self, set: Set) -> ProductSet;
    fn import(&mut self, set: &ProductSet) -> Set;
    fn is_exhausted(&self) -> bool;
    fn unfold(&mut self, model: &Model, settings: Settings, budget: &Budget) -> Result<Unfolded<Set>, Error>;
}

struct Numbered<S: Sets> {
    sets: S,
    known: IndexSet<S::Set, FxBuildHasher>,
}

impl<S: Sets> Numbered<S> {
    fn number(&mut self, set: S::Set) -> Set {
        Set(self.known.insert_full(set).0 as u32)
    }

    fn get(&self, set: Set) -> S::Set {
        self.known[set.0 as usize]
    }
}

impl<S: Sets> Backend for Numbered<S> {
    fn apply(&mut self, operation: Operation, a: Set, b: Set) -> Set {
        let (a, b) = (self.get(a), self.get(b));
        let result = match operation {
            Operation::And => self.sets.and(a, b),
            Operation::Or => self.sets.or(a, b),
            Operation::Minus => self.sets.minus(a, b),
        };
        self.number(result)
    }

    fn overlap(&mut self, a: Set, b: Set) -> bool {
        self.sets.overlap(self.get(a), self.get(b))
    }

    fn pick(&mut self, set: Set) -> Set {
        let picked = self.sets.pick(self.get(set));
        self.number(picked)
    }

    fn satisfying(&mut self, guard: &Expr) -> Option<Set> {
        kindred_verify::satisfying(guard, &mut self.sets).map(|set| self.number(set))
    }

    fn with_feature(&mut self, feature: usize) -> Set {
        let having = self.sets.with_feature(feature);
        self.number(having)
    }

    fn reinterpret(&mut self, features: &[Set]) {
        let features: Vec<S::Set> = features.iter().map(|&set| self.get(set)).collect();
        self.sets = self.sets.reinterpreted(self.sets.all(), &features);
    }

    fn export(&self, set: Set) -> ProductSet {
        self.sets.export(self.get(set))
    }

    fn import(&mut self, set: &ProductSet) -> Set {
        let imported = self.sets.import(set);
        let within = self.sets.minus(self.sets.all(), imported);
        let within = self.sets.minus(self.sets.all(), within);
        self.number(within)
    }

    fn is_exhausted(&self) -> bool {
        self.sets.is_exhausted()
    }

    fn unfold(&mut self, model: &Model, settings: Settings, budget: &Budget) -> Result<Unfolded<Set>, Error> {
        let graph = kindred_verify::unfold(model, self.sets.clone(), settings, budget)??;
        let states = graph.states.into_iter().map(|UnfoldedState { reached, first_process, steps }| {
            let steps = steps.into_iter().map(|UnfoldedStep { target, products, action, shown }| UnfoldedStep {
                products: self.number(products),
                target,
                action,
                shown,
            });
            UnfoldedState { steps: steps.collect(), reached: self.number(reached), first_process }
        });
        Ok(Unfolded {
            states: states.collect(),
            initial: graph.initial.into_iter().map(|(state, products)| (state, self.number(products))).collect(),
            faulted: graph.faulted.map(|(problem, products)| (problem, self.number(products))),
            actions: graph.actions,
            long_steps: graph.long_steps,
        })
    }
}

pub struct Algebra {
    backend: Box<dyn Backend>,
    pub budget: Budget,
    ticks: u32,
}

struct Erase<'a>(&'a Budget);

impl SetTask for Erase<'_> {
    type Output = Algebra;

    fn run<S: Sets>(self, sets: S) -> Algebra {
        let known = [S::EMPTY, sets.all()].into_iter().collect();
        Algebra { backend: Box::new(Numbered { sets, known }), budget: self.0.clone(), ticks: 0 }
    }
}

impl Algebra {
    pub fn new(space: &Space, budget: &Budget) -> Self {
        space.run(Erase(budget))
    }

    /// Sets of pairs of a product and a tag, and the pairs in which each bit of the tag is on.
    /// The bits are mentioned after the first `features` of the space.
    pub fn tagged(space: &Space, features: usize, bits: usize, budget: &Budget) -> (Self, Vec<Set>) {
        let mut sets = space.run_tagged(bits, Erase(budget));
        let mut mentioned: Vec<Set> = (0..bits + features).map(|at| sets.backend.with_feature(at)).collect();
        mentioned.rotate_left(bits);
        sets.backend.reinterpret(&mentioned);
        (sets, mentioned.split_off(features))
    }

    #[inline]
    pub fn and(&mut self, a: Set, b: Set) -> Set {
        match (a.min(b), a.max(b)) {
            (Set::EMPTY, _) => Set::EMPTY,
            (low, high) if low == Set::ALL || low == high => high,
            _ => self.backend.apply(Operation::And, a, b),
        }
    }

    #[inline]
    pub fn or(&mut self, a: Set, b: Set) -> Set {
        match (a.min(b), a.max(b)) {
            (Set::ALL, _) => Set::ALL,
            (low, high) if low == Set::EMPTY || low == high => high,
            _ => self.backend.apply(Operation::Or, a, b),
        }
    }

    #[inline]
    pub fn minus(&mut self, a: Set, b: Set) -> Set {
        match (a, b) {
            (Set::EMPTY, _) | (_, Set::EMPTY) => a,
            _ if b == Set::ALL || a == b => Set::EMPTY,
            _ => self.backend.apply(Operation::Minus, a, b),
        }
    }

    #[inline]
    pub fn overlap(&mut self, a: Set, b: Set) -> bool {
        let low = a.min(b);
        !low.is_empty() && (low == Set::ALL || a == b || self.backend.overlap(a, b))
    }

    pub fn add(&mut self, to: &mut Set, more: Set) {
        *to = self.or(*to, more);
    }

    pub fn union(&mut self, sets: impl IntoIterator<Item = Set>) -> Set {
        sets.into_iter().fold(Set::EMPTY, |union, set| self.or(union, set))
    }

    /// One element of a set that is not empty.
    pub fn pick(&mut self, set: Set) -> Set {
        self.backend.pick(set)
    }

    /// There is none if the guard holds more than features.
    pub fn satisfying(&mut self, guard: &Option<Expr>) -> Option<Set> {
        guard.as_ref().map_or(Some(Set::ALL), |guard| self.backend.satisfying(guard))
    }

    pub fn export(&self, set: Set) -> ProductSet {
        self.backend.export(set)
    }

    /// Leaves out what is not in the space.
    pub fn import(&mut self, set: &ProductSet) -> Set {
        self.backend.import(set)
    }

    pub fn unfold(&mut self, model: &Model, settings: Settings) -> Result<Unfolded<Set>, Error> {
        self.backend.unfold(model, settings, &self.budget)
    }

    /// Whether the sets made so far mean anything.
    pub fn trust(&self) -> Result<(), Limit> {
        if self.backend.is_exhausted() { Err(Limit::Memory) } else { Ok(()) }
    }

    /// Looks at the budget now and then.
    #[inline]
    pub fn tick(&mut self) -> Result<(), Limit> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(16) { self.trust().and_then(|()| self.budget.check()) } else { Ok(()) }
    }
}
