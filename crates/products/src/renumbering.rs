//! Dense numbers for the few variables of a large formula that one question is about.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{Cnf, Lit, Var};

/// Variables are numbered in the order they are first met.
#[derive(Default)]
pub(crate) struct Renumbering(IndexSet<Var, FxBuildHasher>);

impl Renumbering {
    pub fn local(&mut self, original: Lit) -> Lit {
        Var::new(self.0.insert_full(original.var()).0).lit(original.is_positive())
    }

    pub fn original(&self, local: Lit) -> Lit {
        self.0[local.var().index()].lit(local.is_positive())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds the clause to `cnf` in local numbers, with any variable that `cnf` lacks.
    pub fn add_clause(&mut self, cnf: &mut Cnf, clause: impl IntoIterator<Item = Lit>) {
        let clause: Vec<Lit> = clause.into_iter().map(|lit| self.local(lit)).collect();
        self.grow(cnf);
        cnf.add_clause(clause);
    }

    /// Gives `cnf` every variable numbered so far.
    pub fn grow(&self, cnf: &mut Cnf) {
        while cnf.var_count() < self.len() {
            cnf.new_var();
        }
    }
}
