//! What each feature does to a value: its mean over the products with each choice of that feature.

use std::io::{self, Write};

use kindred_products::ProductSet;
use kindred_verify::Measure;
use serde::Serialize;

use crate::values::{Number, significant};
use crate::{Subject, printable};

/// An integer feature with more bits than this is left out.
const MAX_BITS: usize = 16;

#[derive(Debug, Serialize)]
pub struct Effect {
    pub feature: String,
    /// For `false` and `true`, or for each value of an integer.
    pub means: Vec<Mean>,
    /// The last mean less the first.
    pub change: Option<Number>,
}

#[derive(Debug, Serialize)]
pub struct Mean {
    pub choice: serde_json::Value,
    pub mean: Number,
}

/// Some products, and the value that they have.
type Share = (ProductSet, Option<f64>);

fn within(shares: &[Share], products: &ProductSet) -> Vec<Share> {
    shares.iter().map(|(own, value)| (own.intersection(products), *value)).filter(|it| !it.0.is_empty()).collect()
}

/// The greatest change comes first. A feature that all products agree on has no effect.
pub(crate) fn effects(subject: &Subject, measures: &[Measure<ProductSet>]) -> Vec<Effect> {
    let Subject { model, space, budget, .. } = subject;
    let whole: Vec<Share> = measures.iter().map(|measure| (measure.products.clone(), measure.value)).collect();
    let mean = |(choice, shares): (serde_json::Value, Vec<Share>)| {
        let (mut sum, mut total) = (0.0, 0.0);
        for (products, value) in shares {
            let count = space.count(&products, budget)?.to_f64().value();
            (sum, total) = (sum + count * value?, total + count);
        }
        Some(Mean { choice, mean: Number(significant(sum / total, 9)) }).filter(|_| total > 0.0)
    };
    let booleans = model.boolean_features().map(|(position, feature)| {
        (
            feature.name.clone(),
            [false, true].map(|has| (has.into(), within(&whole, &space.having(position, has)))).to_vec(),
        )
    });
    let integers = model.quantities.iter().filter(|it| it.bits.len() <= MAX_BITS).map(|quantity| {
        let mut choices = vec![(0, within(&whole, &space.having(quantity.owner.index(), true)))];
        for bit in &quantity.bits {
            let halves = [false, true].map(|has| space.having(bit.index(), has));
            let split = choices.iter().flat_map(|(high, shares)| {
                (0..).zip(&halves).map(move |(low, half)| (2 * high + low, within(shares, half)))
            });
            choices = split.filter(|choice| !choice.1.is_empty()).collect();
        }
        (
            quantity.name.clone(),
            choices.into_iter().map(|(offset, shares)| ((quantity.min + offset).into(), shares)).collect(),
        )
    });
    let effect = |(feature, choices): (String, Vec<_>)| {
        let means: Vec<Mean> = choices.into_iter().filter_map(mean).collect();
        let [first, .., last] = &means[..] else { return None };
        let change = Some(last.mean.0 - first.mean.0).filter(|it| !it.is_nan()).map(|it| Number(significant(it, 6)));
        Some(Effect { feature, means, change })
    };
    let mut effects: Vec<Effect> = booleans.chain(integers).filter_map(effect).collect();
    let size = |effect: &Effect| effect.change.map_or(0.0, |change| change.0.abs());
    effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
    effects
}

pub(crate) fn write_effects(out: &mut dyn Write, effects: &[Effect]) -> io::Result<()> {
    writeln!(out, "  Mean value by feature:")?;
    let width = effects.iter().map(|it| it.feature.chars().count().min(40)).max().unwrap_or(0);
    for Effect { feature, means, change } in effects {
        let shown = |Mean { choice, mean }: &Mean| match (Number(significant(mean.0, 4)), choice.as_bool()) {
            (mean, Some(has)) => format!("{mean} {}", if has { "with" } else { "without" }),
            (mean, None) => format!("{mean} at {choice}"),
        };
        let change = change.map_or_else(String::new, |it| {
            format!("{}{}", if it.0 > 0.0 { "+" } else { "" }, Number(significant(it.0, 4)))
        });
        writeln!(
            out,
            "    {:width$}  {change:>10}  {}",
            printable(feature, 40),
            Vec::from_iter(means.iter().map(shown)).join(", ")
        )?;
    }
    Ok(())
}
