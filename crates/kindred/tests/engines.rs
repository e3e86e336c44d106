//! `--engine`, and the move to the symbolic engine, through the program.

mod program;

use program::Desk;
use serde_json::json;

/// 8^14 states. With `A`, the assertion fails only when all counters are at their end.
fn counters() -> Desk {
    let all = (0..14).map(|at| format!("x[{at}] == 7")).collect::<Vec<_>>().join(" && ");
    let model = format!(
        "typedef features {{ bool A }}; features f; byte x[14];
        active [14] proctype count() {{ do :: x[_pid] = (x[_pid] + 1) % 8 od }}
        active proctype watch() {{ do :: assert(!(f.A && {all})) od }}"
    );
    Desk::with(&[("m.pml", &model)])
}

#[test]
fn the_symbolic_engine_takes_over_and_says_so() {
    let desk = counters();
    for threads in [1, 2] {
        let check = format!("check m.pml --memory-limit 60MB --threads {threads}");
        let result = &desk.json(&check, 1)["results"][0];
        assert_eq!((&result["violating"]["expression"], &result["undecided"]["count"]), (&json!("A"), &json!("0")));
        assert_eq!(
            result["engine"],
            json!({"name": "symbolic", "took_over": true, "states": (1u64 << 42).to_string()})
        );
    }
    desk.run("check m.pml --memory-limit 60MB --products !A", 0).says("the symbolic engine took over");
    desk.run("check m.pml --memory-limit 60MB --products !A --engine explicit", 3).says("memory limit");
}

#[test]
fn refinement_names_what_it_needed() {
    let model = "bit lock; byte inside, noise;
        active [2] proctype p() { do :: atomic { !lock -> lock = 1 }; inside = 1; assert(lock); inside = 0; lock = 0 od }
        active proctype q() { do :: noise < 200 -> noise++ :: noise > 0 -> noise-- od }";
    let engine =
        &Desk::with(&[("m.pml", model)]).json("check m.pml --assertions --engine cegar", 0)["results"][0]["engine"];
    let mut visible: Vec<String> = serde_json::from_value(engine["visible_variables"].clone()).unwrap();
    visible.sort();
    assert_eq!(visible, ["lock", "the location of p[0]", "the location of p[1]"]);
    assert!(engine["rounds"].as_u64() > Some(1));
}

#[test]
fn a_limit_is_never_a_pass() {
    let desk = Desk::with(&[("m.pml", "int x; init { do :: x++; assert(x != -1) od }")]);
    for engine in ["symbolic", "cegar"] {
        for limit in ["--time-limit 0.2", "--memory-limit 10MB"] {
            desk.run(&format!("check m.pml --engine {engine} {limit}"), 3).says("limit was reached");
        }
    }
}

#[test]
fn what_an_engine_cannot_decide_is_refused() {
    let desk = Desk::with(&[("c.pml", "clock c; init { skip }")]);
    desk.run("check vending.pml --engine cegar --ctl 'EF f.Tea'", 2).says("use --engine symbolic");
    desk.run("check vending.pml --engine symbolic --fair --ltl '<> f.Tea'", 2).says("under fairness");
    desk.run("check vending.pml --engine symbolic --approximate", 2).says("is exact");
    desk.run("check c.pml --engine symbolic", 2).says("cannot follow clocks");
}

#[test]
fn many_end_labels_are_told_from_the_places_between() {
    let label = |at| if at % 2 == 0 { format!("end{at}: ") } else { String::new() };
    let waits = String::from_iter((0..40).map(|at| format!("{}stop != {at}; ", label(at))));
    let desk = Desk::with(&[("m.pml", &format!("byte stop = AT; active proctype p() {{ {waits} }}"))]);
    for (at, engine) in [0, 1, 20, 21, 38, 39].into_iter().flat_map(|at| [(at, "explicit"), (at, "symbolic")]) {
        desk.run(&format!("check m.pml -D AT={at} --engine {engine}"), at % 2);
    }
}

/// A step's target, the feature that it needs, and the one that it must lack.
type Guarded = (usize, Option<[usize; 2]>);

fn reached(steps: &[[Guarded; 2]], product: usize, start: usize) -> Vec<bool> {
    let (mut seen, mut waiting) = (vec![false; steps.len()], vec![start]);
    while let Some(state) = waiting.pop() {
        if !std::mem::replace(&mut seen[state], true) {
            let has = |step: &&Guarded| step.1.is_none_or(|[on, off]| product >> on & 1 > product >> off & 1);
            waiting.extend(steps[state].iter().filter(has).map(|step| step.0));
        }
    }
    seen
}

/// Both engines change their order of work for a long machine with more products than fit in bits.
#[test]
fn a_long_ring_with_tangled_guards_agrees_with_each_product() {
    const STATES: usize = 90;
    const FEATURES: usize = 9;
    for seed in 0..4 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let steps = Vec::from_iter((0..STATES).map(|at| {
            let [first, second] = [(); 2].map(|()| [at % FEATURES, rng.usize(..FEATURES)]);
            [((at + 1) % STATES, (rng.u8(..20) == 0).then_some(first)), (rng.usize(..STATES), Some(second))]
        }));
        let mut text = "digraph M { S0 [initial=True];\n".to_owned();
        for (source, (target, guard)) in steps.iter().enumerate().flat_map(|(at, own)| own.map(|step| (at, step))) {
            let guard = guard.map_or("True".into(), |[on, off]| format!("F{on} and not F{off}"));
            text += &format!("S{source} -> S{target} [label=\"a | {guard}\"];\n");
        }
        let (desk, mut violating) = (Desk::with(&[("m.dot", &(text + "}"))]), [0; 2]);
        for product in 0..1 << FEATURES {
            let seen = reached(&steps, product, 0);
            violating[0] += usize::from(seen[STATES - 1]);
            violating[1] += usize::from((0..STATES).any(|at| seen[at] && !reached(&steps, product, at)[0]));
        }
        for (property, count) in [r#"--ltl '[] !at("S89")'"#, r#"--ctl 'AG EF at("S0")'"#].iter().zip(violating) {
            for engine in ["explicit", "symbolic"] {
                let answer = desk.json(&format!("check m.dot {property} --engine {engine}"), (count > 0).into());
                assert_eq!(answer["results"][0]["violating"]["count"], count.to_string(), "{seed} {property} {engine}");
            }
        }
    }
}
