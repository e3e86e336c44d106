//! One run of propagation in SAT variables: every atom that it adds has a support, and supports form no cycle.
//!
//! The shortest cycles are forbidden from the start, and each other one by a loop formula when the solver first
//! offers it (Lin and Zhao, 2004). Where that does not end soon, an [`Order`] forbids them all, with many more clauses.

use kindred_source::{Budget, Limit};

use super::gadgets::at_most_one;
use super::order::Order;
use super::part::{Atom, Rules};
use crate::strong_components::strong_components;
use crate::{Cnf, Lit, Solver};

/// The shortest cycles through an atom that more clauses derive, or through a longer clause, are left to be found.
const MOST_DERIVATIONS: usize = 64;
const LONGEST_INSPECTED: usize = 24;

/// The solver's variables for one run.
pub(super) struct Run {
    /// By atom: it is true at the end of this run.
    pub holds: Vec<Lit>,
    /// By atom: it is true, and was not at the start of this run.
    pub added: Vec<Lit>,
    /// By atom: it is true at the start of this run. Empty for the first run.
    pub inherited: Vec<Lit>,
    /// By atom: it needs no derivation, because the user chose it.
    pub chosen: Vec<Option<Lit>>,
    /// By clause: it derives its one true atom.
    pub fires: Vec<Lit>,
    pub rounds_with_cycles: usize,
}

impl Run {
    pub fn encode(&self, rules: &Rules, cnf: &mut Cnf, budget: &Budget) -> Result<(), Limit> {
        for (atom, premises) in rules.premises.iter().enumerate() {
            premises.iter().for_each(|&premise| cnf.add_clause([!self.holds[premise], self.holds[atom]]));
            cnf.add_clause(self.supports(rules, atom, |_| false).chain([!self.added[atom]]));
        }
        for (clause, &fires) in rules.clauses.iter().zip(&self.fires) {
            budget.check()?;
            let heads: Vec<Lit> = clause.iter().map(|&atom| self.holds[atom]).collect();
            at_most_one(cnf, Some(fires), &heads);
            cnf.add_clause(clause.iter().map(|&atom| self.added[atom]).chain([!fires]));
            for &atom in clause {
                let (head, premise) = (self.added[atom], rules.opposite[atom]);
                cnf.add_clause([!fires, head, self.holds[premise]]);
                if rules.derived_by[premise].len() > MOST_DERIVATIONS {
                    continue;
                }
                // The premises of a firing clause are there before any of its atoms is true.
                let earlier = self.supports(rules, premise, |other| clause.binary_search(&other).is_ok());
                cnf.add_clause(earlier.chain(self.inherited.get(premise).copied()).chain([!fires, head]));
            }
        }
        Ok(())
    }

    /// The ways to add `atom` that need no `excluded` atom.
    fn supports(&self, rules: &Rules, atom: Atom, excluded: impl Fn(Atom) -> bool + Copy) -> impl Iterator<Item = Lit> {
        let binary = rules.premises[atom].iter().filter(move |&&premise| !excluded(premise));
        let is_usable = move |clause: &&usize| {
            rules.clauses[**clause].len() > LONGEST_INSPECTED || !body(rules, **clause, atom).any(excluded)
        };
        let long = rules.derived_by[atom].iter().filter(is_usable).map(|&clause| self.fires[clause]);
        binary.map(|&premise| self.added[premise]).chain(long).chain(self.chosen[atom])
    }

    /// Sets of atoms that support each other in `model`. If any atom lacks a real derivation, so does one of these.
    pub fn cycles(&self, rules: &Rules, model: &[bool]) -> Vec<Vec<Atom>> {
        let is_derived =
            |atom: Atom| self.added[atom].holds(model) && !self.chosen[atom].is_some_and(|chosen| chosen.holds(model));
        let mut unfounded: Vec<bool> = (0..self.added.len()).map(is_derived).collect();
        let mut pending: Vec<Atom> = (0..unfounded.len()).filter(|&atom| unfounded[atom]).collect();
        // By atom: for each of its supports in the model, one premise that is unfounded.
        let mut waits_for = vec![Vec::new(); unfounded.len()];
        let mut awaited_by = vec![Vec::new(); unfounded.len()];
        while let Some(atom) = pending.pop() {
            if !unfounded[atom] {
                continue;
            }
            let binary = rules.premises[atom].iter().filter(|&&premise| self.added[premise].holds(model));
            let long = rules.derived_by[atom].iter().filter(|&&clause| self.fires[clause].holds(model));
            let blockers: Option<Vec<Atom>> = binary
                .map(|&premise| unfounded[premise].then_some(premise))
                .chain(long.map(|&clause| body(rules, clause, atom).find(|&premise| unfounded[premise])))
                .collect();
            if blockers.is_none() {
                unfounded[atom] = false;
                pending.append(&mut awaited_by[atom]);
            }
            let blockers = blockers.unwrap_or_default();
            blockers.iter().filter(|it| !waits_for[atom].contains(*it)).for_each(|&it| awaited_by[it].push(atom));
            waits_for[atom] = blockers;
        }
        let component = strong_components(&waits_for);
        let mut atoms: Vec<Atom> = (0..unfounded.len()).filter(|&atom| unfounded[atom]).collect();
        atoms.sort_by_key(|&atom| component[atom]);
        let groups = atoms.chunk_by(|&a, &b| component[a] == component[b]);
        groups.filter(|group| group.len() > 1).map(<[Atom]>::to_vec).collect()
    }

    /// Puts the atoms and the clauses that fire in a strict order. Returns the number of clauses that this took.
    pub fn forbid_all(&self, rules: &Rules, solver: &mut Solver, budget: &Budget) -> Result<usize, Limit> {
        let vertex = |clause: usize| self.added.len() + clause;
        let mut needs = rules.premises.clone();
        needs.iter_mut().zip(&rules.derived_by).for_each(|(needs, by)| needs.extend(by.iter().copied().map(vertex)));
        needs.extend(rules.clauses.iter().map(|clause| clause.iter().map(|&atom| rules.opposite[atom]).collect()));
        (0..self.added.len()).filter(|&it| self.chosen[it] == Some(self.added[it])).for_each(|it| needs[it].clear());
        let component = strong_components(&needs);

        let mut order = Order::new(needs.len());
        let mut precede = |first: usize, second: usize, condition: &[Lit], solver: &mut Solver| {
            if component[first] == component[second] {
                let edge = order.edge(first, second, solver);
                solver.add_clause(condition.iter().map(|&lit| !lit).chain([edge]));
            }
        };
        for (atom, premises) in rules.premises.iter().enumerate() {
            let is_outside = |premise: Atom| component[premise] != component[atom];
            let mut supports: Vec<Lit> = self.chosen[atom].into_iter().chain([!self.added[atom]]).collect();
            for &premise in premises {
                let used = if is_outside(premise) { self.added[premise] } else { solver.new_var().positive() };
                solver.add_clause([!used, self.added[premise]]);
                precede(premise, atom, &[used], solver);
                supports.push(used);
            }
            for &clause in &rules.derived_by[atom] {
                precede(vertex(clause), atom, &[self.fires[clause], self.added[atom]], solver);
                supports.push(self.fires[clause]);
            }
            solver.add_clause(supports);
        }
        for (clause, &fires) in self.fires.iter().enumerate() {
            needs[vertex(clause)].iter().for_each(|&it| precede(it, vertex(clause), &[fires, self.added[it]], solver));
        }
        order.forbid_cycles(solver, budget)
    }

    /// The first atom of the sorted `cycle` to be added has a support from outside it.
    pub fn forbid(&self, rules: &Rules, cycle: &[Atom], solver: &mut Solver) {
        let is_inside = |atom: Atom| cycle.binary_search(&atom).is_ok();
        let entered = solver.new_implied_var().positive();
        let mut entries = vec![!entered];
        for &atom in cycle {
            solver.add_clause([!self.added[atom], entered]);
            entries.extend(self.chosen[atom]);
            entries.extend(rules.premises[atom].iter().filter(|&&it| !is_inside(it)).map(|&it| self.added[it]));
            for &clause in &rules.derived_by[atom] {
                let inside: Vec<Atom> = body(rules, clause, atom).filter(|&premise| is_inside(premise)).collect();
                if inside.is_empty() {
                    entries.push(self.fires[clause]);
                } else if !self.inherited.is_empty() {
                    let entry = solver.new_var().positive();
                    let needs = inside.iter().map(|&premise| self.inherited[premise]);
                    needs
                        .chain([self.fires[clause], self.added[atom]])
                        .for_each(|lit| solver.add_clause([!entry, lit]));
                    entries.push(entry);
                }
            }
        }
        solver.add_clause(entries);
    }
}

/// What must be true for the clause to derive `head`.
fn body(rules: &Rules, clause: usize, head: Atom) -> impl Iterator<Item = Atom> {
    rules.clauses[clause].iter().filter(move |&&atom| atom != head).map(|&atom| rules.opposite[atom])
}
