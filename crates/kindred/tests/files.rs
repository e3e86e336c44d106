//! The files that the program finds beside a model, and those that it writes.

mod program;

use program::Desk;

const ENDLESS: &str = "int x, y; active proctype p() { do :: x++ :: y++ od }";

fn desk() -> Desk {
    let desk = Desk::with(&[("endless.pml", ENDLESS)]);
    desk.shell(&format!("cp -R '{}/../../examples/'* .", env!("CARGO_MANIFEST_DIR")));
    desk
}

#[test]
fn no_output_replaces_an_input() {
    let desk = desk();
    desk.put("whole.uvl", "imports\n\tthermostat\nfeatures\n\tHouse\n\t\toptional\n\t\t\tthermostat.Thermostat\n");
    let stack = "abstractness stack/counting.kin --sut true --length 1 --mutate stack/stack.py";
    for (command, input) in [
        ("test usage shop.log --html", "shop.log"),
        (&format!("{stack} --junit"), "stack/stack.py"),
        ("features convert whole.uvl -o", "thermostat.uvl"),
        ("features sample whole.uvl -o", "thermostat.uvl"),
        ("check sensor.prism --csv", "sensor.props"),
    ] {
        let before = desk.get(input);
        desk.run(&format!("{command} ./{input}"), 2).says("is the input");
        desk.run(&format!("{command} {input}/"), 2).says("no such folder");
        assert_eq!(desk.get(input), before);
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let desk = desk();
    for command in ["test generate kiosk.dot -o same.xml --junit", "check sensor.prism --csv same.xml --html"] {
        desk.run(&format!("{command} stack/../same.xml"), 2).says("two outputs");
    }
    desk.run("convert kiosk.dot -o same.xml --features-output ./same.xml", 2).says("two outputs");
    assert!(!desk.path("same.xml").exists());
    desk.run("check vending.kin --save-traces stack --sarif stack/served.1.json", 2).says("two outputs");
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_work() {
    let desk = desk();
    desk.run("convert endless.pml --time-limit 5 -o nowhere/graph.fts", 2).says("no such folder");
    assert_eq!(desk.run("check endless.pml --time-limit 5 --html stack", 2).says("it is a folder").out, "");
}

#[cfg(target_os = "linux")]
#[test]
fn links_and_devices_are_written_through() {
    let desk = desk();
    desk.shell("ln -s ../graph.dot stack/link.dot; ln -s circle.dot circle.dot");
    desk.run("explore kiosk.dot -o stack/link.dot", 0);
    assert!(desk.path("stack/link.dot").is_symlink() && desk.get("graph.dot").contains("digraph"));
    desk.run("explore kiosk.dot -o circle.dot", 2).says("in a circle");
    desk.run("check kiosk.dot --html /dev/null --junit /dev/null --ctl true", 0);
    assert!(desk.shell("kindred --help > /dev/full; echo $?").ends_with("2\n"));
    desk.shell("echo kept > log; kindred features sample vending.tvl --csv -o /dev/stdout >> log");
    assert!(desk.get("log").starts_with("kept\n") && desk.get("log").contains("Soda,"));
    desk.shell("ln -s /dev/stdout open.dot; kindred explore kiosk.dot -o open.dot >> log");
    assert!(desk.get("log").starts_with("kept\n") && desk.get("log").contains("digraph"));
    let piped = desk.shell("kindred features sample vending.tvl --csv -o /dev/stdout 2>&1 | cat");
    desk.shell("kindred features sample vending.tvl --csv -o /dev/stdout > both 2>&1");
    assert_eq!(desk.get("both"), piped);
    desk.run("test usage /dev/zero --time-limit 0.1", 3);
}

#[test]
fn a_file_beside_the_model_may_end_in_capitals() {
    let desk = desk();
    desk.put("brake.q", "A[] false\n");
    let checks = ["check sensor.prism", "check vending.pml", "check brake.xml"];
    let answers =
        || checks.map(|check| desk.shell(&format!("kindred {check} --traces 0 | grep -i 'holds\\|violated'")));
    let before = answers();
    desk.shell(
        "mv sensor.props sensor.PROPS; mv sensor.uvl sensor.UVL; mv vending.tvl vending.TVL; mv brake.q brake.Q",
    );
    assert!(before[0].contains("violated") && before[2].contains("A[] false"), "{before:?}");
    assert_eq!(answers(), before);
}
