//! The files in `growth/`: inputs of any size, and what to time on them.
//!
//! ```text
//! == chain of states 5 1000    a name, a small size and the usual one
//! -- m.kin                     the lines that follow are this file's template
//! $ check m.kin > out.txt      a command, whose job grows as its input does
//! $2 test prioritize …         one whose job is quadratic
//! @ check m.kin                a call of the library
//! # A comment.
//! ```
//!
//! The jobs of a case run in order in one folder, with the path of the program in `KINDRED`.

use crate::Result;

pub struct Case<'a> {
    pub name: &'a str,
    /// Small, usual, and ten times the usual.
    pub sizes: [u64; 3],
    /// Each name with its template.
    pub files: Vec<(&'a str, String)>,
    pub jobs: Vec<Job<'a>>,
}

pub struct Job<'a> {
    pub line: &'a str,
    pub is_call: bool,
    /// The power of the size with which the work has to grow.
    pub degree: i32,
}

pub fn parse(text: &str) -> Result<Vec<Case<'_>>> {
    let mut cases: Vec<Case> = Vec::new();
    for line in text.lines() {
        let misplaced = || format!("cannot place `{line}`");
        let (mark, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (mark, cases.last_mut()) {
            ("#", _) | ("", None) => {}
            ("==", _) => {
                let [usual, small, name] = rest.rsplitn(3, ' ').collect::<Vec<_>>()[..] else { Err(misplaced())? };
                let (small, usual) = (small.parse()?, usual.parse()?);
                cases.push(Case { name, sizes: [small, usual, 10 * usual], files: Vec::new(), jobs: Vec::new() });
            }
            ("--", Some(case)) => case.files.push((rest, String::new())),
            ("$" | "$2" | "@", Some(case)) => {
                case.jobs.push(Job { line: rest, is_call: mark == "@", degree: if mark == "$2" { 2 } else { 1 } });
            }
            (_, case) => case.and_then(|case| case.files.last_mut()).ok_or_else(misplaced)?.1.extend([line, "\n"]),
        }
    }
    Ok(cases)
}

/// Split at spaces, except between single quotes.
pub fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}
