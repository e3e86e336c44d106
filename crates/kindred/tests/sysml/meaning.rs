//! What the random designs do not have. Each sketch states its own answers as pragmas.

use crate::desk;
use crate::sketch::xml;

#[track_caller]
fn meets_its_pragmas(text: &str) {
    let desk = desk("");
    desk.put("design.xml", text);
    let output = desk.shell("kindred check design.xml --json");
    let report: serde_json::Value = serde_json::from_str(&output).unwrap_or_else(|_| panic!("{output}"));
    let results = &report["results"].as_array().unwrap()[1..];
    assert!(results.len() > 1);
    results.iter().for_each(|result| assert_eq!(result["verdict"], "holds", "{}", result["name"]));
}

#[test]
fn expressions_wrap_truncate_and_bind_as_in_avatar() {
    meets_its_pragmas(&xml("
        block A: int big = 2147483647; int n = -7; int m; int d; bool b; bool c = true; method int f(int v)
        start -> S | | | big = big + 1; m = n % 3; d = n / 2; b = !c; c = not(b); n = f(m)
        S -> T | !m == 0 and (d + 1 * 2 == -1 or b)
        pragma A<> A.T && A.big == -2147483648 && A.m == -1 && A.d == -3 && !A.b && A.c && A.n == -7
        pragma f E <> A.big == 0
    "));
}

#[test]
fn records_are_their_fields() {
    meets_its_pragmas(&xml("
        type Point: int x = 1; bool on
        type Mode: int Off; int Eco = 5
        block A: Point p; Point q; int mode = Mode.Eco; out put(Point p, int n)
        start -> !put(q, mode) | | | p.x = 4; p__on = true; q = p
        block B: Point r; int n; in get(int x, bool on, int n)
        start -> ?get(r, n) -> Got | r.on && n == Mode.Eco
        connect A.put B.get
        pragma A<> B.Got && B.r__x == 4 && B.r == A.p && B.n == Mode.Eco
        pragma E<> A.p != A.q || A.p.x == Point.x
    "));
}

#[test]
fn nested_blocks_share_signals_and_never_meet_themselves() {
    meets_its_pragmas(&xml("
        block Outer: out ping(); in pong()
        block Left in Outer
        start -> S -> !ping() -> Sent
        S -> ?pong() -> Got
        block Right in Outer
        start -> S -> ?pong() | | 2
        ?pong() -> Got
        connect Outer.ping Outer.pong
        pragma A<> Left.Sent && Right.Got
        pragma F E<> Left.Got
    "));
}

#[test]
fn library_calls_pass_by_reference_and_share_their_locals() {
    meets_its_pragmas(&xml("
        function Add: parameter int by; result int sum; int calls; out done()
        start -> Adding -> !done() | | | calls = calls + 1; sum = by + calls; by = 0
        block A: int a = 10; int b = 20; int r; int s; out tell()
        start -> Add(a / out tell() / r) -> Add(b / out tell() / s) -> End
        block B: in hear()
        start -> S -> ?hear() -> S
        connect A.tell B.hear
        pragma A<> A.End && A.r == 11 && A.s == 22 && A.a == 0 && A.Add__calls == 2
        pragma E<> A.Add.Adding && A.r == 11
    "));
}

#[test]
fn exits_reach_states_at_any_depth_but_no_inner_stop() {
    meets_its_pragmas(&xml("
        block A: int n; in halt()
        start -> Outer -> ?halt() -> Halted
        start#1 -> Middle
        start#2 -> Deep | | | n = 1
        Deep -> stop | | 5 | n = 2
        inside Outer: start#1; Middle
        inside Middle: start#2; Deep; stop
        block B: out halt()
        start -> !halt() | | 3, 9
        connect B.halt A.halt
        pragma E<> A.Halted && A.n == 1
        pragma F E<> A.Halted && A.n == 2
        pragma F E<> A.Outer && A.Deep
    "));
}

#[test]
fn boxes_with_one_name_are_one_state_and_what_no_arrow_reaches_is_not_read() {
    meets_its_pragmas(&xml("
        block A: int n
        start -> S#1
        S#2 -> ~!nothing() -> ~Skipped -> T
        Draft -> !missing(z) | what?
        connect A.deleted A.gone
        pragma A<> A.T
        pragma F E<> A.Draft
    "));
}

#[test]
fn settings_leave_out_blocks_and_time() {
    meets_its_pragmas(&xml("
        Ignored Broken;
        considerTimingOperators false
        block Broken
        S -> !missing()
        block A: timer t
        start -> setTimer(t, 50) -> S -> expire(t) -> Expired
        S -> Slow | | 9
        S -> Quick | | 1
        pragma E<> A.Slow
        pragma E<> A.Expired
    "));
}

#[test]
fn random_reads_its_bounds_before_it_assigns() {
    meets_its_pragmas(&xml("
        block A: int x = 3
        start -> random(x, 1, x + 1) -> S
        pragma E<> A.S && A.x == 4
        pragma A[] A.x >= 1 && A.x <= 4
    "));
}

#[test]
fn older_files_keep_guards_with_the_choice() {
    let text = xml("
        block A: int n
        start -> choice -> Taken
        pragma F E<> A.Taken
    ");
    let choice = text.split("type=\"5107\" id=\"").nth(1).unwrap().split('"').next().unwrap();
    let guard = |number, text| {
        format!(
            "<SUBCOMPONENT type=\"-1\"><father id=\"{choice}\" num=\"{number}\"/><infoparam value=\"{text}\"/></SUBCOMPONENT>"
        )
    };
    let end = "</AVATARStateMachineDiagramPanel>";
    meets_its_pragmas(&text.replace(end, &(guard(0, "[n == 1]") + &guard(1, "[broken]") + end)));
}

#[test]
fn the_size_of_delays_does_not_change_the_number_of_states() {
    let states = |scale: i32, window: i32| {
        let [a, b, c, d] = [3, 7, 5, 3 + window].map(|delay| delay * scale);
        let design = desk(&format!(
            "
            block A: int period = {b}; out tick()
            start -> S -> !tick() | | period
            !tick() -> S | | {a}, {d}
            block B: timer t; in tick()
            start -> setTimer(t, {c}) -> W -> ?tick() -> setTimer(t, {c})
            W -> expire(t) -> W
            connect A.tick B.tick
        "
        ));
        design.json("explore design.xml", 0)["states"].as_u64().unwrap()
    };
    assert_eq!(states(1000, 0), states(1, 0));
    assert_eq!(states(1000, 4), states(1, 4));
    assert!(states(1, 4) > states(1, 0));
    // A window costs nothing while no other clock runs.
    let alone = desk("block A\n start -> S -> S | | 1, 1000000");
    assert_eq!(alone.json("explore design.xml", 0)["states"], 3);
}

#[test]
fn wide_windows_are_checked_on_zones_and_their_traces_replay() {
    let design = desk(
        "
        block A: out ready()
        start -> Working -> Done | | 1000, 3001
        Done -> !ready() -> Working
        block B: timer t; in ready()
        start -> setTimer(t, 3000) -> W -> ?ready() -> setTimer(t, 3000)
        W -> expire(t) -> Late
        block C
        start -> S -> S | | 700, 2500
        connect A.ready B.ready
    ",
    );
    let answer =
        design.json("check design.xml --deadlock --query 'A[] !B.Late' --query 'A<> B.Late' --save-traces t", 1);
    for (result, verdict) in answer["results"].as_array().unwrap().iter().zip(["holds", "violated", "violated"]) {
        assert!(result["verdict"] == verdict && result["states"].as_u64().unwrap() < 5000, "{result:.300}");
    }
    design.run("replay design.xml t/property.2.1.json", 1);
    design.run("replay design.xml t/property.3.1.json", 1);
}

#[test]
fn a_limit_stops_the_counting_of_a_long_wait() {
    let design = desk("block A\n start -> S -> T | | 19000000\nblock B\n start -> S -> T | | 1, 20000000");
    design.run("check design.xml --query 'A[] !(A.T && B.S)' --time-limit 0.5", 3).says("time limit");
}

#[test]
fn philosophers_have_no_start_steps() {
    let mut sketch = String::new();
    for own in 0..5 {
        sketch += &format!(
            "
            block P{own}: out takeL(); out takeR(); out dropL(); out dropR()
            start -> Think -> !takeL() -> Half -> !takeR() -> Eat -> !dropL() -> !dropR() -> Think
            block F{own}: in takeL(); in takeR(); in dropL(); in dropR()
            start -> Free -> ?takeL() -> ?dropL() -> Free -> ?takeR() -> ?dropR() -> Free
        "
        );
    }
    for (own, signal) in (0..5).flat_map(|own| ["take", "drop"].map(|signal| (own, signal))) {
        sketch += &format!("connect P{own}.{signal}L F{own}.{signal}L\n");
        sketch += &format!("connect P{own}.{signal}R F{}.{signal}R\n", (own + 1) % 5);
    }
    assert_eq!(desk(&sketch).json("explore design.xml", 0)["states"], 3u32.pow(5) - 1);
}

#[test]
fn data_that_is_only_passed_around_is_left_out() {
    let desk = desk(
        "
        block A: int v; int copy; out put(int v)
        start -> S -> random(v, 0, 1) -> T -> !put(copy) | | | copy = v
        !put(copy) -> S
        block B: int w; in get(int v)
        start -> S -> ?get(w) -> S
        connect A.put B.get asynchronous blocking size=8
    ",
    );
    let states = |query: &str| {
        desk.json(&format!("check design.xml --query '{query}'"), 0)["results"][0]["states"].as_u64().unwrap()
    };
    assert!(states("A[] A.v < 2") < 100 && states("A[] B.w < 2") > 500);
}
