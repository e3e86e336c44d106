//! Input far past real use, under a cap on memory and time, and output that cannot be written.

#[path = "../program/mod.rs"]
mod program;

use std::fs;
use std::process::{Command, Stdio};

use program::Desk;

/// The time is of the processor, and only there to end a hang.
const CAPS: &str = "ulimit -v 3000000; ulimit -t 120";

/// `«N:text»` is the text N times, with the round for `§` and the next round for `¶`.
fn written_out(template: &str) -> String {
    let part = |part: &str| match part.split_once('»') {
        Some((repeated, rest)) => {
            let (count, text) = repeated.split_once(':').unwrap();
            let round = |at: usize| text.replace('§', &at.to_string()).replace('¶', &(at + 1).to_string());
            let count = count.parse().unwrap();
            (if text.contains('§') { (0..count).map(round).collect() } else { text.repeat(count) }) + rest
        }
        None => part.to_owned(),
    };
    template.split('«').map(part).collect()
}

/// Each case starts with a line `=== FILE | COMMAND | STATUS | TEXT`, where `{}` in the command is the file.
fn run_cases(cases: &str) {
    let desk = Desk::with(&[("vending.kin", include_str!("../../../../examples/vending.kin"))]);
    let mut wrong = Vec::new();
    for case in cases.split("=== ").skip(1) {
        let (heading, template) = case.split_once('\n').unwrap();
        let [file, command, status, text] = Vec::from_iter(heading.split(" | "))[..] else { panic!("{heading}") };
        desk.put(file, &written_out(template));
        let said = desk.shell(&format!("{CAPS}; kindred {} --threads 1; echo status $?", command.replace("{}", file)));
        let is_explained = status != "2" || said.contains("help: ") && said.contains(&format!("{file}:"));
        if !(said.ends_with(&format!("status {status}\n")) && said.contains(text) && is_explained) {
            wrong.push(format!("{heading}\n{said:.600}"));
        }
        fs::remove_file(desk.path(file)).unwrap();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn outsize_programs_are_refused() {
    run_cases(include_str!("programs.txt"));
}

#[test]
fn outsize_automata_feature_models_and_stored_files_are_refused() {
    run_cases(include_str!("others.txt"));
}

const COUNTERS: &str = "byte a, b, c; active proctype p() { do :: a++ :: b++ :: c++ od }";

fn names(desk: &Desk) -> Vec<std::ffi::OsString> {
    let mut names = Vec::from_iter(fs::read_dir(desk.path("")).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    names
}

#[test]
fn a_write_that_fails_keeps_the_old_file_and_leaves_no_other() {
    let desk = Desk::with(&[("out.html", "old"), ("out.kin", "old"), ("out.json", "old")]);
    let before = names(&desk);
    for (command, file) in [
        ("check vending.pml --html", "out.html"),
        ("convert vending.pml -o", "out.kin"),
        ("simulate vending.pml --steps 100 -o", "out.json"),
    ] {
        let said = desk.shell(&format!("trap '' XFSZ; ulimit -f 1; kindred {command} {file}; echo status $?"));
        assert!(said.contains(&format!("cannot write {file}")) && said.ends_with("status 2\n"), "{said}");
        assert_eq!((desk.get(file), names(&desk)), ("old".into(), before.clone()));
    }
}

#[test]
fn so_does_a_signal_while_writing() {
    let desk = Desk::with(&[("m.pml", COUNTERS), ("out.dot", "old")]);
    let before = names(&desk);
    for signal in ["-INT", "-KILL"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kindred"));
        command.args(["explore", "m.pml", "-o", "out.dot"]).current_dir(desk.path(""));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let is_output = |entry: fs::DirEntry| {
            fs::read_link(entry.path()).is_ok_and(|it| it.starts_with(desk.path("").canonicalize().unwrap()))
                && fs::metadata(entry.path()).is_ok_and(|it| it.is_file() && it.len() > 1 << 16)
        };
        while !fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten().any(is_output) {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it wrote");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        desk.shell(&format!("kill {signal} {}", child.id()));
        assert!(!child.wait().unwrap().success());
        assert_eq!((desk.get("out.dot"), names(&desk)), ("old".into(), before.clone()));
    }
}
