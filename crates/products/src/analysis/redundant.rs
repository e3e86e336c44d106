//! Constraints that follow from the rest of the model.
//!
//! Each constraint gets a switch, and is tested with every other switch on. Halving the list turns each switch on
//! a logarithmic number of times and not once per test. The last constraint goes first, so of two that say the same
//! the later one is reported, and one that was reported stays off.

use std::ops::Range;

use kindred_source::{Budget, Limit};

use crate::work::{Meter, allowance};
use crate::{Cnf, Encoding, FeatureModel, Finder, Lit, Origin};

const DEFAULT_WORK: u64 = 2_000_000_000;

/// For each constraint, the ways to break it: the negation of each of its clauses.
pub(super) fn violations(model: &FeatureModel, encoding: &Encoding) -> Vec<Vec<Vec<Lit>>> {
    let mut violations = vec![Vec::new(); model.constraints().len()];
    for (clause, &origin) in encoding.cnf.clauses().zip(&encoding.origins) {
        if let Origin::Constraint(constraint) = origin {
            violations[constraint].push(clause.iter().map(|&lit| !lit).collect());
        }
    }
    violations
}

/// Adds to `found` as it goes, so a stop keeps what was proved.
pub(super) fn find(
    model: &FeatureModel,
    encoding: &Encoding,
    budget: &Budget,
    found: &mut Vec<usize>,
) -> Result<(), Limit> {
    let mut cnf = Cnf::new(encoding.cnf.var_count());
    let switches: Vec<Lit> = model.constraints().iter().map(|_| cnf.new_var().positive()).collect();
    if switches.is_empty() {
        return Ok(());
    }
    for (clause, &origin) in encoding.cnf.clauses().zip(&encoding.origins) {
        let off = if let Origin::Constraint(constraint) = origin { Some(!switches[constraint]) } else { None };
        cnf.add_clause(clause.iter().copied().chain(off));
    }
    let Some(mut finder) = Finder::new(&cnf, budget)? else { return Ok(()) };
    if !finder.find(&switches)? {
        return Ok(());
    }
    let mut search = Search {
        finder,
        violations: violations(model, encoding),
        switches: switches.into_iter().map(Some).collect(),
        meter: Meter::new(budget, allowance(budget, DEFAULT_WORK)),
        found,
    };
    search.test(0..model.constraints().len())
}

struct Search<'a> {
    finder: Finder<'a>,
    violations: Vec<Vec<Vec<Lit>>>,
    /// None for a constraint found redundant.
    switches: Vec<Option<Lit>>,
    meter: Meter<'a>,
    found: &'a mut Vec<usize>,
}

impl Search<'_> {
    /// Every switch outside `constraints` is on.
    fn test(&mut self, constraints: Range<usize>) -> Result<(), Limit> {
        if constraints.len() == 1 {
            for violation in &self.violations[constraints.start] {
                self.meter.check(self.finder.work())?;
                if self.finder.is_possible(violation)? {
                    return Ok(());
                }
            }
            self.switches[constraints.start] = None;
            self.found.push(constraints.start);
            return Ok(());
        }
        let middle = constraints.start.midpoint(constraints.end);
        let (first, second) = (constraints.start..middle, middle..constraints.end);
        for (on, tested) in [(first.clone(), second.clone()), (second, first)] {
            let mark = self.finder.mark();
            self.switches[on].iter().flatten().for_each(|&switch| self.finder.fix(switch));
            self.test(tested)?;
            self.finder.release_to(mark);
        }
        Ok(())
    }
}
