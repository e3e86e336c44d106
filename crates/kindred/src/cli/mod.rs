//! The command line: one file for each command, and a few for what they share.

mod abstractness;
mod check;
mod completions;
mod context;
mod convert;
mod designs;
mod explore;
mod features;
mod files;
mod input;
mod lint;
mod merge;
mod mutate;
mod numbers;
mod options;
mod outputs;
mod refines;
mod replay;
mod serve;
mod simulate;
mod status;
mod system;
mod test;

use std::io::Write;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use kindred::Sources;
use kindred_report::render_diagnostic;

use context::Context;
use files::Paths;
use options::Options;
use outputs::Outputs;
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
    /// Find the products that violate properties, and show how
    Check(Box<check::Check>),
    /// Join the results of `check --shard`
    Merge(merge::Merge),
    /// Count the states and transitions of a model, or write its graph
    Explore(explore::Explore),
    /// Run one product, with choices made by chance or by you
    Simulate(simulate::Simulate),
    /// Follow a stored trace step by step
    Replay(replay::Replay),
    /// Find dead and false optional transitions, hidden deadlocks and other ambiguities
    Lint(lint::Lint),
    /// Find the products in which one model cannot match the steps of another
    Refines(refines::Refines),
    /// Write a model as .kin, as a transition system or as a drawing, or one of its products as plain Promela
    Convert(convert::Convert),
    /// Test a running system, or generate, measure and order test suites
    #[command(subcommand)]
    Test(test::Command),
    /// Score a suite by the faults that it finds, and add tests for the others
    Mutate(mutate::Mutate),
    /// Tell whether a state machine is right for a program, and how much it says
    Abstractness(abstractness::Abstractness),
    /// Count, list, analyze, sample, configure or convert a feature model
    #[command(subcommand)]
    Features(features::Command),
    /// Print a script that completes commands in a shell
    Completions(completions::Completions),
}

fn command() -> clap::Command {
    Outputs::add_to(Arguments::command())
}

/// Help, the version, or what is wrong with the arguments.
fn print_usage(usage: &clap::Error) -> Status {
    match status::written(usage.print()) {
        Ok(()) if !usage.use_stderr() => return Status::Fine,
        Ok(()) => {}
        Err(error) => _ = write!(anstream::stderr(), "{}", render_diagnostic(&error, &Sources::default())),
    }
    Status::BadInput
}

pub fn run() -> Status {
    let matches = match command().try_get_matches() {
        Ok(matches) => matches,
        Err(usage) => return print_usage(&usage),
    };
    let Arguments { command, options } = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut context = Context::new(options, Outputs::of(&matches), Paths::of(&matches));
    if let Err(error) = context.paths.vet() {
        return context.conclude(Err(error.into()));
    }
    let outcome = match command {
        Command::Check(command) => command.run(matches.subcommand().map_or(&matches, |(_, own)| own), &mut context),
        Command::Merge(command) => command.run(&mut context),
        Command::Completions(command) => command.run(&context),
        Command::Explore(command) => command.run(&mut context),
        Command::Simulate(command) => command.run(&mut context),
        Command::Replay(command) => command.run(&mut context),
        Command::Lint(command) => command.run(&mut context),
        Command::Refines(command) => command.run(&mut context),
        Command::Convert(command) => command.run(&mut context),
        Command::Test(command) => command.run(&mut context),
        Command::Mutate(command) => command.run(&mut context),
        Command::Abstractness(command) => command.run(&mut context),
        Command::Features(command) => command.run(&mut context),
    };
    context.conclude(outcome)
}
