//! Explicit transition systems, CTL, `lint` and `refines`, through the program.

mod program;

use program::Desk;
use serde_json::{Value, json};

fn desk(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with(files);
    desk.put("t.dot", include_str!("../../../examples/turnstile.dot"));
    desk.put("rules.fts", include_str!("../../../examples/turnstile-rules.fts"));
    desk
}

fn violating(answer: &Value) -> Vec<&str> {
    answer["results"].as_array().unwrap().iter().map(|it| it["violating"]["expression"].as_str().unwrap()).collect()
}

fn texts<'a>(answer: &'a Value, kind: &str) -> Vec<&'a str> {
    answer[kind].as_array().unwrap().iter().map(|finding| finding["text"].as_str().unwrap()).collect()
}

#[test]
fn vibes_files_of_every_shape_are_read() {
    let text = r#"<!-- first --><v:ts xmlns:v="urn:v"><v:state id="a &amp; b">
        <v:transition action="go" fexpression="A || B &amp;&amp; C" target="end"/><v:transition action="NO_ACTION" target="s"/>
        </v:state><v:start> s </v:start><v:state id="s"><v:transition fexpression="D" target="a &amp; b"/>
        <v:transition action="epsilon" fexpression="!D" target="a &amp; b"/></v:state></v:ts>"#;
    let desk = desk(&[("m.xml", text)]);
    desk.run("explore m.xml", 0).says("3 states, 3 transitions").says("group to the left");
    let answer = desk.json(r#"check m.xml --ctl 'AX (at("a & b") && can("go"))'"#, 1);
    assert_eq!((&answer["products"], &answer["results"][0]["violating"]["count"]), (&json!("16"), &json!("10")));
    desk.run("check m.xml --deadlock", 1).says("s --> a & b").says("a & b --go--> end");
}

#[test]
fn the_dot_that_vibes_exports_is_read() {
    let text = "digraph G { s0[ label = \"Init\", color=green ]; s1 [label=\"Zoë\"]; s0 -> s1 [ label=\" GET /a/(A && !B) \" ]; }";
    let answer =
        desk(&[("m.dot", text)]).json(r#"check m.dot --ctl 'can("GET /a") <-> EF at("Zoë")' --ctl 'AF at("Zoë")'"#, 1);
    assert_eq!(violating(&answer), ["false", "!A || B"]);
}

#[test]
fn bad_systems_are_refused_with_their_place() {
    let fts = |body: &str| format!("<fts><start>s</start>\n<state id=\"s\">{body}</state></fts>");
    let dot = |body: &str| format!("digraph {{ s [initial=True]\n{body} }}");
    let deep = format!("s -> s [label=\"a | {}f{}\"]", "(".repeat(5000), ")".repeat(5000));
    for (name, text, message) in [
        ("m.fts", fts("<transition action=\"a\"/>"), "no `target`"),
        ("m.fts", fts("<transition target=\"s\" fexpresion=\"A\"/>"), "did you mean `fexpression`"),
        ("m.fts", fts("<transition target=\"s\" fexpression=\"A and B\"/>"), "expected an operator"),
        ("m.fts", "<fts>\n<start>z</start><state id=\"s\"/></fts>".into(), "no state `z`"),
        ("m.dot", dot("t [initial=True]"), "two start states"),
        ("m.dot", dot("s -> s [label=\"a | f => g => h\"]"), "does not chain"),
        ("m.dot", dot("s -> s [label=\"a | f || g\"]"), "write `or`"),
        ("m.dot", dot("s -> [label=\"a\"]"), "expected a name"),
        ("m.dot", dot("s:n -> s:left:w [label=<a>]"), "no HTML labels"),
        ("m.dot", dot(&deep), "1000 levels"),
    ] {
        desk(&[(name, &text)]).run(&format!("explore {name}"), 2).says(message).says(&format!("{name}:2"));
    }
}

#[test]
fn ctl_has_counterexamples_and_witnesses() {
    let desk = desk(&[]);
    let answer = desk.json(
        r#"check t.dot --ctl 'AG EF at("Locked")' --ctl 'EF at("Open")' --ctl 'E[!Free && true U can("pass")]'"#,
        1,
    );
    assert_eq!(violating(&answer), ["!Card && Alarm", "!Coin && !Card", "false"]);
    assert_eq!(answer["results"][0]["traces"][0]["steps"][0]["moves"][0]["action"], "push");
    assert_eq!(answer["results"][1]["witnesses"][0]["ending"]["kind"], "satisfied");
    desk.run(r#"check t.dot --ctl 'EF at("open")'"#, 2).says("did you mean `Open`");
    desk.run("check t.dot --ctl 'AG F deadlock'", 2).says("path quantifier");
    desk.run("check t.dot --ltl 'AG deadlock'", 2).says("path quantifier");
}

#[test]
fn ctl_on_promela_is_fair_or_refused_and_never_passes_early() {
    let text = "byte x; bool A; active proctype p() { do :: skip od } active proctype q() { x = 1 }";
    let huge = "int x; active proctype p() { do :: x++ od }";
    let fault = "byte x, a[2]; active proctype p() { do :: x++; a[x] = 1 od }";
    let desk = desk(&[("m.pml", text), ("huge.pml", huge), ("fault.pml", fault)]);
    desk.run("check m.pml --ctl 'AF x == 1'", 1);
    desk.run("check m.pml --fair --ctl 'AF x == 1' --ctl 'AG EF (x + 1) * 2 == 4' --ltl '!A leadsto x > 0'", 0);
    desk.run("check m.pml --fair --ctl 'EG x == 0'", 2).says("fairness");
    desk.run("check huge.pml --ctl 'AG EF x == 0' --time-limit 0.2", 3).says("inconclusive");
    desk.run("check fault.pml --ctl 'AG EF x == 0'", 3).says("fault");
}

#[test]
fn products_outside_a_scope_hold() {
    let properties =
        "# Stuck\nltl all: [] !deadlock\nctl some for Coin && !Free: AG !deadlock\nctl none for Card: AG !deadlock\n";
    let answer = desk(&[("t.props", properties)]).json("check t.dot --properties t.props", 1);
    let counts: Vec<_> = answer["results"].as_array().unwrap().iter().map(|it| &it["violating"]["count"]).collect();
    assert_eq!(counts, ["3", "3", "1", "0"]);
}

/// In the order of the file, the set of products that can get stuck would have 2^40 nodes.
#[test]
fn features_that_guard_steps_in_a_row_stay_cheap() {
    let into = (0..40).map(|at| format!("s -> {at} [label=\"in | a{at}\"]\n"));
    let out = (0..40).map(|at| format!("{at} -> s [label=\"out | b{at}\"]\n"));
    let text = format!("digraph {{ s [initial=True]\n{} }}", into.chain(out).collect::<String>());
    let answer = desk(&[("m.dot", &text)]).json(r#"check m.dot --ctl 'AG EF at("s")' --memory-limit 1G"#, 1);
    assert_eq!(answer["results"][0]["violating"]["count"], (4u128.pow(40) - 3u128.pow(40)).to_string());
}

#[test]
fn lint_finds_and_repairs() {
    let desk = desk(&[]);
    let found = desk.json("lint t.dot --fix -o fixed.dot", 1);
    assert_eq!(texts(&found, "dead_transitions"), ["Ringing --reset--> Locked"]);
    assert_eq!(texts(&found, "false_optional_transitions"), ["Reading --accept--> Open"]);
    assert_eq!(
        (&found["hidden_deadlocks"][0]["line"], &found["hidden_deadlocks"][0]["products"]["count"]),
        (&json!(11), &json!("3"))
    );
    assert_eq!(desk.json("lint fixed.dot", 0)["products"], "14");
    desk.run("lint t.dot --fix -o t.dot", 2).says("is the input");
    desk.run("lint vending.pml --fix -o v.dot", 2).says("explicit transition system");
}

#[test]
fn lint_works_on_the_statements_of_promela() {
    let text = "typedef features { bool A; bool B; bool C }; features f; byte x;
        active proctype p() { gd :: f.A -> x = 1 :: f.B -> x = 2 dg;
        if :: x == 1 -> gd :: f.A || f.C -> skip :: else -> lost: x = 3 dg :: else fi }";
    let found = desk(&[("m.pml", text)]).json("lint m.pml", 1);
    assert!(texts(&found, "dead_transitions").iter().any(|text| text.contains("x = 3")), "{found}");
    assert!(texts(&found, "false_optional_transitions")[0].contains("f.A || f.C"), "{found}");
    assert_eq!(found["hidden_deadlocks"][0]["products"]["expression"], "!A && !B");
    assert_eq!(found["overlapping_guards"][0]["products"]["expression"], "A && B");
    assert_eq!(texts(&found, "idle_features"), ["C"]);
}

#[test]
fn conversions_keep_every_product() {
    let desk = desk(&[(
        "odd.dot",
        r#"digraph { "a \"<b>\\" [initial=True] "a \"<b>\\" -> "node" [label="x|&y | p xor q"] }"#,
    )]);
    for name in ["t", "odd"] {
        desk.run(&format!("convert {name}.dot -o x.fts --features-output x.dimacs"), 0);
        desk.run("convert x.fts -o back.dot", 0);
        let answer = desk.json(&format!("refines back.dot {name}.dot --bisimulation"), 0);
        assert_eq!(answer["products"], if name == "t" { "14" } else { "4" });
    }
    desk.run("convert t.dot -o y.fts", 0).says("--features-output");
    desk.run("convert t.dot --products '!Card' -o part.dot", 0);
    assert_eq!(desk.json("refines part.dot t.dot --bisimulation", 0)["products"], "6");
    desk.run("convert vending.pml -o v.dot", 0);
    assert_eq!(desk.json("explore v.dot", 0), desk.json("explore vending.pml", 0));
    assert_eq!(desk.json("check v.dot", 0)["products"], "12");
}

#[test]
fn refinement_shows_a_strategy_where_no_trace_tells() {
    let late = r#"digraph { 0 [initial=True] 0 -> 1 [label="a"] 1 -> 2 [label="b"] 1 -> 2 [label="c | C"] }"#;
    let early =
        r#"digraph { 0 [initial=True] 0 -> 1 [label="a"] 0 -> 3 [label="a"] 1 -> 2 [label="b"] 3 -> 2 [label="c"] }"#;
    let desk = desk(&[("late.dot", late), ("early.dot", early)]);
    assert_eq!(violating(&desk.json("refines late.dot early.dot", 1)), ["C"]);
    assert_eq!(violating(&desk.json("refines early.dot late.dot", 1)), ["!C"]);
    desk.run("refines late.dot early.dot", 1).says("Strategy").says("then 3");
    desk.run("refines t.dot rules.fts --hide cart", 2).says("did you mean `card`");
    desk.run("refines t.dot t.dot --impl-with Alarn", 2).says("did you mean `Alarm`");
    desk.run("refines vending.pml vending.pml", 2).says("no actions");
}
