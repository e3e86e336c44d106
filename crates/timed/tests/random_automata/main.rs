//! The zone engine against a search in whole units of time, product by product.
//!
//! For closed automata the two agree on all that can be reached. For the others, whatever the plain search finds
//! must be found. In both, each run that the engine claims must come with a trace, which it has replayed exactly.

mod network;
mod ticks;

use fastrand::Rng;
use kindred_formats::uppaal;
use kindred_model::{Ctl, Property, Requirement};
use kindred_products::{FeatureModel, Representation, Space};
use kindred_source::{Budget, Sources};
use kindred_timed::{Check, Explore};
use kindred_verify::{Doubt, Ending, NativeCode, Settings};

use network::{FEATURES, Network, Test, conjunction};
use ticks::{FAR, Ticks};

const PRODUCTS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];
/// A step between two whole units, and a loop whose last step must be delayed.
const RARE_SEEDS: [u64; 2] = [854, 1865];

fn compare(seed: u64) -> [usize; 2] {
    let mut rng = Rng::with_seed(seed);
    let network = Network::random(&mut rng);
    let mut place = || Test::At(rng.usize(..network.processes.len()), rng.usize(..2), rng.u8(..4) > 0);
    let (here, there) = ([place()], [place()]);
    let timed = [here[0], network.clock_test(&mut rng, &["<=", ">=", "==", "<", ">"])];
    let late = [there[0], network.clock_test(&mut rng, &["<=", ">=", "=="])];
    let [p, q, timed_p, timed_q] = [&here[..], &there, &timed, &late].map(conjunction);
    let queries = [
        format!("A[] !({p} && {q})"),
        format!("A[] !({timed_p})"),
        "A[] !deadlock".to_owned(),
        format!("A<> {q}"),
        format!("{p} --> {q}"),
        format!("{timed_p} --> {timed_q}"),
        format!("sup{{{p}}}: x0"),
        format!("inf{{{p}}}: x1"),
        format!("E<> {timed_p}"),
        format!("E[] !({q})"),
    ];

    let (mut sources, features, text) = (Sources::default(), FeatureModel::free(FEATURES), network.text());
    let file = sources.add("random.xml", &text);
    let mut automata = uppaal::read(&sources, file, Some(&features), &[]).unwrap();
    let mut property = |query: &String| {
        let file = sources.add("query", query);
        automata.query(&sources, file).unwrap()
    };
    let mut properties: Vec<Property> = queries.iter().map(&mut property).collect();
    // One query is asked again in another form, as languages other than UPPAAL's can.
    let (again, is_negated) = ([0, 1, 3, 8, 9][rng.usize(..5)], rng.bool());
    let Requirement::Ctl(formula) = properties[again].requirement.clone() else { panic!("{}", queries[again]) };
    let not = |formula| Ctl::Not(Box::new(formula));
    let form = match formula.as_ltl() {
        _ if is_negated => Requirement::Ctl(not(formula)),
        Some(linear) if rng.bool() => Requirement::Ltl(linear),
        _ => Requirement::Ctl(not(not(formula))),
    };
    properties.push(Property::new("again", form));
    let space = Space::new(&features, &features.feature_vars().collect::<Vec<_>>(), None, &Budget::default()).unwrap();
    let native = if seed.is_multiple_of(40) { NativeCode::AtOnce } else { NativeCode::Never };
    let settings = Settings {
        threads: 1 + usize::from(seed.is_multiple_of(5)),
        warm_up: 2,
        traces: 4,
        native,
        ..Settings::default()
    };
    let representation = Representation::ALL[1 + seed as usize % 3];
    let (model, budget) = (automata.model(), &Budget::default());
    let answers = space.run_with(representation, Check { model, properties: &properties, settings, budget }).unwrap();
    let discrete_states = Explore { model, settings, budget }.on(&space).unwrap().discrete_states;

    let (mut counts, mut all_states) = ([0; 2], indexmap::IndexSet::new());
    for product in PRODUCTS {
        let ticks = Ticks::new(&network, product);
        if ticks.states.is_empty() {
            for answer in &answers {
                let is_in_doubt = matches!(&answer.doubt, Some(Doubt::Unstarted(it)) if space.contains(it, &product));
                assert!(is_in_doubt && !space.contains(&answer.violating, &product), "seed {seed}\n{text}");
            }
            continue;
        }
        all_states.extend(ticks.discrete_states());
        let states = || ticks.states.iter().enumerate();
        let has = |tests: &[Test]| states().any(|(_, state)| ticks.holds(state, tests));
        let escapes = |from: Option<&[Test]>, goal: &[Test], may_end| {
            let alive = ticks.avoiding(goal, may_end);
            states().any(|(index, state)| alive[index] && from.map_or(index == 0, |from| ticks.holds(state, from)))
        };
        // What the plain search finds, and what it would have to find for a run that does not end in a deadlock.
        let expected = [
            (has(&[here[0], there[0]]), None),
            (has(&timed), None),
            (states().any(|(index, _)| ticks.is_deadlock(index)), Some(true)),
            (escapes(None, &there, true), Some(escapes(None, &there, false))),
            (escapes(Some(&here), &there, true), Some(escapes(Some(&here), &there, false))),
            (escapes(Some(&timed), &late, true), Some(true)),
        ];
        for (((is_found, is_endless), answer), query) in expected.into_iter().zip(&answers).zip(&queries) {
            let context = format!("seed {seed}, {product:?}, {query}\n{text}");
            let is_violated = space.contains(&answer.violating, &product);
            let trace = answer.traces.iter().find(|trace| space.contains(&trace.products, &product));
            let is_decided = |doubt: &_| matches!(doubt, Doubt::Unstarted(it) if !space.contains(it, &product));
            assert!(answer.doubt.as_ref().is_none_or(is_decided), "{:?} {context}", answer.doubt);
            assert!(is_violated || !is_found, "missed: {context}");
            assert_eq!(trace.is_some(), is_violated, "trace: {context}");
            match (is_endless, trace) {
                _ if !network.is_closed => {}
                (None, _) => assert_eq!(is_violated, is_found, "{context}"),
                (Some(is_endless), Some(trace)) => {
                    assert!(is_endless || matches!(trace.ending, Ending::Stutter(_)), "{context}")
                }
                _ => {}
            }
            counts[usize::from(is_violated)] += 1;
        }
        let violates = |query: usize| space.contains(&answers[query].violating, &product);
        assert!(violates(8) != violates(1) && violates(9) != violates(3), "seed {seed}, {product:?}\n{text}");
        assert_eq!(violates(10), violates(again) != is_negated, "seed {seed}, {product:?}, {again}\n{text}");

        let values = |clock: usize| states().filter(|it| ticks.holds(it.1, &here)).map(move |it| it.1.clocks[clock]);
        for (answer, expected) in
            answers[6..].iter().zip([values(0).max(), values(1).min()]).filter(|_| network.is_closed)
        {
            let context = format!("seed {seed}, {product:?}, {p}: {answer:?}\n{text}");
            let mut found = answer.values.iter().flatten().filter(|it| space.contains(&it.products, &product));
            let value = found.next().unwrap_or_else(|| panic!("undecided: {context}"));
            let value = value.value.map(|value| value.min(FAR.into()) as i32);
            assert!(found.next().is_none() && value == expected.map(|value| value.min(FAR)), "{expected:?} {context}");
        }
    }
    assert!(!network.is_closed || discrete_states == Some(all_states.len() as u64), "seed {seed}\n{text}");
    counts
}

/// `KINDRED_SEEDS=100000` tries more.
#[test]
fn zones_agree_with_whole_units_of_time() {
    let seeds = std::env::var("KINDRED_SEEDS").map_or(600, |seeds| seeds.parse().unwrap());
    let [held, violated] = (0..seeds).chain(RARE_SEEDS).map(compare).fold([0; 2], |[a, b], [c, d]| [a + c, b + d]);
    assert!(held > violated / 4 && violated > held / 4, "{held} held and {violated} were violated");
}

/// A variable gets only the bits that it needs, so a bound that outlived its guard would cut values short.
#[test]
fn a_guard_bounds_a_variable_only_until_it_is_written() {
    for (guard, updates, expected) in [
        ("n < 1", "n = n + 5, m = n", 5),
        ("n == 0", "n = n - 3, n = n * 3, m = n", -9),
        ("n <= 0 && m <= 0", "m = 20, n = m, m = m + n", 40),
        ("!(n > 0)", "x = 0, n = 7, m = n + 1", 8),
    ] {
        let text = format!(
            "<nta><declaration>int n, m; clock x;</declaration><template><name>P</name>\
             <location id=\"0\"/><location id=\"1\"/><init ref=\"0\"/><transition><source ref=\"0\"/><target ref=\"1\"/>\
             <label kind=\"guard\"><![CDATA[{guard}]]></label><label kind=\"assignment\">{updates}</label>\
             </transition></template><system>system P;</system></nta>"
        );
        let (mut sources, features, budget) = (Sources::default(), FeatureModel::free(FEATURES), &Budget::default());
        let (file, query) = (sources.add("edge.xml", &text), sources.add("query", &format!("A[] m != {expected}")));
        let mut automata = uppaal::read(&sources, file, None, &[]).unwrap();
        let properties = &[automata.query(&sources, query).unwrap()];
        let space = Space::new(&features, &[], None, budget).unwrap();
        let answers = space.run(Check { model: automata.model(), properties, settings: Settings::default(), budget });
        assert_eq!(answers.unwrap()[0].violating, space.all(), "{guard}: {updates}");
    }
}
