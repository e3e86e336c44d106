//! Pages, drawings and reports for CI. What a page does in a browser is tested in `crates/pages/browser`.

mod program;

use program::Desk;
use serde_json::Value;

const ODD: [&str; 4] = ["</script><b>", "a\"b", "x&amp;y", "=SUM(A1)"];
const ALL_FILES: &str = "--html page.html --junit junit.xml --sarif report.sarif";

fn with_examples() -> Desk {
    let desk = Desk::with(&[]);
    desk.shell(&format!("cp -R '{}/../../examples' .", env!("CARGO_MANIFEST_DIR")));
    desk
}

/// Parses it, and gives the text and attribute values of the elements with this name, or of all.
fn texts(xml: &str, name: Option<&str>) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let nodes =
        document.descendants().filter(|it| it.is_element() && name.is_none_or(|name| it.tag_name().name() == name));
    let own =
        |node: roxmltree::Node| node.attributes().map(|it| it.value()).chain(node.text()).collect::<Vec<_>>().join(" ");
    nodes.map(own).collect()
}

fn levels(desk: &Desk) -> Vec<String> {
    let report: Value = serde_json::from_str(&desk.get("report.sarif")).unwrap();
    report["runs"][0]["results"].as_array().unwrap().iter().map(|it| it["level"].as_str().unwrap().into()).collect()
}

#[test]
fn each_command_has_an_example_that_runs() {
    let (desk, mut waiting, mut count) = (with_examples(), vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = desk.run(&format!("{command} --help"), 0).out;
        if let Some((_, list)) = help.split_once("Commands:\n") {
            let names = list.lines().take_while(|it| !it.is_empty()).filter_map(|it| it.split_whitespace().next());
            waiting.extend(names.filter(|&name| name != "help").map(|name| format!("{command} {name}")));
            continue;
        }
        let example = help.split_once("Example").unwrap_or_else(|| panic!("`{command}` has no example")).1;
        let example = example[example.find("kindred").unwrap()..].lines().next().unwrap();
        let said = desk.shell(&format!("({example}) < /dev/null; echo status $?"));
        assert!(
            example.contains(command.trim()) && (said.ends_with("status 0\n") || said.ends_with("status 1\n")),
            "{example}\n{said}"
        );
        count += 1;
    }
    assert!(count > 20);
    for shell in ["bash", "zsh", "fish"] {
        desk.run(&format!("completions {shell}"), 0).says("shard").says("junit");
    }
}

#[test]
fn the_files_agree_with_the_exit_status() {
    let desk = with_examples();
    let player = format!("'\"{}\" simulate --serve examples/login.xml'", env!("CARGO_BIN_EXE_kindred"));
    desk.put("void.uvl", "features\n  R\n    optional\n      A\nconstraints\n  A & !A\n");
    desk.put("unknown.suite", "start\tdance\n");
    let commands = [
        ("features list void.uvl".into(), 1),
        ("features sample void.uvl".into(), 1),
        ("test coverage examples/kiosk.dot unknown.suite".into(), 1),
        ("lint examples/vending.kin --time-limit 0".into(), 3),
        ("check examples/vending.kin".into(), 1),
        ("check examples/vending.kin --assertions".into(), 0),
        ("check examples/philosophers.kin --assertions --approximate".into(), 3),
        ("check examples/gate.xml --deadlock --query 'A[] true'".into(), 0),
        ("lint examples/turnstile.dot".into(), 1),
        ("refines examples/kiosk.dot examples/kiosk.dot".into(), 0),
        ("features analyze examples/thermostat.uvl".into(), 1),
        ("features zombies examples/vending.tvl".into(), 0),
        ("features count examples/vending.tvl".into(), 0),
        ("features list examples/vending.tvl".into(), 0),
        ("features sample examples/vending.tvl".into(), 0),
        ("test coverage examples/kiosk.dot examples/kiosk.suite".into(), 0),
        ("test generate examples/calculator.txs".into(), 0),
        ("test prioritize examples/kiosk.dot examples/kiosk.suite".into(), 0),
        ("test usage examples/shop.log".into(), 0),
        (format!("test run examples/login.xml --max-steps 20 --sut {player}"), 0),
        ("test run examples/login.xml --sut true".into(), 1),
        ("mutate examples/kiosk.dot examples/kiosk.suite".into(), 0),
        ("abstractness examples/stack/wrong.kin --length 4 --root examples/stack --sut 'python3 adapter.py'".into(), 1),
    ];
    for (command, status) in commands {
        let command: String = command;
        desk.shell("rm -f page.html junit.xml report.sarif");
        assert_eq!(desk.run(&format!("{command} {ALL_FILES}"), status).out, desk.run(&command, status).out);
        let [failures, errors] = ["failure", "error"].map(|name| texts(&desk.get("junit.xml"), Some(name)).len());
        assert_eq!((failures > 0, errors > 0), (status == 1, status == 3), "{command}");
        assert_eq!(levels(&desk).iter().filter(|it| *it == "error").count(), failures, "{command}");
        assert!(
            desk.get("page.html").ends_with("</html>\n") && !desk.get("page.html").contains("http://"),
            "{command}"
        );
    }
    desk.run("explore vending.pml --html page.html", 2);
    desk.run("check vending.pml --html vending.tvl", 2).says("is the input");
    desk.run("check vending.pml --junit both --sarif ./both", 2).says("two outputs");
    assert!(!desk.path("both").exists());
}

#[test]
fn junit_tells_an_estimate_and_a_shard_from_a_proof_for_all() {
    let desk = with_examples();
    desk.run("check examples/sensor.prism --estimate --query 'P>0.1 [ F s=2 ]' --shard 1/2 --junit junit.xml", 0);
    assert_eq!(texts(&desk.get("junit.xml"), Some("system-out")), ["holds (an estimate from random runs)"]);
    assert!(texts(&desk.get("junit.xml"), Some("testcase"))[0].starts_with("shard 1 of 2: "));
}

#[test]
fn a_violation_has_its_place_and_its_steps_in_sarif() {
    let desk = Desk::with(&[("a b.pml", "byte n;\nactive proctype p() {\n  n = 1;\n  assert(n == 2)\n}")]);
    desk.run("check 'a b.pml' --sarif report.sarif", 1);
    let report: Value = serde_json::from_str(&desk.get("report.sarif")).unwrap();
    let result = &report["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&"a%20b.pml".into(), &4.into()));
    assert_eq!(result["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"]["message"]["text"], "n = 1");
}

#[test]
fn names_stay_text_in_every_file() {
    for name in ODD {
        let model = format!(
            "features `{name}`\ninput `{name}!`\nmachine `{name}?` {{ state `{name}1` {{ on `{name}!` if `{name}` }} }}"
        );
        let desk = Desk::with(&[("m.kin", &model), ("m.suite", "")]);
        let has_name = |file: &str| texts(&desk.get(file), None).iter().any(|text| text.contains(name));
        for (command, status) in
            [("check m.kin", 1), ("lint m.kin", 1), ("test coverage m.kin m.suite", 0), ("mutate m.kin m.suite", 0)]
        {
            desk.run(&format!("{command} {ALL_FILES}"), status);
            let page = desk.get("page.html");
            assert!(has_name("junit.xml") && !levels(&desk).is_empty(), "{command}: {name}");
            assert!(
                !page.contains("<b>") && page.matches("</script>").count() == page.matches("<script").count(),
                "{command}"
            );
        }
        desk.run("check m.kin --save-traces .", 1);
        desk.run("convert m.kin -o m.svg", 0);
        desk.run("explore m.kin -o graph.svg", 0);
        desk.run("replay m.kin safety.1.json -o trace.svg", 1);
        assert!(["m.svg", "graph.svg", "trace.svg"].into_iter().all(has_name), "{name}");

        desk.put("m.dimacs", &format!("c 1 {name}\np cnf 1 0\n"));
        desk.run("features convert m.dimacs -o features.svg", 0);
        assert!(has_name("features.svg"), "{name}");
        assert!(!desk.run("features list m.dimacs --csv", 0).out.trim_start_matches('"').starts_with('='));
    }
}

#[test]
fn what_is_too_large_to_draw_is_said() {
    let states = String::from_iter((0..300).map(|it| format!("state S{it} {{ step -> S{} }}\n", it + 1)));
    let desk = Desk::with(&[("long.kin", &format!("machine M {{ {states} state S300 }}"))]);
    desk.run("convert long.kin -o m.svg", 2).says("too large");
    desk.run("explore long.kin -o m.svg", 2).says("at most 200 states");
    assert!(!desk.path("m.svg").exists());
    desk.put("count.pml", "int n; active proctype p() { do :: n < 20000 -> n++ :: else -> assert(false) od }");
    for (model, words) in [("long.kin", "Not drawn"), ("count.pml", "moves are not drawn")] {
        desk.run(&format!("check {model} --html page.html"), 1);
        assert!(desk.get("page.html").contains(words) && desk.get("page.html").len() < 400_000);
    }
}
