//! Runs the commands in the manual's `console` blocks, and compares what they print.
//!
//! Each page starts in a fresh copy of `examples/`. A line `...` stands for any lines.

mod program;

use std::fs;
use std::path::{Path, PathBuf};

use program::Desk;

fn files_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => {
            printed.first().is_some_and(|first| first.trim_end() == *line) && matches(rest, &printed[1..])
        }
    }
}

#[test]
fn every_command_prints_what_the_manual_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut commands, mut differences) = (0, Vec::new());
    for page in files_in(root.join("docs")).chain([root.join("README.md")]) {
        let desk = Desk::with(&[]);
        fs::create_dir(desk.path("examples")).unwrap();
        for example in files_in(root.join("examples")) {
            fs::copy(&example, desk.path("examples").join(example.file_name().unwrap())).unwrap();
        }
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```console").skip(1).map(|block| block.split_once("```").unwrap().0) {
            for example in block.split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let printed = desk.shell(&command.replace("cargo run --release --", "kindred"));
                if !matches(&expected.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
                    differences.push(format!("{}: $ {command}\n{printed}", page.display()));
                }
                commands += 1;
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(commands > 5, "the manual's commands were not found");
}
