//! `kindred simulate`, through the program.

mod program;

use std::collections::BTreeSet;

use program::Desk;
use serde_json::json;

const DICE: &str = "byte x; init { do :: x = 1 :: x = 2 :: x = 3 od }";

#[test]
fn output_is_shown_as_the_model_prints_it() {
    let desk =
        Desk::with(&[("m.pml", r#"mtype = {on}; init { printf("a%d ", 1); printf("%e\n", on); printf("%c", 27) }"#)]);
    assert_eq!(desk.run("simulate m.pml", 0).out, "a1 on\n\u{fffd}\n    The run has ended after 4 steps.\n");
    desk.run("simulate m.pml --show-steps", 0).says("init[0]  m.pml:1  printf(\"a%d \", 1)").says("| on");
}

#[test]
fn problems_end_the_run() {
    for (model, message) in [
        ("init { assert(false); printf(\"late\") }", "assertion failed"),
        ("byte a[2], i = 2; init { a[i] = 1 }", "index out of range"),
        ("byte z; byte x = 1 / z; init { skip }", "division by zero"),
        ("init { skip; false }", "Deadlock"),
        ("byte x; init { d_step { do :: x++ od } }", "endless loop"),
    ] {
        assert!(!Desk::with(&[("m.pml", model)]).run("simulate m.pml", 1).says(message).out.contains("late"));
    }
}

#[test]
fn the_seed_decides_and_the_limit_ends() {
    let desk = Desk::with(&[("m.pml", DICE), ("atomic.pml", "init { atomic { do :: skip; skip od } }")]);
    let run = |seed| desk.json(&format!("simulate m.pml --steps 30 --seed {seed}"), 0);
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
    assert_eq!((run(1)["steps"].as_array().unwrap().len(), &run(1)["ending"]["kind"]), (30, &json!("stopped")));
    desk.run("simulate atomic.pml", 0).says("--steps");
    assert_eq!(desk.json("simulate m.pml --time-limit 0", 3)["violation"], false);
}

#[test]
fn a_family_runs_one_valid_product() {
    let desk = Desk::with(&[]);
    let product = |seed| desk.json(&format!("simulate vending.pml --steps 5 --seed {seed}"), 0)["product"].to_string();
    let products: BTreeSet<String> = (0..12).map(product).collect();
    assert!(products.len() > 3 && products.iter().all(|it| it.contains("Soda") || it.contains("Tea")), "{products:?}");
    desk.run("simulate vending.pml --products '!Soda && Cancel && !Free'", 0).says("!Soda && Tea && Cancel && !Free");
}

#[test]
fn starting_processes_shows_nothing_twice() {
    let model = r#"proctype p(byte n) { printf("%d ", n); if :: n < 40 -> run p(n + 1) :: else fi } init { run p(1) }"#;
    let expected: String = (1..=40).map(|number| format!("{number} ")).collect();
    assert!(Desk::with(&[("m.pml", model)]).run("simulate m.pml", 0).out.starts_with(&format!("{expected}\n")));
}

#[test]
fn a_person_can_choose() {
    let desk = Desk::with(&[("m.pml", DICE), ("stdin", "3\r\n7\nx\n1\nq\n2\n")]);
    desk.run("simulate m.pml -i", 0)
        .says("3)  init[0]")
        .says("none of the choices")
        .says("2 steps: no move was chosen");
    let run = desk.json("simulate m.pml -i", 0);
    assert_eq!([0, 1].map(|step| run["steps"][step]["changes"][0]["value"].clone()), [json!(3), json!(1)]);
    desk.put("stdin", "");
    desk.run("simulate m.pml -i", 0).says("after 0 steps");
    desk.run("simulate m.pml -o m.pml", 2).says("is the input");
}

#[test]
fn one_atomic_step_can_start_many_kinds_of_process() {
    let kinds = String::from_iter(
        (0..30).map(|at| format!("proctype p{at}(byte n) {{ turn == n; printf(\"%d \", n); turn++ }}\n")),
    );
    let runs = String::from_iter((0..30).map(|at| format!("run p{at}({at}); ")));
    let desk = Desk::with(&[("m.pml", &format!("byte turn;\n{kinds}init {{ atomic {{ {runs} }} }}"))]);
    let expected = String::from_iter((0..30).map(|number| format!("{number} ")));
    assert!(desk.run("simulate m.pml", 0).out.starts_with(&format!("{expected}\n")));
}

#[test]
fn an_atomic_step_is_not_searched_for_the_processes_that_it_starts() {
    let choices = "do :: i < 900 -> if :: a++ :: b++ :: c++ :: d++ fi; i++ :: else -> break od";
    let model = format!("short a, b, c, d, i; proctype p() {{ skip }} init {{ atomic {{ {choices}; run p() }} }}");
    Desk::with(&[("m.pml", &model)]).run("simulate m.pml --memory-limit 200MB", 0).says("The run has ended");
}
