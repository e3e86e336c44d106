//! The choices of the mentioned features that extend to a product.
//!
//! Most models allow eliminating all other variables. Where that is too much work, the others are
//! held at their values in one product, which leaves a small problem and gives a part of the answer.
//! A SAT solver then looks for a choice outside that part, and only the variables that have to change
//! to reach it are released. When the solver finds no such choice, the part is the whole.

use kindred_source::{Budget, Limit};

use super::eliminate::{eliminate, factors};
use super::{Order, SpaceError};
use crate::bdd::{Bdd, Bdds, Diagram, Level};
use crate::{FeatureModel, Formula, Lit, Rule, Solver, Var};

/// The steps that one elimination may take.
const WORK: u64 = 300_000;

pub(super) fn project(
    model: &FeatureModel,
    selection: Option<&Formula>,
    order: &Order,
    kept: &[Level],
    budget: &Budget,
) -> Result<Diagram, SpaceError> {
    let projection = Projection { model, selection, rules: model.rules(selection), order, kept, budget, work: WORK };
    match projection.with_held(None, WORK) {
        Err(Limit::Work) => projection.by_search(),
        result => Ok(result?),
    }
}

pub(super) struct Projection<'a> {
    pub model: &'a FeatureModel,
    pub selection: Option<&'a Formula>,
    pub rules: Vec<Rule<'a>>,
    pub order: &'a Order,
    pub kept: &'a [Level],
    pub budget: &'a Budget,
    pub work: u64,
}

impl Projection<'_> {
    /// The projection of the products that give each variable its held value, if it has one.
    fn with_held(&self, held: Option<&[Option<bool>]>, work: u64) -> Result<Diagram, Limit> {
        let mut bdds = Bdds::new(self.budget);
        let left = bdds.attempt(work, |bdds| {
            let mut found = Vec::new();
            for rule in &self.rules {
                let replace = |held: &[Option<bool>], var: Var| held[var.index()].map_or(var.into(), Formula::Constant);
                let rest = held.map(|held| rule.formula.substitute(&|var| replace(held, var)));
                factors(bdds, rest.as_ref().unwrap_or(&rule.formula), self.order, &mut found)?;
            }
            found.retain(|&factor| factor != Bdd::TRUE);
            eliminate(bdds, found, self.kept, self.order.var_at.len())
        })?;
        let projection = bdds.join(true, left);
        bdds.check().map(|()| bdds.export(projection))
    }

    pub fn by_search(&self) -> Result<Diagram, SpaceError> {
        let cnf = self.model.encode(self.selection).map_err(SpaceError::Invalid)?.cnf;
        let mut solver = Solver::new(&cnf, self.budget);
        let mut solver_vars = cnf.var_count();
        let mut found = Diagram::constant(false);
        let mut held: Option<Vec<Option<bool>>> = None;
        while solver.solve(&[])? {
            let product = solver.model();
            let mut part = Err(Limit::Work);
            if let Some(held) = &mut held {
                self.release(held, &product, &mut solver)?;
                part = self.with_held(Some(held), self.work);
            }
            if part == Err(Limit::Work) {
                part = self.with_held(Some(held.insert(self.hold(&product))), self.work.max(WORK));
            }
            let part = match part {
                Err(Limit::Work) => self.only(&product),
                part => part?,
            };
            let mut bdds = Bdds::new(self.budget);
            let parts = [&found, &part].map(|diagram| bdds.import(diagram));
            let union = bdds.or(parts[0], parts[1]);
            bdds.check()?;
            found = bdds.export(union);
            let (clauses, new_vars) = part.clauses(false, &self.order.var_at, solver_vars);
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
