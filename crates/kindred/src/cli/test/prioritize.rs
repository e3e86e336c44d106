//! `kindred test prioritize`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kindred::testing::{self, ActionDistance, Dissimilarity, WithProducts};
use kindred_pages::Sheet;
use kindred_report::{counted, write_json};
use serde_json::json;

use super::{SuiteFile, read_suite};
use crate::cli::input::{Input, settings};
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example: kindred test prioritize examples/kiosk.dot examples/kiosk.suite --with-products")]
pub struct Prioritize {
    #[command(flatten)]
    input: Input,
    /// A suite: .json, ViBES .xml or .suite
    suite: PathBuf,
    #[command(flatten)]
    comparing: Comparing,
    /// Write the tests in their new order
    #[arg(short, long, value_name = "SUITE")]
    output: Option<PathBuf>,
    /// Write only the first N
    #[arg(long, value_name = "N", requires = "output")]
    top: Option<usize>,
    /// Also print the distance between each two tests
    #[arg(long)]
    distances: bool,
}

#[derive(Args)]
pub struct Comparing {
    /// How much two tests differ
    #[arg(long, default_value = "jaccard")]
    distance: Distance,
    /// Combine that with how much their products differ
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "times")]
    with_products: Option<Combination>,
    /// How to order the tests by their distances
    #[arg(long, default_value = "global")]
    order: Order,
}

#[derive(Clone, Copy, ValueEnum)]
enum Distance {
    Hamming,
    Jaccard,
    Dice,
    #[value(alias = "antidice")]
    AntiDice,
    Counting,
    Levenshtein,
    /// By their products alone
    Products,
}

#[derive(Clone, Copy, ValueEnum)]
enum Combination {
    Times,
    Mean,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    /// The farthest pair of those left, again and again
    Local,
    /// The test that is farthest from all those taken
    Global,
}

impl Comparing {
    pub fn chosen(&self) -> (Dissimilarity, testing::Order) {
        let actions = match self.distance {
            Distance::Hamming => ActionDistance::Hamming,
            Distance::Jaccard | Distance::Products => ActionDistance::Jaccard,
            Distance::Dice => ActionDistance::Dice,
            Distance::AntiDice => ActionDistance::AntiDice,
            Distance::Counting => ActionDistance::Counting,
            Distance::Levenshtein => ActionDistance::Levenshtein,
        };
        let products = match (self.distance, self.with_products) {
            (Distance::Products, _) => Some(WithProducts::Alone),
            (_, Some(Combination::Times)) => Some(WithProducts::Times),
            (_, Some(Combination::Mean)) => Some(WithProducts::Mean),
            (_, None) => None,
        };
        let order = if let Order::Local = self.order { testing::Order::Local } else { testing::Order::Global };
        (Dissimilarity { actions, products }, order)
    }
}

impl Prioritize {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let suite = read_suite(&self.suite, &family, context)?;
        let output = self.output.as_deref().map(SuiteFile::new).transpose()?;
        let (trial, (distance, order)) = (family.trial(&mut context.sources, suite)?, self.comparing.chosen());
        let ranking = family.tester(&trial, settings(context), &context.budget)?.prioritize(&trial, distance, order)?;
        output
            .iter()
            .try_for_each(|it| it.write(&ranking.apply(&trial.suite, self.top.unwrap_or(usize::MAX)), context))?;

        let numbers: Vec<usize> = ranking.order.iter().map(|test| test + 1).collect();
        let (fitness, distances) = (ranking.fitness(), self.distances.then_some(&ranking.distances));
        let text = |out: &mut dyn std::io::Write| {
            let numbers: Vec<String> = numbers.iter().map(usize::to_string).collect();
            writeln!(out, "{}, whose distances sum to {fitness:.3}", counted(numbers.len(), "test"))?;
            writeln!(out, "Order: {}", numbers.join(" "))?;
            distances.into_iter().flatten().try_for_each(|row| {
                writeln!(out, "  {}", row.iter().map(|distance| format!("{distance:.3}")).collect::<Vec<_>>().join(" "))
            })
        };
        let json = || json!({ "order": numbers, "fitness": fitness, "distances": distances });
        context.print(|out| if context.options.json { write_json(out, &json()) } else { text(out) })?;
        context.publish(|| Sheet::new("Order of tests", &context.first_path(), text))?;
        Ok(Status::Fine)
    }
}
