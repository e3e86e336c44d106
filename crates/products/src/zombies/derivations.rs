//! Two runs of propagation as one SAT problem: `before`, from a selection, and `after` one more feature is picked.
//!
//! - `before` is consistent and closed under all clauses.
//! - `after` is consistent and closed under the binary clauses. That loses nothing: a run can finish those before each
//!   use of a long clause, and then it can fail only at a long clause that is false, or unit on a doomed atom.
//! - Each atom that a run adds has a support: it was chosen, or a clause derives it.

use kindred_source::{Budget, Limit};

use super::gadgets::{at_most_one, close, fresh};
use super::part::{Atom, Rules};
use super::run::Run;
use super::witness::Replay;
use crate::{Cnf, Lit, Solver, Var};

const CONFLICTS_PER_SEARCH: u64 = 5000;
/// After this many models with cycles, all cycles are forbidden at once.
const PATIENCE: usize = 20;

pub(super) enum Answer {
    /// None of the features asked about is a zombie.
    None,
    /// A selection to replay. If it exposes nothing, the solver will not reason that way again.
    Candidate(Vec<Var>),
    Unknown,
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
    pub fn new(rules: Rules, replay: &Replay, budget: &Budget) -> Result<Derivations, Limit> {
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
            rounds_with_cycles: 0,
        };
        let mut pick =
            |feature: &Option<Var>| feature.filter(|&it| replay.is_open(it)).map(|_| cnf.new_var().positive());
        let after = Run {
            chosen: features.iter().map(&mut pick).collect(),
            holds: fresh(&mut cnf, atoms),
            added: fresh(&mut cnf, atoms),
            inherited: first,
            fires: fresh(&mut cnf, rules.clauses.len()),
            rounds_with_cycles: 0,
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

    /// Forbids all cycles in one of the two runs.
    pub fn put_in_order(&mut self, run: usize, budget: &Budget) -> Result<(), Limit> {
        self.scanned += 10 * self.runs[run].forbid_all(&self.rules, &mut self.solver, budget)? as u64;
        Ok(())
    }

    /// Looks for a witness for any feature that is not retired, for a while.
    pub fn search(&mut self, budget: &Budget) -> Result<Answer, Limit> {
        self.solver.allow_conflicts(CONFLICTS_PER_SEARCH);
        match self.solver.solve(&[]) {
            Ok(true) => {}
            Ok(false) => return Ok(Answer::None),
            Err(Limit::Work) => return Ok(Answer::Unknown),
            Err(limit) => return Err(limit),
        }
        let model = self.solver.model();
        self.scanned += model.len() as u64;
        for index in 0..self.runs.len() {
            let run = &mut self.runs[index];
            let cycles = run.cycles(&self.rules, &model);
            cycles.iter().for_each(|cycle| run.forbid(&self.rules, cycle, &mut self.solver));
            run.rounds_with_cycles += usize::from(!cycles.is_empty());
            if !cycles.is_empty() && run.rounds_with_cycles == PATIENCE {
                self.put_in_order(index, budget)?;
            }
        }
        let selected = self.features.iter().zip(&self.runs[0].holds).filter(|(_, lit)| lit.holds(&model));
        Ok(Answer::Candidate(selected.filter_map(|(&feature, _)| feature).collect()))
    }
}
