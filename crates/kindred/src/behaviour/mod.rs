//! What a family needs from the language that its model is written in.

pub(crate) mod automaton;
mod fts;
mod kin;
pub(crate) mod prism;
mod promela;
pub(crate) mod ttool;
pub(crate) mod uppaal;

use kindred_formats::promela::Promela;
use kindred_formats::temporal::{Conditions, Logic, parse_query};
use kindred_formats::ttool::Design;
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_report::design::DesignName;
use kindred_source::{Diagnostic, FileId, Sources, Span};

/// A message lists this many designs.
const DESIGNS_SHOWN: usize = 20;

pub(crate) trait Behaviour: Send + Sync {
    /// Reading a formula can add to it.
    fn model(&self) -> &Model;
    /// The model with its edges as the author wrote them, before any is copied for each value of a parameter.
    fn written(&self) -> &Model {
        self.model()
    }
    fn warnings(&self) -> &[Diagnostic];
    /// Lets formulas name all features of the feature model.
    fn allow_features(&mut self, features: &FeatureModel);
    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic>;

    /// The feature model that the file itself holds or names, and the file that it is in.
    fn own_features(&self) -> Option<(FileId, FeatureModel)> {
        None
    }

    /// Reads a text that is one formula.
    fn formula(&mut self, sources: &mut Sources, file: FileId, logic: Logic) -> Result<Requirement, Diagnostic>;

    /// Reads a text that is one query in the style of the language's own tool.
    fn query(&mut self, _sources: &mut Sources, _file: FileId) -> Result<Property, Diagnostic> {
        Err(Diagnostic::error("the language of this model has no queries").help("use --ltl or --ctl"))
    }

    /// Whether the model is one machine with named states, no variables, and only features in its guards.
    fn is_explicit(&self) -> bool {
        false
    }

    /// For a language in which only the feature model says which names are features.
    fn bind_features(&mut self, _sources: &Sources, _features: &FeatureModel) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Which of its file's designs it is, in a format that has several.
    fn design(&self) -> Option<DesignName> {
        None
    }

    /// The ways to reach a system that the file names.
    fn connections(&self) -> &[(String, Result<kindred_model::Connection, Diagnostic>)] {
        &[]
    }

    /// TTool has checks of its own.
    fn as_ttool(&mut self) -> Option<&mut Design> {
        None
    }

    /// Promela can write one product in its own plain form.
    fn as_promela(&self) -> Option<&Promela> {
        None
    }
}

fn query(sources: &mut Sources, file: FileId, language: &mut dyn Conditions) -> Result<Property, Diagnostic> {
    let requirement = parse_query(sources, whole(sources, file), language)?;
    Ok(Property::new(sources[file].text.trim(), requirement))
}

/// The position of the design that is wanted by its number or its name. A file's only design need not be named.
fn choose(names: &[String], wanted: Option<&str>) -> Result<usize, Diagnostic> {
    let fits = |&position: &usize| match wanted.map(|text| (text, text.parse::<usize>())) {
        None => true,
        Some((_, Ok(number))) => position + 1 == number,
        Some((name, Err(_))) => names[position] == name,
    };
    let message = match ((0..names.len()).filter(fits).collect::<Vec<_>>().as_slice(), wanted) {
        (&[position], _) => return Ok(position),
        ([], Some(wanted)) => format!("the file has no design `{wanted}`"),
        (several, Some(wanted)) => format!("{} designs are called `{wanted}`", several.len()),
        (all, None) => format!("the file has {} designs", all.len()),
    };
    let list: Vec<String> = (1..).zip(names).take(DESIGNS_SHOWN).map(|(at, name)| format!("{at} ({name})")).collect();
    let more = if names.len() > DESIGNS_SHOWN { ", ..." } else { "" };
    Err(Diagnostic::error(message).help(format!("choose one with --design: {}{more}", list.join(", "))))
}

fn whole(sources: &Sources, file: FileId) -> Span {
    Span::new(file, 0..sources[file].text.len())
}

/// A model made in code has no language.
impl Behaviour for Model {
    fn model(&self) -> &Model {
        self
    }

    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }

    fn allow_features(&mut self, _: &FeatureModel) {}

    fn read_properties(&mut self, sources: &mut Sources, file: FileId) -> Result<(), Diagnostic> {
        self.formula(sources, file, Logic::Ltl).map(drop)
    }

    fn formula(&mut self, _: &mut Sources, _: FileId, _: Logic) -> Result<Requirement, Diagnostic> {
        Err(Diagnostic::error("a model made in code has no syntax for formulas").help("build a `Requirement`"))
    }
}
