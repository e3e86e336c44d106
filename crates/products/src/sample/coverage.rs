//! Checks that a sample covers what it should, sharing nothing with the sampler but the solvers.
//!
//! It works on the formula as given. Each combination that no product of the sample has must be refuted, by
//! propagation or by the SAT solver. Shorter combinations go first, so that what they prove helps the longer ones.

use fixedbitset::FixedBitSet;
use kindred_source::{Budget, Limit};

use super::Strength;
use crate::finder::ask;
use crate::{Cnf, Lit, Propagator, Solver, Var};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The sample has every possible combination. There are this many.
    Complete(u64),
    /// Some product has this combination, and none of the sample does.
    Missing(Vec<Lit>),
}

/// `sample` must hold models of `cnf`.
pub fn coverage(
    cnf: &Cnf,
    features: &[Var],
    strength: Strength,
    sample: &[Vec<bool>],
    budget: &Budget,
) -> Result<Coverage, Limit> {
    let lits: Vec<Lit> = features.iter().flat_map(|feature| [feature.positive(), feature.negative()]).collect();
    let row = |product: &Vec<bool>| {
        let mut row = FixedBitSet::with_capacity(lits.len());
        row.extend((0..lits.len()).filter(|&at| lits[at].holds(product)));
        row
    };
    let rows: Vec<FixedBitSet> = sample.iter().map(row).collect();
    let mut check = Check {
        budget,
        cnf: cnf.clone(),
        propagator: Propagator::new(cnf),
        solver: None,
        lits: &lits,
        prefix: Vec::new(),
        covered: 0,
    };
    for length in 1..=strength as usize {
        check.covered = 0;
        check.propagator = Propagator::new(&check.cnf);
        if let Some(missing) = check.extend(&rows.iter().collect::<Vec<_>>(), 0, length)? {
            return Ok(Coverage::Missing(missing));
        }
    }
    Ok(Coverage::Complete(check.covered))
}

struct Check<'a> {
    budget: &'a Budget,
    /// The formula, and the negation of each combination that propagation alone did not refute.
    cnf: Cnf,
    /// Has assumed `prefix`.
    propagator: Propagator,
    solver: Option<Solver>,
    lits: &'a [Lit],
    prefix: Vec<Lit>,
    covered: u64,
}

impl Check<'_> {
    /// Extends the prefix, which `rows` have, by `more` literals from position `first` on. Returns a missing one.
    fn extend(&mut self, rows: &[&FixedBitSet], first: usize, more: usize) -> Result<Option<Vec<Lit>>, Limit> {
        self.budget.check()?;
        let mut seen = FixedBitSet::with_capacity(self.lits.len());
        rows.iter().for_each(|row| seen.union_with(row));
        let mark = self.propagator.mark();
        if more > 1 {
            for at in seen.ones().filter(|&at| at >= first) {
                let having: Vec<&FixedBitSet> = rows.iter().copied().filter(|row| row.contains(at)).collect();
                self.prefix.push(self.lits[at]);
                let consistent = self.propagator.assume(self.lits[at]);
                debug_assert!(consistent);
                if let Some(missing) = self.extend(&having, (at | 1) + 1, more - 1)? {
                    return Ok(Some(missing));
                }
                self.prefix.pop();
                self.propagator.undo_to(mark);
            }
            return Ok(None);
        }
        self.covered += seen.count_ones(first..) as u64;
        for lit in seen.zeroes().filter(|&at| at >= first).map(|at| self.lits[at]) {
            if self.propagator.is_false(lit) || self.propagator.is_refuted() {
                continue;
            }
            let before = self.propagator.mark();
            let survives = self.propagator.assume(lit);
            self.propagator.undo_to(before);
            let combination = [&self.prefix[..], &[lit]].concat();
            let solver = || Solver::new(&self.cnf, self.budget);
            if survives && ask(self.solver.get_or_insert_with(solver), &combination, self.budget)? {
                return Ok(Some(combination));
            }
            if combination.len() < Strength::Triples as usize {
                self.cnf.add_clause(combination.iter().map(|&lit| !lit));
            }
            self.propagator.try_assume(&[!lit]);
        }
        self.propagator.undo_to(mark);
        Ok(None)
    }
}
