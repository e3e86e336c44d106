//! Systems that crash, hang, flood or print garbage.

use crate::{Desk, ECHO, playing};

const START: &str = "read line; echo '{\"idle\": true}'; read line; echo last words >&2\n";

#[test]
fn each_way_to_break_down_has_its_verdict_and_the_last_lines_of_standard_error() {
    let cases = [
        ("exit 7", "crash", "exit status: 7"),
        ("kill -SEGV $$", "crash", "the system ended"),
        ("echo '{\"error\": \"no disk\"}'; read line", "crash", "no disk"),
        ("sleep 60", "hang", "no reply"),
        ("echo Traceback; read line", "garbage", "Traceback"),
        ("printf '\\377\\376\\n'; read line", "garbage", "no message"),
        ("echo '{}'; read line", "garbage", "no message"),
        ("echo '{\"output\": \"said\", \"refused\": true}'; read line", "garbage", "no message"),
        ("tr '\\0' x < /dev/zero", "flood", "more text"),
        ("yes ''", "flood", "more text"),
        ("yes '{\"output\": \"said\", \"args\": [\"text\"]}'", "output", "said"),
        ("echo '{\"idle\": true}'; read line", "silence", "no output"),
        ("echo '{\"refused\": true, \"idle\": true}'; read line", "refusal", "refusal"),
    ];
    for (script, kind, observed) in cases {
        let desk = Desk::with(&[("echo.kin", ECHO), ("sut.sh", &format!("{START}{script}"))]);
        let patience = if kind == "hang" || script == "yes ''" { 1 } else { 30 };
        let report = desk.json(&format!("test run echo.kin --sut 'sh sut.sh' --reply-timeout {patience}"), 1);
        let failure = &report["runs"][0]["failure"];
        assert_eq!((&report["verdict"], &failure["kind"]), (&"fail".into(), &kind.into()), "{script}");
        assert!(failure["observed"].as_str().unwrap().contains(observed), "{script}: {failure}");
        assert_eq!(failure["stderr"][0], "last words", "{script}");
    }
}

#[test]
fn a_system_that_talks_for_ever_within_its_rights_is_stopped_by_the_bound() {
    let model = "output tick machine Clock { state On { emit tick } }";
    let desk = Desk::with(&[("clock.kin", model), ("sut.sh", "yes '{\"output\": \"tick\"}'")]);
    assert_eq!(desk.json("test run clock.kin --sut 'sh sut.sh' --max-steps 500", 0)["steps"], 500);
    assert_eq!(desk.json("test run clock.kin --sut 'sh sut.sh'", 0)["steps"], 20_000);
    desk.put("ticks.suite", "tick\ttick\n");
    desk.run("test run clock.kin ticks.suite --sut 'sh sut.sh'", 0);
}

const MUTE: &str = "while read line; do echo '{\"idle\": true}'; done";

fn replying(reply: &str) -> String {
    format!("input go  output done  machine M {{ var n: 0..20000  state Idle {{ on go -> Work }} {reply} }}")
}

#[test]
fn silence_is_no_pass_where_the_model_cannot_be_followed() {
    let done = "state Reply { emit done -> Idle }";
    for (work, reason) in [
        (format!("state Work {{ step {{ assert n > 0 }} -> Reply }} {done}"), "faults"),
        (format!("state Work {{ step {{ n -= 1 }} -> Reply }} {done}"), "faults"),
        ("state Work { emit done if 10 / n > 0 -> Idle }".to_owned(), "faults"),
        (format!("state Work {{ when n < 10500 {{ n += 1 }}  else -> Reply }} {done}"), "too many states"),
    ] {
        let desk = Desk::with(&[("m.kin", &replying(&work)), ("sut.sh", MUTE), ("go.suite", "go\n")]);
        desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 3).says(reason);
    }
    let desk = Desk::with(&[("m.kin", &replying("state Work { step }")), ("sut.sh", MUTE), ("go.suite", "go\n")]);
    desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 0);
}

#[test]
fn a_live_test_is_inconclusive_just_where_a_search_finds_a_fault() {
    let mut cases = vec![
        ("", "provided !began || 10 / n > 0  state S { emit done if began && n > 5 }", true),
        ("", "provided n > 0  state S { emit done if 10 / n > 0 }", false),
        ("", "state S { when began -> T } state T { emit done if 10 / n > 0  else -> U } state U", true),
        ("", "state S { when began -> T } state T { when n == 0 -> U  else emit done if 10 / n > 0 } state U", false),
        ("", "state S { when began -> T } state T { step -> U } state U { step -> T  emit done if 10 / n > 0 }", true),
        ("", "state S { emit val(9 / n) if began }", true),
        ("", "state S { on go if 10 / n > 0 }", true),
        (" buffer 1", "state S { send c[n + 2](1) if began }", true),
    ];
    for buffer in ["", " buffer 1"] {
        cases.extend([
            (buffer, "state S { receive c[0](x) if 8 / x > 9 }", true),
            (buffer, "state S { receive c[0](x) if 8 / (x - 1) > 9 }", false),
            (buffer, "state S { receive c[0](0)  else receive c[0](x) if 8 / x > 9 }", false),
            (buffer, "state S { receive c[0](1)  else receive c[0](x) if 8 / x > 9 }", true),
            (buffer, "state S { receive c[0](== 1 / n) }", true),
            (buffer, "state S { receive c[0](== 1 / n) if n > 0 }", false),
            (buffer, "state S { receive c[1](x) if 8 / (x + n) > 1 }", false),
        ]);
    }
    for (buffer, states, faults) in cases {
        let model = format!(
            "input go  output done  output val(v: 0..9)  var n: 0..9, began: bool  channel c[2](0..9){buffer}
            machine Boss {{ state S {{ on go {{ began = true }} -> T }} state T {{ send c[0](0) -> U }} state U }}
            machine M {{ {states} }}"
        );
        let desk = Desk::with(&[("m.kin", &model), ("sut.sh", MUTE), ("go.suite", "go\n")]);
        desk.run("check m.kin --assertions", i32::from(faults));
        desk.run("test run m.kin go.suite --sut 'sh sut.sh'", if faults { 3 } else { 0 });
    }
}

#[test]
fn a_divisor_that_the_solver_cannot_judge_hides_no_failure() {
    let model = replying("state Work { for k in int emit done if k > 0 && 100 / (k * k) > 3 -> Idle }");
    let desk = Desk::with(&[("m.kin", &model), ("sut.sh", MUTE), ("go.suite", "go\n")]);
    desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 1);
}

#[test]
fn silence_is_no_pass_where_the_solver_cannot_rule_out_a_fault() {
    let guard = format!("100 / (k * k * k - 1{}) > 0 && n > 5", "0".repeat(36));
    let model = replying(&format!("state Work {{ for k in int emit done if {guard} -> Idle }}"));
    let desk = Desk::with(&[("m.kin", &model), ("sut.sh", MUTE), ("go.suite", "go\n")]);
    desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 3);
}

#[test]
fn a_wrong_value_is_a_failure_unless_its_own_guard_faults() {
    let guard = format!("100 / (k * k * k - 1{}) >= 0", "0".repeat(36));
    let model = format!(
        "input go  output val(v: int)
        machine M {{ state S {{ on go -> T }} state T {{ for k in int emit val(k) if k > 9 && {guard} -> S }} }}"
    );
    for (value, status) in [(1_000_000_000_000_u64, 3), (7, 1)] {
        let script = format!(r#"{START}echo '{{"output": "val", "args": [{value}], "idle": true}}'; read line"#);
        let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("go.suite", "go\n")]);
        desk.run("test run m.kin go.suite --sut 'sh sut.sh'", status);
    }
}

#[test]
fn else_follows_a_guarded_receive_of_any_type() {
    for (ty, send, rival, own) in [
        ("int", "send c(3)", "n > 5", "true"),
        ("int", "send c(3000000000)", "n < 5", "true"),
        ("int", "for k in int send c(k) if k < 3", "n > 5", "true"),
        ("int", "for k in 0..1 send c(k)", "n > 5", "true"),
        ("0..100000", "for k in 0..2000 send c(k)", "n > 5000", "true"),
        ("real", "send c(1.5)", "n > 5", "true"),
        ("text", r#"send c("a")"#, r#"n == "b""#, "true"),
        ("List", "send c(Nil)", "n is Cons", "true"),
        ("List", "send c(Cons(1, Nil))", "n is Nil", "n.head > 0"),
    ] {
        for buffer in ["", " buffer 1"] {
            let model = format!(
                "enum List {{ Nil, Cons(head: int, tail: List) }}  input go  output done  channel c({ty}){buffer}
                machine A {{ state S {{ on go -> T }} state T {{ {send} -> S }} }}
                machine B {{
                    state S {{ receive c(n) if {rival}  else receive c(n) if {own} -> T }}
                    state T {{ emit done -> S }}
                }}"
            );
            let desk = Desk::with(&[("m.kin", &model), ("sut.sh", MUTE), ("go.suite", "go\n")]);
            desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 1);
            desk.run(&format!("test run m.kin --max-steps 12 --sut {}", playing("m.kin")), 0);
        }
    }
}

#[test]
fn a_rival_that_takes_one_offer_hides_no_fault_of_another() {
    for (taken, status) in [(1, 3), (0, 1)] {
        let model = format!(
            "input go  output done  channel c(0..1)
            machine A {{ state S {{ on go -> T }} state T {{ for k in 0..1 send c(k) -> U }} state U }}
            machine B {{ state S {{ receive c({taken}) -> Z  else receive c(x) if 8 / x > 0 -> Z }} state Z }}"
        );
        let script = format!(r#"{START}echo '{{"output": "done", "idle": true}}'; read line"#);
        let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("go.suite", "go\n")]);
        desk.run("check m.kin --assertions", i32::from(status == 3));
        desk.run("test run m.kin go.suite --sut 'sh sut.sh'", status);
    }
}

#[test]
fn an_input_that_only_a_doubtful_state_takes_may_be_refused() {
    let model = "input go  input more  machine M {
        state S { on go -> T }
        state T { step -> Z  for a in int, b in int step if a > 0 && b > 0 && a * a == 2 * b * b -> W }
        state W { on more }
        state Z
    }";
    let script = format!(r#"{START}echo '{{"idle": true}}'; read line; echo '{{"refused": true}}'; read line"#);
    let desk = Desk::with(&[("m.kin", model), ("sut.sh", &script), ("go.suite", "go\tmore\n")]);
    desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 3);
}

#[test]
fn a_last_observation_is_judged() {
    let model = "input go  observe len: 0..9  machine M { state S { on go } bridge S: observed.len == 1 }";
    let observing = |len| format!(r#"{{"idle": true, "observe": {{"len": {len}}}}}\n"#);
    let right = observing(1);
    for (last, status) in [(observing(1), 0), (observing(7), 1), (r#"{"idle": true}\n"#.to_owned(), 0)] {
        let script = format!("read line; printf '{right}'; read line; printf '{right}{right}{last}'; read line");
        let desk = Desk::with(&[("m.kin", model), ("sut.sh", &script), ("go.suite", "go\n")]);
        desk.run("test run m.kin go.suite --sut 'sh sut.sh'", status);
    }
}

#[test]
fn an_output_whose_guard_faults_is_no_failure() {
    let script = format!(r#"{START}echo '{{"output": "done", "idle": true}}'; read line"#);
    let model = replying("state Work { emit done if 10 / n > 0 -> Idle }");
    let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("go.suite", "go\n")]);
    desk.run("test run m.kin go.suite --sut 'sh sut.sh'", 3).says("faults");
}

#[test]
fn what_a_system_says_at_the_very_end_is_judged() {
    let right = r#"{"output": "done", "idle": true}\n"#;
    for (reply, arguments, status) in [
        (right.to_owned(), "go.suite", 0),
        (right.to_owned(), "--max-steps 1", 0),
        (right.replace("done", "nonsense"), "--max-steps 1", 1),
        (right.repeat(2), "go.suite", 1),
        (right.repeat(2), "--max-steps 2", 1),
        (format!(r#"{right}\n{{"idle": true}}\n"#), "go.suite", 0),
        (format!(r#"{right}\n{{"idle": true}}\n{right}"#), "go.suite", 1),
    ] {
        let (model, script) = (replying("state Work { emit done -> Idle }"), format!("{START}printf '{reply}'"));
        let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("go.suite", "go\tdone\n")]);
        desk.run(&format!("test run m.kin --sut 'sh sut.sh' {arguments}"), status);
    }
}

#[test]
fn a_command_that_cannot_be_run_is_no_verdict() {
    let desk = Desk::with(&[("echo.kin", ECHO)]);
    desk.run("test run echo.kin --sut no-such-program", 2).says("cannot be run").says("no-such-program");
    desk.run("test run echo.kin", 2).says("--sut");
}

#[test]
fn no_process_is_left_behind() {
    let script = format!("{START}trap '' TERM INT HUP; sleep 600 & echo $! > child; wait");
    let desk = Desk::with(&[("echo.kin", ECHO), ("sut.sh", &script)]);
    desk.run("test run echo.kin --sut 'sh sut.sh' --reply-timeout 1", 1);
    assert!(!desk.still_runs("child"));
    for signal in ["INT", "TERM", "KILL"] {
        desk.put("child", "");
        let said = desk.interrupt("test run echo.kin --sut 'sh sut.sh' --reply-timeout 600", "child", signal);
        assert!(!desk.still_runs("child") && !said.contains("status 0") && !said.contains("pass"), "{signal}: {said}");
    }
}

#[test]
fn a_slow_start_is_no_hang() {
    let script = r#"sleep 2; while read line; do echo '{"idle": true}'; done"#;
    let desk = Desk::with(&[("m.kin", "input a machine M { state S { on a } }"), ("sut.sh", script)]);
    desk.run("test run m.kin --sut 'sh sut.sh' --reply-timeout 1.5 --max-steps 3", 0);
}

#[test]
fn a_time_limit_is_no_pass() {
    let desk = Desk::with(&[("echo.kin", ECHO)]);
    assert_eq!(desk.json("test run echo.kin --sut 'sleep 60' --time-limit 0.3", 3)["verdict"], "inconclusive");
}
