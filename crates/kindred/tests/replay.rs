//! `kindred replay`, and the traces that `check` and `simulate` store for it.

mod program;

use program::Desk;

#[test]
fn the_traces_of_a_check_replay_with_the_same_steps() {
    let (desk, check) = (Desk::with(&[]), "check vending.pml --safety --property served --ltl '[] !(open && Tea)'");
    let checked = desk.json(&format!("{check} --save-traces out"), 1);
    desk.put("all.json", &format!("\u{feff}{checked:#}").replace('\n', "\r\n"));
    for (result, stem) in [(&checked["results"][1], "served"), (&checked["results"][2], "property.3")] {
        let (name, traces) = (result["name"].as_str().unwrap(), result["traces"].as_array().unwrap());
        assert!(!traces.is_empty());
        for (number, trace) in (1..).zip(traces) {
            let replayed = desk.json(&format!("replay vending.pml out/{stem}.{number}.json"), 1);
            assert_eq!(
                replayed,
                desk.json(&format!("replay vending.pml all.json --property '{name}' --trace {number}"), 1)
            );
            ["steps", "product", "ending"].into_iter().for_each(|field| assert_eq!(replayed[field], trace[field]));
        }
    }
    desk.run("replay vending.pml all.json", 1).says("This run violates served");
    desk.run("replay vending.pml all.json --trace 9", 2).says("no trace 9");
    desk.run("replay vending.pml all.json --property safety", 2).says("it has traces for served");
    desk.run("replay vending.pml all.json --products Free", 2).says("not among the products");
}

#[test]
fn every_kind_of_violation_is_reproduced() {
    const CHANNEL: &str = "chan c = [1] of {byte};";
    for (model, property) in [
        ("byte x; init { select (x : 1 .. 9); assert(x != 7) }", "--assertions"),
        ("#define PICK if :: x = 1 :: x = 2 fi\nbyte x; init { PICK; x == 1 }", "--deadlock"),
        ("chan r = [0] of {byte}; byte x; active proctype p() { r!4 } init { r?x; assert(x != 4) }", "--safety"),
        ("byte x; init { d_step { do :: x++ od } }", "--safety"),
        ("byte x; init { atomic { do :: x++ od } }", "--ltl '<> (x == 1)'"),
        ("byte x; init { do :: x = 1 :: x = 3; progress: x = 2 od }", "--non-progress"),
        ("byte x; init { x = 1 } never { do :: x == 1 -> break :: else od }", "--property never"),
        ("byte x; init { x = 1 }", "--ctl 'AG (x == 0)'"),
        ("init { end: accept: false }", "--property acceptance"),
        (&format!("{CHANNEL} init {{ c!1; end: false }} trace {{ c!1; c!2 }}"), "--deadlock"),
        (
            &format!("{CHANNEL} init {{ do :: c!1; c?1 od }} trace {{ accept: do :: c!1; c?1 od }}"),
            "--property acceptance",
        ),
    ] {
        let desk = Desk::with(&[("m.pml", model)]);
        desk.put("t.json", &desk.run(&format!("check m.pml {property} --json"), 1).out);
        desk.run("replay m.pml t.json", 1).says("This run violates");
    }
}

#[test]
fn a_changed_model_is_judged_afresh() {
    let model =
        |update: &str| format!("byte x = 1;\ninit {{ do\n:: x < 9 ->\n{update}\nod }}\nltl rises {{ <> (x == 2) }}");
    let desk = Desk::with(&[("m.pml", &model("x = 1"))]);
    desk.run("check m.pml --save-traces .", 1);
    for (update, status, message) in [
        ("x = 3", 1, "This run violates rises"),
        ("x = 2", 0, "does not violate rises"),
        ("x = x + 2", 2, "when the loop is repeated"),
        ("\nx = 1", 2, "step 2 of the trace does not fit the model: it needs init[0] at line 4, column 1"),
    ] {
        desk.put("m.pml", &model(update));
        desk.run("replay m.pml rises.1.json", status).says(message);
    }
}

#[test]
fn a_long_simulation_replays() {
    let model = "int n; active [2] proctype p() { do :: n++; assert(n < 20000) od }";
    let desk = Desk::with(&[("m.pml", model)]);
    desk.run("simulate m.pml --steps 100000 -o t.json", 1);
    desk.run("replay m.pml t.json", 1).says("n = 20000").says("assertion failed");
    desk.put("t.json", &desk.run("simulate m.pml --steps 5 --json", 0).out);
    desk.run("replay m.pml t.json", 0).says("after 5 steps: the trace ends here");
}

#[test]
fn other_files_are_refused() {
    for (text, message) in [
        ("", "is no trace"),
        ("{\"format\": 1,\n\"product\": [], \"steps\": [{\"moves\": 3}]}", "t.json:2"),
        (r#"{"format": 2}"#, "has format 2"),
        (r#"{"format": 1, "results": []}"#, "has no trace"),
        (r#"{"format": 1, "product": ["Milk"], "steps": []}"#, "unknown feature `Milk`"),
        (r#"{"format": 1, "product": ["Tea"], "steps": [], "ending": {"start": 0}}"#, "after its last step"),
        (r#"{"format": 1, "product": [], "steps": [], "features_ignored": true}"#, "--ignore-features"),
        (r#"{"format": 1, "product": [], "steps": [], "property": "serve"}"#, "did you mean `served`"),
    ] {
        assert_eq!(Desk::with(&[("t.json", text)]).run("replay vending.pml t.json", 2).says(message).out, "");
    }
}
