//! Explicit featured transition systems.

use kindred_formats::fts::Fts;
use kindred_formats::temporal::{Logic, parse_properties, parse_requirement};
use kindred_model::{Model, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, whole};

impl Behaviour for Fts {
    fn model(&self) -> &Model {
        &self.model
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn allow_features(&mut self, features: &FeatureModel) {
        self.other_features.extend(features.features().iter().map(|feature| feature.name.clone()));
    }

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.model.properties = parse_properties(sources, file, self)?;
        Ok(())
    }

    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        parse_requirement(sources, whole(sources, file), logic, self)
    }

    fn is_explicit(&self) -> bool {
        true
    }

    fn own_features(&self) -> Option<(FileId, FeatureModel)> {
        Some((self.model.machines[0].span.file, self.feature_model.clone()?))
    }
}
