use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::random_cnf::{pigeons, propagated, random_cnf, random_lits};
use crate::{Lit, random_models};

/// Visits every state that a user can click to.
fn by_clicking(cnf: &Cnf, features: usize) -> Vec<Var> {
    let mut pending: Vec<Vec<Lit>> = propagated(cnf, &[]).into_iter().collect();
    let (mut seen, mut zombies) = (BTreeSet::new(), BTreeSet::new());
    while let Some(state) = pending.pop() {
        for feature in (0..features).map(Var::new).filter(|feature| !state.contains(&feature.negative())) {
            match propagated(cnf, &[&state[..], &[feature.positive()]].concat()) {
                None => drop(zombies.insert(feature)),
                Some(next) => pending.extend(seen.insert(next.clone()).then_some(next)),
            }
        }
    }
    zombies.into_iter().collect()
}

/// Returns how many zombies need a selection.
fn check(cnf: &Cnf, features: usize) -> usize {
    let zombies = Zombies::of(cnf, features, &Budget::default());
    assert_eq!((&zombies.undecided[..], zombies.stopped), (&[][..], None));
    let found: Vec<Var> = zombies.found.iter().map(|zombie| zombie.feature).collect();
    assert_eq!(found, by_clicking(cnf, features), "{cnf:?}");
    for Zombie { feature, selection, chains } in &zombies.found {
        let mut clicks: Vec<Lit> = selection.iter().map(|selected| selected.positive()).collect();
        assert!(!propagated(cnf, &clicks).unwrap().contains(&feature.negative()));
        clicks.push(feature.positive());
        assert_eq!(propagated(cnf, &clicks), None);
        for at in 0..selection.len() {
            assert!(propagated(cnf, &[&clicks[..at], &clicks[at + 1..]].concat()).is_some(), "it can be shrunk");
        }
        assert_eq!(chains[0].last().unwrap().lit, !chains[1].last().unwrap().lit);
        for (chain, (at, step)) in chains.iter().flat_map(|chain| chain.iter().enumerate().map(move |it| (chain, it))) {
            let is_premise = |lit: Lit| lit == step.lit || chain[..at].iter().any(|earlier| earlier.lit == !lit);
            assert!(
                step.clause.map_or(clicks.contains(&step.lit), |clause| cnf[clause].iter().all(|&l| is_premise(l)))
            );
        }
    }
    zombies.found.iter().filter(|zombie| !zombie.selection.is_empty()).count()
}

#[test]
fn random_clauses_have_the_zombies_that_clicking_finds() {
    let mut rng = Rng::with_seed(7);
    let mut hidden = 0;
    for _ in 0..4000 {
        let cnf = random_cnf(&mut rng, 11);
        hidden += check(&cnf, cnf.var_count().saturating_sub(rng.usize(..3)));
    }
    assert!(hidden > 300, "only {hidden} zombies needed the solver");
}

#[test]
fn random_trees_have_the_zombies_that_clicking_finds() {
    for seed in 0..400 {
        let model = random_models::model(&mut Rng::with_seed(seed), 10);
        check(&model.encode_canonical(None).unwrap().cnf, 10);
    }
}

/// Without the shortcuts, so that each way of forbidding cycles has to find every zombie and prove the rest.
#[test]
fn the_solver_alone_finds_them_with_either_encoding() {
    let (mut rng, budget) = (Rng::with_seed(9), Budget::default());
    for round in 0..3000 {
        let mut cnf = random_cnf(&mut rng, 11);
        (0..rng.usize(..6)).for_each(|_| cnf.add_clause(random_lits(&mut rng, &cnf, 3)));
        let mut replay = Replay::new(&cnf, cnf.var_count());
        for part in Part::all(&cnf, replay.propagator()) {
            replay.expose(&[], part.vars());
            let mut derivations = Derivations::new(part.rules(&budget).unwrap(), &replay, &budget).unwrap();
            let is_ordered = round % 2 == 0;
            (0..2).filter(|_| is_ordered).for_each(|run| derivations.put_in_order(run, &budget).unwrap());
            while let Answer::Candidate(selection) = derivations.search(&budget).unwrap() {
                assert!(replay.expose(&selection, part.vars()) || !is_ordered, "an ordered run is real");
                derivations.retire(&replay);
            }
        }
        let found: Vec<Var> = replay.into_zombies().iter().map(|zombie| zombie.feature).collect();
        assert_eq!(found, by_clicking(&cnf, cnf.var_count()), "{cnf:?}");
    }
}

#[test]
fn a_search_cut_short_leaves_features_undecided() {
    let cnf = pigeons(4);
    let zombies = Zombies::within(&cnf, cnf.var_count(), &Budget::default(), 0);
    assert!(!zombies.undecided.is_empty() && zombies.stopped == Some(Limit::Work));
    assert_eq!(zombies.found.len() + zombies.undecided.len(), cnf.var_count());
    assert_eq!(check(&cnf, cnf.var_count()), cnf.var_count());
}
