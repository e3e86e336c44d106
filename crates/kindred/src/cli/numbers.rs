//! The options of `check` for probabilities and costs.

use std::path::PathBuf;

use clap::{Args, value_parser};
use kindred::model::Query;
use kindred::{Diagnostic, Family, Method, Property, Requirement, Runs};
use kindred_report::check::CheckReport;

use super::Context;

#[derive(Args)]
#[command(next_help_heading = "Probabilities and costs")]
pub struct Numbers {
    /// Give values as fractions
    #[arg(long)]
    exact: bool,
    /// Show each feature's effect on a value
    #[arg(long)]
    pub effects: bool,
    /// Write the values, with their products and bounds, to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Estimate from random runs, for a model too large to build
    #[arg(long, conflicts_with = "exact")]
    estimate: bool,
    /// The runs of an estimate
    #[arg(long, requires = "estimate", value_name = "N", default_value_t = Runs::default().runs, value_parser = value_parser!(u64).range(100..=1_000_000_000_000))]
    runs: u64,
    /// The probability that an estimate's interval holds the true value
    #[arg(long, requires = "estimate", value_name = "P", default_value_t = Runs::default().confidence, value_parser = confidence)]
    confidence: f64,
    /// Cut a run that the query does not bound after this many steps
    #[arg(long, requires = "estimate", value_name = "STEPS", default_value_t = Runs::default().length)]
    run_length: u64,
}

fn confidence(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.5..1.0).contains(it)).ok_or("expected a number from 0.5 to below 1, such as 0.99")
}

impl Numbers {
    pub fn method(&self, family: &Family, properties: &[Property], context: &Context) -> Result<Method, Diagnostic> {
        if (self.exact || self.estimate) && !properties.iter().any(|it| family.is_quantitative(it)) {
            let error =
                Diagnostic::error("--exact and --estimate are for probabilities and costs, and none is asked for");
            return Err(error.help("give one with --query, as in 'P=? [ F done ]'"));
        }
        let is_numeric = |property: &Property| match &property.requirement {
            Requirement::Quantitative(query) => !matches!(query, Query::Truth(_)),
            other => matches!(other, Requirement::Extreme { .. }),
        };
        if (self.effects || self.csv.is_some()) && !properties.iter().any(is_numeric) {
            let error = Diagnostic::error("--effects and --csv are for values, and no property asks for one");
            return Err(error.help("give one with --query, as in 'P=? [ F done ]' or 'sup: x'"));
        }
        let runs =
            Runs { runs: self.runs, confidence: self.confidence, length: self.run_length, seed: context.options.seed };
        Ok(match (self.exact, self.estimate) {
            (true, _) => Method::Exact,
            (_, true) => Method::Estimate(runs),
            _ => Method::Bounds,
        })
    }

    pub fn write_csv(&self, report: &CheckReport, context: &Context) -> Result<(), Diagnostic> {
        let Some(path) = &self.csv else { return Ok(()) };
        context.write_file(path, |out| report.write_csv(out))
    }
}
