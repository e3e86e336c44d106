//! Checking properties: each goes to the engine that suits it and the model.

use kindred_markov::Method;
use kindred_model::{Model, Property, Requirement};
use kindred_products::{ProductSet, SetTask, Sets, Space};
use kindred_source::{Budget, Diagnostic, Error, with_deep_stack};
use kindred_verify::{Answer, Checked, Engine, Settings, Unreached};

use super::{Family, engines};

/// From this many [instants](kindred_model::CountedTime::instants) on, zones are tried before counting.
const WIDE_WINDOWS: f64 = 1e3;

/// The answers of one check. Their sets are sets of `space`, which counts and describes them.
pub struct Findings {
    pub space: Space,
    /// One for each property, in their order.
    pub answers: Vec<Answer<ProductSet>>,
    /// The statements that no product runs. Known only after a search that left nothing out.
    pub unreached: Option<Vec<Unreached>>,
}

impl Family {
    /// Whether the property goes to the engine for probabilities and costs.
    pub fn is_quantitative(&self, property: &Property) -> bool {
        self.model().markov.has_modules || matches!(property.requirement, Requirement::Quantitative(_))
    }

    /// Checks all products in one search, or in two if some properties allow fewer reductions.
    pub fn check(&self, properties: &[Property], settings: Settings, budget: &Budget) -> Result<Findings, Error> {
        self.check_by(properties, Method::Bounds, settings, budget)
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
        let check = kindred_markov::Check {
            model: self.model(),
            space: &space,
            properties: &own,
            method,
            threads: settings.threads,
            budget,
        };
        let mut both = [answers.into_iter(), with_deep_stack(|| check.answers())?.into_iter()];
        let answers = properties.iter().filter_map(|it| both[usize::from(self.is_quantitative(it))].next()).collect();
        Ok(Findings { space, answers, unreached })
    }

    fn search(&self, properties: &[Property], settings: Settings, budget: &Budget) -> Result<Findings, Error> {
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
}
