//! Lists of products as text, CSV and JSON. They are written as they come, so a long list takes no memory.

use std::borrow::Cow;
use std::io::{self, Write};

use kindred_products::Var;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::FeatureReport;
use crate::json::Streamed;
use crate::{printable, write_json};

/// Products that can be gone through more than once. Each has the value of every variable of the model.
pub trait Listing {
    fn products(&self) -> impl Iterator<Item = Cow<'_, [bool]>>;
}

impl Listing for Vec<Vec<bool>> {
    fn products(&self) -> impl Iterator<Item = Cow<'_, [bool]>> {
        self.iter().map(Cow::from)
    }
}

impl FeatureReport<'_> {
    /// One product a line: its selected features, and then its values.
    pub fn products_text(self, out: &mut dyn Write, listing: &impl Listing) -> io::Result<()> {
        let names: Vec<String> = self.model.feature_vars().map(|feature| self.list([feature])).collect();
        listing.products().try_for_each(|product| {
            let features = self.selected(&product).map(|feature| Cow::from(&names[feature.index()]));
            let values = self.values(&product).map(|(name, text)| printable(&format!("{name}={text}"), usize::MAX));
            writeln!(out, "{}", features.chain(values.map(Cow::from)).collect::<Vec<_>>().join(" "))
        })
    }

    /// A column of 1 and 0 for each feature, and then a column for each value.
    pub fn products_csv(self, out: &mut dyn Write, listing: &impl Listing) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        let mut record = |cells: &mut dyn Iterator<Item = Cow<str>>| {
            writer.write_record(cells.map(|cell| as_text(cell).into_owned())).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
        };
        let values = self.model.values();
        let features = self.model.features().iter().map(|feature| Cow::from(&feature.name));
        let value_name = |name: &'_ String| self.model.find(name).map_or(name.clone(), |_| format!("{name} (value)"));
        record(&mut features.chain(values.iter().map(|value| value_name(&value.name).into())))?;
        for product in listing.products() {
            let marks =
                self.model.feature_vars().map(|feature| if product[feature.index()] { "1" } else { "0" }.into());
            record(&mut marks.chain(values.iter().map(|value| value.text(&product).unwrap_or_default().into())))?;
        }
        writer.flush()
    }

    /// The lists of selected features go under `key`, after the fields of `head`.
    pub fn products_json(
        self,
        out: &mut dyn Write,
        head: &[(&str, Value)],
        key: &str,
        listing: &impl Listing,
    ) -> io::Result<()> {
        write_json(out, &ProductsJson { report: self, head, key, listing })
    }

    pub(super) fn selected(self, product: &[bool]) -> impl Iterator<Item = Var> {
        self.model.feature_vars().filter(|feature| product[feature.index()])
    }

    fn values(self, product: &[bool]) -> impl Iterator<Item = (String, String)> {
        self.model.values().iter().filter_map(|value| Some((value.name.clone(), value.text(product)?)))
    }

    pub(super) fn values_json(self, product: &[bool]) -> Map<String, Value> {
        self.values(product).map(|(name, text)| (name, text.into())).collect()
    }
}

/// A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe first.
fn as_text(cell: Cow<str>) -> Cow<str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<i64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell }
}

struct ProductsJson<'a, L> {
    report: FeatureReport<'a>,
    head: &'a [(&'a str, Value)],
    key: &'a str,
    listing: &'a L,
}

impl<L: Listing> Serialize for ProductsJson<'_, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (report, products) = (self.report, || self.listing.products());
        let mut map = serializer.serialize_map(None)?;
        self.head.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.serialize_entry(self.key, &Streamed(|| products().map(|product| report.names(report.selected(&product)))))?;
        if !report.model.values().is_empty() {
            map.serialize_entry("values", &Streamed(|| products().map(|product| report.values_json(&product))))?;
        }
        map.end()
    }
}
