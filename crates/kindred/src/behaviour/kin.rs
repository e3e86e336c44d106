//! Kindred's own language.

use kindred_formats::kin::Kin;
use kindred_formats::temporal::{Logic, parse_requirement};
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, query, whole};

impl Behaviour for Kin {
    fn model(&self) -> &Model {
        self.model()
    }

    fn written(&self) -> &Model {
        self.written()
    }

    fn warnings(&self) -> &[Diagnostic] {
        self.warnings()
    }

    fn allow_features(&mut self, features: &FeatureModel) {
        self.allow_features(features);
    }

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.read_properties(sources, file)
    }

    fn query(&mut self, sources: &mut Sources, file: FileId) -> Result<Property, Diagnostic> {
        match self.quantitative(sources, whole(sources, file))? {
            Some(requirement) => Ok(Property::new(sources[file].text.trim(), requirement)),
            None => query(sources, file, self),
        }
    }

    fn own_features(&self) -> Option<(FileId, FeatureModel)> {
        self.feature_model().cloned()
    }

    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        parse_requirement(sources, whole(sources, file), logic, self)
    }
}
