//! Attributes, sub-features and clones in fPromela and `.kin`, on every engine.

mod program;

use fastrand::Rng;
use kindred::{Requirement, Sources};
use kindred_formats::promela;
use kindred_reference::{Fairness, Reference, Verdict};
use program::Desk;

const TVL: &str = "root Line group allOf {
    opt Buffer { int size in [1..3]; enum mode in { slow, fast, odd }; }, opt Retry, Probe [0..2] group allOf { opt Hot }
}";
const DECLARATIONS: &str = "mtype = { slow, fast, odd };
    typedef tBuffer { bool is_in; byte size; mtype mode }; typedef tProbe { bool is_in; bool Hot };
    typedef features { tBuffer Buffer; bool Retry; tProbe Probe[2] }; features f;\n";
const STATION: [(&str, &str); 3] = [
    ("station.tvl", include_str!("../../../examples/station.tvl")),
    ("station.pml", include_str!("../../../examples/station.pml")),
    ("station.kin", include_str!("../../../examples/station.kin")),
];

/// The size and the mode of the buffer, whether it retries, and for each probe whether it is hot.
type Product = (Option<(u8, &'static str)>, bool, &'static [bool]);

fn products() -> Vec<Product> {
    let buffers = (1..=3).flat_map(|size| ["slow", "fast", "odd"].map(|mode| Some((size, mode)))).chain([None]);
    let probes: [&[bool]; 7] = [&[], &[false], &[true], &[false, false], &[false, true], &[true, false], &[true, true]];
    buffers
        .flat_map(|buffer| [false, true].map(|retry| probes.map(|probes| (buffer, retry, probes))))
        .flatten()
        .collect()
}

/// Plain Promela, with a proctype for each probe that is present.
fn substituted([probe, main]: &[String; 2], (buffer, retry, probes): Product) -> String {
    let clone = |(id, hot): (usize, &bool)| {
        format!("active proctype probe{id}() {{ {} }}\n", probe.replace("this.Hot", &hot.to_string()))
    };
    let text = probes.iter().enumerate().map(clone).collect::<String>() + main;
    let values = [
        ("f.Buffer.size", buffer.map_or(0, |it| it.0).to_string()),
        ("f.Buffer.mode", buffer.map_or("0", |it| it.1).to_owned()),
        ("f.Buffer", buffer.is_some().to_string()),
        ("f.Retry", retry.to_string()),
        ("card(f.Probe)", probes.len().to_string()),
        ("f.Probe[1].Hot", (probes.get(1) == Some(&true)).to_string()),
        ("f.Probe", (!probes.is_empty()).to_string()),
    ];
    values.iter().fold(format!("mtype = {{ slow, fast, odd }}; byte x;\n{text}"), |text, it| text.replace(it.0, &it.1))
}

fn body(rng: &mut Rng, is_clone: bool) -> String {
    let tests = ["f.Buffer.size >= 2", "f.Buffer.mode == fast", "f.Buffer.mode != slow", "f.Buffer", "!f.Retry"];
    let tests = [&tests[..], &["card(f.Probe) == 1", "f.Probe[1].Hot", "f.Probe", "this.Hot", "!this.Hot"]].concat();
    let statement = |_| {
        let test = tests[rng.usize(..tests.len() - if is_clone { 0 } else { 2 })];
        let number = ["f.Buffer.size", "card(f.Probe)", "1", "2"][rng.usize(..4)];
        match rng.u8(..6) {
            0 | 1 => format!("if :: {test} -> x = (x + {number}) % 4 :: else -> skip fi"),
            2 => format!("x = (x + {number}) % 4"),
            3 => format!("assert(x != {number} || {test})"),
            4 => format!("(x != {number} || {test})"),
            _ => format!("if :: x < {number} -> x++ :: else -> skip fi"),
        }
    };
    (0..2).map(statement).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_engine_agrees_with_each_product_written_out() {
    let products = products();
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let texts = [body(rng, true), format!("active proctype main() {{ {} }}", body(rng, false))];
        let model =
            format!("{DECLARATIONS}byte x;\nactive [card(f.Probe)] proctype probe() {{ {} }}\n{}", texts[0], texts[1]);
        let violates = |&product: &Product| {
            let mut sources = Sources::default();
            let file = sources.add("product.pml", &substituted(&texts, product));
            let plain = promela::read(&mut sources, file, &promela::Options::default()).unwrap().model;
            Reference::explore(&plain, &[], 10_000).unwrap().check(&Requirement::Safety, Fairness::None)
                == Verdict::Violated
        };
        let violating: Vec<Product> = products.iter().copied().filter(violates).collect();
        let desk = Desk::with(&[("m.pml", &model), ("m.tvl", TVL)]);
        let check = |engine| desk.json(&format!("check m.pml --engine {engine}"), (!violating.is_empty()).into());
        let [explicit, symbolic, cegar] =
            ["explicit", "symbolic", "cegar"].map(|it| check(it)["results"][0]["violating"].take());
        assert!(explicit == symbolic && explicit == cegar, "{model}");
        assert_eq!(explicit["count"], violating.len().to_string(), "{model}");

        // The expression, read back, names exactly these products.
        let spelled = |&(buffer, retry, probes): &Product| {
            let literal = |has: bool, name: String| format!("{}\"{name}\"", if has { "" } else { "!" });
            let buffer = buffer
                .map_or("!Buffer".into(), |(size, mode)| format!("Buffer.size == {size} && Buffer.mode == {mode}"));
            let clones = (0..2).map(|at| literal(at < probes.len(), format!("Probe[{}]", at + 1)));
            let hot = probes.iter().zip(1..).map(|(&hot, at)| literal(hot, format!("Probe[{at}].Hot")));
            format!(
                "({})",
                Vec::from_iter(clones.chain(hot).chain([buffer, literal(retry, "Retry".into())])).join(" && ")
            )
        };
        let listed = Vec::from_iter(violating.iter().map(spelled).chain(["false".into()])).join(" || ");
        desk.put("differing", &format!("!(({listed}) <-> ({}))", explicit["expression"].as_str().unwrap()));
        assert_eq!(
            desk.json("features count m.tvl --products @differing", 0)["products"],
            "0",
            "{explicit} of {model}"
        );
    }
}

#[test]
fn answers_speak_of_attributes() {
    for (failing, expression) in [
        ("f.Buffer.size >= 3 && !f.Retry", "Buffer.size == 3 && !Retry"),
        ("f.Buffer.size >= 2 && !f.Retry", "Buffer.size >= 2 && !Retry"),
        ("f.Buffer.size == 1", "Buffer && Buffer.size == 1"),
        ("f.Buffer.mode == fast", "Buffer.mode == fast"),
        ("f.Buffer && f.Buffer.mode != odd", "Buffer && Buffer.mode != odd"),
        ("card(f.Probe) == 2", "\"Probe[2]\""),
    ] {
        let desk = Desk::with(&[("m.pml", &format!("{DECLARATIONS}init {{ assert(!({failing})) }}")), ("m.tvl", TVL)]);
        assert_eq!(desk.json("check m.pml", 1)["results"][0]["violating"]["expression"], expression);
    }
}

#[test]
fn both_languages_give_one_answer_and_their_traces_replay() {
    let desk = Desk::with(&STATION);
    let answers = ["pml", "kin"].map(|language| {
        let mut answer =
            desk.json(&format!("check station.{language} --property lossless --save-traces {language}"), 1);
        desk.run(&format!("replay station.{language} {language}/lossless.1.json"), 1).says("Buffer.policy == drop");
        answer["results"][0]["violating"]["count"].take()
    });
    // Of the 14 choices of probes, 13, 11, 8 and 4 send more than a buffer of 1, 2, 3 and 4 holds.
    assert_eq!(answers, ["36", "36"]);
    for engine in ["explicit", "symbolic", "cegar"] {
        desk.run(&format!("check station.kin --deadlock --assertions --property roomy --engine {engine}"), 0);
    }
}

#[test]
fn an_absent_clone_is_at_no_label_and_waits_for_nothing() {
    let violating = |file: &str, text: &str, options: &str| {
        let desk = Desk::with(&[(file, text), ("m.tvl", TVL)]);
        desk.json(&format!("check {file} {options}"), 1)["results"][0]["violating"]["expression"].take()
    };
    let clones = format!("{DECLARATIONS}byte x;\nactive [card(f.Probe)] proctype p()");
    let text = format!("{clones} {{ cs: x++ }} ltl enters {{ <> p[1]@cs }}");
    assert_eq!(violating("m.pml", &text, "--property enters"), "!\"Probe[2]\"");
    assert_eq!(violating("m.pml", &format!("{clones} provided (x == 1) {{ x++ }}"), "--deadlock"), "\"Probe[1]\"");
    let text = "features \"m.tvl\"\nmachine M[card(Probe)] { final state S {} }\nproperty enters: eventually M[1].S";
    assert_eq!(violating("m.kin", text, "--property enters"), "!\"Probe[2]\"");
}

#[test]
fn what_could_see_an_absent_clone_is_refused() {
    let clones = "active [card(f.Probe)] proctype p()";
    for (text, options) in [
        (format!("{clones} {{ progress: x++ }}"), "--non-progress"),
        (format!("{clones} {{ x++ }}"), "--ctl 'EX (x == 0)'"),
        (format!("{clones} {{ x++ }}"), "--ltl 'X (x == 0)'"),
        (format!("{clones} {{ assert(_nr_pr > 1) }}"), "--safety"),
        (format!("proctype q() {{ assert(p[1]@cs) }} {clones} {{ cs: x++ }}"), "--safety"),
    ] {
        let desk = Desk::with(&[("m.pml", &format!("{DECLARATIONS}byte x;\n{text}")), ("m.tvl", TVL)]);
        desk.run(&format!("check m.pml {options}"), 2).says("clone");
    }
}

#[test]
fn so_is_a_query_that_counts_steps_and_the_others_ignore_absent_clones() {
    let model = |copies: &str| {
        format!(
            r#"features "m.tvl"  cost waiting = 1  cost work  var done: bool
            machine M[{copies}] {{ state S {{ step costs work(2) weight 1 {{ done = true }} -> T weight 3 -> T }} final state T }}"#
        )
    };
    let tvl = "root Root group allOf { Probe [1..2] }";
    let desk = Desk::with(&[("m.kin", &model("card(Probe)")), ("one.kin", &model("1")), ("m.tvl", tvl)]);
    for query in [
        "P>=0.25 [ F<=1 done ]",
        "Pmin=? [ X done ]",
        "Tmax=? [ F done ]",
        r#"R{"waiting"}max=? [ F done ]"#,
        r#"R{"work"}min=? [ C<=1 ]"#,
        "filter(count, done)",
    ] {
        desk.run(&format!("check m.kin --query '{query}'"), 2).says("absent clone");
    }
    for query in ["Pmin=? [ F done ]", r#"R{"work"}max=? [ F M[0].T ]"#, r#"Pmax=? [ F{"work"}<=2 done ]"#] {
        let [family, alone] = ["m.kin", "one.kin"].map(|file| {
            let answer = desk.json(&format!(r#"check {file} --exact --products '!"Probe[2]"' --query '{query}'"#), 0);
            answer["results"][0]["values"][0]["exact"].as_str().unwrap().to_owned()
        });
        assert_eq!(family, alone, "{query}");
    }
}

#[test]
fn so_is_a_strong_comparison_and_a_replay() {
    let text = "features \"m.tvl\" output ping machine M[card(Probe)] { final state S { emit ping } }";
    let desk = Desk::with(&[("m.kin", text), ("m.tvl", TVL)]);
    desk.run("refines m.kin m.kin", 2).says("clone");
    desk.run("refines m.kin m.kin --weak", 0);
    let text = "active [card(f.Probe)] proctype p() { assert(_nr_pr > 0) }";
    desk.put("m.pml", &format!("{DECLARATIONS}{text}"));
    desk.run("simulate m.pml -o run.json", 0);
    desk.run("replay m.pml run.json", 2).says("clone");
}

#[test]
fn a_scope_can_guard_a_division() {
    let text = "features \"m.tvl\"\nmachine M { final state S {} }
        property small for Buffer.size != 0 && 6 / Buffer.size > 2: always Buffer.size <= 2";
    Desk::with(&[("m.kin", text), ("m.tvl", TVL)]).run("check m.kin --property small", 0);
}

#[test]
fn mistakes_are_explained() {
    for (text, message) in [
        ("init { f.Buffer.sise > 1 }", "has no field `sise`"),
        ("init { f.Probe[2].Hot }", "this names no clone"),
        ("byte i; init { f.Probe[i].Hot }", "this names no clone"),
        ("init { card(f.Buffer) > 0 }", "`Buffer` has no clones"),
        ("init { f.Retry.size > 0 }", "has no fields or clones"),
        ("init { f.Buffer.size = 2 }", "a feature cannot be assigned"),
        ("active [card(f.Probe)] proctype p() { skip } init { run p() }", "one process for each clone"),
    ] {
        let desk = Desk::with(&[("m.pml", &format!("{DECLARATIONS}{text}")), ("m.tvl", TVL)]);
        desk.run("check m.pml", 2).says(message);
    }
    let model = format!("{DECLARATIONS}init {{ f.Probe.Hot || f.Buffer.size > 0 || true }}");
    Desk::with(&[("m.pml", &model)]).run("check m.pml", 2).says("needs a feature model");
    let desk = Desk::with(&[("m.pml", &model), ("m.tvl", &TVL.replace("[0..2]", "[0..3]"))]);
    desk.run("check m.pml", 2).says("2 clones here and 3 in the feature model");
    desk.put("m.tvl", TVL);
    desk.run("convert m.pml -o plain.pml", 2).says("cannot be written as plain Promela");
    for (condition, message) in [("Buffer.sise > 1", "no sub-feature or attribute"), ("Probe[2]", "out of range")] {
        desk.put("m.kin", &format!("features \"m.tvl\" machine M {{ final state S {{ when {condition} }} }}"));
        desk.run("check m.kin", 2).says(message);
    }
}

#[test]
fn an_absent_clone_has_no_first_values_that_could_fault() {
    let promela = "active [card(f.Probe)] proctype p() { byte share = 6 / card(f.Probe); assert(share >= 3) }";
    let kin = "features \"m.tvl\" machine M[card(Probe)] { var share: 3..6 = 6 / card(Probe)\n final state S {} }";
    let desk = Desk::with(&[("m.pml", &format!("{DECLARATIONS}{promela}")), ("m.kin", kin), ("m.tvl", TVL)]);
    desk.run("check m.pml", 0);
    desk.run("check m.kin", 0);
    desk.put("m.kin", &kin.replace("6 / card(Probe)", "self + 3"));
    desk.run("check m.kin --ltl '[] (M[1].share == 4)'", 0);
    desk.put("m.pml", &format!("{DECLARATIONS}{}", promela.replace("card(f.Probe);", "(2 - card(f.Probe));")));
    assert_eq!(desk.json("check m.pml", 1)["results"][0]["violating"]["expression"], "\"Probe[2]\"");
}
