//! Products that differ from each other as much as possible (after Henard et al., TSE 2014).
//!
//! Distance is the number of features on which two products differ. The sum of all distances is largest when the
//! products huddle at two opposite poles, so the search lowers the sum of their inverses, as if they repelled each
//! other. The result is ordered so that each product is the farthest from those before it.

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use kindred_source::{Budget, Limit};
use rustc_hash::FxHashSet;

use crate::finder::ask;
use crate::work::Meter;
use crate::{Cnf, Finder, Lit, Repair, Solver, Var};

const DEFAULT_WORK: u64 = 200_000_000;
/// The search ends after this many rounds over the sample, if not before.
const ROUNDS: usize = 40;

/// `size` different products, or all if there are fewer.
pub fn dissimilar(
    cnf: &Cnf,
    features: &[Var],
    size: usize,
    seed: u64,
    budget: &Budget,
) -> Result<Vec<Vec<bool>>, Limit> {
    let Some(mut finder) = Finder::new(cnf, budget)? else { return Ok(Vec::new()) };
    finder.fix_backbone(super::extent(features))?;
    let mut features = features.to_vec();
    features.retain(|&feature| finder.propagator().value(feature).is_none());
    let mut rng = Rng::with_seed(seed);
    let mut products = distinct_products(cnf, &mut finder, size, &mut rng, budget)?;
    let mut spread = Spread::new(cnf, &features, &products);
    let mut meter = Meter::new(budget, finder.work() + DEFAULT_WORK);
    'search: for _ in 0..ROUNDS {
        let mut improved = false;
        for (index, product) in products.iter_mut().enumerate() {
            let mut distances = spread.distances(index);
            rng.shuffle(&mut features);
            for feature in &features {
                if meter.check(finder.work() + spread.work).is_err() {
                    break 'search;
                }
                let other_value = feature.lit(!product[feature.index()]);
                if finder.repair(|lit| lit.holds(product), &[other_value]) == Repair::Done
                    && spread.try_flips(index, finder.flips(), &mut distances)
                {
                    finder.flips().iter().for_each(|lit| product[lit.var().index()] = lit.is_positive());
                    improved = true;
                }
            }
        }
        if !improved {
            break;
        }
    }
    Ok(spread.farthest_first(budget).into_iter().map(|index| std::mem::take(&mut products[index])).collect())
}

/// Random ones while they come easily, and then whatever the solver has left.
fn distinct_products(
    cnf: &Cnf,
    finder: &mut Finder,
    size: usize,
    rng: &mut Rng,
    budget: &Budget,
) -> Result<Vec<Vec<bool>>, Limit> {
    let mut products = Vec::new();
    let mut seen = FxHashSet::default();
    let mut vars: Vec<Var> = cnf.vars().collect();
    let mut repeats = 0;
    while products.len() < size && repeats <= 4 * products.len() {
        budget.check()?;
        rng.shuffle(&mut vars);
        for var in &vars {
            finder.find_nearby(&[var.lit(rng.bool())]);
        }
        if seen.insert(finder.model().to_vec()) {
            products.push(finder.model().to_vec());
        } else {
            repeats += 1;
        }
    }
    let mut solver = None;
    let mut blocked = 0;
    while products.len() < size {
        let solver = solver.get_or_insert_with(|| Solver::new(cnf, budget));
        for product in &products[blocked..] {
            solver.add_clause(cnf.vars().map(|var| var.lit(!product[var.index()])));
        }
        blocked = products.len();
        if !ask(solver, &[], budget)? {
            break;
        }
        products.push(solver.model());
    }
    Ok(products)
}

struct Spread {
    /// The variables that count towards distance.
    counted: FixedBitSet,
    /// By product: its true variables among those.
    rows: Vec<FixedBitSet>,
    work: u64,
}

impl Spread {
    fn new(cnf: &Cnf, features: &[Var], products: &[Vec<bool>]) -> Spread {
        let set = |is_in: &dyn Fn(usize) -> bool| {
            let mut set = FixedBitSet::with_capacity(cnf.var_count());
            set.extend(features.iter().map(|feature| feature.index()).filter(|&index| is_in(index)));
            set
        };
        let rows = products.iter().map(|product| set(&|index| product[index])).collect();
        Spread { counted: set(&|_| true), rows, work: 0 }
    }

    fn distances(&mut self, from: usize) -> Vec<usize> {
        self.work += (self.rows.len() * self.counted.len().div_ceil(64)) as u64;
        self.rows.iter().map(|row| row.symmetric_difference_count(&self.rows[from])).collect()
    }

    /// Makes the flips if they lower the repulsion, and bring the product onto no other.
    fn try_flips(&mut self, index: usize, flips: &[Lit], distances: &mut Vec<usize>) -> bool {
        let flips: Vec<Lit> = flips.iter().copied().filter(|lit| self.counted.contains(lit.var().index())).collect();
        self.work += (self.rows.len() * (4 + flips.len())) as u64;
        let moved = |(row, distance): (&FixedBitSet, &usize)| {
            let agreeing = flips.iter().filter(|lit| row.contains(lit.var().index()) == lit.is_positive()).count();
            distance + flips.len() - 2 * agreeing
        };
        let mut after: Vec<usize> = self.rows.iter().zip(distances.iter()).map(moved).collect();
        after[index] = 0;
        let repulsion = |distances: &[usize]| distances.iter().map(|&it| (1 << 40) / (it as u64 + 1)).sum::<u64>();
        let better = after.iter().filter(|&&it| it == 0).count() == 1 && repulsion(&after) < repulsion(distances);
        if better {
            flips.iter().for_each(|lit| self.rows[index].toggle(lit.var().index()));
            *distances = after;
        }
        better
    }

    /// This takes time quadratic in the sample, so past the allowance the rest keep their order.
    fn farthest_first(&mut self, budget: &Budget) -> Vec<usize> {
        let mut meter = Meter::new(budget, self.work + DEFAULT_WORK);
        let mut rest: Vec<(usize, usize)> = (0..self.rows.len()).map(|index| (index, usize::MAX)).collect();
        let mut order = Vec::new();
        while let Some(at) = (0..rest.len()).max_by_key(|&at| rest[at].1).filter(|_| meter.check(self.work).is_ok()) {
            let (next, _) = rest.swap_remove(at);
            let distances = self.distances(next);
            rest.iter_mut().for_each(|(index, nearest)| *nearest = distances[*index].min(*nearest));
            order.push(next);
        }
        order.extend(rest.into_iter().map(|(index, _)| index));
        order
    }
}
