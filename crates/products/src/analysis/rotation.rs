//! Model rotation (after Marques-Silva and Lynce, SAT 2011), which spares most questions about a chain of rules.
//!
//! A member of a contradictory set is needed if some assignment breaks only it. Flipping one variable of such an
//! assignment often gives one that breaks only another member.

use crate::{Cnf, Lit, Var};

/// The first variables of the clauses are switches, one for each member, and occur only negated.
pub(super) struct Rotation<'a> {
    cnf: &'a Cnf,
    /// By literal, the clauses that hold it.
    occurrences: Vec<Vec<usize>>,
    /// By switch.
    is_needed: Vec<bool>,
}

impl<'a> Rotation<'a> {
    pub fn new(cnf: &'a Cnf, switches: usize) -> Self {
        let mut occurrences = vec![Vec::new(); 2 * cnf.var_count()];
        for (index, clause) in cnf.clauses().enumerate() {
            clause.iter().for_each(|lit| occurrences[lit.index()].push(index));
        }
        Self { cnf, occurrences, is_needed: vec![false; switches] }
    }

    pub fn is_needed(&self, switch: Lit) -> bool {
        self.is_needed[switch.var().index()]
    }

    /// `model` satisfies the clauses with the `others` on, and there is none with `needed` on as well.
    pub fn follow(&mut self, mut model: Vec<bool>, needed: Lit, others: &[Lit]) {
        model[..self.is_needed.len()].fill(false);
        others.iter().chain([&needed]).for_each(|switch| model[switch.var().index()] = true);
        let mut next = Some((needed.var(), self.broken(&self.occurrences[(!needed).index()], &model)));
        while let Some((switch, broken)) = next {
            self.is_needed[switch.index()] = true;
            let mut flips = broken.iter().take(1).flat_map(|&clause| &self.cnf[clause]);
            next = flips.find_map(|&lit| self.flip(lit, &broken, &mut model));
        }
    }

    fn broken(&self, clauses: &[usize], model: &[bool]) -> Vec<usize> {
        clauses.iter().copied().filter(|&clause| !self.cnf[clause].iter().any(|lit| lit.holds(model))).collect()
    }

    fn is_switch(&self, var: Var) -> bool {
        var.index() < self.is_needed.len()
    }

    /// Makes the literal true if that breaks just one member, not yet known to be needed. Gives it and its clauses.
    fn flip(&self, lit: Lit, broken: &[usize], model: &mut [bool]) -> Option<(Var, Vec<usize>)> {
        if self.is_switch(lit.var()) || !broken.iter().all(|&clause| self.cnf[clause].contains(&lit)) {
            return None;
        }
        model[lit.var().index()] = lit.is_positive();
        let broken = self.broken(&self.occurrences[(!lit).index()], model);
        let owner = |&clause: &usize| self.cnf[clause].iter().map(|lit| lit.var()).find(|&var| self.is_switch(var));
        let is_next = |&var: &Var| !self.is_needed[var.index()] && broken.iter().all(|it| owner(it) == Some(var));
        let next = broken.first().and_then(owner).filter(is_next);
        model[lit.var().index()] = lit.is_positive() == next.is_some();
        next.map(|switch| (switch, broken))
    }
}
