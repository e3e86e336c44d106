//! Makes a covering array smaller by local search.
//!
//! Whenever the array covers everything, it is kept and its least useful row is dropped. Then, step by step, a tuple
//! that is missing goes into the row where that loses least, with the further flips that keep the row a product.
//! A tuple gains weight each time it is put back, which drives the search out of local optima.

use fastrand::Rng;
use kindred_source::{Budget, Limit, Progress};

use super::table::{Row, Table, Tuple};
use crate::work::{Meter, allowance};
use crate::{Finder, Lit, Repair, Var};

const DEFAULT_WORK: u64 = 400_000_000;
/// Without a time limit, the search also ends after this many steps for each literal that bring no smaller array.
const PATIENCE: u64 = 50;
/// In a larger array, a step looks only at rows that have part of the tuple, and repairs at most this many.
const ROWS_PER_STEP: usize = 64;
/// A row does not undo its last change for this many steps.
const TABU_STEPS: u64 = 3;
const WEIGHT_SLOTS: usize = 1 << 16;

/// Returns the smallest complete array that was reached, however the search ends.
pub(super) fn shrink(table: Table, finder: &mut Finder, mut rng: Rng, effort: u64, budget: &Budget) -> Vec<Row> {
    let mut best = table.rows.clone();
    let patience = allowance(budget, effort.saturating_mul(PATIENCE * table.lits().len() as u64));
    let work = allowance(budget, effort.saturating_mul(DEFAULT_WORK)).saturating_add(table.work + finder.work());
    let mut meter = Meter::new(budget, work);
    let weights = Weights { keys: table.lits().map(|_| rng.u32(..)).collect(), slots: vec![1; WEIGHT_SLOTS] };
    let history = vec![(0, Vec::new()); table.rows.len()];
    let mut search = Search { table, finder, rng, weights, history, step: TABU_STEPS, scratch: Row::default() };
    let mut improved_at = 0;
    while meter.check(search.table.work + search.finder.work()).is_ok() && search.step - improved_at <= patience {
        let mut lost = std::mem::take(&mut search.table.lost);
        search.table.work += 4 * lost.len() as u64;
        lost.retain(|&tuple| search.table.is_needed(tuple));
        search.table.lost = lost;
        if search.table.lost.is_empty() {
            best.clone_from(&search.table.rows);
            improved_at = search.step;
            budget.report(Progress { unit: "products", done: best.len() as u64, waiting: 0 });
            if best.len() <= search.table.fewest_rows() {
                break;
            }
            search.drop_a_row();
        } else if search.cover_a_tuple().is_err() {
            break;
        }
    }
    best
}

/// Tuples share slots by a hash that ignores their order. A collision only misleads the search a little.
struct Weights {
    keys: Vec<u32>,
    slots: Vec<u32>,
}

impl Weights {
    fn slot(&self, [a, b, c]: Tuple) -> usize {
        let key = |lit: Lit| self.keys[lit.index()];
        key(a).wrapping_add(key(b)).wrapping_add(if c == a { 0 } else { key(c) }) as usize % WEIGHT_SLOTS
    }

    fn of(&self, tuple: Tuple) -> u32 {
        self.slots[self.slot(tuple)]
    }

    fn raise(&mut self, tuple: Tuple) {
        let slot = self.slot(tuple);
        self.slots[slot] = self.slots[slot].saturating_add(1);
    }
}

struct Search<'a, 'b> {
    table: Table,
    finder: &'a mut Finder<'b>,
    rng: Rng,
    weights: Weights,
    /// By row: the step of its last change, and the literals that it made true.
    history: Vec<(u64, Vec<Lit>)>,
    step: u64,
    scratch: Row,
}

impl Search<'_, '_> {
    fn drop_a_row(&mut self) {
        let candidates = self.rng.choose_multiple(0..self.table.rows.len(), ROWS_PER_STEP);
        let mut least = (i64::MAX, 0);
        for index in candidates {
            self.scratch.copy_from(&self.table.rows[index]);
            let mut loss = 0;
            for lit in self.table.lits() {
                if self.scratch.has(lit) && loss < least.0 {
                    self.scratch.remove(lit);
                    loss += self.table.weigh(lit, &self.scratch, true, |_| 1);
                }
            }
            least = least.min((loss, index));
        }
        self.table.remove_row(least.1);
        self.history.swap_remove(least.1);
    }

    fn cover_a_tuple(&mut self) -> Result<(), Limit> {
        self.step += 1;
        let tuple = self.table.lost[self.rng.usize(..self.table.lost.len())];
        let wanted = self.table.distinct(&tuple);
        let (index, flips) = match self.best_move(wanted) {
            Some(found) => found,
            None => {
                if !self.finder.find(wanted)? {
                    return Ok(());
                }
                let index = self.rng.usize(..self.table.rows.len());
                let lits = self.finder.model().iter().enumerate().map(|(var, &value)| Var::new(var).lit(value));
                (index, lits.filter(|&lit| !self.table.rows[index].has(lit)).collect())
            }
        };
        self.weights.raise(tuple);
        self.table.flip(index, &flips);
        self.history[index] = (self.step, flips);
        Ok(())
    }

    fn best_move(&mut self, wanted: &[Lit]) -> Option<(usize, Vec<Lit>)> {
        let rows = self.table.rows.len();
        let first = self.rng.usize(..rows);
        let mut best: Option<(usize, Vec<Lit>)> = None;
        let mut best_cost = i64::MAX;
        let mut repairs = 0;
        let at_most_gained: i64 = self.table.lost.iter().map(|&tuple| i64::from(self.weights.of(tuple))).sum();
        for index in (first..rows).chain(0..first) {
            let row = &self.table.rows[index];
            self.table.work += 4;
            let missing = wanted.iter().filter(|&&lit| !row.has(lit)).count();
            if rows > ROWS_PER_STEP && missing > 1 && best.is_some() {
                continue;
            }
            let (changed_at, changed) = &self.history[index];
            let is_tabu = |flips: &[Lit]| {
                self.step - changed_at <= TABU_STEPS && flips.iter().any(|&lit| changed.contains(&!lit))
            };
            if self.finder.repair(|lit| row.has(lit), wanted) != Repair::Done {
                continue;
            }
            let penalty = if is_tabu(self.finder.flips()) { i64::MAX / 4 } else { 0 };
            if let Some(cost) = self.cost(index, best_cost.saturating_add(at_most_gained) - penalty)
                && cost + penalty < best_cost
            {
                (best_cost, best) = (cost + penalty, Some((index, self.finder.flips().to_vec())));
            }
            repairs += 1;
            if repairs == ROWS_PER_STEP {
                break;
            }
        }
        best
    }

    /// The weight lost less the weight gained by the finder's flips. `None` once the loss reaches `hopeless`.
    fn cost(&mut self, index: usize, hopeless: i64) -> Option<i64> {
        self.scratch.copy_from(&self.table.rows[index]);
        let mut cost = 0;
        for &lit in self.finder.flips() {
            self.scratch.remove(!lit);
            if self.table.is_target(lit) {
                cost += self.table.weigh(!lit, &self.scratch, true, |tuple| self.weights.of(tuple));
            }
            if cost >= hopeless {
                return None;
            }
        }
        for &lit in self.finder.flips() {
            if self.table.is_target(lit) {
                cost -= self.table.weigh(lit, &self.scratch, false, |tuple| self.weights.of(tuple));
            }
            self.scratch.insert(lit);
        }
        Some(cost)
    }
}
