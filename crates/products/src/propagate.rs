//! Unit propagation with reasons: implication lists for binary clauses, two watched literals for the rest.
//!
//! Nothing is learnt or strengthened, so it derives exactly what the clauses as given let a configurator derive.

use rustc_hash::FxHashSet;

use crate::cnf::is_tautology;
use crate::{Cnf, Lit, Var};

/// Searching a longer clause from its start each time would be quadratic.
const LONG_CLAUSE: usize = 32;
const ASSUMED: u32 = u32::MAX;

/// One step in a chain of propagation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inference {
    pub lit: Lit,
    /// The clause whose other literals were false, or `None` for an assumption.
    pub clause: Option<usize>,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: u32,
    /// Another literal of the clause: the only other one, if it is binary.
    other: Lit,
}

#[derive(Clone)]
pub struct Propagator {
    /// By literal.
    truth: Vec<bool>,
    /// By variable.
    reasons: Vec<u32>,
    trail: Vec<Lit>,
    /// By literal, the clauses to visit when it becomes true.
    binary: Vec<Vec<Watch>>,
    long: Vec<Vec<Watch>>,
    /// The clauses, each with its watched literals first.
    literals: Vec<Lit>,
    starts: Vec<u32>,
    /// By clause: where the last search for an open literal ended (after Gent, JAIR 2013).
    searched: Vec<u32>,
    conflict: Option<usize>,
    refuted: bool,
    work: u64,
}

impl Propagator {
    /// Propagates the unit clauses. See [`Propagator::is_refuted`].
    pub fn new(cnf: &Cnf) -> Propagator {
        let lits = 2 * cnf.var_count();
        let mut this = Propagator {
            truth: vec![false; lits],
            reasons: vec![ASSUMED; cnf.var_count()],
            trail: Vec::with_capacity(cnf.var_count()),
            binary: vec![Vec::new(); lits],
            long: vec![Vec::new(); lits],
            literals: Vec::with_capacity(cnf.literal_count()),
            starts: vec![0],
            searched: vec![2; cnf.clause_count()],
            conflict: None,
            refuted: false,
            work: 0,
        };
        for (index, clause) in cnf.clauses().enumerate() {
            this.literals.extend(clause);
            this.starts.push(this.literals.len() as u32);
            match *clause {
                [] => this.conflict = Some(index),
                [unit] if this.is_false(unit) => this.conflict = Some(index),
                [unit] if !this.is_true(unit) => this.assign(unit, index as u32),
                [a, b, ..] if !is_tautology(clause) => {
                    let lists = if clause.len() == 2 { &mut this.binary } else { &mut this.long };
                    lists[(!a).index()].push(Watch { clause: index as u32, other: b });
                    lists[(!b).index()].push(Watch { clause: index as u32, other: a });
                }
                _ => {}
            }
        }
        this.refuted = this.conflict.is_some() || !this.propagate(0);
        this
    }

    /// Whether the unit clauses alone lead to a conflict. If so, every assumption fails.
    pub fn is_refuted(&self) -> bool {
        self.refuted
    }

    pub fn is_true(&self, lit: Lit) -> bool {
        self.truth[lit.index()]
    }

    pub fn is_false(&self, lit: Lit) -> bool {
        self.is_true(!lit)
    }

    pub fn value(&self, var: Var) -> Option<bool> {
        let (positive, negative) = (self.is_true(var.positive()), self.is_true(var.negative()));
        (positive | negative).then_some(positive)
    }

    /// The true literals, in the order they were found.
    pub fn trail(&self) -> &[Lit] {
        &self.trail
    }

    /// A point to come back to with [`Propagator::undo_to`].
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Makes `lit` true and propagates. After a failure the state is kept for inspection, and must be undone.
    #[must_use]
    pub fn assume(&mut self, lit: Lit) -> bool {
        if self.refuted {
            return false;
        }
        self.conflict = None;
        if let Some(value) = self.value(lit.var()) {
            return value == lit.is_positive();
        }
        self.assign(lit, ASSUMED);
        self.propagate(self.trail.len() - 1)
    }

    /// Assumes all of `lits`, or leaves the state as it was.
    pub fn try_assume(&mut self, lits: &[Lit]) -> bool {
        let mark = self.mark();
        let consistent = !self.refuted && lits.iter().all(|&lit| self.assume(lit));
        if !consistent {
            self.undo_to(mark);
        }
        consistent
    }

    pub fn undo_to(&mut self, mark: usize) {
        for lit in self.trail.drain(mark..) {
            self.truth[lit.index()] = false;
        }
    }

    /// The clause that the last failure falsified, or `None` if the assumed literal was false already.
    pub fn conflict(&self) -> Option<usize> {
        self.conflict
    }

    /// The literals of a clause, in no fixed order.
    pub fn clause(&self, clause: usize) -> &[Lit] {
        &self.literals[self.starts[clause] as usize..self.starts[clause + 1] as usize]
    }

    /// The steps that gave these variables their values, each after the steps it rests on.
    pub fn chain(&self, vars: impl IntoIterator<Item = Var>) -> Vec<Inference> {
        let mut steps = Vec::new();
        let mut seen = FxHashSet::default();
        let mut stack: Vec<(Var, bool)> = vars.into_iter().map(|var| (var, false)).collect();
        while let Some((var, premises_done)) = stack.pop() {
            debug_assert!(self.value(var).is_some());
            let clause = Some(self.reasons[var.index()]).filter(|&reason| reason != ASSUMED).map(|it| it as usize);
            if premises_done {
                steps.push(Inference { lit: var.lit(self.is_true(var.positive())), clause });
            } else if seen.insert(var) {
                stack.push((var, true));
                stack.extend(clause.iter().flat_map(|&clause| self.clause(clause)).map(|lit| (lit.var(), false)));
            }
        }
        steps
    }

    /// The clauses visited so far: a measure of work that is the same on every machine.
    pub fn work(&self) -> u64 {
        self.work
    }

    fn assign(&mut self, lit: Lit, reason: u32) {
        self.truth[lit.index()] = true;
        self.reasons[lit.var().index()] = reason;
        self.trail.push(lit);
    }

    fn propagate(&mut self, mut next: usize) -> bool {
        while let Some(&lit) = self.trail.get(next) {
            next += 1;
            self.work += (1 + self.binary[lit.index()].len() + self.long[lit.index()].len()) as u64;
            for &Watch { clause, other } in &self.binary[lit.index()] {
                if self.truth[(!other).index()] {
                    self.conflict = Some(clause as usize);
                    return false;
                }
                if !self.truth[other.index()] {
                    self.truth[other.index()] = true;
                    self.reasons[other.var().index()] = clause;
                    self.trail.push(other);
                }
            }
            if !self.long[lit.index()].is_empty() && !self.visit_long_clauses(lit) {
                return false;
            }
        }
        true
    }

    fn visit_long_clauses(&mut self, lit: Lit) -> bool {
        let mut watches = std::mem::take(&mut self.long[lit.index()]);
        watches.retain_mut(|watch| {
            if self.truth[watch.other.index()] || self.conflict.is_some() {
                return true;
            }
            let index = watch.clause as usize;
            let clause = &mut self.literals[self.starts[index] as usize..self.starts[index + 1] as usize];
            if clause[0] == !lit {
                clause.swap(0, 1);
            }
            watch.other = clause[0];
            if self.truth[watch.other.index()] {
                return true;
            }
            let (is_long, is_open) = (clause.len() > LONG_CLAUSE, |&at: &usize| !self.truth[(!clause[at]).index()]);
            let first = if is_long { self.searched[index] as usize } else { 2 };
            if let Some(open) = (first..clause.len()).find(is_open).or_else(|| (2..first).find(is_open)) {
                if is_long {
                    self.searched[index] = open as u32;
                }
                clause.swap(1, open);
                self.long[(!clause[1]).index()].push(*watch);
                return false;
            }
            if self.is_false(watch.other) {
                self.conflict = Some(index);
            } else {
                self.assign(watch.other, watch.clause);
            }
            true
        });
        self.long[lit.index()] = watches;
        self.conflict.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_cnf::{propagated, random_cnf, random_lits};

    #[test]
    fn a_long_clause_gives_its_last_open_literal_in_any_order() {
        let (mut rng, mut cnf) = (fastrand::Rng::with_seed(1), Cnf::new(3 * LONG_CLAUSE));
        let mut lits: Vec<Lit> = cnf.vars().map(Var::positive).collect();
        cnf.add_clause(lits.iter().copied());
        let mut propagator = Propagator::new(&cnf);
        for _ in 0..200 {
            rng.shuffle(&mut lits);
            for &lit in &lits[1..] {
                assert!(propagator.value(lits[0].var()).is_none() && propagator.assume(!lit));
            }
            assert!(propagator.is_true(lits[0]));
            propagator.undo_to(0);
        }
    }

    #[test]
    fn it_derives_what_sweeping_derives_and_each_step_has_its_premises() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let cnf = random_cnf(&mut rng, 12);
            let mut propagator = Propagator::new(&cnf);
            let root = propagator.mark();
            for count in [0, 1, 2, 3, 2] {
                let assumed = random_lits(&mut rng, &cnf, count);
                let derived = propagator.try_assume(&assumed).then(|| {
                    let mut known = Vec::new();
                    for step in propagator.chain(propagator.trail().iter().rev().map(|lit| lit.var())) {
                        match step.clause {
                            Some(clause) => assert!(cnf[clause].iter().all(|&l| l == step.lit || known.contains(&!l))),
                            None => assert!(assumed.contains(&step.lit)),
                        }
                        known.push(step.lit);
                    }
                    known.sort();
                    known
                });
                assert_eq!(derived, propagated(&cnf, &assumed), "{cnf:?} {assumed:?}");
                propagator.undo_to(root);
            }
        }
    }
}
