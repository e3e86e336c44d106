//! The library's main calls, each from the file to the answer.

use std::path::Path;

use kindred::{Budget, Family, Opening, ProductLine, Settings, Sources, read_feature_model};

use crate::Result;

pub fn call(name: &str, file: &Path, budget: &Budget) -> Result<()> {
    let (sources, settings) = (&mut Sources::default(), Settings { threads: 1, ..Settings::default() });
    if let Some(name) = name.strip_prefix("ProductLine::") {
        let line = ProductLine::new(read_feature_model(sources, file, None)?, None)?;
        match name {
            "count" => drop(line.count(budget)?),
            "analyze" => drop(line.analyze(budget)?),
            _ => return Err(format!("unknown call `{name}`").into()),
        }
        return Ok(());
    }
    let family = Family::open(sources, file, &Opening::default())?;
    match name {
        "Family::open" => {}
        "Family::check" => drop(family.check(&family.default_properties(), settings, budget)?),
        "Family::explore" => drop(family.explore(settings, budget)?),
        "Family::lint" => drop(family.lint(settings, budget)?),
        _ => return Err(format!("unknown call `{name}`").into()),
    }
    Ok(())
}
