//! How a command ends. The exit statuses are a contract with scripts.

use std::io;
use std::process::ExitCode;

use kindred::{Diagnostic, Error, Limit};

pub const HELP: &str = "Exit status: 0 all is well, 1 a violation or defect was found, 2 bad input or usage, \
                        3 something is undecided.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// A violation, a failed test or a defect.
    Found = 1,
    BadInput = 2,
    /// Nothing wrong was found, but something is undecided.
    Undecided = 3,
}

impl Status {
    pub fn of(found: bool, undecided: bool) -> Status {
        match (found, undecided) {
            (true, _) => Status::Found,
            (false, true) => Status::Undecided,
            (false, false) => Status::Fine,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}

pub type Outcome = Result<Status, Error>;

/// A reader that has seen enough and closed the pipe is no fault, and does not change the status.
pub fn written(result: io::Result<()>) -> Result<(), Diagnostic> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Says that a limit left the question open, and how to lift it.
pub fn gave_up(limit: Limit) -> Diagnostic {
    let warning = Diagnostic::warning(format!("no result: {limit}"));
    match limit {
        Limit::Time => warning.help("raise --time-limit, or narrow the question with --products"),
        Limit::Memory => warning.help("raise --memory-limit, or narrow the question with --products"),
        Limit::Work => {
            warning.help("give a --time-limit to work that long instead, or narrow the question with --products")
        }
        Limit::Interrupted => warning,
    }
}
