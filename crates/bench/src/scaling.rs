//! How the time of a family's search changes with threads and with its size.

use std::fmt::Write;
use std::path::Path;

use crate::measure::Run;
use crate::table::{Cell, Table};
use crate::{Bench, Result};

fn check(bench: &Bench, model: &Path, arguments: &[&str], threads: u8) -> Result<Run> {
    let mut command = bench.kindred()?;
    command.arg("check").arg(model).args(arguments).args(["--json", "--threads", &threads.to_string()]);
    bench.timer().best(&mut command)?.ok_or_else(|| "Kindred did not finish".into())
}

/// Processes that add weights chosen by features to a shared sum. Nearly every state has a set of its own.
fn weights(processes: usize, features_each: usize) -> Result<String> {
    let names: Vec<String> = (0..processes * features_each).map(|feature| format!("bool W{feature}")).collect();
    let mut text = format!("typedef features {{ {} }};\nfeatures f;\nshort sum;\n", names.join("; "));
    for process in 0..processes {
        writeln!(text, "active proctype adder{process}() {{")?;
        for feature in (process..processes * features_each).step_by(processes) {
            writeln!(
                text,
                "  if :: f.W{feature} -> sum = (sum + {}) % 1009 :: else -> sum = (sum + 1) % 1009 fi;",
                feature * feature * 37 + 11
            )?;
        }
        writeln!(text, "  assert(sum < 1009)\n}}")?;
    }
    Ok(text)
}

pub fn run(bench: &Bench) -> Result<()> {
    let (corpus, scratch) = (bench.corpus.join("promela"), tempfile::tempdir()?);
    let generated = scratch.path().join("weights.pml");
    std::fs::write(&generated, weights(3, 7)?)?;
    let cases = [
        ("elevator, 3 people", corpus.join("snip/elevator.pml"), &["--safety", "--const", "NBPERS=3"][..]),
        ("phils-8", corpus.join("own/scalable/phils-8.pml"), &["--safety"]),
        ("phils-8, unreduced", corpus.join("own/scalable/phils-8.pml"), &["--safety", "--unreduced"]),
        ("weights (sets seldom repeat)", generated, &["--safety"]),
    ];
    let mut table = Table::new(&["Family", "Products", "States", "1 thread s", "MB", "2 threads s", "Gain"]);
    for (name, model, arguments) in cases.iter().filter(|(name, ..)| bench.wants(name)) {
        let (one, two) = (check(bench, model, arguments, 1)?, check(bench, model, arguments, 2)?);
        let (answer, other) = (one.json()?, two.json()?);
        if answer["results"][0]["violating"] != other["results"][0]["violating"]
            || answer["results"][0]["verdict"] == "inconclusive"
        {
            return Err(format!("the answers for {name} differ or are open").into());
        }
        let sizes = [
            Cell::text(name),
            Cell::text(answer["products"].as_str().unwrap_or("-")),
            Cell::text(&answer["results"][0]["states"]),
        ];
        let times = [one.seconds, one.megabytes, two.seconds].map(Cell::Number);
        table.row(sizes.into_iter().chain(times).chain([Cell::speedup(Some(&two), Some(&one))]));
    }
    table.finish();

    let mut table = Table::new(&["Family", "Digits of the product count", "Safety s", "`[] <> served` s"]);
    for name in ["ring-13", "ring-40", "ring-100"].into_iter().filter(|name| bench.wants(name)) {
        let model = corpus.join(format!("own/scalable/{name}.pml"));
        let (safety, ltl) =
            (check(bench, &model, &["--safety"], 1)?, check(bench, &model, &["--ltl", "[] <> served"], 1)?);
        let digits = safety.json()?["products"].as_str().map_or(0, str::len);
        table.row([Cell::text(name), Cell::text(digits), Cell::Number(safety.seconds), Cell::Number(ltl.seconds)]);
    }
    table.finish();
    Ok(())
}
