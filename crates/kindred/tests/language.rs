//! The `.kin` language: what its constructs mean, its messages, and conversion to it.

mod program;

use std::path::Path;

use kindred::{Budget, Family, FeatureSource, Opening, Property, Requirement, Settings, Sources};
use kindred_reference::random::{Construct, Knobs, Sample};
use program::Desk;

/// Each result's name with its violating products, or `false`.
fn answers(desk: &Desk, arguments: &str, status: i32) -> Vec<String> {
    let results = desk.json(&format!("check {arguments}"), status)["results"].take();
    let line = |it: &serde_json::Value| {
        format!("{}: {}", it["name"].as_str().unwrap(), it["violating"]["expression"].as_str().unwrap())
    };
    results.as_array().unwrap().iter().map(line).collect()
}

/// Runs statements once, and checks the model and its conversion.
#[track_caller]
fn run(declarations: &str, statements: &str, status: i32) -> String {
    let text = format!("{declarations}\nmachine M {{ state A {{ step {{ {statements} }} -> B }} final state B }}");
    let desk = Desk::with(&[("m.kin", &text)]);
    if status != 2 {
        desk.run("convert m.kin -o again.kin", 0);
        desk.run("check again.kin", status);
    }
    let output = desk.run("check m.kin", status);
    output.out + &output.err
}

#[test]
fn statements_run_in_order_and_branches_see_the_test_as_it_was() {
    let data = "var x: 0..9 = 1, y: 0..9, a: [3] 0..9 = [4, 5, 6]";
    run(data, "if x == 1 { x = 2; y = x + 1 } else { y = 9 }; assert x == 2 && y == 3", 0);
    run(data, "if x == 0 { y = 1 } else if x == 1 { x = 0; y = 2 } else { y = 3 }; assert y == 2", 0);
    run(data, "let old = x; x = 7; y = old; assert y == 1", 0);
    run(data, "for i in 0..2 { if a[i] > 4 { y += 1; a[i] = 0 } }; assert y == 2 && a == [4, 0, 0]", 0);
    run(data, "x = 9; if x < 3 { a[x] = 1; assert false }; assert a[0] == 4", 0);
    run(data, "a = [a[2], a[0], a[1]]; assert a == [6, 4, 5]", 0);
    run(data, "assert sum(i in 0..2: a[i]) == 15 && count(i in 0..2: a[i] % 2 == 0) == 2 && !any(i in 1..0: true)", 0);
    assert!(run(data, "if x == 1 { assert y == 1 }", 1).contains("assertion failed"));
}

#[test]
fn records_functions_and_tables_are_values() {
    let data = "record P { x: 0..9, tags: [2] bool }  var ps: [2] P = P(1, false), i: 0..3 = 1
                const SQUARE = [0, 1, 4]  fn flipped(p: P): P = P(9 - p.x, [!p.tags[1], p.tags[0]])";
    run(data, "ps[i] = flipped(ps[i]); assert ps[1] == P(8, [true, false]) && ps[0].x == 1 && ps[0] != ps[1]", 0);
    run(data, "assert SQUARE[i + 1] == 4 && mod(i - 8, 3) == 2 && (i - 8) % 3 == -1 && max(i, abs(-3)) == 3", 0);
    assert!(run(data, "assert SQUARE[i + 2] >= 0", 1).contains("outside its type"));
    assert!(run(data, "ps[i + 1].x = 0", 1).contains("index out of range"));
}

#[test]
fn nothing_wraps_unless_it_says_so() {
    assert!(run("var x: 0..3 = 3", "x += 1", 1).contains("outside its type"));
    run("var x: wrapping 0..3 = 3", "x += 1; assert x == 0", 0);
    assert!(run("var x: 0..9 = 9  fn f(n: 0..3): bool = n > 0", "assert f(x)", 1).contains("outside its type"));
    assert!(run("var x: 0..100000 = 70000", "assert x * x > 0", 2).contains("may need more"));
    run("wrapping arithmetic var x: 0..100000 = 65536", "assert x * x == 0", 0);
    assert!(run("var x: 0..9 = 8, n: 0..40 = 32", "assert x >> n == 8", 1).contains("outside its type"));
    assert!(run("", "assert 1 << 40 == 256", 2).contains("shifted so far"));
    run("wrapping arithmetic var x: 0..9 = 8, n: 0..40 = 32", "assert x >> n == 8", 0);
    assert!(run("var x: int", "x += 1", 2).contains("unbounded data cannot be searched"));
    let desk = Desk::with(&[("m.kin", "output o(0..1) machine M { var x: 0..2 = 2 state A { emit o(x) } }")]);
    desk.run("check m.kin", 1).says("outside its type");
}

#[test]
fn the_examples_have_their_violations() {
    let files = [
        ("vending.kin", include_str!("../../../examples/vending.kin")),
        ("p.kin", include_str!("../../../examples/philosophers.kin")),
    ];
    let desk = Desk::with(&files);
    assert_eq!(answers(&desk, "vending.kin", 1), ["safety: false", "paid: false", "served: Cancel && !Free"]);
    assert_eq!(answers(&desk, "p.kin", 1), ["safety: !Ordered && !Polite", "apart: false"]);
    assert_eq!(answers(&desk, "vending.kin --ctl 'EF can(refund)'", 1), ["EF can(refund): !Cancel"]);
    let states = |line: &str| desk.json(line, 0)["states"].as_u64().unwrap();
    assert!(states("explore p.kin --const N=5") > states("explore p.kin"));
    desk.run("explore p.kin --const M=5", 2).says("no constant `M`");
    desk.run("check vending.kin --save-traces traces", 1);
    desk.run("replay vending.kin traces/served.1.json", 1).says("on coin(1)");
}

#[test]
fn channels_match_and_guards_see_the_message() {
    let model = |buffer: &str| {
        format!(
            "enum Kind {{ job, stop }}  channel c(Kind, 0..5){buffer}  var total: 0..9
             machine Boss {{ state A {{ for n in 1..5 send c(job, n) -> B }} state B {{ send c(stop, 0) -> C }} final state C }}
             machine Worker {{
                 state Idle {{
                     receive c(job, n) if n > 3 {{ total = n }}
                     receive c(job, n) if n <= 3 -> Small
                     receive c(stop, _) -> Done
                 }}
                 state Small {{ receive c(kind, into total) {{ assert kind == stop }} -> Done }}
                 final state Done
             }}
             property totals: always (total == 0 || total > 3)
             property five: EF total == 5
             property small: always !Worker.Small"
        )
    };
    for buffer in ["", " buffer 2"] {
        let desk = Desk::with(&[("m.kin", &model(buffer))]);
        assert_eq!(answers(&desk, "m.kin", 1), ["safety: false", "totals: false", "five: false", "small: true"]);
    }
}

#[test]
fn the_guard_of_a_receive_faults_only_on_what_is_sent() {
    for (guard, bad) in
        [("8 / n > 1", 0), ("free[n]", 4), ("at < 2 && 8 / (n - at) > 1", 1), ("F && 8 / n > 1 || n > 1", 0)]
    {
        for (buffer, sent) in [("", 2), (" buffer 1", 2), ("", bad), (" buffer 1", bad)] {
            let text = format!(
                "features F  channel jobs[2](0..9){buffer}  var free: [4] bool = true, at: 0..2 = 1
                 machine Boss {{ state S {{ send jobs[1]({sent}) -> Done }} final state Done }}
                 machine Worker {{ state S {{ receive jobs[at](n) if {guard} {{ at = 2 }} -> Done }} final state Done }}"
            );
            let (desk, status) = (Desk::with(&[("m.kin", &text)]), i32::from(sent == bad));
            desk.run("convert m.kin -o again.kin", 0);
            for arguments in ["m.kin", "m.kin --engine symbolic", "again.kin"] {
                desk.run(&format!("check {arguments} --assertions"), status);
            }
        }
    }
}

#[test]
fn a_numbered_else_leaves_an_input_the_values_that_its_rival_does_not_take() {
    let text = "input coin(1..3)  var last: 0..3
                machine M { state S { on coin(1)  on coin(2)  else(1) on coin(into last) } }
                property never[n in 1..3]: always last != n";
    let expected = ["safety: false", "never[1]: false", "never[2]: true", "never[3]: true"];
    assert_eq!(answers(&Desk::with(&[("m.kin", text)]), "m.kin", 1), expected);
}

#[test]
fn the_guard_of_a_receive_protects_its_channel_and_patterns() {
    for receive in [
        "jobs[0](== wanted[at]) if live[at]",
        "jobs[at](1) if live[0] && at < 2",
        "jobs[at](n) if live[at] && 8 / n > 1",
        "jobs[at](n) if live[at] && (if n < 20 then 8 / n > 1 && n < 9 else false)",
    ] {
        for buffer in ["", " buffer 1"] {
            let text = format!(
                "channel jobs[2](0..9){buffer}  var at: 0..2 = 2, wanted: [2] 0..9, live: [3] bool = [true, true, false]
                 machine Boss {{ state S {{ send jobs[0](1) -> Done }} final state Done }}
                 machine Worker {{ final state S {{ receive {receive} }} }}"
            );
            Desk::with(&[("m.kin", &text)]).run("check m.kin --assertions", 0);
        }
    }
}

#[test]
fn an_input_does_not_yield_to_a_rival_that_yields_itself() {
    let model = |rival: &str, last: &str| {
        let text = format!(
            "features F  input coin(1..3)  input card  var got: bool
             machine M {{ state S {{ on card if F  else(1) on coin({rival})  {last} on coin(_) {{ got = true }} }} }}
             property never: always !got"
        );
        Desk::with(&[("m.kin", &text)])
    };
    for last in ["else", "else(2)"] {
        let desk = model("_", last);
        desk.run("convert m.kin -o again.kin", 0);
        for file in ["m.kin", "again.kin"] {
            assert_eq!(answers(&desk, file, 1), ["safety: false", "never: F"]);
        }
        model("1", last).run("check m.kin", 2).says("if it yields");
    }
    assert_eq!(answers(&model("1", "else(1, 2)"), "m.kin", 1), ["safety: false", "never: !F"]);
}

#[test]
fn a_feature_called_r_leaves_named_rewards_alone() {
    let desk = Desk::with(&[("m.kin", "features R  cost m  machine M { state A { step costs m(3) } }")]);
    desk.run(r#"check m.kin --query 'R{"m"}>2 [ S ]'"#, 0);
    desk.run(r#"check m.kin --query 'R{"m"}>4 [ S ]'"#, 1);
}

#[test]
fn a_feature_can_have_the_name_of_a_quantifier() {
    let text = "features A, E  var x: 0..1  machine M { state S { when A { x = 1 } -> T  step } state T { step } }
                property all: A[x == 0 U x == 1]  property some: E[x == 0 U x == 1]  property plain: always (A || x == 0)";
    let expected = ["safety: false", "all: true", "some: !A", "plain: false"];
    assert_eq!(answers(&Desk::with(&[("m.kin", text)]), "m.kin", 1), expected);
}

#[test]
fn lint_finds_a_deadlock_behind_an_attribute() {
    let features = "root R group allOf { Buf { int size in [0..3]; enum policy in { block, drop }; } }";
    for (guard, stuck) in [("Buf.size > 0", "2"), ("Buf.policy == drop", "4")] {
        let text = format!("features \"m.tvl\" machine M {{ state S {{ when {guard} -> T }} final state T }}");
        let answer = Desk::with(&[("m.kin", &text), ("m.tvl", features)]).json("lint m.kin", 1);
        assert_eq!(answer["hidden_deadlocks"][0]["products"]["count"], stuck, "{answer}");
    }
}

#[test]
fn a_constraint_is_spelled_as_a_guard_is() {
    let text = "features A, `B 2` where A implies `B 2`  machine M { state S { when `B 2` } }";
    let desk = Desk::with(&[("m.kin", text)]);
    assert_eq!(desk.json("check m.kin", 1)["products"], "3");
}

#[test]
fn a_send_or_a_receive_can_be_seen_as_an_action() {
    let model = |buffer: &str| {
        format!(
            "channel c(0..3){buffer}  action put(0..3), got(0..3)
             machine P {{ state A {{ send c(2) as put(2) -> B }} final state B }}
             machine Q {{ state A {{ receive c(n) as got(n) -> B }} final state B }}"
        )
    };
    for (buffer, seen) in [("", "put(2)\n"), (" buffer 1", "put(2)\tgot(2)\n")] {
        let desk = Desk::with(&[("m.kin", &model(buffer))]);
        desk.run("convert m.kin -o again.kin", 0);
        desk.run("test generate again.kin -o t.suite", 0);
        assert_eq!(desk.get("t.suite"), seen);
    }
}

#[test]
fn a_rendezvous_is_seen_as_its_receiver_where_the_sender_is_unseen() {
    for (sends, can_get, is_testable) in [
        ("send c(2) -> B", true, false),
        ("send c(1) -> B", false, false),
        ("send c(2) as put -> B", false, true),
        ("send c(1) -> B  send c(2) -> B", true, false),
        ("send c(1) -> B  else send c(2) -> B", false, false),
        ("send c(0) -> B  else send c(2) -> B", true, false),
    ] {
        let model = format!(
            "channel c(0..3)  action put, got
             machine P {{ state A {{ {sends} }} final state B }}
             machine Q {{ state A {{ receive c(1) -> B  receive c(n) as got if n > 1 -> B }} final state B }}
             property never_got: always !can(got)"
        );
        let desk = Desk::with(&[("m.kin", &model)]);
        desk.run("check m.kin --property never_got", i32::from(can_get));
        if !is_testable {
            desk.run("test run m.kin --sut true", 2).says("an action on a `receive` with no buffer");
        }
    }
}

#[test]
fn nothing_that_is_written_is_ignored() {
    let check = |text: &str, status| Desk::with(&[("m.kin", text)]).run("check m.kin", status);
    check("var x: 0..3 machine M { provided x == 1 provided x == 0 final state A { step { assert false } } }", 0);
    check("machine M { state A { exit -> B } state B }", 2).says("leads to no state");
    assert!(run("var a: [2] bool, i: 0..2 = 2", "print(a[i])", 1).contains("index out of range"));
    let choosing = |transitions| format!("channel c(0..1), d machine M {{ final state A {{ {transitions} }} }}");
    for transitions in ["receive c(_) else -> A", "step else receive d", "receive c(0) else receive d"] {
        check(&choosing(transitions), 2).says("`else` cannot choose");
    }
    check(&choosing("receive c(0) else receive c(_)"), 0);
}

#[test]
fn a_formula_can_share_its_line_and_use_the_letters_of_operators_as_names() {
    let text = "features F where F  enum Light { R, G }  var light: Light, input: bool \
                machine W[2] { var n: 0..1 state A { step { n = 1; light = G } -> B } final state B } \
                property a: always W[1].n == 0  property b: !W[0].B W light == G \
                property c: AG light == R  property d: AG -1 < W[0].n  property e: always (input implies !F)";
    let expected = ["safety: false", "a: true", "b: false", "c: true", "d: false", "e: false"];
    assert_eq!(answers(&Desk::with(&[("m.kin", text)]), "m.kin", 1), expected);
}

#[test]
fn hiding_an_action_does_not_pair_each_state_with_each() {
    let text = "action up(0..1), down(0..1)  var n: [2] 0..9
                machine M { state S { for i in 0..1 do up(i) if n[i] < 9 { n[i] += 1 }
                                      for i in 0..1 do down(i) if n[i] > 0 { n[i] -= 1 } } }";
    assert_eq!(Desk::with(&[("m.kin", text)]).json("refines m.kin m.kin --hide up", 0)["results"][0]["states"], 200);
}

#[test]
fn else_and_ignoring_take_only_what_is_left() {
    let desk = Desk::with(&[(
        "m.kin",
        "features F  input put(0..3), other  output note
         machine M {
             ignore others
             var last: 0..3
             state A { on put(v) if v > 1 && F -> B   on put(0) -> B   else on put(into last) if last == 0 -> C }
             state B { emit note -> A }
             state C
         }
         property left for F: always M.last <= 1
         property all_left for !F: EF M.last == 3
         property busy: always (M.B implies !can(other))
         property idle: always (M.C implies can(other) && can(put))
         property each[n in 0..1]: always (if n == 0 && true then true else M.last != 1)",
    )]);
    let expected = ["safety: false", "left: false", "all_left: false", "busy: false", "idle: false", "each[0]: false"];
    assert_eq!(answers(&desk, "m.kin", 1), [&expected[..], &["each[1]: true"]].concat());
}

#[test]
fn one_run_reports_each_fault_once_with_a_suggestion() {
    let text = "input coin(0..9)\nconst LIMIT = MAX\nconst MAX = 3\nmachine M {\n var credit: 0..9\n state Ready {\n\
                on coyn(v) -> Redy\n on coin(credit)\n emit coin(1)\n when credit { credt = 1; credit = 10 + LIMIT }\n\
                step { credit = 10 }\n }\n}\nproperty p: always credit > 0";
    let error = Desk::with(&[("m.kin", text)]).run("check m.kin", 2).err;
    let wanted = [
        "m.kin:2:15",
        "used before it is declared",
        "did you mean `coin`?",
        "did you mean `Ready`?",
        "write `into x`",
        "write `on coin`",
        "expected a `bool`, found a number",
        "did you mean `credit`?",
        "10 is outside 0..9",
        "write `M.credit`",
    ];
    wanted.iter().for_each(|text| assert!(error.contains(text), "no `{text}` in\n{error}"));
    assert_eq!(error.matches("error: ").count(), 9, "{error}");

    let text =
        "var x 0..3\nmachine M {\n state A {\n if x > 0 -> A\n step { x == 1 }\n when x = 1\n }\nmachine N { state B }";
    let error = Desk::with(&[("m.kin", text)]).run("check m.kin", 2).err;
    let wanted = ["give its type", "starts with `when`", "m.kin:5:11", "compare with `==`", "never closed"];
    wanted.iter().for_each(|text| assert!(error.contains(text), "no `{text}` in\n{error}"));
    assert_eq!(error.matches("error: ").count(), 5, "{error}");
}

#[test]
fn what_would_explode_is_refused() {
    let doubling: String = (1..60).map(|n| format!("fn f{n}(x: 0..1): 0..1 = f{0}(x) & f{0}(x)\n", n - 1)).collect();
    assert!(run(&format!("fn f0(x: 0..1): 0..1 = x\n{doubling}"), "", 2).contains("more than 5000000 parts"));
    assert!(run("", &format!("assert {}true{}", "(".repeat(9000), ")".repeat(9000)), 2).contains("levels deep"));
    assert!(run("var a: [2000][2000] bool", "", 2).contains("at most 1048576 values"));
    let desk = Desk::with(&[("m.kin", "input i(0..1000, 0..1000) machine M { state A { on i(a, b) } }")]);
    desk.run("check m.kin", 2).says("at most 200000 choices");
}

#[test]
fn a_transition_system_keeps_its_names_and_products() {
    let desk = Desk::with(&[("t.dot", include_str!("../../../examples/turnstile.dot"))]);
    desk.run("convert t.dot -o t.kin", 0);
    desk.run("refines t.dot t.kin --bisimulation", 0);
    assert_eq!(desk.json("explore t.kin", 0)["transitions"], desk.json("explore t.dot", 0)["transitions"]);
    std::fs::create_dir(desk.path("out")).unwrap();
    desk.run("convert vending.pml --products Tea -o out/v.kin", 0);
    assert_eq!(desk.json("check out/v.kin", 1)["products"], "8");
    desk.put("endless.pml", "bit x; active proctype p() { do :: x = 1 - x od }");
    desk.run("convert endless.pml -o e.kin", 0);
    assert_eq!(desk.run("check e.kin", 0).err, "");
    desk.put("never.pml", "bit x; active proctype p() { x = 1 } never { x == 0 }");
    desk.run("convert never.pml -o n.kin", 2).says("cannot express a never claim");
    assert!(!desk.path("n.kin").exists());
}

#[test]
fn converted_random_families_give_the_same_answers() {
    let lacking = [Construct::ChannelExtras, Construct::Priorities, Construct::Never, Construct::Monitor];
    let knobs = Knobs::default().without(&lacking);
    let (budget, opening) = (Budget::default(), Opening { features: FeatureSource::Free, ..Opening::default() });
    let (mut converted, settings) = (0, Settings { threads: 1, ..Settings::default() });
    for seed in 0..150 {
        let (case, mut sources) = (Sample::new(seed, &knobs), Sources::default());
        let mut rng = fastrand::Rng::with_seed(seed);
        let formulas: String = (0..3).map(|_| format!("\nltl {{ {} }}", case.formula(&mut rng, true))).collect();
        let file = sources.add("m.pml", &(case.promela + &formulas));
        let original = Family::parse(&mut sources, file, &opening).unwrap();
        let text = match original.kin_text(&mut sources, Path::new("m.kin")) {
            Ok(text) => text,
            Err(error) if error.message.contains("this model") => panic!("seed {seed}: {error}"),
            Err(_) => continue,
        };
        let brief = Budget::default().with_time(std::time::Duration::from_millis(200));
        if !original.explore(settings, &brief).is_ok_and(|graph| graph.limit.is_none() && graph.states < 3000) {
            continue;
        }
        let file = sources.add("m.kin", &text);
        let outcomes = [original, Family::parse(&mut sources, file, &opening).unwrap()].map(|family| {
            let mut properties = family.default_properties();
            properties.push(Property::new("progress", Requirement::Progress));
            let findings = family.check(&properties, settings, &budget).unwrap();
            Vec::from_iter(findings.answers.iter().map(|it| findings.space.describe(&it.violating, &budget).expression))
        });
        assert_eq!(outcomes[0], outcomes[1], "seed {seed}\n{text}");
        converted += 1;
    }
    assert!(converted > 40, "only {converted} were converted");
}
