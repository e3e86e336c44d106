//! PRISM's models.

use kindred_formats::prism::{self, Prism};
use kindred_formats::temporal::Logic;
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources};

use super::Behaviour;
use crate::open::{Opening, read_features};

/// Of a file of properties beside the model.
const PROPERTY_EXTENSIONS: [&str; 4] = ["props", "pctl", "csl", "prctl"];

/// The feature model says which constants are features, and the properties may declare constants too.
pub(crate) fn read_prism(sources: &mut Sources, file: FileId, opening: &Opening) -> Result<Prism, Diagnostic> {
    let features = read_features(sources, file, &opening.features)?.map(|found| found.1);
    let path = &sources[file].path;
    let names = PROPERTY_EXTENSIONS.iter().flat_map(|it| [path.with_extension(it), path.with_added_extension(it)]);
    let beside = || names.into_iter().find(|it| it.is_file());
    let properties = opening.properties.clone().or_else(beside).map(|path| sources.read(&path)).transpose()?;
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
