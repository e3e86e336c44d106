//! PRISM's models, and questions about probabilities and costs.

use kindred_formats::prism::{self, Prism};
use kindred_formats::temporal::Logic;
use kindred_markov::{Check, Method};
use kindred_model::{Model, Property, Requirement};
use kindred_products::FeatureModel;
use kindred_source::{Budget, Diagnostic, FileId, Sources, with_deep_stack};
use kindred_verify::{Engine, Settings};

use crate::behaviour::Behaviour;
use crate::open::{Opening, read_features};
use crate::{Error, Family, Findings};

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

impl Family {
    /// Whether the property goes to the engine for probabilities and costs.
    pub fn is_quantitative(&self, property: &Property) -> bool {
        self.model().markov.has_modules || matches!(property.requirement, Requirement::Quantitative(_))
    }

    /// Checks all products. The method applies to the properties that are about probabilities or costs.
    pub fn check_by(
        &self,
        properties: &[Property],
        method: Method,
        settings: Settings,
        budget: &Budget,
    ) -> Result<Findings, Error> {
        properties.iter().try_for_each(|it| self.model().require_blind_to_absent_clones(&it.requirement))?;
        let (own, others): (Vec<_>, Vec<_>) = properties.iter().cloned().partition(|it| self.is_quantitative(it));
        if own.is_empty() {
            return self.search(properties, settings, budget);
        }
        if let Engine::Symbolic | Engine::Cegar = settings.engine {
            let error = Diagnostic::error("this engine does not compute probabilities or costs");
            return Err(error.help("leave out --engine").into());
        }
        if self.ignores_features() {
            let error = Diagnostic::error("probabilities and costs have no meaning with the features ignored");
            return Err(error.help("name one product with --products instead").into());
        }
        if settings.fair {
            let error = Diagnostic::error("probabilities and costs are over all schedulers, fair or not");
            return Err(error.help("leave out --fair, or pick the other properties with --property").into());
        }
        if settings.approximate {
            let error = Diagnostic::error("an approximate search does not compute probabilities or costs");
            return Err(error.help("use --estimate, or pick the other properties with --property").into());
        }
        let method = if method == Method::Bounds && !settings.reduce { Method::OneByOne } else { method };
        let Findings { space, answers, unreached } = match others.is_empty() {
            true => Findings { space: with_deep_stack(|| self.space(budget))?, answers: Vec::new(), unreached: None },
            false => self.search(&others, settings, budget)?,
        };
        let check =
            Check { model: self.model(), space: &space, properties: &own, method, threads: settings.threads, budget };
        let mut both = [answers.into_iter(), with_deep_stack(|| check.answers())?.into_iter()];
        let answers = properties.iter().filter_map(|it| both[usize::from(self.is_quantitative(it))].next()).collect();
        Ok(Findings { space, answers, unreached })
    }
}
