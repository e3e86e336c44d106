//! Times Kindred beside its peers, and prints the tables of docs/performance.md.
//!
//! Each suite is a module. A peer that is not installed is named, and gives no ratio.

mod counting;
mod designs;
mod engines;
mod families;
mod feature_models;
mod growth;
mod live;
mod markov;
mod measure;
mod promela;
mod samples;
mod scaling;
mod shards;
mod spin;
mod suites;
mod systems;
mod table;
mod timed;
mod zombies;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::{Parser, ValueEnum};

use measure::{Run, Timer};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// One search of a family, beside Spin on each product
    Families,
    /// Families with more threads and more features
    Scaling,
    /// The work that the shards of a check repeat
    Shards,
    /// The explicit search beside the symbolic engine and abstraction refinement
    Engines,
    /// Whole graphs of single systems, beside Spin
    Unreduced,
    /// The same with each tool's default reductions
    Reduced,
    /// Formulas that hold, beside Spin
    Ltl,
    /// Small models from text to verdict, beside Spin
    Small,
    /// Promela models beside their conversions to `.kin`
    Rewritten,
    /// Linting explicit transition systems
    Lint,
    /// `AG EF` on explicit transition systems with many features
    Ctl,
    /// SysML designs
    Designs,
    /// A SysML design with wide delay windows, on zones and with time counted
    Windows,
    /// Timed automata, beside TChecker (`tck-reach` on the path)
    Zones,
    /// Timed families, beside their products one by one
    TimedFamilies,
    /// Large Markov chains and decision processes, beside Storm (`pip install stormpy`)
    Markov,
    /// Probabilistic families, beside Storm on all products in one model
    MarkovFamilies,
    /// Exact counts, beside d4 (`pip install d4Solver`)
    Counting,
    /// Zombie features, beside clingo (`pip install clingo`)
    Zombies,
    /// Sizes of pairwise samples, beside published ones
    Samples,
    /// Suites that cover all transitions, beside the shortest possible
    Generation,
    /// Scoring mutants, beside running the suite once
    Mutation,
    /// Learning usage models from long logs
    Logs,
    /// Steps until faulty systems fail
    Faults,
    /// Suites for models with unbounded data
    Purposes,
    /// Steps a second against a Rust adapter
    Pace,
    /// Every command on generated inputs of three sizes
    Growth,
}

#[derive(Parser)]
#[command(about)]
struct Bench {
    /// The suites to run [default: all]
    suites: Vec<Suite>,
    /// The folder that holds the models, in one subfolder for each kind
    #[arg(long, value_name = "DIR", default_value = "corpus")]
    corpus: PathBuf,
    /// Only the models whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Keep the best of this many runs
    #[arg(long, value_name = "N", default_value_t = 3)]
    runs: u32,
    /// End a run after this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u64,
    /// The program to measure [default: build it in release mode]
    #[arg(long, value_name = "FILE")]
    kindred: Option<PathBuf>,
    /// A Python that has the peers from PyPI
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
    /// Let each sample of leaves improve for this long, instead of for the default work
    #[arg(long, value_name = "SECONDS")]
    sample_seconds: Option<u64>,
}

impl Bench {
    fn run(&self) -> Result<()> {
        if self.kindred.is_none() {
            let build = ["build", "--release", "--package", "kindred-mc", "--package", "queue-example"];
            if !Command::new(env!("CARGO")).args(build).current_dir(env!("CARGO_MANIFEST_DIR")).status()?.success() {
                return Err("kindred does not build".into());
            }
        }
        let suites = if self.suites.is_empty() { Suite::value_variants() } else { &self.suites };
        suites.iter().try_for_each(|suite| match suite {
            Suite::Families => families::run(self),
            Suite::Scaling => scaling::run(self),
            Suite::Shards => shards::run(self),
            Suite::Engines => engines::run(self),
            Suite::Unreduced => promela::unreduced(self),
            Suite::Reduced => promela::reduced(self),
            Suite::Ltl => promela::ltl(self),
            Suite::Small => promela::small(self),
            Suite::Rewritten => systems::rewritten(self),
            Suite::Lint => systems::lint(self),
            Suite::Ctl => systems::ctl(self),
            Suite::Designs => designs::run(self),
            Suite::Windows => designs::windows(self),
            Suite::Zones => timed::systems(self),
            Suite::TimedFamilies => timed::families(self),
            Suite::Markov => markov::singles(self),
            Suite::MarkovFamilies => markov::families(self),
            Suite::Counting => counting::run(self),
            Suite::Zombies => zombies::run(self),
            Suite::Samples => samples::run(self),
            Suite::Generation => suites::generation(self),
            Suite::Mutation => suites::mutation(self),
            Suite::Logs => suites::logs(self),
            Suite::Faults => live::faults(self),
            Suite::Purposes => live::purposes(self),
            Suite::Pace => live::pace(self),
            Suite::Growth => growth::run(self),
        })
    }

    fn kindred(&self) -> Result<Command> {
        let built = std::env::current_exe()?.with_file_name("../release/kindred");
        Ok(Command::new(self.kindred.as_ref().map_or(Ok(built), std::path::absolute)?))
    }

    fn timer(&self) -> Timer {
        Timer { runs: self.runs, timeout: Duration::from_secs(self.timeout) }
    }

    /// The best run of a Kindred command, which prints JSON.
    fn timed(&self, command: &mut Command) -> Result<Run> {
        self.timer().best(command.arg("--json"))?.ok_or_else(|| format!("{command:?} did not end").into())
    }

    fn wants(&self, model: &str) -> bool {
        model.contains(&self.only)
    }
}

fn main() -> ExitCode {
    match kindred_source::with_deep_stack(|| Bench::parse().run()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
