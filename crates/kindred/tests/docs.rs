//! Holds the manual true: runs the commands in its `console` blocks, follows its links, and compares its reference with the help.
//!
//! Each page starts in a fresh copy of `examples/`. A line `...` stands for any lines, and one that starts with `>` continues the command.

mod program;

use std::fs;
use std::path::{Path, PathBuf};

use program::Desk;

/// Where the part of `docs/cli.md` starts that repeats the help.
const REFERENCE: &str = "\n## Shared options\n";
/// The headings of the help under which all commands say the same.
const SHARED: [&str; 3] = ["Common options", "Reading the model", "Reports"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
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
    let root = root();
    let (mut commands, mut differences) = (0, Vec::new());
    for page in pages_in(root.join("docs")).chain([root.join("README.md")]) {
        let desk = Desk::with(&[]);
        copy_folder(&root.join("examples"), &desk.path("examples"));
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```console").skip(1).map(|block| block.split_once("```").unwrap().0) {
            for example in block.split("\n$ ").skip(1) {
                let mut lines = example.lines().peekable();
                let mut command = lines.next().unwrap().to_owned();
                while let Some(line) = lines.next_if(|line| line.starts_with('>')) {
                    command += &format!("\n{}", line.get(2..).unwrap_or_default());
                }
                let printed = desk.shell(&command.replace("cargo run --release --", "kindred"));
                if !matches(&lines.collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
                    differences.push(format!("{}: $ {command}\n{printed}", page.display()));
                }
                commands += 1;
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(commands > 5, "the manual's commands were not found");
}

/// The name by which a link finds a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let (readme, mut wrong) = (root().join("README.md"), Vec::new());
    let index = fs::read_to_string(&readme).unwrap();
    for page in pages_in(root().join("docs")).chain([readme.clone()]) {
        let (name, text) = (page.file_name().unwrap().to_string_lossy(), fs::read_to_string(&page).unwrap());
        if page != readme && !index.contains(&format!("(docs/{name})")) {
            wrong.push(format!("README.md does not list {name}"));
        }
        let prose: String = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|it| it.starts_with('#') && anchor(it) == heading);
            let is_there = target.exists() && (heading.is_empty() || fs::read_to_string(target).is_ok_and(has_heading));
            if !is_there && !link.starts_with("http") {
                wrong.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A line of the help as the row of a table. The page explains `MODEL` and `FM` once.
fn row(line: &str) -> Option<String> {
    let (name, meaning) = line.trim().split_once("  ").unwrap();
    let is_explained = ["-h, --help", "<MODEL>", "<FM>"].contains(&name);
    (!is_explained).then(|| format!("| `{}` | {} |\n", name.replace('|', "\\|"), meaning.trim()))
}

/// Appends the section of each command under this one, and collects the shared tables.
fn describe(desk: &Desk, command: &str, sections: &mut String, shared: &mut [String; SHARED.len()]) {
    let help = desk.run(&format!("{command} -h"), 0).out;
    let lists = Vec::from_iter(help.split("\n\n").filter_map(|paragraph| paragraph.split_once(":\n")));
    if let Some((_, list)) = lists.iter().find(|(heading, _)| *heading == "Commands") {
        let names = list.lines().filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help");
        return names.for_each(|name| describe(desk, format!("{command} {name}").trim(), sections, shared));
    }
    let (mut rows, mut links) = (String::new(), Vec::new());
    for (heading, list) in lists.into_iter().filter(|(heading, _)| *heading != "Examples") {
        let own: String = list.lines().filter_map(row).collect();
        match SHARED.iter().position(|it| *it == heading) {
            Some(position) => {
                assert!(shared[position].is_empty() || shared[position] == own, "`{command}` differs in {heading}");
                shared[position] = own;
                links.extend((position > 0).then(|| format!("[{heading}](#{})", anchor(heading))));
            }
            None => rows += &own,
        }
    }
    let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
    let also = if links.is_empty() { String::new() } else { format!(" Also: {}.", links.join(", ")) };
    let table = if rows.is_empty() { rows } else { format!("\n| | |\n|---|---|\n{rows}") };
    *sections += &format!("\n## {command}\n\n    {usage}\n\n{}.{also}\n{table}", help.lines().next().unwrap());
}

#[test]
fn the_reference_says_what_the_help_says() {
    let (desk, mut sections, mut shared) = (Desk::with(&[]), String::new(), Default::default());
    describe(&desk, "", &mut sections, &mut shared);
    let page = fs::read_to_string(root().join("docs/cli.md")).unwrap();
    let written = page.split_once(REFERENCE).unwrap().0;
    for command in sections.lines().filter_map(|line| line.strip_prefix("## ")) {
        assert!(written.contains(&format!("](#{})", anchor(command))), "the exit statuses of `{command}` are missing");
    }
    let tables =
        SHARED.iter().zip(shared).map(|(heading, rows)| format!("\n### {heading}\n\n| | |\n|---|---|\n{rows}"));
    let expected = format!("{written}{REFERENCE}{}{sections}", tables.collect::<String>());
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli.md");
    fs::write(&copy, &expected).unwrap();
    assert!(page == expected, "the help has changed: copy {} to docs/cli.md", copy.display());
}
