//! From sets of elements back to the products of the whole feature model.
//!
//! A small model is one decision diagram. A large one is compiled once by the exact counter, and a
//! set is then counted from the counter's trace.

use dashu_int::UBig;
use kindred_source::{Budget, Limit, with_deep_stack};

use super::Space;
use super::eliminate::factors;
use crate::bdd::{Bdd, Bdds, Diagram, Level};
use crate::{Circuit, Cnf, FeatureModel, Formula, Lit, ProductSet, Solver};

/// The steps allowed for the diagram of the whole model, besides so many for each variable.
const WHOLE_WORK: u64 = 20_000;
const WHOLE_WORK_PER_VAR: u64 = 16;
/// The steps allowed for combining a set with another diagram.
const COMBINE_WORK: u64 = 20_000_000;
/// The counter's allowance: a count is a detail of a verdict, which must not wait long for it.
const COUNTER_WORK: u64 = 1_000_000_000;
const EARLY_COUNTER_WORK: u64 = 100_000_000;
/// Once the count of one set has been given up, a report must not wait as long for each of the others.
const LATE_COUNTER_WORK: u64 = 30_000_000;
const MANY_UNMENTIONED: usize = 300;
/// A set with more cubes is given to the counter as clauses.
const MAX_CUBES: u64 = 2000;
/// The steps allowed for walking the trace with a set, before its cubes are listed.
const WALK_WORK: u64 = 2_000_000;

pub(super) struct Counter {
    cnf: Cnf,
    pub circuit: Circuit,
}

impl Counter {
    fn new(model: &FeatureModel, selection: Option<&Formula>, work: u64, budget: &Budget) -> Result<Counter, Limit> {
        let cnf = model.encode(selection).map_err(|_| Limit::Work)?.cnf;
        Ok(Counter { circuit: Circuit::compile_within(&cnf, budget, work)?, cnf })
    }

    /// Compiles a model ahead of the search if its counts will need that anyway, and it is soon done.
    pub fn if_worthwhile(
        model: &FeatureModel,
        selection: Option<&Formula>,
        mentioned: usize,
        budget: &Budget,
    ) -> Option<Counter> {
        let is_large = model.var_count() - mentioned >= MANY_UNMENTIONED;
        is_large.then(|| Counter::new(model, selection, EARLY_COUNTER_WORK, budget).ok())?
    }
}

/// Remembers a result, or that the work is too much. Another limit may not hold next time.
fn remembered<T>(cell: &std::sync::OnceLock<Option<T>>, compute: impl FnOnce() -> Result<T, Limit>) -> Option<&T> {
    if cell.get().is_none() {
        match compute() {
            result @ (Ok(_) | Err(Limit::Work)) => _ = cell.set(result.ok()),
            Err(_) => return None,
        }
    }
    cell.get()?.as_ref()
}

impl Space {
    /// How many products of the whole feature model the set holds, if that can be had.
    pub fn count(&self, set: &ProductSet, budget: &Budget) -> Option<UBig> {
        if set.is_empty() {
            return Some(UBig::ZERO);
        }
        if self.is_one_to_one.get() == Some(&true) {
            return Some(set.0.count(&self.levels));
        }
        let by_diagram = || Some(self.in_whole_model(set, budget)?.count(&self.all_levels()));
        let by_trace = || self.count_by_walk(set, budget).or_else(|| self.count_by_cubes(set, budget));
        match self.counter.get() {
            Some(_) => by_trace().or_else(by_diagram),
            None => by_diagram().or_else(by_trace),
        }
        .or_else(|| self.count_as_clauses(set, budget))
        .inspect(|count| {
            if *set == self.all {
                self.is_one_to_one.get_or_init(|| *count == self.elements);
            }
        })
    }

    /// Up to `limit` products of the set, each as the names of its features.
    pub fn examples(&self, set: &ProductSet, limit: usize, budget: &Budget) -> Vec<Vec<String>> {
        let products = match self.in_whole_model(set, budget) {
            Some(products) => products.members(&self.all_levels(), limit),
            None => self.examples_by_search(set, limit, budget).unwrap_or_default(),
        };
        let names = |by_level: Vec<bool>| {
            let product: Vec<bool> = self.order.level_of.iter().map(|&level| by_level[level as usize]).collect();
            let features = self.model.feature_vars().filter(|feature| product[feature.index()]);
            let values = self.model.values().iter();
            let values = values.filter_map(|value| Some(format!("{} == {}", value.name, value.text(&product)?)));
            features.map(|feature| self.model[feature].name.clone()).chain(values).collect()
        };
        products.into_iter().map(names).collect()
    }

    fn all_levels(&self) -> Vec<Level> {
        (0..self.order.var_at.len() as Level).collect()
    }

    fn in_whole_model(&self, set: &ProductSet, budget: &Budget) -> Option<Diagram> {
        if self.levels.len() == self.model.var_count() {
            return Some(set.0.clone());
        }
        let whole = remembered(&self.whole, || {
            Bdds::new(budget).attempt(WHOLE_WORK + WHOLE_WORK_PER_VAR * self.model.var_count() as u64, |bdds| {
                let mut found = Vec::new();
                for rule in self.model.rules(self.selection.as_ref()) {
                    factors(bdds, &rule.formula, &self.order, &mut found)?;
                }
                let whole = bdds.join(true, found);
                Ok(bdds.export(whole))
            })
        })?;
        combined(&set.0, whole, Bdds::and, budget)
    }

    fn counter(&self, budget: &Budget) -> Option<&Counter> {
        remembered(&self.counter, || Counter::new(&self.model, self.selection.as_ref(), COUNTER_WORK, budget))
    }

    /// The model itself excludes invalid elements, so the set need not.
    fn simplified(&self, set: &ProductSet, budget: &Budget) -> Option<Diagram> {
        combined(&set.0, &self.all.0, Bdds::simplify, budget)
    }

    pub(super) fn count_by_walk(&self, set: &ProductSet, budget: &Budget) -> Option<UBig> {
        let simple = self.simplified(set, budget)?;
        let vars: Vec<_> = simple.support().into_iter().map(|level| (self.order.var(level), level)).collect();
        let counts = self.counter(budget)?.circuit.conditioned_on(vars.iter().map(|&(var, _)| var));
        let count = |bdds: &mut Bdds| counts.count_within(bdds.import(&simple), &vars, bdds);
        with_deep_stack(|| Bdds::new(budget).attempt(WALK_WORK, count).ok())
    }

    pub(super) fn count_by_cubes(&self, set: &ProductSet, budget: &Budget) -> Option<UBig> {
        let simple = self.simplified(set, budget).filter(|simple| simple.path_count() <= MAX_CUBES)?;
        let circuit = &self.counter(budget)?.circuit;
        let counts = circuit.conditioned_on(simple.support().into_iter().map(|level| self.order.var(level)));
        let mut total = UBig::ZERO;
        let add = |cube: &[(Level, bool)]| {
            let cube: Vec<Lit> = cube.iter().map(|&(level, value)| self.order.var(level).lit(value)).collect();
            total += counts.count_assuming(&cube);
            budget.check()
        };
        simple.for_each_path(add).ok().map(|()| total)
    }

    pub(super) fn count_as_clauses(&self, set: &ProductSet, budget: &Budget) -> Option<UBig> {
        let mut cnf = self.counter(budget)?.cnf.clone();
        let (clauses, new_vars) = self.simplified(set, budget)?.clauses(true, &self.order.var_at, cnf.var_count());
        (0..new_vars).for_each(|_| _ = cnf.new_var());
        clauses.into_iter().for_each(|clause| cnf.add_clause(clause));
        let work = if self.has_hard_sets.get().is_some() { LATE_COUNTER_WORK } else { COUNTER_WORK };
        let circuit = Circuit::compile_within(&cnf, budget, work);
        if matches!(circuit, Err(Limit::Work)) {
            self.has_hard_sets.get_or_init(|| ());
        }
        Some(circuit.ok()?.count().clone())
    }

    /// One product for each of the first elements, with the values by level.
    pub(super) fn examples_by_search(&self, set: &ProductSet, limit: usize, budget: &Budget) -> Option<Vec<Vec<bool>>> {
        let mut solver = Solver::new(&self.model.encode(self.selection.as_ref()).ok()?.cnf, budget);
        let product = |element: Vec<bool>| {
            let choice: Vec<Lit> =
                self.levels.iter().zip(element).map(|(&at, value)| self.order.var(at).lit(value)).collect();
            solver
                .solve(&choice)
                .ok()?
                .then(|| self.order.var_at.iter().map(|var| solver.holds(var.positive())).collect())
        };
        set.0.members(&self.levels, limit).into_iter().map(product).collect()
    }
}

fn combined(a: &Diagram, b: &Diagram, operator: fn(&mut Bdds, Bdd, Bdd) -> Bdd, budget: &Budget) -> Option<Diagram> {
    let combine = |bdds: &mut Bdds| {
        let (a, b) = (bdds.import(a), bdds.import(b));
        let result = operator(bdds, a, b);
        Ok(bdds.export(result))
    };
    Bdds::new(budget).attempt(COMBINE_WORK, combine).ok()
}
