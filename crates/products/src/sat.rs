//! An incremental SAT solver that obeys the budget. This is the only file that names `batsat`.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, SolverInterface, lbool};
use kindred_source::{Budget, Limit};

use crate::{Cnf, Lit, Var};

/// The budget is consulted once in this many decisions.
const DECISIONS_PER_CHECK: u32 = 128;

pub struct Solver {
    inner: batsat::Solver<Watchdog>,
    buffer: Vec<batsat::Lit>,
}

impl Solver {
    pub fn new(cnf: &Cnf, budget: &Budget) -> Solver {
        let watchdog = Watchdog {
            budget: budget.clone(),
            conflicts_left: u64::MAX,
            decisions: Cell::new(0),
            stopped: Cell::new(None),
        };
        let mut solver = Solver { inner: batsat::Solver::new(Default::default(), watchdog), buffer: Vec::new() };
        for _ in cnf.vars() {
            solver.new_var();
        }
        for clause in cnf.clauses() {
            solver.add_clause(clause.iter().copied());
        }
        solver
    }

    pub fn new_var(&mut self) -> Var {
        Var::new(self.inner.new_var_default().idx() as usize)
    }

    /// A variable that only propagation sets, which saves time. It reads as false while it is unset, so a clause
    /// may have at most one such variable positive.
    pub(crate) fn new_implied_var(&mut self) -> Var {
        Var::new(self.inner.new_var(lbool::UNDEF, false).idx() as usize)
    }

    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(clause.into_iter().map(to_batsat));
        self.inner.add_clause_reuse(&mut self.buffer);
    }

    /// The calls that follow may meet this many conflicts between them, and then end with [`Limit::Work`].
    pub fn allow_conflicts(&mut self, conflicts: u64) {
        self.inner.cb_mut().conflicts_left = conflicts;
    }

    /// Whether the clauses have a model in which the assumptions hold. An error means "unknown".
    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<bool, Limit> {
        self.buffer.clear();
        self.buffer.extend(assumptions.iter().copied().map(to_batsat));
        self.inner.cb().budget.check()?;
        self.inner.cb().stopped.set(None);
        match self.inner.solve_limited(&self.buffer) {
            answer if answer == lbool::TRUE => Ok(true),
            answer if answer == lbool::FALSE => Ok(false),
            _ => Err(self.inner.cb().stopped.get().unwrap_or(Limit::Work)),
        }
    }

    /// Whether `lit` is true in the model that the last call found.
    pub fn holds(&self, lit: Lit) -> bool {
        self.inner.value_lit(to_batsat(lit)) == lbool::TRUE
    }

    /// The value of each variable in the model that the last call found.
    pub fn model(&self) -> Vec<bool> {
        self.inner.get_model().iter().map(|&value| value == lbool::TRUE).collect()
    }

    /// Assumptions of the last call that together have no model. Not always a minimal set.
    pub fn core(&self) -> impl Iterator<Item = Lit> {
        self.inner.unsat_core().iter().map(|lit| Var::new(lit.var().idx() as usize).lit(!lit.sign()))
    }

    /// The literals propagated so far: a measure of work that is the same on every machine.
    pub fn work(&self) -> u64 {
        self.inner.num_propagations()
    }
}

fn to_batsat(lit: Lit) -> batsat::Lit {
    batsat::Lit::new(batsat::Var::unsafe_from_idx(lit.var().index() as u32), lit.is_positive())
}

struct Watchdog {
    budget: Budget,
    conflicts_left: u64,
    decisions: Cell<u32>,
    stopped: Cell<Option<Limit>>,
}

impl Callbacks for Watchdog {
    fn on_new_clause(&mut self, _: &[batsat::Lit], _: ClauseKind) {
        self.conflicts_left = self.conflicts_left.saturating_sub(1);
    }

    fn stop(&self) -> bool {
        self.decisions.set(self.decisions.get().wrapping_add(1));
        if self.conflicts_left == 0 {
            self.stopped.set(Some(Limit::Work));
        } else if self.decisions.get().is_multiple_of(DECISIONS_PER_CHECK) && self.stopped.get().is_none() {
            self.stopped.set(self.budget.check().err());
        }
        self.stopped.get().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_cnf::{models, pigeons, random_cnf, random_lits};

    #[test]
    fn models_and_cores_agree_with_the_truth_table() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let cnf = random_cnf(&mut rng, 8);
            let models = models(&cnf);
            let possible = |lits: &[Lit]| models.iter().any(|model| lits.iter().all(|lit| lit.holds(model)));
            let mut solver = Solver::new(&cnf, &Budget::default());
            for _ in 0..5 {
                let assumptions = random_lits(&mut rng, &cnf, 3);
                assert_eq!(solver.solve(&assumptions), Ok(possible(&assumptions)));
                if possible(&assumptions) {
                    assert!(cnf.holds(&solver.model()) && assumptions.iter().all(|&lit| solver.holds(lit)));
                } else {
                    let core: Vec<Lit> = solver.core().collect();
                    assert!(!possible(&core) && core.iter().all(|lit| assumptions.contains(lit)));
                }
            }
        }
    }

    #[test]
    fn a_search_cut_short_has_no_answer() {
        let mut solver = Solver::new(&pigeons(6), &Budget::default());
        solver.allow_conflicts(5);
        assert_eq!(solver.solve(&[]), Err(Limit::Work));
        solver.allow_conflicts(u64::MAX);
        assert_eq!(solver.solve(&[]), Ok(false));
    }
}
