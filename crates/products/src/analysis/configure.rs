//! Step-by-step configuration in which no choice leads to a dead end.
//!
//! After each choice, everything that all remaining products agree on is forced. Plain unit propagation runs
//! beside that, and the features on which the two differ are the traps that a simpler configurator would offer
//! (the run-time remedy of Hemakumar, "Finding Contradictions in Feature Models", 2008).

use dashu_int::UBig;
use kindred_source::{Budget, Limit};

use super::explain::{Explainer, Reason};
use crate::count::DEFAULT_COUNT_WORK;
use crate::{Circuit, Cnf, Encoding, FeatureModel, Finder, Lit, Propagator, Var};

/// Somebody is waiting, so a count gets less work than usual.
const COUNT_WORK: u64 = DEFAULT_COUNT_WORK / 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    Chosen(bool),
    Forced(bool),
}

/// Invariant: some product has all the choices.
pub struct Configurator<'a> {
    model: &'a FeatureModel,
    finder: Finder<'a>,
    plain: Propagator,
    explainer: Explainer<'a>,
    circuit: Result<Circuit, Limit>,
    choices: Vec<Vec<Lit>>,
    /// Of `finder` and `plain`, before each choice.
    marks: Vec<(usize, usize)>,
}

impl<'a> Configurator<'a> {
    /// `None` if there is no product. Plain propagation runs on `plain`, other clauses for the same model.
    pub fn new(
        model: &'a FeatureModel,
        encoding: &'a Encoding,
        plain: &Cnf,
        budget: &'a Budget,
    ) -> Result<Option<Configurator<'a>>, Limit> {
        let Some(mut finder) = Finder::new(&encoding.cnf, budget)? else { return Ok(None) };
        finder.fix_backbone(model.var_count())?;
        Ok(Some(Configurator {
            model,
            finder,
            plain: Propagator::new(plain),
            explainer: Explainer::new(model, encoding, &[], budget),
            circuit: Circuit::compile_within(&encoding.cnf, budget, COUNT_WORK),
            choices: Vec::new(),
            marks: Vec::new(),
        }))
    }

    pub fn model(&self) -> &'a FeatureModel {
        self.model
    }

    /// Each is a conjunction: one literal for a feature, several for a value.
    pub fn choices(&self) -> &[Vec<Lit>] {
        &self.choices
    }

    pub fn state(&self, var: Var) -> State {
        match self.finder.propagator().value(var) {
            None => State::Open,
            Some(value) if self.choices.iter().any(|choice| choice.contains(&var.lit(value))) => State::Chosen(value),
            Some(value) => State::Forced(value),
        }
    }

    /// Makes a choice and returns the features that it forces. If no product allows it, nothing changes.
    pub fn choose(&mut self, choice: &[Lit]) -> Result<Result<Vec<Lit>, Vec<Reason>>, Limit> {
        if !self.finder.find(choice)? {
            return Ok(Err(self.why_not(choice)?));
        }
        let known = self.finder.propagator().mark();
        self.marks.push((self.finder.mark(), self.plain.mark()));
        self.choices.push(choice.to_vec());
        choice.iter().for_each(|&lit| self.finder.fix(lit));
        let consistent = self.plain.try_assume(choice);
        debug_assert!(consistent);
        let backbone = self.finder.fix_backbone(self.model.var_count());
        let mut forced = backbone.inspect_err(|_| drop(self.undo()))?.split_off(known);
        forced.retain(|lit| lit.var().index() < self.model.features().len() && !choice.contains(lit));
        forced.sort_unstable();
        Ok(Ok(forced))
    }

    /// Takes back the last choice and returns it.
    pub fn undo(&mut self) -> Option<Vec<Lit>> {
        let (exact, plain) = self.marks.pop()?;
        self.finder.release_to(exact);
        self.plain.undo_to(plain);
        self.choices.pop()
    }

    /// A minimal set of choices and rules that force the feature's state. `None` if it is open.
    pub fn why(&mut self, feature: Var) -> Result<Option<Vec<Reason>>, Limit> {
        self.finder.propagator().value(feature).map(|value| self.why_not(&[feature.lit(!value)])).transpose()
    }

    /// The number of products that have all the choices.
    pub fn remaining(&self) -> Result<UBig, Limit> {
        Ok(self.circuit.as_ref().map_err(|&limit| limit)?.count_assuming(&self.choices.concat()))
    }

    /// What is forced although plain propagation leaves it open.
    pub fn missed_by_propagation(&self) -> Vec<Lit> {
        let open = self.model.feature_vars().filter(|&feature| self.plain.value(feature).is_none());
        open.filter_map(|feature| Some(feature.lit(self.finder.propagator().value(feature)?))).collect()
    }

    /// A product with all the choices, from which no further feature can be left out.
    pub fn complete(&mut self) -> Result<Vec<bool>, Limit> {
        let mark = self.finder.mark();
        let outcome = self.model.tree_order().into_iter().try_for_each(|var| {
            let needed = !self.finder.find(&[var.negative()])?;
            self.finder.fix(var.lit(needed));
            Ok(())
        });
        self.finder.release_to(mark);
        outcome.map(|()| self.finder.model()[..self.model.var_count()].to_vec())
    }

    fn why_not(&mut self, goal: &[Lit]) -> Result<Vec<Reason>, Limit> {
        self.explainer.explain(&self.choices, &[goal.to_vec()])
    }
}
