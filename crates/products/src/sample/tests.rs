use std::collections::BTreeMap;

use super::*;
use crate::Lit;
use crate::random_cnf::{models, random_cnf};

const STRENGTHS: [Strength; 3] = [Strength::Single, Strength::Pairs, Strength::Triples];

/// Every combination of `length` values that one of `products` has.
fn combinations(products: &[Vec<bool>], features: &[Var], length: usize) -> BTreeSet<Vec<Lit>> {
    let mut all = BTreeSet::new();
    for subset in (0u32..1 << features.len()).filter(|subset| subset.count_ones() as usize == length) {
        let members = || features.iter().enumerate().filter(|(at, _)| subset >> at & 1 == 1).map(|(_, var)| *var);
        all.extend(products.iter().map(|product| members().map(|var| var.lit(product[var.index()])).collect()));
    }
    all
}

#[test]
fn covering_samples_and_their_check_agree_with_the_truth_table() {
    let budget = Budget::default();
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let cnf = random_cnf(&mut rng, 9);
        let features: Vec<Var> = cnf.vars().filter(|_| rng.usize(..6) > 0).collect();
        let all = models(&cnf);
        for strength in STRENGTHS {
            let sample = covering(&cnf, &features, strength, 0, 1, seed, &budget).unwrap();
            assert!(sample.iter().all(|product| cnf.holds(product)) && sample.is_empty() == all.is_empty());
            let covers = |sample: &[Vec<bool>]| {
                (1..=strength as usize).all(|t| combinations(sample, &features, t) == combinations(&all, &features, t))
            };
            assert!(covers(&sample), "{cnf:?} {strength:?}");
            let expected = combinations(&all, &features, strength as usize).len() as u64;
            assert_eq!(coverage(&cnf, &features, strength, &sample, &budget), Ok(Coverage::Complete(expected)));
            let part = &sample[..sample.len().saturating_sub(1)];
            let verdict = coverage(&cnf, &features, strength, part, &budget).unwrap();
            assert_eq!(matches!(verdict, Coverage::Complete(_)), covers(part));
        }
    }
}

#[test]
fn lines_of_several_words_are_covered() {
    let budget = Budget::default();
    let mut cnf = Cnf::new(40);
    (1..40).for_each(|var| cnf.add_clause([Var::new(var).negative(), Var::new(var / 7).positive()]));
    let features: Vec<Var> = cnf.vars().collect();
    for strength in STRENGTHS {
        let sample = covering(&cnf, &features, strength, 0, 1, 0, &budget).unwrap();
        assert!(matches!(coverage(&cnf, &features, strength, &sample, &budget), Ok(Coverage::Complete(_))));
    }
}

#[test]
fn free_features_get_the_known_smallest_arrays() {
    for (features, strength, rows) in [(50, Strength::Single, 2), (10, Strength::Pairs, 6), (4, Strength::Triples, 8)] {
        let cnf = Cnf::new(features);
        let sample = covering(&cnf, &cnf.vars().collect::<Vec<_>>(), strength, 0, 1, 0, &Budget::default()).unwrap();
        assert_eq!(sample.len(), rows);
    }
}

#[test]
fn dissimilar_and_uniform_products_are_valid_and_distinct() {
    let budget = Budget::default();
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let cnf = random_cnf(&mut rng, 8);
        let (size, features) = (rng.usize(..30), cnf.vars().filter(|_| rng.usize(..6) > 0).collect::<Vec<_>>());
        let circuit = Circuit::compile(&cnf, &budget).unwrap();
        for sample in [dissimilar(&cnf, &features, size, seed, &budget), uniform(&circuit, size, seed, &budget)] {
            let sample = sample.unwrap();
            assert!(sample.iter().all(|product| cnf.holds(product)));
            assert_eq!(sample.len(), size.min(models(&cnf).len()));
            assert_eq!(sample.iter().collect::<BTreeSet<_>>().len(), sample.len());
        }
    }
}

#[test]
fn two_dissimilar_free_products_are_opposites() {
    let cnf = Cnf::new(30);
    let sample = dissimilar(&cnf, &cnf.vars().collect::<Vec<_>>(), 2, 1, &Budget::default()).unwrap();
    assert!(sample[0].iter().zip(&sample[1]).all(|(a, b)| a != b));
}

#[test]
fn each_product_is_drawn_as_often_as_another() {
    let mut cnf = Cnf::new(4);
    (1..4).for_each(|var| cnf.add_clause([Var::new(var).negative(), Var::new(0).positive()]));
    let budget = Budget::default();
    let circuit = Circuit::compile(&cnf, &budget).unwrap();
    let mut drawn = BTreeMap::new();
    for product in (0..4500).flat_map(|seed| uniform(&circuit, 2, seed, &budget).unwrap()) {
        *drawn.entry(product).or_insert(0) += 1;
    }
    assert!(drawn.len() == 9 && drawn.values().all(|times| (880..1120).contains(times)), "{drawn:?}");
}
