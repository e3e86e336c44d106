//! Promela and fPromela.

use kindred_formats::promela::Promela;
use kindred_formats::temporal::{Logic, parse_requirement};
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, query, whole};

impl Behaviour for Promela {
    fn model(&self) -> &Model {
        &self.model
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn allow_features(&mut self, features: &FeatureModel) {
        self.allow_features(features.features().iter().map(|feature| feature.name.as_str()));
    }

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.read_properties(sources, file).map(drop)
    }

    /// LTL follows Spin's grammar, which has no leads-to.
    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        let is_leads_to = sources[file].text.split_whitespace().any(|word| matches!(word, "leadsto" | "-->"));
        if logic == Logic::Ltl && !is_leads_to {
            return self.parse_ltl(sources, file).map(Requirement::Ltl);
        }
        parse_requirement(sources, whole(sources, file), logic, self)
    }

    fn query(&mut self, sources: &mut Sources, file: FileId) -> Result<Property, Diagnostic> {
        query(sources, file, self)
    }

    fn as_promela(&self) -> Option<&Promela> {
        Some(self)
    }
}
