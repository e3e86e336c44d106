//! `kindred features sample`

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, value_parser};
use kindred::{Diagnostic, Error, Limit, ProductLine, Sampling, Strength};
use kindred_pages::Sheet;
use kindred_report::counted;

use super::{Input, no_product, report};
use crate::cli::{Context, Outcome, Status};

const MOST_PRODUCTS: i64 = 1_000_000;

#[derive(Args)]
pub struct Sample {
    #[command(flatten)]
    input: Input,
    /// Cover every possible combination of T features, for T from 1 to 3
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u8).range(1..=3), group = "kind")]
    t: u8,
    /// Choose N products that differ as much as possible
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_PRODUCTS), group = "kind")]
    similarity: Option<u32>,
    /// Draw N different products, each as likely as any other
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_PRODUCTS), group = "kind")]
    uniform: Option<u32>,
    /// Take only the features without children into account
    #[arg(long, conflicts_with = "uniform")]
    leaves: bool,
    /// Work N times as long on making a t-wise sample small. 0 keeps the first that is found
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with_all = ["similarity", "uniform"])]
    effort: u64,
    /// Print a table with a column for each feature
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Write to this file: CSV or JSON if its name ends in .csv or .json
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Sample {
    pub fn run(self, context: &mut Context) -> Outcome {
        let line = self.input.read(context)?;
        let sample = line.sample(self.sampling(), context.options.seed, &context.budget);
        if let Err(Error::Stopped(Limit::Work | Limit::Time | Limit::Memory)) = sample {
            self.explain_size(&line, context);
        }
        let sample = sample?;
        let (report, products) = (report(&line, context), &sample.products);
        let head = sample.combinations.map(|count| ("combinations", count.into()));
        let write = |out: &mut dyn Write, json: bool, csv: bool| match (json, csv) {
            (true, _) => report.products_json(out, head.as_slice(), "sample", products),
            (false, true) => report.products_csv(out, products),
            (false, false) => report.products_text(out, products),
        };
        if let Some(path) = &self.output {
            let ends_in = |extension| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
            let csv = self.csv || ends_in("csv");
            context.write_file(path, |out| write(out, !csv && (context.options.json || ends_in("json")), csv))?;
        }
        if self.output.is_none() || context.options.json {
            context.print(|out| write(out, context.options.json, self.csv))?;
        }
        context
            .publish(|| Sheet::of_features("Sample", &context.first_path(), report, |out| write(out, false, false)))?;
        if products.is_empty() {
            context.diagnose(&no_product());
        } else if let (Some(count), false) = (sample.combinations, context.options.json) {
            let (products, features) = (counted(products.len(), "product"), counted(self.t, "feature"));
            context.remark(&format!("{products}, with all {count} possible combinations of {features}"));
        }
        Ok(Status::of(products.is_empty(), false))
    }

    /// Names the groups that put the sample out of reach, if there are such.
    fn explain_size(&self, line: &ProductLine, context: &Context) {
        let Ok(Some(crowding)) = line.crowding(self.sampling(), &context.budget.for_reporting()) else { return };
        let [first, second] = crowding.groups.map(|group| &line.model().groups()[group]);
        context.diagnose(
            &Diagnostic::warning(format!("any such sample has at least {} products", crowding.products))
                .label(first.span, format!("each of these {} alternatives", first.children.len()))
                .label(second.span, format!("needs a product of its own with each of these {}", second.children.len()))
                .help("take --t 1 or --similarity N, or fix one of the groups with --products"),
        );
    }

    fn sampling(&self) -> Sampling {
        let strength = [Strength::Single, Strength::Pairs, Strength::Triples][usize::from(self.t - 1)];
        match (self.similarity, self.uniform) {
            (Some(size), _) => Sampling::Dissimilar { size: size as usize, leaves_only: self.leaves },
            (_, Some(size)) => Sampling::Uniform { size: size as usize },
            _ => Sampling::Covering { strength, leaves_only: self.leaves, effort: self.effort },
        }
    }
}
