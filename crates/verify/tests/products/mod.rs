//! Comparing the answer for a family with the plain checker's for one product. Every engine's tests use it.

use fastrand::Rng;
use kindred_formats::promela;
use kindred_model::{Mark, Model, Property, Requirement};
use kindred_products::{FeatureModel, ProductSet, Space};
use kindred_reference::random::Sample;
use kindred_reference::{Fairness, Reference, Run, Verdict};
use kindred_source::{Budget, Sources};
use kindred_verify::{Answer, Doubt, Ending, Settings, Trace};

/// Those of `KINDRED_SEEDS`, or else the first few.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let given = std::env::var("KINDRED_SEEDS").ok();
    let range = given.as_deref().and_then(|range| range.split_once(".."));
    range.map_or(0..usual, |(first, past)| first.parse().unwrap()..past.parse().unwrap())
}

pub fn random_properties(
    sample: &Sample,
    read: &mut promela::Promela,
    sources: &mut Sources,
    rng: &mut Rng,
) -> Vec<Property> {
    use Requirement::*;
    let mut all: Vec<Property> = [Safety, Assertions, NoDeadlock, Progress, NoAcceptCycle]
        .map(|requirement| Property::new(format!("{requirement:?}"), requirement))
        .into();
    all.extend(read.model.properties.clone());
    for _ in 0..4 {
        let may_use_next = rng.u8(..4) == 0;
        let name = sample.formula(rng, may_use_next);
        let file = sources.add("formula", &name);
        all.push(Property::new(name, Ltl(read.parse_ltl(sources, file).unwrap())));
    }
    // The plain checker keeps in its states what the model's own properties read.
    read.model.properties.clone_from(&all);
    rng.shuffle(&mut all);
    all.truncate(if rng.bool() { 1 } else { rng.usize(2..=6) });
    all
}

/// `check` finds that the model, whose features are `A` and `B`, is unsafe for exactly the products with `B`.
pub fn assert_only_b_fails(text: &str, check: impl Fn(&Model, &Space, &[Property]) -> Vec<Answer<ProductSet>>) {
    let (mut sources, features) = (Sources::default(), FeatureModel::free(["A", "B"]));
    let file = sources.add("model.pml", text);
    let model = promela::read(&mut sources, file, &promela::Options::default()).unwrap().model;
    let space = Space::new(&features, &features.feature_vars().collect::<Vec<_>>(), None, &Budget::default()).unwrap();
    let answer = &check(&model, &space, &[Property::new("safety", Requirement::Safety)])[0];
    assert!(answer.violating == space.having(1, true) && answer.doubt.is_none(), "{answer:?}\n{text}");
}

pub fn assert_agrees(
    (model, space): (&Model, &Space),
    (product, reference): (&[bool], &Reference),
    (property, answer): (&Property, &Answer<ProductSet>),
    settings: Settings,
    context: &str,
) {
    let fairness = if settings.fair { Fairness::Weak } else { Fairness::None };
    let (violates, expected) =
        (space.contains(&answer.violating, product), reference.check(&property.requirement, fairness));
    let is_undecided = match &answer.doubt {
        Some(
            Doubt::Fault(_, products)
            | Doubt::Unstarted(products)
            | Doubt::Open(_, products)
            | Doubt::Unfinished(_, products),
        ) => space.contains(products, product),
        Some(Doubt::Limit(limit)) => panic!("{limit}: {context}"),
        // The table is almost empty, so that nothing is missed.
        Some(Doubt::Approximate | Doubt::Declined(_)) => reference.can_fault() || expected == Verdict::Faults,
        None => false,
    };
    let is_temporal = matches!(property.requirement, Requirement::Ltl(_) | Requirement::Never(_));
    if is_temporal && reference.can_fault() {
        // Of a run that ends in a fault, automata differ in how early they see a violation.
        assert!(violates || is_undecided || expected == Verdict::Holds, "a wrong pass: {context}");
    } else {
        assert_eq!(violates, expected == Verdict::Violated, "{context}");
        assert!(!is_undecided || reference.can_fault() || expected == Verdict::Faults, "undecided: {context}");
    }
    for trace in answer.traces.iter().filter(|trace| space.contains(&trace.products, product)) {
        assert!(violates, "{context}");
        assert!(
            is_witness(model, product, &property.requirement, trace, settings),
            "{:?} after {:?}\n{context}",
            trace.ending,
            trace.steps.iter().map(|step| &step.taken.moves).collect::<Vec<_>>()
        );
    }
}

fn is_witness(
    model: &Model,
    product: &[bool],
    requirement: &Requirement,
    trace: &Trace<ProductSet>,
    settings: Settings,
) -> bool {
    // These stop inside a loop, where the plain checker wants to see a state again.
    if trace.steps.iter().any(|step| step.is_endless)
        || matches!(trace.ending, Ending::Problem(problem) if problem.kind == kindred_semantics::ProblemKind::EndlessIndivisible)
    {
        return true;
    }
    let (mut steps, mut loop_start, mut is_open) = (Vec::<Vec<_>>::new(), None, false);
    for (position, step) in trace.steps.iter().enumerate() {
        if trace.ending == Ending::Loop(position) {
            loop_start = Some(steps.len());
        }
        if !std::mem::replace(&mut is_open, !step.taken.ends_step) {
            steps.push(Vec::new());
        }
        let moves = step.taken.moves.iter().map(|it| kindred_reference::Move {
            process: it.process,
            location: it.location,
            edge: it.edge,
        });
        steps.last_mut().unwrap().extend(moves);
    }
    if let Ending::Stutter(_) = trace.ending {
        loop_start = Some(steps.len());
    }
    let run = match Run::replay(model, product, &steps, loop_start) {
        Ok(run) => run,
        // The loop of a reduced search closes only up to the values that cannot matter.
        Err(kindred_reference::NotARun::LoopDoesNotClose) if settings.reduce => return true,
        Err(_) => return false,
    };
    let is_fair = !settings.fair || loop_start.is_none() || run.is_fair();
    match (&trace.ending, requirement) {
        (Ending::Problem(_), _) => run.fails || run.ends_in_fault,
        (Ending::Deadlock(_), _) => run.ends_in_deadlock,
        (Ending::Stutter(_), Requirement::Safety | Requirement::NoDeadlock) => false,
        (_, Requirement::Ltl(formula)) => is_fair && run.violates(formula),
        (_, Requirement::Progress) => is_fair && !run.loop_passes(Mark::Progress),
        (_, Requirement::NoAcceptCycle) => is_fair && run.loop_passes(Mark::Accept),
        (Ending::Loop(_) | Ending::Stutter(_), Requirement::Ctl(formula)) => {
            formula.as_ltl().is_none_or(|formula| run.violates(&formula))
        }
        _ => is_fair,
    }
}
