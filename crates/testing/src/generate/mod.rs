//! Making suites.

mod cover;
mod flow;
mod negative;
mod tour;

use indexmap::IndexSet;
use kindred_formats::suite::Suite;
use kindred_source::{Error, Limit};

use crate::algebra::Set;
use crate::coverage::Coverage;
use crate::dissimilar::{Dissimilarity, Order};
use crate::fewest::fewest;
use crate::parts::Criterion;
use crate::system::{Label, Reach, SILENT};
use crate::tester::{Case, Tester};

/// How a tour is cut into tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A test ends when it is back at the start, and goes back if it can.
    RoundTrips,
    /// The fewest steps: a test ends anywhere, and starting one costs as much as a step.
    Open,
    /// The fewest tests: a new one starts only where there is no way on.
    Joined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Negatives {
    /// Actions that some products have in a state, for the products that do not.
    Guards,
    /// All actions in all states.
    All,
}

#[derive(Clone, Copy, Debug)]
pub enum Selection {
    Cover(Criterion),
    /// So many random walks, each back to the start.
    Random(usize),
    /// The same, and then so many attempts to replace the least different by a new one.
    Dissimilar {
        tests: usize,
        attempts: usize,
        distance: Dissimilarity,
        order: Order,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub selection: Selection,
    /// With none, tests of an explicit system are round trips, and others are open.
    pub shape: Option<Shape>,
    /// Adds tests until every product that can show an action runs one.
    pub every_product: bool,
    pub negatives: Option<Negatives>,
    /// A random walk ends after so many steps.
    pub longest_walk: usize,
    pub seed: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        let selection = Selection::Cover(Criterion::Transitions);
        Self { selection, shape: None, every_product: false, negatives: None, longest_walk: 200, seed: 0 }
    }
}

pub struct Generated {
    pub suite: Suite,
    /// Found by running the suite, not taken from its making.
    pub coverage: Coverage,
}

impl Tester<'_> {
    pub fn generate(&mut self, recipe: &Recipe) -> Result<Generated, Error> {
        let shape = recipe.shape.unwrap_or(if self.subject.is_explicit { Shape::RoundTrips } else { Shape::Open });
        let (reach, mut random) = (self.system.reach(&mut self.sets)?, fastrand::Rng::with_seed(recipe.seed));
        let (mut cases, mut planned, mut is_minimal) = (Vec::<Case>::new(), Vec::new(), None);
        let mut walk = |tester: &mut Self| tester.random_walk(recipe.longest_walk, &mut random);
        match recipe.selection {
            Selection::Cover(criterion) => {
                let ((plan, is_fewest), mut distinct) = (self.cover(criterion, shape, &reach)?, IndexSet::new());
                for (product, tests) in plan {
                    let positions: IndexSet<usize> = tests.into_iter().map(|it| distinct.insert_full(it).0).collect();
                    planned.push((product, Vec::from_iter(positions)));
                }
                (cases, is_minimal) = (distinct.into_iter().map(Case::from).collect(), Some(is_fewest));
            }
            Selection::Random(tests) => (0..tests).try_for_each(|_| walk(self).map(|it| cases.push(it.into())))?,
            Selection::Dissimilar { tests, attempts, distance, order } => {
                cases.extend(self.dissimilar(tests, attempts, distance, order, walk)?.into_iter().map(Case::from));
            }
        }
        if recipe.every_product {
            self.add_for_every_product(&mut cases, shape, &reach)?;
        }
        if let Some(kind) = recipe.negatives {
            cases.extend(self.negatives(kind, &reach)?.into_iter().collect::<IndexSet<_>>());
        }
        let generated = self.finish(&cases, planned, is_minimal, &reach)?;
        if matches!(recipe.selection, Selection::Cover(criterion) if generated.coverage.missing(criterion) > 0) {
            return Err(Error::Unverified("the suite does not cover what it was made for"));
        }
        Ok(generated)
    }

    /// Gives the tests that have no product yet to those planned, or else to a few more.
    pub(crate) fn finish(
        &mut self,
        cases: &[Case],
        mut planned: Vec<(Set, Vec<usize>)>,
        is_minimal: Option<bool>,
        reach: &Reach,
    ) -> Result<Generated, Error> {
        let (mut coverage, mut scopes) = self.measure(cases, reach, Set::ALL)?;
        let mut is_foreign =
            |(product, tests): &(Set, Vec<usize>)| tests.iter().any(|&test| !self.sets.overlap(*product, scopes[test]));
        if scopes.contains(&Set::EMPTY) || planned.iter().any(&mut is_foreign) {
            return Err(Error::Unverified("a test cannot be run on its product"));
        }
        planned.iter().flat_map(|(_, tests)| tests).for_each(|&test| scopes[test] = Set::EMPTY);
        for (test, scope) in scopes.iter_mut().enumerate() {
            if let Some((_, tests)) = planned.iter_mut().find(|(product, _)| self.sets.overlap(*product, *scope)) {
                tests.push(test);
                *scope = Set::EMPTY;
            }
        }
        let more = fewest(scopes.iter().copied(), &mut self.sets)?;
        coverage.has_fewest_builds = is_minimal.map_or(more.is_minimal, |it| it && more.classes.is_empty());
        coverage.builds = planned.into_iter().map(|(product, tests)| self.build(product, tests.into_iter())).collect();
        coverage.builds.extend(self.share_out(&more.classes, &scopes));
        Ok(Generated { suite: Suite { builds: coverage.builds.clone(), ..self.suite(cases)? }, coverage })
    }

    fn add_for_every_product(&mut self, cases: &mut Vec<Case>, shape: Shape, reach: &Reach) -> Result<(), Limit> {
        let visible = self.system.steps.iter().zip(&reach.steps).filter(|(step, _)| step.label != SILENT);
        let (mut idle, mut counted) = (self.sets.union(visible.map(|(_, &taking)| taking)), 0);
        loop {
            for (scope, case) in self.scopes(&cases[counted..])?.into_iter().zip(&cases[counted..]) {
                idle = self.sets.minus(idle, if case.labels.is_empty() { Set::EMPTY } else { scope });
            }
            if idle.is_empty() {
                return Ok(());
            }
            let product = self.sets.pick(idle);
            (counted, idle) = (cases.len(), self.sets.minus(idle, product));
            cases.extend(self.any_test(product, shape)?.map(Case::from));
        }
    }

    /// Each step is chosen evenly among those that some product of the walk so far has.
    fn random_walk(&mut self, longest: usize, random: &mut fastrand::Rng) -> Result<Vec<Label>, Limit> {
        let (system, sets, mut labels) = (&self.system, &mut self.sets, Vec::new());
        let Some(&(start, mut products)) = random.choice(&system.initial) else { return Ok(labels) };
        let mut state = start;
        for _ in 0..longest {
            sets.tick()?;
            let mut open: Vec<usize> = system.from(state).collect();
            random.shuffle(&mut open);
            let mut open = open.into_iter().map(|step| system.steps[step]);
            let Some(step) = open.find(|step| sets.overlap(products, step.products)) else { break };
            (state, products) = (step.target, sets.and(products, step.products));
            labels.extend((step.label != SILENT).then_some(step.label));
            if state == start && !labels.is_empty() {
                break;
            }
        }
        Ok(labels)
    }
}
