//! A first covering array, one row at a time.
//!
//! A row starts from a needed tuple of the neediest literal, and takes on further literals in order of need while a
//! repair of its model succeeds. Impossible tuples are struck out when propagation shows them, or else when they
//! come up as a start.

use std::cmp::Reverse;

use fastrand::Rng;
use kindred_source::{Budget, Limit, Progress};

use super::table::{Cover, Line, Row, Table, Tuple};
use crate::work::Meter;
use crate::{Finder, Lit, Repair};

/// How many of its needed tuples are tried for a literal that adds nothing alone.
const TRIES: usize = 3;

pub(super) fn cover(
    table: &mut Table,
    finder: &mut Finder,
    rng: &mut Rng,
    budget: &Budget,
    meter: Meter,
) -> Result<(), Limit> {
    let nothing = Row::empty(finder.model().len());
    let mut greedy =
        Greedy { table, finder, meter, taken: nothing.clone(), refused: nothing.clone(), seen: 0, nothing };
    greedy.strike_out_by_propagation()?;
    let mut lits: Vec<(Lit, u64)> = greedy.table.lits().map(|lit| (lit, 0)).collect();
    loop {
        for (lit, need) in &mut lits {
            *need = greedy.table.need(*lit);
            greedy.check()?;
        }
        lits.retain(|&(_, need)| need > 0);
        rng.shuffle(&mut lits);
        lits.sort_by_key(|&(_, need)| Reverse(need));
        budget.report(Progress { unit: "products", done: greedy.table.rows.len() as u64, waiting: 0 });
        if !greedy.add_row(&lits)? {
            break;
        }
    }
    if table.rows.is_empty() {
        table.add_row(Row::of_model(finder.model()));
    }
    Ok(())
}

struct Greedy<'a, 'b> {
    table: &'a mut Table,
    finder: &'a mut Finder<'b>,
    meter: Meter<'a>,
    /// The literals that are true and false in the row under way, as of the first `seen` of the trail.
    taken: Row,
    refused: Row,
    seen: usize,
    nothing: Row,
}

impl Greedy<'_, '_> {
    fn check(&mut self) -> Result<(), Limit> {
        self.meter.check(self.table.work + self.finder.work())
    }

    fn needed_on(&mut self, line: Line) -> Vec<Tuple> {
        self.table.work += 16;
        self.table.needed_on(line, &self.nothing, false).collect()
    }

    fn strike_out_by_propagation(&mut self) -> Result<(), Limit> {
        let mut propagator = self.finder.propagator().clone();
        for lit in self.table.lits() {
            let possible = propagator.assume(lit);
            debug_assert!(possible);
            let mark = propagator.mark();
            for line in self.table.lines_ending_in(lit) {
                self.check()?;
                let struck = if propagator.assume(line.0[1]) {
                    self.refused.copy_from(&self.nothing);
                    propagator.trail().iter().for_each(|&known| self.refused.insert(!known));
                    let refuted = |tuple: &Tuple| tuple.iter().any(|&lit| propagator.is_false(lit));
                    self.table.needed_on(line, &self.refused, true).filter(refuted).collect()
                } else {
                    self.needed_on(line)
                };
                struck.into_iter().for_each(|tuple| self.table.set(tuple, Cover::Settled));
                propagator.undo_to(mark);
            }
            propagator.undo_to(0);
        }
        Ok(())
    }

    /// Returns false if nothing is needed any more.
    fn add_row(&mut self, lits: &[(Lit, u64)]) -> Result<bool, Limit> {
        if !self.start(lits)? {
            return Ok(false);
        }
        (self.taken, self.refused, self.seen) = (self.nothing.clone(), self.nothing.clone(), 0);
        for &(lit, _) in lits {
            self.check()?;
            for &known in &self.finder.propagator().trail()[self.seen..] {
                self.taken.insert(known);
                self.refused.insert(!known);
                self.seen += 1;
            }
            if self.finder.propagator().value(lit.var()).is_none() {
                self.decide(lit);
            }
        }
        self.table.add_row(Row::of_model(self.finder.model()));
        self.finder.release_to(0);
        Ok(true)
    }

    /// Fixes a needed tuple that some model has, and strikes out those before it.
    fn start(&mut self, lits: &[(Lit, u64)]) -> Result<bool, Limit> {
        for &(lit, _) in lits {
            for line in self.table.lines_with(lit) {
                let tuples = self.needed_on(line);
                let possible = !tuples.is_empty() && self.finder.find(&line.0)?;
                if possible {
                    line.0.iter().for_each(|&shared| self.finder.fix(shared));
                }
                for tuple in tuples {
                    self.check()?;
                    if possible && self.finder.find(&tuple)? {
                        tuple.iter().for_each(|&lit| self.finder.fix(lit));
                        return Ok(true);
                    }
                    self.table.set(tuple, Cover::Settled);
                    if let Some(&last) = tuple.iter().find(|lit| possible && !line.0.contains(lit)) {
                        self.finder.fix(!last);
                    }
                }
                self.finder.release_to(0);
            }
        }
        Ok(false)
    }

    fn decide(&mut self, lit: Lit) {
        let mut gains = [lit, !lit].map(|lit| (self.table.gain(lit, &self.taken), lit));
        gains.sort_by_key(|&(gain, _)| Reverse(gain));
        if gains.iter().any(|&(gain, lit)| gain > 0 && self.take(&[lit])) {
            return;
        }
        let lines = self.table.lines_with(lit).filter(|line| !self.refused.has(line.0[1]));
        let tuples: Vec<Tuple> =
            lines.flat_map(|line| self.table.needed_on(line, &self.refused, false)).take(TRIES).collect();
        tuples.iter().any(|tuple| self.take(tuple));
    }

    fn take(&mut self, lits: &[Lit]) -> bool {
        let done = self.finder.find_nearby(lits) == Repair::Done;
        if done {
            lits.iter().for_each(|&lit| self.finder.fix(lit));
        }
        done
    }
}
