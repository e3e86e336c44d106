//! A family made ready for questions about tests.

use std::borrow::Cow;

use kindred_formats::parse_feature_expression;
use kindred_formats::suite::{Actions, Build, Suite, Test};
use kindred_model::Model;
use kindred_products::{FeatureModel, Formula, Space, Var};
use kindred_source::{Budget, Diagnostic, Error, Limit, Sources};
use kindred_verify::Settings;
use rustc_hash::FxHashMap;

use crate::algebra::{Algebra, Set};
use crate::parts::Parts;
use crate::run::Runner;
use crate::system::{Label, Labels, System};

/// What is to be tested. Feature `i` of the model is mentioned feature `i` of the space.
pub struct Subject<'m> {
    pub model: Cow<'m, Model>,
    /// Whether the model is one machine with no variables.
    pub is_explicit: bool,
    pub space: Space,
    pub settings: Settings,
}

/// A suite whose feature expressions have been read.
#[derive(Default)]
pub struct Trial {
    pub suite: Suite,
    /// For each test, if it says that it is negative, the products that must refuse it.
    pub(crate) refusing: Vec<Option<Formula>>,
}

impl Trial {
    /// With no feature model, features are ignored, and a negative test is one for every product.
    pub fn new(suite: Suite, sources: &mut Sources, features: Option<&FeatureModel>) -> Result<Self, Diagnostic> {
        let read = |(test, number): (&Test, usize)| {
            let Some(text) = &test.refused_by else { return Ok(None) };
            let Some(features) = features else { return Ok(Some(Formula::TRUE)) };
            let file = sources.add(format!("<refused_by of test {number}>"), text);
            parse_feature_expression(sources, file, features).map(Some)
        };
        Ok(Self { refusing: suite.tests.iter().zip(1..).map(read).collect::<Result<_, _>>()?, suite })
    }

    /// The variables that the space must mention.
    pub fn variables(&self) -> Vec<Var> {
        let mut variables = Vec::new();
        self.refusing.iter().flatten().for_each(|formula| formula.for_each_var(&mut |var| variables.push(var)));
        variables
    }
}

/// A test as the algorithms see it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub labels: Vec<Label>,
    /// Of a negative test, the products that must refuse it.
    pub refusing: Option<Set>,
}

impl From<Vec<Label>> for Case {
    fn from(labels: Vec<Label>) -> Self {
        Self { labels, refusing: None }
    }
}

pub(crate) fn labels_of(test: &Test, labels: &mut Labels) -> Vec<Label> {
    let label = |step: &kindred_formats::suite::Step| {
        let known = labels.get_index_of(&step.action).filter(|_| step.args.is_empty());
        known.unwrap_or_else(|| labels.insert_full(step.to_string()).0) as Label
    };
    test.steps.iter().map(label).collect()
}

pub struct Tester<'m> {
    pub subject: Subject<'m>,
    pub(crate) parts: Parts,
    pub(crate) labels: Labels,
    pub(crate) system: System,
    pub(crate) sets: Algebra,
}

impl<'m> Tester<'m> {
    /// Makes the whole graph of the model.
    pub fn new(subject: Subject<'m>, budget: &Budget) -> Result<Self, Error> {
        let (parts, mut labels) = (Parts::new(&subject.model), Labels::default());
        let mut sets = Algebra::new(&subject.space, budget);
        let system = System::of(&subject.model, subject.is_explicit, &parts, &mut labels, &mut sets, subject.settings)?;
        Ok(Self { subject, parts, labels, system, sets })
    }

    pub(crate) fn cases(&mut self, trial: &Trial) -> Vec<Case> {
        let case = |(test, refusing): (&Test, &Option<Formula>)| Case {
            labels: labels_of(test, &mut self.labels),
            refusing: refusing.as_ref().map(|formula| self.sets.import(&self.subject.space.satisfying(formula))),
        };
        trial.suite.tests.iter().zip(&trial.refusing).map(case).collect()
    }

    /// For each test, the products on which it is to be run.
    pub(crate) fn scopes(&mut self, cases: &[Case]) -> Result<Vec<Set>, Limit> {
        let mut runner = Runner::new(&self.system, &mut self.sets)?;
        let scope = |case: &Case| case.refusing.map_or_else(|| runner.running(&case.labels, &mut self.sets), Ok);
        cases.iter().map(scope).collect()
    }

    /// One product of the set, with the tests at these positions from 0.
    pub(crate) fn build(&self, products: Set, tests: impl Iterator<Item = usize>) -> Build {
        let mut examples = self.subject.space.examples(&self.sets.export(products), 1, &self.sets.budget);
        Build { features: examples.pop().unwrap_or_default(), tests: tests.map(|test| test + 1).collect() }
    }

    pub(crate) fn suite(&mut self, cases: &[Case]) -> Result<Suite, Limit> {
        let (mut runner, mut known) = (Runner::new(&self.system, &mut self.sets)?, FxHashMap::default());
        let (actions, space, mut suite) = (Actions::of(&self.subject.model), &self.subject.space, Suite::default());
        let mut expression = |set, sets: &Algebra| -> Option<String> {
            known.entry(set).or_insert_with(|| space.expression(&sets.export(set), &sets.budget)).clone()
        };
        for case in cases {
            let running = runner.running(&case.labels, &mut self.sets)?;
            let refused_by = case.refusing.map(|refusing| {
                let one = self.sets.pick(refusing);
                expression(refusing, &self.sets).or_else(|| expression(one, &self.sets)).ok_or(Limit::Work)
            });
            suite.tests.push(Test {
                steps: case.labels.iter().filter_map(|&it| actions.step(&self.labels[it as usize], None)).collect(),
                products: expression(running, &self.sets),
                refused_by: refused_by.transpose()?,
                ..Test::default()
            });
        }
        self.sets.trust().map(|()| suite)
    }
}
