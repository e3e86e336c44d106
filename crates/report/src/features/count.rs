//! How many products there are, in all and with each feature.

use std::io::{self, Write};

use dashu_int::UBig;
use kindred_source::Limit;
use serde_json::{Map, json};

use super::FeatureReport;
use crate::write_json;

impl FeatureReport<'_> {
    /// The bare number comes first, for scripts. `per_feature` may be empty.
    pub fn count_text(self, out: &mut dyn Write, products: &UBig, per_feature: &[UBig]) -> io::Result<()> {
        let total = products.to_string();
        writeln!(out, "{total}")?;
        for (feature, count) in self.model.feature_vars().zip(per_feature) {
            writeln!(out, "{:>width$}  {}", count.to_string(), self.list([feature]), width = total.len())?;
        }
        Ok(())
    }

    pub fn count_json(
        self,
        out: &mut dyn Write,
        products: Result<&UBig, Limit>,
        per_feature: &[UBig],
    ) -> io::Result<()> {
        let mut body = json!({ "products": products.ok().map(UBig::to_string) });
        if let Err(limit) = products {
            body["stopped"] = limit.to_string().into();
        }
        if !per_feature.is_empty() {
            let counts = self.model.feature_vars().zip(per_feature);
            let named = counts.map(|(feature, count)| (self.name(feature).to_owned(), count.to_string().into()));
            body["per_feature"] = named.collect::<Map<_, _>>().into();
        }
        write_json(out, &body)
    }
}
