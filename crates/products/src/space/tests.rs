//! Every representation, count and expression against truth tables.

use fastrand::Rng;
use kindred_source::Span;

use super::*;
use crate::{GroupKind, Sets, random_models};

/// Evaluates a formula over the mentioned features with the operations of a representation.
struct Evaluate<'a>(&'a Formula, &'a [Var]);

impl Evaluate<'_> {
    fn set<S: Sets>(&self, sets: &mut S, formula: &Formula) -> S::Set {
        let operands: Vec<S::Set> = formula.operands().iter().map(|operand| self.set(sets, operand)).collect();
        let all = sets.all();
        match formula {
            Formula::Constant(value) => [S::EMPTY, all][usize::from(*value)],
            Formula::Var(var) => sets.with_feature(self.1.iter().position(|each| each == var).unwrap()),
            Formula::Not(_) => sets.minus(all, operands[0]),
            Formula::And(_) => operands.into_iter().fold(all, |a, b| sets.and(a, b)),
            Formula::Or(_) => operands.into_iter().fold(S::EMPTY, |a, b| sets.or(a, b)),
            Formula::Implies(pair) => self.set(sets, &Formula::or([!pair[0].clone(), pair[1].clone()])),
            Formula::Iff(_) => {
                let differences = [sets.minus(operands[0], operands[1]), sets.minus(operands[1], operands[0])];
                differences.into_iter().fold(all, |rest, difference| sets.minus(rest, difference))
            }
            Formula::AtMost(threshold) => {
                let order = threshold.heaviest_first();
                let node = |at: usize, without, with| {
                    let absent = sets.minus(without, operands[at]);
                    sets.or(absent, with)
                };
                threshold.diagram(&order, [S::EMPTY, all], node).unwrap()
            }
        }
    }
}

impl SetTask for Evaluate<'_> {
    /// The set, and the element picked from it.
    type Output = [ProductSet; 2];

    fn run<S: Sets>(self, mut sets: S) -> [ProductSet; 2] {
        let set = self.set(&mut sets.clone(), self.0);
        let picked = sets.pick(set);
        if set != S::EMPTY {
            assert_eq!(S::from_words(|at| sets.or_words(S::word(picked, at), S::word(set, at))), set);
        }
        assert_eq!(sets.import(&sets.export(set)), set);
        let (all, others) = (sets.all(), sets.minus(sets.all(), picked));
        for (a, b) in [S::EMPTY, all, set, picked].into_iter().flat_map(|a| [(a, set), (set, a), (a, others)]) {
            let [x, y, both, either, only] =
                [a, b, sets.and(a, b), sets.or(a, b), sets.minus(a, b)].map(|set| sets.export(set));
            assert_eq!(sets.overlap(a, b), !both.is_empty());
            assert!(set == S::EMPTY || sets.has(b, picked) == sets.overlap(b, picked));
            assert_eq!([both, either, only], [x.intersection(&y), x.union(&y), x.minus(&y)]);
        }
        [set, picked].map(|set| sets.export(set))
    }
}

/// The formula with one literal replaced by a constant, in every way.
fn weakened(formula: &Formula) -> Vec<Formula> {
    let (Formula::And(operands) | Formula::Or(operands)) = formula else {
        return formula.as_literal().map_or(Vec::new(), |_| vec![Formula::TRUE, Formula::FALSE]);
    };
    let with = |at: usize, new: Formula| {
        let mut operands = operands.clone();
        operands[at] = new;
        Formula::junction(matches!(formula, Formula::And(_)), operands)
    };
    (0..operands.len()).flat_map(|at| weakened(&operands[at]).into_iter().map(move |new| with(at, new))).collect()
}

#[test]
fn sets_counts_and_expressions_agree_with_the_truth_table() {
    let budget = Budget::default();
    let mut representations = std::collections::BTreeSet::new();
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let model = match seed % 50 {
            0 => FeatureModel::free((0..11).map(|at| format!("F{at}"))),
            _ => random_models::model(rng, 10),
        };
        let vars: Vec<Var> = model.feature_vars().collect();
        let mut mentioned: Vec<Var> = vars.iter().copied().filter(|_| rng.u8(..4) > 0).collect();
        rng.shuffle(&mut mentioned);
        let selection = (seed % 3 == 1).then(|| random_models::formula(rng, &vars, 2));
        let products = random_models::products(&model, selection.as_ref());
        let space = match Space::new(&model, &mentioned, selection.as_ref(), &budget) {
            Ok(space) => space,
            Err(error) => {
                assert!(products.is_empty());
                assert_eq!(error.to_string().contains("selection"), !random_models::products(&model, None).is_empty());
                continue;
            }
        };
        representations.insert(space.representation());
        let element = |product: &Vec<bool>| mentioned.iter().map(|var| product[var.index()]).collect::<Vec<_>>();
        assert_eq!(
            *space.elements(),
            products.iter().map(element).collect::<std::collections::BTreeSet<_>>().len().into()
        );
        for work in [0, u64::MAX] {
            let (model, selection, order, kept) = (&model, selection.as_ref(), &space.order, &space.levels);
            let projection = Projection { model, selection, order, kept, budget: &budget, work };
            assert_eq!(projection.by_search(), Ok(space.all().0), "seed {seed}");
            let circuit = crate::Circuit::compile(&model.encode(selection).unwrap().cnf, &budget).unwrap();
            let factors =
                projection.by_trace(&circuit.conditioned_on(mentioned.clone())).unwrap().into_iter().map(ProductSet);
            assert_eq!(factors.reduce(|a, b| a.intersection(&b)), Some(space.all()), "seed {seed}");
        }

        let formula = random_models::formula(rng, &mentioned, 3);
        let [set, picked] = space.run(Evaluate(&formula, &mentioned));
        for representation in Representation::ALL {
            assert_eq!(space.run_with(representation, Evaluate(&formula, &mentioned)), [set.clone(), picked.clone()]);
        }
        assert_eq!(picked.0.count(&space.levels), usize::from(!set.is_empty()).into());
        assert_eq!(space.first_element(&picked), space.first_element(&set));
        assert!(products.iter().all(|product| space.contains(&set, &element(product)) == formula.holds(product)));
        assert_eq!(set.union(&space.complement(&set)), space.all());
        assert!(set.intersection(&space.complement(&set)).is_empty());

        let count = Some(UBig::from(products.iter().filter(|product| formula.holds(product)).count()));
        assert_eq!(space.count(&set, &budget), count, "seed {seed}");
        assert_eq!(space.count_by_walk(&set, &budget), count, "seed {seed}");
        assert_eq!(space.count_by_cubes(&set, &budget), count, "seed {seed}");
        assert_eq!(space.count_as_clauses(&set, &budget), count);
        for by_level in space.examples_by_search(&set, 2, &budget).unwrap() {
            let product: Vec<bool> = vars.iter().map(|&var| by_level[space.order.level(var) as usize]).collect();
            assert!(products.contains(&product) && formula.holds(&product));
        }

        let is_exact = |found: &Formula| products.iter().all(|product| found.holds(product) == formula.holds(product));
        let found = space.formula(&set, &budget).unwrap();
        assert!(is_exact(&found), "seed {seed}");
        assert!(!weakened(&found).iter().any(is_exact), "seed {seed}: {} is redundant", model.show(&found));
    }
    assert_eq!(representations.len(), Representation::ALL.len());
}

fn describe(model: &FeatureModel, formula: &Formula) -> Description {
    let (budget, mentioned) = (Budget::default(), model.feature_vars().skip(1).collect::<Vec<_>>());
    let space = Space::new(model, &mentioned, None, &budget).unwrap();
    space.describe(&space.run(Evaluate(formula, &mentioned))[0], &budget)
}

fn add(model: &mut FeatureModel, parent: Var, kind: GroupKind, names: &[&str]) -> Vec<Var> {
    let children: Vec<Var> = names.iter().map(|&name| model.add_feature(name, Span::default()).unwrap()).collect();
    model.add_group(parent, kind, children.clone(), Span::default());
    children
}

fn flat(features: usize) -> (FeatureModel, Vec<Formula>) {
    let mut model = FeatureModel::free(["Root"]);
    model.set_root(Var::new(0));
    let feature = |at| add(&mut model, Var::new(0), GroupKind::Optional, &[&format!("F{at}")])[0].into();
    let features = (0..features).map(feature).collect();
    (model, features)
}

#[test]
fn the_tree_shortens_expressions() {
    let (mut model, free) = flat(2);
    let parents = add(&mut model, Var::new(0), GroupKind::Optional, &["Drinks"]);
    let drinks = add(&mut model, parents[0], GroupKind::Or, &["Tea", "Soda"]);
    let coins = add(&mut model, Var::new(0), GroupKind::Alternative, &["Euro", "Dollar"]);
    let any_drink = Formula::or(drinks.into_iter().map(Formula::from));
    let dollar = Formula::from(coins[0].negative());
    assert_eq!(describe(&model, &any_drink).expression.unwrap(), "Drinks");
    assert_eq!(describe(&model, &dollar).expression.unwrap(), "Dollar");
    let mixed = Formula::or([Formula::and([free[0].clone(), any_drink]), Formula::and([free[1].clone(), dollar])]);
    assert_eq!(describe(&model, &mixed).expression.unwrap(), "(F0 && Drinks) || (F1 && Dollar)");
}

#[test]
fn a_ring_of_a_hundred_stations_has_a_short_expression() {
    let (mut model, regen) = flat(1);
    let lossy = |at| {
        let node = add(&mut model, Var::new(0), GroupKind::Optional, &[&format!("Node{at}")])[0];
        add(&mut model, node, GroupKind::Optional, &[&format!("Lossy{at}")])[0].into()
    };
    let formula = Formula::and([!regen[0].clone(), Formula::or((0..100).map(lossy))]);
    let found = describe(&model, &formula);
    assert_eq!(found.expression, Some(model.show(&formula).to_string()));
    assert_eq!(found.count, Some(UBig::from(3u8).pow(100) - (UBig::ONE << 100)));
}

#[test]
fn a_nested_formula_with_no_short_sum_is_found_by_cuts() {
    let (model, features) = flat(6 * 12 * 2);
    let clauses = |group: &[Formula]| Formula::and(group.chunks(2).map(|pair| Formula::or(pair.to_vec())));
    let formula = Formula::or(features.chunks(24).map(clauses));
    assert_eq!(describe(&model, &formula).expression, Some(model.show(&formula).to_string()));
}

#[test]
fn half_of_two_hundred_has_a_count_and_examples_but_no_expression() {
    let (model, features) = flat(200);
    let found =
        describe(&model, &Formula::and([Formula::at_most(100, features.clone()), Formula::at_least(100, features)]));
    assert_eq!(found.expression, None);
    assert_eq!(found.count.unwrap().to_string(), "90548514656103281165404177077484163874504589675413336841320");
    assert_eq!(found.examples.iter().map(Vec::len).collect::<Vec<_>>(), [101; 3]);
}

#[test]
fn constraints_between_distant_features_decide_the_order() {
    let (mut model, features) = flat(120);
    for (sender, receiver) in features[..60].iter().zip(&features[60..]) {
        model.add_constraint(sender.clone().implies(receiver.clone()), Span::default());
    }
    let found = describe(&model, &features[0]);
    assert_eq!((found.count, found.expression), (Some(UBig::from(3u8).pow(59)), Some("F0".to_owned())));
}

#[test]
fn a_large_model_is_counted_through_forty_mentioned_features() {
    let (mut model, features) = flat(1000);
    for pair in features.chunks(2) {
        model.add_constraint(pair[0].clone().implies(pair[1].clone()), Span::default());
    }
    let (budget, mentioned) = (Budget::default(), (0..40).map(|at| Var::new(2 + 20 * at)).collect::<Vec<_>>());
    let space = Space::new(&model, &mentioned, None, &budget).unwrap();
    let any = Formula::or(mentioned.iter().map(|&var| var.into()));
    let found = space.describe(&space.run(Evaluate(&any, &mentioned))[0], &budget);
    assert_eq!(found.count, Some(UBig::from(3u8).pow(500) - UBig::from(3u8).pow(460)));
    assert_eq!(found.expression, Some(model.show(&any).to_string()));
}

#[test]
fn two_or_more_of_a_hundred_is_found_by_halving() {
    let (model, features) = flat(100);
    let (budget, mentioned) = (Budget::default(), model.feature_vars().collect::<Vec<_>>());
    let space = Space::new(&model, &mentioned, None, &budget).unwrap();
    let [set, _] = space.run(Evaluate(&Formula::at_least(2, features), &mentioned));
    assert!(space.expression(&set, &budget).is_some());
    assert_eq!(space.run(Evaluate(&space.formula(&set, &budget).unwrap(), &mentioned))[0], set);
}

#[test]
fn long_expressions_are_exact_within_the_products() {
    let budget = Budget::default();
    let mut found = 0;
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let (mut model, features) = flat(40);
        let mentioned: Vec<Var> = model.feature_vars().collect();
        model.add_constraint(
            random_models::formula(rng, &mentioned[1..6], 0).implies(features[9].clone()),
            Span::default(),
        );
        let literals = features.iter().map(|feature| feature.clone().equals(rng.u8(..8) > 0)).collect::<Vec<_>>();
        let formula = Formula::at_least(rng.usize(2..4), literals).equals(rng.bool());
        let space = Space::new(&model, &mentioned, None, &budget).unwrap();
        let [set, _] = space.run(Evaluate(&formula, &mentioned));
        if let Some(formula) = space.formula(&set, &budget) {
            assert_eq!(space.run(Evaluate(&formula, &mentioned))[0], set, "seed {seed}");
            found += 1;
        }
    }
    assert!(found >= 15, "only {found} were found");
}

#[test]
fn stored_sets_come_back_whole_or_not_at_all() {
    let budget = Budget::default();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let model = random_models::model(rng, 8);
        let vars: Vec<Var> = model.feature_vars().collect();
        let (&unmentioned, mentioned) = vars.split_first().unwrap();
        let Ok(space) = Space::new(&model, mentioned, None, &budget) else { continue };
        let [set, _] = space.run(Evaluate(&random_models::formula(rng, mentioned, 3), mentioned));
        let stored = space.export(&set);
        assert_eq!(space.import(&stored), Some(set), "seed {seed}");

        let next = stored.nodes.len() + 2;
        assert_eq!(space.import(&SetNodes { root: next, ..stored.clone() }), None, "seed {seed}");
        let cyclic = mentioned.iter().flat_map(|&var| [(var, next, 0), (var, 0, next)]);
        for node in cyclic.chain([(unmentioned, 0, 1), (Var::new(model.var_count()), 0, 1)]) {
            let damaged = SetNodes { nodes: [&stored.nodes[..], &[node]].concat(), root: next };
            assert_eq!(space.import(&damaged), None, "seed {seed}, {node:?}");
        }
    }
}

#[test]
fn parts_are_even_and_hold_each_element_once() {
    let budget = Budget::default();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let model = random_models::model(rng, 8);
        let mentioned: Vec<Var> = model.feature_vars().filter(|_| rng.u8(..4) > 0).collect();
        let Ok(space) = Space::new(&model, &mentioned, None, &budget) else { continue };
        let (count, mut rest) = (rng.usize(1..=7), space.all());
        let least = space.elements() / count;
        for part in (0..count).filter_map(|index| space.part(index, count)) {
            let [set, _] = space.run(Evaluate(&part, &mentioned));
            let size = set.0.count(&space.levels);
            assert!(set.minus(&rest).is_empty() && size >= least && size <= &least + UBig::ONE, "seed {seed}");
            rest = rest.minus(&set);
        }
        assert!(rest.is_empty(), "seed {seed}");
    }
}
