//! The trace of a count, a decision-DNNF, and the questions that one pass over it answers.

use std::ops::Range;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem};
use kindred_source::{Budget, Limit};

use crate::reduce::{Image, Reduced};
use crate::{Lit, Var};

/// A conjunction of parts that share no variable: literals, free variables and decisions.
#[derive(Clone, Debug, Default)]
pub(super) struct Branch {
    pub lits: Range<u32>,
    pub free: Range<u32>,
    pub children: Range<u32>,
    pub count: UBig,
}

/// Two branches over the same variables that disagree on one of them. A branch without models has no parts.
#[derive(Clone, Debug)]
pub(super) struct Decision {
    pub branches: [Branch; 2],
    pub count: UBig,
}

/// Children come before their parents, and the root is the last decision.
#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    pub decisions: Vec<Decision>,
    pub lits: Vec<Lit>,
    pub free: Vec<Var>,
    pub children: Vec<u32>,
}

impl Trace {
    pub fn parts(&self, branch: &Branch) -> (&[Lit], &[Var], &[u32]) {
        (part(&self.lits, &branch.lits), part(&self.free, &branch.free), part(&self.children, &branch.children))
    }

    pub fn root(&self) -> usize {
        self.decisions.len() - 1
    }
}

fn part<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

/// All the models of a formula, in a form that can be counted, listed and sampled.
#[derive(Clone, Debug)]
pub struct Circuit {
    var_count: usize,
    count: UBig,
    /// `None` if there is no model.
    pub(super) body: Option<(Reduced, Trace)>,
}

impl Circuit {
    pub(super) fn new(var_count: usize, reduced: Reduced, trace: Trace) -> Circuit {
        Circuit { var_count, count: trace.decisions[trace.root()].count.clone(), body: Some((reduced, trace)) }
    }

    pub(super) fn void(var_count: usize) -> Circuit {
        Circuit { var_count, count: UBig::ZERO, body: None }
    }

    pub fn count(&self) -> &UBig {
        &self.count
    }

    /// For each variable, the number of models in which it is true.
    pub fn counts_per_var(&self, budget: &Budget) -> Result<Vec<UBig>, Limit> {
        let Some((reduced, trace)) = &self.body else { return Ok(vec![UBig::ZERO; self.var_count]) };
        let mut counts = vec![UBig::ZERO; reduced.cnf.var_count()];
        // The number of models of the whole formula that pass through each decision.
        let mut through = vec![UBig::ZERO; trace.decisions.len()];
        through[trace.root()] = self.count.clone();
        for (index, decision) in trace.decisions.iter().enumerate().rev() {
            let here = std::mem::take(&mut through[index]);
            if here.is_zero() {
                continue;
            }
            budget.check()?;
            let contexts = here / &decision.count;
            for branch in &decision.branches {
                let models = &contexts * &branch.count;
                let (lits, free, children) = trace.parts(branch);
                lits.iter().filter(|lit| lit.is_positive()).for_each(|lit| counts[lit.var().index()] += &models);
                free.iter().for_each(|var| counts[var.index()] += &models >> 1);
                children.iter().for_each(|&child| through[child as usize] += &models);
            }
        }
        let of_original = |var: Var| match reduced.image(var.positive()) {
            Image::Constant(true) => self.count.clone(),
            Image::Constant(false) => UBig::ZERO,
            Image::Lit(lit) if lit.is_positive() => counts[lit.var().index()].clone(),
            Image::Lit(lit) => &self.count - &counts[lit.var().index()],
        };
        Ok(reduced.original_vars().map(of_original).collect())
    }

    /// The model at position `rank` in a fixed order, if there are that many. A uniform rank gives a uniform model.
    pub fn model(&self, rank: &UBig) -> Option<Vec<bool>> {
        let (reduced, trace) = self.body.as_ref().filter(|_| *rank < self.count)?;
        let mut values = vec![false; reduced.cnf.var_count()];
        let mut pending = vec![(trace.root(), rank.clone())];
        while let Some((decision, rank)) = pending.pop() {
            let [first, second] = &trace.decisions[decision].branches;
            let (branch, mut rank) = if rank < first.count { (first, rank) } else { (second, rank - &first.count) };
            let (lits, free, children) = trace.parts(branch);
            lits.iter().for_each(|lit| values[lit.var().index()] = lit.is_positive());
            free.iter().enumerate().for_each(|(bit, var)| values[var.index()] = rank.bit(bit));
            rank >>= free.len();
            for &child in children {
                let (rest, digit) = rank.div_rem(&trace.decisions[child as usize].count);
                pending.push((child as usize, digit));
                rank = rest;
            }
        }
        Some(reduced.expand(&values))
    }

    /// Every model once, as the value of each variable.
    pub fn models(&self) -> impl Iterator<Item = Vec<bool>> {
        (0u64..).map_while(|rank| self.model(&rank.into()))
    }
}
