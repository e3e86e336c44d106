//! Feeds any text to the parser that `KINDRED_TARGET` names, and on to what uses its result. A refusal is fine. A panic,
//! a hang, a huge allocation or a failed internal check is a finding.
//!
//! `fuzz/run` builds this for libFuzzer. A plain build reads the files that it is given, and prints each refusal.

#![cfg_attr(fuzzing, no_main)]

mod behaviour;
mod features;
mod stored;

use std::sync::LazyLock;
use std::time::Duration;

use kindred::{Budget, Error, FeatureFormat, Format, FtsFormat, Sources, with_deep_stack};
use kindred_report::render_diagnostic;

type Target = fn(&mut Sources, &str) -> Result<(), Error>;

/// Each has a folder of its name in `seeds`.
const TARGETS: [(&str, Target); 21] = [
    ("kin", |sources, text| behaviour::model(sources, text, Format::Kin)),
    ("promela", |sources, text| behaviour::model(sources, text, Format::Promela)),
    ("prism", |sources, text| behaviour::model(sources, text, Format::Prism)),
    ("uppaal", |sources, text| behaviour::model(sources, text, Format::Uppaal)),
    ("tchecker", |sources, text| behaviour::model(sources, text, Format::TChecker)),
    ("ttool", |sources, text| behaviour::model(sources, text, Format::TTool)),
    ("torxakis", |sources, text| behaviour::model(sources, text, Format::TorXakis)),
    ("register", |sources, text| behaviour::model(sources, text, Format::RegisterAutomaton)),
    ("vibes", |sources, text| behaviour::model(sources, text, Format::Fts(FtsFormat::Vibes))),
    ("dot", |sources, text| behaviour::model(sources, text, Format::Fts(FtsFormat::Dot))),
    ("formula", behaviour::formula),
    ("uvl", |sources, text| features::model(sources, text, FeatureFormat::Uvl)),
    ("tvl", |sources, text| features::model(sources, text, FeatureFormat::Tvl)),
    ("featureide", |sources, text| features::model(sources, text, FeatureFormat::FeatureIde)),
    ("guidsl", |sources, text| features::model(sources, text, FeatureFormat::Guidsl)),
    ("sxfm", |sources, text| features::model(sources, text, FeatureFormat::Sxfm)),
    ("dimacs", |sources, text| features::model(sources, text, FeatureFormat::Dimacs)),
    ("suite", stored::suite),
    ("usage", stored::usage),
    ("result", stored::result),
    ("protocol", stored::protocol),
];

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("KINDRED_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.0 == name).expect("KINDRED_TARGET names a folder of fuzz/seeds").1
});

/// Enough to start each engine, and little enough to leave most of the time to the parsers.
fn brief() -> Budget {
    Budget::default().with_time(Duration::from_millis(if cfg!(test) { 60_000 } else { 4 })).with_memory(256 << 20)
}

/// Gives the refusal, as the user would see it.
fn feed(target: Target, bytes: &[u8]) -> Result<(), String> {
    with_deep_stack(|| {
        let mut sources = Sources::default();
        match target(&mut sources, &String::from_utf8_lossy(bytes)) {
            Ok(()) | Err(Error::Stopped(_)) => Ok(()),
            Err(Error::Input(diagnostic)) => Err(render_diagnostic(&diagnostic, &sources)),
            Err(error @ Error::Unverified(_)) => panic!("{error}"),
        }
    })
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(feed(*CHOSEN, bytes)));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    for path in std::env::args_os().skip(1) {
        if let Err(refusal) = feed(*CHOSEN, &std::fs::read(&path)?) {
            println!("{}\n{refusal}", path.display());
        }
    }
    Ok(())
}

#[test]
fn each_target_gets_to_the_end_of_each_of_its_seeds() {
    for (name, target) in TARGETS {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            assert_eq!(feed(target, &std::fs::read(&path).unwrap()), Ok(()), "{}", path.display());
        }
    }
}
