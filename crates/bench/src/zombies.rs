//! Deciding zombies, beside clingo. Kindred's time is its whole process; clingo's is what it reports, without Python.

use std::io::{BufWriter, Write};
use std::process::Command;

use serde_json::Value;

use crate::feature_models::{clauses, kindred};
use crate::measure::{Run, is_installed};
use crate::table::{Cell, Table};
use crate::{Bench, Result};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/zombies.lp");
const MODELS: [&str; 13] = [
    "guidsl/BerkeleyDB.m",
    "guidsl/Violet.m",
    "sxfm/windows-8.xml",
    "featureide/pc-richmond.xml",
    "featureide/XSEngine.xml",
    "dimacs/ecos-i386pc.dimacs",
    "dimacs/cdl_linux.dimacs",
    "dimacs/embtoolkit.dimacs",
    "dimacs/uclibc-2008-06-05.dimacs",
    "dimacs/fiasco-2018-05-09.dimacs",
    "dimacs/fiasco-2020-12-01.dimacs",
    "featureide/financial-2017-05-22.xml",
    "uvl/automotive01.uvl",
];

pub fn run(bench: &Bench) -> Result<()> {
    let has_clingo = is_installed("clingo", Command::new(&bench.python).args(["-c", "import clingo"]));
    let mut table = Table::new(&["Model", "Zombies", "Kindred s", "clingo s", "Times faster"]);
    for model in MODELS.into_iter().filter(|model| bench.wants(model)) {
        let ours = bench.timer().best(&mut kindred(bench, "zombies", model)?)?;
        let answer = ours.as_ref().map(Run::json).transpose()?.filter(|answer| answer["complete"] == true);
        let zombies = length(&answer.ok_or_else(|| format!("{model} was not decided"))?["zombies"]);
        let theirs = if has_clingo { clingo(bench, model, zombies)? } else { None };
        let (ours, theirs) = (ours.as_ref(), theirs.as_ref());
        let figures = [Cell::seconds(ours), Cell::seconds(theirs), Cell::speedup(ours, theirs)];
        table.row([Cell::text(model), Cell::text(zombies)].into_iter().chain(figures));
    }
    table.finish();
    Ok(())
}

fn clingo(bench: &Bench, model: &str, zombies: usize) -> Result<Option<Run>> {
    let cnf = clauses(bench, model)?;
    let facts = tempfile::NamedTempFile::new()?;
    let mut out = BufWriter::new(&facts);
    writeln!(out, "feature(1..{}).", cnf.var_count())?;
    for (index, clause) in cnf.clauses().enumerate() {
        clause.iter().try_for_each(|lit| writeln!(out, "lit({index},{}).", lit.to_dimacs()))?;
    }
    out.flush()?;
    let mut command = Command::new(&bench.python);
    command.args(["-m", "clingo", "--enum-mode=brave", "--quiet=1", "--outf=2", PROGRAM]).arg(facts.path());
    let Some(run) = bench.timer().best(&mut command)? else { return Ok(None) };
    let answer: Value = serde_json::from_str(&run.stdout)?;
    let found = length(&answer["Call"][0]["Witnesses"][0]["Value"]);
    if found != zombies {
        return Err(format!("{model}: Kindred finds {zombies} zombies, and clingo {found}").into());
    }
    Ok(answer["Time"]["Total"].as_f64().map(|seconds| Run { seconds, ..run }))
}

fn length(list: &Value) -> usize {
    list.as_array().map_or(0, Vec::len)
}
