//! Transitions that yield to one another and test a value that the tester cannot see, beside trying each value.

use fastrand::Rng;

use crate::Desk;

const VALUES: usize = 4;

struct Branch {
    /// It takes this value, or else all others.
    test: (usize, bool),
    rivals: Vec<usize>,
}

impl Branch {
    fn random(rng: &mut Rng, position: usize) -> Self {
        Self { test: (rng.usize(..VALUES), rng.bool()), rivals: (0..position).filter(|_| rng.bool()).collect() }
    }

    fn text(&self, trigger: &str, position: usize) -> String {
        let numbers = Vec::from_iter(self.rivals.iter().map(|rival| (rival + 1).to_string())).join(", ");
        let rivals = if numbers.is_empty() { numbers } else { format!("else({numbers})") };
        let (value, op) = (self.test.0, if self.test.1 { "==" } else { "!=" });
        format!("{rivals} {trigger} if x {op} {value} {{ taken = {} }} -> Reply\n", position + 1)
    }
}

/// The numbers of the branches that some value enables, and 0 if one enables none.
fn outcomes(branches: &[Branch]) -> Vec<usize> {
    let mut found = Vec::new();
    for value in 0..VALUES {
        let mut enabled = Vec::new();
        for (position, Branch { test, rivals }) in branches.iter().enumerate() {
            let is_enabled = (value == test.0) == test.1 && !rivals.iter().any(|it| enabled.contains(it));
            enabled.extend(is_enabled.then_some(position));
        }
        found.extend(enabled.iter().map(|position| position + 1).chain(enabled.is_empty().then_some(0)));
    }
    found
}

/// The value comes in a variable, or else on a channel with this buffer.
fn model(branches: &[Branch], buffer: Option<&str>) -> String {
    let (give, trigger) = match buffer {
        Some(_) => ("send c(k)", "receive c(x)"),
        None => ("step { x = k  is_given = true }", "step"),
    };
    let (variable, start) =
        if buffer.is_some() { ("", "step") } else { ("var x: 0..99, is_given: bool", "when is_given") };
    let branches = String::from_iter(branches.iter().enumerate().map(|(at, branch)| branch.text(trigger, at)));
    format!(
        "input go  output took(v: 0..99)  var taken: 0..99  {variable}  channel c(0..9) {}
        machine A {{ state S {{ on go -> T }} state T {{ for k in 0..{} {give} -> U }} state U }}
        machine B {{ state S {{ {start} -> T }} state T {{ {branches} }} state Reply {{ emit took(taken) -> Z }} state Z }}",
        buffer.unwrap_or(""),
        VALUES - 1
    )
}

fn assert_judged(branches: &[Branch], replies: std::ops::RangeInclusive<usize>) {
    for buffer in [None, Some(""), Some("buffer 1")] {
        let mut outcomes = outcomes(branches);
        // With no buffer, a value that nobody takes is not sent.
        if buffer == Some("") && outcomes.iter().any(|&it| it > 0) {
            outcomes.retain(|&it| it > 0);
        }
        for reply in replies.clone() {
            let output = if reply == 0 { String::new() } else { format!(r#""output": "took", "args": [{reply}], "#) };
            let script =
                format!(r#"read line; echo '{{"idle": true}}'; read line; echo '{{{output}"idle": true}}'; read line"#);
            let model = format!("{}  property p: always !(deadlock && taken == {reply})", model(branches, buffer));
            let desk = Desk::with(&[("m.kin", &model), ("sut.sh", &script), ("go.suite", "go\n")]);
            desk.run("check m.kin --property p", i32::from(outcomes.contains(&reply)));
            desk.run("test run m.kin go.suite --sut 'sh sut.sh'", i32::from(!outcomes.contains(&reply)));
        }
    }
}

#[test]
fn a_search_and_a_live_test_allow_just_what_some_value_gives() {
    for seed in 0..25 {
        let rng = &mut Rng::with_seed(seed);
        let branches = Vec::from_iter((0..rng.usize(2..6)).map(|position| Branch::random(rng, position)));
        assert_judged(&branches, 0..=branches.len());
    }
}

#[test]
fn silence_is_wrong_where_two_guards_cover_all_values() {
    assert_judged(&[false, true].map(|is_equal| Branch { test: (2, is_equal), rivals: Vec::new() }), 0..=0);
}

#[test]
fn a_long_chain_of_else_is_followed() {
    let link = |position| Branch { test: (position, true), rivals: (0..position).collect() };
    assert_judged(&Vec::from_iter((0..60).map(link)), 0..=1);
}

#[test]
fn rivals_that_double_with_each_transition_are_refused() {
    let link = |position: usize| Branch { test: (0, false), rivals: (position.saturating_sub(2)..position).collect() };
    let desk = Desk::with(&[("m.kin", &model(&Vec::from_iter((0..90).map(link)), None))]);
    desk.run("check m.kin --assertions", 2).says("parts");
}

#[test]
fn an_input_that_yields_bars_no_output() {
    let model = "input go, a  output x, y  machine M {
        state S { on go -> T } state T { emit x -> U  else(1) on a -> U  else(2) emit y -> U } state U
    }";
    let script = r#"read line; echo '{"idle": true}'; read line; echo '{"output": "y", "idle": true}'; read line"#;
    Desk::with(&[("m.kin", model), ("sut.sh", script), ("go.suite", "go\n")])
        .run("test run m.kin go.suite --sut 'sh sut.sh'", 0);
}
