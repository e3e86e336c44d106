//! Two runs of propagation as one SAT problem: `before`, from a selection, and `after` one more feature is picked.
//!
//! - `before` is consistent and closed under all clauses.
//! - `after` is consistent and closed under the binary clauses. That loses nothing: a run can finish those before each
//!   use of a long clause, and then it can fail only at a long clause that is false, or unit on a doomed atom.
//! - Each atom that a run adds has a support: it was chosen, or a clause derives it.
//!
//! Supports may still form a cycle. The shortest cycles are forbidden from the start, and each other one by a loop
//! formula when the solver first offers it (Lin and Zhao, 2004).

use kindred_source::{Budget, Limit};

use super::part::{Atom, Part, Rules};
use super::witness::Replay;
use crate::strong_components::strong_components;
use crate::{Cnf, Lit, Solver, Var};

/// Up to this length, a clause is encoded without helper variables.
const SHORT: usize = 6;

pub(super) enum Answer {
    /// None of the features asked about is a zombie.
    None,
    /// A selection to replay. If it exposes nothing, the solver will not reason that way again.
    Candidate(Vec<Var>),
    Unknown,
}

/// The solver's variables for one run.
struct Run {
    /// By atom: it is true at the end of this run.
    holds: Vec<Lit>,
    /// By atom: it is true, and was not at the start of this run.
    added: Vec<Lit>,
    /// By atom: it is true at the start of this run. Empty for the first run.
    inherited: Vec<Lit>,
    /// By atom: it needs no derivation, because the user chose it.
    chosen: Vec<Option<Lit>>,
    /// By clause: it derives its one true atom.
    fires: Vec<Lit>,
}

pub(super) struct Derivations {
    rules: Rules,
    runs: [Run; 2],
    /// By atom: a feature that selects it.
    features: Vec<Option<Var>>,
    solver: Solver,
    scanned: u64,
}

impl Derivations {
    pub fn new(part: &Part, replay: &Replay, budget: &Budget) -> Result<Derivations, Limit> {
        let rules = part.rules(budget)?;
        let features: Vec<Option<Var>> =
            rules.members.iter().map(|members| members.iter().copied().find(|&var| replay.is_feature(var))).collect();
        let mut cnf = Cnf::default();
        let atoms = rules.opposite.len();
        let first = fresh(&mut cnf, atoms);
        let before = Run {
            chosen: features.iter().zip(&first).map(|(feature, &lit)| feature.map(|_| lit)).collect(),
            holds: first.clone(),
            added: first.clone(),
            inherited: Vec::new(),
            fires: fresh(&mut cnf, rules.clauses.len()),
        };
        let mut pick =
            |feature: &Option<Var>| feature.filter(|&it| replay.is_open(it)).map(|_| cnf.new_var().positive());
        let after = Run {
            chosen: features.iter().map(&mut pick).collect(),
            holds: fresh(&mut cnf, atoms),
            added: fresh(&mut cnf, atoms),
            inherited: first,
            fires: fresh(&mut cnf, rules.clauses.len()),
        };
        for atom in 0..atoms {
            let (old, new, all) = (before.holds[atom], after.added[atom], after.holds[atom]);
            for clause in [&[!old, all][..], &[!new, all], &[!old, !new], &[!all, old, new]] {
                cnf.add_clause(clause.iter().copied());
            }
            after.chosen[atom].into_iter().for_each(|picked| cnf.add_clause([!picked, new]));
            if rules.doomed[atom] {
                cnf.add_clause([!all]);
            }
            cnf.add_clause([!all, !after.holds[rules.opposite[atom]]]);
        }
        let picks: Vec<Lit> = after.chosen.iter().flatten().copied().collect();
        cnf.add_clause(picks.iter().copied());
        at_most_one(&mut cnf, None, &picks);

        let conflicts = fresh(&mut cnf, rules.clauses.len());
        cnf.add_clause(conflicts.iter().copied());
        for (clause, &conflict) in rules.clauses.iter().zip(&conflicts) {
            let falsity = |run: &Run, atom: Atom| run.holds[rules.opposite[atom]];
            let heads: Vec<_> = clause.iter().map(|&atom| (falsity(&before, atom), before.holds[atom])).collect();
            close(&mut cnf, &heads);
            let (doomed, others): (Vec<Atom>, Vec<Atom>) = clause.iter().partition(|&&atom| rules.doomed[atom]);
            others.iter().for_each(|&atom| cnf.add_clause([!conflict, falsity(&after, atom)]));
            let open: Vec<Lit> = doomed.iter().map(|&atom| !falsity(&after, atom)).collect();
            at_most_one(&mut cnf, Some(conflict), &open);
        }
        for run in [&before, &after] {
            run.encode(&rules, &mut cnf, budget)?;
        }
        let scanned = cnf.literal_count() as u64;
        Ok(Derivations { solver: Solver::new(&cnf, budget), rules, runs: [before, after], features, scanned })
    }

    pub fn work(&self) -> u64 {
        self.scanned + self.solver.work()
    }

    /// Stops asking about the features that are decided.
    pub fn retire(&mut self, replay: &Replay) {
        for (feature, picked) in self.features.iter().zip(&mut self.runs[1].chosen) {
            if let Some(picked) = picked.take_if(|_| !feature.is_some_and(|feature| replay.is_open(feature))) {
                self.solver.add_clause([!picked]);
            }
        }
    }

    /// Looks for a witness for the atom, or for any that is not retired.
    pub fn search(&mut self, atom: Option<Atom>, conflicts: u64) -> Result<Answer, Limit> {
        self.solver.allow_conflicts(conflicts);
        match self.solver.solve(atom.and_then(|atom| self.runs[1].chosen[atom]).as_slice()) {
            Ok(true) => {}
            Ok(false) => return Ok(Answer::None),
            Err(Limit::Work) => return Ok(Answer::Unknown),
            Err(limit) => return Err(limit),
        }
        let model = self.solver.model();
        self.scanned += model.len() as u64;
        for run in &self.runs {
            for cycle in run.cycles(&self.rules, &model) {
                run.forbid(&self.rules, &cycle, &mut self.solver);
            }
        }
        let selected = self.features.iter().zip(&self.runs[0].holds).filter(|(_, lit)| lit.holds(&model));
        Ok(Answer::Candidate(selected.filter_map(|(&feature, _)| feature).collect()))
    }
}

impl Run {
    fn encode(&self, rules: &Rules, cnf: &mut Cnf, budget: &Budget) -> Result<(), Limit> {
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
            rules.clauses[**clause].len() > 4 * SHORT || !body(rules, **clause, atom).any(excluded)
        };
        let long = rules.derived_by[atom].iter().filter(is_usable).map(|&clause| self.fires[clause]);
        binary.map(|&premise| self.added[premise]).chain(long).chain(self.chosen[atom])
    }

    /// Sets of atoms that support each other in `model`. If any atom lacks a real derivation, so does one of these.
    fn cycles(&self, rules: &Rules, model: &[bool]) -> Vec<Vec<Atom>> {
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

    /// The first atom of the sorted `cycle` to be added has a support from outside it.
    fn forbid(&self, rules: &Rules, cycle: &[Atom], solver: &mut Solver) {
        let is_inside = |atom: Atom| cycle.binary_search(&atom).is_ok();
        let entered = solver.new_var().positive();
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

fn fresh(cnf: &mut Cnf, count: usize) -> Vec<Lit> {
    (0..count).map(|_| cnf.new_var().positive()).collect()
}

/// Makes a clause propagate. Each place in it is given as "it is false" and "it is true".
fn close(cnf: &mut Cnf, places: &[(Lit, Lit)]) {
    if places.len() <= SHORT {
        for (at, &(_, truth)) in places.iter().enumerate() {
            let others = places.iter().enumerate().filter(|&(other, _)| other != at);
            cnf.add_clause(others.map(|(_, &(falsity, _))| !falsity).chain([truth]));
        }
        return;
    }
    // A block stands in the rest of the clause as one place: false if all of it is, true if the rest is false.
    let mut blocks = Vec::new();
    for block in places.chunks(SHORT - 1) {
        let (all_false, rest_false) = (cnf.new_var().positive(), cnf.new_var().positive());
        close(cnf, &[block, &[(rest_false, all_false)]].concat());
        blocks.push((all_false, rest_false));
    }
    close(cnf, &blocks);
}

/// While `condition` holds, at most one of `lits` does.
fn at_most_one(cnf: &mut Cnf, condition: Option<Lit>, lits: &[Lit]) {
    if lits.len() < SHORT {
        for (at, &lit) in lits.iter().enumerate() {
            lits[..at]
                .iter()
                .for_each(|&other| cnf.add_clause([!lit, !other].into_iter().chain(condition.map(|it| !it))));
        }
        return;
    }
    let mut blocks = Vec::new();
    for block in lits.chunks(SHORT - 2) {
        let any = cnf.new_var().positive();
        block.iter().for_each(|&lit| cnf.add_clause([!lit, any]));
        at_most_one(cnf, condition, block);
        blocks.push(any);
    }
    at_most_one(cnf, condition, &blocks);
}
