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

fn refusal(span: Span, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("this is no list of products: {cause}"))
        .label(span, "here")
        .help("`kindred features sample -o FILE` writes one, as .json or .csv")
}

/// The rows that are not blank, each with its place.
fn rows(file: FileId, text: &str) -> Vec<(csv::StringRecord, Span)> {
    let skipped = if text.starts_with("sep=") { text.find('\n').unwrap_or(text.len()) } else { 0 };
    let rows = |separator| {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        // Reading a text cannot fail when rows may have any length.
        let rows = builder.from_reader(&text.as_bytes()[skipped..]).into_records().flatten();
        rows.filter(|row| row.iter().any(|cell| !cell.is_empty()))
    };
    let placed = |row: csv::StringRecord| {
        let rest = text[skipped + row.position().map_or(0, |position| position.byte() as usize)..].trim_start();
        (row, Span::new(file, text.len() - rest.len()..text.len() - rest.len()))
    };
    // Spreadsheets choose the separator by the user's country.
    let separator = b"\t;,".iter().max_by_key(|&&separator| rows(separator).next().map(|headings| headings.len()));
    separator.into_iter().flat_map(|&separator| rows(separator)).map(placed).collect()
}

fn of_csv(file: FileId, text: &str, model: &FeatureModel) -> Result<Vec<(Names, Span)>, Diagnostic> {
    let mut rows = rows(file, text).into_iter();
    let (headings, start) = rows.next().ok_or_else(|| refusal(Span::new(file, 0..0), "the file is empty"))?;
    // A mark may keep a spreadsheet from taking a name as a formula.
    let headings = headings.iter().map(|it| it.strip_prefix('\'').filter(|_| model.find(it).is_none()).unwrap_or(it));
    let headings = Vec::from_iter(headings);
    let mut has_column = vec![false; model.var_count()];
    headings.iter().filter_map(|name| model.find(name)).for_each(|feature| has_column[feature.index()] = true);
    if let Some(feature) = model.feature_vars().find(|feature| !has_column[feature.index()]) {
        return Err(refusal(start, format!("`{}` has no column", model[feature].name)));
    }
    let chosen = |(name, cell): (&str, &str)| {
        let of_value = name.trim_end_matches(" (value)");
        let is_feature = model.values().iter().all(|it| it.name != of_value) || model.find(name).is_some();
        match &*cell.to_lowercase() {
            "" => None,
            "0" | "0.0" | "false" if is_feature => None,
            "1" | "1.0" | "true" if is_feature => Some(name.to_owned()),
            _ => Some(format!("{of_value} == {cell}")),
        }
    };
    let product = |(row, span): (csv::StringRecord, Span)| {
        if row.len() != headings.len() {
            return Err(refusal(
                span,
                format!("this row has {} cells, and the first has {}", row.len(), headings.len()),
            ));
        }
        Ok((headings.iter().copied().zip(&row).filter_map(chosen).collect(), span))
    };
    rows.map(product).collect()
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

/// Each product as the values of the model's variables, with its place. It may still break the rules of the model.
pub fn parse_sample(
    sources: &Sources,
    file: FileId,
    model: &FeatureModel,
) -> Result<Vec<(Vec<bool>, Span)>, Diagnostic> {
    let (text, start) = (&sources[file].text, Span::new(file, 0..0));
    let products = if text.trim_start().starts_with('{') {
        of_json(text).map_err(|cause| refusal(start, cause))?.into_iter().map(|names| (names, start)).collect()
    } else {
        of_csv(file, text, model)?
    };
    let assignment = |(names, span): (Names, Span)| {
        let mut product = vec![false; model.var_count()];
        for name in &names {
            match name.rsplit_once(" == ").filter(|_| model.find(name).is_none()) {
                Some((name, text)) => set_value(&mut product, name, text, model)
                    .ok_or_else(|| refusal(span, format!("`{name}` cannot have the value `{text}`")))?,
                None => product[model.resolve(name, span)?.index()] = true,
            }
        }
        Ok((product, span))
    };
    products.into_iter().map(assignment).collect()
}
