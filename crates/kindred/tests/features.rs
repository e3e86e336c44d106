//! `kindred features`, through the program.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const THERMOSTAT: &str = include_str!("../../../examples/thermostat.uvl");
const VOID: &str = "features\n\tR\n\t\tmandatory\n\t\t\tA\nconstraints\n\t!A\n";

/// A folder with some models in it.
struct Folder(TempDir);

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("t.uvl", THERMOSTAT);
        folder.write("void.uvl", VOID);
        folder.write("free.cnf", "p cnf 70 0\n");
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// No argument has a space in it.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kindred"));
        command.current_dir(&self.0).arg("features").args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run_with(&self, arguments: &str, input: &str) -> Run {
        let child = self.command(arguments).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn run(&self, arguments: &str) -> Run {
        self.run_with(arguments, "")
    }

    fn json(&self, arguments: &str, status: i32) -> Value {
        let run = self.run(&format!("{arguments} --json"));
        assert_eq!(run.status, status, "{}", run.stderr);
        let answer: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(answer["format"], 1);
        answer
    }

    fn refuses(&self, arguments: &str, message: &str) {
        let run = self.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.contains(message) && !run.stderr.contains('\u{1b}'), "{}", run.stderr);
    }
}

fn products(list: &Value) -> BTreeSet<BTreeSet<String>> {
    serde_json::from_value(list.clone()).unwrap()
}

#[test]
fn counts_follow_the_selection() {
    let folder = Folder::new();
    assert_eq!(folder.run("count free.cnf").stdout, format!("{}\n", 1u128 << 70));
    assert_eq!(folder.json("count t.uvl --per-feature", 0)["per_feature"]["Battery"], "4");
    folder.write("selection.txt", "Voice\r\n&& !Display");
    assert_eq!(folder.json("count t.uvl --products @selection.txt", 0)["products"], "2");
    assert_eq!(folder.json("count t.uvl --products Wifi&&Battery", 0)["products"], "0");
    folder.refuses("list t.uvl --products Wifi&&Battery", "no product satisfies");
}

#[test]
fn bad_input_is_located() {
    let folder = Folder::new();
    folder.write("typo.uvl", &THERMOSTAT.replace("Wifi => Mains", "Wifi => Main"));
    folder.refuses("count typo.uvl", "typo.uvl:21:13");
    folder.refuses("count t.uvl --products Wify", "did you mean `Wifi`?");
    folder.refuses("count missing.uvl", "cannot read missing.uvl");
    folder.refuses("count t.uvl --time-limit nan", "number of seconds");
    folder.refuses("sample t.uvl --t 4", "--t");
    folder.refuses("sample t.uvl --t 2 --uniform 3", "cannot be used with");
    folder.write("t.txt", THERMOSTAT);
    folder.refuses("count t.txt", "--from");
    assert_eq!(folder.run("count t.txt --from uvl").stdout, "24\n");
}

#[test]
fn a_limit_gives_no_answer() {
    let folder = Folder::new();
    assert_eq!(folder.json("count t.uvl --time-limit 0", 3)["products"], Value::Null);
    assert_eq!(folder.json("analyze t.uvl --time-limit 0", 3)["stopped"], "the time limit was reached");
    assert_eq!(folder.json("sample t.uvl --time-limit 0", 3)["sample"], Value::Null);
    let zombies = folder.json("zombies t.uvl --time-limit 0", 3);
    assert!(zombies["complete"] == false && zombies["undecided"].as_array().unwrap().contains(&json!("Voice")));
}

#[test]
fn anomalies_are_explained_by_lines() {
    let folder = Folder::new();
    let analysis = folder.json("analyze t.uvl", 1);
    assert_eq!([&analysis["core"], &analysis["dead"]], [&json!(["Thermostat", "Power"]), &json!([])]);
    let because = json!([{ "text": "Display => Touch", "file": "t.uvl", "line": 24 }]);
    assert_eq!(analysis["explanations"]["false_optional"]["Touch"], because);
    assert_eq!(analysis["redundant"][0]["constraint"]["line"], 25);
    let void = folder.json("analyze void.uvl", 1);
    assert!(void["void"] == true && void["explanations"]["void"].as_array().unwrap().len() == 3);
    assert_eq!(folder.json("analyze free.cnf", 0)["features"], 70);
}

#[test]
fn a_zombie_comes_with_its_selection() {
    let folder = Folder::new();
    let answer = folder.json("zombies t.uvl", 1);
    assert!(answer["complete"] == true && answer["zombies"].as_array().unwrap().len() == 1);
    assert!(answer["zombies"][0]["feature"] == "Voice" && answer["zombies"][0]["selection"] == json!(["Battery"]));
    folder.write("mended.uvl", &format!("{THERMOSTAT}    Voice => Wifi\n"));
    assert_eq!(folder.json("zombies mended.uvl", 0)["zombies"], json!([]));
}

#[test]
fn samples_are_among_the_listed_products_and_follow_the_seed() {
    let folder = Folder::new();
    let all = products(&folder.json("list t.uvl", 0)["list"]);
    assert_eq!(all.len(), 24);
    for (flags, size) in [("--t 1", 3), ("--t 2", 6), ("--similarity 5", 5), ("--uniform 7", 7), ("--uniform 99", 24)] {
        let answer = folder.json(&format!("sample t.uvl {flags}"), 0);
        assert!(products(&answer["sample"]).is_subset(&all));
        assert_eq!(products(&answer["sample"]).len(), size, "{flags}");
        assert_eq!(answer, folder.json(&format!("sample t.uvl {flags} --threads 1"), 0));
    }
    assert_ne!(
        folder.run("sample free.cnf --uniform 1").stdout,
        folder.run("sample free.cnf --uniform 1 --seed 1").stdout
    );
    let combinations = |flags: &str| folder.json(&format!("sample t.uvl --t 1{flags}"), 0)["combinations"].clone();
    assert_eq!([combinations(""), combinations(" --leaves")], [20, 14]);
    assert_eq!(folder.json("sample void.uvl", 1)["sample"], json!([]));
}

#[test]
fn names_and_values_stay_text_in_a_table() {
    let folder = Folder::new();
    folder.write("odd.uvl", "features\n\t\"=1+1\"\n\t\tmandatory\n\t\t\t\"a,b\"\n");
    assert_eq!(folder.run("sample odd.uvl -o odd.csv").stdout, "");
    assert_eq!(folder.read("odd.csv"), "'=1+1,\"a,b\"\n1,1\n");
    folder.write("lamp.tvl", "root Lamp { enum colour in {red, blue}; }");
    let rows = folder.run("list lamp.tvl --csv").stdout;
    assert_eq!(rows.lines().collect::<BTreeSet<_>>(), BTreeSet::from(["Lamp,Lamp.colour", "1,red", "1,blue"]));
    let session = folder.run_with("configure lamp.tvl", "set Lamp.colour = blue\ncomplete\n");
    assert!(session.stdout.ends_with("1 product, 0 features open\nLamp Lamp.colour=blue\n"), "{}", session.stdout);
}

#[test]
fn a_long_list_needs_a_limit_and_ends_quietly_at_a_closed_pipe() {
    let folder = Folder::new();
    folder.refuses("list free.cnf", "--limit");
    assert_eq!(folder.run("list free.cnf --limit 3").stdout.lines().count(), 3);
    let mut child = folder.command("list free.cnf --limit 99999999999").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_work_with_a_report() {
    let folder = Folder::new();
    let mut child = folder.command("list free.cnf --limit 99999999999").spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"));
}

#[test]
fn a_script_configures_step_by_step() {
    let folder = Folder::new();
    let script = "\u{feff}# no cable\r\nselect Battery\r\n\r\n+Voice\r\n-Schedule\r\n-Network\r\nundo\r\n";
    let run = folder.run_with("configure t.uvl --json", script);
    let end: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.status, &end["products"]), (1, &json!("2")));
    assert_eq!(end["choices"], json!(["select Battery", "deselect Schedule"]));
    assert_eq!(end["missed"]["deselected"], json!(["Voice"]));
    assert_eq!(end["events"][2]["event"], "refused");
    let run = folder.run_with("configure t.uvl", "status\nselect Batery\n");
    assert!(run.status == 2 && run.stderr.contains("standard input:2:1") && run.stderr.contains("`Battery`"));
    assert_eq!(folder.run("configure void.uvl status").status, 1);
}

#[test]
fn a_converted_model_has_the_same_products_and_no_file_is_spoilt() {
    let folder = Folder::new();
    let expected = products(&folder.json("list t.uvl --products Network", 0)["list"]);
    for name in ["out.uvl", "out.xml", "out.dimacs"] {
        assert_eq!(folder.run(&format!("convert t.uvl --products Network -o {name}")).status, 0);
        assert_eq!(products(&folder.json(&format!("list {name}"), 0)["list"]), expected);
    }
    folder.write("kept.tvl", "kept");
    folder.refuses("convert t.uvl -o kept.tvl", "not written");
    folder.refuses("convert t.uvl -o ./t.uvl", "is the input");
    folder.refuses("sample t.uvl -o t.uvl", "is the input");
    folder.refuses("convert t.uvl -o nowhere/out.uvl", "cannot write");
    assert_eq!([folder.read("kept.tvl"), folder.read("t.uvl")], ["kept", THERMOSTAT]);
    let is_temporary = |path: &Path| path.extension().is_none();
    assert!(!fs::read_dir(&folder.0).unwrap().any(|entry| is_temporary(&entry.unwrap().path())));
}

#[test]
fn the_configurator_takes_names_as_expressions_write_them() {
    let folder = Folder::new();
    folder.write("odd.cnf", "c 1 5\" disk\nc 2 a\\b\np cnf 2 0\n");
    let run = folder.run_with("configure odd.cnf --json", "select \"5\\\" disk\"\n-\"a\\\\b\"\n");
    let answer: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&answer["selected"], &answer["deselected"]), (&json!(["5\" disk"]), &json!(["a\\b"])));
}

#[test]
fn a_sample_that_two_alternatives_put_out_of_reach_names_them() {
    let group = |kind: &str, name: char, size: usize| {
        (0..size).fold(format!("\t\t{kind}\n"), |text, at| text + &format!("\t\t\t{name}{at}\n"))
    };
    let groups = [group("alternative", 'A', 200), group("alternative", 'B', 150), group("optional", 'C', 9000)];
    let folder = Folder::new();
    folder.write("wide.uvl", &format!("features\n\tR\n{}constraints\n\tA0 => B0\n", groups.concat()));
    let run = folder.run("sample wide.uvl");
    assert_eq!((run.status, run.stdout.as_str()), (3, ""));
    assert!(run.stderr.contains("at least 29851 products") && run.stderr.contains("wide.uvl:3"), "{}", run.stderr);
}
