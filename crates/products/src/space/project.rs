//! The choices of the mentioned features that extend to a product.
//!
//! A large model that can be counted has them in the counter's trace, which is needed anyway. Most
//! others allow eliminating all other variables. Where that is too much work, those are held at their
//! values in one product, which leaves a small problem and gives a part of the answer.
//! A SAT solver then looks for a choice outside that part, and only the variables that have to change
//! to reach it are released. When the solver finds no such choice, the part is the whole.

use kindred_source::{Budget, Error, Limit};

use super::Order;
use super::eliminate::{eliminate, factors};
use crate::bdd::{Bdd, Bdds, Diagram, Level};
use crate::{ConditionedCounts, FeatureModel, Formula, Lit, Rule, Solver, Var};

/// The steps that one elimination may take.
pub(super) const WORK: u64 = 300_000;
const TRACE_WORK: u64 = 5_000_000;

pub(super) struct Projection<'a> {
    pub model: &'a FeatureModel,
    pub selection: Option<&'a Formula>,
    pub order: &'a Order,
    pub kept: &'a [Level],
    pub budget: &'a Budget,
    /// The steps for an elimination of released variables.
    pub work: u64,
}

impl Projection<'_> {
    /// Sets whose intersection is the projection.
    pub fn factors(&self, counts: Option<&ConditionedCounts>) -> Result<Vec<Diagram>, Error> {
        let mut factors = counts.map_or(Err(Limit::Work), |counts| self.by_trace(counts));
        if factors == Err(Limit::Work) {
            factors = self.with_held(&self.model.rules(self.selection), None, WORK);
        }
        match factors {
            Err(Limit::Work) => Ok(vec![self.by_search()?]),
            factors => Ok(factors?),
        }
    }

    pub fn by_trace(&self, counts: &ConditionedCounts) -> Result<Vec<Diagram>, Limit> {
        let vars: Vec<Var> = self.kept.iter().map(|&level| self.order.var(level)).collect();
        Bdds::new(self.budget).attempt(TRACE_WORK, |bdds| {
            let factors = counts.projection(&vars, bdds, &|var| self.order.level(var))?;
            Ok(factors.into_iter().map(|factor| bdds.export(factor)).collect())
        })
    }

    /// The factors for the products that give each variable its held value, if it has one.
    fn with_held(&self, rules: &[Rule], held: Option<&[Option<bool>]>, work: u64) -> Result<Vec<Diagram>, Limit> {
        Bdds::new(self.budget).attempt(work, |bdds| {
            let mut found = Vec::new();
            for rule in rules {
                let replace = |held: &[Option<bool>], var: Var| held[var.index()].map_or(var.into(), Formula::Constant);
                let rest = held.map(|held| rule.formula.substitute(&|var| replace(held, var)));
                factors(bdds, rest.as_ref().unwrap_or(&rule.formula), self.order, &mut found)?;
            }
            found.retain(|&factor| factor != Bdd::TRUE);
            let left = eliminate(bdds, found, self.kept, self.order.var_at.len())?;
            Ok(left.into_iter().map(|factor| bdds.export(factor)).collect())
        })
    }

    pub fn by_search(&self) -> Result<Diagram, Error> {
        let cnf = self.model.encode(self.selection)?.cnf;
        let mut solver = Solver::new(&cnf, self.budget);
        let rules = self.model.rules(self.selection);
        let mut solver_vars = cnf.var_count();
        let mut found = Diagram::constant(false);
        let mut held: Option<Vec<Option<bool>>> = None;
        while solver.solve(&[])? {
            let product = solver.model();
            let mut part = Err(Limit::Work);
            if let Some(held) = &mut held {
                self.release(held, &product, &mut solver)?;
                part = self.with_held(&rules, Some(held), self.work);
            }
            if part == Err(Limit::Work) {
                part = self.with_held(&rules, Some(held.insert(self.hold(&product))), WORK);
            }
            let part = match part {
                Err(Limit::Work) => vec![self.only(&product)],
                part => part?,
            };
            let mut bdds = Bdds::new(self.budget);
            let factors = part.iter().map(|factor| bdds.import(factor)).collect();
            let (part, before) = (bdds.join(true, factors), bdds.import(&found));
            let union = bdds.or(before, part);
            bdds.check()?;
            found = bdds.export(union);
            let (clauses, new_vars) = bdds.export(part).clauses(false, &self.order.var_at, solver_vars);
            (0..new_vars).for_each(|_| _ = solver.new_var());
            solver_vars += new_vars;
            clauses.into_iter().for_each(|clause| solver.add_clause(clause));
        }
        Ok(found)
    }

    /// Holds every variable that is not kept at its value in `product`.
    fn hold(&self, product: &[bool]) -> Vec<Option<bool>> {
        let mut held: Vec<Option<bool>> = product[..self.model.var_count()].iter().copied().map(Some).collect();
        self.kept.iter().for_each(|&level| held[self.order.var(level).index()] = None);
        held
    }

    /// The choice that `product` makes.
    fn only(&self, product: &[bool]) -> Diagram {
        let values: Vec<_> = self.kept.iter().map(|&level| (level, product[self.order.var(level).index()])).collect();
        Diagram::cube(&values)
    }

    /// Releases held variables until the choice that `product` makes fits the rest.
    fn release(&self, held: &mut [Option<bool>], product: &[bool], solver: &mut Solver) -> Result<(), Limit> {
        let choice = self.kept.iter().map(|&level| self.order.var(level)).map(|var| var.lit(product[var.index()]));
        loop {
            let holding = held.iter().enumerate().filter_map(|(var, value)| Some(Var::new(var).lit((*value)?)));
            if solver.solve(&choice.clone().chain(holding).collect::<Vec<Lit>>())? {
                return Ok(());
            }
            // The product satisfies the clauses, so it departs from at least one member of any core.
            solver.core().filter(|lit| !lit.holds(product)).for_each(|lit| held[lit.var().index()] = None);
        }
    }
}
