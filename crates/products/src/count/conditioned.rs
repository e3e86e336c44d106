//! Many counts under assumptions from one circuit.
//!
//! What does not depend on the assumed variables is multiplied out once, so a count visits only the rest.

use dashu_int::UBig;
use kindred_source::Limit;
use rustc_hash::FxHashMap;

use super::Circuit;
use super::circuit::{Branch, Trace};
use crate::bdd::{Bdd, Bdds, Level};
use crate::reduce::{Image, Reduced};
use crate::{Formula, Lit, Var};

/// The part of a [`Circuit`] that depends on some variables.
pub struct ConditionedCounts<'a> {
    pub(super) reduced: Option<&'a Reduced>,
    /// By variable of the reduced formula.
    assumable: Vec<bool>,
    /// Sums of terms. Children come first and the root is last.
    pub(super) sums: Vec<Vec<Term>>,
}

pub(super) struct Term {
    pub factor: UBig,
    pub lits: Vec<Lit>,
    pub free: Vec<Var>,
    pub children: Vec<usize>,
}

impl Circuit {
    /// The number of models in which all of `assumed` hold. For many such counts, see [`Circuit::conditioned_on`].
    pub fn count_assuming(&self, assumed: &[Lit]) -> UBig {
        self.conditioned_on(assumed.iter().map(|lit| lit.var())).count_assuming(assumed)
    }

    /// Prepares counts under assumptions about `vars`.
    pub fn conditioned_on(&self, vars: impl IntoIterator<Item = Var>) -> ConditionedCounts<'_> {
        let mut counts = ConditionedCounts { reduced: None, assumable: Vec::new(), sums: Vec::new() };
        let Some((reduced, trace)) = &self.body else { return counts };
        counts.reduced = Some(reduced);
        counts.assumable = vec![false; reduced.cnf.var_count()];
        for var in vars {
            if let Image::Lit(lit) = reduced.image(var.positive()) {
                counts.assumable[lit.var().index()] = true;
            }
        }
        let mut sum_of: Vec<Option<usize>> = Vec::with_capacity(trace.decisions.len());
        for (index, decision) in trace.decisions.iter().enumerate() {
            let branches = || decision.branches.iter().filter(|branch| !branch.count.is_zero());
            // Both branches have the same variables, so one tells.
            let depends = branches().take(1).any(|branch| {
                let (lits, free, children) = trace.parts(branch);
                lits.iter().map(|lit| lit.var()).chain(free.iter().copied()).any(|var| counts.assumable[var.index()])
                    || children.iter().any(|&child| sum_of[child as usize].is_some())
            });
            sum_of.push(depends.then_some(counts.sums.len()));
            if depends || index == trace.root() {
                let sum = branches().map(|branch| counts.term(trace, branch, &sum_of)).collect();
                counts.sums.push(sum);
            }
        }
        counts
    }
}

impl ConditionedCounts<'_> {
    /// The number of models in which all of `assumed` hold.
    ///
    /// Panics if one is of a variable that this was not prepared for.
    pub fn count_assuming(&self, assumed: &[Lit]) -> UBig {
        let Some(reduced) = self.reduced else { return UBig::ZERO };
        let mut excluded = vec![false; 2 * self.assumable.len()];
        for &lit in assumed {
            match reduced.image(lit) {
                Image::Constant(true) => {}
                Image::Lit(lit) if !excluded[lit.index()] => {
                    assert!(self.assumable[lit.var().index()], "the counts were prepared for other variables");
                    excluded[(!lit).index()] = true;
                }
                _ => return UBig::ZERO,
            }
        }
        let is_open = |var: &&Var| !excluded[var.positive().index()] && !excluded[var.negative().index()];
        let mut counts: Vec<UBig> = Vec::with_capacity(self.sums.len());
        for sum in &self.sums {
            let mut total = UBig::ZERO;
            for term in sum.iter().filter(|term| !term.lits.iter().any(|lit| excluded[lit.index()])) {
                let product = term.children.iter().fold(UBig::ONE, |product, &child| product * &counts[child]);
                total += (product * &term.factor) << term.free.iter().filter(is_open).count();
            }
            counts.push(total);
        }
        counts.pop().unwrap_or_default()
    }

    /// Formulas over `vars`, those it was prepared for, that tie them to one representative for each
    /// variable of the circuit. With them comes the literal that each literal of the circuit stands for.
    fn representatives(reduced: &Reduced, vars: &[Var]) -> (Vec<Formula>, FxHashMap<Lit, Lit>) {
        let (mut ties, mut original) = (Vec::new(), FxHashMap::default());
        for &var in vars {
            match reduced.image(var.positive()) {
                Image::Constant(value) => ties.push(var.lit(value).into()),
                Image::Lit(lit) if let Some(&same) = original.get(&lit) => {
                    ties.push(Formula::from(same).iff(var.into()))
                }
                Image::Lit(lit) => original.extend([(lit, var.positive()), (!lit, var.negative())]),
            }
        }
        (ties, original)
    }

    /// `vars` in the order of a depth-first walk, which keeps each independent part together.
    pub(crate) fn walk(&self, vars: &[Var]) -> Vec<Var> {
        let mut rank: FxHashMap<Var, usize> = FxHashMap::default();
        let mut stack: Vec<usize> = self.sums.len().checked_sub(1).into_iter().collect();
        while let Some(sum) = stack.pop() {
            // Every branch has all the variables, and the one that settles fewest shows the most structure.
            let Some(term) = self.sums[sum].iter().min_by_key(|term| term.lits.len()) else { continue };
            for var in term.lits.iter().map(|lit| lit.var()).chain(term.free.iter().copied()) {
                rank.insert(var, rank.len());
            }
            stack.extend(&term.children);
        }
        let mut vars = vars.to_vec();
        vars.sort_by_key(|var| match self.reduced?.image(var.positive()) {
            Image::Lit(lit) => rank.get(&lit.var()),
            Image::Constant(_) => None,
        });
        vars
    }

    /// Factors whose conjunction is the values that models give to `vars`, those it was prepared for.
    pub(crate) fn projection(
        &self,
        vars: &[Var],
        bdds: &mut Bdds,
        level_of: &impl Fn(Var) -> Level,
    ) -> Result<Vec<Bdd>, Limit> {
        let Some(reduced) = self.reduced else { return Ok(vec![Bdd::FALSE]) };
        let (ties, original) = Self::representatives(reduced, vars);
        let mut sets: Vec<Bdd> = Vec::with_capacity(self.sums.len());
        for sum in &self.sums {
            let mut set = Bdd::FALSE;
            for term in sum {
                let lits = term.lits.iter().map(|lit| original[lit]);
                let cube = bdds.cube(&lits.map(|lit| (level_of(lit.var()), lit.is_positive())).collect::<Vec<_>>());
                let product = bdds.join(true, term.children.iter().map(|&child| sets[child]).chain([cube]).collect());
                set = bdds.or(set, product);
            }
            sets.push(set);
        }
        ties.iter().map(|tie| bdds.of_formula(tie, level_of)).chain(sets.pop().map(Ok)).collect()
    }

    fn term(&self, trace: &Trace, branch: &Branch, sum_of: &[Option<usize>]) -> Term {
        let (lits, all_free, children) = trace.parts(branch);
        let free: Vec<Var> = all_free.iter().copied().filter(|var| self.assumable[var.index()]).collect();
        let constant = children.iter().filter(|&&child| sum_of[child as usize].is_none());
        let factor: UBig = constant.map(|&child| &trace.decisions[child as usize].count).product();
        Term {
            factor: factor << (all_free.len() - free.len()),
            lits: lits.iter().copied().filter(|lit| self.assumable[lit.var().index()]).collect(),
            free,
            children: children.iter().filter_map(|&child| sum_of[child as usize]).collect(),
        }
    }
}
