//! Models with clocks, through the program.

mod program;

use program::Desk;
use serde_json::{Value, json};

const BRAKE: &str = include_str!("../../../examples/brake.xml");
const FEATURES: &str = include_str!("../../../examples/brake.uvl");

/// One process `P` that goes from `A` to `B`, with these labels.
fn automaton(declarations: &str, invariant: &str, [guard, update]: [&str; 2], queries: &[&str]) -> String {
    let query = |text: &&str| format!("<query><formula><![CDATA[{text}]]></formula></query>");
    format!(
        "<nta><declaration><![CDATA[clock x, y; {declarations}]]></declaration>\n<template><name>P</name>\n\
         <location id='a'><name>A</name><label kind='invariant'><![CDATA[{invariant}]]></label></location>\n\
         <location id='b'><name>B</name></location><init ref='a'/>\n\
         <transition><source ref='a'/><target ref='b'/><label kind='guard'><![CDATA[{guard}]]></label>\n\
         <label kind='assignment'><![CDATA[{update}]]></label></transition></template>\n\
         <system>system P;</system><queries>{}</queries></nta>",
        queries.iter().map(query).collect::<String>()
    )
}

fn desk(model: &str) -> Desk {
    Desk::with(&[("m.xml", model)])
}

fn brake() -> Desk {
    Desk::with(&[("brake.xml", BRAKE), ("brake.uvl", FEATURES)])
}

fn results(answer: &Value) -> impl Iterator<Item = &Value> {
    answer["results"].as_array().unwrap().iter()
}

fn verdicts(answer: &Value) -> Vec<&str> {
    results(answer).map(|result| result["verdict"].as_str().unwrap()).collect()
}

fn findings(answer: &Value) -> Vec<[&Value; 4]> {
    results(answer).map(|it| [&it["verdict"], &it["violating"]["count"], &it["min"], &it["max"]]).collect()
}

#[test]
fn the_worst_case_of_each_product_is_the_sum_of_its_delays() {
    let desk = brake();
    for product in 0..16 {
        let [filter, encrypted, logger, ethernet] = [1, 2, 4, 8].map(|bit| product & bit != 0);
        let frame = if ethernet { 1 } else { 3 } + i32::from(encrypted);
        let worst = if filter { 4 } else { 2 } + frame * (1 + i32::from(logger));
        let literals = [(filter, "Filter"), (encrypted, "Encrypted"), (logger, "Logger"), (ethernet, "Ethernet")];
        let selection = literals.map(|(has, name)| format!("{}{name}", if has { "" } else { "!" })).join(" && ");
        let answer = desk.json(&format!("check brake.xml --products '{selection}'"), (worst > 10).into());
        assert_eq!(answer["results"][3]["max"], worst, "{selection}");
    }
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_answers() {
    let (desk, doctype) =
        (brake(), "<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.6//EN' 'absent.dtd'>\n<nta>");
    let plain = desk.json("check brake.xml", 1);
    desk.put("brake.xml", &format!("\u{feff}{}", BRAKE.replacen("<nta>", doctype, 1).replace('\n', "\r\n")));
    desk.put("brake.q", "/* Two\r\nlines */\r\nE<> Brake.Applied && \\\r\n  Pedal.Up\r\n// The end\r\n");
    let saved = desk.json("check brake.xml", 1);
    assert_eq!(findings(&saved)[..4], findings(&plain));
    assert_eq!(verdicts(&saved)[4..], ["holds"]);
    desk.put("failed.q", "\r\n");
    desk.run("check brake.xml --properties failed.q", 2).says("failed.q is empty");
}

#[test]
fn strict_bounds_give_fractions_that_replay() {
    let desk = desk(&automaton("", "x < 1", ["x > 0", "y = 0"], &[]));
    desk.run("check m.xml --query 'A[] !P.B' --save-traces t", 1).says("1/2");
    desk.run("replay m.xml t/property.1.1.json", 1);
    desk.put("m.xml", &automaton("", "x < 2", ["x > 1", "y = 0"], &[]));
    desk.run("replay m.xml t/property.1.1.json", 2);
    let ends = desk.json("check m.xml --query 'inf{P.B}: x' --query 'sup{P.A}: x' --query 'sup: x'", 0);
    let ends = Vec::from_iter(results(&ends).map(|it| json!([it["values"][0]["value"], it["values"][0]["attained"]])));
    assert_eq!(ends, [json!([1, false]), json!([2, false]), json!(["inf", false])]);
}

#[test]
fn a_supremum_follows_values_from_clock_to_clock() {
    let cases = [
        ("when x == 1 { x = 0 } step { z = y } -> B", json!("inf")),
        ("when x == 1 { x = 0 } step { w = y } -> C", json!("inf")),
        ("when x == 1 { x = 0 } step { z = x + 2 } -> B", json!(3)),
        ("when x == 0 { z = z + 1 } step -> B", json!("inf")),
        ("when x == 1 { x = 0  w = y  y = z  z = w } step -> B", json!("inf")),
        ("when x == 1 { x = 0  z = y  y = 0 } step -> B", json!(2)),
        ("when x == 1 && n < 3000 { x = 0  n += 1 } step { z = y } -> B", json!(3001)),
    ];
    for (steps, expected) in cases {
        let model = format!(
            "var w: clock var x: clock var y: clock var z: clock var n: 0..3000
             machine P {{ state A invariant x <= 1 {{ {steps} }} urgent state B urgent state C {{ step {{ z = w }} -> B }} }}"
        );
        let answer = Desk::with(&[("m.kin", &model)]).json("check m.kin --query 'sup{P.B}: z' --time-limit 60", 0);
        assert_eq!(answer["results"][0]["values"][0]["value"], expected, "{steps}");
    }
}

#[test]
fn queries_of_other_kinds_are_declined_one_by_one() {
    let queries = ["Pr[<=5](<> P.B)", "control: A<> P.B", "simulate [<=5] {x}", "E<> y > 1", "E<> P.C", "E<> P.B"];
    let answer = desk(&automaton("", "x <= 2 && y' == 0", ["x >= 1", ""], &queries)).json("check m.xml", 1);
    assert_eq!(verdicts(&answer)[1..], [vec!["inconclusive"; 5], vec!["holds"]].concat());
    for (result, word) in results(&answer).skip(1).zip(["statistical", "game", "statistical", "stopwatch", "read"]) {
        assert!(result["reason"].as_str().unwrap().contains(word), "{result}");
    }
}

#[test]
fn nothing_holds_where_a_run_faults_or_none_starts() {
    desk(&automaton("int[0,1] n;", "", ["", "n = n + 2"], &[])).run("check m.xml --query 'A[] n < 2'", 3).says("fault");
    let desk = desk(&automaton("const bool F = true;", "x < (F ? 0 : 1)", ["", ""], &[]));
    desk.put("m.uvl", "features\n\tRoot\n\t\toptional\n\t\t\tF\n");
    let answer = desk.json("check m.xml --query 'A[] x >= 0'", 3);
    assert_eq!(answer["results"][0]["undecided"]["expression"], "F");
    desk.run("check m.xml --query 'A[] x >= 0' --products '!F'", 0);
}

#[test]
fn a_search_that_is_cut_short_is_inconclusive() {
    let counter = "var n: 0..1000000000\nvar x: clock\n\
                   machine M { state S invariant x <= 1 { when x == 1 && n < 1000000000 { n += 1; x = 0 } } }";
    let desk = Desk::with(&[("m.kin", counter)]);
    for query in ["A[] n >= 0", "E<> n < 0", "A<> n < 0", "E[] n >= 0", "n == 0 --> n < 0", "sup: n"] {
        desk.run(&format!("check m.kin --query '{query}' --time-limit 0.1"), 3);
    }
}

#[test]
fn bad_models_get_located_messages() {
    for (declarations, guard, update, message) in [
        ("", "x < 1 || x > 2", "", "convex"),
        ("", "x != 1", "", "convex"),
        ("", "x + y < 3", "", "a clock cannot be used like this"),
        ("", "x < 2000000000", "", "out of range for a clock"),
        ("", "", "x = -1", "never negative"),
        ("int[0,3] n = 4;", "", "", "out of range"),
        ("double d;", "d > 1", "", "cannot depend on a real"),
        ("int n;", "", "n = fint(random(3))", "cannot depend on a real"),
        ("struct { int n; double d; } a, b;", "a == b", "", "cannot depend on a real"),
        ("int n; double d;", "", "d = d > 1 ? n++ : 0", "must not change anything"),
        ("", "x < 1.5e-3", "", "cannot depend on a real"),
        ("const N 4;", "", "", "UPPAAL 3"),
        ("int n; void __ON_BEGIN__() { n = 1; }", "", "", "calls before the search"),
        ("int[5,4] n;", "", "", "is empty"),
        ("int n;", "n ** 2 > 0", "", "no constant integer"),
        ("int f() { return f(); }", "f() > 0", "", "calls itself"),
        ("int n; int f() { while (true) { if (n == 3) break; return 1; } }", "f() > 0", "", "without a result"),
        ("int n; int f() { do { if (n == 3) continue; return 1; } while (n < 3); }", "f() > 0", "", "without a result"),
        ("int n;", "n++ > 0", "", "must not change anything"),
    ] {
        desk(&automaton(declarations, "", [guard, update], &[])).run("check m.xml", 2).says(message).says("m.xml:");
    }
    let doubling = |level| format!("int f{}(int a) {{ return f{level}(a) + f{level}(a); }}", level + 1);
    let functions: String =
        ["int n; int f0(int a) { return a + 1; }".into()].into_iter().chain((0..40).map(doubling)).collect();
    desk(&automaton(&functions, "", ["f40(n) > 0", ""], &[])).run("check m.xml", 2).says("written out");
    let desk = desk(&automaton("", "", ["", ""], &[]));
    desk.run("check m.xml --query 'A[] deadlock == false'", 2).says("`deadlock` cannot be used as a number");
    desk.put("m.tck", "system:s\nprocess:P\nlocation:P:a{initial:}\nedge:P:a:b:tau\n");
    desk.run("check m.tck", 2).says("m.tck:4").says("no location `b`");
}

#[test]
fn functions_and_structs_compute_as_in_c() {
    let declarations = "typedef struct { int key; bool used; } slot_t;
        slot_t slots[3] = {{5, true}, {2, false}, {9, true}};
        meta int spare;
        void swap(slot_t &a, slot_t &b) { slot_t t = a; a = b; b = t; }
        void sort() { for (i : int[0,1]) { int j = 0; while (j < 2) { if (slots[j].key > slots[j + 1].key) swap(slots[j], slots[j + 1]); j++; } } }
        slot_t last() { return slots[2]; }
        int total() { int t = 0; for (i : int[0,2]) { if (!slots[i].used) continue; t += slots[i].key; } return t; }";
    let queries = [
        "A[] P.B imply (slots[0].key == 2 && !slots[0].used && forall (i : int[0,1]) slots[i].key < slots[i + 1].key)",
        "A[] P.B imply (spare == 14 && x >= 14)",
        "E<> P.B && x == 14",
    ];
    let desk = desk(&automaton(
        declarations,
        "",
        ["x >= total() && last().key == 9 && last().used", "sort(), spare = total()"],
        &queries,
    ));
    assert_eq!(verdicts(&desk.json("check m.xml", 1))[1..], ["holds"; 3]);
}

#[test]
fn reals_that_nothing_depends_on_are_left_out() {
    let declarations = "hybrid clock cost; const double RATE = 2.5e-1 * M_PI; int calls;
        struct { double mean; int count; double weights[2]; int last; } log = {0.5, 1, {1, 2.0}, 2 ** 3};
        double scaled(double by) { double twice = 2 * by; return twice * RATE; }
        double counted() { calls++; return sqrt(calls); }";
    let update = "cost = 0, log.mean += scaled(x) + counted() * random(2), log.weights[log.count++] = counted()";
    let queries = ["A[] P.B imply (calls == 2 && log.count == 2 && log.last == 8)", "A<> P.B", "E<> cost > 1"];
    let model = automaton(declarations, "x <= 2 && cost' == scaled(1.5)", ["x >= 1", update], &queries);
    assert_eq!(verdicts(&desk(&model).json("check m.xml", 1))[1..], ["holds", "holds", "inconclusive"]);
}

#[test]
fn a_rate_outside_an_invariant_is_refused() {
    for guard in ["x' == 1", "x > 1 || cost' == 1"] {
        let model = automaton("hybrid clock cost;", "x <= 1", [guard, ""], &[]);
        desk(&model).run("check m.xml --query 'E<> P.B'", 2).says("a rate cannot stand here");
    }
}

#[test]
fn the_integers_on_the_way_to_a_real_can_fault() {
    let declarations = "int i = 5, z, v[3]; double d, all[3]; double half(int at) { return v[at] / 2.0; }";
    for (faulty, sound) in [
        ("d = v[i]", "d = v[z]"),
        ("d = 0.5 + i / z", "d = 1.0 * i / z"),
        ("d = -(i <? 2) / z", "d = -(i <? 2.0) / z"),
        ("all[i] = 1.0", "all[z] = 1.0"),
        ("d = all[i]", "d = all[z]"),
        ("d = i > 3 ? all[i] : 0.5", "d = i < 3 ? all[i] : 0.5"),
        ("d = i / (i < 3 ? 1 : z)", "d = i / (i < 3 ? 1.0 : z)"),
        ("d = z == 0 && v[i] > 0", "d = z != 0 && v[i] > 0"),
        ("d = (z != 0 || i < 3) ? 0.5 : v[i]", "d = (z == 0 || v[i] > 0) ? 0.5 : v[i]"),
        ("d = i imply v[i]", "d = z imply v[i]"),
        ("d = sum (k : int[0,3]) all[k]", "d = sum (k : int[0,2]) all[k]"),
        ("d = half(i)", "d = half(z)"),
        ("d = i / (2 ** 0 - 1)", "d = i / 2 ** 0"),
        ("d = (forall (k : int[0,1]) k < i) ? v[i] : 0", "d = (exists (k : int[0,1]) k > i) ? v[i] : 0"),
        ("x > v[i]", "x > v[z]"),
    ] {
        for (update, status) in [(faulty, 1), (sound, 0)] {
            desk(&automaton(declarations, "", ["", update], &[])).run("check m.xml --assertions", status);
        }
    }
}

#[test]
fn a_value_that_nothing_uses_can_fault() {
    let declarations = "int i = 5, z, v[3]; bool ignore(int &n) { return true; } int get(int at) { return v[at]; }
        bool peek(int at) { get(at); return true; }
        bool weigh(double w) { return true; }  bool copy(int at) { double w = v[at]; return true; }
        double real(int at) { return v[at]; }  bool peek_real(int at) { real(at); return true; }
        typedef struct { int a, b; } Pair;
        Pair pair(int at) { Pair both = { 1, v[at] }; return both; }  bool peek_pair(int at) { pair(at); return true; }";
    let reals = ["weigh(v[AT])", "copy(AT)", "peek_real(AT)", "peek_pair(AT)", "forall (k : int[0,1]) copy(AT)"];
    for call in ["ignore(v[AT])", "get(AT) == 0", "peek(AT)", "get(AT) || true"].into_iter().chain(reals) {
        for (index, status) in [("i", 1), ("3", 1), ("z", 0)] {
            let call = call.replace("AT", index);
            for parts in [[&*call, ""], ["", &call]] {
                desk(&automaton(declarations, "", parts, &[])).run("check m.xml --assertions", status);
            }
        }
    }
    desk(&automaton("", "", ["", "x == 0"], &[])).run("check m.xml --assertions", 0);
}

#[test]
fn a_variable_whose_range_lacks_0_starts_at_its_lower_end() {
    let declarations = "int[1,2] turn; int[-5,-2] debt[2]; struct { clock c; int[-1,1] a; int[3,4] b; } s;
        int local() { int[7,9] n; return n; }";
    let start = "A[] turn == 1 && debt[1] == -5 && s.a == 0 && s.b == 3 && local() == 7";
    desk(&automaton(declarations, "", ["", ""], &[])).run(&format!("check m.xml --query '{start}'"), 0);
}

#[test]
fn a_function_does_not_see_what_is_declared_after_it() {
    let model =
        automaton("int n = 1, seen; typedef int[1,0] none_t;", "", ["forall (i : none_t) false", "look()"], &[]);
    let local = "<name>P</name><declaration>void look() { seen = n; } int n = 2;</declaration>";
    desk(&model.replace("<name>P</name>", local)).run("check m.xml --query 'E<> P.B && seen == 1 && P.n == 2'", 0);
}

#[test]
fn each_branch_of_an_edge_can_be_taken_in_the_same_step() {
    let branch = |target, update| {
        format!(
            "<transition><source ref='p'/><target ref='{target}'/><label kind='probability'>3</label>\
             <label kind='assignment'>{update}</label></transition>"
        )
    };
    let branches = format!(
        "<branchpoint id='p'/>{}{}</template><lsc><name>L</name></lsc>",
        branch("b", "n *= 2"),
        branch("a", "n = 0")
    );
    let model =
        automaton("int n;", "x <= 1", ["x == 1", "x = 0, n = 3"], &["A[] n == (P.B ? 6 : 0)", "E<> P.B", "A<> P.B"]);
    let model = model.replace("<target ref='b'/>", "<target ref='p'/>").replace("</template>", &branches);
    assert_eq!(verdicts(&desk(&model).json("check m.xml", 1))[1..], ["holds", "holds", "violated"]);
    desk(&model.replace("'probability'", "'guard'")).run("check m.xml", 2).says("a branch cannot have a guard");
    let selecting = |name| {
        model.replace(
            "<label kind='assignment'>n *= 2",
            &format!("<label kind='select'>{name} : int[1,2]</label><label kind='assignment'>n *= {name}"),
        )
    };
    desk(&selecting("k")).run("check m.xml --query 'E<> n == 3' --query 'E<> n == 6'", 0);
    desk(&selecting("x")).run("check m.xml", 2).says("cannot hide `x`");
}

#[test]
fn a_step_that_an_invariant_rules_out_has_no_priority() {
    let model = |invariant: &str, update: &str| {
        format!(
            "clock x; int n;
            process Low {{ state A, B; init A; trans A -> B {{ guard x > 2; }}; }}
            process High {{ state A, B {{ {invariant} }}; init A; trans A -> B {{ assign {update}; }}, B -> B {{ }}; }}
            system Low < High;"
        )
    };
    for (invariant, update, status) in [
        ("x <= 2", "n = 1", 0),
        ("x <= 9", "n = 1", 0),
        ("n == 0", "n = 1", 0),
        ("x <= 2", "x = 3", 0),
        ("x <= 2", "x = 2", 1),
        ("n == 1", "n = 1", 1),
    ] {
        Desk::with(&[("m.xta", &model(invariant, update))]).run("check m.xta --query 'E<> Low.B'", status);
    }
    Desk::with(&[("m.xta", &model("x <= 9", "n = 1"))]).run("check m.xta --query 'A[] Low.B imply x > 9'", 0);
}

#[test]
fn a_function_can_assert_and_must_return() {
    let check = |declaration, status| {
        desk(&automaton(&format!("int n; {declaration}"), "", ["", "f()"], &[])).run("check m.xml --assertions", status)
    };
    check("void f() { n++; assert(n == 1); }", 0);
    check("void f() { n++; assert(n == 0); }", 1);
    check("void assert(bool b) { } void f() { assert(false); }", 0);
    check("int f() { while (true) { if (n == 2) return n; n++; } }", 0);
    check("int f() { if (n == 1) return 2; }", 2).says("can end without a result");
}

#[test]
fn a_model_can_be_text() {
    let model = "typedef int[0,1] id_t; chan go[id_t]; int last;
        process Worker(const id_t id) {
            clock x;
            state Idle, Busy { x <= 2 + id ; 1:2 }, Done;
            branchpoint Result;
            commit Done;
            init Idle;
            trans Idle -> Busy { sync go[id]?; assign x = 0; },
                Busy -u-> Result { guard x >= 1; }, -> Idle { guard false; },
                Result -> Done { assign last := id; probability 9; }, -> Idle { }, Done -> Idle { };
        }
        process Boss { state On; init On; trans On -> On { select i : id_t; sync go[i]!; }; }
        B = Boss();
        system Worker, B;";
    let queries = "A[] Worker(1).Done imply last == 1\nA[] !(Worker(0).Done && Worker(1).Done)\nE<> last == 1\n";
    let desk = Desk::with(&[("m.xta", model), ("m.q", &format!("{queries}sup{{Worker(1).Busy}}: Worker(1).x"))]);
    assert_eq!(desk.json("check m.xta", 0)["results"][4]["max"], 3);
    desk.put("m.xta", &model.replace("commit Done", "commit Dome"));
    desk.run("check m.xta", 2).says("m.xta:6").says("no location `Dome`");
}

#[test]
fn a_variable_with_the_name_of_a_feature_is_pointed_out() {
    let desk = brake();
    desk.put("brake.xml", &BRAKE.replace("const bool Filter", "bool Filter"));
    desk.run("check brake.xml --safety", 0).says("`Filter` has the name of a feature");
}

const HANDSHAKE: &str = "system:s\nevent:go\nevent:tau\nclock:1:x\nint:1:0:9:0:n\n\
    process:P\nlocation:P:a{initial: : invariant:x<=2}\nlocation:P:b{labels:sent}\n\
    edge:P:a:b:go{provided:x>=1 : do:if n==0 then n=1 else n=5 end}\n\
    process:Q\nlocation:Q:a{initial:}\nlocation:Q:b{labels:heard}\nedge:Q:a:b:go{provided:x>1 : do:n=n*2}\n\
    sync:P@go:Q@go?\n";

#[test]
fn a_weak_partner_joins_exactly_when_it_can() {
    let desk = Desk::with(&[("m.tck", HANDSHAKE)]);
    desk.run("check m.tck --query 'E<> sent && !heard' --query 'A[] heard imply (n == 2 && x > 1)'", 0);
    desk.run("convert m.tck -o m.kin", 0);
    desk.run("check m.kin --query 'E<> P.b && !Q.b' --query 'A[] !Q.b || n == 2 && x > 1' --query 'E<> Q.b'", 0);
}

#[test]
fn attributes_may_take_several_lines() {
    let desk = Desk::with(&[("m.tck", &HANDSHAKE.replace("do:", "do:\n  ").replace('}', "\n} # {"))]);
    desk.run("check m.tck --query 'E<> heard && n == 2'", 0);
    desk.put("m.tck", &HANDSHAKE.replace("sent}", "sent"));
    desk.run("check m.tck", 2).says("m.tck:8").says("must end the line with `}`");
}

#[test]
fn conversion_keeps_the_answers() {
    let desk = brake();
    let ranked = BRAKE
        .replace("Pedal, Log,", "Log &lt; Pedal,")
        .replace("chan apply;", "chan apply; chan priority default &lt; apply;");
    // A pedal that goes first never finds the bus taken for long.
    for (text, status) in [(BRAKE, 1), (&ranked, 0)] {
        desk.put("brake.xml", text);
        desk.run("convert brake.xml -o brake.kin", 0);
        assert_eq!(findings(&desk.json("check brake.kin", status)), findings(&desk.json("check brake.xml", status)));
    }
    // With no clock, a process may still wait for ever.
    desk.put("m.xml", &automaton("", "", ["", ""], &["A<> P.B"]).replace("clock x, y;", ""));
    desk.run("convert m.xml -o m.kin", 0);
    desk.run("check m.kin --property 'A<> P.B'", 1);
}

#[test]
fn kin_refuses_what_zones_cannot_follow() {
    for (text, message) in [
        ("sync urgent 0 machine M { state S { join 0 if x > 1 } }", "cannot test a clock"),
        ("sync 0 machine M { state S { join 1 } }", "no `sync` has this port"),
        ("sync 0 machine M { state S { join 0 else -> S } }", "`else` beside a synchronisation"),
        ("machine M { state S { step { assert x < 5 } } }", "in a guard, an invariant or a property"),
        ("machine M { state S { when x > 1 else -> S } }", "`else` beside a condition on a clock"),
        ("machine M { state S { send c() else -> S } }", "`else` beside a send whose receiver tests a clock"),
        ("machine M { state S { step -> atomic T } state T { send c() -> S } }", "a send inside an atomic step"),
    ] {
        let receiver = "channel c() machine R { state S { receive c() if x >= 3 } }";
        Desk::with(&[("m.kin", &format!("var x: clock {text} {receiver}"))]).run("check m.kin", 2).says(message);
    }
    let desk = Desk::with(&[("m.kin", "var x: clock input go machine M { state S { on go if x > 1 } }")]);
    desk.run("check m.kin --query 'A[] can(go)'", 3).says("cannot ask `can`");
}

#[test]
fn steps_into_one_atomic_loop_keep_their_own_guards() {
    for rounds in
        ["when n < 9 { n += 1 } -> atomic M  when n > 0 { n -= 1 } -> atomic M", "when n < 9 { n += 1 } -> atomic M"]
    {
        for (last, bound) in [("9", "4"), ("3000", "4"), ("9", "late")] {
            let model = format!(
                "features Slow var x: clock var n: 0..9 var late: 0..4 = 4
                machine A {{
                    state S {{ when !Slow && x >= 1 -> atomic M  when Slow && x >= {bound} -> atomic M }}
                    state M {{ {rounds}  when n == 9 -> T }}
                    final urgent state T
                }}
                property first: inf{{A.T}}: x"
            );
            let answer = Desk::with(&[("m.kin", &model.replace('9', last))]).json("check m.kin", 0);
            assert_eq!([&answer["results"][1]["min"], &answer["results"][1]["max"]], [1, 4], "{model}");
        }
    }
}

#[test]
fn a_fault_in_a_bound_counts_if_the_clocks_pass_what_comes_before_it() {
    for (guard, status) in [
        ("x >= late[i]", 1),
        ("x > 8 / z + 5", 1),
        ("all[i] > 5", 1),
        ("x > 2 && x >= late[i] && x > 5", 1),
        ("x > 5 && x >= late[i]", 0),
        ("x >= late[z] && x >= late[i]", 0),
    ] {
        let model = automaton("int i = 5, z, late[2] = {9, 9}; clock all[3];", "x <= 3", [guard, ""], &[]);
        desk(&model).run("check m.xml --assertions", status);
    }
    for (buffer, sent, status) in [("", 2, 1), (" buffer 1", 2, 1), ("", 1, 0), (" buffer 1", 1, 0)] {
        let model = format!(
            "channel c(0..9){buffer}  var x: clock  var late: [2] 0..9 = 9
            machine A {{ state S {{ send c({sent}) -> T }} state T }}
            machine B {{ state S invariant x <= 3 {{ receive c(n) if x >= late[n] }} }}"
        );
        Desk::with(&[("m.kin", &model)]).run("check m.kin --assertions", status);
    }
}

#[test]
fn a_message_faults_only_when_the_clocks_let_it_be_sent() {
    for (from, status) in [("5", 0), ("2", 1), ("n + 2", 0), ("n", 1), ("(if F then 4 else 5)", 0)] {
        let model = format!(
            "features F var x: clock var n: 0..3 = 3 channel c(0..3)
            machine A {{ state S invariant x <= 3 {{ send c(n + 1) if x >= {from} -> T  when x == 3 -> T }} final state T }}
            machine B {{ final state S {{ receive c(_) }} }}"
        );
        Desk::with(&[("m.kin", &model)]).run("check m.kin", status);
    }
}

#[test]
fn kin_has_clocks_beside_inputs_channels_and_copies() {
    let model = "features F
        input go(n: 1..3)
        channel done(0..1)
        machine W[2] {
            var x: clock
            state Idle { on go(n) if x >= n { x = 0 } -> Busy }
            state Busy invariant x <= (if F then 2 else 4) { send done(self) if x >= 1 -> Idle }
        }
        machine R { var last: 0..1 state S { receive done(who) { last = who } } }
        property quick: always (W[0].Busy implies W[0].x <= 2)
        property longest[i in 0..1]: sup{W[i].Busy}: W[i].x
        property heard for F: E<> R.last == 1";
    let answer = Desk::with(&[("m.kin", model)]).json("check m.kin", 1);
    assert_eq!(verdicts(&answer), ["holds", "violated", "holds", "holds", "holds"]);
    assert_eq!(answer["results"][1]["violating"]["expression"], "!F");
    assert_eq!([&answer["results"][3]["min"], &answer["results"][3]["max"]], [2, 4]);
}

#[test]
fn fpromela_has_clocks() {
    let model = "typedef features { bool Slow }; features f; clock c; bool done;
        active proctype P() {
            gd :: f.Slow -> while (c <= 5) wait; when (c >= 4) done = true
               :: !f.Slow -> while (c <= 2) wait; when (c >= 1) done = true
            dg;
            reset(c)
        }";
    let desk = Desk::with(&[("m.pml", model), ("plain.pml", "byte n; active proctype P() { when (n == 0) n++ }")]);
    desk.run("check m.pml --query 'E<> done && c == 0' --query 'A<> done'", 0);
    let answer = desk.json("check m.pml --query 'sup{!done}: c'", 0);
    assert_eq!((&answer["results"][0]["min"], &answer["results"][0]["max"]), (&json!(2), &json!(5)));
    desk.run("convert plain.pml -o out.pml", 2).says("plain Promela has no clocks");
}

#[test]
fn other_commands_work_or_say_that_the_model_is_timed() {
    let desk = brake();
    desk.run("simulate brake.xml -p --steps 30", 0).says("wait");
    assert!(desk.json("explore brake.xml", 0)["discrete_states"].as_u64() > Some(5));
    desk.put("s.suite", "apply!\n");
    for line in [
        "lint brake.xml",
        "refines brake.xml brake.xml",
        "explore brake.xml -o g.dot",
        "convert brake.xml -o g.fts",
        "test generate brake.xml --cover states -o s.json",
        "test coverage brake.xml s.suite",
        "mutate brake.xml s.suite",
        "check brake.xml --ignore-features",
    ] {
        desk.run(line, 2).says("timed model");
    }
}
