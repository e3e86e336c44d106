//! Single systems, beside Spin.

use std::time::Instant;

use crate::measure::Run;
use crate::spin::{self, Recipe, states_of_holding, states_of_pass};
use crate::table::{Cell, Table};
use crate::{Bench, Result};

/// The models, each with the depth and table size that suit Spin.
const LARGE: [(&str, [&str; 2]); 8] = [
    ("spin/sort.pml", ["-m10000", "-w22"]),
    ("beem/peterson.4.pm", ["-m200000", "-w22"]),
    ("beem/brp.3.pm", ["-m200000", "-w22"]),
    ("beem/szymanski.4.pm", ["-m200000", "-w22"]),
    ("beem/at.4.pm", ["-m2000000", "-w24"]),
    ("beem/adding.6.pm", ["-m10000", "-w24"]),
    ("beem/bakery.6.pm", ["-m2000000", "-w24"]),
    ("beem/frogs.4.pm", ["-m10000", "-w25"]),
];

/// Formulas that hold and that no single state decides.
const FORMULAS: [(&str, &str, [&str; 2]); 5] = [
    ("beem/peterson.4.pm", "[] (P_0@CS -> (P_0@CS W P_0@NCS))", ["-m400000", "-w22"]),
    ("beem/brp.3.pm", "([]<> (prod_n == 1) && []<> (prod_n == 2)) -> []<> Producer@ready", ["-m400000", "-w23"]),
    ("beem/at.4.pm", "([]<> (z == 1) && []<> (z == 0)) -> []<> (x != 9)", ["-m4000000", "-w25"]),
    ("beem/adding.6.pm", "[] ((x1 > 0) -> <> (c >= 600))", ["-m10000", "-w25"]),
    ("beem/frogs.4.pm", "[] ((a[0] == 2) -> [] (a[0] == 2))", ["-m10000", "-w26"]),
];

const SMALL: [&str; 6] = [
    "spin/peterson.pml",
    "spin/abp.pml",
    "spin/leader0.pml",
    "spin/eratosthenes.pml",
    "spin/sort.pml",
    "spin/LTL/zune.pml",
];

fn name(model: &str) -> Cell {
    Cell::text(model.rsplit('/').next().unwrap_or(model))
}

fn read(bench: &Bench, model: &str) -> Result<String> {
    Ok(std::fs::read_to_string(bench.corpus.join("promela").join(model))?)
}

fn kindred(bench: &Bench, model: &str, arguments: &[&str], threads: u8) -> Result<Run> {
    let mut command = bench.kindred()?;
    command.args(arguments).arg(bench.corpus.join("promela").join(model)).args([
        "--json",
        "--threads",
        &threads.to_string(),
    ]);
    bench.timer().best(&mut command)?.ok_or_else(|| "Kindred did not finish".into())
}

/// The run and the states stored, if Spin is there.
fn pan(bench: &Bench, has_spin: bool, recipe: Recipe, text: &str, arguments: &[&str]) -> Result<Option<(Run, u64)>> {
    let run = if has_spin { bench.timer().best(recipe.verifier(text)?.args(arguments))? } else { None };
    run.map(|run| states_of_pass(&run).map(|states| (run, states))).transpose()
}

/// The whole graph. The first model has under a million states, and is left out.
pub fn unreduced(bench: &Bench) -> Result<()> {
    let has_spin = spin::is_available();
    let mut table = Table::new(&[
        "Model",
        "States",
        "Spin s",
        "Kindred s",
        "Ratio",
        "Spin MB",
        "Kindred MB",
        "Share",
        "2 threads s",
        "Gain",
    ]);
    for (model, [depth, size]) in LARGE.into_iter().skip(1).filter(|(model, _)| bench.wants(model)) {
        let theirs = pan(bench, has_spin, Recipe::UNREDUCED, &read(bench, model)?, &["-E", depth, size])?;
        let (one, two) = (kindred(bench, model, &["explore"], 1)?, kindred(bench, model, &["explore"], 2)?);
        let states = one.json()?["states"].as_u64().ok_or("no count")?;
        if two.json()?["states"] != states || theirs.as_ref().is_some_and(|(_, theirs)| *theirs != states) {
            return Err(format!("the counts of {model} differ").into());
        }
        let theirs = theirs.as_ref().map(|(run, _)| run);
        table.row([
            name(model),
            Cell::text(states),
            Cell::seconds(theirs),
            Cell::Number(one.seconds),
            Cell::speedup(Some(&one), theirs),
            Cell::megabytes(theirs),
            Cell::Number(one.megabytes),
            theirs.map_or(Cell::Missing, |theirs| Cell::Ratio(one.megabytes / theirs.megabytes)),
            Cell::Number(two.seconds),
            Cell::speedup(Some(&two), Some(&one)),
        ]);
    }
    table.finish();
    Ok(())
}

const HEADINGS: [&str; 6] = ["Model", "Spin's states", "Spin s", "States", "Kindred s", "Ratio"];

fn compared(label: Cell, ours: &Run, theirs: Option<(Run, u64)>) -> Result<[Cell; 6]> {
    let (states, theirs) =
        (theirs.as_ref().map_or(Cell::Missing, |(_, states)| Cell::text(states)), theirs.as_ref().map(|(run, _)| run));
    Ok([
        label,
        states,
        Cell::seconds(theirs),
        Cell::text(states_of_holding(ours)?),
        Cell::Number(ours.seconds),
        Cell::speedup(Some(ours), theirs),
    ])
}

/// Each tool with its default reductions.
pub fn reduced(bench: &Bench) -> Result<()> {
    let (has_spin, mut table) = (spin::is_available(), Table::new(&HEADINGS));
    for (model, [depth, size]) in LARGE.into_iter().filter(|(model, _)| bench.wants(model)) {
        let theirs = pan(bench, has_spin, Recipe::SAFETY, &read(bench, model)?, &["-E", depth, size])?;
        table.row(compared(name(model), &kindred(bench, model, &["check", "--assertions"], 1)?, theirs)?);
    }
    table.finish();
    Ok(())
}

pub fn ltl(bench: &Bench) -> Result<()> {
    let (has_spin, mut table) = (spin::is_available(), Table::new(&HEADINGS));
    for (model, formula, [depth, size]) in FORMULAS.into_iter().filter(|(model, ..)| bench.wants(model)) {
        let text = format!("{}\nltl checked {{ {formula} }}\n", read(bench, model)?);
        let theirs = pan(bench, has_spin, Recipe::CLAIMS, &text, &["-a", depth, size])?;
        let label = Cell::Text(format!("{} `{}`", model.trim_start_matches("beem/"), formula.replace('|', "\\|")));
        table.row(compared(label, &kindred(bench, model, &["check", "--ltl", formula], 1)?, theirs)?);
    }
    table.finish();
    Ok(())
}

/// From the model's text to the verdict on safety, with Spin's generating and compiling.
pub fn small(bench: &Bench) -> Result<()> {
    let (has_spin, mut table) = (spin::is_available(), Table::new(&["Model", "Spin s", "Kindred s", "Ratio"]));
    for model in SMALL.into_iter().filter(|model| bench.wants(model)) {
        let ours = kindred(bench, model, &["check", "--safety"], 1)?;
        states_of_holding(&ours)?;
        let mut theirs = None;
        if has_spin {
            let (folder, started) = (tempfile::tempdir()?, Instant::now());
            std::fs::write(folder.path().join("model.pml"), read(bench, model)?)?;
            Recipe::SAFETY.make(folder.path())?;
            let run =
                bench.timer().once(std::process::Command::new("./pan").current_dir(&folder).args(["-n", "-w18"]))?;
            theirs = run.map(|run| Run { seconds: started.elapsed().as_secs_f64(), ..run });
            theirs.iter().try_for_each(|run| states_of_pass(run).map(drop))?;
        }
        table.row([
            name(model),
            Cell::seconds(theirs.as_ref()),
            Cell::Number(ours.seconds),
            Cell::speedup(Some(&ours), theirs.as_ref()),
        ]);
    }
    table.finish();
    Ok(())
}
