//! The PRISM reader, weights in `.kin`, hard numerical cases, and what `check` prints.

use serde_json::Value;

use crate::program::Desk;

fn sensor() -> Desk {
    Desk::with(&[
        ("s.prism", include_str!("../../../../examples/sensor.prism")),
        ("s.uvl", include_str!("../../../../examples/sensor.uvl")),
        ("s.props", include_str!("../../../../examples/sensor.props")),
    ])
}

fn results(name: &str, model: &str, queries: &[&str], options: &str, status: i32) -> Vec<Value> {
    let queries: String = queries.iter().map(|query| format!(" --query '{query}'")).collect();
    Desk::with(&[(name, model)]).json(&format!("check {name} {queries} {options}"), status)["results"]
        .as_array()
        .unwrap()
        .clone()
}

/// Each query has this fraction, and by default bounds that hold it.
#[track_caller]
fn assert_values(name: &str, model: &str, expected: &[(&str, &str)]) {
    let queries: Vec<&str> = expected.iter().map(|it| it.0).collect();
    let (exact, bounded) = (results(name, model, &queries, "--exact", 0), results(name, model, &queries, "", 0));
    for (((query, fraction), exact), bounded) in expected.iter().zip(exact).zip(bounded) {
        assert_eq!(exact["values"][0]["exact"], *fraction, "{query}");
        assert_near(&bounded, exact["max"].as_f64().unwrap());
    }
}

#[track_caller]
fn assert_near(result: &Value, truth: f64) {
    let [lower, upper] = ["lower", "upper"].map(|end| result["values"][0][end].as_f64().unwrap());
    assert!(lower <= truth && truth <= upper && upper - lower <= 2e-6 * truth.abs(), "{truth} beside {result}");
}

#[test]
fn no_part_of_a_query_is_read_and_then_ignored() {
    let body = "module m x : [0..2]; [] x<2 -> (x'=x+1); endmodule rewards \"r\" true : 1; endrewards";
    let (chain, rates) = (format!("dtmc {body}"), format!("ctmc {body}"));
    let steps = "P=? [ F^{steps<=1} x=2 ]";
    assert_values("m.pm", &chain, &[(steps, "0"), ("filter(count, x=0 => x=1 => false)", "3")]);
    assert_eq!(results("m.sm", &rates, &[steps], "", 3)[0]["verdict"], "inconclusive");
    let desk = Desk::with(&[("m.pm", &chain)]);
    for query in [r#"S{"r"}=? [ x=2 ]"#, r#"P{"r"}=? [ F x=2 ]"#, "Pmin max=? [ F x=2 ]", r#"P=? [ F{"r"} x=2 ]"#] {
        desk.run(&format!("check m.pm --query '{query}'"), 2).says("expected");
    }
    for query in ["R=? [ I=1.5 ]", "R=? [ C<=1.5 ]"] {
        desk.run(&format!("check m.pm --estimate --query '{query}'"), 2).says("a number of steps is whole");
    }
}

/// From 1 it goes down or up, and stays there.
const FORK: &str = "dtmc module m x : [0..2] init 1; [] x=1 -> 0.25 : (x'=0) + 0.75 : (x'=2); endmodule";

#[test]
fn a_filter_can_be_written_in_braces() {
    let expected = [
        ("P=? [ F x=2 {x<2}{max} ]", "3/4"),
        ("P=? [ F x=0 {x<2}{min} ]", "1/4"),
        ("P=? [ F x=2 {x=2} ]", "1"),
        ("filter(count, P>0.5 [ F x=2 {x>0} ])", "3"),
        ("filter(count, P>0.8 [ F x=2 {x>0} ])", "0"),
        ("P=? [ x=min(2) ]", "0"),
    ];
    assert_values("m.pm", FORK, &expected);
}

#[test]
fn a_filter_calculates_only_in_its_states() {
    let odds = "P=? [ F x=2 ] / P=? [ F x=0 ]";
    assert_values(
        "m.pm",
        FORK,
        &[(&format!("filter(max, {odds}, x<2)"), "3"), ("filter(sum, 2 * T=? [ F x=2 ], x=2)", "0")],
    );
    assert_eq!(results("m.pm", FORK, &[&format!("filter(max, {odds}, x>0)")], "", 3)[0]["verdict"], "inconclusive");
}

#[test]
fn a_whole_path_formula_can_stand_in_parentheses() {
    assert_values(
        "m.pm",
        FORK,
        &[("P=? [ (F x=2) ]", "3/4"), ("P=? [ ((x=1) U<=1 (x=0)) ]", "1/4"), ("P=? [ (x=1) U x=0 ]", "1/4")],
    );
    assert_eq!(results("m.pm", FORK, &["P=? [ (F x=2) & x=0 ]"], "", 3)[0]["verdict"], "inconclusive");
}

#[test]
fn a_formula_cannot_be_renamed() {
    let model = "mdp formula f = x<2; formula g = y<1;
        module one x : [0..2]; [] f -> (x'=min(2,x+1)); endmodule module two = one [ x=y, f=g ] endmodule";
    Desk::with(&[("m.pm", model)]).run("check m.pm", 2).says("`f` cannot be renamed");
}

#[test]
fn the_label_init_holds_in_the_initial_states_alone() {
    let counts = |inside, outside| [(r#"filter(count, "init" & x<2)"#, inside), (r#"filter(count, !"init")"#, outside)];
    assert_values("m.pm", FORK, &counts("1", "2"));
    assert_values("m.pm", FORK, &[(r#"filter(max, P=? [ F x=2 ], "init")"#, "3/4")]);
    assert_values("m.pm", &format!("{} init x<2 endinit", FORK.replace(" init 1", "")), &counts("2", "1"));
}

#[test]
fn runs_are_quantified_where_a_finite_one_decides() {
    let queries =
        ["E [ F x=0 ]", "A [ G x>0 ]", "A [ X x!=1 ]", "A [ G E [ F x=2 ] ]", "E [ x=0 U x=2 ]", "A [ F x!=1 ]"];
    let verdicts = Vec::from_iter(results("m.pm", FORK, &queries, "", 1).iter().map(|it| it["verdict"].clone()));
    assert_eq!(verdicts, ["holds", "violated", "holds", "violated", "violated", "inconclusive"]);
}

#[test]
fn properties_use_each_other_by_name() {
    let properties = r#""odds": "up" / (1 - "up"); "up": P=? [ F "top" ]; "top": x=2 | "never"; "never": false;"#;
    let desk = Desk::with(&[("m.pm", FORK), ("m.pm.props", properties)]);
    assert_eq!(desk.json("check m.pm --exact --property odds", 0)["results"][0]["values"][0]["exact"], "3");
    desk.put("m.pm.props", r#""a": !"b"; "b": "a" & "a";"#);
    desk.run("check m.pm", 2).says("m.pm.props:1").says("in a cycle");
}

#[test]
fn an_integer_needs_no_range() {
    let model = "dtmc const N; const M; module m x : int; [] x>-N -> 0.5 : (x'=x-M) + 0.5 : true; endmodule";
    assert_eq!(results("m.pm", model, &["T=? [ F x=-3 ]"], "--exact -D N=3,M=1", 0)[0]["values"][0]["exact"], "6");
    Desk::with(&[("m.pm", model)]).run("check m.pm", 2).says("`N` has no value").says("none either: M");
}

#[test]
fn expressions_mean_what_they_do_in_prism() {
    let model = "dtmc const double h = q * 2; const double q = 2.5e-1; formula f = x/4;
        module m x : [-3..3] init -3; y : [0..9] init 9; [] x<3 -> (x'=x+1) & (y'=mod(x, 3)); endmodule";
    let count = |condition: &str| format!("filter(count, {condition})");
    let cases = [
        (count("!x=1"), "6"),
        (count("f < h"), "5"),
        (count("floor(x/2) = -1"), "2"),
        (count("ceil(x/2) = -1 | round(f) = 1"), "4"),
        (count("x != 0 & 3/x >= -1.5"), "5"),
        (count("y = mod(x - 1, 3)"), "6"),
        (count("x >= 0 & pow(2, x) > 2"), "2"),
        (count("x * 0.333333333333333333333 < 1 <=> true"), "7"),
        (count("y > 0 => floor(log(y, 2)) = 1"), "4"),
        (count("func(max, x, -1, min(y, 0)) = 0"), "4"),
        ("filter(avg, x * x)".into(), "4"),
        ("1 - P=? [ X x=-2 ] / 4".into(), "3/4"),
        ("P=? [ x<0 W x=5 ] + P=? [ x=2 R x<3 ] + P=? [ F[2,3] x=0 ] + P=? [ F>3 x=0 ]".into(), "2"),
        ("T=? [ F P>0 [ X \"deadlock\" ] ]".into(), "5"),
    ];
    assert_values("a.pm", model, &Vec::from_iter(cases.iter().map(|(query, value)| (query.as_str(), *value))));
}

#[test]
fn modules_are_renamed_after_formulas_and_update_at_once() {
    let model = "dtmc formula low = a < 2; global g : [0..1];
        module one a : [0..2] init 1; c : [0..2]; [swap] low & g=0 -> 1/2 : (a'=c) & (c'=a) + 1/2 : (a'=b+1); endmodule
        module two = one [ a=b, b=a, c=d ] endmodule";
    assert_values("a.prism", model, &[("P=? [ X a=2 & b=2 ]", "1/4"), ("P=? [ X a=0 & c=1 & b=2 & d=0 ]", "1/4")]);
    let several = "dtmc module m x : [0..1000000]; y : [0..3]; [] y>0 -> (y'=y-1); endmodule init x=7 & y>=2 endinit";
    let result = &results("a.prism", several, &["T=? [ F y=0 ]"], "", 0)[0];
    assert_eq!((&result["min"], &result["max"], &result["states"]), (&2.into(), &3.into(), &4.into()));
}

/// Iteration would need about 2^N sweeps, and from N = 1000 on floating point underflows.
#[test]
fn stiff_chains_and_decision_processes_are_solved() {
    for (kind, size) in [("dtmc", 100), ("dtmc", 1200), ("mdp", 80)] {
        let other = if kind == "mdp" { "[] x=N -> 0.6 : (x'=N-1) + 0.4 : (x'=N+1); [] x=N -> true;" } else { "" };
        let model = format!(
            "{kind} const N = {size}; module m x : [0..2*N] init N; [] x=N -> 0.7 : (x'=N-1) + 0.3 : (x'=N+1); {other}
            [] x>0 & x<N -> 0.5 : (x'=x-1) + 0.5 : (x'=N); [] x>N & x<2*N -> 0.5 : (x'=x+1) + 0.5 : (x'=N); endmodule"
        );
        results("a.prism", &model, &["Pmax=? [ F x=0 ]", "Smax=? [ x=0 ]"], "", 0)
            .iter()
            .for_each(|it| assert_near(it, 0.7));
    }
    let queue = "ctmc module m x : [0..3000] init 3000; [] x<3000 -> 1 : (x'=x+1); [] x>0 -> 3 : (x'=x-1); endmodule";
    assert_near(&results("a.sm", queue, &["S=? [ x=40 ]"], "", 0)[0], 2.0 / 3f64.powi(41));
}

/// These are too wide for elimination, and symmetry gives their values.
#[test]
fn iteration_gives_bounds_on_large_components() {
    let axis = |name: &str, up: &str| {
        format!("[] x>0 & x<12 -> {up} : ({name}'=min({name}+1,12)) + 1-{up} : ({name}'=max({name}-1,0));")
    };
    let walk = |kind: &str, more: &str| {
        format!(
            "{kind} module m x : [0..12] init 3; y : [0..12]; z : [0..12]; w : [0..3]; {} {} {} {more} [] x>0 & x<12 -> (w'=mod(w+1,4)); endmodule",
            axis("x", "0.5"),
            axis("y", "0.5"),
            axis("z", "0.5")
        )
    };
    let chain = results("a.prism", &walk("dtmc", ""), &["P=? [ F x=12 ]", "T=? [ F x=0 | x=12 ]"], "", 0);
    let decisions = results("a.prism", &walk("mdp", ""), &["Pmax=? [ F x=12 ]", "Tmin=? [ F x=0 | x=12 ]"], "", 0);
    let closed = walk("dtmc", "").replace("x>0 & x<12", "true");
    let long_run = results("a.prism", &closed, &["S=? [ x=0 ]"], "", 0);
    for (result, truth) in chain.iter().chain(&decisions).chain(&long_run).zip([0.25, 108.0, 0.25, 27.0, 1.0 / 13.0]) {
        assert_near(result, truth);
    }
}

/// Three independent queues, whose rates differ ten thousand times.
#[test]
fn a_large_stiff_chain_has_a_long_run() {
    let queue = |(name, rate)| {
        format!(
            "module m{name} {name} : [0..15]; [] {name}<15 -> {rate} : ({name}'={name}+1); [] {name}>0 -> 2*{rate} : ({name}'={name}-1); endmodule "
        )
    };
    let model = "ctmc ".to_owned() + &[("x", 1), ("y", 30), ("z", 10_000)].map(queue).concat();
    assert_near(&results("a.sm", &model, &["S=? [ x=0 ]"], "", 0)[0], 0.5 / (1.0 - 0.5f64.powi(16)));
}

#[test]
fn long_time_bounds_have_the_values_of_their_closed_forms() {
    let flips =
        "ctmc module m x : [0..1]; [] x=0 -> 3 : (x'=1); [] x=1 -> 1 : (x'=0); endmodule rewards x=1 : 1; endrewards";
    let forks = "ctmc module m x : [0..2]; [] x=0 -> 1 : (x'=1) + 3 : (x'=2); endmodule rewards x=0 : 1; endrewards";
    // It has not settled at the shortest bound.
    let stiff = "ctmc module m x : [0..2]; [] x<2 -> (x'=1-x); [] x<2 -> 0.0001 : (x'=2); endmodule";
    for time in [2e4, 1e7, 1e15] {
        let cases = [
            (flips, format!("P=? [ F[{time},{time}] x=1 ]"), 0.75),
            (flips, format!("R=? [ C<={time} ]"), 0.75 * time - 0.1875),
            (forks, format!("P=? [ F<={time} x=1 ]"), 0.25),
            (forks, format!("R=? [ C<={time} ]"), 0.25),
            (stiff, format!("P=? [ F<={time} x=2 ]"), 1.0 - f64::exp(-time / 1e4)),
        ];
        for (model, query, truth) in cases {
            assert_near(&results("a.sm", model, &[&query.replace("1000000000000000", "1e15")], "", 0)[0], truth);
        }
    }
    let rare = stiff.replace("0.0001", "1e-7") + " rewards x<2 : 1; endrewards";
    let found = results("a.sm", &rare, &["P=? [ F<=1e7 x=2 ]", "R=? [ C<=1e7 ]"], "", 0);
    assert_near(&found[0], 1.0 - f64::exp(-1.0));
    assert_near(&found[1], 1e7 * (1.0 - f64::exp(-1.0)));
}

#[test]
fn a_value_that_is_still_falling_has_not_settled() {
    for rate in [100.0, 1000.0] {
        let model = format!(
            "ctmc module m x : [0..2]; [] x<2 -> {rate} : (x'=1-x) + 1 : (x'=2); endmodule
             rewards \"up\" x<2 : 1; endrewards rewards \"steep\" x<2 : 1e15; x=2 : 1; endrewards"
        );
        let cases = [
            ("R{\"up\"}=? [ C<=100 ]", 1.0),
            ("R{\"up\"}=? [ C<=1e9 ]", 1.0),
            ("P=? [ G<=20 x<2 ]", f64::exp(-20.0)),
            ("R{\"steep\"}=? [ I=100 ]", 1.0),
            ("R{\"steep\"}=? [ I=30 ]", 1.0 + 1e15 * f64::exp(-30.0)),
        ];
        let found = results("a.sm", &model, &cases.map(|case| case.0), "", 0);
        cases.iter().enumerate().for_each(|(at, case)| assert_near(&found[at], case.1));
    }
}

#[test]
fn the_bounds_0_and_1_do_not_depend_on_rounding() {
    let model = "ctmc module m x : [0..1]; [] x=0 -> 100 : (x'=1); endmodule";
    let queries = ["P>=1 [ F<=50 x=1 ]", "P>0 [ G<=50 x=0 ]", "P>=1 [ F x=1 ]", "P>0 [ F<=0 x=1 ]"];
    let verdicts = Vec::from_iter(results("a.sm", model, &queries, "", 1).iter().map(|it| it["verdict"].clone()));
    assert_eq!(verdicts, ["violated", "holds", "holds", "violated"]);
    assert_near(&results("a.sm", model, &["P=? [ G<=0.3 x=0 ]"], "--exact", 0)[0], (-30f64).exp());
    // 1 - 1/e, to more digits than the bounds have.
    let close = &results("a.sm", model, &["P>=0.63212055882855767840 [ F<=0.01 x=1 ]"], "", 3)[0];
    assert_eq!((&close["verdict"], &close["undecided"]["count"]), (&"inconclusive".into(), &"1".into()));
}

#[test]
fn a_fault_is_shown_with_its_state_a_path_and_its_products() {
    let model = |command: &str| {
        format!("const bool A; module m x : [0..3]; [] x<2 -> (x'=x+1); [] x=2 -> {command}; endmodule")
    };
    let cases = [
        ("dtmc", "0.5 : true + (A ? 0.4 : 0.5) : true", "add up to 0.9, not 1"),
        ("ctmc", "(A ? -1 : 1) : true", "a rate is negative"),
        ("mdp", "(x'=A ? x+2 : x)", "out of range"),
        ("mdp", "(x'=A ? min(x * 2000000000, 3) : x)", "out of range"),
        ("dtmc", "(A ? 1/(x-2) : 1) : true", "division by zero"),
    ];
    for (kind, command, message) in cases {
        let desk = Desk::with(&[
            ("a.prism", &format!("{kind} {}", model(command))),
            ("a.uvl", "features\n\tR\n\t\toptional\n\t\t\tA\n"),
        ]);
        desk.run("check a.prism", 2).says(message).says("1 of the products: A").says("in the state x=2").says("1: x=1");
        desk.run("check a.prism --products !A", 0);
    }
    let untaken = "dtmc module a x : [0..1]; [go] true -> (x'=x+2); [] true -> 0 : (x'=2) + 1 : true; endmodule module b [go] false -> true; endmodule";
    Desk::with(&[("a.prism", untaken)]).run("check a.prism", 0);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let deep = format!("module m x : [0..1] init {}0{}; endmodule", "(".repeat(9000), ")".repeat(9000));
    let doubling: String = (1..60).map(|it| format!("formula f{it} = f{0} + f{0};", it - 1)).collect();
    let doubling = format!("formula f0 = x; {doubling} module m x : [0..1]; [] f59 = 0 -> true; endmodule");
    let cases = [
        ("const N; module m x : [0..N]; endmodule", "--const N=VALUE"),
        ("const a = b; const b = a; module m x : [0..a]; endmodule", "defined by itself"),
        ("pta module m endmodule", "type `pta`"),
        ("module m x : [0..1]; [] x -> true; endmodule", "expected a condition"),
        ("module m x : [0..1]; [] true -> (x'=x/2); endmodule", "expected an integer"),
        ("module m x : [0..1] init 2; endmodule", "starts outside its range"),
        ("module m x : bool; endmodule module n [] true -> (x'=true); endmodule", "belongs to another module"),
        ("module m x : bool; endmodule module n = m [ a=b ] endmodule", "declared twice"),
        ("module m x : bool; endmodule init x & !x endinit", "no state is initial"),
        ("module m x : bool", "expected `;`"),
        (&deep, "nested more than"),
        (&doubling, "written out"),
    ];
    for (model, message) in cases {
        Desk::with(&[("a.prism", model)]).run("check a.prism", 2).says(message);
    }
    let desk = Desk::with(&[(
        "a.nm",
        "module m x : bool; [] true -> true; [] true -> (x'=true); endmodule rewards x : -1; endrewards",
    )]);
    desk.run("check a.nm --query 'P=? [ F x ]'", 2).says("depends on a scheduler");
    desk.run("check a.nm --query 'Rmax=? [ C<=2 ]'", 2).says("a reward is negative");
    desk.run(&format!("check a.nm --query '{}x{}'", "P>0 [ x W ".repeat(40), " ]".repeat(40)), 2)
        .says("nested more than");
    desk.run("check a.nm --query 'P>=99 [ F x ]'", 2).says("at most 1");
    desk.run("check a.nm --query 'P>0 [ F x ]' --fair", 2).says("--fair");
    desk.run("check a.nm --query 'Pmax=? [ G F x ]'", 3).says("only one of");
    desk.run("check a.nm --query 'Pmax=? [ F x ]' --estimate", 3).says("scheduler");
    for command in
        ["simulate a.nm", "lint a.nm", "explore a.nm -o a.dot", "convert a.nm -o a.kin", "check a.nm --ltl x"]
    {
        desk.run(command, 2);
    }
}

#[test]
fn a_family_gives_sets_values_effects_and_a_table() {
    let desk = sensor();
    let results = desk.json("check s.prism --effects --csv out.csv", 1)["results"].clone();
    assert_eq!(results[0]["violating"]["count"], "6");
    assert_eq!(
        (&results[1]["min"], &results[1]["values"][0]["products"]["expression"]),
        (&2.into(), &"Tries == 1 && !Booster && !Relay".into())
    );
    assert_eq!(results[1]["effects"][0]["feature"], "Booster");
    assert_eq!(desk.get("out.csv").lines().count(), 1 + results[1]["values"].as_array().unwrap().len());
    desk.run("check s.prism --const Tries=2", 2).says("--products");
    desk.run("check s.prism --time-limit 0", 3).says("the time limit was reached");
}

#[test]
fn an_estimate_says_so_and_depends_only_on_its_seed() {
    let desk = sensor();
    let run = |options: &str| {
        desk.run(&format!("check s.prism --property energy --estimate --runs 500 {options}"), 0)
            .says("an estimate from 500 runs")
            .out
    };
    assert_eq!(run("--threads 1"), run("--threads 3"));
    assert_ne!(run("--seed 1"), run("--seed 2"));
    let endless = "dtmc module m x : [0..2]; [] x<2 -> (x'=1-x); endmodule";
    assert_eq!(
        results("a.prism", endless, &["P<0.5 [ F x=2 ]"], "--estimate --runs 100 --run-length 50", 3)[0]["verdict"],
        "inconclusive"
    );
}

#[test]
fn weights_and_costs_in_kin() {
    let model = "channel link(0..1) cost energy, waiting = if Sender.Done then 0 else 0.5
        machine Sender { var bias: 1..3 = 3
            state Ready { send link(1) costs energy(bias) weight bias -> Done weight 1 { bias = 1 } weight 0 -> Never }
            final state Done final state Never }
        machine Receiver { var got: 0..1 final state Idle { receive link(v) costs energy(0.5) weight 0.2 { got = v } weight 0.6 } }";
    let expected = [
        ("P=? [ X Sender.Done && Receiver.got == 1 ]", "3/16"),
        ("R{\"energy\"}=? [ F Sender.Done ]", "17/4"),
        ("R{waiting}=? [ F Sender.Done ]", "3/4"),
        ("P=? [ !Sender.Never U{\"energy\"}<=5 Sender.Done ]", "7/8"),
        ("P=? [ F P>=1 [ G Sender.Done ] ]", "1"),
    ];
    assert_values("a.kin", model, &expected);
    Desk::with(&[("a.kin", model)]).run("check a.kin --ltl 'always !Sender.Never'", 0);

    let copies = "machine M[2] { var n: 0..2 state S { for k in 1..2 when n == 0 weight k + self { n = 1 } weight 1 { n = 2 } } }";
    assert_values("a.kin", copies, &[("Pmax=? [ F M[1].n == 1 ]", "3/4"), ("Pmin=? [ F M[0].n == 1 ]", "1/2")]);

    let plain = "features Taxi cost fare machine Car { state A { step costs fare(2) when Taxi costs fare(9) -> B } state B { step costs fare(1) -> A } }
        property best: R{\"fare\"}max=? [ S ]
        property rich for Taxi: R{\"fare\"}max>=5 [ S ]";
    let results = Desk::with(&[("a.kin", plain)]).json("check a.kin", 0)["results"].clone();
    assert_eq!(
        (&results[1]["min"], &results[1]["max"], &results[2]["verdict"]),
        (&2.into(), &5.into(), &"holds".into())
    );
}
