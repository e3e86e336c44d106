//! The family of mutants equals each mutant alone.

use std::borrow::Cow;

use kindred::testing::mutation::{Analysis, Change, Fate, Inquiry, Mutation, Operator, Sites, Standard};
use kindred::testing::{Recipe, Selection, Tester, Trial};
use kindred::{Budget, Family, Opening, Sources, UBig};
use kindred_model::{Edge, Expr, Model, UnaryOp};

use crate::plain::{self, Plain, Transition, number};
use crate::{settings, system};

fn standard() -> [&'static dyn Operator; 7] {
    Standard::ALL.each_ref().map(|it| it as _)
}

/// There is none if two of the mutations exclude each other.
fn mutant(plain: &Plain, model: &Model, chosen: &[&Mutation]) -> Option<Plain> {
    let machine = &model.machines[0];
    let state = |location: kindred_model::LocationId| number(&machine[location].names[0]);
    let edited = |old: Transition, edge: &Edge| Transition {
        action: edge.label.as_ref().map(|it| usize::from(model[it.action].name.as_bytes()[0] - b'a')),
        target: state(edge.target),
        ..old
    };
    let (mut mutant, mut replaced, mut removed) = (plain.clone(), Vec::new(), Vec::new());
    for Mutation { change, .. } in chosen {
        let source = state(change.location().1);
        match change {
            Change::Replace(at, edges) => {
                let old = *plain.transitions.iter().filter(|it| it.source == source).nth(at.edge).unwrap();
                mutant.transitions.extend(edges.iter().map(|edge| edited(old, edge)));
                replaced.push(plain.transitions.iter().position(|it| *it == old).unwrap());
            }
            Change::Add(_, edge) => {
                mutant
                    .transitions
                    .push(edited(Transition { source, action: None, target: 0, needs: 0, bars: 0 }, edge));
            }
            Change::Remove(_) => removed.push(source),
            Change::Start(_) if mutant.start == 0 => mutant.start = source,
            Change::Start(_) => return None,
        }
    }
    replaced.sort_unstable();
    replaced
        .iter()
        .rev()
        .for_each(|&position| _ = (position < mutant.transitions.len()).then(|| mutant.transitions.remove(position)));
    mutant.transitions.retain(|it| !removed.contains(&it.source) && !removed.contains(&it.target));
    replaced.windows(2).all(|pair| pair[0] != pair[1]).then_some(mutant)
}

fn subsets(from: usize, size: usize) -> Vec<Vec<usize>> {
    let with = |last| subsets(last, size - 1).into_iter().map(move |rest| [rest, vec![last]].concat());
    if size == 0 { vec![Vec::new()] } else { (0..from).flat_map(with).collect() }
}

#[test]
fn each_mutant_has_the_fate_that_it_has_alone() {
    let mut fates = [0; 3];
    for seed in (0..300).filter(|seed| seed % 50 >= 2) {
        let ((plain, mut rng, mut sources, family), budget) = (system(seed), Budget::default());
        let (tests, order) = (plain.tests(&mut rng), [1, 1, 2, 1, 2, 4, 3][seed as usize % 7]);
        let trial = plain::trial(&family, &mut sources, &tests);
        let mutations = Sites::new(family.model()).draw(&standard(), [6, 2, 1, 1][order - 1], seed);
        let analysis = Analysis {
            order,
            inquiry: if seed % 3 == 0 { Inquiry::Equivalence } else { Inquiry::Inclusion },
            kills: true,
        };
        let score = |trial| {
            family.under_test(trial, settings(), &budget).unwrap().mutate(trial, &mutations, analysis, &budget).unwrap()
        };
        let (first, subject) = score(&trial);

        let (mut mutants, mut pairs, mut survivors) = (0usize, 0usize, Vec::new());
        for chosen in subsets(mutations.len(), order) {
            let Some(mutant) = mutant(&plain, family.model(), &Vec::from_iter(chosen.iter().map(|&it| &mutations[it])))
            else {
                continue;
            };
            let fails = |product, test: &Vec<usize>| match plain.products().any(|product| plain.runs(product, test)) {
                true => plain.runs(product, test) && !mutant.runs(product, test),
                false => mutant.runs(product, test),
            };
            let killing = plain.products().filter(|&product| tests.iter().any(|test| fails(product, test))).count();
            (mutants, pairs) = (mutants + 1, pairs + killing);
            let exceeds = |a: &Plain, b| plain.products().any(|product| a.exceeds(b, product));
            let fate = match (exceeds(&plain, &mutant), exceeds(&mutant, &plain)) {
                (false, false) => Fate::Equivalent,
                (false, true) if analysis.inquiry == Inquiry::Inclusion => Fate::OnlyAdds,
                _ => Fate::Different,
            };
            survivors.extend((killing == 0).then_some((chosen, fate)));
            fates[fate as usize] += usize::from(killing == 0);
        }
        survivors.sort_by(|a, b| a.0.cmp(&b.0));
        assert_eq!(
            Vec::from_iter(first.survivors.iter().map(|it| (it.mutations.clone(), it.fate))),
            survivors,
            "seed {seed}"
        );
        assert_eq!(
            (&first.mutants, &first.killed),
            (&mutants.into(), &(mutants - survivors.len()).into()),
            "seed {seed}"
        );
        let counted = first.killed_in.iter().map(|(set, mutants)| subject.space.count(set, &budget).unwrap() * mutants);
        assert_eq!(counted.sum::<UBig>(), pairs.into(), "seed {seed}");

        let stronger = family.trial(&mut sources, first.stronger.unwrap().0).unwrap();
        assert_eq!(score(&stronger).0.killed, first.mutants - first.equivalent, "seed {seed}");
    }
    assert!(fates.iter().all(|&count| count > 100), "{fates:?}");
}

/// An operator that is not among the seven.
struct GuardNegated;

impl Operator for GuardNegated {
    fn name(&self) -> Cow<'static, str> {
        "GNE".into()
    }

    fn candidates(&self, sites: &Sites) -> u64 {
        sites.transitions.len() as u64
    }

    fn change(&self, sites: &Sites, candidate: u64) -> Option<Change> {
        let at = sites.transitions[candidate as usize];
        at.of(sites.model).guard.as_ref()?;
        Some(sites.edited(at, |edge| edge.guard = edge.guard.take().map(|guard| Expr::unary(UnaryOp::Not, guard))))
    }
}

/// The change made in the model itself.
fn apply(model: &mut Model, change: &Change) {
    let (machine, location) = change.location();
    let disable = |edge: &mut Edge| edge.guard = Some(Expr::constant(0, edge.span));
    match change {
        Change::Replace(at, new) => {
            let span = at.of(model).span;
            let own = model[machine][location].edges.iter_mut().filter(|edge| edge.span == span);
            own.enumerate().for_each(
                |(position, edge)| if new.is_empty() { disable(edge) } else { *edge = new[position].clone() },
            );
        }
        Change::Add(_, edge) => model[machine][location].edges.push(Edge::clone(edge)),
        Change::Remove(_) => {
            model[machine]
                .locations
                .iter_mut()
                .flat_map(|it| &mut it.edges)
                .filter(|it| it.target == location)
                .for_each(disable);
        }
        Change::Start(_) => model[machine].start = location,
    }
}

const PUMP: &str = "
features Fast
input fill(amount: 1..2), drain(amount: 1..2), stop
output level(value: 0..3), alarm
var water: 0..3 = 0
machine Tank {
    state Open {
        on fill(n) if water + n <= 3 { water += n } -> Telling
        on drain(n) if water >= n && (Fast || n == 1) { water -= n }
        on stop -> Telling
    }
    state Telling {
        emit level(water) -> Open
    }
}
machine Guard {
    state Watching {
        when water == 3 -> Ringing
        else -> Resting
    }
    state Resting {
        on stop -> Watching
    }
    state Ringing {
        emit alarm { water = 0 } -> Watching
    }
}";

#[test]
fn mutants_of_machines_with_data_are_killed_as_they_are_alone() {
    let (mut sources, budget) = (Sources::default(), Budget::default());
    let file = sources.add("pump.kin", PUMP);
    let family = Family::parse(&mut sources, file, &Opening::default()).unwrap();
    let subject = || family.under_test(&Trial::default(), settings(), &budget).unwrap();
    let mutations = Sites::new(family.model()).draw(&[&standard()[..], &[&GuardNegated]].concat(), 1000, 0);
    for seed in 0..4 {
        let recipe =
            Recipe { selection: Selection::Random(2), longest_walk: 5 + 5 * seed as usize, seed, ..Recipe::default() };
        let original = Tester::new(subject(), &budget).unwrap().generate(&recipe).unwrap();
        let trial = family.trial(&mut sources, original.suite).unwrap();
        let survives = |mutation: &Mutation| {
            let mut subject = subject();
            apply(subject.model.to_mut(), &mutation.change);
            let runs = Tester::new(subject, &budget).unwrap().coverage(&trial, None).unwrap().tests;
            original.coverage.tests.iter().zip(runs).all(|(old, new)| old.products.minus(&new.products).is_empty())
        };
        let expected: Vec<usize> = (0..mutations.len()).filter(|&it| survives(&mutations[it])).collect();
        let analysis = Analysis { order: 1, inquiry: Inquiry::Nothing, kills: false };
        let (score, _) = subject().mutate(&trial, &mutations, analysis, &budget).unwrap();
        assert_eq!(Vec::from_iter(score.survivors.iter().map(|it| it.mutations[0])), expected, "seed {seed}");
        assert!(!expected.is_empty() && expected.len() < mutations.len());
    }
}
