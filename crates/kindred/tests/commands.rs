//! The table of commands against formats in the manual, options that would have no effect, and output that cannot be written.

mod program;

use program::Desk;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A column's example as a family, and the same behaviour with no features.
struct Pair {
    example: &'static str,
    /// An expression for one product of the family.
    one: &'static str,
    /// Shell commands that write `family/m.EXTENSION` and `single/m.EXTENSION`. The first starts as a copy of `$M`.
    script: &'static str,
}

const PAIRS: [Pair; 9] = [
    Pair {
        example: "examples/vending.kin",
        one: "Tea && !Soda && Free && Cancel",
        script: "cp examples/vending.tvl family
                 sed 's/^features .*/const Tea = true; const Soda = true; const Free = false; const Cancel = true/; s/ for !Free//' $M > single/m.kin",
    },
    Pair {
        example: "examples/store/store.kin",
        one: "Delete && Quota",
        script: "sed 's/^features .*/const Delete = true; const Quota = true/' $M > single/m.kin",
    },
    Pair {
        example: "examples/press.kin",
        one: "Sturdy && Service",
        script: "sed 's/^features .*/const Sturdy = true; const Service = true/' $M > single/m.kin",
    },
    Pair {
        example: "examples/vending.pml",
        one: "Tea && !Soda && Free && Cancel",
        script: "cp examples/vending.tvl family/m.tvl; kindred convert $M --products \"$ONE\" -o single/m.pml",
    },
    Pair {
        example: "examples/kiosk.dot",
        one: "Cash && Card && Receipt && !Contactless",
        script: r#"sed '/FM=/d; s/ | .*"/"/' $M > single/m.dot"#,
    },
    Pair {
        example: "examples/turnstile-rules.fts",
        one: "Card",
        script: r#"sed 's/ fexpression="Card"//' $M > single/m.fts"#,
    },
    Pair {
        example: "examples/gate.xml",
        one: "Express && Bell && QuickMotor",
        script: "cp examples/crossing.uvl family/m.uvl; cp $M single/m.xml",
    },
    Pair {
        example: "examples/brake.xml",
        one: "Filter && Encrypted && Logger && Ethernet",
        script: "cp examples/brake.uvl family/m.uvl; cp $M single/m.xml",
    },
    Pair {
        example: "examples/sensor.prism",
        one: "Booster && Relay && Tries == 2",
        script: r"cp examples/sensor.uvl family/m.uvl; cp examples/sensor.props family/m.props; cp family/m.props single
                  sed 's/^\(const bool .*\);/\1 = true;/; s/^const int Tries/& = 2/' $M > single/m.prism",
    },
];

/// The formats in which a model cannot have features.
const WITHOUT_FEATURES: [&str; 3] = ["examples/light.tck", "examples/calculator.txs", "examples/login.xml"];

fn with_examples() -> Desk {
    let desk = Desk::with(&[("empty.suite", "")]);
    desk.shell(&format!("cp -R '{ROOT}/examples' ."));
    desk
}

/// The models of a column, each with an expression for one of its products.
fn models(desk: &Desk, example: &'static str) -> Vec<(String, &'static str)> {
    if WITHOUT_FEATURES.contains(&example) {
        return vec![(example.into(), "true")];
    }
    let Pair { one, script, .. } = PAIRS.iter().find(|pair| pair.example == example).expect(example);
    let [family, single] = ["family", "single"].map(|it| format!("{it}/m.{}", example.rsplit_once('.').unwrap().1));
    assert_eq!(desk.shell(&format!("M={example} ONE='{one}'; mkdir family single; cp $M {family}; {script}")), "");
    desk.run(&format!("convert {family} --products '{one}' -o m.svg"), 0);
    desk.run(&format!("convert {single} --products '{one}' -o m.svg"), 2).says("unknown feature");
    vec![(family, one), (single, "true")]
}

/// What is wrong with the cells of one column.
fn faults(example: &'static str, cells: Vec<(&str, &str)>) -> Vec<String> {
    let (desk, mut wrong) = (with_examples(), Vec::new());
    for (model, one) in models(&desk, example) {
        // The trace for a model that cannot be simulated.
        desk.put("run.json", r#"{"format": 1, "product": [], "steps": []}"#);
        for &(command, cell) in &cells {
            let command = command.replace(" M", &format!(" {model}")).replace("ONE", &format!("'{one}'"));
            let command = command.replace("SUT", &format!("'kindred simulate --serve {model}'"));
            let line = match command.strip_suffix("`, `merge") {
                None => format!("kindred {command}"),
                Some(shard) => format!(
                    "for K in 1 2; do kindred {} > $K.json; [ $? != 2 ] || exit 2; done; kindred merge 1.json 2.json",
                    shard.replace("K/", "$K/")
                ),
            };
            let said = desk.shell(&format!("({line}) < /dev/null; echo status $?"));
            let ends_with = |status: u8| said.ends_with(&format!("status {status}\n"));
            let says =
                |start: &str, word: &str| said.lines().any(|it| it.trim().starts_with(start) && it.contains(word));
            let is_true = match (cell, cell.strip_suffix('?')) {
                ("✓", _) => (ends_with(0) || ends_with(1)) && !says("error", ""),
                (_, Some(reason)) => (ends_with(3) || ends_with(1)) && says("because", reason),
                (reason, None) => ends_with(2) && says("error", reason) && says("= help", ""),
            };
            if !is_true {
                wrong.push(format!("{example}: {line}: not `{cell}`\n{said:.400}"));
            }
        }
    }
    wrong
}

#[test]
fn each_cell_of_the_table_works_or_is_refused_for_its_reason() {
    let page: &str = std::fs::read_to_string(format!("{ROOT}/docs/commands.md")).unwrap().leak();
    let lines = page.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let rows = Vec::from_iter(lines.map(|line| Vec::from_iter(line.trim_matches('|').split('|').map(str::trim))));
    assert!(rows.len() > 20 && rows[0].len() == 1 + PAIRS.len() + WITHOUT_FEATURES.len());
    let wrong = (1..rows[0].len()).flat_map(|at| {
        let example = rows[0][at].split_once("(../").unwrap().1.trim_end_matches(')');
        faults(example, Vec::from_iter(rows[2..].iter().map(|row| (row[0].trim_matches('`'), row[at]))))
    });
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_option_that_would_have_no_effect_is_refused() {
    let desk = with_examples();
    for (line, hint) in [
        ("check examples/vending.kin --effects", "--query"),
        ("check examples/sensor.prism --property reliable --csv values.csv", "--query"),
        ("check examples/sensor.prism --approximate", "--estimate"),
        ("simulate examples/vending.kin --serve --steps 3", "--steps"),
        ("simulate examples/vending.kin -o run.svg", "replay -o"),
        ("test generate examples/kiosk.dot --distance dice", "--dissimilar"),
        ("test generate examples/kiosk.dot --random 2 --with-products", "cannot be used with"),
        ("test generate examples/kiosk.dot --max-steps 3", "--random"),
        ("test usage examples/kiosk.usagemodel --products Card", "--model"),
        ("test usage examples/kiosk.usagemodel --features vending.tvl", "--model"),
        ("test usage examples/kiosk.usagemodel --max 1e-6", "lower --min"),
        ("features convert vending.tvl --products Tea -o tree.svg", "leave out --products"),
    ] {
        desk.run(line, 2).says(hint);
    }
    desk.run("check examples/brake.xml --effects --csv values.csv", 1).says("Mean value");
    desk.run("test generate examples/kiosk.dot --dissimilar 2 --distance dice --max-steps 3", 0);
}

#[test]
fn a_product_keeps_its_values_from_one_command_to_the_next() {
    let desk = with_examples();
    desk.put(
        "radio.kin",
        r#"features "examples/sensor.uvl"  action once, twice, relay
           machine Radio { state On { do once if Tries == 1  do twice if Tries == 2  do relay if Relay } }"#,
    );
    let left_out = |sample: &str| {
        let report = desk.json(&format!("test coverage radio.kin --sample {sample}"), 0);
        Vec::from_iter(report["actions"]["left_out"].as_array().unwrap().iter().map(|it| it.to_string())).concat()
    };
    for (tries, kept, lost) in [(1, "once", "twice"), (2, "twice", "once")] {
        let products = format!("--products 'Tries == {tries}'");
        desk.run(&format!("features sample examples/sensor.uvl {products} -o sample.json"), 0);
        desk.run(&format!("features sample examples/sensor.uvl {products} -o sample.csv"), 0);
        desk.put("list.json", &desk.run(&format!("features list examples/sensor.uvl {products} --json"), 0).out);
        desk.run(&format!("test generate radio.kin {products} -o suite.json"), 0);
        for left_out in ["sample.json", "sample.csv", "list.json", "suite.json"].map(left_out) {
            assert!(left_out.contains(lost) && !left_out.contains(kept), "{left_out}");
        }
    }
    let player = format!("\"{}\" simulate --serve", env!("CARGO_BIN_EXE_kindred"));
    desk.put("broken.kin", &desk.get("radio.kin").replace("Tries == 2", "false"));
    let run = desk.json(&format!("test run radio.kin suite.json --each-product --sut '{player} radio.kin'"), 0);
    assert_eq!([&run["transitions"]["covered"], &run["runs"][0]["skipped"]], [2, 0]);
    desk.run(&format!("test run radio.kin suite.json --each-product --sut '{player} broken.kin' --json"), 1);
    desk.put("odd.csv", &desk.get("sample.csv").replace(",2\n", ",7\n"));
    desk.run("test coverage radio.kin --sample odd.csv", 2).says("`Tries` cannot have the value `7`");
}

#[test]
fn models_that_read_attributes_can_be_compared_and_converted() {
    let desk = with_examples();
    let model = |features: &str, guard: &str| {
        format!("features \"{features}\"  action lose  machine M {{ state S {{ do lose if {guard} }} }}")
    };
    desk.put("any.kin", &model("examples/station.tvl", "Buffer.policy == drop && Buffer.size < 3"));
    desk.put("least.kin", &model("examples/station.tvl", "Buffer.policy == drop && Buffer.size == 1"));
    assert_eq!(desk.json("refines least.kin any.kin", 0)["features"], desk.json("check any.kin", 1)["features"]);
    for output in ["any.fts", "any.dot"] {
        desk.run(&format!("convert any.kin -o {output}"), 2).says("cannot depend on the value of `Buffer.");
    }
    desk.run("convert any.kin --products 'Buffer.size == 2 && Buffer.policy == drop' -o any.fts", 0);
    desk.run("refines any.kin least.kin", 1).says("Violating products: Buffer.size == 2 && Buffer.policy == drop");
    desk.put("other.tvl", &desk.get("examples/station.tvl").replace("[1..4]", "[2..5]"));
    desk.put("other.kin", &model("other.tvl", "Buffer.size == 2"));
    desk.run("refines any.kin other.kin", 2).says("do not agree on the values of `Buffer.size`");
}

#[test]
fn a_hint_leads_somewhere() {
    let desk = with_examples();
    desk.run("explore examples/kiosk.dot --signals x", 2).says("name one that some transition uses");
    desk.run("test run vending.pml --sut cat", 2).says("no inputs, outputs or actions");
    desk.run("convert vending.tvl -o vending.uvl", 2).says("features convert");
    desk.run("convert examples/login.xml -o login.kin", 2).says("can test with the model");
    assert_eq!(desk.run("check vending.pml --html no/page.html", 2).says("make the folder").out, "");
    desk.run("check vending.pml --threads 0", 2).says("all cores");
    desk.run("simulate examples/kiosk.dot", 0).says("--show-steps");
    assert_eq!(desk.run("simulate examples/kiosk.dot --steps 3 --show-steps", 0).err, "");
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_reported() {
    let desk = Desk::with(&[("many.dimacs", "p cnf 19 0\n")]);
    assert_eq!(desk.shell("kindred features list many.dimacs | true"), "");
    if std::path::Path::new("/dev/full").exists() {
        desk.run("check vending.pml --html /dev/full", 2).says("cannot write /dev/full");
        assert!(desk.shell("kindred check vending.pml > /dev/full; echo status $?").ends_with("status 2\n"));
    }
}
