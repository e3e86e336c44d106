//! The `kindred` program. It only parses arguments, calls the library and prints.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    kindred::with_deep_stack(cli::run).into()
}
