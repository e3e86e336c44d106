//! Exact counting, beside d4. Kindred's time is its whole process; d4's is only the call that counts.

use std::io::{BufWriter, Write};
use std::process::Command;

use crate::feature_models::{clauses, kindred};
use crate::measure::{Run, is_installed};
use crate::table::{Cell, Table};
use crate::{Bench, Result};

const ADAPTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/d4_count.py");
const MODELS: [&str; 11] = [
    "guidsl/Violet.m",
    "guidsl/E-Shop.m",
    "dimacs/fiasco-2018-05-09.dimacs",
    "uvl/busybox-1.18.0.uvl",
    "uvl/financial-2018-05-09.uvl",
    "dimacs/embtoolkit.dimacs",
    "dimacs/ecos-i386pc.dimacs",
    "featureide/XSEngine.xml",
    "dimacs/freebsd-8.0.0.dimacs",
    "uvl/automotive01.uvl",
    "featureide/Automotive02_V1.xml",
];

pub fn run(bench: &Bench) -> Result<()> {
    let has_d4 = is_installed("d4", Command::new(&bench.python).args(["-c", "import py_d4"]));
    // A child's peak memory starts from its parent's, so Kindred runs before any model is loaded here.
    let models = || MODELS.into_iter().filter(|model| bench.wants(model));
    let runs: Result<Vec<_>> = models().map(|model| bench.timer().best(&mut kindred(bench, "count", model)?)).collect();
    let mut table = Table::new(&["Model", "Digits", "Kindred s", "MB", "d4 s", "MB", "Times faster"]);
    for (model, ours) in models().zip(runs?) {
        let ours = ours.ok_or_else(|| format!("{model} was not counted in time"))?;
        let count = ours.json()?["products"].as_str().ok_or_else(|| format!("{model} was not counted"))?.to_owned();
        let theirs = if has_d4 { d4(bench, model, &count)? } else { None };
        let (ours, theirs) = (Some(&ours), theirs.as_ref());
        let figures = [ours, theirs].into_iter().flat_map(|run| [Cell::seconds(run), Cell::megabytes(run)]);
        table.row(
            [Cell::text(model), Cell::text(count.len())]
                .into_iter()
                .chain(figures)
                .chain([Cell::speedup(ours, theirs)]),
        );
    }
    table.finish();
    Ok(())
}

fn d4(bench: &Bench, model: &str, count: &str) -> Result<Option<Run>> {
    let cnf = clauses(bench, model)?;
    let file = tempfile::NamedTempFile::new()?;
    let mut out = BufWriter::new(&file);
    writeln!(out, "{}", cnf.var_count())?;
    for clause in cnf.clauses() {
        writeln!(out, "{}", clause.iter().map(|lit| lit.to_dimacs().to_string()).collect::<Vec<_>>().join(" "))?;
    }
    out.flush()?;
    let Some(run) = bench.timer().best(Command::new(&bench.python).arg(ADAPTER).arg(file.path()))? else {
        return Ok(None);
    };
    let answer = run.json()?;
    if answer["count"] != count {
        return Err(format!("{model}: Kindred counts {count}, and d4 {}", answer["count"]).into());
    }
    Ok(answer["seconds"].as_f64().map(|seconds| Run { seconds, ..run }))
}
