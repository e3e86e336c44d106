//! Existential quantification of a conjunction by bucket elimination (Dechter, 1999).
//!
//! The diagram of the whole conjunction is never built. Only the factors that mention one variable
//! are joined to remove it, and the variable with the fewest neighbours goes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kindred_source::Limit;

use super::Order;
use crate::Formula;
use crate::bdd::{Bdd, Bdds, Level};

struct Buckets {
    /// A factor is taken out when it has been joined into another.
    factors: Vec<Option<(Bdd, Vec<Level>)>>,
    /// By level, the factors that mention it.
    mentions: Vec<Vec<usize>>,
    /// By level, the summed widths of those factors. There is none for a level that stays.
    cost: Vec<Option<usize>>,
    queue: BinaryHeap<Reverse<(usize, Reverse<Level>)>>,
}

/// One diagram for each conjunct.
pub(super) fn factors(bdds: &mut Bdds, formula: &Formula, order: &Order, found: &mut Vec<Bdd>) -> Result<(), Limit> {
    if let Formula::And(conjuncts) = formula {
        return conjuncts.iter().try_for_each(|conjunct| factors(bdds, conjunct, order, found));
    }
    found.push(bdds.of_formula(formula, &|var| order.level(var))?);
    Ok(())
}

/// Factors over `kept` alone, whose conjunction is that of `factors` with all other levels quantified.
pub(super) fn eliminate(bdds: &mut Bdds, factors: Vec<Bdd>, kept: &[Level], levels: usize) -> Result<Vec<Bdd>, Limit> {
    let mut buckets = Buckets {
        factors: Vec::new(),
        mentions: vec![Vec::new(); levels],
        cost: vec![Some(0); levels],
        queue: BinaryHeap::new(),
    };
    kept.iter().for_each(|&level| buckets.cost[level as usize] = None);
    factors.into_iter().for_each(|factor| buckets.add(bdds, factor));
    while let Some(Reverse((cost, Reverse(level)))) = buckets.queue.pop() {
        if buckets.cost[level as usize] != Some(cost) {
            continue;
        }
        buckets.cost[level as usize] = None;
        let bucket = std::mem::take(&mut buckets.mentions[level as usize]);
        let joined = bdds.join(true, bucket.into_iter().filter_map(|factor| buckets.take(factor)).collect());
        let rest = bdds.exists(joined, level..level + 1);
        bdds.check()?;
        if rest == Bdd::FALSE {
            return Ok(vec![rest]);
        }
        buckets.add(bdds, rest);
    }
    Ok(buckets.factors.into_iter().flatten().map(|(factor, _)| factor).collect())
}

impl Buckets {
    fn add(&mut self, bdds: &Bdds, factor: Bdd) {
        let support = bdds.export(factor).support();
        support.iter().for_each(|&level| self.mentions[level as usize].push(self.factors.len()));
        self.change_costs(&support, |cost| cost + support.len());
        self.factors.push(Some((factor, support)));
    }

    fn take(&mut self, factor: usize) -> Option<Bdd> {
        let (factor, support) = self.factors[factor].take()?;
        self.change_costs(&support, |cost| cost - support.len());
        Some(factor)
    }

    fn change_costs(&mut self, support: &[Level], change: impl Fn(usize) -> usize) {
        for &level in support {
            if let Some(cost) = &mut self.cost[level as usize] {
                *cost = change(*cost);
                self.queue.push(Reverse((*cost, Reverse(level))));
            }
        }
    }
}
