//! The options that every command takes.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Only the products that satisfy this expression, such as 'A && !B'. @FILE reads it from a file
    #[arg(long, global = true, value_name = "EXPR")]
    pub products: Option<String>,
    /// The format of the input, if its extension does not tell
    #[arg(long, global = true, value_name = "NAME")]
    pub from: Option<String>,
    /// How many threads may work [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZeroUsize>,
    /// Stop after this long and report what is known. It replaces the default budgets of work
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// Stop at this much memory, such as 2GiB [default: most of what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<ByteSize>,
    /// The seed of everything random
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

fn threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a number from 1; without --threads, all cores work")
}

fn size(text: &str) -> Result<ByteSize, &'static str> {
    // Nothing fits in so few bytes, so the unit was forgotten.
    let lacks_unit = text.parse::<f64>().is_ok_and(|bytes| bytes < 1e6);
    text.parse().ok().filter(|_| !lacks_unit).ok_or("expected a size with its unit, such as 500MB or 2GiB")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, such as 60 or 0.5")
}
