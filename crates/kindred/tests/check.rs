//! `kindred check` and `kindred convert`, through the program.

mod program;

use program::Desk;
use serde_json::{Value, json};

const FEATURES: &str = "typedef features { bool A; bool B }; features f;\n";
/// About 2^62 states, unless `A` stops it at once.
const ENDLESS: &str = "int x, y;
    active proctype p() { do :: x++ :: y++ :: x + y == 77 && x == -5 -> break od }
    active proctype q() { assert(!f.A) }";

fn family(body: &str) -> Desk {
    Desk::with(&[("m.pml", &format!("{FEATURES}{body}"))])
}

fn violating(answer: &Value) -> Vec<&str> {
    let results = answer["results"].as_array().unwrap();
    results.iter().map(|result| result["violating"]["expression"].as_str().unwrap()).collect()
}

#[test]
fn results_come_in_the_order_given_with_exact_sets() {
    let answer =
        Desk::with(&[]).json("check vending.pml --ltl '[] (drink != tea)' --deadlock --property served --safety", 1);
    let names: Vec<_> = answer["results"].as_array().unwrap().iter().map(|result| &result["name"]).collect();
    assert_eq!(names, ["[] (drink != tea)", "deadlock", "served", "safety"]);
    assert_eq!(violating(&answer), ["Tea", "false", "Cancel && !Free", "false"]);
    assert_eq!((&answer["products"], &answer["results"][0]["violating"]["count"]), (&json!("12"), &json!("8")));
    assert_eq!(answer["results"][2]["exclusion"], "!Cancel || Free");
    assert_eq!(answer["results"][2]["traces"][0]["ending"], json!({"kind": "loop", "start": 0}));
}

#[test]
fn a_selection_narrows_the_family_and_gets_its_own_trace() {
    let desk = Desk::with(&[("one.txt", "Tea && !Soda && Cancel && !Free")]);
    let answer = desk.json("check vending.pml --property served --products @one.txt", 1);
    assert_eq!(
        (&answer["products"], &answer["results"][0]["traces"][0]["product"]),
        (&json!("1"), &json!(["Tea", "Cancel"]))
    );
    desk.run("check vending.pml --products !Cancel", 0).says("holds for all 6 products");
}

#[test]
fn what_depends_on_nothing_else_moving_is_decided_for_each_product() {
    let cases = [
        (
            "chan c = [0] of {bit}; active proctype s() { if :: c!1 :: else -> assert(false) fi } active proctype r() { end: if :: f.A -> c?_ fi }",
            "!A",
        ),
        (
            "bit x; active proctype p() { end: do :: f.B -> x = !x od } active proctype q() { timeout; assert(false) }",
            "!B",
        ),
        (
            "byte x; active proctype p() { atomic { x = 1; if :: f.A -> skip :: else -> x == 2 fi; x = 0 } } active proctype q() { end: x == 1; x = 2; assert(false) }",
            "!A",
        ),
        ("active proctype p() { if :: f.A -> skip :: f.B -> skip fi }", "!A && !B"),
        ("byte a[2], x; active proctype p() { x = f.A + f.B; a[x] = 1 }", "A && B"),
    ];
    for (body, expected) in cases {
        assert_eq!(violating(&family(body).json("check m.pml --safety", 1)), [expected], "{body}");
    }
}

#[test]
fn a_sum_of_many_features_does_not_try_every_product() {
    let names: Vec<String> = (0..80).map(|index| format!("F{index}")).collect();
    let (fields, sum) = (names.join("; bool "), names.join(" + f."));
    let model = format!(
        "typedef features {{ bool {fields} }}; features f; byte x = 1;\nactive proctype p() {{ x = x + f.{sum}; assert(x != 3) }}"
    );
    let answer = Desk::with(&[("m.pml", &model)]).json("check m.pml", 1);
    assert_eq!(answer["results"][0]["violating"]["count"], (80 * 79 / 2).to_string());
}

#[test]
fn formulas_with_many_fairness_assumptions_are_translated() {
    let assumptions: Vec<String> = (0..20).map(|value| format!("[]<> (x == {value})")).collect();
    let desk = family("byte x; active proctype p() { do :: x = (x + 1) % 20 :: f.A && x == 19 -> x = 25; x = 0 od }");
    let answer = desk.json(&format!("check m.pml --ltl '({}) -> <> [] (x < 20)'", assumptions.join(" && ")), 1);
    assert_eq!(violating(&answer), ["A"]);
}

#[test]
fn a_limit_reports_what_was_decided_and_never_a_pass() {
    let desk = family(ENDLESS);
    for limit in ["--time-limit 0.3", "--memory-limit 30MB"] {
        let result = &desk.json(&format!("check m.pml --safety {limit}"), 1)["results"][0];
        assert_eq!(
            (&result["violating"]["expression"], &result["undecided"]["expression"]),
            (&json!("A"), &json!("!A"))
        );
        assert_eq!(result["traces"][0]["ending"]["kind"], "problem");
        desk.run(&format!("check m.pml --products !A {limit}"), 3).says("inconclusive").says("limit was reached");
        desk.run(&format!("check m.pml --ltl '[] (x < 0 -> <> (x >= 0 || y != 0))' {limit}"), 3).says("inconclusive");
        desk.run(&format!("explore m.pml {limit}"), 3).says("so far");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_with_a_report() {
    let desk = family(ENDLESS);
    // It waits until the program has taken over the signal.
    let caught = "[ $((0x$(awk '/SigCgt/ { print substr($2, 16) }' /proc/$!/status) & 2)) = 2 ] && grep -q kindred /proc/$!/comm";
    let printed = desk.shell(&format!(
        "kindred check m.pml --products !A & until {caught}; do sleep 0.05; done; kill -INT $!; wait $!; echo status $?"
    ));
    assert!(printed.contains("interrupted") && printed.contains("status 3"), "{printed}");
}

#[test]
fn violations_are_found_in_graphs_that_would_not_fit() {
    let desk = Desk::with(&[
        ("cycle.pml", "int x, y; bit b; active proctype p() { do :: x++ :: y++ :: x + y == 3 -> do :: b = !b od od }"),
        ("deep.pml", "int x, y, z; active proctype p() { do :: x++; assert(x < 900 || y + z < 0) :: y++ :: z++ od }"),
    ]);
    desk.run("check cycle.pml --ltl '<> [] !b' --memory-limit 200MB", 1).says("repeat for ever");
    desk.run("check deep.pml --memory-limit 200MB --threads 1", 1).says("assertion failed");
}

#[test]
fn a_fault_leaves_a_formula_undecided() {
    let desk = family("byte a[2], i; active proctype p() { if :: f.A -> i = 2 :: else fi; a[i] = 1 }");
    let result = &desk.json("check m.pml --ltl '<> (a[0] == 1)'", 3)["results"][0];
    assert_eq!((&result["verdict"], &result["undecided"]["expression"]), (&json!("inconclusive"), &json!("A")));
}

#[test]
fn vacuous_passes_and_unreached_statements_are_pointed_out() {
    let desk = family(
        "byte x;\nactive proctype p() { do :: f.A -> x = 1 :: x = 0 :: x == 5 -> x = 6 od }\nnever { x == 9; skip }",
    );
    let answer = desk
        .json("check m.pml --ltl '[] (x == 1 -> <> (x < 2))' --ltl '[]<> (x == 1) -> [] (x < 2)' --property never", 0);
    let warned = [0, 1, 2].map(|index| &answer["results"][index]["warnings"][0]["products"]["expression"]);
    assert_eq!(warned, ["!A", "!A", "true"]);
    let answer = desk.json("check m.pml --ltl '[] (x == 1 -> <> (x < 2))' --ltl '[] (x == 0 -> <> (x < 2))'", 0);
    assert_eq!([0, 1].map(|index| answer["results"][index]["warnings"][0].is_null()), [false, true]);
    let unreached = desk.json("check m.pml --safety", 0)["unreached"].take();
    assert_eq!(
        [&unreached[0]["text"], &unreached[1]["text"], &unreached[2]],
        [&json!("x == 5"), &json!("x = 6"), &Value::Null]
    );
}

#[test]
fn reductions_keep_a_pipeline_linear() {
    let desk = Desk::with(&[(
        "m.pml",
        "chan q[9] = [4] of {byte};
        proctype stage(chan from, to) { byte v, n; do :: n < 4 -> from?v; to!v + 1; n++ :: else -> break od }
        init { byte i; atomic { for (i : 0 .. 7) { run stage(q[i], q[i + 1]) } }; for (i : 1 .. 4) { q[0]!0 }; q[8]?i; assert(i == 8) }",
    )]);
    assert!(desk.json("check m.pml", 0)["results"][0]["states"].as_u64().unwrap() < 300);
}

#[test]
fn a_counter_that_nothing_reads_is_dropped_and_keeps_its_faults() {
    let desk = family("int hits[2]; byte i = 1; active proctype p() { do :: hits[i]++ :: f.A -> i = 2 od }");
    let answer = desk.json("check m.pml", 1);
    assert_eq!((violating(&answer), &answer["results"][0]["states"]), (vec!["A"], &json!(2)));
}

#[test]
fn a_guard_that_faults_in_the_middle_of_a_step_is_in_the_trace() {
    for block in ["atomic", "d_step"] {
        let desk = family(&format!("byte a[2], i; active proctype p() {{ {block} {{ i = 1 + f.A; a[i] > 0 }} }}"));
        let trace = &desk.json("check m.pml --assertions --products A", 1)["results"][0]["traces"][0];
        assert_eq!(trace["ending"]["problem"], "array index out of range");
        assert_eq!(trace["steps"][1]["moves"][0]["text"], "a[i] > 0");
    }
}

#[test]
fn only_a_loop_that_is_indivisible_all_the_way_round_is_a_fault() {
    let inner = "d_step { i = 0; do :: i < 2 -> i++ :: else -> break od; x = !x }";
    let desk = family(&format!("byte i; bit x; active proctype p() {{ atomic {{ do :: {inner}; x < 2 od }} }}"));
    desk.run("check m.pml --safety --unreduced", 0);
    desk.run("check m.pml --ltl '<> (i == 9)'", 1).says("need never end");
    family("bit x; active proctype p() { d_step { do :: x = !x od } }").run("check m.pml", 1).says("endless loop");
}

#[test]
fn processes_can_be_started_until_there_are_too_many() {
    let desk = Desk::with(&[("m.pml", "proctype w(byte n) { end: n == 0 } init { byte i; do :: i++; run w(i) od }")]);
    desk.run("check m.pml", 1).says("too many processes");
}

#[test]
fn features_can_be_free_or_ignored() {
    let desk = family(
        "byte x; active proctype p() { if :: f.A -> x++ :: else fi; if :: !f.A -> x++ :: else fi; assert(x < 2) }",
    );
    desk.run("check m.pml", 0).says("4 products; there is no feature model, so the features are free");
    desk.run("check m.pml --ignore-features", 1).says("features ignored");
    desk.run("check m.pml --ignore-features --ltl '[] f.B'", 2).says("more than a feature guard");
}

#[test]
fn bad_input_is_located_and_explained() {
    let desk = Desk::with(&[
        ("typo.pml", "typedef features { bool Cancle }; features f; active proctype p() { skip }"),
        ("syntax.pml", "active proctype p() {\n  if :: skip\n}"),
        ("void.tvl", "root R { group allOf { Soda, Tea, Cancel, Free } !Tea; }"),
        ("prism.pm", "dtmc\nmodule m\nendmodule\n"),
    ]);
    desk.run("check typo.pml --features vending.tvl", 2).says("typo.pml:1:").says("did you mean `Cancel`?");
    desk.run("check syntax.pml", 2).says("syntax.pml:3:");
    desk.run("check vending.pml --ltl '[] payd'", 2).says("did you mean `paid`?");
    desk.run("check vending.pml --property serve", 2).says("did you mean `served`?");
    desk.run("check vending.pml --features void.tvl", 2).says("no product");
    desk.run("check vending.pml --products '!Soda && !Tea'", 2).says("no product");
    desk.run("check missing.pml", 2).says("cannot read missing.pml");
    desk.run("check vending.tvl", 2).says("it is a feature model");
    desk.run("check prism.pm", 0).says("faults: holds");
    desk.put("vending.uvl", "features\n\tR\n");
    desk.run("check vending.pml", 2).says("choose one with --features");
}

#[test]
fn one_product_is_written_as_plain_promela() {
    let desk = Desk::with(&[]);
    desk.run("convert vending.pml --products Tea -o one.pml", 2).says("name one, such as");
    desk.run("convert vending.pml --products 'Soda && Tea && Cancel && Free' -o vending.pml", 2).says("is the input");
    for (product, status) in [("Cancel && !Free", 1), ("!Cancel && !Free", 0)] {
        desk.run(&format!("convert vending.pml --products 'Soda && Tea && {product}' -o one.pml"), 0);
        assert!(!desk.get("one.pml").contains("features"));
        desk.run("check one.pml", status).says("one system");
    }
}

#[test]
fn slips_in_options_are_refused_before_the_search() {
    let desk = Desk::with(&[]);
    desk.run("check vending.pml --memory-limit 2", 2).says("with its unit");
    desk.put("still.prism", "dtmc module m x : [0..1]; [] x=0 -> (x'=1); endmodule");
    desk.run("test generate still.prism", 2).says("a PRISM model");
    assert_eq!(desk.run("check vending.pml --html vending.pml", 2).says("is the input").out, "");
}

#[test]
fn states_that_go_out_of_turn_do_not_hide_a_shallow_violation() {
    let features = Vec::from_iter((0..10).map(|at| format!("F{at}")));
    let guarded = String::from_iter(features.iter().map(|feature| format!("when {feature} {{ x += 1 }}\n")));
    let model = format!(
        "features {} var x: 0..2000000000 var y: 0..20
        machine M {{ state Run {{ {guarded} step {{ x += 1 }} when x == 0 -> Aside }}
        state Aside {{ when y < 20 {{ y += 1 }} else {{ assert false }} }} }}",
        features.join(", ")
    );
    let answer = Desk::with(&[("m.kin", &model)]).json("check m.kin --engine explicit --memory-limit 200MB", 1);
    assert_eq!(answer["results"][0]["violating"]["count"], "1024");
}
