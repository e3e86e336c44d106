//! What is read beside a model: suites, samples, logs, traces, results and the lines of a running system.
//!
//! Each text goes to all the parsers of its target, and is refused if none takes it.

use std::io::sink;

use kindred::live::{Player, System, from_text};
use kindred::suite::{ListedMutation, parse_sample};
use kindred::{Error, Property, Requirement, Sources, Stop, StoredTrace, SuiteFormat};
use kindred_formats::usage::{self, Key, Learning, UsageModel};
use kindred_report::run::{Detail, RunWriter};
use kindred_report::shard;
use tempfile::NamedTempFile;

use crate::behaviour::example;
use crate::brief;

pub fn on_disk(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().expect("there is a temporary folder");
    std::fs::write(&file, text).expect("the temporary folder has room");
    file
}

pub fn suite(sources: &mut Sources, text: &str) -> Result<(), Error> {
    const FORMATS: [SuiteFormat; 3] = [SuiteFormat::Json, SuiteFormat::Vibes, SuiteFormat::Lines];
    let (family, file) = (example(sources, "vending.kin"), sources.add("input", text));
    let mut read = parse_sample(sources, file, family.feature_model()).map(drop);
    read = read.or(ListedMutation::parse_all(file, &sources[file].text).map(drop));
    for format in FORMATS {
        let suite = format.parse(sources, file, family.model());
        read = read.or(suite.and_then(|suite| {
            FORMATS.iter().for_each(|format| _ = format.write(&suite));
            family.trial(sources, suite).map(drop)
        }));
    }
    Ok(read?)
}

pub fn usage(sources: &mut Sources, text: &str) -> Result<(), Error> {
    let model = if text.starts_with('<') {
        let file = sources.add("input", text);
        UsageModel::parse(sources, file)?
    } else {
        let learning = Learning { key: Key::Parameters, timeout: 60, action: "{}".into(), ignored_hosts: Vec::new() };
        usage::learn(&[on_disk(text).path().into()], &learning, &brief())?.model
    };
    model.check_probabilities()?;
    model.unbalanced();
    Ok(model.write().map(drop)?)
}

fn replay(sources: &mut Sources, mut trace: StoredTrace, model: &str) -> Result<(), Error> {
    let (mut family, budget, mut out) = (example(sources, model), brief(), sink());
    let property = family.property_of(sources, &trace)?.unwrap_or_else(|| {
        trace.property = None;
        Property::new("safety", Requirement::Safety)
    });
    let space = family.space(&budget)?;
    let subject = family.subject(&space, sources, &budget);
    let mut writer = RunWriter::replay(&subject, &mut out, Detail::Steps, &trace);
    let walked = family.replay(&subject, &trace, &property, &mut writer)?;
    writer.finish(&walked, "").expect("a sink takes all");
    if let Stop::Misfit(misfit) = &walked.stop { Err(trace.explain(misfit, &subject).into()) } else { Ok(()) }
}

/// A line `%%` parts the results of shards.
pub fn result(sources: &mut Sources, text: &str) -> Result<(), Error> {
    let files = Vec::from_iter(text.split("\n%%\n").map(|part| sources.add("input", part)));
    let merged = shard::merge(sources, &files, 3, &brief());
    let merged = merged.map(|(report, _)| report.write_text(&mut sink()).expect("a sink takes all"));
    let model = if text.contains("brake") { "brake.xml" } else { "vending.pml" };
    let trace = StoredTrace::read(sources, files[0], None, 1).map_err(Error::from);
    merged.or(trace.and_then(|trace| replay(sources, trace, model)))
}

/// Each line is a message to a model that plays a system, and a value in TorXakis' notation.
pub fn protocol(sources: &mut Sources, text: &str) -> Result<(), Error> {
    let (family, budget) = (example(sources, "calculator.txs"), brief());
    let model = family.written_model()?;
    let system = System::new(&model, Vec::new())?;
    let mut player = Player::new(&system, 0, &budget);
    for line in text.lines() {
        player.answer(line, &mut |_| Ok(())).expect("the replies are dropped");
        let parameters = model.actions.iter().flat_map(|action| &action.parameters);
        parameters.for_each(|(_, ty)| _ = from_text(&model, line, *ty));
    }
    Ok(())
}
