//! Anomalies of a feature model, each with a minimal explanation, and the configurator that shares their logic.
//!
//! The anomalies do not overlap: a void model has no others, and a dead feature is not false-optional.

mod configure;
mod explain;
mod redundant;
mod rotation;
#[cfg(test)]
mod tests;

use kindred_source::{Budget, Limit};

pub use configure::{Configurator, State};
use explain::Explainer;
pub use explain::Reason;

use crate::{Encoding, FeatureModel, Finder, Origin, Var};

/// A fact, and rules that imply it and none of which can be left out. There are none if the budget ran out.
#[derive(Clone, Debug)]
pub struct Explained<T> {
    pub subject: T,
    pub because: Option<Vec<Origin>>,
}

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// Present if there is no product.
    pub void: Option<Explained<()>>,
    /// In every product.
    pub core: Vec<Explained<Var>>,
    /// In no product.
    pub dead: Vec<Explained<Var>>,
    /// Optional in the tree, and yet in every product that has its parent.
    pub false_optional: Vec<Explained<Var>>,
    /// Positions of constraints that can all be deleted together. None of the others can be then.
    pub redundant: Vec<Explained<usize>>,
    /// Why some redundant constraints or explanations are missing. The other lists are always whole.
    pub stopped: Option<Limit>,
}

impl Analysis {
    /// `encoding` must be of `model`.
    pub fn of(model: &FeatureModel, encoding: &Encoding, budget: &Budget) -> Result<Analysis, Limit> {
        let mut analysis = Analysis::default();
        let Some(mut finder) = Finder::new(&encoding.cnf, budget)? else {
            let because = Explainer::new(model, encoding, &[], budget).rules(&[Vec::new()]);
            analysis.stopped = because.as_ref().err().copied();
            analysis.void = Some(Explained { subject: (), because: because.ok() });
            return Ok(analysis);
        };
        finder.fix_backbone(model.features().len())?;
        let mut false_optional = Vec::new();
        for feature in model.feature_vars().filter(|&feature| model.is_optional(feature)) {
            budget.check()?;
            let Some(parent) = model.parent(feature) else { continue };
            let without = vec![parent.positive(), feature.negative()];
            if !finder.propagator().is_false(feature.positive()) && !finder.is_possible(&without)? {
                false_optional.push((feature, without));
            }
        }

        let mut stopped = None;
        let mut explainer = Explainer::new(model, encoding, &[], budget);
        let mut explain = |goals: &[_]| explainer.rules(goals).inspect_err(|&limit| stopped = Some(limit)).ok();
        for (list, value) in [(&mut analysis.dead, false), (&mut analysis.core, true)] {
            for feature in model.feature_vars().filter(|&feature| finder.propagator().is_true(feature.lit(value))) {
                list.push(Explained { subject: feature, because: explain(&[vec![feature.lit(!value)]]) });
            }
        }
        for (feature, without) in false_optional {
            analysis.false_optional.push(Explained { subject: feature, because: explain(&[without]) });
        }

        let mut redundant = Vec::new();
        stopped = redundant::find(model, encoding, budget, &mut redundant).err().or(stopped);
        redundant.sort_unstable();
        let mut explainer = Explainer::new(model, encoding, &redundant, budget);
        let violations = redundant::violations(model, encoding);
        for &constraint in &redundant {
            let because = explainer.rules(&violations[constraint]).inspect_err(|&limit| stopped = Some(limit)).ok();
            analysis.redundant.push(Explained { subject: constraint, because });
        }
        Ok(Analysis { stopped, ..analysis })
    }
}
