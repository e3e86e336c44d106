//! The clauses of a formula by distribution, with no auxiliary variable.
//!
//! Subsumed clauses are dropped after every step. They do not change unit propagation, and real
//! constraints from Kconfig have hundreds of thousands of them.

use crate::cnf::is_tautology;
use crate::{Formula, Lit};

/// Each clause is sorted.
type Clauses = Vec<Vec<Lit>>;

/// Gives up once a step passes the limit of clauses, or the work that is allowed for so many.
pub(super) struct Distribution {
    max_clauses: usize,
    work_left: usize,
}

/// An at-most-one of so many members may be written pair by pair in any case.
pub(super) const PAIRWISE_MEMBERS: usize = 500;
const WORK_PER_CLAUSE: usize = 1024;

impl Distribution {
    pub(super) fn clauses(formula: &Formula, max_clauses: usize) -> Option<Clauses> {
        let work_left = (max_clauses + formula.size()) * WORK_PER_CLAUSE;
        Distribution { max_clauses, work_left }.of(formula, true)
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work_left = self.work_left.checked_sub(work)?;
        Some(())
    }

    /// The clauses that say that `formula` has `value`.
    fn of(&mut self, formula: &Formula, value: bool) -> Option<Clauses> {
        self.spend(16)?;
        match formula {
            Formula::Constant(constant) => Some(if *constant == value { Vec::new() } else { vec![Vec::new()] }),
            Formula::Var(var) => Some(vec![vec![var.lit(value)]]),
            Formula::Not(inner) => self.of(inner, !value),
            Formula::And(operands) | Formula::Or(operands) => {
                let parts = operands.iter().map(|operand| (operand, value));
                if matches!(formula, Formula::And(_)) == value { self.all(parts) } else { self.any(parts) }
            }
            Formula::Implies(pair) if value => self.any([(&pair[0], false), (&pair[1], true)]),
            Formula::Implies(pair) => self.all([(&pair[0], true), (&pair[1], false)]),
            Formula::Iff(pair) => {
                let mut clauses = self.any([(&pair[0], false), (&pair[1], value)])?;
                clauses.extend(self.any([(&pair[0], true), (&pair[1], !value)])?);
                Some(clauses)
            }
            Formula::AtMost(threshold) if value => {
                let pairwise = if threshold.is_at_most_one() { PAIRWISE_MEMBERS.pow(2) } else { 0 };
                let mut clauses = Vec::new();
                for set in threshold.forbidden_sets(pairwise.max(self.max_clauses * 8))? {
                    clauses.extend(self.any(set.iter().map(|&at| (&threshold.operands()[at], false)))?);
                }
                Some(clauses)
            }
            Formula::AtMost(threshold) => self.of(&threshold.negated(), true),
        }
    }

    fn all<'a>(&mut self, parts: impl IntoIterator<Item = (&'a Formula, bool)>) -> Option<Clauses> {
        let mut clauses = Vec::new();
        for (formula, value) in parts {
            clauses.extend(self.of(formula, value)?);
        }
        Some(clauses)
    }

    fn any<'a>(&mut self, parts: impl IntoIterator<Item = (&'a Formula, bool)>) -> Option<Clauses> {
        let mut common = Vec::new();
        let mut factors = Vec::new();
        for (formula, value) in parts {
            if let Some(lit) = formula.as_literal() {
                common.push(if value { lit } else { !lit });
                continue;
            }
            match self.of(formula, value)? {
                clauses if clauses.is_empty() => return Some(clauses),
                clauses if clauses.len() == 1 => common.extend(&clauses[0]),
                clauses => factors.push(clauses),
            }
        }
        self.spend(common.len())?;
        let mut product: Clauses = normalised(common).into_iter().collect();
        for (step, factor) in factors.iter().enumerate() {
            self.spend(product.len() * factor.len() * 16)?;
            let pairs = product.iter().flat_map(|left| factor.iter().map(move |right| [&left[..], right].concat()));
            product = pairs.filter_map(normalised).collect();
            if step > 0 {
                product = self.without_subsumed(product)?;
            }
        }
        Some(product)
    }

    fn without_subsumed(&mut self, mut clauses: Clauses) -> Option<Clauses> {
        clauses.sort_by_key(Vec::len);
        let mut kept: Clauses = Vec::new();
        let mut signatures: Vec<u64> = Vec::new();
        for clause in clauses {
            self.spend(kept.len() / 4 + clause.len())?;
            let signature = clause.iter().fold(0, |bits, lit| bits | 1 << (lit.index() % 64));
            let subsumes = |(bits, shorter): (&u64, &Vec<Lit>)| {
                bits & !signature == 0 && shorter.iter().all(|lit| clause.binary_search(lit).is_ok())
            };
            if !signatures.iter().zip(&kept).any(subsumes) {
                signatures.push(signature);
                kept.push(clause);
            }
        }
        (kept.len() <= self.max_clauses).then_some(kept)
    }
}

/// Sorts and merges the literals. A tautology is no clause.
fn normalised(mut clause: Vec<Lit>) -> Option<Vec<Lit>> {
    clause.sort_unstable();
    clause.dedup();
    (!is_tautology(&clause)).then_some(clause)
}
