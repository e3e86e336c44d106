//! The real store under a scheduler that tries many interleavings: arrival, requeueing, growth and termination.

use kindred_products::{FeatureModel, SetTask, Sets, Space};
use kindred_source::Budget;

use crate::{Arrival, Shape, Store, Worker, Worklist, thread};

const FEATURES: usize = 3;
const STATES: u64 = 14;

/// A graph full of joins and cycles, in which edges need a feature or its absence.
fn successors<S: Sets>(state: u64, products: S::Set, sets: &mut S) -> Vec<(u64, S::Set)> {
    let having = sets.with_feature(state as usize % FEATURES);
    let edges =
        [((state + 1) % STATES, sets.and(products, having)), ((state * 3 + 2) % STATES, sets.minus(products, having))];
    let all = edges.into_iter().chain(state.is_multiple_of(4).then_some(((state + 5) % STATES, products)));
    all.filter(|&(_, products)| products != S::EMPTY).collect()
}

fn hand_in<S: Sets>(worker: &mut Worker<S>, arrivals: &[(u64, S::Set)], sets: &mut S, budget: &Budget) {
    let arrival = |index: usize| Arrival {
        state: std::slice::from_ref(&arrivals[index].0),
        products: arrivals[index].1,
        parent: None,
    };
    worker.arrive(arrivals.len(), arrival, sets, budget).unwrap();
}

fn work<S: Sets>(store: &Store<S>, mut sets: S, budget: &Budget) {
    let (mut worker, mut batch, mut state) = (Worker::new(store), Vec::new(), [0]);
    loop {
        worker.next_batch(2, &mut batch);
        if batch.is_empty() {
            return;
        }
        for &id in &batch {
            let products = worker.take(id, &mut state);
            hand_in(&mut worker, &successors(state[0], products, &mut sets), &mut sets, budget);
        }
    }
}

struct Interleavings;

impl SetTask for Interleavings {
    type Output = ();

    fn run<S: Sets>(self, mut sets: S) {
        let mut expected = vec![S::EMPTY; STATES as usize];
        expected[0] = sets.all();
        for state in (0..STATES).cycle().take((STATES * STATES) as usize) {
            for (target, products) in successors(state, expected[state as usize], &mut sets) {
                expected[target as usize] = sets.or(expected[target as usize], products);
            }
        }
        let budget = Budget::default();
        let search = move || {
            let mut store = Store::new(Shape { words: 1, keeps_parents: true }).unwrap();
            hand_in(&mut Worker::new(&store), &[(0, sets.all())], &mut sets.clone(), &budget);
            for (threads, pause) in [(2, 5), (3, u64::MAX)] {
                store.resume(threads, pause);
                thread::scope(|scope| {
                    (0..threads).for_each(|_| drop(scope.spawn(|| work(&store, sets.clone(), &budget))));
                });
            }
            let view = store.view();
            assert_eq!(store.progress().1, 0);
            assert_eq!(view.count(), expected.iter().filter(|&&products| products != S::EMPTY).count() as u64);
            for (state, &products) in expected.iter().enumerate() {
                assert_eq!(
                    view.find(&[state as u64]).map_or(S::EMPTY, |id| view.reached(id)),
                    products,
                    "state {state}"
                );
            }
        };
        let mut config = shuttle::Config::new();
        (config.stack_size, config.silence_warnings) = (1 << 18, true);
        let mut runner = shuttle::PortfolioRunner::new(true, config);
        runner.add(shuttle::scheduler::RandomScheduler::new_from_seed(1, 1500));
        runner.add(shuttle::scheduler::PctScheduler::new_from_seed(2, 4, 1500));
        runner.run(search);
    }
}

#[test]
fn no_interleaving_loses_an_arrival_or_stores_a_state_twice() {
    let model = FeatureModel::free(["A", "B", "C"]);
    let features: Vec<_> = model.feature_vars().collect();
    let family = Space::new(&model, &features, None, &Budget::default()).unwrap();
    for representation in [kindred_products::Representation::Bits, kindred_products::Representation::Interned] {
        family.run_with(representation, Interleavings);
    }
    Space::new(
        &model,
        &[features[0]; FEATURES],
        Some(&kindred_products::Formula::from(features[0])),
        &Budget::default(),
    )
    .unwrap()
    .run(Interleavings);
}

#[test]
fn a_worklist_gives_the_lowest_first() {
    let (mut list, mut obvious, mut rng) =
        (Worklist::default(), std::collections::BTreeSet::new(), fastrand::Rng::with_seed(1));
    for _ in 0..20_000 {
        let item = rng.usize(..100) * 10_007;
        match rng.u8(..5) {
            0 => assert_eq!(list.remove(item), obvious.remove(&item)),
            1 | 2 => assert_eq!(list.pop(), obvious.pop_first()),
            _ => {
                list.insert(item);
                obvious.insert(item);
            }
        }
        assert_eq!(list.len(), obvious.len());
    }
}
