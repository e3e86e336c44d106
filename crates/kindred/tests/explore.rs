//! `kindred explore`, through the program.

mod program;

use program::Desk;

#[test]
fn the_files_have_the_counted_graph() {
    let desk = Desk::with(&[]);
    let counts = desk.json("explore vending.pml", 0);
    let [states, transitions] = ["states", "transitions"].map(|field| counts[field].as_u64().unwrap() as usize);
    assert_eq!(desk.json("explore vending.pml -o g.aut --threads 1", 0), counts);
    desk.run("explore vending.pml -o g.dot", 0);
    let (aut, dot) = (desk.get("g.aut"), desk.get("g.dot"));
    assert_eq!(aut.lines().next(), Some(&*format!("des (0,{transitions},{states})")));
    assert_eq!(aut.lines().count(), transitions + 1);
    assert!(aut.contains("\"machine[0]: drink = 0 / Tea && !Free\""), "{aut}");
    assert_eq!(dot.matches(" [label=").count(), transitions + states);
    assert_eq!(dot.matches("machine[0] at line").count(), states);
    assert!(dot.contains("\\ndrink = tea\\npaid = true") && dot.ends_with("}\n"), "{dot}");
    desk.run("explore vending.pml -o h.aut --threads 3", 0);
    assert_eq!(desk.get("h.aut"), aut);
}

#[test]
fn several_initial_states_get_a_root() {
    let desk = Desk::with(&[("m.pml", "typedef features { bool A } features f; byte x = f.A; init { end: x == 2 }")]);
    desk.run("explore m.pml -o g.aut", 0).says("2 states, 0 transitions");
    let aut = desk.get("g.aut");
    assert!(
        aut.starts_with("des (0,2,3)\n") && aut.contains("(0,\"start / A\",") && aut.contains("(0,\"start / !A\",")
    );
}

#[test]
fn text_stays_text() {
    let desk = Desk::with(&[("m.pml", r#"chan c = [1] of {byte}; init { printf("\"]; &lt; \\N\n"); c!7 }"#)]);
    desk.run("explore m.pml -o g.dot", 0);
    desk.run("explore m.pml -o g.aut", 0);
    let dot = desk.get("g.dot");
    assert!(
        dot.contains(r#"[label="init[0]: printf(\"\\\"]; &amp;lt; \\\\N\\n\")"];"#) && dot.contains("c = [7]"),
        "{dot}"
    );
    assert!(desk.get("g.aut").lines().skip(1).all(|line| line.matches('"').count() == 2));
}

#[test]
fn no_file_is_written_in_part() {
    let desk = Desk::with(&[("m.pml", "int x; init { do :: x++ od }"), ("g.dot", "mine")]);
    desk.run("explore m.pml -o g.dot --time-limit 0.05", 3).says("g.dot was not written").says("so far");
    desk.run("explore m.pml -o g.png", 2).says("g.png").says("dot -Tpng");
    desk.run("explore m.pml -o g.txt", 2).says(".dot, .aut or .svg");
    desk.run("explore vending.pml -o missing/g.dot", 2).says("cannot write");
    assert!(desk.get("g.dot") == "mine" && !desk.path("g.png").exists());
}

#[test]
fn named_states_keep_their_names() {
    let desk = Desk::with(&[("m.dot", "digraph { idle [initial=True]; idle -> busy [label=\"go | True\"] }")]);
    desk.run("explore m.dot -o g.dot", 0);
    assert!(desk.get("g.dot").contains("1 [label=\"busy\"];"), "{}", desk.get("g.dot"));
}

/// Guards that start with `x == CONSTANT` are searched, and those that start with `x + y - y` are tried in turn.
#[test]
fn a_state_with_many_choices_has_the_same_graph_however_they_are_tested() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut choice = |number| {
        let (key, more) = (rng.i32(-22..22), rng.choice(["", "&& A", "&& y == 1", "&& 1 / y == 1"]).unwrap());
        let tested = if number % 70 == 69 { "y" } else { "KEY" };
        format!("do go({number}) if {tested} == {key} {more} {{ x = {}; y = {} }}\n", rng.i32(-20..=20), rng.u8(..2))
    };
    let choices: String = (0..200).map(&mut choice).collect();
    let model = format!(
        "features A  action go(n: 0..200)  var x: -20..20  var y: 0..1 = 1
        machine M {{ state S {{ {choices} else do go(200) {{ x = mod(x + 21, 41) - 20 }} }} }}"
    );
    let [searched, tried] = ["x", "x + y - y"].map(|key| {
        let desk = Desk::with(&[("m.kin", &model.replace("KEY", key))]);
        desk.run("explore m.kin -o g.aut", 0);
        let check = |engine| desk.json(&format!("check m.kin --ltl '[] (x != 7)' --engine {engine}"), 1);
        let violating = ["explicit", "symbolic"].map(|engine| check(engine)["results"][0]["violating"].take());
        (desk.get("g.aut").replace(key, "x"), violating)
    });
    assert!(searched.0.lines().count() > 150);
    assert_eq!(searched, tried);
}
