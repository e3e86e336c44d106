//! The textbook tableau of LTL: what a formula asks of this state, and what it leaves for the next.

use std::collections::BTreeSet;

use kindred_model::{Expr, Ltl};

/// Formulas in negation normal form, as positions in [`Tableau::formulas`].
#[derive(Clone, Copy)]
enum Formula {
    Constant(bool),
    /// An atom and the value that it must have.
    Literal(usize, bool),
    And(usize, usize),
    Or(usize, usize),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

#[derive(Default)]
pub struct Tableau<'a> {
    pub atoms: Vec<&'a Expr>,
    formulas: Vec<Formula>,
}

/// One way to satisfy some formulas in a state.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    pub next: BTreeSet<usize>,
    /// The untils whose right side it puts off.
    pub postponed: BTreeSet<usize>,
}

impl<'a> Tableau<'a> {
    /// Adds the formula that says `formula` has the value `wanted`.
    pub fn add(&mut self, formula: &'a Ltl, wanted: bool) -> usize {
        type Connective = fn(usize, usize) -> Formula;
        let [and, or, until, release]: [Connective; 4] = match wanted {
            true => [Formula::And, Formula::Or, Formula::Until, Formula::Release],
            false => [Formula::Or, Formula::And, Formula::Release, Formula::Until],
        };
        let normal = match formula {
            Ltl::Atom(atom) => {
                self.atoms.push(atom);
                Formula::Literal(self.atoms.len() - 1, wanted)
            }
            Ltl::Not(a) => return self.add(a, !wanted),
            Ltl::And(a, b) => and(self.add(a, wanted), self.add(b, wanted)),
            Ltl::Or(a, b) => or(self.add(a, wanted), self.add(b, wanted)),
            Ltl::Implies(a, b) => or(self.add(a, !wanted), self.add(b, wanted)),
            Ltl::Equivalent(a, b) => {
                let with = Formula::And(self.add(a, true), self.add(b, wanted));
                let without = Formula::And(self.add(a, false), self.add(b, !wanted));
                Formula::Or(self.push(with), self.push(without))
            }
            Ltl::Next(a) => Formula::Next(self.add(a, wanted)),
            Ltl::Always(a) => release(self.push(Formula::Constant(!wanted)), self.add(a, wanted)),
            Ltl::Eventually(a) => until(self.push(Formula::Constant(wanted)), self.add(a, wanted)),
            Ltl::Until(a, b) => until(self.add(a, wanted), self.add(b, wanted)),
            Ltl::Release(a, b) => release(self.add(a, wanted), self.add(b, wanted)),
            Ltl::WeakUntil(a, b) => {
                let (a, b) = (self.add(a, wanted), self.add(b, wanted));
                release(b, self.push(or(a, b)))
            }
        };
        self.push(normal)
    }

    fn push(&mut self, formula: Formula) -> usize {
        self.formulas.push(formula);
        self.formulas.len() - 1
    }

    /// The ways to satisfy all of `formulas` in a state where the atoms have these values.
    pub fn ways(&self, formulas: &BTreeSet<usize>, values: &[bool]) -> BTreeSet<Way> {
        formulas.iter().fold([Way::default()].into(), |ways, &formula| both(&ways, &self.ways_of(formula, values)))
    }

    fn ways_of(&self, id: usize, values: &[bool]) -> BTreeSet<Way> {
        let of = |formula| self.ways_of(formula, values);
        let later = |next, postponed: &[usize]| {
            BTreeSet::from([Way { next: [next].into(), postponed: postponed.iter().copied().collect() }])
        };
        match self.formulas[id] {
            Formula::Constant(holds) => holds.then(Way::default).into_iter().collect(),
            Formula::Literal(atom, wanted) => (values[atom] == wanted).then(Way::default).into_iter().collect(),
            Formula::And(a, b) => both(&of(a), &of(b)),
            Formula::Or(a, b) => &of(a) | &of(b),
            Formula::Next(a) => later(a, &[]),
            Formula::Until(a, b) => &of(b) | &both(&of(a), &later(id, &[id])),
            Formula::Release(a, b) => both(&of(b), &(&of(a) | &later(id, &[]))),
        }
    }
}

fn both(left: &BTreeSet<Way>, right: &BTreeSet<Way>) -> BTreeSet<Way> {
    let join = |a: &Way, b: &Way| Way { next: &a.next | &b.next, postponed: &a.postponed | &b.postponed };
    left.iter().flat_map(|a| right.iter().map(move |b| join(a, b))).collect()
}
