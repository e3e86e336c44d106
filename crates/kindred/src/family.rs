//! A behavioural model with its feature model, and what can be asked of all its products at once.

mod conversion;
mod engines;
mod lint;
mod listing;
mod live;
mod minimal;
mod refinement;
mod testing;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use kindred_formats::read_selection;
use kindred_formats::temporal::Logic;
use kindred_model::{Model, Property, Requirement};
use kindred_products::{FeatureModel, Formula, ProductSet, SetTask, Sets, Space, Var};
use kindred_report::Subject;
use kindred_report::shard::Shard;
use kindred_source::{Budget, Diagnostic, FileId, Sources, with_deep_stack};
use kindred_verify::{Answer, Checked, Engine, Explored, Settings, Unreached};

use crate::behaviour::Behaviour;
use crate::open::{FeatureSource, Opening, read_behaviour, read_features};
use crate::{DesignName, Error};
pub use lint::Linted;
pub use live::{Product, Purposes};
pub use refinement::{Refinement, Variant};
pub use testing::read_mutations;

/// From this many [instants](kindred_model::CountedTime::instants) on, zones are tried before counting.
const WIDE_WINDOWS: f64 = 1e3;

pub struct Family {
    path: PathBuf,
    pub(crate) behaviour: Box<dyn Behaviour>,
    pub(crate) features: FeatureModel,
    feature_file: Option<PathBuf>,
    ignores_features: bool,
    selection: Option<Formula>,
}

/// The answers of one check. Their sets are sets of `space`, which counts and describes them.
pub struct Findings {
    pub space: Space,
    /// One for each property, in their order.
    pub answers: Vec<Answer<ProductSet>>,
    /// The statements that no product runs. Known only after a search that left nothing out.
    pub unreached: Option<Vec<Unreached>>,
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
        Ok(Space::new(&self.features, &self.mentioned()?, self.selection.as_ref(), budget)?)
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

    /// Checks all products in one search, or in two if some properties allow fewer reductions.
    pub fn check(&self, properties: &[Property], settings: Settings, budget: &Budget) -> Result<Findings, Error> {
        self.check_by(properties, crate::Method::Bounds, settings, budget)
    }

    pub(crate) fn search(
        &self,
        properties: &[Property],
        settings: Settings,
        budget: &Budget,
    ) -> Result<Findings, Error> {
        struct Check<'a>(&'a Model, &'a [Property], Settings, &'a Budget);

        impl SetTask for Check<'_> {
            type Output = Result<Checked<ProductSet>, Diagnostic>;

            fn run<S: Sets>(self, sets: S) -> Self::Output {
                let Checked { answers, unreached } =
                    kindred_verify::check(self.0, self.1, sets.clone(), self.2, self.3)?;
                Ok(Checked {
                    answers: answers.into_iter().map(|answer| answer.map(|set| sets.export(set))).collect(),
                    unreached,
                })
            }
        }

        with_deep_stack(|| {
            let (space, model) = (self.space(budget)?, self.searched_model(properties)?);
            let symbolic = kindred_symbolic::Task { model: &model, space: &space, settings, work: u64::MAX, budget };
            let explicit =
                |properties: &[Property], budget: &Budget| space.run(Check(&model, properties, settings, budget));
            if let Engine::Symbolic | Engine::Cegar = settings.engine {
                let answers = match settings.engine {
                    Engine::Cegar => engines::refine(symbolic, properties, &explicit)?,
                    _ => symbolic.check(properties)?,
                };
                return Ok(Findings { space, answers, unreached: None });
            }
            if model.is_timed() {
                let answers = kindred_timed::Check { model: &model, properties, settings, budget }.on(&space)?;
                return Ok(Findings { space, answers, unreached: None });
            }
            if model.counted_time.as_ref().is_some_and(|time| time.instants() >= WIDE_WINDOWS)
                && settings.reduce
                && !(settings.fair || settings.approximate)
            {
                let known = kindred_timed::CheckCounted { model: &model, properties, settings, budget }.on(&space);
                let open = properties.iter().zip(&known).filter(|it| it.1.is_none()).map(|it| it.0.clone());
                let open: Vec<Property> = open.collect();
                let mut counted = space.run(Check(&model, &open, settings, budget))?.answers.into_iter();
                let answers = known.into_iter().filter_map(|answer| answer.or_else(|| counted.next())).collect();
                return Ok(Findings { space, answers, unreached: None });
            }
            let Checked { answers, unreached } = engines::search_or_move(symbolic, properties, &explicit)?;
            Ok(Findings { space, answers, unreached })
        })
    }

    /// Counts the states and transitions that some product reaches, with no reduction.
    pub fn explore(&self, settings: Settings, budget: &Budget) -> Result<Explored, Error> {
        if self.model().markov.has_modules {
            let count =
                || Ok(kindred_markov::Explore { model: self.model(), space: &self.space(budget)?, budget }.counts()?);
            return with_deep_stack(count);
        }

        struct Explore<'a>(&'a Model, Settings, &'a Budget);

        impl SetTask for Explore<'_> {
            type Output = Result<Explored, Diagnostic>;

            fn run<S: Sets>(self, sets: S) -> Self::Output {
                kindred_verify::explore(self.0, sets, self.1, self.2, None)
            }
        }

        with_deep_stack(|| {
            let (space, model) = (self.space(budget)?, &*self.searched_model(&[])?);
            if model.is_timed() {
                return Ok(kindred_timed::Explore { model, settings, budget }.on(&space)?);
            }
            Ok(space.run(Explore(model, settings, budget))?)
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
