//! SysML designs, as TTool saves them.

use kindred_formats::temporal::{Logic, parse_properties, parse_requirement};
use kindred_formats::ttool::{self, Design};
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_report::design::DesignName;
use kindred_source::{Diagnostic, FileId, Sources};

use super::{Behaviour, choose, whole};
use crate::{FeatureSource, Opening};

pub(crate) fn read_ttool(sources: &Sources, file: FileId, opening: &Opening) -> Result<Design, Diagnostic> {
    if let Some((name, _)) = opening.constants.first() {
        return Err(Diagnostic::error(format!("a design has no constant `{name}`")).help("leave out --const"));
    }
    if opening.features == FeatureSource::Ignored {
        let help = "without a feature model its attributes keep their initial values; --products names one product";
        return Err(Diagnostic::error("the features of a design cannot be ignored").help(help));
    }
    ttool::read(sources, file, choose(&ttool::designs(sources, file)?, opening.design.as_deref())?, &[])
}

/// Reads the design again, now that it is known which attributes are features.
pub(crate) fn bind(design: &mut Design, sources: &Sources, features: &FeatureModel) -> Result<(), Diagnostic> {
    let names: Vec<String> = features.features().iter().map(|feature| feature.name.clone()).collect();
    *design = ttool::read(sources, design.span.file, design.position, &names)?;
    Ok(())
}

impl Behaviour for Design {
    fn model(&self) -> &Model {
        &self.model
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// They came with [`bind_features`](Self::bind_features).
    fn allow_features(&mut self, _: &FeatureModel) {}

    fn bind_features(&mut self, sources: &Sources, features: &FeatureModel) -> Result<(), Diagnostic> {
        if !features.features().is_empty() {
            bind(self, sources, features)?;
            if self.model.features.is_empty() {
                let error =
                    Diagnostic::error("no attribute of the design is a feature").label(self.span, "this design");
                return Err(error.help("name a Boolean attribute after a feature, or leave out the feature model"));
            }
        }
        Ok(())
    }

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        let properties = parse_properties(sources, file, self)?;
        self.model.properties.extend(properties);
        Ok(())
    }

    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic> {
        parse_requirement(sources, whole(sources, file), logic, self)
    }

    fn query(&mut self, sources: &mut Sources, file: FileId) -> Result<Property, Diagnostic> {
        let (text, span) = (&sources[file].text, whole(sources, file));
        Ok(Property::new(text.trim(), self.pragma(text, span).map_err(|error| error.label(span, "in this query"))?))
    }

    fn design(&self) -> Option<DesignName> {
        Some(DesignName { name: self.name.clone(), number: self.position + 1 })
    }

    fn as_ttool(&mut self) -> Option<&mut Design> {
        Some(self)
    }
}
