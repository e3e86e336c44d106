//! Lists of products, as `features sample` and `features list` write them, and the builds of a suite.

use std::collections::BTreeMap;

use kindred_products::{Domain, FeatureModel};
use kindred_source::{Diagnostic, FileId, Sources, Span};
use serde::Deserialize;

use super::Build;

/// The features of a product, and `Size == 3` for each of its values.
type Names = Vec<String>;

#[derive(Deserialize)]
struct Listed {
    #[serde(alias = "list")]
    sample: Option<Vec<Names>>,
    #[serde(default)]
    values: Vec<BTreeMap<String, String>>,
    builds: Option<Vec<Build>>,
    #[serde(default)]
    products: serde_json::Value,
}

fn of_json(text: &str) -> Result<Vec<Names>, String> {
    let Listed { sample, values, builds, products } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let listed = sample.or(builds.map(|builds| builds.into_iter().map(|build| build.features).collect()));
    let mut listed = listed.or_else(|| serde_json::from_value(products).ok()).ok_or("it has no list `sample`")?;
    for (names, values) in listed.iter_mut().zip(values) {
        names.extend(values.iter().map(|(name, value)| format!("{name} == {value}")));
    }
    Ok(listed)
}

fn of_csv(text: &str, model: &FeatureModel) -> Result<Vec<Names>, csv::Error> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
    let headings = reader.headers()?.clone();
    let chosen = |(name, cell): (&str, &str)| {
        // The mark that keeps a spreadsheet from taking a name as a formula.
        let name = name.strip_prefix('\'').filter(|_| model.find(name).is_none()).unwrap_or(name);
        let of_value = name.trim_end_matches(" (value)");
        match cell {
            "" => None,
            "0" | "1" if model.values().iter().all(|it| it.name != of_value) || model.find(name).is_some() => {
                (cell == "1").then(|| name.to_owned())
            }
            _ => Some(format!("{of_value} == {cell}")),
        }
    };
    reader.records().map(|row| Ok(headings.iter().zip(&row?).filter_map(chosen).collect())).collect()
}

/// Gives nothing if the model has no such value.
fn set_value(product: &mut [bool], name: &str, text: &str, model: &FeatureModel) -> Option<()> {
    let value = model.values().iter().find(|value| value.name == name)?;
    let position = match &value.domain {
        Domain::Integers { min, max } => {
            text.parse::<i64>().ok().filter(|it| (*min..=*max).contains(it))?.abs_diff(*min)
        }
        Domain::Names(names) => names.iter().position(|it| it == text)? as u64,
    };
    product[value.owner.index()] = true;
    value.weighted_bits().for_each(|(weight, bit)| product[bit.index()] = i128::from(position) & weight != 0);
    Some(())
}

/// Each product as the values of the model's variables. It may still break the rules of the model.
pub fn parse_sample(sources: &Sources, file: FileId, model: &FeatureModel) -> Result<Vec<Vec<bool>>, Diagnostic> {
    let (text, span) = (&sources[file].text, Span::new(file, 0..0));
    let refusal = |cause: String| {
        Diagnostic::error(format!("this is no list of products: {cause}"))
            .label(span, "in this file")
            .help("`kindred features sample -o FILE` writes one, as .json or .csv")
    };
    let is_json = text.trim_start().starts_with('{');
    let products = if is_json { of_json(text) } else { of_csv(text, model).map_err(|error| error.to_string()) };
    let assignment = |names: Names| {
        let mut product = vec![false; model.var_count()];
        for name in &names {
            match name.rsplit_once(" == ").filter(|_| model.find(name).is_none()) {
                Some((name, text)) => set_value(&mut product, name, text, model)
                    .ok_or_else(|| refusal(format!("`{name}` cannot have the value `{text}`")))?,
                None => product[model.resolve(name, span)?.index()] = true,
            }
        }
        Ok(product)
    };
    products.map_err(refusal)?.into_iter().map(assignment).collect()
}
