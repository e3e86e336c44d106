//! Kindred's own language, which is the written form of [`Model`].
//!
//! Text goes through [`parse`] to [`syntax`] and through [`lower`] to a model; [`write`] goes back.
//! All of it recurses: call it under [`kindred_source::with_deep_stack`].

mod lexer;
mod lower;
mod operators;
pub(crate) mod parse;
pub(crate) mod syntax;
mod write;

use kindred_model::{Expr, Model, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Diagnostic, FileId, Sources, Span};

use crate::syntax::labelled as error;
use lower::Lowerer;
pub use operators::spelling;
pub use write::{FeatureClause, write};

/// More than these are mostly echoes of the first.
const ERRORS_SHOWN: usize = 20;

pub struct Kin {
    lowerer: Lowerer,
    /// There is none if no edge has parameters, or if the model is not finite.
    expanded: Option<Model>,
}

/// `constants` override the file's own, as name and value.
pub fn read(sources: &mut Sources, file: FileId, constants: &[(String, String)]) -> Result<Kin, Diagnostic> {
    let mut lowerer = Lowerer::default();
    lowerer.file(sources, file, constants)?;
    let model = &lowerer.model;
    let expanded = model.require_finite().is_err().then(|| model.expanded().ok()).flatten();
    Ok(Kin { lowerer, expanded })
}

impl Kin {
    /// With its edges as the author wrote them.
    pub fn written(&self) -> &Model {
        &self.lowerer.model
    }

    /// [Expanded](Model::expanded), if it can be.
    pub fn model(&self) -> &Model {
        self.expanded.as_ref().unwrap_or(&self.lowerer.model)
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.lowerer.warnings
    }

    /// The one that the file names or states, and the file that it is in.
    pub fn feature_model(&self) -> Option<&(FileId, FeatureModel)> {
        self.lowerer.feature_model.as_ref()
    }

    /// Lets formulas name features that the model does not.
    pub fn allow_features(&mut self, features: &FeatureModel) {
        self.lowerer.allow_features(features);
    }

    /// Reads a file of properties, with the constants and functions that they use.
    pub fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.lowerer.property_file(sources, file)?;
        self.share_additions();
        Ok(())
    }

    /// Reads a text as a query about probabilities or costs, if it is one.
    pub fn quantitative(&mut self, sources: &Sources, span: Span) -> Result<Option<Requirement>, Diagnostic> {
        crate::prism::hosted_query(sources, span, &mut self.lowerer).inspect(|_| self.share_additions())
    }

    fn share_additions(&mut self) {
        if let Some(expanded) = &mut self.expanded {
            expanded.features.clone_from(&self.lowerer.model.features);
            expanded.quantities.clone_from(&self.lowerer.model.quantities);
            expanded.enumerations.clone_from(&self.lowerer.model.enumerations);
            expanded.properties.clone_from(&self.lowerer.model.properties);
        }
    }
}

impl crate::temporal::Conditions for Kin {
    fn condition(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic> {
        let condition = self.lowerer.condition(sources, span)?;
        self.share_additions();
        Ok(condition)
    }

    fn quantity(&mut self, sources: &mut Sources, span: Span) -> Result<Expr, Diagnostic> {
        self.lowerer.quantity(sources, span).inspect(|_| self.share_additions())
    }
}

/// The errors as one, in the order of the text. Those with no message only follow from others.
fn gathered(mut errors: Vec<Diagnostic>) -> Result<(), Diagnostic> {
    errors.retain(|error| !error.message.is_empty());
    let place = |error: &Diagnostic| error.labels.first().map(|label| label.span);
    errors.sort_by_key(place);
    errors.dedup_by_key(|error| place(error));
    let (count, mut errors) = (errors.len(), errors.into_iter().take(ERRORS_SHOWN));
    let Some(first) = errors.next() else { return Ok(()) };
    let unshown = count.checked_sub(ERRORS_SHOWN).filter(|&more| more > 0);
    let summary = unshown.map(|more| Diagnostic::error(format!("and {more} more")).help("mend these first"));
    Err(Diagnostic { further: errors.chain(summary).collect(), ..first })
}
