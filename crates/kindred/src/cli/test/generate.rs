//! `kindred test generate`

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use kindred::Family;
use kindred::testing::{self, Criterion, Generated, Recipe, Selection, Trial};

use super::prioritize::Comparing;
use super::{Detail, MOST_TESTS, SuiteFile, print_coverage, purposes};
use crate::cli::input::{Input, settings};
use crate::cli::system::Solving;
use crate::cli::{Context, Outcome, Status};

#[derive(Args)]
#[command(
    after_help = "Example: kindred test generate examples/kiosk.dot --cover transitions -o kiosk.json",
    group = ArgGroup::new("walks").args(["random", "dissimilar"]),
    group = ArgGroup::new("difference").args(["distance", "with_products", "order"]).multiple(true).requires("dissimilar")
        .conflicts_with_all(["cover", "random"])
)]
pub struct Generate {
    #[command(flatten)]
    input: Input,
    /// The file for the suite: .json, .xml or .suite. Only JSON holds the products too
    #[arg(short, long, value_name = "SUITE")]
    output: Option<PathBuf>,
    /// What to cover
    #[arg(long, value_name = "WHAT", default_value = "transitions", group = "selection")]
    cover: Cover,
    /// How to cut the tour into tests [default: round-trips for a transition system, else open]
    #[arg(long)]
    shape: Option<Shape>,
    /// Take N random walks instead
    #[arg(long, value_name = "N", group = "selection", value_parser = value_parser!(u32).range(1..=MOST_TESTS))]
    random: Option<u32>,
    /// Take N random walks that differ as much as possible instead
    #[arg(long, value_name = "N", group = "selection", value_parser = value_parser!(u32).range(1..=MOST_TESTS))]
    dissimilar: Option<u32>,
    /// How often to try a new walk in place of the least different
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "dissimilar", conflicts_with_all = ["cover", "random"])]
    attempts: usize,
    #[command(flatten)]
    comparing: Comparing,
    /// End a random walk after N steps
    #[arg(long, value_name = "N", default_value_t = Recipe::default().longest_walk, requires = "walks", conflicts_with = "cover")]
    max_steps: usize,
    /// Add tests until every product runs one: full P-coverage
    #[arg(long)]
    every_product: bool,
    /// Add tests whose last step some products must refuse
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "guards")]
    negative: Option<Negatives>,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    detail: Detail,
}

#[derive(Clone, Copy, ValueEnum)]
enum Cover {
    States,
    Transitions,
    Actions,
    /// Each two transitions in a row
    Pairs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    /// Each test goes back to the start, if it can
    RoundTrips,
    /// The fewest steps: tests end anywhere
    Open,
    /// The fewest tests: each goes on while it can
    Joined,
}

#[derive(Clone, Copy, ValueEnum)]
enum Negatives {
    /// Actions that only some products have in a state
    Guards,
    /// Every action in every state
    All,
}

impl Generate {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        let output = self.output.as_deref().map(SuiteFile::new).transpose()?;
        if !family.has_unbounded_data() {
            return self.on_graph(&family, output, context);
        }
        let options = [
            ("--cover pairs", matches!(self.cover, Cover::Pairs)),
            ("--shape", self.shape.is_some()),
            ("--random", self.random.is_some()),
            ("--dissimilar", self.dissimilar.is_some()),
            ("--every-product", self.every_product),
            ("--negative", self.negative.is_some()),
        ];
        if let Some((option, _)) = options.iter().find(|option| option.1) {
            return Err(purposes::needs_graph(option).into());
        }
        purposes::cover(&family, None, output, (&self.solving, self.detail), context)
    }

    /// For a finite model.
    fn on_graph(&self, family: &Family, output: Option<SuiteFile>, context: &Context) -> Outcome {
        let mut tester = family.tester(&Trial::default(), settings(context), &context.budget)?;
        let Generated { suite, coverage } = tester.generate(&self.recipe(context.options.seed))?;
        output.iter().try_for_each(|output| output.write(&suite, context))?;
        print_coverage(family, &tester, &coverage, context, self.detail, |report| report.names_left_out = false)?;
        Ok(Status::Fine)
    }

    fn recipe(&self, seed: u64) -> Recipe {
        let (attempts, (distance, order)) = (self.attempts, self.comparing.chosen());
        Recipe {
            selection: match (self.random, self.dissimilar) {
                (Some(tests), _) => Selection::Random(tests as usize),
                (_, Some(tests)) => Selection::Dissimilar { tests: tests as usize, attempts, distance, order },
                _ => Selection::Cover(match self.cover {
                    Cover::States => Criterion::States,
                    Cover::Transitions => Criterion::Transitions,
                    Cover::Actions => Criterion::Actions,
                    Cover::Pairs => Criterion::Pairs,
                }),
            },
            shape: self.shape.map(|shape| match shape {
                Shape::RoundTrips => testing::Shape::RoundTrips,
                Shape::Open => testing::Shape::Open,
                Shape::Joined => testing::Shape::Joined,
            }),
            every_product: self.every_product,
            negatives: self.negative.map(|kind| match kind {
                Negatives::Guards => testing::Negatives::Guards,
                Negatives::All => testing::Negatives::All,
            }),
            longest_walk: self.max_steps,
            seed,
        }
    }
}
