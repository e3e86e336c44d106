//! Markdown tables, printed row by row, with the geometric mean of each column of ratios.

use crate::measure::Run;

pub enum Cell {
    Text(String),
    Number(f64),
    /// Counts towards the mean of its column.
    Ratio(f64),
    /// A peer that is missing, or a run that did not end.
    Missing,
}

impl Cell {
    pub fn text(text: impl ToString) -> Cell {
        Cell::Text(text.to_string())
    }

    pub fn seconds(run: Option<&Run>) -> Cell {
        run.map_or(Cell::Missing, |run| Cell::Number(run.seconds))
    }

    pub fn megabytes(run: Option<&Run>) -> Cell {
        run.map_or(Cell::Missing, |run| Cell::Number(run.megabytes))
    }

    /// How many times as long the peer takes.
    pub fn speedup(ours: Option<&Run>, peer: Option<&Run>) -> Cell {
        ours.zip(peer).map_or(Cell::Missing, |(ours, peer)| Cell::Ratio(peer.seconds / ours.seconds))
    }
}

pub struct Table {
    /// By column.
    ratios: Vec<Vec<f64>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Table {
        println!("| {} |\n|---|{}", headings.join(" | "), "---:|".repeat(headings.len() - 1));
        Table { ratios: vec![Vec::new(); headings.len()] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let shown = cells.into_iter().zip(&mut self.ratios).map(|(cell, ratios)| match cell {
            Cell::Text(text) => text,
            Cell::Number(number) => rounded(number),
            Cell::Ratio(ratio) => {
                ratios.push(ratio);
                rounded(ratio)
            }
            Cell::Missing => "-".to_owned(),
        });
        println!("| {} |", shown.collect::<Vec<_>>().join(" | "));
    }

    pub fn finish(self) {
        if self.ratios.iter().any(|ratios| !ratios.is_empty()) {
            let mean =
                |ratios: &Vec<f64>| geometric_mean(ratios).map_or(String::new(), |it| format!("**{}**", rounded(it)));
            println!("| **Geometric mean** | {} |", self.ratios[1..].iter().map(mean).collect::<Vec<_>>().join(" | "));
        }
        println!();
    }
}

fn geometric_mean(ratios: &[f64]) -> Option<f64> {
    (!ratios.is_empty()).then(|| (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp())
}

/// Three significant digits, and at most four decimals.
fn rounded(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_are_geometric_and_rounded() {
        assert_eq!(geometric_mean(&[0.5, 8.0]).map(rounded).as_deref(), Some("2.00"));
        assert_eq!(geometric_mean(&[]), None);
        assert_eq!([1234.4, 0.01234].map(rounded), ["1234", "0.0123"]);
    }
}
