//! A behavioural model with its feature model, and what can be asked of all its products at once.

mod check;
mod conversion;
mod design;
mod engines;
mod explore;
mod lint;
mod listing;
mod live;
mod minimal;
mod refinement;
mod runs;
mod testing;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use kindred_formats::read_selection;
use kindred_formats::temporal::Logic;
use kindred_model::{Model, Property, Requirement};
use kindred_products::{FeatureModel, Formula, Space, Var};
use kindred_report::Subject;
use kindred_report::shard::Shard;
use kindred_source::{Budget, Diagnostic, FileId, Sources, with_deep_stack};

use crate::behaviour::Behaviour;
use crate::open::{FeatureSource, Opening, read_behaviour, read_features};
use crate::{DesignName, Error};
pub use check::Findings;
pub use lint::Linted;
pub use live::{Product, Purposes};
pub use refinement::{Refinement, Variant};
pub use testing::read_mutations;

pub struct Family {
    path: PathBuf,
    behaviour: Box<dyn Behaviour>,
    features: FeatureModel,
    feature_file: Option<PathBuf>,
    ignores_features: bool,
    selection: Option<Formula>,
}

impl Family {
    pub fn open(sources: &mut Sources, path: &Path, opening: &Opening) -> Result<Family, Diagnostic> {
        let file = sources.read(path)?;
        Self::parse(sources, file, opening)
    }

    /// Reads a text that is already among the sources. Other files are found from its path.
    pub fn parse(sources: &mut Sources, file: FileId, opening: &Opening) -> Result<Family, Diagnostic> {
        with_deep_stack(|| {
            let mut behaviour = read_behaviour(sources, file, opening)?;
            if opening.design.is_some() && behaviour.design().is_none() {
                return Err(Diagnostic::error("a file of this format holds one model").help("leave out --design"));
            }
            let found = match behaviour.own_features().filter(|_| opening.features == FeatureSource::Beside) {
                Some((file, features)) => Some((sources[file].path.clone(), features)),
                None => read_features(sources, file, &opening.features)?,
            };
            let (feature_file, features) = match found {
                Some((path, features)) => (Some(path), features),
                None => (None, FeatureModel::free(behaviour.model().features.iter().map(|feature| &feature.name))),
            };
            let ignores_features = opening.features == FeatureSource::Ignored;
            let features = if ignores_features { FeatureModel::default() } else { features };
            behaviour.bind_features(sources, &features)?;
            behaviour.allow_features(&features);
            if let Some(path) = &opening.properties {
                let file = sources.read(path)?;
                // What a failed export leaves must not pass as properties that hold.
                if sources[file].text.trim().is_empty() {
                    let error = Diagnostic::error(format!("{} is empty", path.display()));
                    return Err(error.help("write the properties in it, or leave out --properties"));
                }
                behaviour.read_properties(sources, file)?;
            }
            let family = Family {
                path: sources[file].path.clone(),
                behaviour,
                features,
                feature_file,
                ignores_features,
                selection: None,
            };
            family.mentioned()?;
            Ok(family)
        })
    }

    /// For a model made in code. Its spans point into `file`, and its features must be those of `features`.
    pub fn new(sources: &Sources, file: FileId, model: Model, features: FeatureModel) -> Result<Family, Diagnostic> {
        let (path, behaviour) = (sources[file].path.clone(), Box::new(model));
        let family = Family { path, behaviour, features, feature_file: None, ignores_features: false, selection: None };
        family.mentioned().map(|_| family)
    }

    pub fn model(&self) -> &Model {
        self.behaviour.model()
    }

    /// There is none in a format that holds one model.
    pub fn design(&self) -> Option<DesignName> {
        self.behaviour.design()
    }

    pub fn feature_model(&self) -> &FeatureModel {
        &self.features
    }

    /// There is none if the features are free or ignored.
    pub fn feature_file(&self) -> Option<&Path> {
        self.feature_file.as_deref()
    }

    pub fn ignores_features(&self) -> bool {
        self.ignores_features
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.behaviour.warnings().iter().chain(&self.features.warnings)
    }

    /// Keeps the products that satisfy a feature expression, or the one in `@FILE`.
    pub fn select(&mut self, sources: &mut Sources, expression: &str) -> Result<(), Diagnostic> {
        self.selection = Some(with_deep_stack(|| read_selection(sources, expression, &self.features))?);
        Ok(())
    }

    /// Keeps one of several balanced, disjoint parts of the products. Gives false, and keeps all, if that part is empty.
    ///
    /// `whole` is the [`space`](Self::space) once all formulas have been read, since they can mention features.
    pub fn select_shard(&mut self, whole: &Space, Shard { index, count }: Shard) -> bool {
        let part = whole.part(index - 1, count);
        part.map(|part| self.selection = Some(Formula::and(self.selection.take().into_iter().chain([part])))).is_some()
    }

    /// Reads an LTL formula over the model's variables, macros and features.
    pub fn ltl(&mut self, sources: &mut Sources, formula: &str) -> Result<Property, Diagnostic> {
        self.formula(sources, formula, Logic::Ltl)
    }

    /// Reads a CTL formula, with the same atoms.
    pub fn ctl(&mut self, sources: &mut Sources, formula: &str) -> Result<Property, Diagnostic> {
        self.formula(sources, formula, Logic::Ctl)
    }

    /// Reads a query in the style of the model's own tool, such as `E<> Door.Open`.
    pub fn query(&mut self, sources: &mut Sources, query: &str) -> Result<Property, Diagnostic> {
        let file = sources.add("<query>", query);
        with_deep_stack(|| self.behaviour.query(sources, file))
    }

    fn formula(&mut self, sources: &mut Sources, formula: &str, logic: Logic) -> Result<Property, Diagnostic> {
        let file = sources.add("<formula>", formula);
        Ok(Property::new(formula.trim(), with_deep_stack(|| self.behaviour.formula(sources, file, logic))?))
    }

    /// A property that is stored in or beside the model.
    pub fn property(&self, name: &str) -> Result<Property, Diagnostic> {
        let stored = &self.model().properties;
        stored.iter().find(|property| property.name == name).cloned().ok_or_else(|| {
            let names: Vec<&str> = stored.iter().map(|property| property.name.as_str()).collect();
            let help = if names.is_empty() {
                "it has none; give a formula with --ltl".into()
            } else {
                format!("it has {}", names.join(", "))
            };
            Diagnostic::error(format!("the model has no property `{name}`")).help(help).suggest(name, names)
        })
    }

    /// Safety, and every stored property. For a drawn design, safety comes as its two halves.
    pub fn default_properties(&self) -> Vec<Property> {
        let safety = match self.model().diagram {
            // In PRISM, a state with no step is no fault.
            None if self.model().markov.has_modules && !self.model().properties.is_empty() => Vec::new(),
            None if self.model().markov.has_modules => vec![Property::new("faults", Requirement::Assertions)],
            None => vec![Property::new("safety", Requirement::Safety)],
            Some(_) => {
                vec![
                    Property::new("deadlock", Requirement::NoDeadlock),
                    Property::new("faults", Requirement::Assertions),
                ]
            }
        };
        safety.into_iter().chain(self.model().properties.iter().cloned()).collect()
    }

    fn mentioned(&self) -> Result<Vec<Var>, Diagnostic> {
        if self.ignores_features { Ok(Vec::new()) } else { variables(self.model(), &self.features) }
    }

    /// The valid, selected products, as the model tells them apart.
    pub fn space(&self, budget: &Budget) -> Result<Space, Error> {
        Space::new(&self.features, &self.mentioned()?, self.selection.as_ref(), budget)
    }

    /// What a report needs to speak of this family in the user's words.
    pub fn subject<'a>(&'a self, space: &'a Space, sources: &'a Sources, budget: &'a Budget) -> Subject<'a> {
        Subject {
            path: &self.path,
            feature_file: self.feature_file(),
            ignores_features: self.ignores_features,
            model: self.model(),
            space,
            sources,
            budget,
        }
    }

    /// The model that is searched for these properties.
    pub fn searched_model(&self, properties: &[Property]) -> Result<Cow<'_, Model>, Diagnostic> {
        if !self.ignores_features {
            return Ok(Cow::Borrowed(self.model()));
        }
        self.model().ignoring_features(properties.iter().map(|property| &property.requirement)).map(Cow::Owned)
    }
}

/// The variable of each of the model's features.
fn variables(model: &Model, features: &FeatureModel) -> Result<Vec<Var>, Diagnostic> {
    let variable = |(position, feature): (usize, &kindred_model::Feature)| {
        let bit = model.bit(position).and_then(|(quantity, bit)| {
            features.values().iter().find(|value| value.name == quantity.name)?.bits().nth(bit)
        });
        bit.map_or_else(|| features.resolve(&feature.name, feature.span), Ok)
    };
    model.features.iter().enumerate().map(variable).collect()
}
