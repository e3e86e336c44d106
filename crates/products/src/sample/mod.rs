//! Samples of products: covering arrays, dissimilar products and uniform ones.
//!
//! A product is the value of each variable of the formula. The same seed gives the same sample.

mod coverage;
mod crowding;
mod greedy;
mod shrink;
mod similarity;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use dashu_int::UBig;
use dashu_int::ops::BitTest;
use fastrand::Rng;
use kindred_source::{Budget, Limit};

pub use coverage::{Coverage, coverage};
pub use crowding::Crowding;
pub use similarity::dissimilar;
use table::Table;

use crate::reduce::{Image, Reduced};
use crate::renumbering::Renumbering;
use crate::work::{Meter, allowance};
use crate::{Circuit, Cnf, Finder, Var};

/// The work after which a covering sample is given up, unless the budget has a time limit.
const DEFAULT_WORK: u64 = 60_000_000_000;
/// The share of a time limit that goes to the search. The rest is for checking and printing.
const SEARCH_SHARE: f64 = 0.95;

/// How many features are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Single = 1,
    Pairs = 2,
    Triples = 3,
}

/// Few products that between them have every possible combination of values of `strength` of the `features`.
///
/// The sample is made smaller for a fixed amount of work, times `effort`, or else until the budget's time limit.
/// It is not begun if the work allowed cannot make `fewest` products, a known lower bound.
pub fn covering(
    cnf: &Cnf,
    features: &[Var],
    strength: Strength,
    fewest: u64,
    effort: u64,
    seed: u64,
    budget: &Budget,
) -> Result<Vec<Vec<bool>>, Limit> {
    let Some(reduced) = Reduced::new(cnf, extent(features), budget)? else { return Ok(Vec::new()) };
    // Constant and equivalent features are covered for free. The others get the lowest numbers.
    let mut numbers = Renumbering::default();
    for feature in features {
        if let Image::Lit(lit) = reduced.image(feature.positive()) {
            numbers.local(lit);
        }
    }
    let targets = numbers.len();
    let locals: Vec<_> = reduced.cnf.vars().map(|var| numbers.local(var.positive())).collect();
    let mut local = Cnf::new(locals.len());
    reduced.cnf.clauses().for_each(|clause| numbers.add_clause(&mut local, clause.iter().copied()));
    let Some(mut finder) = Finder::new(&local, budget)? else { return Ok(Vec::new()) };

    let strength = match targets {
        0 | 1 => Strength::Single,
        2 => strength.min(Strength::Pairs),
        _ => strength,
    };
    let mut rng = Rng::with_seed(seed);
    let work = allowance(budget, DEFAULT_WORK);
    let mut table = Table::new(targets, strength, fewest, budget, work)?;
    greedy::cover(&mut table, &mut finder, &mut rng, budget, Meter::new(budget, work))?;
    let searching =
        budget.time_limit().map_or(budget.clone(), |time| budget.clone().with_time(time.mul_f64(SEARCH_SHARE)));
    let rows = shrink::shrink(table, &mut finder, rng, effort, &searching);
    let expand = |row: &table::Row| reduced.expand(&locals.iter().map(|&lit| row.has(lit)).collect::<Vec<_>>());
    Ok(rows.iter().map(expand).collect())
}

/// `size` different products, or all if there are fewer. Every such set is as likely as any other.
pub fn uniform(circuit: &Circuit, size: usize, seed: u64, budget: &Budget) -> Result<Vec<Vec<bool>>, Limit> {
    let mut rng = Rng::with_seed(seed);
    // Floyd's algorithm: one draw for each member, however full the set gets.
    let mut ranks = BTreeSet::new();
    let mut highest = circuit.count() - UBig::from(size).min(circuit.count().clone());
    while highest < *circuit.count() {
        budget.check()?;
        if !ranks.insert(random_up_to(&highest, &mut rng)) {
            ranks.insert(highest.clone());
        }
        highest += 1u8;
    }
    let mut products = Vec::new();
    for rank in &ranks {
        budget.check()?;
        products.extend(circuit.model(rank));
    }
    rng.shuffle(&mut products);
    Ok(products)
}

/// How many variables there are up to the last of `features`.
fn extent(features: &[Var]) -> usize {
    features.iter().map(|feature| feature.index() + 1).max().unwrap_or(0)
}

fn random_up_to(highest: &UBig, rng: &mut Rng) -> UBig {
    let bits = highest.bit_len();
    loop {
        let bytes: Vec<u8> = (0..bits.div_ceil(8)).map(|_| rng.u8(..)).collect();
        let number = UBig::from_le_bytes(&bytes) >> (8 * bytes.len() - bits);
        if number <= *highest {
            return number;
        }
    }
}
