//! Comparing two models of one product line.

use kindred_model::{Feature, Model, Quantity};
use kindred_products::{Domain, FeatureModel, ProductSet, SetTask, Sets, Space};
use kindred_source::{Budget, Diagnostic, Span, with_deep_stack};
use kindred_verify::{Answer, Comparison, Refined, Settings, Strategy};

use super::{Family, variables};
use crate::Error;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub family: &'a Family,
    /// Features that this side takes to have a value, whatever the product.
    pub fixed: &'a [(String, bool)],
}

pub struct Refinement {
    pub space: Space,
    /// The violating products are those in which the relation does not hold.
    pub answer: Answer<ProductSet>,
    pub strategies: Vec<Strategy<ProductSet>>,
}

struct Refine<'a> {
    sides: [(&'a Model, &'a [(String, bool)]); 2],
    comparison: &'a Comparison,
    settings: Settings,
    budget: &'a Budget,
}

impl SetTask for Refine<'_> {
    type Output = Result<(Answer<ProductSet>, Vec<Strategy<ProductSet>>), Diagnostic>;

    /// The implementation's features are mentioned first, and then the specification's.
    fn run<S: Sets>(self, mut sets: S) -> Self::Output {
        let mut mentioned = 0..;
        let sides = self.sides.map(|(model, fixed)| {
            let having = |(feature, position): (&Feature, usize)| match fixed.iter().find(|it| it.0 == feature.name) {
                Some((_, true)) => sets.all(),
                Some((_, false)) => S::EMPTY,
                None => sets.with_feature(position),
            };
            let features: Vec<S::Set> = model.features.iter().zip(&mut mentioned).map(having).collect();
            (model, sets.reinterpreted(sets.all(), &features))
        });
        let Refined { answer, strategies } =
            kindred_verify::refines(sides, self.comparison, self.settings, self.budget)?;
        let export = |it: Strategy<S::Set>| Strategy { products: sets.export(it.products), rounds: it.rounds };
        Ok((answer.map(|set| sets.export(set)), strategies.into_iter().map(export).collect()))
    }
}

/// A model reads a value by its position in the domain that it was read with.
fn require_same_values(specification: &Family, features: &FeatureModel) -> Result<(), Diagnostic> {
    let model = specification.model();
    let fits = |quantity: &&Quantity| {
        features.values().iter().find(|value| value.name == quantity.name).is_some_and(|value| match &value.domain {
            _ if value.bits().len() != quantity.bits.len() => false,
            Domain::Integers { min, .. } => quantity.names.is_empty() && *min == i64::from(quantity.min),
            Domain::Names(names) => *names == quantity.names,
        })
    };
    let Some(quantity) = model.quantities.iter().find(|it| !fits(it)) else { return Ok(()) };
    Err(Diagnostic::error(format!("the two models do not agree on the values of `{}`", quantity.name))
        .label(model.features[quantity.owner.index()].span, "the specification reads it")
        .help("give both the same feature model"))
}

impl<'a> From<&'a Family> for Variant<'a> {
    fn from(family: &'a Family) -> Self {
        Self { family, fixed: &[] }
    }
}

impl Variant<'_> {
    /// Finds the products in which the specification cannot match this side's steps. The products are this side's.
    pub fn refines(
        self,
        specification: Variant,
        comparison: &Comparison,
        settings: Settings,
        budget: &Budget,
    ) -> Result<Refinement, Error> {
        with_deep_stack(|| {
            let models = [self.family.searched_model(&[])?, specification.family.searched_model(&[])?];
            if models.iter().all(|model| model.actions.is_empty()) {
                let error = Diagnostic::error("the models have no actions to compare");
                return Err(error
                    .help("`kindred convert` writes a transition system with statements as actions")
                    .into());
            }
            models.iter().try_for_each(|model| model.require_comparable_clones(comparison.is_weak))?;
            let mut features = self.family.features.clone();
            if self.family.feature_file.is_none() {
                models[1].features.iter().for_each(|feature| _ = features.add_feature(&feature.name, feature.span));
            }
            for (name, _) in self.fixed.iter().chain(specification.fixed) {
                features.resolve(name, Span::default()).map_err(|error| Diagnostic { labels: Vec::new(), ..error })?;
            }
            require_same_values(specification.family, &features)?;
            let mentioned = [variables(&models[0], &features)?, variables(&models[1], &features)?].concat();
            let space = Space::new(&features, &mentioned, self.family.selection.as_ref(), budget)?;
            let sides = [(&*models[0], self.fixed), (&*models[1], specification.fixed)];
            let (answer, strategies) = space.run(Refine { sides, comparison, settings, budget })?;
            Ok(Refinement { space, answer, strategies })
        })
    }
}
