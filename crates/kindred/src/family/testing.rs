//! Testing a family: coverage, generation, ordering, usage and mutation.

use std::path::Path;

use kindred_formats::suite::{ListedMutation, Suite, parse_sample};
use kindred_products::{ProductSet, Space};
use kindred_source::{Budget, Diagnostic, Sources, with_deep_stack};
use kindred_testing::mutation::{Mutation, Sites};
use kindred_testing::{Subject, Tester, Trial};
use kindred_verify::Settings;

use super::Family;
use crate::{Error, ProductLine, Sampling};

impl Family {
    /// Reads the feature expressions of a suite.
    pub fn trial(&self, sources: &mut Sources, suite: Suite) -> Result<Trial, Diagnostic> {
        with_deep_stack(|| Trial::new(suite, sources, Some(&self.features).filter(|_| !self.ignores_features)))
    }

    /// What [`Subject::mutate`] needs, for this suite.
    pub fn under_test(&self, trial: &Trial, settings: Settings, budget: &Budget) -> Result<Subject<'_>, Error> {
        let mentioned = [self.mentioned()?, trial.variables()].concat();
        let space = with_deep_stack(|| Space::new(&self.features, &mentioned, self.selection.as_ref(), budget))?;
        Ok(Subject { model: self.searched_model(&[])?, is_explicit: self.behaviour.is_explicit(), space, settings })
    }

    /// Makes the graph of a finite model, for questions about this suite or about none.
    pub fn tester(&self, trial: &Trial, settings: Settings, budget: &Budget) -> Result<Tester<'_>, Error> {
        with_deep_stack(|| Tester::new(self.under_test(trial, settings, budget)?, budget))
    }

    /// Draws a sample of the selected products, as a set of a space of this family.
    pub fn sample(
        &self,
        space: &Space,
        sampling: Sampling,
        seed: u64,
        budget: &Budget,
    ) -> Result<(ProductSet, usize), Error> {
        let sample = ProductLine::new(self.features.clone(), self.selection.clone())?.sample(sampling, seed, budget)?;
        Ok((space.set_of(&sample.products), sample.products.len()))
    }

    /// Reads a sample from JSON or CSV. Products that are not selected are left out.
    pub fn read_sample(
        &self,
        space: &Space,
        sources: &mut Sources,
        path: &Path,
    ) -> Result<(ProductSet, usize), Diagnostic> {
        let (file, mut products) = (sources.read(path)?, Vec::new());
        for ((product, span), number) in parse_sample(sources, file, &self.features)?.into_iter().zip(1..) {
            if !self.features.allows(&product) {
                return Err(Diagnostic::error(format!("product {number} of the sample breaks the feature model"))
                    .label(span, "here")
                    .help("list all of its features, the root and the abstract ones too"));
            }
            products.extend(Some(product).filter(|product| self.selection.iter().all(|it| it.holds(product))));
        }
        Ok((space.set_of(&products), products.len()))
    }
}

/// Reads a table of mutations of the model.
pub fn read_mutations(sources: &mut Sources, path: &Path, sites: &Sites) -> Result<Vec<Mutation>, Diagnostic> {
    let file = sources.read(path)?;
    sites.listed(&ListedMutation::parse_all(file, &sources[file].text)?)
}
