//! Sizes of pairwise samples, beside those that the corpus records for SamplingCA and as the best published.

use std::collections::HashMap;

use crate::feature_models::{kindred, path};
use crate::table::{Cell, Table};
use crate::{Bench, Result};

pub fn run(bench: &Bench) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path(bench, "expected.tsv"))?;
    let rows: Vec<HashMap<String, String>> = reader.deserialize().collect::<csv::Result<_>>()?;
    let mut leaves = vec!["--leaves".to_owned()];
    leaves.extend(bench.sample_seconds.map(|seconds| format!("--time-limit={seconds}")));
    for (column, peer, flags) in
        [("samplingca_sample", "SamplingCA", Vec::new()), ("published_sample", "Best published", leaves)]
    {
        let mut table = Table::new(&["Model", "Kindred s", "Products", peer, "Size ratio"]);
        for row in &rows {
            let (Some(model), Some(Ok(theirs))) = (row.get("path"), row.get(column).map(|size| size.parse::<usize>()))
            else {
                continue;
            };
            if !bench.wants(model) {
                continue;
            }
            let run = bench.timer().once(kindred(bench, "sample", model)?.args(&flags))?;
            let size = run.as_ref().and_then(|run| Some(run.json().ok()?["sample"].as_array()?.len()));
            let size = size.ok_or_else(|| format!("{model} was not sampled"))?;
            let ratio = Cell::Ratio(size as f64 / theirs as f64);
            table.row([Cell::text(model), Cell::seconds(run.as_ref()), Cell::text(size), Cell::text(theirs), ratio]);
        }
        table.finish();
    }
    Ok(())
}
