//! Behavioural models, and the formulas over them.

use std::io::sink;
use std::path::{Path, PathBuf};

use kindred::{Error, Family, Format, Opening, Property, Settings, Sources};
use kindred_report::check::CheckReport;

use crate::brief;

/// One for each syntax of formulas and of their atoms.
const SUBJECTS: [&str; 8] =
    ["vending.kin", "vending.pml", "kiosk.dot", "gate.xml", "brake.xml", "light.tck", "sensor.prism", "station.kin"];

/// A text that has one of these features lies beside that example's feature model.
const NEIGHBOURS: [(&str, &str); 4] =
    [("Booster", "sensor"), ("Probe", "station"), ("Soda", "vending"), ("Can", "brake")];

fn among_examples(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

pub fn example(sources: &mut Sources, name: &str) -> Family {
    Family::open(sources, &among_examples(name), &Opening::default()).expect("the examples are valid")
}

fn check(family: &Family, properties: &[Property], sources: &Sources) -> Result<(), Error> {
    let budget = brief();
    let findings = family.check(properties, Settings { threads: 1, ..Settings::default() }, &budget)?;
    let subject = family.subject(&findings.space, sources, &budget);
    let report = CheckReport::new(&subject, properties, &findings.answers, findings.unreached.as_deref());
    report.write_text(&mut sink()).expect("a sink takes all");
    Ok(())
}

/// After a line `%%` comes a file of properties.
pub fn model(sources: &mut Sources, text: &str, format: Format) -> Result<(), Error> {
    let (text, properties) = text.split_once("\n%%\n").map_or((text, None), |(model, rest)| (model, Some(rest)));
    let properties = properties.map(crate::stored::on_disk);
    let opening = Opening {
        format: Some(format),
        properties: properties.as_ref().map(|file| file.path().into()),
        design: (format == Format::TTool).then(|| "1".into()),
        ..Opening::default()
    };
    let neighbour =
        NEIGHBOURS.iter().find(|(feature, _)| text.split(|it: char| !it.is_alphabetic()).any(|word| word == *feature));
    let file = sources.add(among_examples(neighbour.map_or("input", |it| it.1)), text);
    let family = Family::parse(sources, file, &opening)?;
    family.kin_text(sources, Path::new("copy.kin")).ok();
    if family.has_unbounded_data() {
        return Ok(());
    }
    check(&family, &[family.default_properties(), family.marked_properties()].concat(), sources)
}

/// The first character picks the model, and the second what the rest is.
pub fn formula(sources: &mut Sources, text: &str) -> Result<(), Error> {
    let mut rest = text.chars();
    let [subject, kind] = [rest.next(), rest.next()].map(|it| it.map_or(0, |it| it as usize));
    let (mut family, text) = (example(sources, SUBJECTS[subject % SUBJECTS.len()]), rest.as_str());
    let property = match kind % 4 {
        0 => family.ltl(sources, text)?,
        1 => family.ctl(sources, text)?,
        2 => family.query(sources, text)?,
        _ => family.select(sources, text.trim_start_matches('@')).map(|()| family.deadlock())?,
    };
    check(&family, &[property], sources)
}
