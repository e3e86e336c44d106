//! One search over a family equals the plain checker on each product, whatever the representation of
//! sets, the threads, the reductions and the code generator. Every trace is a run for the plain checker,
//! and replaying it shows the violation.
//!
//! `KINDRED_SEEDS=0..100000` runs other seeds than the few hundred that run by default.

mod products;

use fastrand::Rng;
use kindred_formats::{FeatureFormat, promela};
use kindred_model::{Model, Property, Requirement};
use kindred_products::{ProductSet, Representation, SetTask, Sets, Space};
use kindred_reference::Reference;
use kindred_reference::random::{Construct, Knobs, Sample, arithmetic, queue};
use kindred_semantics::{Move, Taken};
use kindred_source::{Budget, Sources};
use kindred_verify::{Answer, Audience, Ending, Explored, NativeCode, Script, Settings, Trace, TraceStep, Walked};
use products::{assert_agrees, assert_only_b_fails, random_properties, seeds};

const MOST_STATES: usize = 1500;

struct Check<'a>(&'a Model, &'a [Property], Settings);

impl SetTask for Check<'_> {
    type Output = Vec<Answer<ProductSet>>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let checked = kindred_verify::check(self.0, self.1, sets.clone(), self.2, &Budget::default()).unwrap();
        checked.answers.into_iter().map(|answer| answer.map(|set| sets.export(set))).collect()
    }
}

struct Explore<'a>(&'a Model, Settings);

impl SetTask for Explore<'_> {
    type Output = Explored;

    fn run<S: Sets>(self, sets: S) -> Explored {
        kindred_verify::explore(self.0, sets, self.1, &Budget::default(), None).unwrap()
    }
}

#[derive(Clone, Copy)]
struct Replay<'a>(&'a Model, &'a Requirement, &'a [bool], &'a Trace<ProductSet>);

impl SetTask for Replay<'_> {
    type Output = Walked;

    fn run<S: Sets>(self, sets: S) -> Walked {
        kindred_verify::replay(self.0, sets, &self, self.1, &mut { self }, &Budget::default()).unwrap()
    }
}

impl Script for Replay<'_> {
    fn product(&self) -> &[bool] {
        self.2
    }

    fn moves(&self) -> usize {
        self.3.steps.len()
    }

    fn names(&self, position: usize, moves: &[Move]) -> bool {
        self.3.steps[position].taken.moves == moves
    }

    fn is_endless(&self, position: usize) -> bool {
        self.3.steps[position].is_endless
    }

    fn loop_start(&self) -> Option<usize> {
        if let Ending::Loop(start) = self.3.ending { Some(start) } else { None }
    }
}

impl Audience for Replay<'_> {
    fn start(&mut self, product: &[bool], _: &Taken) {
        assert_eq!(product, self.2);
    }

    fn step(&mut self, _: &TraceStep) -> std::ops::ControlFlow<()> {
        std::ops::ControlFlow::Continue(())
    }
}

fn random_settings(rng: &mut Rng) -> Settings {
    Settings {
        threads: rng.usize(1..=3),
        fair: rng.u8(..4) == 0,
        reduce: rng.u8(..5) != 0,
        approximate: false,
        traces: 2,
        native: if rng.u8(..4) == 0 { NativeCode::AtOnce } else { NativeCode::Never },
        warm_up: 1 << rng.u8(..12),
        ..Settings::default()
    }
}

/// Gives whether the model was small enough to be compared.
fn compare(seed: u64, knobs: &Knobs, approximate: bool) -> bool {
    let (sample, mut rng, mut sources) = (Sample::new(seed, knobs), Rng::with_seed(!seed), Sources::default());
    let (file, tvl) = (sources.add("model.pml", &sample.promela), sources.add("model.tvl", &sample.tvl));
    let mut read = promela::read(&mut sources, file, &promela::Options::default()).unwrap();
    let properties = random_properties(&sample, &mut read, &mut sources, &mut rng);
    let (model, features) = (&read.model, FeatureFormat::Tvl.parse(&mut sources, tvl).unwrap());
    let references = sample.products.iter().map(|product| Reference::explore(model, product, MOST_STATES));
    let Some(references) = references.collect::<Option<Vec<_>>>() else { return false };

    let mentioned: Vec<_> = model.features.iter().map(|feature| features.find(&feature.name).unwrap()).collect();
    let space = Space::new(&features, &mentioned, None, &Budget::default()).unwrap();
    let (settings, representation) = (random_settings(&mut rng), rng.choice(Representation::ALL).unwrap());
    let settings = Settings { approximate, fair: settings.fair && !approximate, ..settings };
    let context = format!("seed {seed}, {settings:?}, {representation:?}\n{}\n{}", sample.tvl, sample.promela);
    let answers = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        space.run_with(representation, Check(model, &properties, settings))
    }));
    let answers =
        answers.unwrap_or_else(|_| panic!("{:?}, {context}", properties.iter().map(|it| &it.name).collect::<Vec<_>>()));

    assert_eq!(answers.len(), properties.len(), "{context}");
    for (property, answer) in properties.iter().zip(&answers) {
        assert_eq!(answer.traces.is_empty(), answer.violating.is_empty(), "{}, {context}", property.name);
        assert!(!approximate || answer.doubt.is_some() || answer.violating == space.all(), "a pass: {context}");
        for trace in &answer.traces {
            let product = space.first_element(&trace.witness).unwrap();
            let walked = space.run_with(representation, Replay(model, &property.requirement, &product, trace));
            assert!(walked.is_violation, "{walked:?} for {trace:?} of {}, {context}", property.name);
        }
        for (product, reference) in sample.products.iter().zip(&references) {
            let context = format!("{} for {product:?}, {context}", property.name);
            assert_agrees((model, &space), (product, reference), (property, answer), settings, &context);
        }
    }
    // The id of a channel that has ended with its process can stay in a state, and the two number those differently.
    if let [reference] = &references[..]
        && !sample.promela.contains("post!own")
        && !model.properties.iter().any(|property| property.name.contains("_last") || sample.promela.contains("_last"))
    {
        let explored = space.run_with(representation, Explore(model, settings));
        assert_eq!(explored.states, reference.states(), "{context}");
    }
    true
}

fn compare_many(knobs: &Knobs, usual: u64) {
    compare_seeds(knobs, usual, false);
}

fn compare_seeds(knobs: &Knobs, usual: u64, approximate: bool) {
    let seeds = seeds(usual);
    let compared =
        kindred_source::with_deep_stack(|| seeds.clone().filter(|&seed| compare(seed, knobs, approximate)).count());
    assert!(compared * 2 >= seeds.count(), "too many models were too large to compare");
}

#[test]
fn families_with_every_construct() {
    compare_many(&Knobs::default(), 300);
}

#[test]
fn families_without_faults() {
    compare_many(&Knobs::default().without(&[Construct::Faults, Construct::Priorities, Construct::Monitor]), 300);
}

#[test]
fn families_that_give_reductions_work() {
    compare_many(&Knobs::for_reductions(), 300);
}

#[test]
fn single_systems() {
    compare_many(&Knobs { features: 0, ..Knobs::default() }, 600);
}

#[test]
fn single_systems_that_give_reductions_work() {
    compare_many(&Knobs { features: 0, ..Knobs::for_reductions() }, 600);
}

#[test]
fn approximate_searches_of_families() {
    compare_seeds(&Knobs::default(), 200, true);
    compare_seeds(&Knobs::for_reductions(), 200, true);
}

#[test]
fn approximate_searches_of_single_systems() {
    compare_seeds(&Knobs { features: 0, ..Knobs::default() }, 300, true);
    compare_seeds(&Knobs { features: 0, ..Knobs::for_reductions() }, 300, true);
}

fn assert_all_compute(generate: fn(u64) -> String, usual: u64) {
    for seed in seeds(usual) {
        for native in [NativeCode::Never, NativeCode::AtOnce] {
            let settings = Settings { native, threads: 1, reduce: seed.is_multiple_of(2), ..Settings::default() };
            assert_only_b_fails(&generate(seed), |model, space, properties| {
                space.run(Check(model, properties, settings))
            });
        }
    }
}

#[test]
fn every_operator_on_every_type() {
    assert_all_compute(arithmetic, 100);
}

#[test]
fn every_use_of_a_long_channel() {
    assert_all_compute(queue, 40);
}

fn assert_reductions_keep_failure(body: &str) {
    let text = format!("typedef features {{ bool A; bool B }}\nfeatures f;\n{body}");
    for reduce in [false, true] {
        let settings = Settings { reduce, ..Settings::default() };
        assert_only_b_fails(&text, |model, space, properties| space.run(Check(model, properties, settings)));
    }
}

#[test]
fn a_step_that_starts_locally_and_ends_shared_is_not_taken_alone() {
    for block in ["atomic", "d_step"] {
        for shared in ["x = l", "l++; x = l", "if :: l > 0 -> x = l :: else fi", "c!l"] {
            let writer = format!("active proctype p() {{ byte l; {block} {{ l++; {shared} }}; l = x }}");
            let reader = "active proctype q() { assert(x + len(c) > 0 || !f.B) }";
            for [first, second] in [[&writer[..], reader], [reader, &writer]] {
                assert_reductions_keep_failure(&format!("byte x; chan c = [1] of {{ byte }};\n{first}\n{second}"));
            }
        }
    }
}

#[test]
fn what_decides_whether_an_unread_value_faults_is_kept() {
    for faulting in ["a[i]", "a[2]", "1 / (i - 2)", "1 % (i - 2)", "-a[i]", "a[i] + 1"] {
        for guarded in ["g && #", "!g || #", "(g -> # : 0)", "(!g -> 0 : #)"] {
            let value = guarded.replace('#', faulting);
            assert_reductions_keep_failure(&format!(
                "byte a[2], i, g, unread; init {{ i = 2; g = f.B; unread = ({value}) }}"
            ));
        }
    }
}
