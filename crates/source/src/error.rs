//! Why a question has no answer.

use std::fmt;

use crate::{Diagnostic, Limit};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The input is wrong, or asks for something that is not supported.
    Input(Diagnostic),
    /// The budget ran out.
    Stopped(Limit),
    /// A result failed its independent check, and is withheld. This is a fault of Kindred's.
    Unverified(&'static str),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Input(diagnostic) => diagnostic.fmt(f),
            Error::Stopped(limit) => limit.fmt(f),
            Error::Unverified(fault) => write!(f, "internal check failed: {fault}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Input(diagnostic)
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Error {
        Error::Stopped(limit)
    }
}
