//! Both engines equal the plain checker on each product of a random family, as the explicit engine does, and each
//! of their traces is a run for it.
//!
//! `KINDRED_SEEDS=0..100000` runs other seeds than the few hundred that run by default.

#[path = "../../verify/tests/products/mod.rs"]
mod products;

use fastrand::Rng;
use kindred_formats::{FeatureFormat, promela};
use kindred_model::{Ctl, Ltl, Property, Quantifier, Requirement};
use kindred_products::{FeatureModel, Space};
use kindred_reference::Reference;
use kindred_reference::random::{Construct, Knobs, Sample, arithmetic, queue};
use kindred_source::{Budget, Limit, Sources};
use kindred_symbolic::Task;
use kindred_verify::{Approach, Doubt, Engine, Settings};
use products::{assert_agrees, assert_only_b_fails, random_properties, seeds};

const MOST_STATES: usize = 1500;

/// The formula with a random quantifier before each temporal operator.
fn quantified(formula: &Ltl, rng: &mut Rng) -> Ctl {
    let paths = if rng.bool() { Quantifier::All } else { Quantifier::Exists };
    let mut inner = |formula| Box::new(quantified(formula, rng));
    match formula {
        Ltl::Atom(condition) => Ctl::Atom(condition.clone()),
        Ltl::Not(a) => Ctl::Not(inner(a)),
        Ltl::And(a, b) => Ctl::And(inner(a), inner(b)),
        Ltl::Or(a, b) => Ctl::Or(inner(a), inner(b)),
        Ltl::Implies(a, b) => Ctl::Implies(inner(a), inner(b)),
        Ltl::Equivalent(a, b) => Ctl::Equivalent(inner(a), inner(b)),
        Ltl::Next(a) => Ctl::Next(paths, inner(a)),
        Ltl::Always(a) => Ctl::Always(paths, inner(a)),
        Ltl::Eventually(a) => Ctl::Eventually(paths, inner(a)),
        Ltl::Until(a, b) => Ctl::Until(paths, inner(a), inner(b)),
        Ltl::WeakUntil(a, b) | Ltl::Release(a, b) => Ctl::WeakUntil(paths, inner(a), inner(b)),
    }
}

/// Gives whether the model was small enough to be compared.
fn compare(seed: u64, knobs: &Knobs, engine: Engine) -> bool {
    let (sample, mut rng, mut sources) = (Sample::new(seed, knobs), Rng::with_seed(!seed), Sources::default());
    let (file, tvl) = (sources.add("model.pml", &sample.promela), sources.add("model.tvl", &sample.tvl));
    let mut read = promela::read(&mut sources, file, &promela::Options::default()).unwrap();
    let mut properties = random_properties(&sample, &mut read, &mut sources, &mut rng);
    for property in read.model.properties.iter().filter(|_| engine == Engine::Symbolic) {
        if let Requirement::Ltl(formula) = &property.requirement {
            let formula = quantified(formula, &mut rng);
            properties.push(Property::new(format!("CTL of {}", property.name), Requirement::Ctl(formula)));
        }
    }
    let (model, features) = (&read.model, FeatureFormat::Tvl.parse(&mut sources, tvl).unwrap());
    let references = sample.products.iter().map(|product| Reference::explore(model, product, MOST_STATES));
    let Some(references) = references.collect::<Option<Vec<_>>>() else { return false };

    let (budget, settings) = (&Budget::default(), Settings { engine, reduce: rng.u8(..4) != 0, ..Settings::default() });
    let mentioned: Vec<_> = model.features.iter().map(|feature| features.find(&feature.name).unwrap()).collect();
    let space = &Space::new(&features, &mentioned, None, budget).unwrap();
    let names: Vec<_> = properties.iter().map(|property| &property.name).collect();
    let context = format!("seed {seed}, {settings:?}, {names:?}\n{}\n{}", sample.tvl, sample.promela);
    let task = Task { model, space, settings, work: 100_000_000, budget };
    let answers = task.check(&properties).unwrap_or_else(|error| panic!("{error}: {context}"));
    assert_eq!(answers.len(), properties.len(), "{context}");
    for (property, answer) in properties.iter().zip(&answers) {
        let is_branching = matches!(property.requirement, Requirement::Ctl(_));
        assert!(
            is_branching || answer.traces.is_empty() == answer.violating.is_empty(),
            "{}, {context}",
            property.name
        );
        for (product, reference) in sample.products.iter().zip(&references) {
            let context = format!("{} for {product:?}, {context}", property.name);
            assert_agrees((model, space), (product, reference), (property, answer), settings, &context);
        }
    }

    // Cut short anywhere, it says nothing that the whole run does not.
    let stopped = Task { work: 1 << rng.u8(8..16), ..task }.check(&properties);
    for (whole, part) in answers.iter().zip(stopped.unwrap_or_else(|error| panic!("cut short, {error}: {context}"))) {
        assert!(part.violating.minus(&whole.violating).is_empty(), "{context}");
        let is_same = part.violating == whole.violating && part.doubt.is_some() == whole.doubt.is_some();
        assert!(is_same || matches!(part.doubt, Some(Doubt::Limit(Limit::Work))), "{context}");
        assert_eq!(matches!(part.approach, Approach::Symbolic { .. }), engine == Engine::Symbolic);
    }
    true
}

fn compare_many(engine: Engine, usual: u64) {
    let sound = Knobs::default().without(&[Construct::Faults, Construct::Priorities, Construct::Monitor]);
    for knobs in [Knobs::default(), sound, Knobs::for_reductions(), Knobs { features: 0, ..Knobs::default() }] {
        let compare_all = || seeds(usual).filter(|&seed| compare(seed, &knobs, engine)).count();
        let compared = kindred_source::with_deep_stack(compare_all);
        assert!(compared * 2 >= seeds(usual).count(), "too many models were too large to compare");
    }
}

#[test]
fn the_symbolic_engine() {
    compare_many(Engine::Symbolic, 100);
}

#[test]
fn abstraction_refinement() {
    compare_many(Engine::Cegar, 100);
}

fn assert_all_compute(generate: fn(u64) -> String, usual: u64) {
    let (budget, settings) = (&Budget::default(), Settings { engine: Engine::Symbolic, ..Settings::default() });
    for seed in seeds(usual) {
        assert_only_b_fails(&generate(seed), |model, space, properties| {
            Task { model, space, settings, work: 100_000_000, budget }.check(properties).unwrap()
        });
    }
}

#[test]
fn every_operator_on_every_type() {
    assert_all_compute(arithmetic, 10);
}

#[test]
fn every_use_of_a_long_channel() {
    assert_all_compute(queue, 6);
}

/// The atoms of random formulas never fault.
#[test]
fn a_formula_does_not_hold_where_its_atom_faults() {
    let (budget, features) = (&Budget::default(), FeatureModel::free(["A"]));
    let space = &Space::new(&features, &features.feature_vars().collect::<Vec<_>>(), None, budget).unwrap();
    let mut text =
        "typedef features { bool A }\nfeatures f;\nbyte a[2], i;\ninit { a[1] = 1; i = 1 + f.A }\n".to_owned();
    for atom in ["a[i] < 2", "4 / (2 - i) >= 0"] {
        text.extend(["[]", "[] <>", "<> []"].map(|operators| format!("ltl {{ {operators} ({atom}) }}\n")));
    }
    let mut sources = Sources::default();
    let file = sources.add("model.pml", &text);
    let model = &promela::read(&mut sources, file, &promela::Options::default()).unwrap().model;
    for engine in [Engine::Symbolic, Engine::Cegar] {
        let task = Task { model, space, settings: Settings { engine, ..Settings::default() }, work: 1 << 24, budget };
        let answers = task.check(&model.properties).unwrap();
        assert_eq!(answers.len(), 6);
        for answer in answers {
            let failing = match &answer.doubt {
                Some(Doubt::Fault(_, products)) => products.union(&answer.violating),
                _ => answer.violating.clone(),
            };
            assert_eq!(failing, space.having(0, true), "{engine:?}, {answer:?}");
        }
    }
}
