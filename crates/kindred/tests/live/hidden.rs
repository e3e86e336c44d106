//! Small values that the model picks unseen and then computes with.

use crate::Desk;

/// Runs a suite against a system that answers only `ask`, with this value.
fn assert_verdict(states: &str, suite: &str, answer: u8, status: i32) {
    let model = format!("input inc, ask  output is(v: 0..3)  var n: 0..3  machine M {{ {states} }}");
    let script = format!(
        r#"while read line; do case $line in
            *ask*) echo '{{"output": "is", "args": [{answer}], "idle": true}}';;
            *) echo '{{"idle": true}}';;
        esac; done"#
    );
    let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("t.suite", suite)]);
    desk.run("test run m.kin t.suite --sut 'sh sut.sh'", status);
}

#[test]
fn a_hidden_counter_is_followed_for_long() {
    // 41 steps from 0 or 1.
    for (update, right) in [("if n < 3 { n += 1 }", [3, 3]), ("n = if n == 3 then 0 else n + 1", [1, 2])] {
        let states = format!(
            "state S {{ for k in 0..1 step {{ n = k }} -> T }}
            state T {{ on inc {{ {update} }}  on ask -> R }} state R {{ emit is(n) -> T }}"
        );
        for answer in 0..4 {
            assert_verdict(
                &states,
                &format!("{}ask\n", "inc\t".repeat(41)),
                answer,
                i32::from(!right.contains(&answer)),
            );
        }
    }
}

#[test]
fn a_silent_loop_over_a_hidden_value_is_followed() {
    for turn in ["for k in 0..2 step if k != n { n = k }", "step { n = (n + 1) % 3 }"] {
        let states = format!(
            "state S {{ on ask -> P }} state P {{ for k in 0..1 step {{ n = k }} -> U }}
            state U {{ {turn}  emit is(n) -> S }}"
        );
        for answer in 0..4 {
            assert_verdict(&states, "ask\n", answer, i32::from(answer == 3));
        }
    }
}
