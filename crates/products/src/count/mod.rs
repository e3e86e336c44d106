//! Exact model counting, by search with component caching (after Thurley's sharpSAT).
//!
//! The formula is reduced first, and variables are chosen with the help of a tree decomposition (after Korhonen
//! and Järvisalo, CP 2021). The trace of the search is a [`Circuit`], which answers further questions without search.

mod circuit;
mod components;
mod conditioned;
mod decomposition;
mod gates;
mod min_fill;
mod search;
mod sums;
mod within;

use dashu_int::UBig;
use kindred_source::{Budget, Limit, with_deep_stack};

pub use circuit::Circuit;
pub use conditioned::ConditionedCounts;
use gates::Gates;

use crate::Cnf;
use crate::reduce::Reduced;
use crate::work::allowance;

/// The work after which a count is given up, unless the budget has a time limit.
pub const DEFAULT_COUNT_WORK: u64 = 4_000_000_000;
/// A count that takes longer is worth a more careful order of decisions.
const FIRST_WORK: u64 = 120_000_000;

/// The search recurses once per decision. Up to this many fit any thread's stack.
const SHALLOW_VARS: usize = 1000;

/// The number of assignments to all variables that satisfy the formula.
pub fn count(cnf: &Cnf, budget: &Budget) -> Result<UBig, Limit> {
    Ok(Circuit::compile(cnf, budget)?.count().clone())
}

impl Circuit {
    pub fn compile(cnf: &Cnf, budget: &Budget) -> Result<Circuit, Limit> {
        Circuit::compile_within(cnf, budget, allowance(budget, DEFAULT_COUNT_WORK))
    }

    /// Gives up with [`Limit::Work`] after `work` steps, whatever the time limit.
    pub fn compile_within(cnf: &Cnf, budget: &Budget, work: u64) -> Result<Circuit, Limit> {
        let rest = (!cnf.wide_sums.is_empty()).then(|| sums::without_gates(cnf));
        let Some(reduced) = Reduced::new(rest.as_ref().unwrap_or(cnf), Gates::of(cnf).first, budget)? else {
            return Ok(Circuit::void(cnf.var_count()));
        };
        let run = || search::trace(cnf, &reduced, budget, FIRST_WORK, work);
        let trace = if reduced.cnf.var_count() <= SHALLOW_VARS { run() } else { with_deep_stack(run) }?;
        Ok(Circuit::new(cnf.var_count(), reduced, trace))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_cnf::{models, pigeons, random_cnf, random_lits};
    use crate::{FeatureModel, Formula, Lit, Var};

    #[test]
    fn every_answer_agrees_with_the_truth_table() {
        let (mut rng, budget) = (fastrand::Rng::with_seed(5), Budget::default());
        for round in 0..1500 {
            let cnf = random_cnf(&mut rng, if round % 10 == 0 { 14 } else { 9 });
            let mut expected = models(&cnf);
            let having = |lits: &[Lit]| UBig::from(expected.iter().filter(|m| lits.iter().all(|l| l.holds(m))).count());
            let circuit = Circuit::compile(&cnf, &budget).unwrap();
            assert_eq!(*circuit.count(), having(&[]), "{cnf:?}");
            let per_var: Vec<UBig> = cnf.vars().map(|var| having(&[var.positive()])).collect();
            assert_eq!(circuit.counts_per_var(&budget), Ok(per_var), "{cnf:?}");

            let lits = random_lits(&mut rng, &cnf, 4);
            let conditioned = circuit.conditioned_on(lits.iter().map(|lit| lit.var()));
            for assumed in (0..=4).map(|length| &lits[..length]) {
                assert_eq!(conditioned.count_assuming(assumed), having(assumed), "{cnf:?} {assumed:?}");
            }

            let mut listed: Vec<_> = circuit.models().collect();
            listed.sort();
            expected.sort();
            assert_eq!(listed, expected);
        }
    }

    #[test]
    fn starting_again_keeps_the_count() {
        let (mut rng, budget) = (fastrand::Rng::with_seed(10), Budget::default());
        for _ in 0..500 {
            let cnf = random_cnf(&mut rng, 12);
            let Some(reduced) = Reduced::new(&cnf, rng.usize(..12), &budget).unwrap() else { continue };
            let trace = search::trace(&cnf, &reduced, &budget, rng.u64(..2000), u64::MAX).unwrap();
            let listed: Vec<_> = Circuit::new(cnf.var_count(), reduced, trace).models().collect();
            assert!(listed.len() == models(&cnf).len() && listed.iter().all(|model| cnf.holds(model)));
        }
    }

    #[test]
    fn a_long_chain_and_a_wide_alternative_are_counted() {
        let budget = Budget::default();
        let mut chain = Cnf::new(3000);
        (1..3000).for_each(|var| chain.add_clause([Var::new(var).negative(), Var::new(var - 1).positive()]));
        assert_eq!(count(&chain, &budget), Ok(UBig::from(3001u32)));

        let mut group = Cnf::new(300);
        for member in group.vars() {
            (0..member.index()).for_each(|other| group.add_clause([member.negative(), Var::new(other).negative()]));
        }
        assert_eq!(count(&group, &budget), Ok(UBig::from(301u32)));
    }

    #[test]
    fn a_wide_cardinality_gives_a_sum_of_binomials() {
        let model = FeatureModel::free((0..48).map(|at| format!("F{at}")));
        let members = || model.feature_vars().map(Formula::from);
        let bounds = Formula::and([Formula::at_least(23, members()), Formula::at_most(24, members())]);
        let (mut cnf, budget) = (model.encode(Some(&bounds)).unwrap().cnf, Budget::default());
        // As when the clauses come from a DIMACS file.
        cnf.wide_sums.clear();
        let reduced = Reduced::new(&cnf, 48, &budget).unwrap().unwrap();
        let trace = search::trace(&cnf, &reduced, &budget, 0, FIRST_WORK).unwrap();
        let choose = |members: u64| (0..members).fold(1, |ways, taken| ways * (48 - taken) / (taken + 1));
        assert_eq!(trace.decisions[trace.root()].count, UBig::from(choose(23) + choose(24)));
    }

    #[test]
    fn a_count_cut_short_gives_no_number() {
        let mut seats = Cnf::new(pigeons(7).var_count());
        pigeons(7).clauses().skip(1).for_each(|clause| seats.add_clause(clause.iter().copied()));
        assert_eq!(count(&seats, &Budget::default()), Ok(UBig::from(5040u32)));
        assert_eq!(Circuit::compile_within(&seats, &Budget::default(), 100).err(), Some(Limit::Work));
    }
}
