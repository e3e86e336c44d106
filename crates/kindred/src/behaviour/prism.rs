//! PRISM's models.

use kindred_formats::prism::{self, Prism};
use kindred_formats::temporal::Logic;
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::Behaviour;
use crate::open::{Opening, beside, read_features};

/// Of a file of properties beside the model.
const PROPERTY_EXTENSIONS: [&str; 4] = ["props", "pctl", "csl", "prctl"];

/// The feature model says which constants are features, and the properties may declare constants too.
pub(crate) fn read_prism(sources: &mut Sources, file: FileId, opening: &Opening) -> Result<Prism, Diagnostic> {
    let features = read_features(sources, file, &opening.features)?.map(|found| found.1);
    let path = &sources[file].path;
    let named =
        |extension: &&str| beside(path, extension).or_else(|| beside(&path.with_added_extension(extension), extension));
    let stored = || PROPERTY_EXTENSIONS.iter().find_map(named);
    let properties = opening.properties.clone().or_else(stored).map(|path| sources.read(&path)).transpose()?;
    prism::read(sources, file, prism::Options { features, constants: &opening.constants, properties })
}

impl Behaviour for Prism {
    fn model(&self) -> &Model {
        self.model()
    }

    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }

    /// It was read with its features, and with its properties.
    fn allow_features(&mut self, _: &FeatureModel) {}

    fn read_properties(&mut self, _: &mut Sources, _: FileId) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn formula(&mut self, _: &mut Sources, _: FileId, _: Logic) -> Result<Requirement, Diagnostic> {
        Err(Diagnostic::error("LTL and CTL cannot be asked of a PRISM model")
            .help("use --query, as in 'P>=1 [ F done ]'"))
    }

    fn query(&mut self, sources: &mut Sources, file: FileId) -> Result<Property, Diagnostic> {
        Prism::query(self, sources, file)
    }
}
