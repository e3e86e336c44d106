use fastrand::Rng;
use kindred_source::Span;

use super::*;
use crate::random_cnf::propagated;
use crate::{Formula, Lit, random_models};

const FEATURES: usize = 8;

fn random_model(rng: &mut Rng) -> FeatureModel {
    let mut model = random_models::model(rng, FEATURES);
    let vars: Vec<Var> = model.feature_vars().collect();
    for _ in 0..rng.usize(..6) {
        let lits = (0..rng.usize(2..4)).map(|_| random_models::formula(rng, &vars, 0));
        model.add_constraint(Formula::or(lits.collect::<Vec<_>>()), Span::default());
    }
    model
}

/// The assignments that keep the rules that `applies` accepts.
fn keeping(model: &FeatureModel, applies: impl Fn(Origin) -> bool) -> Vec<Vec<bool>> {
    let rules: Vec<_> = model.rules(None).into_iter().filter(|rule| applies(rule.origin)).collect();
    random_models::assignments(FEATURES).filter(|values| rules.iter().all(|rule| rule.formula.holds(values))).collect()
}

fn assert_minimal(model: &FeatureModel, choices: &[Vec<Lit>], reasons: &[Reason], fact: impl Fn(&[bool]) -> bool) {
    let follows = |left_out: Option<Reason>| {
        let applies = |reason| reasons.contains(&reason) && Some(reason) != left_out;
        let chosen: Vec<Lit> =
            (0..choices.len()).filter(|&at| applies(Reason::Choice(at))).flat_map(|at| choices[at].clone()).collect();
        let allowed = keeping(model, |origin| applies(Reason::Rule(origin)));
        allowed.iter().filter(|values| chosen.iter().all(|lit| lit.holds(values))).all(|values| fact(values))
    };
    assert!(follows(None), "the explanation does not imply the fact");
    assert!(reasons.iter().all(|&reason| !follows(Some(reason))), "the explanation is not minimal");
}

fn assert_explained<T>(model: &FeatureModel, found: &Explained<T>, fact: impl Fn(&[bool]) -> bool) {
    let reasons: Vec<Reason> = found.because.clone().unwrap().into_iter().map(Reason::Rule).collect();
    assert_minimal(model, &[], &reasons, fact);
}

#[test]
fn anomalies_and_explanations_agree_with_the_truth_table() {
    for seed in 0..400 {
        let model = &random_model(&mut Rng::with_seed(seed));
        let analysis = Analysis::of(model, &model.encode(None).unwrap(), &Budget::default()).unwrap();
        let products = random_models::products(model, None);
        assert_eq!((analysis.void.is_some(), analysis.stopped), (products.is_empty(), None));
        if let Some(void) = &analysis.void {
            assert_explained(model, void, |_| false);
            continue;
        }
        let check = |found: &[Explained<Var>], candidate: &dyn Fn(Var) -> bool, fact: &dyn Fn(Var, &[bool]) -> bool| {
            let expected = model.feature_vars().filter(|&f| candidate(f) && products.iter().all(|p| fact(f, p)));
            assert_eq!(found.iter().map(|it| it.subject).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
            found.iter().for_each(|it| assert_explained(model, it, |values| fact(it.subject, values)));
        };
        check(&analysis.core, &|_| true, &|feature, values| values[feature.index()]);
        check(&analysis.dead, &|_| true, &|feature, values| !values[feature.index()]);
        check(
            &analysis.false_optional,
            &|feature| model.is_optional(feature) && products.iter().any(|product| product[feature.index()]),
            &|feature, values| values[feature.index()] || !values[model.parent(feature).unwrap().index()],
        );

        let deleted: Vec<Origin> = analysis.redundant.iter().map(|it| Origin::Constraint(it.subject)).collect();
        assert_eq!(keeping(model, |origin| !deleted.contains(&origin)), products);
        for other in (0..model.constraints().len()).map(Origin::Constraint).filter(|it| !deleted.contains(it)) {
            assert_ne!(keeping(model, |origin| !deleted.contains(&origin) && origin != other), products);
        }
        for found in &analysis.redundant {
            assert_explained(model, found, |values| model.constraints()[found.subject].formula.holds(values));
        }
    }
}

#[test]
fn a_session_agrees_with_the_truth_table() {
    let budget = Budget::default();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let model = &random_model(rng);
        let (encoding, plain) = (model.encode(None).unwrap(), model.encode_canonical(None).unwrap().cnf);
        let Some(mut session) = Configurator::new(model, &encoding, &plain, &budget).unwrap() else { continue };
        let having = |lits: &[Lit]| {
            let mut products = random_models::products(model, None);
            products.retain(|product| lits.iter().all(|lit| lit.holds(product)));
            products
        };
        for _ in 0..6 {
            let lit = Var::new(rng.usize(..FEATURES)).lit(rng.bool());
            let possible = having(&session.choices().concat()).iter().any(|product| lit.holds(product));
            match session.choose(&[lit]).unwrap() {
                Ok(_) => assert!(possible),
                Err(reasons) => assert_minimal(model, session.choices(), &reasons, |values| !lit.holds(values)),
            }
            if rng.usize(..4) == 0 {
                session.undo();
            }
            let chosen = session.choices().concat();
            let products = having(&chosen);
            assert_eq!(session.remaining(), Ok(products.len().into()));
            assert!(products.contains(&session.complete().unwrap()));
            let mut missed = Vec::new();
            for feature in model.feature_vars() {
                let value = products[0][feature.index()];
                let is_forced = products.iter().all(|product| product[feature.index()] == value);
                assert_eq!(session.state(feature) != State::Open, is_forced);
                let is_plain = propagated(&plain, &chosen).unwrap().contains(&feature.lit(value));
                missed.extend((is_forced && !is_plain).then_some(feature.lit(value)));
            }
            assert_eq!(session.missed_by_propagation(), missed);
        }
    }
}
