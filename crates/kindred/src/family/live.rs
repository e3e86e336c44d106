//! Testing with unbounded data, and against running systems.

use std::borrow::Cow;

use kindred_formats::fts::guard_formula;
use kindred_formats::suite::{Build, Suite, Test};
use kindred_live::{Generator, Standing, System, Target, Tested, Testing, switches};
use kindred_model::{BinaryOp, Connection, Expr, ExprKind, Model, UnaryOp};
use kindred_products::{Formula, ProductSet, Space, Var};
use kindred_source::{Budget, Diagnostic, Limit, with_deep_stack};

use super::Family;
use crate::Error;

/// That are looked at one by one. Past them, nothing is proved unreachable.
const MOST_PRODUCTS: usize = 256;

/// One product, as it is built and deployed.
#[derive(Clone, Debug)]
pub struct Product {
    /// A value for each of the model's features.
    pub values: Vec<bool>,
    /// The names of all that it has, and `Size == 3` for each integer feature and attribute.
    pub features: Vec<String>,
}

/// What a suite covers of a model with unbounded data, going by the model alone.
pub struct Purposes {
    pub space: Space,
    pub suite: Suite,
    /// By switch, in the order of the text.
    pub standings: Vec<Standing>,
    /// By test: products that can run it.
    pub products: Vec<ProductSet>,
    pub limit: Option<Limit>,
}

fn feature_guard(guard: &Expr, vars: &[Var]) -> Formula {
    use BinaryOp::{And, Or};
    let is_foreign = |kind: &ExprKind| {
        !matches!(kind, ExprKind::Feature(_) | ExprKind::Unary(UnaryOp::Not, _) | ExprKind::Binary(And | Or, ..))
    };
    match &guard.kind {
        _ if !guard.contains(is_foreign) => guard_formula(guard, &|feature| vars[feature.index()]),
        ExprKind::Binary(op @ (And | Or), left, right) => {
            Formula::junction(*op == And, [left, right].map(|it| feature_guard(it, vars)))
        }
        _ => Formula::TRUE,
    }
}

struct Products<'f> {
    space: Space,
    vars: Vec<Var>,
    budget: &'f Budget,
}

impl Products<'_> {
    /// Those that agree with these values on the features that count.
    fn agreeing(&self, values: &[bool], counts: impl Fn(usize) -> bool) -> ProductSet {
        let literals = self
            .vars
            .iter()
            .zip(values)
            .enumerate()
            .filter(|it| counts(it.0))
            .map(|(_, (var, &value))| var.lit(value).into());
        self.space.satisfying(&Formula::and(literals))
    }

    fn product(&self, values: Vec<bool>) -> Product {
        let features = self.space.examples(&self.agreeing(&values, |_| true), 1, self.budget).pop().unwrap_or_default();
        Product { values, features }
    }

    /// Visits products that have the feature guards of many switches not yet covered, while `visit` wants more.
    fn visit(
        &self,
        model: &Model,
        generator: &mut Generator,
        mut visit: impl FnMut(&mut Generator, Vec<bool>) -> Result<bool, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let guard = |switch: &kindred_live::Switch| {
            switch.edge.guard.as_ref().map_or(Formula::TRUE, |it| feature_guard(it, &self.vars))
        };
        let (guards, mut left): (Vec<Formula>, _) = (switches(model).iter().map(guard).collect(), self.space.all());
        for _ in 0..MOST_PRODUCTS {
            let open = guards
                .iter()
                .zip(&generator.standings)
                .filter(|it| *it.1 != Standing::Covered && *it.0 != Formula::TRUE);
            // The more features a product has, the more it can do that no guard asks for.
            let wishes =
                open.map(|it| it.0.clone()).take(MOST_PRODUCTS).chain(self.vars.iter().map(|var| var.lit(true).into()));
            let narrowed = |set: ProductSet, guard: Formula| {
                Some(set.intersection(&self.space.satisfying(&guard))).filter(|it| !it.is_empty()).unwrap_or(set)
            };
            let Some(values) = self.space.first_element(&wishes.fold(left.clone(), narrowed)) else {
                return Ok(());
            };
            left = left.minus(&self.agreeing(&values, |_| true));
            if !visit(generator, values)? || generator.limit.is_some() {
                break;
            }
        }
        if !left.is_empty() {
            generator.forget_proofs();
        }
        Ok(())
    }
}

impl Family {
    /// With its edges as the author wrote them.
    pub fn written_model(&self) -> Result<Cow<'_, Model>, Diagnostic> {
        let written = self.behaviour.written();
        if self.ignores_features {
            written.ignoring_features(std::iter::empty()).map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(written))
        }
    }

    /// Whether its tests come from symbolic execution, since it has no graph.
    pub fn has_unbounded_data(&self) -> bool {
        !self.model().is_timed() && self.model().require_finite().is_err()
    }

    fn products<'b>(&self, budget: &'b Budget) -> Result<Products<'b>, Error> {
        Ok(Products { space: self.space(budget)?, vars: self.mentioned()?, budget })
    }

    /// A TorXakis connection of the file. Its only one need not be named.
    pub fn connection(&self, name: Option<&str>) -> Result<Connection, Diagnostic> {
        let all = self.behaviour.connections();
        let is_wanted = |it: &&(String, Result<_, _>)| name.map_or(all.len() == 1 || it.1.is_ok(), |name| it.0 == name);
        match all.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
            [(_, only)] => only.clone(),
            _ if all.is_empty() => {
                Err(Diagnostic::error("the model has no CNECTDEF with CLIENTSOCK").help("leave out --connection"))
            }
            _ => {
                let names = Vec::from_iter(all.iter().map(|it| it.0.as_str())).join(", ");
                Err(Diagnostic::error("which connection is meant is not clear")
                    .help(format!("write --connection=NAME, with one of {names}")))
            }
        }
    }

    /// The [values](Product::values) of the product that has these [features](Product::features).
    pub fn values_of(&self, features: &[String]) -> Vec<bool> {
        if self.ignores_features {
            return Vec::new();
        }
        // A build says `Size == 3` where a trace says `Size=3`.
        let spelled = |name: &String| {
            if self.features.find(name).is_some() { name.clone() } else { name.replacen(" == ", "=", 1) }
        };
        self.model().product_named(&Vec::from_iter(features.iter().map(spelled)))
    }

    /// The one product that is selected, as far as the model can tell.
    pub fn deployed(&self, budget: &Budget) -> Result<Product, Error> {
        let products = self.products(budget)?;
        let Some(values) = products.space.only_element() else {
            let (model, first) = (self.written_model()?, products.space.first_element(&products.space.all()));
            // Naming a product is no cure for a model that cannot be tested at all.
            with_deep_stack(|| first.iter().try_for_each(|values| System::new(&model, values.clone()).map(drop)))?;
            let example = first.map(|it| products.agreeing(&it, |_| true));
            let example = example.and_then(|set| products.space.expression(&set, budget)).unwrap_or_default();
            let error = Diagnostic::error("a running system is one product, and the model has several");
            return Err(error
                .help(format!("name it, as in --products '{example}'; `test run` also has --each-product"))
                .into());
        };
        Ok(products.product(values))
    }

    /// The selected ones of a suite's builds with their tests' positions, or with no builds, each product with all tests.
    pub fn builds(&self, suite: &Suite, budget: &Budget) -> Result<Vec<(Product, Vec<usize>)>, Error> {
        let (products, mut found) = (self.products(budget)?, Vec::new());
        for Build { features, tests } in &suite.builds {
            let values = self.values_of(features);
            if products.space.contains(&products.space.all(), &values) {
                found.push((
                    Product { values, features: features.clone() },
                    tests.iter().map(|number| number - 1).collect(),
                ));
            }
        }
        let mut left = if suite.builds.is_empty() { products.space.all() } else { ProductSet::empty() };
        while let Some(values) = products.space.first_element(&left) {
            if found.len() == MOST_PRODUCTS {
                let error = Diagnostic::error(format!("the model tells more than {MOST_PRODUCTS} products apart"));
                return Err(error.help("give a JSON suite from `kindred test generate`, which chooses few, or narrow them with --products").into());
            }
            left = left.minus(&products.agreeing(&values, |_| true));
            found.push((products.product(values), (0..suite.tests.len()).collect()));
        }
        if found.is_empty() {
            return Err(Diagnostic::error("none of the suite's products is selected")
                .help("widen --products, or generate the suite again")
                .into());
        }
        Ok(found)
    }

    /// Tests a running system: on the fly, or with the tests of a suite, each with its position there.
    pub fn test(
        &self,
        product: &Product,
        target: &Target,
        tests: Option<&[(usize, &Test)]>,
        testing: Testing,
        budget: &Budget,
    ) -> Result<Tested, Diagnostic> {
        let target = Target { features: product.features.clone(), ..target.clone() };
        with_deep_stack(|| {
            kindred_live::run(&*self.written_model()?, product.values.clone(), &target, tests, testing, budget)
        })
    }

    /// Covers every switch that some product can reach, by symbolic execution.
    pub fn purposes(&self, testing: Testing, budget: &Budget) -> Result<Purposes, Error> {
        with_deep_stack(|| {
            let (model, products) = (&*self.written_model()?, self.products(budget)?);
            let (mut generator, mut suite, mut sets) =
                (Generator::new(model, testing, budget), Suite::default(), Vec::new());
            products.visit(model, &mut generator, |generator, values| {
                let (first, tests) = (suite.tests.len() + 1, generator.cover(values.clone())?);
                for (test, counts) in tests {
                    sets.push(products.agreeing(&values, |feature| counts[feature]));
                    suite
                        .tests
                        .push(Test { products: products.space.expression(&sets[sets.len() - 1], budget), ..test });
                }
                let tests: Vec<usize> = (first..=suite.tests.len()).collect();
                suite
                    .builds
                    .extend((!tests.is_empty()).then(|| Build { features: products.product(values).features, tests }));
                Ok(!generator.is_complete())
            })?;
            Ok(Purposes {
                space: products.space,
                suite,
                standings: generator.standings,
                products: sets,
                limit: generator.limit,
            })
        })
    }

    /// What [`purposes`](Self::purposes) gives, for a suite that exists.
    pub fn purposes_of(&self, suite: Suite, testing: Testing, budget: &Budget) -> Result<Purposes, Error> {
        with_deep_stack(|| {
            let (model, products) = (&*self.written_model()?, self.products(budget)?);
            let (mut generator, mut sets) =
                (Generator::new(model, testing, budget), vec![ProductSet::empty(); suite.tests.len()]);
            let mut measure = |generator: &mut Generator, values: Vec<bool>| {
                let (own, can_run) = (products.agreeing(&values, |_| true), generator.measure(values, &suite.tests)?);
                sets.iter_mut().zip(can_run).filter(|it| it.1).for_each(|(set, _)| *set = set.union(&own));
                Ok(true)
            };
            for build in suite.builds.iter().filter(|_| !self.ignores_features) {
                let values = self.values_of(&build.features);
                if products.space.contains(&products.space.all(), &values) {
                    measure(&mut generator, values)?;
                }
            }
            products.visit(model, &mut generator, measure)?;
            Ok(Purposes {
                space: products.space,
                suite,
                standings: generator.standings,
                products: sets,
                limit: generator.limit,
            })
        })
    }
}
