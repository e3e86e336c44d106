//! Minimal sets of rules and choices that make something impossible.
//!
//! A first set comes from the chain of propagation or, failing that, from a SAT core. It is then copied into a
//! solver of its own size, where leaving out one member at a time is cheap however large the model is.

use indexmap::{IndexMap, IndexSet};
use kindred_source::{Budget, Limit};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::rotation::Rotation;
use crate::finder::ask;
use crate::renumbering::Renumbering;
use crate::work::{Meter, allowance};
use crate::{Cnf, Encoding, FeatureModel, Lit, Origin, Propagator, Solver, Var};

const DEFAULT_WORK: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Rule(Origin),
    /// The user's choice at this position.
    Choice(usize),
}

type Reasons = IndexSet<Reason, FxBuildHasher>;

pub(super) struct Explainer<'a> {
    budget: &'a Budget,
    cnf: Cnf,
    origins: Vec<Origin>,
    /// The clauses of each rule.
    rules: IndexMap<Origin, Vec<usize>, FxBuildHasher>,
    /// By variable, the clauses that define it if it is auxiliary.
    definitions: Vec<Vec<usize>>,
    propagator: Propagator,
    /// Has a switch for each rule, after the variables of `cnf`.
    solver: Option<Solver>,
    meter: Meter<'a>,
    work: u64,
}

impl<'a> Explainer<'a> {
    /// Explains without the constraints at the sorted positions `ignored`.
    pub fn new(model: &FeatureModel, encoding: &Encoding, ignored: &[usize], budget: &'a Budget) -> Explainer<'a> {
        let mut cnf = Cnf::new(encoding.cnf.var_count());
        let mut origins = Vec::new();
        let mut rules = IndexMap::<_, Vec<usize>, _>::default();
        let mut definitions = vec![Vec::new(); cnf.var_count()];
        for (clause, &origin) in encoding.cnf.clauses().zip(&encoding.origins) {
            match (origin, clause.last()) {
                (Origin::Constraint(constraint), _) if ignored.binary_search(&constraint).is_ok() => continue,
                // A gate is newer than its inputs.
                (Origin::Definition, Some(gate)) => {
                    debug_assert!(gate.var().index() >= model.var_count());
                    definitions[gate.var().index()].push(origins.len());
                }
                _ => rules.entry(origin).or_default().push(origins.len()),
            }
            cnf.add_clause(clause.iter().copied());
            origins.push(origin);
        }
        let (propagator, meter) = (Propagator::new(&cnf), Meter::new(budget, allowance(budget, DEFAULT_WORK)));
        Explainer { budget, cnf, origins, rules, definitions, propagator, solver: None, meter, work: 0 }
    }

    /// As [`Explainer::explain`] with no choices. All calls share one allowance of work.
    pub fn rules(&mut self, goals: &[Vec<Lit>]) -> Result<Vec<Origin>, Limit> {
        self.meter.check(self.work)?;
        let rule = |reason| if let Reason::Rule(origin) = reason { Some(origin) } else { None };
        Ok(self.explain(&[], goals)?.into_iter().filter_map(rule).collect())
    }

    /// A minimal set that rules out each of `goals`, which the whole model and all `choices` must do.
    pub fn explain(&mut self, choices: &[Vec<Lit>], goals: &[Vec<Lit>]) -> Result<Vec<Reason>, Limit> {
        self.budget.check()?;
        let mut reasons = Reasons::default();
        for goal in goals {
            let assumed: Vec<Lit> = choices.iter().flatten().chain(goal).copied().collect();
            let (rules, used) = match self.by_propagation(&assumed) {
                Some(found) => found,
                None => self.by_solver(&assumed)?,
            };
            let is_used = |choice: &usize| choices[*choice].iter().any(|lit| used.contains(lit));
            reasons.extend((0..choices.len()).filter(is_used).map(Reason::Choice));
            reasons.extend(rules.into_iter().filter(|&origin| origin != Origin::Definition).map(Reason::Rule));
        }
        self.minimise(reasons, choices, goals)
    }

    /// The rules and the assumptions on the way to a conflict.
    fn by_propagation(&mut self, assumed: &[Lit]) -> Option<(Vec<Origin>, Vec<Lit>)> {
        let mark = self.propagator.mark();
        let failed = assumed.iter().copied().find(|&lit| !self.propagator.assume(lit));
        let found = (failed.is_some() || self.propagator.is_refuted()).then(|| {
            let conflict = self.propagator.conflict();
            let ends = conflict.map_or(failed.as_slice(), |clause| &self.cnf[clause]);
            let steps = self.propagator.chain(ends.iter().map(|lit| lit.var()));
            let clauses = steps.iter().filter_map(|step| step.clause).chain(conflict);
            let used = steps.iter().filter(|step| step.clause.is_none()).map(|step| step.lit).chain(failed);
            (clauses.map(|clause| self.origins[clause]).collect(), used.collect())
        });
        self.propagator.undo_to(mark);
        found
    }

    fn by_solver(&mut self, assumed: &[Lit]) -> Result<(Vec<Origin>, Vec<Lit>), Limit> {
        let first_switch = self.cnf.var_count();
        let switch = |rule: usize| Var::new(first_switch + rule).positive();
        let solver = self.solver.get_or_insert_with(|| {
            let mut cnf = Cnf::new(first_switch + self.rules.len());
            for (clause, origin) in self.cnf.clauses().zip(&self.origins) {
                cnf.add_clause(clause.iter().copied().chain(self.rules.get_index_of(origin).map(|rule| !switch(rule))));
            }
            Solver::new(&cnf, self.budget)
        });
        let assumptions: Vec<Lit> = (0..self.rules.len()).map(switch).chain(assumed.iter().copied()).collect();
        let before = solver.work();
        let possible = ask(solver, &assumptions, self.budget)?;
        debug_assert!(!possible);
        self.work += solver.work() - before;
        let (mut switches, used): (Vec<Lit>, _) = solver.core().partition(|lit| lit.var().index() >= first_switch);
        switches.sort_unstable();
        Ok((switches.iter().map(|switch| self.rules.keys()[switch.var().index() - first_switch]).collect(), used))
    }

    fn minimise(&mut self, reasons: Reasons, choices: &[Vec<Lit>], goals: &[Vec<Lit>]) -> Result<Vec<Reason>, Limit> {
        let (mut cnf, mut numbers) = (Cnf::default(), Renumbering::default());
        // Switches take the numbers after the formula's own: first one for each reason, then one for each goal.
        let switch = |position: usize| Var::new(self.cnf.var_count() + position).positive();
        let switches: Vec<Lit> = (0..reasons.len()).map(|position| numbers.local(switch(position))).collect();
        for (position, reason) in reasons.iter().enumerate() {
            let mut add =
                |clause: &[Lit]| numbers.add_clause(&mut cnf, clause.iter().copied().chain([!switch(position)]));
            match *reason {
                Reason::Rule(origin) => self.rules[&origin].iter().for_each(|&clause| add(&self.cnf[clause])),
                Reason::Choice(choice) => choices[choice].iter().for_each(|&lit| add(&[lit])),
            }
        }
        let goal_switches = (reasons.len()..reasons.len() + goals.len()).map(switch);
        for (goal, switch) in goals.iter().zip(goal_switches.clone()) {
            goal.iter().for_each(|&lit| numbers.add_clause(&mut cnf, [!switch, lit]));
        }
        numbers.add_clause(&mut cnf, goal_switches);
        let mut next = 0;
        while next < numbers.len() {
            let var = numbers.original(Var::new(next).positive()).var();
            for &clause in self.definitions.get(var.index()).into_iter().flatten() {
                numbers.add_clause(&mut cnf, self.cnf[clause].iter().copied());
            }
            next += 1;
        }

        let mut solver = Solver::new(&cnf, self.budget);
        let mut kept = switches;
        let mut rotation = Rotation::new(&cnf, reasons.len());
        while let Some(tested) = kept.iter().position(|&switch| !rotation.is_needed(switch)) {
            let left_out = kept.remove(tested);
            if ask(&mut solver, &kept, self.budget)? {
                rotation.follow(solver.model(), left_out, &kept);
                kept.insert(tested, left_out);
            } else {
                let core: FxHashSet<Lit> = solver.core().collect();
                kept.retain(|switch| core.contains(switch));
            }
        }
        self.work += 4 * solver.work() + cnf.literal_count() as u64;
        Ok(kept.iter().map(|switch| reasons[switch.var().index()]).collect())
    }
}
