//! What the suites on feature models share.

use std::path::PathBuf;
use std::process::Command;

use kindred_formats::read_feature_model;
use kindred_products::Cnf;
use kindred_source::Sources;

use crate::{Bench, Result};

pub fn path(bench: &Bench, name: &str) -> PathBuf {
    bench.corpus.join("feature-models").join(name)
}

/// `kindred features COMMAND MODEL --json`, on one thread.
pub fn kindred(bench: &Bench, command: &str, model: &str) -> Result<Command> {
    let mut kindred = bench.kindred()?;
    kindred.args(["features", command]).arg(path(bench, model)).args(["--json", "--threads", "1"]);
    Ok(kindred)
}

/// The canonical clauses, which is what a peer is given.
pub fn clauses(bench: &Bench, model: &str) -> Result<Cnf> {
    let model = read_feature_model(&mut Sources::default(), &path(bench, model), None)?;
    Ok(model.encode_canonical(None)?.cnf)
}
