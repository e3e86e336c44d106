//! CTL, lint and refinement for a family equal the obvious algorithms on each product.

use std::collections::BTreeSet;

use fastrand::Rng;
use kindred::{Budget, Comparison, Doubt, EdgeAt, Family, FtsFormat, Opening, ProductSet, Property, Requirement};
use kindred::{Settings, Side, Sources, Strategy, Variant};
use kindred_model::{Ctl, Model};
use kindred_reference::random::{Knobs, Sample};
use kindred_reference::{Fairness, Projection, Reference, Run, Verdict};

const ACTIONS: [&str; 4] = ["a", "b", "c", ""];

fn guard(rng: &mut Rng, features: usize, depth: u8) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 8 }) {
        _ if features == 0 => "True".into(),
        0 => format!("not f{}", rng.usize(..features)),
        1..4 => format!("f{}", rng.usize(..features)),
        _ => {
            let operator = rng.choice(["and", "and", "or", "or", "xor", "=>", "<=>"]).unwrap();
            format!("({} {operator} {})", guard(rng, features, depth - 1), guard(rng, features, depth - 1))
        }
    }
}

fn transition(rng: &mut Rng, states: usize, features: usize) -> String {
    let (action, guard) =
        (rng.choice(ACTIONS).unwrap(), if rng.bool() { guard(rng, features, 2) } else { "True".into() });
    format!("{} -> {} [label=\"{action} | {guard}\"]\n", rng.usize(..states), rng.usize(..states))
}

/// The transitions of a system, and how many states and features they are over. Nine features need diagrams.
fn transitions(seed: u64, rng: &mut Rng) -> (Vec<String>, usize, usize) {
    let (states, features) = (rng.usize(2..7), if seed % 40 == 1 { 9 } else { rng.usize(..5) });
    let mut lines: Vec<String> =
        (0..rng.usize(states..3 * states)).map(|_| transition(rng, states, features)).collect();
    // Every state, action and feature exists.
    lines.extend((0..states).map(|state| format!("{state}\n")));
    lines.extend(ACTIONS.map(|action| format!("x -> x [label=\"{action} | True\"]\n")));
    lines.extend((0..features).map(|feature| format!("x -> x [label=\"a | f{feature}\"]\n")));
    (lines, states, features)
}

fn open(sources: &mut Sources, name: &str, text: &str) -> Family {
    let file = sources.add(name, text);
    Family::parse(sources, file, &Opening::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn system(sources: &mut Sources, lines: &[String]) -> Family {
    open(sources, "random.dot", &format!("digraph {{ 0 [initial=True]\n{}}}", lines.concat()))
}

/// The values of the model's features in a product that has `f0` as its lowest bit.
fn values(model: &Model, product: usize) -> Vec<bool> {
    model.features.iter().map(|feature| product >> feature.name[1..].parse::<usize>().unwrap() & 1 == 1).collect()
}

fn formula(rng: &mut Rng, atoms: &[String], depth: u8) -> String {
    if depth == 0 {
        return format!("({})", rng.choice(atoms).unwrap());
    }
    let (first, shallower) = (formula(rng, atoms, depth - 1), rng.u8(..depth));
    let (paths, second) = (rng.choice(["A", "E"]).unwrap(), formula(rng, atoms, shallower));
    match rng.u8(..10) {
        0 => format!("!{first}"),
        1..3 => format!("({second} {} {first})", rng.choice(["&&", "||", "->", "<->"]).unwrap()),
        3..5 => format!("{paths}[{first} {} {second}]", rng.choice(["U", "W", "R"]).unwrap()),
        _ => format!("{paths}{} {first}", rng.choice(["X", "F", "G"]).unwrap()),
    }
}

fn formulas(family: &mut Family, sources: &mut Sources, atoms: &[String], rng: &mut Rng) -> Vec<Property> {
    let texts = [1, 2, 2, 3, 4].map(|depth| formula(rng, atoms, depth));
    texts.iter().map(|text| family.ctl(sources, text).unwrap_or_else(|error| panic!("{text}: {error}"))).collect()
}

/// A trace is a run, and one for a formula that has a form in LTL violates that.
fn assert_run(
    model: &Model,
    product: &[bool],
    trace: &kindred::Trace<ProductSet>,
    violated: Option<&Ctl>,
    context: &str,
) {
    let moves = |step: &kindred_verify::TraceStep| {
        let moves = step.taken.moves.iter();
        moves.map(|it| kindred_reference::Move { process: it.process, location: it.location, edge: it.edge }).collect()
    };
    let steps: Vec<Vec<_>> = trace.steps.iter().map(moves).collect();
    let loop_start = match trace.ending {
        kindred::Ending::Loop(start) => Some(start),
        kindred::Ending::Stutter(_) => Some(steps.len()),
        _ => None,
    };
    let run = Run::replay(model, product, &steps, loop_start).unwrap_or_else(|_| panic!("no run: {context}"));
    if let Some(formula) = violated.and_then(Ctl::as_ltl).filter(|_| loop_start.is_some()) {
        assert!(run.violates(&formula), "no violation: {context}");
    }
}

#[test]
fn ctl_on_transition_systems() {
    let mut witnesses = 0;
    for seed in 0..400 {
        let (mut rng, mut sources) = (Rng::with_seed(seed), Sources::default());
        let (lines, states, features) = transitions(seed, &mut rng);
        let mut family = system(&mut sources, &lines);
        let mut atoms = Vec::from(["deadlock", "can(\"a\")", "!can(\"b\")"].map(String::from));
        atoms.extend((0..states).map(|state| format!("at(\"{state}\")")).chain((features > 0).then(|| "f0".into())));
        let mut properties = formulas(&mut family, &mut sources, &atoms, &mut rng);
        let leads_to = format!("{} leadsto {}", formula(&mut rng, &atoms, 0), formula(&mut rng, &atoms, 0));
        properties.push(family.ltl(&mut sources, &leads_to).unwrap());
        if features > 1 {
            let Requirement::Ctl(Ctl::Atom(scope)) = family.ctl(&mut sources, "!f1").unwrap().requirement else {
                panic!()
            };
            properties[rng.usize(..6)].scope = Some(scope);
        }
        let settings = Settings { reduce: rng.bool(), ..Settings::default() };
        let (model, found) = (family.model(), family.check(&properties, settings, &Budget::default()).unwrap());
        for number in 0..1 << features {
            let product = values(model, number);
            let reference = Reference::explore(model, &product, 100).unwrap();
            let has = |set: &ProductSet| found.space.contains(set, &product);
            for (property, answer) in properties.iter().zip(&found.answers) {
                let context = format!("seed {seed}, product {number}: {}", property.name);
                let is_in_scope = property.scope.is_none() || number & 2 == 0;
                let violates =
                    is_in_scope && reference.check(&property.requirement, Fairness::None) == Verdict::Violated;
                assert!(answer.doubt.is_none(), "{context}");
                assert_eq!(has(&answer.violating), violates, "{context}");
                let ctl = if let Requirement::Ctl(formula) = &property.requirement { Some(formula) } else { None };
                for trace in answer.traces.iter().filter(|trace| has(&trace.products)) {
                    assert!(violates, "{context}");
                    assert_run(model, &product, trace, ctl, &context);
                }
                for trace in answer.witnesses.iter().filter(|trace| has(&trace.products)) {
                    assert!(!violates, "{context}");
                    assert_run(model, &product, trace, None, &context);
                    witnesses += 1;
                }
            }
        }
    }
    assert!(witnesses > 100);
}

#[test]
fn ctl_on_promela() {
    let mut compared = 0;
    for seed in 0..200 {
        let (sample, mut rng, mut sources) =
            (Sample::new(seed, &Knobs::default()), Rng::with_seed(!seed), Sources::default());
        let mut family = open(&mut sources, "random.pml", &sample.promela);
        let mut atoms = vec!["deadlock".to_owned()];
        atoms.extend(sample.atoms.iter().filter(|atom| !atom.contains("_last")).cloned());
        let properties = formulas(&mut family, &mut sources, &atoms, &mut rng);
        let (model, features) = (family.model(), sample.features.len());
        let products: Vec<Vec<bool>> =
            (0..1 << features).map(|bits| (0..features).map(|at| bits >> at & 1 == 1).collect()).collect();
        let references = products.iter().map(|product| Reference::explore(model, product, 400));
        let Some(references) = references.collect::<Option<Vec<_>>>() else { continue };
        let settings = Settings { reduce: rng.bool(), threads: 2, warm_up: 16, ..Settings::default() };
        let found = family.check(&properties, settings, &Budget::default());
        let found = found.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for (product, reference) in products.iter().zip(&references) {
            for (property, answer) in properties.iter().zip(&found.answers) {
                let violates = found.space.contains(&answer.violating, product);
                let is_undecided =
                    matches!(&answer.doubt, Some(Doubt::Fault(_, set)) if found.space.contains(set, product));
                let context = format!("seed {seed}, {product:?}: {}\n{}", property.name, sample.promela);
                match reference.check(&property.requirement, Fairness::None) {
                    // A formula can be settled before the fault, as `AX p` is.
                    Verdict::Faults => {}
                    verdict => assert_eq!((violates, is_undecided), (verdict == Verdict::Violated, false), "{context}"),
                }
            }
        }
        compared += 1;
    }
    assert!(compared > 60, "too many models were too large to compare");
}

#[test]
fn lint_and_its_repair() {
    for seed in 0..300 {
        let (mut rng, mut sources, budget) = (Rng::with_seed(seed), Sources::default(), Budget::default());
        let (lines, _, features) = transitions(seed, &mut rng);
        let family = system(&mut sources, &lines);
        let (model, found) = (family.model(), family.lint(Settings::default(), &budget).unwrap());
        let (locations, lints) = (&model.machines[0].locations, &found.lints);
        let projections: Vec<_> =
            (0..1 << features).map(|it| Projection::new(model, &values(model, it), &[])).collect();
        let reachable: Vec<_> = projections.iter().map(Projection::reachable).collect();
        let position = |at: &EdgeAt| (at.location.1.index(), at.edge);
        let (mut dead, mut false_optional) = (BTreeSet::new(), BTreeSet::new());
        for (state, location) in locations.iter().enumerate() {
            let coming = || {
                projections.iter().zip(&reachable).filter(|it| it.1.contains(&state)).map(|it| &it.0.transitions[state])
            };
            assert_eq!(lints.unreachable.iter().any(|at| at.1.index() == state), coming().count() == 0, "seed {seed}");
            for (edge, it) in location.edges.iter().enumerate() {
                let having = coming().filter(|own| own.iter().any(|it| it.edge == edge)).count();
                dead.extend((having == 0).then_some((state, edge)));
                false_optional
                    .extend((having > 0 && having == coming().count() && it.guard.is_some()).then_some((state, edge)));
            }
            for (number, (projection, reachable)) in projections.iter().zip(&reachable).enumerate() {
                let (own, comes) = (&projection.transitions[state], reachable.contains(&state));
                let has = |set: &ProductSet| found.space.contains(set, &values(model, number));
                let is_hidden = lints.hidden_deadlocks.iter().any(|(at, set)| at.1.index() == state && has(set));
                assert_eq!(is_hidden, comes && own.is_empty() && !location.edges.is_empty(), "seed {seed}");
                let is_visible =
                    |edge: usize| location.edges[edge].label.is_some() || location.edges[edge].guard.is_some();
                let rivals: Vec<_> = own.iter().filter(|it| is_visible(it.edge)).map(|it| &it.action).collect();
                let overlaps = lints.overlaps.iter().any(|([at, _], set)| position(at).0 == state && has(set));
                assert_eq!(overlaps, comes && BTreeSet::from_iter(&rivals).len() < rivals.len(), "seed {seed}");
            }
        }
        assert_eq!(BTreeSet::from_iter(lints.dead.iter().map(|it| position(&it.0))), dead, "seed {seed}");
        assert_eq!(
            BTreeSet::from_iter(lints.false_optional.iter().map(|it| position(&it.0))),
            false_optional,
            "seed {seed}"
        );
        for feature in 0..features {
            let is_same = |it: usize| {
                reachable[it].iter().all(|&state| {
                    projections[it].transitions[state] == projections[it ^ 1 << feature].transitions[state]
                })
            };
            let is_idle = lints.idle_features.iter().any(|&idle| model[idle].name == format!("f{feature}"));
            assert_eq!(is_idle, (0..projections.len()).all(is_same), "seed {seed}");
        }

        // In either format, the repaired system is clean, and differs only by its steps into the deadlock.
        let format = if rng.bool() { (FtsFormat::Dot, "fixed.dot") } else { (FtsFormat::Vibes, "fixed.fts") };
        let fixed = open(&mut sources, format.1, &format.0.write(&family.repaired(lints).unwrap()).unwrap());
        let again = fixed.lint(Settings::default(), &budget).unwrap().lints;
        assert!(
            again.dead.is_empty() && again.hidden_deadlocks.is_empty() && again.unreachable.is_empty(),
            "seed {seed}"
        );
        for (number, projection) in projections.iter().enumerate().take(16) {
            let mut repaired = Projection::new(fixed.model(), &values(fixed.model(), number), &[]);
            repaired.transitions.iter_mut().for_each(|own| own.retain(|it| it.action.as_deref() != Some("deadlock")));
            assert!(projection.is_simulated_by(&repaired, false, true), "seed {seed}");
        }
    }
}

/// Plays a strong game from a round on, against every answer that the product has.
fn wins(strategy: &Strategy<ProductSet>, round: usize, states: [usize; 2], sides: &[Projection; 2]) -> bool {
    let round = &strategy.rounds[round];
    let own = usize::from(round.challenger == Side::Specification);
    let step = sides[own].transitions[states[own]].iter().find(|it| it.edge == round.step.edge);
    let Some(step) = step.filter(|_| round.step.location.index() == states[own]) else { return false };
    let other = &sides[1 - own];
    other.answers(states[1 - own], &step.action, false).into_iter().all(|target| {
        let next = if own == 0 { [step.target, target] } else { [target, step.target] };
        round.answers.iter().any(|&(_, round)| wins(strategy, round, next, sides))
    })
}

/// Interleaves a silent step that all products have, which is confluent wherever the copy after it is whole.
fn with_silent_twin(lines: &[String], states: usize, rng: &mut Rng) -> Vec<String> {
    let copy = |line: &String| {
        let (ends, label) = line.split_once(" [")?;
        let ends: Option<Vec<usize>> = ends.split(" -> ").map(|end| end.parse().ok()).collect();
        ends.map(|ends| format!("{} -> {} [{label}", ends[0] + states, ends[1] + states))
    };
    let copies = lines.iter().filter_map(copy).filter(|_| rng.u8(..8) > 0);
    let silent = (0..states).map(|state| format!("{state} -> {} [label=\" | True\"]\n", state + states));
    silent.chain(copies).chain(lines.iter().cloned()).collect()
}

#[test]
fn simulation_and_bisimulation() {
    let (mut holding, mut failing) = (0, 0);
    for seed in 0..1200 {
        let (mut rng, mut sources) = (Rng::with_seed(seed), Sources::default());
        let (mut lines, mut states, features) = transitions(seed, &mut rng);
        if seed >= 600 {
            (lines, states) = (with_silent_twin(&lines, states, &mut rng), 2 * states);
        }
        let first = system(&mut sources, &lines);
        for _ in 0..rng.usize(..3) {
            let position = rng.usize(..states);
            lines[position] = transition(&mut rng, states, features);
        }
        rng.shuffle(&mut lines);
        let second = system(&mut sources, &lines);
        let hidden = Vec::from_iter((rng.u8(..3) == 0).then(|| "b".to_owned()));
        let rules = Comparison { both_ways: rng.bool(), is_weak: rng.bool() || seed >= 600, hidden };
        let fixed = Vec::from_iter((features > 0 && rng.u8(..4) == 0).then(|| ("f0".to_owned(), true)));
        let specification = Variant { family: &second, fixed: &fixed };
        let found =
            Variant::from(&first).refines(specification, &rules, Settings::default(), &Budget::default()).unwrap();
        assert!(found.answer.doubt.is_none() && found.answer.violating.is_empty() == found.strategies.is_empty());
        for number in 0..1 << features {
            let sides = [(&first, number), (&second, number | fixed.len())].map(|(family, number)| {
                Projection::new(family.model(), &values(family.model(), number), &rules.hidden)
            });
            let product = [values(first.model(), number), values(second.model(), number)].concat();
            let holds = sides[0].is_simulated_by(&sides[1], rules.is_weak, rules.both_ways);
            assert_eq!(
                found.space.contains(&found.answer.violating, &product),
                !holds,
                "seed {seed}, product {number}"
            );
            *if holds { &mut holding } else { &mut failing } += 1;
            for strategy in found.strategies.iter().filter(|it| found.space.contains(&it.products, &product)) {
                assert!(!holds, "seed {seed}");
                assert!(rules.is_weak || wins(strategy, 0, [sides[0].start, sides[1].start], &sides), "seed {seed}");
            }
        }
    }
    assert!(holding > 500 && failing > 500);
}
