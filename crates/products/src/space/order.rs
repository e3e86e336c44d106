//! The order of variables in decision diagrams, which decides their size.
//!
//! Features that the behaviour tests together should be close, and so should those that a rule
//! relates. The behaviour's own order serves the first; it gives way to the order of the tree or of
//! the counter's trace, or to one that follows the constraints, when it makes the set of valid
//! elements much larger.
//!
//! Later features lie nearer the root: a run that tests them in turn then adds one node on top of a
//! set, and does not rebuild it.

use kindred_source::{Budget, Limit};

use crate::bdd::{Bdds, Diagram, Level};
use crate::{FeatureModel, Var};

/// The steps for trying one order.
const TRIAL_WORK: u64 = 200_000;
/// An order is kept unless a later candidate makes the diagram this many times smaller.
const TOLERANCE: usize = 2;

#[derive(Clone)]
pub(super) struct Order {
    pub var_at: Vec<Var>,
    pub level_of: Vec<Level>,
}

impl Order {
    fn new(var_at: Vec<Var>) -> Order {
        let mut level_of = vec![0; var_at.len()];
        (0..).zip(&var_at).for_each(|(level, var)| level_of[var.index()] = level);
        Order { var_at, level_of }
    }

    pub fn of_tree(model: &FeatureModel) -> Order {
        Order::new(model.walk(true))
    }

    pub fn level(&self, var: Var) -> Level {
        self.level_of[var.index()]
    }

    pub fn var(&self, level: Level) -> Var {
        self.var_at[level as usize]
    }

    /// The levels of `vars`, each once and in order.
    pub fn levels(&self, vars: &[Var]) -> Vec<Level> {
        let mut levels: Vec<Level> = vars.iter().map(|&var| self.level(var)).collect();
        levels.sort_unstable();
        levels.dedup();
        levels
    }

    /// Puts `moved` in this sequence. Each takes along the other variables just above it.
    pub fn rearranged(&self, moved: &[Level]) -> Order {
        let mut sorted = moved.to_vec();
        sorted.sort_unstable();
        let run = |&level: &Level| {
            let previous = sorted[..sorted.partition_point(|&each| each < level)].last();
            previous.map_or(0, |previous| previous + 1)..=level
        };
        let rest = sorted.last().map_or(0, |last| last + 1)..self.var_at.len() as Level;
        Order::new(moved.iter().flat_map(run).chain(rest).map(|level| self.var(level)).collect())
    }

    /// The conjunction in `other` of factors that are in this order.
    fn conjoin(&self, factors: &[Diagram], other: &Order, work: u64, budget: &Budget) -> Result<Diagram, Limit> {
        Bdds::new(budget).attempt(work, |bdds| {
            let moved = factors.iter().map(|factor| bdds.import_moved(factor, |level| other.level(self.var(level))));
            let moved = moved.collect();
            let all = bdds.join(true, moved);
            Ok(bdds.export(all))
        })
    }

    /// Chooses an order for the conjunction of `factors`, which are in this order and over `mentioned` alone.
    pub fn choose(self, factors: &[Diagram], mentioned: &[Var], budget: &Budget) -> Result<(Order, Diagram), Limit> {
        let mut latest_first: Vec<Level> = mentioned.iter().map(|&var| self.level(var)).collect();
        let mut is_new = vec![true; self.var_at.len()];
        latest_first.retain(|&level| std::mem::take(&mut is_new[level as usize]));
        latest_first.reverse();
        let along_factors = || self.rearranged(&along_factors(factors, &latest_first, self.var_at.len()));
        let candidates: [&dyn Fn() -> Order; 3] =
            [&|| self.rearranged(&latest_first), &|| self.clone(), &along_factors];
        let mut best: Option<(Order, Diagram)> = None;
        for order in candidates.into_iter().map(|candidate| candidate()) {
            match self.conjoin(factors, &order, TRIAL_WORK, budget) {
                Ok(found) if best.as_ref().is_none_or(|(_, best)| found.size() * TOLERANCE < best.size()) => {
                    best = Some((order, found));
                }
                Ok(_) | Err(Limit::Work) => {}
                Err(limit) => return Err(limit),
            }
            if best.as_ref().is_some_and(|(_, best)| best.size() <= TOLERANCE * latest_first.len()) {
                break;
            }
        }
        if let Some(best) = best {
            return Ok(best);
        }
        // Every candidate is large. Which is least so is found by raising the work for all alike.
        for (work, candidate) in (1..20).flat_map(|round| candidates.map(|each| (TRIAL_WORK << (2 * round), each))) {
            let order = candidate();
            match self.conjoin(factors, &order, work, budget) {
                Err(Limit::Work) => {}
                found => return Ok((order, found?)),
            }
        }
        Err(Limit::Work)
    }
}

/// A depth-first walk from level to level through the factors that they share, the narrowest first.
fn along_factors(factors: &[Diagram], starts: &[Level], levels: usize) -> Vec<Level> {
    let mut supports: Vec<Vec<Level>> = factors.iter().map(Diagram::support).collect();
    supports.sort_by_key(Vec::len);
    let mut mentions = vec![Vec::new(); levels];
    for (factor, support) in supports.iter().enumerate() {
        support.iter().for_each(|&level| mentions[level as usize].push(factor));
    }
    let mut walk = Vec::new();
    let mut is_new = vec![true; levels];
    let mut stack: Vec<Level> = starts.iter().rev().copied().collect();
    while let Some(level) = stack.pop() {
        if std::mem::take(&mut is_new[level as usize]) {
            walk.push(level);
            // The neighbour with the fewest factors goes first, so that a hub does not lead the walk away.
            let mut next: Vec<(usize, usize, Level)> = Vec::new();
            for &factor in &mentions[level as usize] {
                let support = std::mem::take(&mut supports[factor]);
                next.extend(support.iter().map(|&other| (support.len(), mentions[other as usize].len(), other)));
            }
            next.sort_unstable();
            stack.extend(next.into_iter().rev().map(|(_, _, other)| other));
        }
    }
    walk
}
