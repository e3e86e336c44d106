//! The command line: one file for each command, and a few for what they share.

mod context;
mod features;
mod files;
mod options;
mod status;

use clap::{Parser, Subcommand};

use context::Context;
use options::Options;
use status::{Outcome, Status};

#[derive(Parser)]
#[command(name = "kindred", version, about, after_help = status::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Count, list, analyze, sample, configure or convert a feature model
    #[command(subcommand)]
    Features(features::Command),
}

pub fn run() -> Status {
    let Arguments { command, options } = Arguments::parse();
    let mut context = Context::new(options);
    let outcome = match command {
        Command::Features(command) => command.run(&mut context),
    };
    context.conclude(outcome)
}
