//! `test` and `mutate` as a user meets them: files, messages and exit statuses.

mod program;

use program::Desk;
use serde_json::json;

fn desk(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with(files);
    desk.put("kiosk.dot", include_str!("../../../examples/kiosk.dot"));
    desk.put("kiosk.suite", include_str!("../../../examples/kiosk.suite"));
    desk.put("kiosk.usagemodel", include_str!("../../../examples/kiosk.usagemodel"));
    desk.put("shop.log", include_str!("../../../examples/shop.log"));
    desk.put("vending.kin", include_str!("../../../examples/vending.kin"));
    desk
}

#[test]
fn a_suite_survives_every_format() {
    let steps = "coin(2)\tchoose(tea)\nepsilon\ncoin(-123456789012345678901234567890, true, \"a\\t<b>\", Pair(1, Nil()), \"1\")\n";
    let desk = desk(&[("a.suite", steps)]);
    for (from, to) in [("a.suite", "b.json"), ("b.json", "c.xml"), ("c.xml", "d.suite")] {
        desk.run(&format!("test convert vending.kin {from} -o {to}"), 0);
    }
    assert_eq!(desk.get("d.suite"), steps);
    assert!(
        desk.get("b.json").contains(r#"[-123456789012345678901234567890,true,"a\t<b>",{"Pair":[1,{"Nil":[]}]},"1"]"#)
    );
    desk.run("test convert vending.kin a.suite -o a.suite", 2).says("is the input");

    desk.put(
        "two.xml",
        r#"<testset><testcase id="t"><transition source="x" action="start" target="y"/></testcase></testset>"#,
    );
    assert_eq!(desk.json("test coverage kiosk.dot two.xml", 0)["transitions"]["covered"], 1);
    desk.put(
        "more.json",
        r#"{"format": 1, "by": "me", "tests": [{"steps": [{"action": "start", "why": 1}], "path": [0]}]}"#,
    );
    desk.run("test convert kiosk.dot more.json -o same.json", 0);
    assert!([r#""by": "me""#, r#""why":1"#, r#""path":[0]"#].iter().all(|field| desk.get("same.json").contains(field)));
}

#[test]
fn bad_suites_are_refused_at_their_place() {
    let desk = desk(&[("typo.suite", "start\tcancel\nstart\tsingel\tcoins\n")]);
    let message = "test 2, step 2: the model has no action `singel`";
    desk.run("test coverage kiosk.dot typo.suite", 1)
        .says(message)
        .says("did you mean `single`")
        .says("typo.suite:2:7");
    desk.run("mutate kiosk.dot typo.suite", 2).says(message);
    desk.run("test prioritize kiosk.dot typo.suite", 2).says(message);
    desk.run("test generate vending.pml", 2).says("no actions");
    desk.run("test generate kiosk.dot -o suite.txt", 2).says(".json, .xml or .suite");
    for (text, message) in [
        (r#"{"format": 2, "tests": []}"#, "format 2"),
        ("{\"format\": 1,\n\"tests\": [{\"steps\": [7]}]}", "bad.json:2:"),
        (r#"{"format": 1, "tests": [{"steps": [{"action": "start", "args": [null]}]}]}"#, "expected a number"),
        (r#"{"format": 1, "tests": [], "builds": [{"features": [], "tests": [1]}]}"#, "there is no test 1"),
        (r#"{"format": 1, "tests": [{"steps": ["start"], "refused_by": "Cassh"}]}"#, "did you mean `Cash`"),
        ("", "malformed suite"),
    ] {
        desk.put("bad.json", text);
        desk.run("test coverage kiosk.dot bad.json", 2).says(message);
    }
    desk.put("wrong.json", r#"{"format": 1, "tests": [{"steps": ["start", "day", "coins"], "refused_by": "Card"}]}"#);
    desk.run("test coverage kiosk.dot wrong.json", 1).says("the model disagrees");
    for (row, message) in [
        ("m\tTMI\tIdle\tstart\tDue", "no such transition"),
        ("m\tXYZ\tIdle", "no operator"),
        ("m\tSMI\tIdle", "cannot be removed"),
        ("m\tWIS\tPayd", "did you mean `Paid`"),
        ("m WIS Paid", "tabs"),
    ] {
        desk.put("bad.tsv", row);
        desk.run("mutate kiosk.dot kiosk.suite --mutants bad.tsv", 2).says(message).says("bad.tsv:1");
    }
}

#[test]
fn a_sample_covers_what_its_products_reach() {
    let desk = desk(&[
        ("cash.json", r#"{"sample": [["Cash"]]}"#),
        ("cash.csv", "Cash,Card,Receipt,Contactless\n1,0,0,0\n"),
        ("sheet.csv", "sep=;\r\n\"Cash\";Card;Receipt;Contactless;\r\n;;\r\n  \r\nTRUE;false;;;\r\n"),
        ("tabs.csv", "Card\tCash\tReceipt\tContactless\n0.0\t1.0\t0\t0\n"),
        ("no.csv", "Receipt,Cash,Card,Contactless\n\n1,0,0,0\n"),
        ("narrow.csv", "Cash,Card,Contactless\n0,1,0\n"),
        ("cut.csv", "Cash,Card,Receipt,Contactless\n1,0,0,0\n1"),
        ("empty.csv", "\n"),
    ]);
    for file in ["cash.json", "cash.csv", "sheet.csv", "tabs.csv"] {
        let answer = desk.json(&format!("test coverage kiosk.dot --sample {file}"), 0);
        assert_eq!([&answer["sample"], &answer["transitions"]["covered"], &answer["transitions"]["total"]], [1, 6, 12]);
    }
    desk.run("test coverage kiosk.dot --sample no.csv", 2).says("product 1 of the sample breaks").says("no.csv:3");
    desk.run("test coverage kiosk.dot --sample cut.csv", 2).says("cut.csv:3").says("the first has 4");
    desk.run("test coverage kiosk.dot --sample narrow.csv", 2).says("`Receipt` has no column");
    desk.run("test coverage kiosk.dot --sample empty.csv", 2).says("is empty");
    assert_eq!(
        desk.json("test coverage kiosk.dot kiosk.suite --sample cash.csv", 0)["tests"][2]["products"]["count"],
        "0"
    );
    assert_eq!(desk.json("test coverage kiosk.dot --t 2", 0)["transitions"]["covered"], 12);
    desk.run("features sample vending.tvl -o pairs.csv", 0);
    assert_eq!(desk.json("test coverage vending.kin --sample pairs.csv", 0)["transitions"]["covered"], 5);
}

#[test]
fn distances_are_those_of_the_textbook() {
    let desk = desk(&[("two.suite", "start\tcancel\tstart\tday\nstart\tday\tcoins\n")]);
    // Two actions are shared and two are not, of 11. Three of the 7 products run both tests.
    for (distance, expected) in [
        ("hamming", 2. / 11.),
        ("jaccard", 0.5),
        ("dice", 1. / 3.),
        ("anti-dice", 2. / 3.),
        ("counting", 3. / 7.),
        ("levenshtein", 0.75),
        ("products", 4. / 7.),
        ("jaccard --with-products", 2. / 7.),
        ("jaccard --with-products=mean", 15. / 28.),
    ] {
        let fitness =
            desk.json(&format!("test prioritize kiosk.dot two.suite --distance {distance}"), 0)["fitness"].as_f64();
        assert!((fitness.unwrap() - expected).abs() < 1e-12, "{distance}: {fitness:?}");
    }
    assert_eq!(
        desk.json("test prioritize kiosk.dot kiosk.suite --top 1 -o top.suite", 0)["order"],
        json!([3, 4, 2, 1])
    );
    assert!(desk.get("top.suite").ends_with("receipt\n"));
}

#[test]
fn dissimilar_tests_differ_more_and_follow_the_seed() {
    let desk = desk(&[]);
    let made = |options: &str| {
        desk.run(&format!("test generate kiosk.dot --dissimilar 6 {options} -o made.suite"), 0);
        (desk.get("made.suite"), desk.json("test prioritize kiosk.dot made.suite", 0)["fitness"].as_f64())
    };
    assert_eq!(made("--seed 1"), made("--seed 1"));
    assert_ne!(made("--seed 1").0, made("--seed 2").0);
    assert!(made("--seed 1").1 > made("--seed 1 --attempts 0").1);
}

#[test]
fn usage_is_checked_learned_and_followed() {
    let desk = desk(&[]);
    desk.put("odd.usagemodel", &desk.get("kiosk.usagemodel").replace("0.7", "0.5"));
    desk.run("test usage odd.usagemodel", 0).says("the probabilities of state `Choosing` sum to 0.8");
    assert_eq!(desk.json("test usage odd.usagemodel --normalize", 0)["unbalanced"], json!([]));
    desk.put("odd.usagemodel", &desk.get("kiosk.usagemodel").replace("0.7", "7"));
    desk.run("test usage odd.usagemodel", 2).says("has the probability 7");
    desk.put("odd.usagemodel", &desk.get("kiosk.usagemodel").replace("0.7", "-1"));
    desk.run("test usage odd.usagemodel", 2).says("`-1` is no probability");

    desk.run("test usage kiosk.usagemodel --model kiosk.dot --random 2000 -o drawn.suite", 0);
    let share =
        desk.get("drawn.suite").lines().filter(|&test| test == "start\tsingle\ttap\tticket").count() as f64 / 2000.;
    assert!((share - 0.42 / 0.91).abs() < 0.04 && !desk.get("drawn.suite").contains("refund"), "{share}");
    let least = desk.json("test usage kiosk.usagemodel --model kiosk.dot --least --top 1", 0);
    assert_eq!(least["behaviours"][0]["actions"], json!(["start", "day", "coins", "ticket"]));

    desk.put("stdin", &("garbage here\n".repeat(8) + &desk.get("shop.log")));
    let said = desk.run("test usage - -o shop.usagemodel", 0).says("8 malformed lines").says("-:5: it has no time");
    assert!(!said.err.contains("-:6:"));
    let listed = |file: &str| desk.json(&format!("test usage {file}"), 0)["found"].clone();
    assert_eq!([listed("shop.usagemodel"), listed("shop.log")], [5, 5]);
    desk.run("test usage kiosk.suite", 2).says("the logs hold no request");
}

#[test]
fn a_mutant_keeps_its_own_action_through_an_atomic_loop() {
    let model = "input i  machine M { initial state Busy { step -> atomic Busy }  state Apart { } }";
    let answer =
        desk(&[("loop.kin", model), ("none.suite", "")]).json("mutate loop.kin none.suite --operators AEX,SMI", 0);
    assert_eq!([&answer["mutants"], &answer["equivalent"]], ["2", "1"]);
}

#[test]
fn higher_orders_are_counted_without_listing_them() {
    let desk = desk(&[]);
    // No two added transitions exclude each other, and no positive test kills any set of them.
    let answer = desk.json("mutate kiosk.dot kiosk.suite --operators TAD --per-operator 60 --order 9", 0);
    let choices = (52..=60u64).product::<u64>() / (1..=9).product::<u64>();
    assert_eq!([&answer["mutants"], &answer["killed"]], [&choices.to_string(), "0"]);
    assert!(answer["equivalent"].is_null());
    assert_eq!(desk.json("mutate kiosk.dot kiosk.suite --operators wis --order 2", 0)["mutants"], "0");
    assert_eq!(desk.json("mutate kiosk.dot kiosk.suite --per-operator 2", 0)["mutants"], "14");
}

/// After `x a`, `r1` hides that the mutants lack `c`. Only one of them then comes to `s` again, where nothing hides it.
#[test]
fn a_mutant_that_matters_twice_is_judged_by_where_it_really_is() {
    let steps =
        "i x s, i x r, r a r1, r1 c end, s a q1, q1 b s, q1 c end, back b s, q2 b s1, s1 a q3, q3 b s1, q3 c end";
    let edge = |step: &str| match Vec::from_iter(step.split(' '))[..] {
        [source, action, target] => format!("{source} -> {target} [label=\"{action} | True\"];\n"),
        _ => unreachable!(),
    };
    let model = format!("digraph M {{ i [initial=True];\n{} }}", String::from_iter(steps.split(", ").map(edge)));
    let desk = Desk::with(&[("m.dot", &model), ("m.suite", "x\n")]);
    for (target, equivalent) in [("q2", "1"), ("back", "0")] {
        desk.put("m.tsv", &format!("m1\tTDE\ts\ta\tq1\t{target}\n"));
        assert_eq!(desk.json("mutate m.dot m.suite --mutants m.tsv --kill -o more.json", 0)["equivalent"], equivalent);
    }
    assert_eq!(desk.json("mutate m.dot more.json --mutants m.tsv", 0)["killed"], "1");

    // A part with 2^30 sets of states does not keep it from being decided.
    let chain = (1..30).flat_map(|at| ["a", "b"].map(|action| format!("n{at} {action} n{}", at + 1)));
    let steps = ["i y n0", "n0 a n0", "n0 b n0", "n0 a n1"].map(String::from).into_iter().chain(chain);
    desk.put("m.dot", &model.replace('}', &(String::from_iter(steps.map(|step| edge(&step))) + "}")));
    assert_eq!(desk.json("mutate m.dot m.suite --mutants m.tsv", 0)["equivalent"], "0");
}
