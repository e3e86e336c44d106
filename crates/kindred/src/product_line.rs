//! The questions that can be asked of a feature model alone.

use dashu_int::UBig;
use kindred_products::sample::{self, Coverage, Crowding, Strength};
use kindred_products::{
    Analysis, Circuit, Configurator, Encoding, FeatureModel, Finder, Formula, Origin, Var, Zombies,
};
use kindred_source::{Budget, Diagnostic, Limit};

use crate::Error;

/// The products of a feature model that satisfy a selection.
#[derive(Clone, Debug)]
pub struct ProductLine {
    model: FeatureModel,
    selection: Option<Formula>,
    encoding: Encoding,
}

/// With `leaves_only`, features that have children are left out of account.
#[derive(Clone, Copy, Debug)]
pub enum Sampling {
    /// Every possible combination of `strength` features. `effort` multiplies the work spent on making it small.
    Covering { strength: Strength, leaves_only: bool, effort: u64 },
    /// Products that differ as much as possible.
    Dissimilar { size: usize, leaves_only: bool },
    /// Different products, each as likely as any other.
    Uniform { size: usize },
}

#[derive(Clone, Debug)]
pub struct Sample {
    /// Each has the value of every variable of the model, at its index.
    pub products: Vec<Vec<bool>>,
    /// How many combinations a covering sample has: all that are possible.
    pub combinations: Option<u64>,
}

impl ProductLine {
    pub fn new(model: FeatureModel, selection: Option<Formula>) -> Result<ProductLine, Diagnostic> {
        Ok(ProductLine { encoding: model.encode(selection.as_ref())?, model, selection })
    }

    pub fn model(&self) -> &FeatureModel {
        &self.model
    }

    pub fn is_empty(&self, budget: &Budget) -> Result<bool, Limit> {
        Ok(Finder::new(&self.encoding.cnf, budget)?.is_none())
    }

    pub fn count(&self, budget: &Budget) -> Result<UBig, Limit> {
        Ok(self.compile(budget)?.count().clone())
    }

    /// The products in a form that can be listed, and counted per feature or under assumptions.
    pub fn compile(&self, budget: &Budget) -> Result<Circuit, Limit> {
        Circuit::compile(&self.encoding.cnf, budget)
    }

    pub fn analyze(&self, budget: &Budget) -> Result<Analysis, Limit> {
        Analysis::of(&self.model, &self.encoding, budget)
    }

    /// Also returns the origin of each clause that the chains refer to.
    pub fn zombies(&self, budget: &Budget) -> Result<(Zombies, Vec<Origin>), Diagnostic> {
        let Encoding { cnf, origins } = self.model.encode_canonical(self.selection.as_ref())?;
        Ok((Zombies::of(&cnf, self.model.features().len(), budget), origins))
    }

    /// `None` if there is no product.
    pub fn configure<'a>(&'a self, budget: &'a Budget) -> Result<Option<Configurator<'a>>, Limit> {
        let canonical = self.model.encode_canonical(self.selection.as_ref());
        Configurator::new(&self.model, &self.encoding, &canonical.as_ref().unwrap_or(&self.encoding).cnf, budget)
    }

    fn features(&self, leaves_only: bool) -> Vec<Var> {
        self.model.feature_vars().filter(|&feature| !leaves_only || self.model.is_leaf(feature)).collect()
    }

    /// Two large alternatives that make any such sample large, if the model has them.
    pub fn crowding(&self, sampling: Sampling, budget: &Budget) -> Result<Option<Crowding>, Limit> {
        match sampling {
            Sampling::Covering { strength, leaves_only, .. } if strength >= Strength::Pairs => {
                Crowding::of(&self.model, &self.encoding.cnf, &self.features(leaves_only), budget)
            }
            _ => Ok(None),
        }
    }

    /// Before the sample is returned, separate code checks each product against the model's rules, and the coverage.
    pub fn sample(&self, sampling: Sampling, seed: u64, budget: &Budget) -> Result<Sample, Error> {
        let cnf = &self.encoding.cnf;
        let mut products = match sampling {
            Sampling::Covering { strength, leaves_only, effort } => {
                let fewest = self.crowding(sampling, budget)?.map_or(0, |crowding| crowding.products);
                sample::covering(cnf, &self.features(leaves_only), strength, fewest, effort, seed, budget)?
            }
            Sampling::Dissimilar { size, leaves_only } => {
                sample::dissimilar(cnf, &self.features(leaves_only), size, seed, budget)?
            }
            Sampling::Uniform { size } => sample::uniform(&self.compile(budget)?, size, seed, budget)?,
        };
        let rules = self.model.rules(self.selection.as_ref());
        if !products.iter().all(|product| rules.iter().all(|rule| rule.formula.holds(product))) {
            return Err(Error::Unverified("the sample holds an invalid product"));
        }
        let mut combinations = None;
        if let Sampling::Covering { strength, leaves_only, .. } = sampling {
            match sample::coverage(cnf, &self.features(leaves_only), strength, &products, &budget.for_reporting())? {
                Coverage::Complete(count) => combinations = Some(count),
                Coverage::Missing(_) => return Err(Error::Unverified("the sample misses a combination")),
            }
        }
        products.iter_mut().for_each(|product| product.truncate(self.model.var_count()));
        Ok(Sample { products, combinations })
    }
}
