//! Finds a model that has some wanted literals by repairing a model already at hand.
//!
//! Feature models are large and loosely constrained: a SAT call assigns every variable, while a repair touches
//! only those that must change. The solver is built when a repair first gets stuck.

use fastrand::Rng;
use kindred_source::{Budget, Limit};

use crate::{Cnf, Lit, Propagator, Solver};

/// Without a time limit, one SAT question is given up after this many conflicts.
const CONFLICTS_PER_QUESTION: u64 = 1_000_000;
/// How often a repair starts over before it is stuck.
const ATTEMPTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    Done,
    /// No model has the wanted literals.
    Impossible,
    Stuck,
}

/// Invariant: `model` satisfies the clauses and everything that is fixed.
pub struct Finder<'a> {
    cnf: &'a Cnf,
    budget: &'a Budget,
    propagator: Propagator,
    /// By literal, the clauses of three or more literals that hold it.
    occurrences: Vec<Vec<u32>>,
    solver: Option<Solver>,
    /// Each with the propagator's mark from before it.
    fixed: Vec<(Lit, usize)>,
    model: Vec<bool>,
    flips: Vec<Lit>,
    rng: Rng,
    clauses_read: u64,
}

impl<'a> Finder<'a> {
    /// `None` if the clauses have no model.
    pub fn new(cnf: &'a Cnf, budget: &'a Budget) -> Result<Option<Finder<'a>>, Limit> {
        let mut occurrences = vec![Vec::new(); 2 * cnf.var_count()];
        for (index, clause) in cnf.clauses().enumerate().filter(|(_, clause)| clause.len() > 2) {
            clause.iter().for_each(|lit| occurrences[lit.index()].push(index as u32));
        }
        let mut finder = Finder {
            cnf,
            budget,
            propagator: Propagator::new(cnf),
            occurrences,
            solver: None,
            fixed: Vec::new(),
            model: vec![false; cnf.var_count()],
            flips: Vec::new(),
            rng: Rng::with_seed(0),
            clauses_read: 0,
        };
        let satisfiable = !finder.propagator.is_refuted() && (finder.descend() || finder.solve(&[])?);
        Ok(satisfiable.then_some(finder))
    }

    pub fn model(&self) -> &[bool] {
        &self.model
    }

    /// The state after propagating what is fixed.
    pub fn propagator(&self) -> &Propagator {
        &self.propagator
    }

    /// The literals that the last successful search or repair made true.
    pub fn flips(&self) -> &[Lit] {
        &self.flips
    }

    pub fn work(&self) -> u64 {
        self.clauses_read + self.propagator.work() + 8 * self.solver.as_ref().map_or(0, Solver::work)
    }

    /// Whether some model has `wanted` and what is fixed. If so, it becomes the model at hand.
    pub fn find(&mut self, wanted: &[Lit]) -> Result<bool, Limit> {
        match self.find_nearby(wanted) {
            Repair::Done => Ok(true),
            Repair::Impossible => Ok(false),
            Repair::Stuck => self.solve(wanted),
        }
    }

    /// As [`Finder::find`], but the model at hand stays.
    pub fn is_possible(&mut self, wanted: &[Lit]) -> Result<bool, Limit> {
        let model = std::mem::take(&mut self.model);
        let outcome = self.repair(|lit| lit.holds(&model), wanted);
        self.model = model;
        if outcome == Repair::Stuck { self.ask_solver(wanted) } else { Ok(outcome == Repair::Done) }
    }

    /// As [`Finder::find`], without the solver.
    pub fn find_nearby(&mut self, wanted: &[Lit]) -> Repair {
        let model = std::mem::take(&mut self.model);
        let outcome = self.repair(|lit| lit.holds(&model), wanted);
        self.model = model;
        if outcome == Repair::Done {
            self.flips.iter().for_each(|lit| self.model[lit.var().index()] = lit.is_positive());
        }
        outcome
    }

    /// Looks for flips that give `wanted` to any model that agrees with what is fixed.
    pub fn repair(&mut self, in_model: impl Fn(Lit) -> bool, wanted: &[Lit]) -> Repair {
        let mark = self.propagator.mark();
        if !self.propagator.try_assume(wanted) {
            return Repair::Impossible;
        }
        let propagated = self.propagator.mark();
        // The clauses that earlier attempts got stuck on are satisfied first, the latest before the others.
        let mut urgent: Vec<u32> = Vec::new();
        let mut outcome = Repair::Stuck;
        for _ in 0..ATTEMPTS {
            self.propagator.undo_to(propagated);
            let stuck = match urgent.iter().rev().position(|&clause| !self.satisfy(clause, &in_model)) {
                Some(0) => {
                    outcome = Repair::Impossible;
                    break;
                }
                Some(position) => Some(urgent.remove(urgent.len() - 1 - position)),
                None => self.mend(mark, &in_model),
            };
            let Some(clause) = stuck else {
                outcome = Repair::Done;
                break;
            };
            urgent.push(clause);
        }
        self.propagator.undo_to(mark);
        outcome
    }

    /// Satisfies the clauses that the flips from `next` on in the trail have broken. Returns one that it cannot.
    fn mend(&mut self, mut next: usize, in_model: &impl Fn(Lit) -> bool) -> Option<u32> {
        self.flips.clear();
        while let Some(&lit) = self.propagator.trail().get(next) {
            next += 1;
            if in_model(lit) {
                continue;
            }
            self.flips.push(lit);
            for at in 0..self.occurrences[(!lit).index()].len() {
                let index = self.occurrences[(!lit).index()][at];
                let clause = &self.cnf[index as usize];
                self.clauses_read += clause.len() as u64;
                let holds =
                    |&lit: &Lit| self.propagator.is_true(lit) || (!self.propagator.is_false(lit) && in_model(lit));
                if !clause.iter().any(holds) && !self.satisfy(index, in_model) {
                    return Some(index);
                }
            }
        }
        None
    }

    /// Assumes some literal of the clause, by preference one that needs no flip.
    fn satisfy(&mut self, clause: u32, in_model: &impl Fn(Lit) -> bool) -> bool {
        let clause = &self.cnf[clause as usize];
        let (back, front) = clause.split_at(self.rng.usize(..clause.len()));
        let lits = |kept: bool| front.iter().chain(back).filter(move |&&lit| in_model(lit) == kept);
        clause.iter().any(|&lit| self.propagator.is_true(lit))
            || lits(true).chain(lits(false)).any(|&lit| self.propagator.try_assume(&[lit]))
    }

    /// Keeps a literal of the model at hand in all later models.
    pub fn fix(&mut self, lit: Lit) {
        debug_assert!(lit.holds(&self.model));
        if !self.propagator.is_true(lit) {
            self.fixed.push((lit, self.propagator.mark()));
            let consistent = self.propagator.assume(lit);
            debug_assert!(consistent);
        }
    }

    /// A point to come back to with [`Finder::release_to`].
    pub fn mark(&self) -> usize {
        self.fixed.len()
    }

    pub fn release_to(&mut self, mark: usize) {
        if let Some((_, trail_mark)) = self.fixed.drain(mark..).next() {
            self.propagator.undo_to(trail_mark);
        }
    }

    /// Fixes the backbone, the literals common to all models that have what is fixed, and returns it.
    ///
    /// It is whole for the first `examined` variables. Of the others it has what propagation gives.
    pub fn fix_backbone(&mut self, examined: usize) -> Result<Vec<Lit>, Limit> {
        let mut varies = vec![false; self.cnf.var_count()];
        for var in self.cnf.vars().take(examined) {
            if var.index() % 64 == 63 {
                self.budget.check()?;
            }
            if varies[var.index()] || self.propagator.value(var).is_some() {
                continue;
            }
            let current = var.lit(self.model[var.index()]);
            if self.find(&[!current])? {
                self.flips.iter().for_each(|lit| varies[lit.var().index()] = true);
            } else {
                self.fix(current);
            }
        }
        Ok(self.propagator.trail().to_vec())
    }

    /// One pass without backtracking, which is enough for most feature models.
    fn descend(&mut self) -> bool {
        let mark = self.propagator.mark();
        let complete = self.cnf.vars().all(|var| {
            self.model[var.index()] = !self.propagator.try_assume(&[var.negative()]);
            self.propagator.try_assume(&[var.lit(self.model[var.index()])])
        });
        self.propagator.undo_to(mark);
        complete
    }

    fn ask_solver(&mut self, wanted: &[Lit]) -> Result<bool, Limit> {
        let solver = self.solver.get_or_insert_with(|| Solver::new(self.cnf, self.budget));
        let assumptions: Vec<Lit> = self.fixed.iter().map(|&(lit, _)| lit).chain(wanted.iter().copied()).collect();
        ask(solver, &assumptions, self.budget)
    }

    fn solve(&mut self, wanted: &[Lit]) -> Result<bool, Limit> {
        let found = self.ask_solver(wanted)?;
        if let Some(model) = self.solver.as_ref().filter(|_| found).map(Solver::model) {
            self.flips.clear();
            self.flips.extend(self.cnf.vars().map(|var| var.lit(model[var.index()])).filter(|l| !l.holds(&self.model)));
            self.model = model;
        }
        Ok(found)
    }
}

/// One SAT question, which ends even when the budget sets no time limit.
pub(crate) fn ask(solver: &mut Solver, assumptions: &[Lit], budget: &Budget) -> Result<bool, Limit> {
    solver.allow_conflicts(if budget.time_limit().is_some() { u64::MAX } else { CONFLICTS_PER_QUESTION });
    solver.solve(assumptions)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_cnf::{models, random_cnf, random_lits};

    #[test]
    fn models_and_backbones_agree_with_the_truth_table() {
        let (mut rng, budget) = (Rng::with_seed(3), Budget::default());
        for _ in 0..2000 {
            let cnf = random_cnf(&mut rng, 9);
            let mut models = models(&cnf);
            let finder = Finder::new(&cnf, &budget).unwrap();
            assert_eq!(finder.is_none(), models.is_empty());
            let Some(mut finder) = finder else { continue };
            for _ in 0..4 {
                let wanted = random_lits(&mut rng, &cnf, 2);
                let possible = models.iter().any(|model| wanted.iter().all(|lit| lit.holds(model)));
                assert_eq!(finder.find(&wanted), Ok(possible));
                assert!(models.iter().any(|model| model == finder.model()));
                if possible {
                    assert!(wanted.iter().all(|lit| lit.holds(finder.model())));
                    finder.fix(wanted[0]);
                    models.retain(|model| wanted[0].holds(model));
                }
                let mark = finder.mark();
                let mut backbone = finder.fix_backbone(cnf.var_count()).unwrap();
                finder.release_to(mark);
                backbone.sort();
                let common =
                    (0..2 * cnf.var_count()).map(Lit::from_index).filter(|l| models.iter().all(|m| l.holds(m)));
                assert_eq!(backbone, common.collect::<Vec<_>>());
            }
        }
    }
}
