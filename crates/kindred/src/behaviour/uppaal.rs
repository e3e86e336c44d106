//! Networks of timed automata, from UPPAAL's and TChecker's files.

use kindred_formats::temporal::{Logic, parse_requirement};
use kindred_formats::uppaal::{self, Automata};
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, whole};
use crate::open::{Opening, beside, read_features};

/// The feature model says which constants are features, and a `.q` file beside the model has more queries.
pub(crate) fn read_uppaal(sources: &mut Sources, file: FileId, opening: &Opening) -> Result<Automata, Diagnostic> {
    let features = read_features(sources, file, &opening.features)?;
    let mut automata = uppaal::read(sources, file, features.as_ref().map(|found| &found.1), &opening.constants)?;
    if let Some(path) = beside(&sources[file].path, "q").filter(|_| opening.properties.is_none()) {
        let queries = sources.read(&path)?;
        automata.read_queries(sources, queries)?;
    }
    Ok(automata)
}

impl Behaviour for Automata {
    fn model(&self) -> &Model {
        self.model()
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn allow_features(&mut self, features: &FeatureModel) {
        self.allow_features(features);
    }

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.read_queries(sources, file)
    }

    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        parse_requirement(sources, whole(sources, file), logic, self)
    }

    fn query(&mut self, sources: &mut Sources, file: FileId) -> Result<Property, Diagnostic> {
        Automata::query(self, sources, file)
    }
}
