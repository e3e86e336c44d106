//! A family as `.kin` text, and one of its products as Promela.

use std::path::{Component, Path, PathBuf, absolute};

use kindred_formats::kin::{self, FeatureClause};
use kindred_source::{Budget, Diagnostic, Error, Sources, with_deep_stack};

use super::Family;

/// The way from the folder of the file `from` to `to`.
fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (absolute(from).ok()?.parent()?.canonicalize().ok()?, to.canonicalize().ok()?);
    let shared = from.components().zip(to.components()).take_while(|(from, to)| from == to).count();
    Some(from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect())
}

impl Family {
    fn feature_clause(&self, sources: &Sources, output: &Path) -> FeatureClause {
        let (features, mut clause) = (&self.features, FeatureClause::default());
        let is_in_model = |span: kindred_source::Span| sources[span.file].path == self.path;
        match &self.feature_file {
            Some(file) if *file != self.path => {
                clause.file = Some(relative(output, file).unwrap_or(file.clone()).to_string_lossy().into_owned());
            }
            _ => clause.names = features.features().iter().map(|feature| feature.name.clone()).collect(),
        }
        let own = features.constraints().iter().filter(|it| clause.file.is_none() || is_in_model(it.span));
        let constraints = own.map(|constraint| &constraint.formula).chain(&self.selection);
        clause.constraints = constraints.map(|formula| features.show(formula).to_string()).collect();
        clause
    }

    /// The model, its properties and its selected products, as the text of a file at `output`.
    pub fn kin_text(&self, sources: &mut Sources, output: &Path) -> Result<String, Diagnostic> {
        with_deep_stack(|| {
            let written = self.behaviour.written();
            let requirements = written.properties.iter().map(|property| &property.requirement);
            let union = self.ignores_features.then(|| written.ignoring_features(requirements)).transpose()?;
            let union = union.map(|union| kindred_model::Model { properties: written.properties.clone(), ..union });
            let text = kin::write(union.as_ref().unwrap_or(written), &self.feature_clause(sources, output))?;
            // The language refuses some things that others leave to the run, such as a constant index out of range.
            let file = sources.add(output.with_extension("kin (not written)"), &text);
            kin::read(sources, file, &[]).map_err(|error| Diagnostic {
                message: format!("`.kin` cannot express this model: {}", error.message),
                help: Some("Kindred can check the model as it is".into()),
                ..error
            })?;
            Ok(text)
        })
    }

    /// The one selected product as a model in the language's plain form, for its own tools.
    pub fn product_text(&self, budget: &Budget) -> Result<String, Error> {
        if self.model().is_timed() {
            return Err(Diagnostic::error("plain Promela has no clocks").help("write a .kin file").into());
        }
        let Some(promela) = self.behaviour.as_promela() else {
            let error = Diagnostic::error("only a model in Promela can be written as Promela");
            return Err(error.help("write a .fts or .dot file").into());
        };
        if promela.has_structured_features() {
            let error = Diagnostic::error("a model with attributes or clones cannot be written as plain Promela");
            return Err(error.help("write a .fts or .dot file").into());
        }
        with_deep_stack(|| {
            let space = self.space(budget)?;
            let Some(product) = space.only_element().filter(|product| product.len() == self.model().features.len())
            else {
                let literal = |(feature, has): (&kindred_model::Feature, bool)| {
                    format!("{}{}", if has { "" } else { "!" }, feature.name)
                };
                let example = space.first_element(&space.all()).unwrap_or_default();
                let example: Vec<String> = self.model().features.iter().zip(example).map(literal).collect();
                let help = match example.is_empty() {
                    true => "name one with --products, and leave out --ignore-features".to_owned(),
                    false => format!("name one, such as --products '{}'", example.join(" && ")),
                };
                return Err(Diagnostic::error("plain Promela holds one product, and the model has several")
                    .help(help)
                    .into());
            };
            Ok(promela.project(&product))
        })
    }
}
